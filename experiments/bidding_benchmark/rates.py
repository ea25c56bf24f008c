"""How often a policy calls, goes alone, marches and is euchred, by seat and round."""

from typing import Any

import numpy as np

from euchre_env.agents.evaluation.call_rates import count_by_seat
from euchre_env.agents.evaluation.intervals import share_interval
from euchre_env.experiments.report.rows import figures
from euchre_env.rules.definition import Rules
from euchre_env.state.finished import Finished
from euchre_env.state.seats import seat_names
from euchre_env.util.types import Array

_OF_CALLS = ("loner", "march", "euchre")


class Rates:
    """Running counts of one policy's turns, calls and their outcomes, by round and seat."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        rounds = 2 if rules.bidding == "upcard" else 1
        self._counts = np.zeros((rounds, rules.seats, 2 + len(_OF_CALLS)), np.int64)

    def add(self, hands: Finished, seats: Array) -> None:
        """Count the turns, calls and outcomes of the policy, whose ``seats`` are an ``(n, seats)`` mask."""
        self._counts += count_by_seat(hands, seats, *_OF_CALLS)

    def rows(self) -> list[dict[str, Any]]:
        """Return a record for each seat and round, with its counts, rates and intervals.

        ``call`` is a share of the turns, and the other rates are shares of the calls. A rate is None where its
        denominator is 0.
        """
        rows = []
        for number, by_seat in enumerate(self._counts.tolist(), 1):
            for seat, (turns, calls, *outcomes) in zip(seat_names(self.rules), by_seat, strict=True):
                row = {"seat": seat, "round": number, "turns": turns, "calls": calls} | _rate("call", calls, turns)
                for name, times in zip(_OF_CALLS, outcomes, strict=True):
                    row |= _rate(name, times, calls)
                rows.append(row)
        return rows


def _rate(name: str, times: int, chances: int) -> dict[str, Any]:
    return figures(name, f"{name}_ci95", share_interval(times, chances) if chances else None)
