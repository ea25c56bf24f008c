"""Workloads that time users' own code: an agent with and without memory, an algorithm, and a training loop."""

from itertools import count

import numpy as np
import torch

from euchre_env import agents
from euchre_env.agents.nn.mlp import torch_threads
from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.collectors.experience import Experience
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer
from euchre_env.experiments.speed.measures import Slice, Workload, timed
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Array


class _Forgetting:
    """`heuristic` as a user's agent. It is so fast that nearly all of a memory's cost is the caller's."""

    def __init__(self, rules: Rules) -> None:
        self.heuristic = agents.load("heuristic", rules, threads=1)

    def act(self, view: View) -> Array:
        return self.heuristic.act(view)


class _Remembering:
    """The same player, which also counts its moves and hands."""

    def __init__(self, rules: Rules) -> None:
        self.heuristic = agents.load("heuristic", rules, threads=1)

    def initial_memory(self, n: int) -> Array:
        return np.zeros((n, 8), np.float32)

    def act(self, view: View, memory: Array) -> tuple[Array, Array]:
        return self.heuristic.act(view), memory + 1

    def hand_over(self, view: View, memory: Array) -> Array:
        return memory + 1


def against_heuristic(remembers: bool, rules: Rules, seed: int, unit: str, units: int) -> Workload:
    """Time `match` with a user's agent against `heuristic`. ``unit`` is "deals" or "matches"."""
    agent, seeds = (_Remembering if remembers else _Forgetting)(rules), count(seed)
    deals, matches = (units, None) if unit == "deals" else (None, units)

    def work() -> int:
        agents.match(agent, "heuristic", deals=deals, matches=matches, rules=rules, seed=next(seeds), threads=1)
        return units

    return timed(work)


class PolicyGradient(Algorithm):
    """The shortest algorithm that a user could write. The benchmark loads it from this file, as it would theirs."""

    def learn(self, experience: Experience) -> None:
        """Take a REINFORCE step on each minibatch."""
        returns = experience.returns()[:, 0]
        for rows in self.minibatches(experience):
            logits, _ = self.policy_outputs(experience, rows)
            losses = torch.nn.functional.cross_entropy(logits, experience.action[rows], reduction="none")
            self.optimizer.descend((losses * returns[rows]).mean())


def collection(algorithm: str | type[Algorithm], rules: Rules, seed: int) -> Workload:
    """Time the collecting part of an algorithm's iterations, counted in decisions."""
    trainer = Trainer(resolve({"algorithm": algorithm, "device": "cpu", "rules": rules, "seed": seed}))
    while True:
        before = trainer.learner.clock.decisions
        with torch_threads(trainer.threads):
            seconds = trainer.iterate()["time/collect"]
        yield Slice(trainer.learner.clock.decisions - before, seconds)


def self_play_collection(rules: Rules, seed: int, tables: int) -> Workload:
    """Time `SelfPlay.collect` with `heuristic` as the policy, counted in decisions."""
    games, policy = agents.SelfPlay(tables, rules, seed=seed, threads=1), agents.load("heuristic", rules, threads=1)
    return timed(lambda: len(games.collect(policy.act)))
