"""Workloads for the peers, the other libraries that we compare with. Their packages are in the `peers` extra."""

import random
from time import perf_counter

import pettingzoo

from euchre_env.experiments.speed.measures import Slice, Workload, timed
from euchre_env.experiments.speed.workloads import table_steps

OPENSPIEL = ("pyspiel",)
LEDUC = ("rlcard", "pygame")
MASKABLE_PPO = ("sb3_contrib", *OPENSPIEL)  # in the `libraries` extra


def leduc_steps(seed: int) -> Workload:
    """Time PettingZoo's loop on its own Leduc hold'em, counted in decisions."""
    return table_steps(pettingzoo.make("aec", "classic/leduc_holdem-v4"), seed)


def openspiel_steps(seed: int) -> Workload:
    """Time OpenSpiel's loop from Python: get the mover's tensor and the legal actions, and take a random one."""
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

    return timed(work)


def openspiel_playouts(seed: int, in_hands: bool = False) -> Workload:
    """Time OpenSpiel's `evaluate_bots`, which plays a random hand entirely in C++.

    The work is counted in decisions, or in hands with ``in_hands``. The counting is not timed.
    """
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
        done = len(hands) if in_hands else sum(move.player >= 0 for s in states for move in s.full_history())
        yield Slice(done, seconds)
