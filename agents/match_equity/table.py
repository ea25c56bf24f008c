"""`Equity`: the value of each score, by dynamic programming over the outcomes of hands, with its sampling error."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import lcm
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import SHARE, Z95, Bounds, Estimate, Means, mean_interval, student_margin
from euchre_env.agents.evaluation.lineups import Lineup, agents_described
from euchre_env.agents.evaluation.payoffs import match_bounds
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.match_equity.score_chain import ScoreChain
from euchre_env.agents.match_equity.seatings import Seatings
from euchre_env.agents.search.rollouts import Rollouts
from euchre_env.errors import EuchreError, whole_number
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

MAX_TARGET = 30
WIN_PROBABILITY_PER_POINT = 0.05  # roughly what one point adds to the probability of winning, early in a game
_VISITS_AT_ONCE = 2**22

Unit = Literal["win_probability", "money"]


def why_no_equity(rules: Rules) -> str | None:
    """Return the reason why a game cannot have an equity table, or None if it can."""
    obstacles = {
        f"it has {rules.sides} sides": rules.sides != 2,
        "a score can fall": rules.countdown or rules.bidding == "auction",
        "it is played for a number of deals": rules.target is None,
        "it is a series of games": rules.games_to_win > 1,
        f"its target is over {MAX_TARGET}": (rules.target or 0) > MAX_TARGET,
    }
    return next((obstacle for obstacle, applies in obstacles.items() if applies), None)


def require_equity(rules: Rules) -> int:
    """Return the game's target score, or raise `EuchreError` if the game cannot have an equity table."""
    if obstacle := why_no_equity(rules):
        raise EuchreError(f"match equity is for two sides racing to a target in one game, not for {rules}: {obstacle}")
    return rules.target or 0


