"""`Trainer`: one iteration of any algorithm. Files, budgets and logs are handled in `run.py`."""

import time
from dataclasses import replace
from typing import Any

import torch
from torch import nn

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import ROLES, Composed
from euchre_env.agents.nn.agent import NetworkAgent
from euchre_env.agents.nn.frozen import freeze
from euchre_env.agents.nn.mlp import Mlp, pick_device, seeded
from euchre_env.agents.nn.weights import Weights
from euchre_env.agents.specs import weights_of
from euchre_env.agents.training.algorithms.dmc import Dmc
from euchre_env.agents.training.algorithms.nfsp import Nfsp
from euchre_env.agents.training.algorithms.ppo import Ppo
from euchre_env.agents.training.algorithms.vine import Vine
from euchre_env.agents.training.collectors.branches import BranchingCollector
from euchre_env.agents.training.collectors.match_rewards import EquityNetwork
from euchre_env.agents.training.collectors.trajectories import TrajectoryCollector
from euchre_env.agents.training.config import TrainConfig
from euchre_env.agents.training.unused_keys import refuse_indistinguishable, refuse_unused
from euchre_env.engine.rng import seed_key
from euchre_env.util.threads import thread_count

# Each algorithm's learner and collector. The learner's `learn` takes what the collector's `collect` returns.
ALGORITHMS: dict[str, tuple[Any, Any]] = {
    "vine": (Vine, BranchingCollector),
    "ppo": (Ppo, TrajectoryCollector),
    "dmc": (Dmc, TrajectoryCollector),
    "nfsp": (Nfsp, TrajectoryCollector),
}


class Trainer(nn.Module):
    """A learner, and a collector for each game. Its `state_dict` and the learner's clock are a run's whole state."""

    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        self.config, self.threads = config, thread_count(config.threads)
        learner, collector = ALGORITHMS[config.algorithm]
        device = pick_device(config.device)
        with seeded(seed_key(config.seed, "initial weights"), device):
            self.learner = learner(config, device)
            self.equity = EquityNetwork(config) if config.episode == "match" else None
        self.collectors = [collector(config, game, self.threads) for game in range(len(config.rules))]
        self.tables = nn.ModuleList(self.collectors)

    def refuse_unused(self, asked: set[str]) -> None:
        """Refuse keys that a user's own network ignores. `resolve` cannot, since it does not run the user's code."""
        network = self.learner.policy.network
        if isinstance(network, Mlp):
            return
        unused = {"network.hidden": f"{self.config.network.code} builds its own layers"}
        if not any(isinstance(part, Mlp) for part in self.learner.modules()):
            unused["optimizer.matrix_rate"] = "Muon trains only built-in networks"
        refuse_unused(asked, unused)
        if "rules" in asked and not hasattr(network, "encode"):  # so its input is exactly the observation
            refuse_indistinguishable(self.config.games, reads_score=True)

    def start_from_init(self) -> None:
        """Load the weights that the ``init`` key names, if any."""
        if self.config.init:
            self.learner.start_from(weights_of(self.config.init, self.learner.code))

    def iterate(self) -> dict[str, float]:
        """Play a hand at each table of the next game in the mix, learn from them, and return metrics by tag."""
        learner, clock = self.learner, self.learner.clock
        collector = self.collectors[clock.iteration % len(self.collectors)]
        metrics = {"charts/learning_rate": learner.optimizer.schedule(learner.age)}
        with seeded(seed_key(self.config.seed, f"iteration {clock.iteration}"), learner.device):
            started = time.perf_counter()
            experience = collector.collect(learner, self.equity)
            collected = time.perf_counter()
            if experience is not None:
                metrics |= learner.learn(experience)
                with torch.no_grad():
                    learner.update_average()
        finished, decisions = time.perf_counter(), len(experience or ())
        clock.iteration += 1
        clock.decisions += decisions
        clock.hands += self.config.tables
        return metrics | {
            "charts/SPS": decisions / (finished - started),
            "time/collect": collected - started,
            "time/learn": finished - collected,
            **{f"rates/{name}": rate for name, rate in collector.rates().items()},
        }

    def weights(self) -> Weights:
        """Return the weights to save: the learner's network, and any frozen bidder or card player."""
        frozen = self.collectors[0].frozen
        parts = (freeze(role, frozen[role]) for role in ROLES if role in frozen)
        network: Weights = self.learner.weights()
        return replace(network, frozen=next(parts, None))

    def side(self) -> list[Agent]:
        """Return an agent for each seat of the learner's side, with any frozen agents, under the run's first rules."""
        rules, frozen = self.config.games[0], self.collectors[0].frozen
        agent: Agent = NetworkAgent(self.learner.weights(), "trained agent", rules, self.config.seed, self.threads)
        if "bidder" in frozen or "player" in frozen:
            agent = Composed(frozen.get("bidder", agent), frozen.get("player", agent))
        return [agent] + [frozen.get("partner", agent)] * (rules.seats // rules.sides - 1)
