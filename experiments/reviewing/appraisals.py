"""Valuing the moves that were made, and telling a mistake from noise.

Every move gets a quick look. One that seems beaten is valued again on many fresh worlds, and only that second
look can mark it, so the luck that made it a suspect does not count against it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.search.rollouts import Means, Rollouts, rollouts
from euchre_env.agents.search.winning import Equity
from euchre_env.agents.tables import Progress
from euchre_env.engine.compiled import Array
from euchre_env.view import View

DEFAULT_WORLDS = 64  # for the first look
FEWEST_WORLDS, MOST_WORLDS = 8, 4096
SECOND_LOOK = 8  # times the worlds of the first
STANDARD_ERRORS = 3  # by which a better move must lead; a game has about 150 chances of a false alarm
GRADES = {"blunder": 0.8, "mistake": 0.3, "dubious": 0.1}  # the least that each costs, in points
CHANCE_A_POINT = 0.05  # of winning a game, about what a point is worth early in it

_POOL = 2  # worlds weighed for each one played
_NOISE = 0.3  # people often bid and play otherwise than the agent would
_FEWEST_EFFECTIVE = 20  # worlds; below that a standard error cannot be trusted
_FIRST_LOOKS_SHARE = 0.3  # of the work


class Value(NamedTuple):
    """Of an action, or of one action over another."""

    points: float  # for this hand: ours less theirs
    win_probability: float | None


@dataclass(frozen=True)
class Appraisal:
    options: dict[str, Value]  # best first
    cost: Value  # what the first of them gains over the move made
    standard_error: Value  # of the cost
    grade: str | None  # a key of GRADES, or None unless the cost is clear of the noise
    worlds: int

    @property
    def best(self) -> str:
        return next(iter(self.options))


def appraise(
    view: View, taken: Array, agent: Agent, equity: Equity | None, worlds: int, progress: Progress | None = None
) -> list[Appraisal]:
    """For each row, by the chance of winning the game where there is an ``equity`` table, and otherwise by points."""

    def look(rows: Array, count: int, seed: int, start: float, share: float) -> list[Appraisal]:
        played = rollouts(
            view[rows],
            agent,
            count,
            pool=_POOL * count,
            noise=_NOISE,
            seed=seed,
            threads=agent.threads,
            progress=progress and (lambda done: progress(start + share * done)),
        )
        return _appraisals(played, taken[rows], equity, may_grade=count > worlds)

    found = look(np.arange(len(view)), worlds, agent.seed, 0, _FIRST_LOOKS_SHARE)
    suspects = np.flatnonzero([_in_points(each.cost) >= min(GRADES.values()) / 2 for each in found])
    if len(suspects):
        again = look(suspects, SECOND_LOOK * worlds, agent.seed ^ 1, _FIRST_LOOKS_SHARE, 1 - _FIRST_LOOKS_SHARE)
        for row, appraisal in zip(suspects, again, strict=True):
            found[row] = appraisal
    return found


def _in_points(value: Value) -> float:
    return value.points if value.win_probability is None else value.win_probability / CHANCE_A_POINT


def _appraisals(played: Rollouts, taken: Array, equity: Equity | None, may_grade: bool) -> list[Appraisal]:
    measures = [played.rewards] if equity is None else [played.rewards, equity.of_rollouts(played)]
    means, gains = [played.means(each) for each in measures], [played.gains(taken, each) for each in measures]
    names, enough, found = played.view.action_names, played.effective_size >= _FEWEST_EFFECTIVE, []
    for row, legal in enumerate(played.view.action_mask):
        ranked = sorted(
            np.flatnonzero(legal).tolist(), key=lambda a: (-gains[-1].mean[row, a].round(9), a != taken[row])
        )
        cost, error = _values(gains, row, ranked[0])
        clear = may_grade and enough[row] and _in_points(cost) > STANDARD_ERRORS * _in_points(error)
        grade = next((name for name, least in GRADES.items() if clear and _in_points(cost) >= least), None)
        options = {names[action]: _values(means, row, action)[0] for action in ranked}
        found.append(Appraisal(options, cost, error, grade, played.weights.shape[1]))
    return found


def _values(measures: list[Means], row: int, action: int) -> tuple[Value, Value]:
    """The mean and its standard error."""
    mean, error = (
        Value(float(tables[0][row, action]), float(tables[1][row, action]) if tables[1:] else None)
        for tables in zip(*measures, strict=True)
    )
    return mean, error
