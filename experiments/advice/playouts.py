"""Playing out each plan for a position in the same worlds, until the estimates reach the precision asked for."""

from itertools import zip_longest

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Bounds, Estimate, mean_interval
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.match_equity.measure import refined
from euchre_env.agents.match_equity.table import Equity
from euchre_env.agents.search.rollouts import rewards_of, roll_out
from euchre_env.agents.search.weighted_worlds import WeightedWorlds
from euchre_env.experiments.common.positions import ME
from euchre_env.state.situation import Situation
from euchre_env.util.types import Array, Progress

FIRST_WORLDS = 512  # for each plan, in the first round
_TABLES_AT_ONCE = 16_384
_OVERSHOOT = 1.02  # play slightly more worlds than seem needed, so that a round seldom falls just short
_FIRST_ROUND_SHARE = 0.75  # a small sample's interval is conservative, so the first round overstates the worlds needed
_EQUITY_ERROR_SHARE = 0.5  # the fraction of a gain's target margin that the equity table's own error may take up
# Only gains rank the plans, so the equity table's error in a plan's own value may be this many times the precision.
_VALUE_MARGIN_FACTOR = 4


class Playouts:
    """The results of playing each plan out in a shared pool of weighted worlds.

    A plan is a sequence of the asker's actions, and methods refer to it by its index in ``plans``. Plan ``i`` has been
    played in the first ``used[i]`` worlds of the pool, so comparisons between plans are paired.

    A method's ``table`` is the equity table by which a hand's result is valued. None values it in points.
    """

    def __init__(
        self, seen: Situation, plans: list[tuple[int, ...]], pool: WeightedWorlds, model: Agent, equity: Equity | None
    ) -> None:
        self.seen, self.plans, self.pool, self.model = seen, plans, pool, model
        self.points = np.zeros((len(plans), len(pool.weights), seen.rules.sides), np.int8)
        self._padded_plans = np.array(list(zip_longest(*plans, fillvalue=-1))).T
        self.used = np.zeros(len(plans), np.int64)
        self.equity = equity and equity.objective  # the table that ranks the plans

    def play(self, precision: float, progress: Progress | None) -> None:
        """Add worlds in rounds, until every interval is within ``precision`` or the pool runs out.

        Each plan gets as many worlds as its own variance requires. The best plan, and any that is not significantly
        worse, gets as many as the most played plan.
        """
        available = len(self.pool.weights)
        wanted = np.full(len(self.plans), min(FIRST_WORLDS, available))
        while (wanted > self.used).any():
            self._extend(wanted, progress)
            if self.equity:
                self.equity = self._refined(self.equity, precision)
            best = self.ranking()[0]
            for plan, used in enumerate(self.used):
                if enough := self._worlds_wanted(plan, best, precision):
                    enough *= _FIRST_ROUND_SHARE if used == FIRST_WORLDS else _OVERSHOOT
                    wanted[plan] = min(max(enough, used + 64), available)
            rivals = [self.estimate(plan, self.equity, best).high >= 0 for plan in range(len(wanted))]
            wanted[rivals] = wanted.max()

    def target(self, table: Equity | None, precision: float) -> float:
        """Convert ``precision`` from points to the table's unit, by what a point is worth at this score."""
        if table is None:
            return precision
        swings = (2, hand_bounds(self.seen.rules).most)  # a euchre, and the most that a hand can score
        spans = (table.bounds_after(self.seen.score, self.seen.dealer, ME, int(swing)) for swing in swings)
        return precision * max((span.most - span.least) / 2 / swing for span, swing in zip(spans, swings, strict=True))

    def ranking(self) -> list[int]:
        """Return the plans' indices, best first, with ties broken by points."""

        def mean(plan: int, table: Equity | None) -> float:
            values = self.values(plan, table)
            return round(float(np.average(values, weights=self.pool.weights[: len(values)])), 12)

        return sorted(range(len(self.plans)), key=lambda plan: (-mean(plan, self.equity), -mean(plan, None)))

    def values(self, plan: int, table: Equity | None) -> Array:
        """Return the plan's result in each world in which it was played."""
        points = self.points[plan, : self.used[plan]]
        if table is None:
            return np.asarray(rewards_of(points[None], np.array([ME]))[0])
        return table.after(points, self.seen.score, self.seen.dealer, ME)

    def estimate(self, plan: int, table: Equity | None, over: int | None = None) -> Estimate:
        """Estimate a plan's value, or its gain ``over`` another plan on the worlds that they share.

        The interval includes the equity table's own sampling error.
        """
        if plan == over:
            return Estimate(0.0, 0.0, 0.0)
        values, bounds = self.values(plan, table), self._bounds(table)
        if over is not None:
            others = self.values(over, table)
            values, bounds = values[: len(others)] - others[: len(values)], bounds.of_difference
        error = float(table.error(self._exposure(table, plan, over))) if table else 0
        found = mean_interval(values, bounds, weights=self.pool.weights[: len(values)], other_error=error)
        return found.within(table.bounds) if table and over is None else found

    def _worlds_wanted(self, plan: int, best: int, precision: float) -> float:
        """Estimate the worlds that a plan needs for its intervals to meet the precision, or 0 if they already do.

        The intervals are those of its points, and of its gain over the best plan in points and in the ranking measure.
        """
        used, shared = self.used[plan], min(self.used[plan], self.used[best])
        excess = [
            (used, self.estimate(plan, None).margin / precision),
            (shared, self.estimate(plan, None, best).margin / precision),
            (shared, self.estimate(plan, self.equity, best).margin / self.target(self.equity, precision)),
        ]
        return max((worlds * times**2 for worlds, times in excess if times > 1), default=0)

    def _refined(self, table: Equity, precision: float) -> Equity:
        """Add hands to the equity table, at the scores that these plans lead to, until its error is small enough."""
        plans, best, margin = (
            range(len(self.plans)),
            self.ranking()[0],
            _EQUITY_ERROR_SHARE * self.target(table, precision),
        )
        exposures = [self._exposure(table, plan, over) for over in (best, None) for plan in plans]
        value_margin = max(margin, _VALUE_MARGIN_FACTOR * table.usual_point * precision)
        return refined(table, np.array(exposures), np.repeat([margin, value_margin], len(plans)))

    def _exposure(self, table: Equity, plan: int, over: int | None) -> Array:
        """Return the weight of each equity table entry in the plan's mean value, or in its gain ``over`` another."""
        plans = [plan] if over is None else [plan, over]
        weights = self.pool.weights[: self.used[plans].min()]
        points, seen = self.points[plans, : len(weights)], self.seen
        exposures = table.exposure(points, seen.score, seen.dealer, ME, weights / weights.sum())
        return np.asarray(exposures[0] - exposures[1:].sum(axis=0))

    def _bounds(self, table: Equity | None) -> Bounds:
        return table.bounds_after(self.seen.score, self.seen.dealer, ME) if table else hand_bounds(self.seen.rules)

    def _extend(self, wanted: Array, progress: Progress | None) -> None:
        """Play each plan until it has ``wanted`` worlds. Plans share batches, as a network is faster on many rows."""
        every_world = np.arange(len(self.pool.weights))[:, None]
        worlds, plans = np.nonzero((self.used <= every_world) & (every_world < wanted))
        for first in range(0, len(worlds), _TABLES_AT_ONCE):
            piece = slice(first, first + _TABLES_AT_ONCE)
            ended = roll_out(self.pool.worlds, worlds[piece], self._padded_plans[plans[piece]], self.model)
            self.points[plans[piece], worlds[piece]] = ended
            if progress and self.used.any():
                progress((self.used.sum() + first + len(ended)) / wanted.sum())
        self.used = wanted.copy()
