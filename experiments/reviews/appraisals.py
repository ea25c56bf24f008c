"""Valuing the moves that were made, and telling a real mistake from sampling noise.

Moves are valued by rollouts in up to three *looks*, as in a sequential test. The first look values every move on a few
worlds. A move that seems worse than another gets a second look on many fresh worlds, and a third on still more if its
grade remains uncertain. Only the last look counts, so the bad luck that made a move suspect cannot also mark it.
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
GRADES = {"blunder": 0.8, "mistake": 0.3, "dubious": 0.1}  # the least cost, in points, for each grade

_SECOND_LOOK, _THIRD_LOOK = 8, 32  # their worlds, as multiples of the first look's
_LEAST_GRADED_COST = min(GRADES.values())
# A mark skips the third look only if it holds at this confidence, since a game has about 150 chances of a false alarm.
_SKIP_CONFIDENCE = 0.997
_POOL_FACTOR = 2  # worlds drawn and weighted for each one that is played out
_NOISE = 0.3  # the assumed chance that a move was random; high, as people often bid and play unlike the agent
# The equity table's own error may be this fraction of a gain's sampling margin, or of the least graded cost if larger.
_EQUITY_ERROR_SHARE = 0.5
_VALUE_MARGIN = 0.5  # the table's allowed error, in points, in an option's own value, which affects no grade


class Value(NamedTuple):
    """The value of an action, or its gain over another, in each measure that the game has.

    A measure that the game lacks is None. Moves are judged by the last field that is not None.
    """

    points: float  # for this hand: ours minus theirs
    win_probability: float | None = None
    money: float | None = None

    @classmethod
    def total(cls, values: Sequence["Value"]) -> "Value":
        """Add up values, in the measures that all of them have."""
        return cls(*(sum(column) for column in zip(*values, strict=True) if None not in column))

    @classmethod
    def zero(cls, equity: Equity | None) -> "Value":
        """Return zero in each measure that a game with this equity table has."""
        return cls(*[0.0] * len(_tables(equity)))


@dataclass(frozen=True)
class Appraisal:
    """The value of every option at one decision, and the cost of the move that was made.

    Attributes
    ----------
    options
        The value of each legal action, best first.
    cost
        What the best action gains over the move made.
    standard_error
        The standard error of the cost.
    grade
        The most severe key of `GRADES` whose cost the lower end of ``interval`` reaches, or None.
    worlds
        The number of worlds in the last look.
    interval
        The cost in the measure that the game is judged by, with its interval widened to allow for picking the best of
        several alternatives. None if the move made was the best.
    """

    options: dict[str, Value]
    cost: Value
    standard_error: Value
    grade: str | None
    worlds: int
    interval: Estimate | None

    @property
    def best(self) -> str:
        """The action with the highest value."""
        return next(iter(self.options))


def appraise(
    view: View, taken: Array, agent: Agent, equity: Equity | None, worlds: int, progress: Progress | None = None
) -> list[Appraisal]:
    """Appraise the action ``taken`` at each row of a view, with ``agent`` playing the hands out.

    With an ``equity`` table, moves are judged by money if the game has stakes, and otherwise by the chance of winning.
    Without one they are judged by points. ``worlds`` is the size of the first look.
    """
    equity, rows, stages = equity and equity.objective, np.arange(len(view)), Stages(progress, 3)
    found: dict[int, Appraisal] = {}
    for number, times in enumerate((1, _SECOND_LOOK, _THIRD_LOOK)):
        count, report = times * worlds, stages.next(1)
        played = rollouts(
            view[rows],
            agent,
            count,
            pool=_POOL_FACTOR * count,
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
    """Return the equity table for each field of `Value` that the game has. None stands for points."""
    return [None, *dict.fromkeys([equity.wins, equity.objective] if equity else [])]


def _refined(table: Equity, played: Rollouts, taken: Array) -> Equity:
    """Add hands to the equity table until its own error is small compared with that of these rollouts."""
    errors = played.gains(taken, table.of_rollouts(played)).error[played.row, played.action]
    margins = _EQUITY_ERROR_SHARE * np.maximum(Z95 * errors, _LEAST_GRADED_COST * table.usual_point)
    exposures = np.concatenate([table.exposure_of_rollouts(played, taken), table.exposure_of_rollouts(played)])
    return refined(table, exposures, np.append(margins, np.full_like(margins, _VALUE_MARGIN * table.usual_point)))


class _Look:
    """One look: the values, rankings and costs that a set of rollouts gives for the moves ``taken`` at its rows."""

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
        """Whether the move needs a second look: it seems to cost at least half of the least graded cost."""
        return bool(self.gains[-1][row, self.rankings[row][0]] >= _LEAST_GRADED_COST * self.point / 2)

    def is_unsettled(self, row: int) -> bool:
        """Whether the move needs a third look: it is probably a mistake, but that or its grade is not yet certain."""
        cost, error = (float(tables[-1][row, self.rankings[row][0]]) for tables in (self.gains, self.errors))
        if not self._grade(cost) or cost < Z95 * error:
            return False
        surely, likely = (
            found and self._grade(found.low) for found in (self._interval(row, _SKIP_CONFIDENCE), self._interval(row))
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
