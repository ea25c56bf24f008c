"""Our own workloads that `euchre bench` times without starting another process."""

import copy
import random
import tracemalloc
from itertools import count, cycle
from time import perf_counter
from typing import Any

import numpy as np

from euchre_env import agents
from euchre_env.agents.evaluation.playout import bidding_is_over, deal_episodes, finish
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.pettingzoo_env import env
from euchre_env.envs.random_hands import random_hands
from euchre_env.experiments.speed.measures import Slice, Workload, repeated, timed
from euchre_env.rules.definition import Rules

TABLES = 4096
_STEPS = 100


def batch_steps(rules: Rules, seed: int, threads: int, size: int = TABLES, **options: Any) -> Workload:
    """Time `BatchEnv.step`, including its observations and masks. The random actions are chosen before timing."""
    memory = _bytes_per_table(rules, size, threads=threads, **options)
    batch, script = BatchEnv(size, rules, seed=seed, threads=threads, **options), []
    chooser, rng, step = agents.load("random", rules, seed), np.random.default_rng(seed), batch.reset()
    for _ in range(_STEPS):
        if options.get("relative_suits"):  # an agent's actions name real suits, so sample from the mask instead
            script.append((rng.random(step.action_mask.shape) + step.action_mask).argmax(axis=1))
        else:
            script.append(chooser.act(batch.view()))
        step = batch.step(script[-1])
    del step

    def work() -> int:
        batch.reset(seed=seed)
        for actions in script:
            batch.step(actions)
        return size * _STEPS

    return timed(work, memory)


def _bytes_per_table(rules: Rules, size: int, **options: Any) -> float:
    """Measure the peak memory per table, in a loop that keeps each step's result until it has the next."""

    def loop(tables: int) -> None:
        batch = BatchEnv(tables, rules, **options)
        step = batch.reset()
        for _ in range(3):
            step = batch.step(step.action_mask.argmax(axis=1))

    loop(1)  # loads the compiled code, which is not counted
    tracemalloc.start()
    try:
        loop(size)
        return tracemalloc.get_traced_memory()[1] / size
    finally:
        tracemalloc.stop()


def playouts(rules: Rules, seed: int) -> Workload:
    """Time whole random hands in compiled code, including the shuffle, counted in decisions."""
    batch = BatchEnv(1, rules, seed=seed)
    return timed(lambda: random_hands(batch, 50_000))


