"""Training runs small enough for tests."""

from euchre_env import agents
from euchre_env.agents.training.config import flattened

TINY = {
    "tables": 32,
    "threads": 1,
    "device": "cpu",
    "network.hidden": [16],
    "optimizer.minibatch": 128,
    "evaluation.against": ["passer"],
    "evaluation.deals": 4,
    "evaluation.final_deals": 4,
}
OWN = {"ppo": {"critic.hidden": [16]}, "dmc": {"critic.hidden": [16]}, "nfsp": {"nfsp.reservoir": 150}}
TINY_FLAGS = [f"--{key}={value}" for key, value in TINY.items()]


def train(out, decisions=1000, **overrides):
    own = OWN.get(overrides.get("algorithm"), {})
    return agents.train(TINY | own | flattened(overrides), out=out, decisions=decisions)


def resume(out, **overrides):
    return agents.train(out=out, resume=True, **overrides)


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


# A run that saves at every iteration, and a sweep of two such runs.
RUN = TINY | {"decisions": 2000, "checkpoint_seconds": 0}
SWEEP = {"seeds": 0, "base": RUN | {"decisions": 1000}, "grid": {"ppo.entropy": [0.1, 0.2]}}
