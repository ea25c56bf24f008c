"""What each score is worth, by dynamic programming over how hands turn out there, and how sure that is."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import SHARE, Bounds, Estimate, Means, mean_interval
from euchre_env.agents.evaluation.payoffs import match_bounds
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.search.rollouts import Rollouts
from euchre_env.errors import EuchreError, whole_number
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

MAX_TARGET = 30
CHANCE_A_POINT = 0.05  # of winning a game, about what a point is worth early in it

Unit = Literal["win_probability", "money"]


def why_no_equity(rules: Rules) -> str | None:
    """What puts a game beyond an equity table, if anything does."""
    obstacles = {
        f"it has {rules.sides} sides": rules.sides != 2,
        "a score can fall": rules.countdown or rules.bidding == "auction",
        "it is played for a number of deals": rules.target is None,
        "it is a series of games": rules.games_to_win > 1,
        f"its target is over {MAX_TARGET}": (rules.target or 0) > MAX_TARGET,
    }
    return next((obstacle for obstacle, applies in obstacles.items() if applies), None)


def require_equity(rules: Rules) -> int:
    """The target of a game that has an equity table."""
    if obstacle := why_no_equity(rules):
        raise EuchreError(f"match equity is for two sides racing to a target in one game, not for {rules}: {obstacle}")
    return rules.target or 0


@dataclass(frozen=True, eq=False)
class Equity:
    """The value of each score to two sides that both play as ``agent`` does: the chance of winning, or the money.

    An *entry* is a score with the dealer's side first, numbered ``dealers * target + others``. Any mean of values from
    the table is a weighted sum of its entries. Those weights are the mean's *exposure*, from which `error` follows.
    """

    agent: Agent = field(repr=False)
    seed: int
    counts: Array = field(repr=False)  # [entry, most + margin]: the hands in which the dealer's side gained that margin
    unit: Unit = "win_probability"

    @property
    def target(self) -> int:
        return self.agent.rules.target or 0

    @property
    def hands(self) -> int:
        """The fewest that were played at any score."""
        return int(self.counts.sum(axis=1).min())

    @cached_property
    def wins(self) -> "Equity":
        """This table as the chance of winning."""
        return replace(self, unit="win_probability") if self.unit == "money" else self

    @cached_property
    def objective(self) -> "Equity":
        """This table in what the game is played for: money if there are stakes, and otherwise the chance of winning."""
        rules = self.agent.rules
        has_stakes = rules.money and (rules.stake_per_game or rules.stake_per_point)
        return replace(self, unit="money") if has_stakes and self.unit != "money" else self

    @property
    def bounds(self) -> Bounds:
        return match_bounds(self.agent.rules) if self.unit == "money" else SHARE

    @property
    def usual_point(self) -> float:
        """About what a point is worth early in a game."""
        rules = self.agent.rules
        if self.unit == "money":
            return 2 * rules.stake_per_game * CHANCE_A_POINT + rules.stake_per_point
        return CHANCE_A_POINT

    @property
    def dealing(self) -> Array:
        """``[the dealer's side's score, the other's]``: the value to the dealer's side."""
        return np.asarray(self._even + self._advantages[: self.target, : self.target])

    def before(self, ours: ArrayLike, theirs: ArrayLike, dealing: ArrayLike) -> Array:
        """Our value as a hand is dealt, by us or not. The arguments broadcast, and a score may be past the target."""
        dealers, others, sign = self._from_the_dealer(ours, theirs, dealing)
        return np.asarray(self._even + sign * self._advantages[dealers, others])

    def after(self, points: ArrayLike, score: ArrayLike, dealer: ArrayLike, seat: ArrayLike = 0) -> Array:
        """The value to ``seat``'s side once a hand's points are added and the deal has moved on.

        ``points`` and ``score`` go by side along their last axis; the other axes broadcast with the two seats.
        """
        return self.before(*_next_hand(points, score, dealer, seat))

    def of_rollouts(self, played: Rollouts) -> Array:
        """The mover's value after each rollout: ``values`` for the methods of `Rollouts`."""
        return self.after(*_hands_of(played))

    def bounds_after(self, score: ArrayLike, dealer: int, seat: int, swing: int | None = None) -> Bounds:
        """`after` when the other side, and when ours, scores ``swing`` points: by default the most possible."""
        values = self.after((swing or self._most) * np.eye(2, dtype=np.int64), score, dealer, seat)
        return Bounds(float(values.min()), float(values.max()))

    def exposure(self, points: Array, score: ArrayLike, dealer: ArrayLike, seat: ArrayLike, weights: Array) -> Array:
        """``(..., entries)``, for the sum of ``weights`` times `after` along their last axis."""
        dealers, others, sign = self._from_the_dealer(*_next_hand(points, score, dealer, seat))
        playing_on, entries = np.maximum(dealers, others) < self.target, self.target**2
        sums = np.arange(sign[..., 0].size).reshape(*sign.shape[:-1], 1)
        places = sums * entries + (dealers * self.target + others) * playing_on
        totals = np.bincount(places.ravel(), (sign * weights * playing_on).ravel(), sums.size * entries)
        return totals.reshape(*sign.shape[:-1], entries)

    def exposure_of_rollouts(self, played: Rollouts, over: Array | None = None) -> Array:
        """``(options, entries)``, for each option's mean, or for its gain ``over`` one action for each row."""
        exposures = self.exposure(*_hands_of(played), played.weights[played.row])
        return exposures if over is None else np.asarray(exposures - exposures[played.options_of(over)[played.row]])

    def gains(self, played: Rollouts, over: Array) -> Means:
        """`Rollouts.gains` in this table's unit, with the table's own error in the standard errors."""
        gain, error = played.gains(over, self.of_rollouts(played))
        options = played.row, played.action
        error[options] = np.hypot(error[options], self.error(self.exposure_of_rollouts(played, over)))
        return Means(gain, error)

    def influence(self, exposure: Array) -> Array:
        """``(..., entries)``: the standard deviation that each entry would add to a mean, if it had only one hand."""
        return np.asarray(np.abs(np.einsum("...e,es->...s", exposure, self._visits)) * self._spreads)

    def error(self, exposure: Array) -> Array:
        """The standard error that the table's own sampling gives a mean, by the delta method."""
        return np.asarray(np.sqrt((np.square(self.influence(exposure)) / self.counts.sum(axis=1)).sum(axis=-1)))

    def estimate(self, ours: int, theirs: int, dealing: bool = True) -> Estimate:
        """`before` for one score, with its 95% interval."""
        for points in (ours, theirs):
            whole_number("a score", points, 0, self.target - 1)
        entry = ours * self.target + theirs if dealing else theirs * self.target + ours
        values = self._even + (1 if dealing else -1) * self._outcomes[entry]
        variances = np.square(self._visits[entry] * self._spreads) / self.counts.sum(axis=1)
        variances[entry] *= 1 - 1 / max(self._visits[entry, entry] ** 2, 1)  # its own hands are counted once, below
        later_error, bounds = float(np.sqrt(variances.sum())), Bounds(values.min(), values.max())
        return mean_interval(values, bounds, counts=self.counts[entry], other_error=later_error).within(self.bounds)

    @property
    def widest_margin(self) -> float:
        return max(self.estimate(*score).margin for score in np.ndindex(self.target, self.target))

    def rows(self) -> list[dict[str, Any]]:
        """One record for each score, with and without the deal, which `pandas.DataFrame` takes as it is."""
        rows = []
        for us, them, dealing in product(range(self.target), range(self.target), (True, False)):
            wins = self.wins.estimate(us, them, dealing)
            row = {"us": us, "them": them, "dealing": dealing, "win_probability": wins.mean, "ci95": list(wins.ci95)}
            if self.objective.unit == "money":
                money = self.objective.estimate(us, them, dealing)
                row |= {"money": money.mean, "money_ci95": list(money.ci95)}
            rows.append(row)
        return rows

    def to_dict(self) -> dict[str, Any]:
        return {
            "scores": self.rows(),
            "agent": self.agent.describe(),
            "hands_per_score": self.hands,
            "total_hands": int(self.counts.sum()),
            **provenance(self.agent.rules, self.seed),
        }

    @property
    def _most(self) -> int:
        return int(self.counts.shape[1] // 2)

    @property
    def _even(self) -> float:
        """The value of an even game. An *advantage* is a value less this, so the two sides' are opposite."""
        return 0.0 if self.unit == "money" else 0.5

    def _from_the_dealer(self, ours: ArrayLike, theirs: ArrayLike, dealing: ArrayLike) -> tuple[Array, Array, Array]:
        """The dealer's side's score, the other's, and the sign that turns its advantage into ours."""
        ours, theirs, dealing = np.broadcast_arrays(ours, theirs, dealing)
        if ours.dtype.kind not in "iu" or theirs.dtype.kind not in "iu" or (np.minimum(ours, theirs) < 0).any():
            raise EuchreError("scores must be whole numbers, and not negative")
        ours, theirs = (np.minimum(score, len(self._advantages) - 1).astype(np.int64) for score in (ours, theirs))
        return np.where(dealing, ours, theirs), np.where(dealing, theirs, ours), np.where(dealing, 1, -1)

    @cached_property
    def _next_scores(self) -> tuple[Array, Array]:
        """``[entry, margin]`` twice: the next dealer's side's score, and the other's."""
        dealers, others = np.divmod(np.arange(self.target**2)[:, None], self.target)
        margins = np.arange(-self._most, self._most + 1)
        return others + np.maximum(-margins, 0), dealers + np.maximum(margins, 0)

    @cached_property
    def _solution(self) -> Array:
        """``[dealers, others]``, past the target too: the dealer's side's advantage, and then its `_visits`."""
        rules, target, entries = self.agent.rules, self.target, self.target**2
        lead = np.subtract(*np.indices((target + self._most,) * 2))
        solved = np.zeros((*lead.shape, 1 + entries))
        stakes = np.sign(lead) * rules.stake_per_game + lead * rules.stake_per_point
        solved[..., 0] = stakes if self.unit == "money" else np.sign(lead) / 2
        shares = self.counts / self.counts.sum(axis=1, keepdims=True)
        thrown_in, shares[:, self._most] = shares[:, self._most].copy(), 0

        def by_scoring(entry: int) -> Array:
            reached = solved[self._next_scores[0][entry], self._next_scores[1][entry]]
            return np.asarray((np.arange(-1, entries) == entry) - (shares[entry, :, None] * reached).sum(axis=0))

        for dealers, others in sorted(np.ndindex(target, target), key=sum, reverse=True):
            # A hand that is thrown in leads to the mirrored score, and another leads back.
            here, there = dealers * target + others, others * target + dealers
            ends = 1 - thrown_in[here] * thrown_in[there]
            solved[dealers, others] = (by_scoring(here) - thrown_in[here] * by_scoring(there)) / (ends or 1)
        return solved

    @cached_property
    def _advantages(self) -> Array:
        least, most = self.bounds
        return np.asarray(np.clip(self._solution[..., 0], least - self._even, most - self._even))

    @cached_property
    def _visits(self) -> Array:
        """``[entry, later entry]``: the chance of reaching it, negative where the other side deals there."""
        return self._solution[: self.target, : self.target, 1:].reshape(self.target**2, -1)

    @cached_property
    def _outcomes(self) -> Array:
        """``[entry, margin]``: the advantage that the dealer's side is left with."""
        return np.asarray(-self._advantages[self._next_scores])

    @cached_property
    def _spreads(self) -> Array:
        """The standard deviation of each entry's `_outcomes`. A best and a worst hand are added, lest it be zero."""
        counts = self.counts.copy()
        counts[:, [0, -1]] += 1
        means = np.average(self._outcomes, axis=1, weights=counts, keepdims=True)
        return np.asarray(np.sqrt(np.average(np.square(self._outcomes - means), axis=1, weights=counts)))


def _next_hand(points: ArrayLike, score: ArrayLike, dealer: ArrayLike, seat: ArrayLike) -> tuple[Array, Array, Array]:
    """The arguments of `Equity.before`, from those of `Equity.after`."""
    total = np.asarray(score, np.int64) + np.asarray(points)
    second = np.asarray(seat) % 2 == 1
    ours, theirs = np.where(second, total[..., 1], total[..., 0]), np.where(second, total[..., 0], total[..., 1])
    return ours, theirs, (np.asarray(dealer) % 2 == 1) != second


def _hands_of(played: Rollouts) -> tuple[Array, Array, Array, Array]:
    """The arguments of `Equity.after` for some rollouts."""
    view, row = played.view, played.row[:, None]
    return played.points, view.score[row], view.tables["dealer"][row], view.seat[row]