def gymnasium_steps(rules: Rules, seed: int, size: int = TABLES, steps: int = _STEPS // 2) -> Workload:
    """Time the Gymnasium vector environment against `heuristic`, which also chooses the learner's actions beforehand.

    Only steps in which the learner has a move are counted, so steps that redeal are not.
    """
    envs, learner = agents.OneSeatVectorEnv(size, rules, illegal="raise"), agents.load("heuristic", rules)
    script, decisions = [], 0
    envs.reset(seed=seed)
    for _ in range(steps):
        view = envs.view()
        decisions += int(view.action_mask.any(axis=1).sum())
        script.append(learner.act(view))
        envs.step(script[-1])

    def work() -> int:
        envs.reset(seed=seed)
        for actions in script:
            envs.step(actions)
        return decisions

    return timed(work)


def aec_steps(rules: Rules, seed: int) -> Workload:
    """Time our PettingZoo environment with `table_steps`."""
    return table_steps(env(rules), seed)


def table_steps(table: Any, seed: int) -> Workload:
    """Time PettingZoo's loop on an AEC environment, including resets and choosing random actions.

    The work is counted in decisions, so the steps of terminated agents do not count.
    """
    choose = random.Random(seed).choice
    table.reset(seed=seed)

    def work() -> int:
        decisions = 0
        while decisions < 1000:
            table.reset()
            for _ in table.agent_iter():
                seen, _, terminated, truncated, _ = table.last()
                if terminated or truncated:
                    table.step(None)
                else:
                    table.step(int(choose(seen["action_mask"].nonzero()[0])))
                    decisions += 1
        return decisions

    return timed(work)


def solves(rules: Rules, seed: int) -> Workload:
    """Time open-hand solves from the opening lead, after `heuristic`'s bidding, on new deals in each slice."""
    bidder = agents.load("heuristic", rules)
    size = 4 * TABLES if rules.hand_size <= 5 else 64
    batch = BatchEnv(size, rules, seed=seed, autoreset=False, observations=False)
    while True:
        batch.deal()
        finish(batch, bidder, until=bidding_is_over)
        positions = batch[batch.running]
        started = perf_counter()
        agents.solve(positions, threads=1)
        yield Slice(len(positions), perf_counter() - started)


def self_play(spec: str, rules: Rules, seed: int, threads: int, deals: int) -> Workload:
    """Time `match` with one agent in every seat, counted in hands."""
    agent, seeds = agents.load(spec, rules, seed, threads), count(seed)

    def work() -> int:
        agents.match(agent, agent, deals=deals, rules=rules, seed=next(seeds), threads=threads)
        return deals * rules.sides

    return timed(work)


def _in_play(rules: Rules, seed: int, size: int) -> BatchEnv:
    """Return tables at every stage of a hand, as `heuristic` plays it. Beyond `TABLES`, the tables are repeated."""
    batch, player = BatchEnv(min(size, TABLES), rules, seed=seed, skip_forced=True), agents.load("heuristic", rules)
    batch.reset()
    for _ in range(_STEPS):
        batch.step(player.act(batch.view()))
    return batch[np.arange(size) % len(batch)]


def views(rules: Rules, seed: int, size: int) -> Workload:
    """Time `BatchEnv.view` on ``size`` tables, counted in rows."""
    return repeated(_in_play(rules, seed, size).view, size)


def encodings(rules: Rules, seed: int, method: str) -> Workload:
    """Time the `View` method of this name, counted in rows."""
    return repeated(getattr(_in_play(rules, seed, TABLES).view(reveal=True), method), TABLES)


def decisions(spec: str, rules: Rules, seed: int, size: int) -> Workload:
    """Time an agent's `act` on views of ``size`` rows with no forced moves. Every slice has the same 16+ rows."""
    agent = agents.load(spec, rules, seed, threads=1)
    view = _in_play(rules, seed, max(size, 16)).view(agent.sees_all)
    parts = [view[start : start + size] for start in range(0, len(view), size)]
    return timed(lambda: sum(len(agent.act(part)) for part in parts))


def worlds(rules: Rules, seed: int, size: int, each: int, threads: int) -> Workload:
    """Time `agents.worlds`, drawing ``each`` worlds per row for views of ``size`` rows."""
    view = _in_play(rules, seed, max(size, 64)).view()
    parts = cycle([view[start : start + size] for start in range(0, len(view), size)])
    return repeated(lambda: agents.worlds(next(parts), each, seed, threads), size * each)


def resets(rules: Rules, seed: int, size: int, different_deals: int = 0) -> Workload:
    """Time `BatchEnv.reset`: with shuffled cards, or else from ``different_deals`` given deals, repeated to fill it."""
    batch = BatchEnv(size, rules, seed=seed)
    batch.deal()
    given = None
    if different_deals:
        played = deal_episodes(rules, np.arange(different_deals), seed, "training", threads=1)
        finish(played, agents.load("random", rules))
        hands = played.finished()
        given = [hands.deal(row) for row in range(different_deals)] * (size // different_deals)
    return repeated(lambda: batch.reset(given), size)


def copies(rules: Rules, seed: int, size: int, rows: int) -> Workload:
    """Time copying ``rows`` tables out of a batch of ``size``."""
    batch = _in_play(rules, seed, size)
    chosen = slice(None) if rows == size else np.arange(rows)
    return repeated(lambda: batch[chosen], rows)


def aec_copies(rules: Rules, seed: int) -> Workload:
    """Time `copy.deepcopy` of our PettingZoo environment."""
    table = env(rules)
    table.reset(seed=seed)
    return repeated(lambda: copy.deepcopy(table), 1)
