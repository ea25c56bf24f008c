"""Valuing the moves that were made, and telling a mistake from noise.

Every move gets a quick look. One that seems beaten is valued again on many fresh worlds, and once more on still more
if its grade remains in doubt. Only the last look counts, so the luck that made a move a suspect does not mark it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import CONFIDENCE, Z95, Estimate, joint_confidence, mean_interval
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.match_equity.measure import refined
from euchre_env.agents.match_equity.table import Equity
from euchre_env.agents.search.rollouts import Rollouts, rollouts
from euchre_env.experiments.report.rows import Stages
from euchre_env.state.view import View
from euchre_env.util.types import Array, Progress

DEFAULT_WORLDS = 64  # for the first look
FEWEST_WORLDS, MOST_WORLDS = 8, 4096
GRADES = {"blunder": 0.8, "mistake": 0.3, "dubious": 0.1}  # the least that each costs, in points

_SECOND_LOOK, _THIRD_LOOK = 8, 32  # times the worlds of the first
_FLOOR = min(GRADES.values())
_SURE = 0.997  # the confidence that spares a mark the third look; a game has about 150 chances of a false alarm
_POOL = 2  # worlds weighed for each one played
_NOISE = 0.3  # people often bid and play otherwise than the agent would
_TABLE_SHARE = 0.5  # of a gain's sampling margin, or of the floor, that the equity table's own error may reach
_LEVEL_MARGIN = 0.5  # points; the table's error in an option's own value, which grades nothing


class Value(NamedTuple):
    """Of an action, or of one action over another. The last of these that the game has is what it is judged by."""

    points: float  # for this hand: ours less theirs
    win_probability: float | None = None
    money: float | None = None

    @classmethod
    def total(cls, values: Sequence["Value"]) -> "Value":
        """The sum, in the measures that all of them have."""
        return cls(*(sum(column) for column in zip(*values, strict=True) if None not in column))

    @classmethod
    def zero(cls, equity: Equity | None) -> "Value":
        return cls(*[0.0] * len(_tables(equity)))


@dataclass(frozen=True)
class Appraisal:
    options: dict[str, Value]  # best first
    cost: Value  # what the first of them gains over the move made
    standard_error: Value  # of the cost
    grade: str | None  # the key of GRADES whose cost the whole of `interval` reaches, if any
    worlds: int
    # The cost in what the game is judged by, allowing for the choice among alternatives. None if the move was best.
    interval: Estimate | None

    @property
    def best(self) -> str:
        return next(iter(self.options))


def appraise(
    view: View, taken: Array, agent: Agent, equity: Equity | None, worlds: int, progress: Progress | None = None
) -> list[Appraisal]:
    """For each row, by what an ``equity`` table's game is played for, or without one by points."""
    equity, rows, stages = equity and equity.objective, np.arange(len(view)), Stages(progress, 3)
    found: dict[int, Appraisal] = {}
    for number, times in enumerate((1, _SECOND_LOOK, _THIRD_LOOK)):
        count, report = times * worlds, stages.next(1)
        played = rollouts(
            view[rows],
            agent,
            count,
            pool=_POOL * count,
            noise=_NOISE,
            seed=agent.seed ^ number,
            threads=agent.threads,
            progress=report,
        )
        equity = equity and _refined(equity, played, taken[rows])
        look = _Look(played, taken[rows], equity)
        in_doubt = look.is_suspect if times == 1 else look.is_unsettled
        found |= {row: look.appraisal(place, may_grade=times > 1) for place, row in enumerate(rows.tolist())}
        if not len(rows := rows[[in_doubt(place) for place in range(len(rows))]]):
            break
    return list(found.values())


def _tables(equity: Equity | None) -> list[Equity | None]:
    """One for each field of `Value` that the game has. None stands for points."""
    return [None, *dict.fromkeys([equity.wins, equity.objective] if equity else [])]


def _refined(table: Equity, played: Rollouts, taken: Array) -> Equity:
    """The table, with enough hands that its own error is small beside that of these rollouts."""
    errors = played.gains(taken, table.of_rollouts(played)).error[played.row, played.action]
    margins = _TABLE_SHARE * np.maximum(Z95 * errors, _FLOOR * table.usual_point)
    exposures = np.concatenate([table.exposure_of_rollouts(played, taken), table.exposure_of_rollouts(played)])
    return refined(table, exposures, np.append(margins, np.full_like(margins, _LEVEL_MARGIN * table.usual_point)))


class _Look:
    """What one set of rollouts says of the moves that were ``taken`` at its rows."""

    def __init__(self, played: Rollouts, taken: Array, equity: Equity | None) -> None:
        self.played, self.taken, self.equity = played, taken, equity
        self.point = equity.usual_point if equity else 1.0
        tables = _tables(equity)
        values = [table.of_rollouts(played) if table else played.rewards for table in tables]
        self.means = [played.means(each).mean for each in values]
        gains = [table.gains(played, taken) if table else played.gains(taken) for table in tables]
        self.gains, self.errors = zip(*gains, strict=True)
        self.rankings = [
            sorted(np.flatnonzero(legal).tolist(), key=lambda action: (-gain[action].round(9), action != made))
            for legal, gain, made in zip(played.view.action_mask, self.gains[-1], taken, strict=True)
        ]
        best = played.options_of(np.array([ranking[0] for ranking in self.rankings]))
        self.costs = values[-1][best] - values[-1][played.options_of(taken)]  # (rows, worlds)
        self.table_errors = equity.error(equity.exposure_of_rollouts(played, taken)[best]) if equity else 0 * best

    def appraisal(self, row: int, may_grade: bool) -> Appraisal:
        def value(tables: Sequence[Array], action: int) -> Value:
            return Value(*(float(table[row, action]) for table in tables))

        ranking, names, interval = self.rankings[row], self.played.view.action_names, self._interval(row)
        return Appraisal(
            options={names[action]: value(self.means, action) for action in ranking},
            cost=value(self.gains, ranking[0]),
            standard_error=value(self.errors, ranking[0]),
            grade=self._grade(interval.low) if may_grade and interval else None,
            worlds=self.costs.shape[1],
            interval=interval,
        )

    def is_suspect(self, row: int) -> bool:
        return bool(self.gains[-1][row, self.rankings[row][0]] >= _FLOOR * self.point / 2)

    def is_unsettled(self, row: int) -> bool:
        """Whether the move is probably a mistake, but its mark or its grade is not yet sure."""
        cost, error = (float(tables[-1][row, self.rankings[row][0]]) for tables in (self.gains, self.errors))
        if not self._grade(cost) or cost < Z95 * error:
            return False
        surely, likely = (
            found and self._grade(found.low) for found in (self._interval(row, _SURE), self._interval(row))
        )
        return not surely or likely != self._grade(cost)

    def _interval(self, row: int, confidence: float = CONFIDENCE) -> Estimate | None:
        view, (best, *others) = self.played.view, self.rankings[row]
        if best == self.taken[row]:
            return None
        bounds = hand_bounds(view.rules)
        if self.equity:
            bounds = self.equity.bounds_after(view.score[row], view.dealer[row], view.seat[row])
        return mean_interval(
            self.costs[row],
            bounds.of_difference,
            weights=self.played.weights[row],
            other_error=self.table_errors[row],
            confidence=max(confidence, joint_confidence(len(others))),
        )

    def _grade(self, cost: float) -> str | None:
        return next((name for name, least in GRADES.items() if cost >= least * self.point), None)
