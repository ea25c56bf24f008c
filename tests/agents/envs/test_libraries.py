"""The examples in docs/libraries.md, each in a process of its own. They need the `libraries` extra."""

import subprocess
import sys
from types import SimpleNamespace

import gymnasium
import pytest

import euchre_env
from euchre_env import agents

from support.manual import PAGES, blocks
from support.paths import ROOT

# Run after each section's blocks. The examples' environments raise on an illegal action.
CHECKS = {
    "MaskablePPO": """
assert envs.get_attr("batch")[0].modes["forfeits"] == False
assert result.ci95[0] > 0, result.ci95
""",
    "Self-play with MaskablePPO": """
assert tables.envs.batch.modes["forfeits"] == False
assert result.ci95[0] > 0.4, result.ci95
assert all((partner.policy.state_dict()[name] == weights).all() for name, weights in snapshots[-1].items())
assert not (opponents.policy.action_net.weight == snapshots[0]["action_net.weight"]).all()
""",
    "TorchRL": """
assert table.batch.modes["forfeits"] == False
assert batch["action_mask"].gather(-1, batch["action"][:, None]).all()
assert len(means) == 8 and all(-4 <= mean <= 4 for mean in means)
assert all(weights.grad.isfinite().all() and weights.grad.any() for weights in loss.parameters())
paid = [hand["next", f"player_{seat}", "reward"].sum().item() for seat in range(4)]
assert paid[0] == -paid[1] == paid[2] == -paid[3] != 0
""",
    "RLlib": """
sampled, learned = reports[-1]["env_runners"], reports[-1]["learners"]["shared"]
assert sampled["num_env_steps_sampled_lifetime"] >= 3000 and sampled["num_episodes"] > 20
returns = sampled["agent_episode_returns_mean"]
assert len(returns) == 4 and all(0 < abs(mean) < 4 for mean in returns.values()), returns
assert sampled["episode_len_min"] >= 17, "a call, going alone and fifteen cards"
assert 0 < learned["entropy"] < 1.5, "over all 31 actions it would be 3.4"
assert learned["mean_kl_loss"] > 0
""",
}
SECTIONS = dict(part.split("\n", 1) for part in PAGES[ROOT / "docs" / "libraries.md"].split("\n## ")[1:])


def test_every_example_has_its_checks():
    assert {title for title, text in SECTIONS.items() if blocks(text)} == set(CHECKS)


@pytest.mark.slow
@pytest.mark.parametrize("library", CHECKS)
def test_it_trains_with_no_illegal_action(library, tmp_path):
    (tmp_path / "example.py").write_text("\n".join([*blocks(SECTIONS[library]), CHECKS[library]]), encoding="utf-8")
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    print(done.stdout)


class PaysTheMover(gymnasium.Env):
    """All the seats' moves as one episode, each with its own mover's reward, as the manual warns against."""

    def __init__(self):
        self.table = euchre_env.env(episode="hand")
        self.observation_space = self.table.observation_space("player_0")["observation"]
        self.action_space = self.table.action_space("player_0")

    def reset(self, seed=None, options=None):
        self.table.reset(seed=seed)
        return self.table.last()[0]["observation"], {}

    def step(self, action):
        mover = self.table.agent_selection
        self.table.step(action)
        return self.table.last()[0]["observation"], self.table.rewards[mover], self.table.terminations[mover], False, {}

    def action_masks(self):
        return self.table.last()[0]["action_mask"]


@pytest.mark.slow
def test_paying_only_the_last_mover_loses_badly_to_passer():
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env

    def act(view):
        return model.predict(view.observation(), action_masks=view.action_mask, deterministic=True)[0]

    envs = make_vec_env(PaysTheMover, n_envs=16, seed=0)
    model = MaskablePPO("MlpPolicy", envs, 2e-3, n_steps=128, batch_size=256, n_epochs=4, seed=0, device="cpu")
    model.learn(20_480)
    assert agents.match(SimpleNamespace(act=act), "passer", deals=2000).ci95[1] < -1
