"""Playing out each plan for a position in the same worlds, until the estimates reach the precision asked for."""

import copy
import math
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import CONFIDENCE, Z95, Bounds, Estimate, mean_interval
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.match_equity.measure import refined
from euchre_env.agents.match_equity.table import Equity
from euchre_env.agents.search.rollouts import rewards_of, roll_out
from euchre_env.envs.batch import BatchEnv
from euchre_env.experiments.advice.plans import NO_ACTION, PASS, Plans
from euchre_env.experiments.common.positions import ME
from euchre_env.state.situation import Situation
from euchre_env.util.types import Array, Progress

# What the worlds are spent on. "values" narrows every plan's value and its gain over the best. "ranking" narrows only
# the gains, and a large one less. "all" plays every plan in every world.
Aim = Literal["values", "ranking", "all"]

WORLDS_IN_MEMORY = 200_000  # the most for the positions that are played together
_FIRST_WORLDS = {"values": 512, "ranking": 256}  # for each plan, in the first round
_LARGEST_STD = 2.9  # the largest standard deviation expected in a plan's points, or in a difference between two
_SHARE_OF_GAIN = 1 / 3  # for "ranking", a gain's margin may be this fraction of the gain itself
_TABLES_AT_ONCE = 65_536
_OVERSHOOT = 1.02  # play slightly more worlds than seem needed, so that a round seldom falls just short
_FIRST_ROUND_SHARE = 0.75  # a small sample's interval is conservative, so the first round overstates the worlds needed
_EQUITY_ERROR_SHARE = 0.5  # the fraction of a gain's target margin that the equity table's own error may take up
_ROUGH_TABLE_FACTOR = 1.25  # if that error is larger still, a gain's margin may be this many times it
# Only gains rank the plans, so the equity table's error in a plan's own value may be this many times the precision.
_VALUE_MARGIN_FACTOR = 4


def worlds_for(precision: float) -> int:
    """Return a number of worlds that is enough for any interval to be within ``precision`` points."""
    return max(int((Z95 * _LARGEST_STD / precision) ** 2), _FIRST_WORLDS["values"])


def precision_of(worlds: int) -> float:
    """Return the inverse of `worlds_for`."""
    return float(Z95 * _LARGEST_STD / worlds**0.5)


