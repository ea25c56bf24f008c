"""The confidence intervals that the package reports. docs/statistics.md explains the methods.

Points, wins and money have known bounds, so an interval can allow for extreme values that the sample happened to miss:
each end is computed as if one more value had been drawn, the most extreme possible on that side. That keeps the stated
coverage even with two deals, or with a difference that shows on one deal in a thousand.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincinv, ndtri, stdtrit

from euchre_env.util.types import Array

CONFIDENCE = 0.95
Z95 = float(ndtri((1 + CONFIDENCE) / 2))  # standard errors in the half-width of a large sample's interval
_LEAST_SKEW = 1e-4  # a floor that avoids dividing by zero; a gamma distribution with this skew is nearly normal


class Bounds(NamedTuple):
    """The minimum and maximum of a random value."""

    least: float
    most: float

    @property
    def of_difference(self) -> "Bounds":
        """The bounds of the difference between two such values."""
        return Bounds(self.least - self.most, self.most - self.least)


SHARE = Bounds(0, 1)  # the bounds of a proportion


@dataclass(frozen=True)
class Estimate:
    """A mean with its confidence interval, which is at 95% unless the function that returns it says otherwise.

    It formats as ``mean [low, high]``, applying the format spec to each number.

    Attributes
    ----------
    mean
        The point estimate.
    low
        The lower end of the interval.
    high
        The upper end of the interval.
    """

    mean: float
    low: float
    high: float

    @property
    def ci95(self) -> tuple[float, float]:
        """The interval, as ``(low, high)``."""
        return self.low, self.high

    @property
    def margin(self) -> float:
        """The distance from the mean to the farther end."""
        return max(self.high - self.mean, self.mean - self.low)

    def within(self, bounds: Bounds) -> "Estimate":
        """Clip the interval to the possible values.

        Parameters
        ----------
        bounds
            The minimum and maximum of the quantity estimated.

        Returns
        -------
        Estimate
            The same mean, with a clipped interval that still contains it.
        """
        low, high = max(self.low, float(bounds.least)), min(self.high, float(bounds.most))
        return Estimate(self.mean, min(low, self.mean), max(high, self.mean))

    def __format__(self, style: str) -> str:
        style = style or "+.3f"
        return f"{self.mean:{style}} [{self.low:{style}}, {self.high:{style}}]"


def mean_interval(
    values: ArrayLike,
    bounds: Bounds,
    *,
    counts: ArrayLike = 1,
    weights: ArrayLike = 1,
    other_error: float = 0,
    confidence: float = CONFIDENCE,
) -> Estimate:
    """Estimate the mean of independent values that lie within ``bounds``, with Gaffke's interval.

    ``counts`` says how many times each value was drawn, and ``weights`` are importance weights. ``other_error`` is
    the standard error of an independent estimate that all the values depend on, such as a match equity table.
    """
    values, counts, weights = np.broadcast_arrays(np.asarray(values, np.float64), counts, weights)
    mean = float(np.average(values, weights=counts * weights))
    counts, weights = np.append(counts, 1), np.append(weights / weights.max(), 1)
    low, high = (
        _bootstrap_quantile(np.append(values, extreme), counts, weights, other_error, level)
        for extreme, level in zip(bounds, ((1 - confidence) / 2, (1 + confidence) / 2), strict=True)
    )
    slack = other_error * float(ndtri((1 + confidence) / 2))  # the bounds depend on that estimate too
    return Estimate(mean, low, high).within(Bounds(bounds.least - slack, bounds.most + slack))


def _bootstrap_quantile(values: Array, counts: Array, weights: Array, other_error: float, level: float) -> float:
    """Approximate a quantile of the mean under the Bayesian bootstrap, by a gamma with the same three moments."""
    shares = weights / (counts * weights).sum()
    size = 1 / (counts * shares**2).sum()
    centre = (counts * shares * values).sum()
    deviations = shares * (values - centre)
    spread = np.sqrt((counts * deviations**2).sum() * size / (size + 1) + other_error**2)
    if not spread:
        return float(centre)
    skew = 2 * (counts * (deviations / spread) ** 3).sum() * size**2 / ((size + 1) * (size + 2))
    shape, side = 4 / max(abs(skew), _LEAST_SKEW) ** 2, -1 if skew < 0 else 1
    standard_score = side * (gammaincinv(shape, 0.5 + side * (level - 0.5)) - shape) / np.sqrt(shape)
    return float(centre + spread * standard_score)


def share_interval(successes: int, trials: int) -> Estimate:
    """Estimate the probability of success from independent trials."""
    return mean_interval([1, 0], SHARE, counts=[successes, trials - successes])


def student_margin(values: Array) -> Array:
    """Return the half-width of Student's 95% interval for the mean along the last axis."""
    size = values.shape[-1]
    return np.asarray(stdtrit(size - 1, (1 + CONFIDENCE) / 2) * values.std(axis=-1, ddof=1) / np.sqrt(size))


