"""`Equity`: the value of each score, by dynamic programming over the outcomes of hands, with its sampling error."""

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
WIN_PROBABILITY_PER_POINT = 0.05  # roughly what one point adds to the probability of winning, early in a game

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
    """A match equity table: the value of each score when both sides play as ``agent`` does.

    An *entry* is a score with the dealer's side first, and has the index ``dealers * target + others``. Any mean of
    values from the table is a constant plus a weighted sum of its entries. Those weights are called the mean's
    *exposure*, and `error` computes from them how much of the table's sampling error the mean inherits.

    Attributes
    ----------
    agent
        The agent whose self-play was measured.
    seed
        The seed of the deals.
    counts
        ``[entry, most + margin]``: the number of hands at that score in which the dealer's side won a net ``margin``
        points, where ``most`` is the most points that a hand can score.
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
    def hands(self) -> int:
        """The smallest number of hands that were played at any score."""
        return int(self.counts.sum(axis=1).min())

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
        """``[dealers, others]``: the value to the dealer's side, indexed by its score and then the other side's."""
        return np.asarray(self._even + self._advantages[: self.target, : self.target])

    def before(self, ours: ArrayLike, theirs: ArrayLike, dealing: ArrayLike) -> Array:
        """Look up our side's value at the start of a hand. The arguments broadcast together.

        Parameters
        ----------
        ours, theirs
            The two sides' scores, which may be at or past the target.
        dealing
            Whether our side deals.

        Returns
        -------
        numpy.ndarray
            The values.

        Raises
        ------
        EuchreError
            If a score is negative or is not an integer.
        """
        dealers, others, sign = self._from_the_dealer(ours, theirs, dealing)
        return np.asarray(self._even + sign * self._advantages[dealers, others])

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
        return self.before(*_next_hand(points, score, dealer, seat))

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
        dealers, others, sign = self._from_the_dealer(*_next_hand(points, score, dealer, seat))
        playing_on, entries = np.maximum(dealers, others) < self.target, self.target**2
        sums = np.arange(sign[..., 0].size).reshape(*sign.shape[:-1], 1)
        places = sums * entries + (dealers * self.target + others) * playing_on
        totals = np.bincount(places.ravel(), (sign * weights * playing_on).ravel(), sums.size * entries)
        return totals.reshape(*sign.shape[:-1], entries)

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
        return np.asarray(np.abs(np.einsum("...e,es->...s", exposure, self._visits)) * self._deviations)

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
        return np.asarray(np.sqrt((np.square(self.influence(exposure)) / self.counts.sum(axis=1)).sum(axis=-1)))

    def estimate(self, ours: int, theirs: int, dealing: bool = True) -> Estimate:
        """Look up our side's value at one score, with its confidence interval.

        Parameters
        ----------
        ours, theirs
            The two sides' scores.
        dealing
            Whether our side deals.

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
        entry = ours * self.target + theirs if dealing else theirs * self.target + ours
        values = self._even + (1 if dealing else -1) * self._outcomes[entry]
        variances = np.square(self._visits[entry] * self._deviations) / self.counts.sum(axis=1)
        # `mean_interval` covers the first visit to this entry, so keep only the variance that return visits add.
        variances[entry] *= 1 - 1 / max(self._visits[entry, entry] ** 2, 1)
        later_error, bounds = float(np.sqrt(variances.sum())), Bounds(values.min(), values.max())
        return mean_interval(values, bounds, counts=self.counts[entry], other_error=later_error).within(self.bounds)

    @property
    def widest_margin(self) -> float:
        """The largest 95% margin of any entry."""
        return max(self.estimate(*score).margin for score in np.ndindex(self.target, self.target))

    def rows(self) -> list[dict[str, Any]]:
        """List the table as records, which `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            Two records for each score, with and without the deal. Each has ``us``, ``them``, ``dealing``,
            ``win_probability`` and ``ci95``. In a game with stakes it also has ``money`` and ``money_ci95``.
        """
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
        """Convert the table to plain data.

        Returns
        -------
        dict
            The `rows` under ``scores``, with the agent, the numbers of hands and the provenance.
        """
        return {
            "scores": self.rows(),
            "agent": self.agent.describe(),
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

    def _from_the_dealer(self, ours: ArrayLike, theirs: ArrayLike, dealing: ArrayLike) -> tuple[Array, Array, Array]:
        """Return the dealer's side's score, the other's, and the sign that turns the dealer's advantage into ours."""
        ours, theirs, dealing = np.broadcast_arrays(ours, theirs, dealing)
        if ours.dtype.kind not in "iu" or theirs.dtype.kind not in "iu" or (np.minimum(ours, theirs) < 0).any():
            raise EuchreError("scores must be whole numbers, and not negative")
        ours, theirs = (np.minimum(score, len(self._advantages) - 1).astype(np.int64) for score in (ours, theirs))
        return np.where(dealing, ours, theirs), np.where(dealing, theirs, ours), np.where(dealing, 1, -1)

    @cached_property
    def _next_scores(self) -> tuple[Array, Array]:
        """Two ``[entry, margin]`` arrays: the scores after that hand, of the next dealer's side and of the other."""
        dealers, others = np.divmod(np.arange(self.target**2)[:, None], self.target)
        margins = np.arange(-self._most, self._most + 1)
        return others + np.maximum(-margins, 0), dealers + np.maximum(margins, 0)

    @cached_property
    def _solution(self) -> Array:
        """The result of backward induction, indexed by ``[dealers, others]``, including scores past the target.

        Along the last axis, index 0 is the advantage of the dealer's side, and the rest is that score's row of
        `_visits`.
        """
        rules, target, entries = self.agent.rules, self.target, self.target**2
        lead = np.subtract(*np.indices((target + self._most,) * 2))
        solved = np.zeros((*lead.shape, 1 + entries))
        stakes = np.sign(lead) * rules.stake_per_game + lead * rules.stake_per_point
        solved[..., 0] = stakes if self.unit == "money" else np.sign(lead) / 2
        shares = self.counts / self.counts.sum(axis=1, keepdims=True)
        thrown_in, shares[:, self._most] = shares[:, self._most].copy(), 0

        def by_scoring(entry: int) -> Array:
            """Return the terms of an entry's solution from its own visit and from the hands that are not thrown in."""
            reached = solved[self._next_scores[0][entry], self._next_scores[1][entry]]
            return np.asarray((np.arange(-1, entries) == entry) - (shares[entry, :, None] * reached).sum(axis=0))

        for dealers, others in sorted(np.ndindex(target, target), key=sum, reverse=True):
            # A thrown-in hand passes the deal at the same score, and a second one passes it back. So this entry and
            # its mirror image depend on each other, and their two equations are solved together.
            here, there = dealers * target + others, others * target + dealers
            ends = 1 - thrown_in[here] * thrown_in[there]
            solved[dealers, others] = (by_scoring(here) - thrown_in[here] * by_scoring(there)) / (ends or 1)
        return solved

    @cached_property
    def _advantages(self) -> Array:
        """``[dealers, others]``: the advantage of the dealer's side, clipped to the possible range."""
        least, most = self.bounds
        return np.asarray(np.clip(self._solution[..., 0], least - self._even, most - self._even))

    @cached_property
    def _visits(self) -> Array:
        """``[entry, later entry]``: the expected visits to the later one, negative if the other side deals there."""
        return self._solution[: self.target, : self.target, 1:].reshape(self.target**2, -1)

    @cached_property
    def _outcomes(self) -> Array:
        """``[entry, margin]``: the advantage of the dealer's side after a hand with that margin."""
        return np.asarray(-self._advantages[self._next_scores])

    @cached_property
    def _deviations(self) -> Array:
        """The standard deviation of each entry's `_outcomes`.

        One best and one worst hand are added to the counts, so that a small sample does not give zero.
        """
        counts = self.counts.copy()
        counts[:, [0, -1]] += 1
        means = np.average(self._outcomes, axis=1, weights=counts, keepdims=True)
        return np.asarray(np.sqrt(np.average(np.square(self._outcomes - means), axis=1, weights=counts)))


def _next_hand(points: ArrayLike, score: ArrayLike, dealer: ArrayLike, seat: ArrayLike) -> tuple[Array, Array, Array]:
    """Convert the arguments of `Equity.after` to those of `Equity.before`."""
    total = np.asarray(score, np.int64) + np.asarray(points)
    second = np.asarray(seat) % 2 == 1
    ours, theirs = np.where(second, total[..., 1], total[..., 0]), np.where(second, total[..., 0], total[..., 1])
    return ours, theirs, (np.asarray(dealer) % 2 == 1) != second


def _hands_of(played: Rollouts) -> tuple[Array, Array, Array, Array]:
    """Return the arguments of `Equity.after` for some rollouts."""
    view, row = played.view, played.row[:, None]
    return played.points, view.score[row], view.tables["dealer"][row], view.seat[row]
