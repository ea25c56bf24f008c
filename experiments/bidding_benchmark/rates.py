"""How often a policy calls, goes alone, marches and is euchred, by seat and round."""

from typing import Any

import numpy as np

from euchre_env.agents.evaluation.intervals import share_interval
from euchre_env.experiments.common.positions import seat_names
from euchre_env.experiments.report.rows import figures
from euchre_env.rules.definition import Rules
from euchre_env.state.finished import Finished
from euchre_env.util.types import Array

_OF_CALLS = ("loner", "march", "euchre")


class Rates:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        rounds = 2 if rules.bidding == "upcard" else 1
        self._counts = np.zeros((rounds, rules.seats, 2 + len(_OF_CALLS)), np.int64)

    def add(self, hands: Finished, side: Array) -> None:
        """Count what each hand's ``side`` did."""
        rules, tables = self.rules, hands.tables
        marched = (hands.tricks * hands.makers).sum(axis=1) == rules.hand_size
        outcomes = (hands.alone, marched, hands.euchred)
        rounds = [(tables["passed_upcard"], hands.picked_up), (tables["passed"], ~hands.picked_up)]
        for counts, (passed, made_then) in zip(self._counts, rounds[-len(self._counts) :], strict=True):
            for place in range(rules.seats):
                seat = (hands.dealer + 1 + place) % rules.seats
                ours = seat % rules.sides == side
                called = ours & made_then & (hands.maker == seat)
                had_turn = called | ours & (passed >> seat & 1 == 1)
                counts[place] += [had_turn.sum(), called.sum(), *((called & outcome).sum() for outcome in outcomes)]

    def rows(self) -> list[dict[str, Any]]:
        """``call`` is a share of the turns, and the others are shares of the calls; None where there were none."""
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
