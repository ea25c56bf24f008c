"""The work that `euchre bench` times, ours and the peers'.

Each is a generator. It sets up, then for ever does a slice of work and yields how much it did and how long that took.
"""

import random
from collections.abc import Callable, Iterator
from itertools import count
from time import perf_counter
from typing import Any

import numpy as np
import pettingzoo

from euchre_env import agents
from euchre_env.aec import env
from euchre_env.batch import BatchEnv
from euchre_env.engine.episodes import play_random_hands
from euchre_env.engine.table import PLAY
from euchre_env.rules import Rules

Workload = Iterator[tuple[int, float]]

TABLES = 4096
_STEPS = 100


def _timed(work: Callable[[], int]) -> Workload:
    while True:
        started = perf_counter()
        yield work(), perf_counter() - started


def batch_steps(rules: Rules, seed: int, threads: int) -> Workload:
    """`BatchEnv.step`, with fresh observations and masks. The random actions are chosen beforehand."""
    batch, chooser, script = BatchEnv(TABLES, rules, seed=seed, threads=threads), agents.load("random", rules, seed), []
    batch.reset()
    for _ in range(_STEPS):
        script.append(chooser.act(batch.view()))
        batch.step(script[-1])

    def work() -> int:
        batch.reset(seed=seed)
        for actions in script:
            batch.step(actions)
        return TABLES * _STEPS

    return _timed(work)


def playouts(rules: Rules, seed: int) -> Workload:
    """Whole random hands in compiled code, the shuffle included, counted in decisions."""
    batch = BatchEnv(1, rules, seed=seed)
    return _timed(lambda: play_random_hands(batch.games, batch.modes, batch.tables, 50_000))


def gymnasium_steps(rules: Rules, seed: int) -> Workload:
    """The vector form against `heuristic`. The learner's actions are `heuristic`'s too, chosen beforehand.

    Only steps in which the learner has a move are counted, so not those that redeal.
    """
    envs, learner = agents.OneSeatVectorEnv(TABLES, rules, illegal="raise"), agents.load("heuristic", rules)
    script, decisions = [], 0
    envs.reset(seed=seed)
    for _ in range(_STEPS // 2):
        view = envs.view()
        decisions += int(view.action_mask.any(axis=1).sum())
        script.append(learner.act(view))
        envs.step(script[-1])

    def work() -> int:
        envs.reset(seed=seed)
        for actions in script:
            envs.step(actions)
        return decisions

    return _timed(work)


def aec_steps(rules: Rules, seed: int) -> Workload:
    return _aec_steps(env(rules), seed)


def leduc_steps(seed: int) -> Workload:
    return _aec_steps(pettingzoo.make("aec", "classic/leduc_holdem-v4"), seed)


def _aec_steps(table: Any, seed: int) -> Workload:
    """PettingZoo's loop, with resets and the choice of a random action, counted in live decisions."""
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

    return _timed(work)


def solves(rules: Rules, seed: int) -> Workload:
    """Open-hand solves from the opening lead, after `heuristic`'s bidding, on new deals each time."""
    bidder = agents.load("heuristic", rules)
    size = 4 * TABLES if rules.hand_size <= 5 else 64
    batch = BatchEnv(size, rules, seed=seed, autoreset=False)
    while True:
        batch.reset()
        bidding, leads = batch[:], []
        while len(bidding):
            step = bidding.step(bidder.act(bidding.view()))
            playing = bidding.tables["phase"] == PLAY
            leads.append(bidding.tables[playing])
            bidding = bidding[~playing & ~step.terminated]
        positions = batch[: sum(map(len, leads))]
        positions.tables = np.concatenate(leads).view(batch.tables.dtype)
        started = perf_counter()
        agents.solve(positions, threads=1)
        yield len(positions), perf_counter() - started


def self_play(spec: str, rules: Rules, seed: int, threads: int, deals: int) -> Workload:
    """An agent in every seat, counted in hands."""
    agent, seeds = agents.load(spec, rules, seed, threads), count(seed)

    def work() -> int:
        agents.match(agent, agent, deals=deals, rules=rules, seed=next(seeds), threads=threads)
        return deals * rules.sides

    return _timed(work)


def openspiel_steps(seed: int) -> Workload:
    """OpenSpiel's loop from Python: the mover's tensor, the legal actions and a random one of them."""
    import pyspiel

    game, choose = pyspiel.load_game("euchre"), random.Random(seed).choice

    def work() -> int:
        decisions = 0
        for _ in range(300):
            state = game.new_initial_state()
            while not state.is_terminal():
                if not state.is_chance_node():
                    state.information_state_tensor()
                    decisions += 1
                state.apply_action(choose(state.legal_actions()))
        return decisions

    return _timed(work)


def openspiel_playouts(seed: int, in_hands: bool = False) -> Workload:
    """`evaluate_bots`, which plays a random hand all in C++. Counting its decisions is not timed."""
    import pyspiel

    game, seeds = pyspiel.load_game("euchre"), random.Random(seed)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(4)]
    while True:
        hands, states = [seeds.getrandbits(31) for _ in range(2000)], []
        started = perf_counter()
        for hand in hands:
            states.append(game.new_initial_state())
            pyspiel.evaluate_bots(states[-1], bots, hand)
        seconds = perf_counter() - started
        yield len(hands) if in_hands else sum(move.player >= 0 for s in states for move in s.full_history()), seconds
