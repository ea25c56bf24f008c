"""How often a side calls, goes alone and is euchred."""

from dataclasses import dataclass

import numpy as np

from euchre_env.state.finished import Finished
from euchre_env.util.types import Array

# The outcomes that can be counted for a call: each one's name in results, and its property of `Finished`.
OUTCOMES = {"first_round": "picked_up", "loner": "alone", "march": "marched", "euchre": "euchred"}


def call_outcomes(hands: Finished, *names: str) -> Array:
    """Return ``(len(names), n)`` booleans: whether each hand had each of these `OUTCOMES`."""
    return np.stack([getattr(hands, OUTCOMES[name]) for name in names])


def count_by_seat(hands: Finished, counted: Array, *names: str) -> Array:
    """Count some seats' bidding, by round and by seat. ``counted`` is an ``(n, seats)`` mask of those seats.

    The result's shape is ``(rounds, seats, 2 + len(names))``, with the seats in the order of bidding. Its last axis
    holds the number of turns to bid, the number of calls, and the number of calls with each of the named `OUTCOMES`.
    """
    rules, rows, outcomes = hands.rules, np.arange(len(hands)), call_outcomes(hands, *names)
    rounds = [(hands.passed, ~hands.picked_up)]
    if rules.bidding == "upcard":
        rounds.insert(0, (hands.passed_upcard, hands.picked_up))
    counts = np.zeros((len(rounds), rules.seats, 2 + len(names)), np.int64)
    for place in range(rules.seats):
        seat = (hands.dealer + 1 + place) % rules.seats
        ours, is_maker = counted[rows, seat], hands.maker == seat
        for number, (passed, made_then) in enumerate(rounds):
            called = ours & made_then & is_maker
            had_turn = called | ours & passed[rows, seat]
            counts[number, place] = [had_turn.sum(), called.sum(), *(outcomes & called).sum(axis=1)]
    return counts


@dataclass
class CallCounts:
    """Running totals for one side: the hands played, its calls, and how many of those had each outcome."""

    hands: int = 0
    calls: int = 0
    first_round_calls: int = 0
    loners: int = 0
    euchres: int = 0

    def add(self, hands: Finished, counted: Array | bool = True) -> None:
        """Add some hands to the totals. ``counted`` marks the hands whose call, if any, was this side's."""
        called = (hands.maker >= 0) & counted
        self.hands += len(hands)
        self.calls += int(np.sum(called))
        first_round, loners, euchres = (call_outcomes(hands, "first_round", "loner", "euchre") & called).sum(axis=1)
        self.first_round_calls += int(first_round)
        self.loners += int(loners)
        self.euchres += int(euchres)

    def rates(self) -> dict[str, float]:
        """Return the rates. ``call`` is a fraction of the hands, and the others are fractions of the calls."""
        calls = max(self.calls, 1)
        return {
            "call": self.calls / max(self.hands, 1),
            "first_round": self.first_round_calls / calls,
            "loner": self.loners / calls,
            "euchre": self.euchres / calls,
        }
