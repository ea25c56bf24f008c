"""How often a side calls, goes alone and is euchred."""

from dataclasses import dataclass

import numpy as np

from euchre_env.state.finished import Finished
from euchre_env.util.types import Array

# What is counted among the calls, by its name in results.
OUTCOMES = {"first_round": "picked_up", "loner": "alone", "march": "marched", "euchre": "euchred"}


def call_outcomes(hands: Finished, *names: str) -> Array:
    """Return ``(len(names), n)`` booleans: whether each hand had each of these `OUTCOMES`."""
    return np.stack([getattr(hands, OUTCOMES[name]) for name in names])


def count_by_seat(hands: Finished, side: Array, *names: str) -> Array:
    """Count the bidding of one ``side`` in each hand.

    The result is indexed by the round, then the place in the order of bidding. Its last axis holds the turns to bid,
    the calls, and the calls that had each of the named `OUTCOMES`.
    """
    rules, rows, outcomes = hands.rules, np.arange(len(hands)), call_outcomes(hands, *names)
    rounds = [(hands.passed, ~hands.picked_up)]
    if rules.bidding == "upcard":
        rounds.insert(0, (hands.passed_upcard, hands.picked_up))
    counts = np.zeros((len(rounds), rules.seats, 2 + len(names)), np.int64)
    for place in range(rules.seats):
        seat = (hands.dealer + 1 + place) % rules.seats
        ours, is_maker = seat % rules.sides == side, hands.maker == seat
        for number, (passed, made_then) in enumerate(rounds):
            called = ours & made_then & is_maker
            had_turn = called | ours & passed[rows, seat]
            counts[number, place] = [had_turn.sum(), called.sum(), *(outcomes & called).sum(axis=1)]
    return counts


@dataclass
class Habits:
    hands: int = 0
    calls: int = 0
    first_round_calls: int = 0
    loners: int = 0
    euchres: int = 0

    def add(self, hands: Finished, counted: Array | bool = True) -> None:
        """Count these hands, and the calls made in those that are ``counted``."""
        called = (hands.maker >= 0) & counted
        self.hands += len(hands)
        self.calls += int(np.sum(called))
        first_round, loners, euchres = (call_outcomes(hands, "first_round", "loner", "euchre") & called).sum(axis=1)
        self.first_round_calls += int(first_round)
        self.loners += int(loners)
        self.euchres += int(euchres)

    def rates(self) -> dict[str, float]:
        """``call`` is a share of the hands; the others are shares of the calls."""
        calls = max(self.calls, 1)
        return {
            "call": self.calls / max(self.hands, 1),
            "first_round": self.first_round_calls / calls,
            "loner": self.loners / calls,
            "euchre": self.euchres / calls,
        }