@dataclass(frozen=True, eq=False)
class Equity:
    """A match equity table: the value of each score when ``agent`` plays every seat.

    An *entry* is a score with the dealer's side first, and has the index ``dealers * target + others``. For unequal
    teams there is one such block of entries for each of the `dealers`. Any mean of values from the table is a constant
    plus a weighted sum of its entries. Those weights are called the mean's *exposure*, and `error` computes from them
    how much of the table's sampling error the mean inherits.

    A population keeps each seat's member for the whole match. So each way of seating the members is solved apart, as a
    *stratum* with entries of its own, and the table is the mean of the strata.

    Attributes
    ----------
    agent
        The agent whose play was measured: one in every seat, or a line-up of several.
    seed
        The seed of the deals.
    counts
        ``[stratum * entries + entry, most + margin]``: the number of hands at that score in which the dealer's side won
        a net ``margin`` points, where ``most`` is the most points that a hand can score.
    unit
        What the values are: ``"win_probability"``, or ``"money"`` for the expected winnings.
    """

    agent: Agent = field(repr=False)
    seed: int
    counts: Array = field(repr=False)
    unit: Unit = "win_probability"

    @property
    def target(self) -> int:
        """The score that wins the game."""
        return self.agent.rules.target or 0

    @property
    def dealers(self) -> int:
        """How many dealers the table tells apart: 1 if the sides are alike, 2 if partners are, and else every seat."""
        if not isinstance(self.agent, Lineup):
            return 1
        return 2 if self.agent.partner is self.agent.own else self.agent.rules.seats

    @property
    def entries(self) -> int:
        """The number of entries."""
        return self.dealers * self.target**2

    @cached_property
    def seatings(self) -> Seatings:
        """The ways in which the seats can be filled. There is only one unless a population plays."""
        return Seatings.of(self.agent, self.seed)

    @cached_property
    def strata(self) -> Array:
        """The weight of each stratum. A seating has one for each turn of the table that `dealers` does not show."""
        turns = lcm(self.seatings.period, self.dealers) // self.dealers
        return np.repeat(self.seatings.shares / turns, turns)

    @cached_property
    def hands_by_entry(self) -> Array:
        """The number of hands at each entry, counting only as many as give every stratum its share."""
        played = self.counts.sum(axis=1).reshape(-1, self.entries)
        return np.asarray((played / self.strata[:, None]).min(axis=0).round(6), np.int64)

    @property
    def hands(self) -> int:
        """The smallest number of hands that were played at any score."""
        return int(self.hands_by_entry.min())

    @cached_property
    def wins(self) -> "Equity":
        """The same table, with its values as probabilities of winning."""
        return replace(self, unit="win_probability") if self.unit == "money" else self

    @cached_property
    def objective(self) -> "Equity":
        """The same table, with its values in money if the game has stakes. Otherwise it is unchanged."""
        rules = self.agent.rules
        has_stakes = rules.money and (rules.stake_per_game or rules.stake_per_point)
        return replace(self, unit="money") if has_stakes and self.unit != "money" else self

    @property
    def bounds(self) -> Bounds:
        """The lowest and the highest value that a game can have, in this table's unit."""
        return match_bounds(self.agent.rules) if self.unit == "money" else SHARE

    @property
    def usual_point(self) -> float:
        """Roughly what one point is worth early in a game, in this table's unit."""
        rules = self.agent.rules
        if self.unit == "money":
            return 2 * rules.stake_per_game * WIN_PROBABILITY_PER_POINT + rules.stake_per_point
        return WIN_PROBABILITY_PER_POINT

    @property
    def dealing(self) -> Array:
        """``[ours, theirs]``: the value to our side when it deals."""
        return self.before(np.arange(self.target)[:, None], np.arange(self.target))

    def before(
        self, ours: ArrayLike, theirs: ArrayLike, dealing: ArrayLike = True, *, dealer: ArrayLike | None = None
    ) -> Array:
        """Look up our side's value at the start of a hand. The arguments broadcast together.

        With unequal teams, our side is that of the line-up's own agent.

        Parameters
        ----------
        ours, theirs
            The two sides' scores, which may be at or past the target.
        dealing
            Whether our side deals. If it matters which of a side's seats deals, the value is the mean over them.
        dealer
            Instead of ``dealing``: the seat that deals, counted to the left from ours, which is 0.

        Returns
        -------
        numpy.ndarray
            The values.

        Raises
        ------
        EuchreError
            If a score is negative or is not an integer.
        """
        dealers = self._dealers_meant(dealing, dealer)
        return np.asarray(np.mean([self._value(ours, theirs, each, 0) for each in dealers], axis=0))

    def after(self, points: ArrayLike, score: ArrayLike, dealer: ArrayLike, seat: ArrayLike = 0) -> Array:
        """Look up a side's value after a hand, once its points are added and the deal has passed on.

        Parameters
        ----------
        points
            The hand's points, with the two sides along the last axis. The other axes broadcast with the rest.
        score
            The score before the hand, with the two sides along the last axis.
        dealer
            The seat that dealt the hand.
        seat
            A seat of the side whose value is wanted.

        Returns
        -------
        numpy.ndarray
            The values.
        """
        return self._value(*self._next_hand(points, score, dealer, seat))

    def of_rollouts(self, played: Rollouts) -> Array:
        """Look up the value to the mover's side after each rollout.

        Parameters
        ----------
        played
            The result of `rollouts`.

        Returns
        -------
        numpy.ndarray
            ``(options, count)`` values, to pass as ``values`` to the methods of `Rollouts`.
        """
        return self.after(*_hands_of(played))

    def bounds_after(self, score: ArrayLike, dealer: int, seat: int, swing: int | None = None) -> Bounds:
        """Find the range of a side's value after one hand.

        Parameters
        ----------
        score, dealer, seat
            As for `after`, for a single hand.
        swing
            The most points that either side can score. The default is the most that the rules allow.

        Returns
        -------
        Bounds
            The value if the other side scores ``swing`` points, and the value if this side does.
        """
        values = self.after((swing or self._most) * np.eye(2, dtype=np.int64), score, dealer, seat)
        return Bounds(float(values.min()), float(values.max()))

    def exposure(self, points: Array, score: ArrayLike, dealer: ArrayLike, seat: ArrayLike, weights: Array) -> Array:
        """Compute the weight of each entry in a weighted sum of values from `after`.

        Parameters
        ----------
        points, score, dealer, seat
            As for `after`.
        weights
            The weights of those values, which are summed along their last axis.

        Returns
        -------
        numpy.ndarray
            ``(..., entries)``: the derivative of each sum with respect to each entry.
        """
        return self._exposure(*self._next_hand(points, score, dealer, seat), weights)

    def exposure_of_rollouts(self, played: Rollouts, over: Array | None = None) -> Array:
        """Compute the `exposure` of each option's mean value.

        Parameters
        ----------
        played
            The result of `rollouts`.
        over
            A baseline action for each row. If given, the exposure is that of each option's gain over the baseline.

        Returns
        -------
        numpy.ndarray
            ``(options, entries)`` weights.
        """
        exposures = self.exposure(*_hands_of(played), played.weights[played.row])
        return exposures if over is None else np.asarray(exposures - exposures[played.options_of(over)[played.row]])

    def gains(self, played: Rollouts, over: Array) -> Means:
        """Estimate how much equity each action gains over a baseline action, as `Rollouts.gains` does for points.

        Parameters
        ----------
        played
            The result of `rollouts`.
        over
            ``(n,)``: each row's baseline action.

        Returns
        -------
        Means
            ``(n, actions)`` gains, and standard errors that include this table's own sampling error.
        """
        gain, error = played.gains(over, self.of_rollouts(played))
        options = played.row, played.action
        error[options] = np.hypot(error[options], self.error(self.exposure_of_rollouts(played, over)))
        return Means(gain, error)

    def influence(self, exposure: Array) -> Array:
        """Compute how much the hands measured at each score contribute to the error of a mean.

        Parameters
        ----------
        exposure
            ``(..., entries)``, from `exposure`.

        Returns
        -------
        numpy.ndarray
            ``(..., entries)``: the standard error that each entry would contribute if it had only one hand.
        """
        means = exposure.reshape(-1, self.entries)
        influence, at_once = np.empty(means.shape), max(_VISITS_AT_ONCE // len(self.counts), 1)
        for first in range(0, len(means), at_once):
            variances = np.square(self._visits(means[first : first + at_once]) * self._deviations[..., None])
            influence[first : first + at_once] = np.sqrt(np.einsum("s,sem->me", self.strata, variances))
        return influence.reshape(exposure.shape)

    def error(self, exposure: Array) -> Array:
        """Compute the standard error that a mean inherits from this table, by the delta method.

        Parameters
        ----------
        exposure
            ``(..., entries)``, from `exposure`.

        Returns
        -------
        numpy.ndarray
            A standard error for each mean.
        """
        variance = (np.square(self.influence(exposure)) / self.hands_by_entry).sum(axis=-1)
        if self.seatings.is_sample:  # the spread of the seatings' own means includes the error of their hands
            values = self._chain.values.reshape(len(self.seatings.shares), -1, self.entries).mean(axis=1)
            margin = student_margin(np.einsum("...e,se->...s", exposure, values))
            variance = np.maximum(variance, np.square(margin / Z95))
        return np.asarray(np.sqrt(variance))

    def estimate(self, ours: int, theirs: int, dealing: bool = True, *, dealer: int | None = None) -> Estimate:
        """Look up our side's value at one score, with its confidence interval.

        Parameters
        ----------
        ours, theirs
            The two sides' scores.
        dealing, dealer
            As for `before`.

        Returns
        -------
        Estimate
            The value and its 95% interval.

        Raises
        ------
        EuchreError
            If a score is not an integer from 0 to one less than the target.
        """
        for points in (ours, theirs):
            whole_number("a score", points, 0, self.target - 1)
        dealers = self._dealers_meant(dealing, dealer)
        exposure = self._exposure(ours, theirs, dealers, 0, 1 / len(dealers))
        if len(dealers) > 1 or len(self.strata) > 1:  # a mean of several entries, which is close to normal
            mean, margin = float(self.before(ours, theirs, dealing, dealer=dealer)), Z95 * float(self.error(exposure))
            return Estimate(mean, mean - margin, mean + margin).within(self.bounds)
        entry = np.flatnonzero(exposure)[0]
        values, visits = (
            self._even + exposure[entry] * self._chain.outcomes[entry],
            self._visits(exposure[None]).ravel(),
        )
        variances = np.square(visits * self._deviations[0]) / self.hands_by_entry
        # `mean_interval` covers the first visit to this entry, so keep only the variance that return visits add.
        variances[entry] *= 1 - 1 / max(visits[entry] ** 2, 1)
        later_error, bounds = float(np.sqrt(variances.sum())), Bounds(values.min(), values.max())
        return mean_interval(values, bounds, counts=self.counts[entry], other_error=later_error).within(self.bounds)

    @property
    def widest_margin(self) -> float:
        """The largest 95% margin of any entry."""
        entries = np.ndindex(self.target, self.target, self.dealers)
        return max(self.estimate(ours, theirs, dealer=dealer).margin for ours, theirs, dealer in entries)

    def rows(self) -> list[dict[str, Any]]:
        """List the table as records, which `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            Two records for each score, with and without the deal. Each has ``us``, ``them``, ``dealing``,
            ``win_probability`` and ``ci95``. In a game with stakes it also has ``money`` and ``money_ci95``. With a
            partner unlike ourselves there is a record for each ``dealer`` instead, as `before` counts them.
        """
        rows = []
        for us, them, dealer in product(range(self.target), range(self.target), range(max(self.dealers, 2))):
            wins = self.wins.estimate(us, them, dealer=dealer)
            row: dict[str, Any] = {"us": us, "them": them, "dealing": dealer % 2 == 0}
            if self.dealers > 2:
                row["dealer"] = dealer
            row |= {"win_probability": wins.mean, "ci95": list(wins.ci95)}
            if self.objective.unit == "money":
                money = self.objective.estimate(us, them, dealer=dealer)
                row |= {"money": money.mean, "money_ci95": list(money.ci95)}
            rows.append(row)
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Convert the table to plain data.

        Returns
        -------
        dict
            The `rows` under ``scores``, with who sat where, the numbers of hands and the provenance.
        """
        return {
            "scores": self.rows(),
            **agents_described(self.agent),
            "hands_per_score": self.hands,
            "total_hands": int(self.counts.sum()),
            **provenance(self.agent.rules, self.seed),
        }

    @property
    def _most(self) -> int:
        """The most points that a hand can score."""
        return int(self.counts.shape[1] // 2)

    @property
    def _even(self) -> float:
        """The value of an even game. An *advantage* is a value minus this, so the two sides' advantages sum to 0."""
        return 0.0 if self.unit == "money" else 0.5

    def _dealers_meant(self, dealing: ArrayLike, dealer: ArrayLike | None) -> Array:
        """Convert the arguments of `before` to the seats that may be dealing, along a new first axis."""
        if dealer is None:
            return np.add.outer(np.arange(0, self.dealers, 2), np.logical_not(dealing))
        seats = np.asarray(dealer)
        if seats.dtype.kind not in "iu" or ((seats < 0) | (seats >= self.agent.rules.seats)).any():
            raise EuchreError(f"the dealer must be a seat from 0 to {self.agent.rules.seats - 1}")
        return seats[None]

    def _next_hand(
        self, points: ArrayLike, score: ArrayLike, dealer: ArrayLike, seat: ArrayLike
    ) -> tuple[Array, Array, Array, Array]:
        """Convert the arguments of `after` to those of `_value`."""
        total, own = np.asarray(score, np.int64) + np.asarray(points), self._own_seat
        second = np.asarray(seat) % 2 == 1
        ours, theirs = np.where(second, total[..., 1], total[..., 0]), np.where(second, total[..., 0], total[..., 1])
        return ours, theirs, np.asarray(dealer, np.int64) + 1 - own, np.asarray(seat, np.int64) - own

    @property
    def _own_seat(self) -> int:
        return self.agent.seat if isinstance(self.agent, Lineup) else 0

    def _from_the_dealer(
        self, ours: ArrayLike, theirs: ArrayLike, dealer: ArrayLike, seat: ArrayLike
    ) -> tuple[tuple[Array, Array, Array], Array]:
        """Return an index into `_advantages`, and the sign that turns that advantage into the one of ``seat``.

        ``ours`` is the score of that seat's side, and the seats are counted from the line-up's own.
        """
        ours, theirs, dealer, seat = np.broadcast_arrays(ours, theirs, dealer, seat)
        if ours.dtype.kind not in "iu" or theirs.dtype.kind not in "iu" or (np.minimum(ours, theirs) < 0).any():
            raise EuchreError("scores must be whole numbers, and not negative")
        ours, theirs = (np.minimum(score, len(self._final) - 1).astype(np.int64) for score in (ours, theirs))
        dealing = dealer % 2 == seat % 2
        index = dealer % self.dealers, np.where(dealing, ours, theirs), np.where(dealing, theirs, ours)
        return index, np.where(dealing, 1, -1)

    def _value(self, ours: ArrayLike, theirs: ArrayLike, dealer: ArrayLike, seat: ArrayLike) -> Array:
        index, sign = self._from_the_dealer(ours, theirs, dealer, seat)
        return np.asarray(self._even + sign * self._advantages[index])

    def _exposure(
        self, ours: ArrayLike, theirs: ArrayLike, dealer: ArrayLike, seat: ArrayLike, weights: Array | float
    ) -> Array:
        """Return the exposure of a weighted sum of `_value`, along the last axis."""
        (block, dealers, others), sign = self._from_the_dealer(ours, theirs, dealer, seat)
        playing_on, entries = np.maximum(dealers, others) < self.target, self.entries
        sums = np.arange(sign[..., 0].size).reshape(*sign.shape[:-1], 1)
        places = sums * entries + ((block * self.target + dealers) * self.target + others) * playing_on
        totals = np.bincount(places.ravel(), (sign * weights * playing_on).ravel(), sums.size * entries)
        return totals.reshape(*sign.shape[:-1], entries)

    @cached_property
    def _final(self) -> Array:
        """``[dealers, others]``: the advantage of the dealer's side at each score that ends the game, and else 0."""
        rules, scores = self.agent.rules, np.indices((self.target + self._most,) * 2)
        lead = (scores[0] - scores[1]) * (scores.max(axis=0) >= self.target)
        stakes = np.sign(lead) * rules.stake_per_game + lead * rules.stake_per_point
        return np.asarray(stakes if self.unit == "money" else np.sign(lead) / 2, np.float64)

    @cached_property
    def _chain(self) -> ScoreChain:
        shape = (len(self.seatings.shares), -1, self.target, self.target, self.counts.shape[1])
        return ScoreChain(self.counts.reshape(shape), self._final)

    @cached_property
    def _advantages(self) -> Array:
        """``[dealer, dealers, others]``: the advantage of the dealer's side, including scores past the target."""
        values = np.einsum("s,se->e", self.strata, self._chain.values.reshape(-1, self.entries))
        advantages = np.tile(self._final, (self.dealers, 1, 1))
        advantages[:, : self.target, : self.target] = values.reshape(-1, self.target, self.target)
        return np.asarray(np.clip(advantages, self.bounds.least - self._even, self.bounds.most - self._even))

    def _visits(self, exposures: Array) -> Array:
        """Return ``[stratum, entry, mean]``: `ScoreChain.visits` for ``[mean, entry]`` exposures, per unit weight."""
        starts = np.tile(exposures.T, (len(self.strata), 1))
        return self._chain.visits(starts).reshape(len(self.strata), self.entries, -1)

    @cached_property
    def _deviations(self) -> Array:
        """``[stratum, entry]``: the standard deviation of the value after one hand.

        Two hands are added to the counts, so that a small sample does not give zero. They are one best and one worst
        hand, blended with the other strata's hands at that entry.
        """
        counts = self.counts.reshape(len(self.strata), self.entries, -1)
        added = counts.sum(axis=0) - counts
        added[..., [0, -1]] += 1
        weights, outcomes = (
            counts + 2 * added / added.sum(-1, keepdims=True),
            self._chain.outcomes.reshape(counts.shape),
        )
        means = np.average(outcomes, axis=-1, weights=weights, keepdims=True)
        return np.asarray(np.sqrt(np.average(np.square(outcomes - means), axis=-1, weights=weights)))


def _hands_of(played: Rollouts) -> tuple[Array, Array, Array, Array]:
    """Return the arguments of `Equity.after` for some rollouts."""
    view, row = played.view, played.row[:, None]
    return played.points, view.score[row], view.tables["dealer"][row], view.seat[row]