class Playouts:
    """The results of playing each plan out in a shared pool of weighted worlds.

    Methods refer to a plan by its index in ``plans``. Plan ``i`` has been played in the first ``used[i]`` worlds, so
    comparisons between plans are paired.

    A method's ``table`` is the equity table by which a hand's result is valued. None values it in points.
    """

    def __init__(self, seen: Situation, plans: Plans, worlds: BatchEnv, weights: Array, aim: Aim = "values") -> None:
        self.seen, self.plans, self.worlds, self.weights, self.aim = seen, plans.names, worlds, weights, aim
        self.actions = np.broadcast_to(plans.actions, (len(self.plans), len(weights), plans.actions.shape[2]))
        self.points = np.zeros((len(self.plans), len(weights), seen.rules.sides), np.int8)
        self.used = np.zeros(len(self.plans), np.int64)
        self.wanted = self.used + min(_FIRST_WORLDS.get(aim, len(weights)), len(weights))
        self.equity: Equity | None = None  # the table that ranks the plans
        self._values: dict[tuple[int, Equity | None], Array] = {}  # what `values` has looked up

    def among(self, rows: Array) -> Self:
        """Return the results in some of the worlds, to be read and not played on. The aim must have been "all"."""
        part = copy.copy(self)
        part.points, part.weights = self.points[:, rows], self.weights[rows]
        part.used, part._values = np.full_like(self.used, len(part.weights)), {}
        return part

    def ask_for_worlds(self, precision: float) -> None:
        """Raise ``wanted`` for the next round, unless every interval is narrow enough or the pool has run out.

        Each plan gets as many worlds as its own variance requires. The best plan, and any that is not significantly
        worse, gets as many as the most played plan.
        """
        if self.used.min() == len(self.weights):
            return
        best = (ranking := self.ranking())[0]
        gains = [self.estimate(plan, self.equity, best) for plan in range(len(self.plans))]
        for plan, used in enumerate(self.used):
            enough = self._worlds_wanted(plan, best, gains[plan], precision)
            if enough and not self._is_out_of_the_running(plan, ranking):
                enough *= _FIRST_ROUND_SHARE if used == _FIRST_WORLDS[self.aim] else _OVERSHOOT
                self.wanted[plan] = min(max(enough, int(used) + 64), len(self.weights))
        self.wanted[[gain.high >= 0 for gain in gains]] = self.wanted.max()

    def target(self, table: Equity | None, precision: float) -> float:
        """Convert ``precision`` from points to the table's unit, by what a point is worth at this score."""
        if table is None:
            return precision
        swings = (2, hand_bounds(self.seen.rules).most)  # a euchre, and the most that a hand can score
        spans = (table.bounds_after(self.seen.score, self.seen.dealer, ME, int(swing)) for swing in swings)
        return precision * max((span.most - span.least) / 2 / swing for span, swing in zip(spans, swings, strict=True))

    def ranking(self) -> list[int]:
        """Return the plans' indices, best first, with ties broken by points."""
        plans = range(len(self.plans))
        return sorted(plans, key=lambda plan: (-self.mean(plan, self.equity), -self.mean(plan, None)))

    def mean(self, plan: int, table: Equity | None) -> float:
        """Return a plan's mean value, rounded so that equal plans tie."""
        values = self.values(plan, table)
        return round(float(np.average(values, weights=self.weights[: len(values)])), 12)

    def values(self, plan: int, table: Equity | None) -> Array:
        """Return the plan's result in each world in which it was played."""
        known = self._values.get((plan, table))
        if known is None or len(known) < self.used[plan]:
            known = self._values[plan, table] = self.value_of(self.points[plan, : self.used[plan]], table)
        return known

    def value_of(self, points: Array, table: Equity | None) -> Array:
        """Convert ``(n, sides)`` points to their values for the asker."""
        if table is None:
            return np.asarray(rewards_of(points[None], np.array([ME]))[0])
        return table.after(points, self.seen.score, self.seen.dealer, ME)

    def estimate(
        self, plan: int, table: Equity | None, over: int | None = None, confidence: float = CONFIDENCE
    ) -> Estimate:
        """Estimate a plan's value, or its gain ``over`` another plan on the worlds that they share.

        The interval includes the equity table's own sampling error.
        """
        if plan == over:
            return Estimate(0.0, 0.0, 0.0)
        values, bounds = self.values(plan, table), self.bounds(table)
        if over is not None:
            others = self.values(over, table)
            values, bounds = values[: len(others)] - others[: len(values)], bounds.of_difference
        error = float(table.error(self._exposure(table, plan, over))) if table else 0
        found = mean_interval(
            values, bounds, weights=self.weights[: len(values)], other_error=error, confidence=confidence
        )
        return found.within(table.bounds) if table and over is None else found

    def equity_needs(self, table: Equity, precision: float) -> tuple[list[Array], list[float]]:
        """Return the exposures to the table of each plan's gain and value, and the margin of error allowed in each."""
        plans, best, target = range(len(self.plans)), self.ranking()[0], self.target(table, precision)
        margins = [
            _EQUITY_ERROR_SHARE * self._allowed(target, self.mean(plan, table) - self.mean(best, table))
            for plan in plans
        ]
        value_margin = max(_EQUITY_ERROR_SHARE * target, _VALUE_MARGIN_FACTOR * table.usual_point * precision)
        exposures = [self._exposure(table, plan, over) for over in (best, None) for plan in plans]
        return exposures, margins + [value_margin] * len(plans)

    def _is_out_of_the_running(self, plan: int, ranking: list[int]) -> bool:
        """Return whether a ranking can do without a plan: it is not passing, and is clearly behind the best two."""
        if self.aim != "ranking" or plan in ranking[:2] or self.plans[plan] == PASS:
            return False
        return all(self.estimate(plan, self.equity, leader).high < 0 for leader in ranking[:2])

    def _allowed(self, target: float, gain: float) -> float:
        """Return the margin allowed in a gain over the best plan."""
        return max(target, _SHARE_OF_GAIN * abs(gain)) if self.aim == "ranking" else target

    def _worlds_wanted(self, plan: int, best: int, gain: Estimate, precision: float) -> float:
        """Estimate the worlds that a plan needs for its intervals to meet the precision, or 0 if they already do.

        The intervals are those of its ``gain`` over the best plan in the ranking measure, and for the aim "values" also
        those of its points and of its gain in points.
        """
        used, shared = self.used[plan], min(self.used[plan], self.used[best])
        allowed = self._allowed(self.target(self.equity, precision), gain.mean)
        if self.equity:  # more worlds cannot make up for an equity table that has too few hands
            error = float(self.equity.error(self._exposure(self.equity, plan, best)))
            allowed = max(allowed, _ROUGH_TABLE_FACTOR * Z95 * error)
        excess = [(shared, gain.margin / allowed)]
        if self.aim == "values":
            excess.append((used, self.estimate(plan, None).margin / precision))
            excess.append((shared, self.estimate(plan, None, best).margin / precision))
        return max((worlds * times**2 for worlds, times in excess if times > 1), default=0)

    def _exposure(self, table: Equity, plan: int, over: int | None) -> Array:
        """Return the weight of each equity table entry in the plan's mean value, or in its gain ``over`` another."""
        plans = [plan] if over is None else [plan, over]
        weights = self.weights[: self.used[plans].min()]
        points, seen = self.points[plans, : len(weights)], self.seen
        exposures = table.exposure(points, seen.score, seen.dealer, ME, weights / weights.sum())
        return np.asarray(exposures[0] - exposures[1:].sum(axis=0))

    def bounds(self, table: Equity | None) -> Bounds:
        """Return the least and the most that the hand can be worth."""
        return table.bounds_after(self.seen.score, self.seen.dealer, ME) if table else hand_bounds(self.seen.rules)