def over_seeds(over_deals: Estimate, bounds: Bounds, *groups: ArrayLike) -> Estimate:
    """Widen an interval over deals so that it also covers the variation between training seeds.

    Each of ``groups`` holds one mean for each seed. Those means are assumed to be normal, so each group adds its
    Student's t margin, in quadrature (Banerjee's rule). A group of one is a fixed agent, and adds nothing.
    """
    squares = sum(student_margin(np.ravel(means)) ** 2 for means in groups if np.size(means) > 1)
    mean = over_deals.mean
    below, above = (float(np.sqrt((end - mean) ** 2 + squares)) for end in over_deals.ci95)
    return Estimate(mean, mean - below, mean + above).within(bounds) if squares else over_deals


def mean_of_seeds(runs: Array, bounds: Bounds) -> Estimate:
    """Apply `over_seeds` to runs evaluated on the same deals, given only a ``(mean, low, high)`` row for each.

    Their errors over the deals are assumed to be perfectly correlated, which can only widen the interval.
    """
    return over_seeds(Estimate(*runs.mean(axis=0).tolist()), bounds, runs[:, 0])


def joint_confidence(comparisons: int) -> float:
    """Return the confidence that each interval needs for all to hold together 95% of the time (Bonferroni)."""
    return 1 - (1 - CONFIDENCE) / comparisons


class Tally:
    """A count of each distinct value. Memory does not grow with the sample, and batching cannot change a sum."""

    def __init__(self, values: Array | None = None) -> None:
        self._counts: Counter[float] = Counter()
        if values is not None:
            self.add(values)

    def add(self, values: Array) -> None:
        """Count a batch of values."""
        distinct, counts = np.unique(values, return_counts=True)
        self._counts.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))

    def estimate(self, bounds: Bounds, against_itself: bool = False) -> Estimate:
        """Return the values' `mean_interval`, or zero width if an agent played itself and they are all equal."""
        values, counts = zip(*sorted(self._counts.items()), strict=True)
        if against_itself and len(values) == 1:
            return Estimate(values[0], values[0], values[0])
        return mean_interval(values, bounds, counts=counts)


class Means(NamedTuple):
    """Weighted means and their standard errors."""

    mean: Array
    error: Array


def weighted_means(values: Array, weights: Array) -> Means:
    """Average along the last axis, with jackknife standard errors, which are large if one weight dominates.

    This is for agents' decisions, over many rows at once. Use `mean_interval` for a result that is reported.
    """
    weights = weights / weights.sum(axis=-1, keepdims=True)
    mean = (weights * values).sum(axis=-1)
    shifts = weights * (values - mean[..., None])
    shifts = np.divide(shifts, 1 - weights, out=np.full_like(shifts, np.inf), where=weights < 1)
    size = np.maximum(np.count_nonzero(weights, axis=-1), 2)
    return Means(mean, np.sqrt(np.square(shifts).sum(axis=-1) * (1 - 1 / size)))