def play(
    positions: Sequence[Playouts],
    model: Agent,
    equity: Equity | None,
    precision: float,
    progress: Progress | None,
    new_hands: float = math.inf,
) -> None:
    """Play rounds of worlds until each position has met its aim.

    The equity table gets the hands that they need, up to about ``new_hands`` more than it has.
    """
    pool = positions[0].worlds if len(positions) == 1 else BatchEnv.concatenate([each.worlds for each in positions])
    firsts = dict(zip(positions, np.cumsum([0, *(len(each.worlds) for each in positions[:-1])]), strict=True))
    table, going = equity and equity.objective, list(positions)
    most = new_hands + (table.counts.sum() if table else 0)
    while going:
        done = sum(int(each.used.sum()) for each in positions)
        _extend({each: firsts[each] for each in going}, pool, model, done, progress)
        if table:
            for each in going:
                each.equity = table
            exposures, margins = zip(*(each.equity_needs(table, precision) for each in going), strict=True)
            table = refined(table, np.concatenate(exposures), np.concatenate(margins), most=most)
        for each in going:
            each.equity = table
            each.ask_for_worlds(precision)
        going = [each for each in going if (each.wanted > each.used).any()]
    for each in positions:
        each.equity = table


def points_after(pool: BatchEnv, worlds: Array, actions: Array, model: Agent, progress: Progress | None) -> Array:
    """Call `roll_out` on a limited number of tables at a time."""
    points = np.empty((len(worlds), pool.rules.sides), np.int8)
    for first in range(0, len(worlds), _TABLES_AT_ONCE):
        piece = slice(first, first + _TABLES_AT_ONCE)
        points[piece] = roll_out(pool, worlds[piece], actions[piece], model)
        if progress:
            progress(min(piece.stop / len(worlds), 1))
    return points


def _extend(firsts: dict[Playouts, int], pool: BatchEnv, model: Agent, done: int, progress: Progress | None) -> None:
    """Play each plan until it has the worlds that it wants. ``firsts`` has each position's first row in the pool.

    The plans and the positions share batches, as a network is faster on many rows.
    """
    places, starts, actions, steps = [], [], [], max(each.actions.shape[2] for each in firsts)
    for each, first in firsts.items():
        every_world = np.arange(len(each.weights))[:, None]
        worlds, plans = np.nonzero((each.used <= every_world) & (every_world < each.wanted))
        places.append((plans, worlds))
        starts.append(first + worlds)
        padding = (0, 0), (0, steps - each.actions.shape[2])
        actions.append(np.pad(each.actions[plans, worlds], padding, constant_values=NO_ACTION))
    ends = np.cumsum([len(rows) for rows in starts])

    def report(share: float) -> None:
        # A first round says nothing of how many follow, unless it plays every world.
        if progress and (done or all(each.aim == "all" for each in firsts)):
            progress((done + share * ends[-1]) / (done + ends[-1]))

    points = points_after(pool, np.concatenate(starts), np.concatenate(actions), model, report)
    for each, place, ended in zip(firsts, places, np.split(points, ends[:-1]), strict=True):
        each.points[place], each.used = ended, each.wanted.copy()
