"""Every interval that the package reports. docs/statistics.md explains the methods.

Points, wins and money have known bounds, so a sample can be read together with what it may have missed: each end of
an interval is computed as if the next value drawn were the most extreme possible on that side. That keeps the
coverage with two deals, and with a difference that shows on one deal in a thousand.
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
_LEAST_SKEW = 1e-4  # a gamma distribution with this skew is as good as normal


class Bounds(NamedTuple):
    """The least and the most that one value can be."""

    least: float
    most: float

    @property
    def of_difference(self) -> "Bounds":
        """The bounds of one such value less another."""
        return Bounds(self.least - self.most, self.most - self.least)


SHARE = Bounds(0, 1)


@dataclass(frozen=True)
class Estimate:
    """A mean and its interval, which is a 95% one unless its source says otherwise."""

    mean: float
    low: float
    high: float

    @property
    def ci95(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def margin(self) -> float:
        """The distance from the mean to the farther end."""
        return max(self.high - self.mean, self.mean - self.low)

    def within(self, bounds: Bounds) -> "Estimate":
        """Without the part of the interval that is impossible."""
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
    """The mean of independent values that lie within ``bounds``, with Gaffke's interval.

    ``counts`` says how many times each value was drawn, and ``weights`` are importance weights. ``other_error`` is
    the standard error of an independent estimate that all the values rest on, such as a match equity table.
    """
    values, counts, weights = np.broadcast_arrays(np.asarray(values, np.float64), counts, weights)
    mean = float(np.average(values, weights=counts * weights))
    counts, weights = np.append(counts, 1), np.append(weights / weights.max(), 1)
    low, high = (
        _bootstrap_quantile(np.append(values, extreme), counts, weights, other_error, level)
        for extreme, level in zip(bounds, ((1 - confidence) / 2, (1 + confidence) / 2), strict=True)
    )
    slack = other_error * float(ndtri((1 + confidence) / 2))  # the bounds rest on that other estimate too
    return Estimate(mean, low, high).within(Bounds(bounds.least - slack, bounds.most + slack))


def _bootstrap_quantile(values: Array, counts: Array, weights: Array, other_error: float, level: float) -> float:
    """A quantile of the mean under the Bayesian bootstrap, from the gamma distribution with its first three moments."""
    shares = weights / (counts * weights).sum()
    size = 1 / (counts * shares**2).sum()
    centre = (counts * shares * values).sum()
    pulls = shares * (values - centre)
    spread = np.sqrt((counts * pulls**2).sum() * size / (size + 1) + other_error**2)
    if not spread:
        return float(centre)
    skew = 2 * (counts * (pulls / spread) ** 3).sum() * size**2 / ((size + 1) * (size + 2))
    shape, side = 4 / max(abs(skew), _LEAST_SKEW) ** 2, -1 if skew < 0 else 1
    standard_score = side * (gammaincinv(shape, 0.5 + side * (level - 0.5)) - shape) / np.sqrt(shape)
    return float(centre + spread * standard_score)


def share_interval(successes: int, trials: int) -> Estimate:
    """The share of independent trials that succeeded."""
    return mean_interval([1, 0], SHARE, counts=[successes, trials - successes])


def over_seeds(over_deals: Estimate, bounds: Bounds, *groups: ArrayLike) -> Estimate:
    """Widen an interval about some training runs into one about the recipe that made them.

    Each of ``groups`` holds one mean for each seed. Seeds are taken to vary normally, so each group adds Student's t
    margin, in quadrature (Banerjee's rule). A group of one is a fixed agent, and adds nothing.
    """
    squares = sum(
        stdtrit(np.size(means) - 1, (1 + CONFIDENCE) / 2) ** 2 * np.var(np.asarray(means), ddof=1) / np.size(means)
        for means in groups
        if np.size(means) > 1
    )
    mean = over_deals.mean
    below, above = (float(np.sqrt((end - mean) ** 2 + squares)) for end in over_deals.ci95)
    return Estimate(mean, mean - below, mean + above).within(bounds) if squares else over_deals


def mean_of_seeds(runs: Array, bounds: Bounds) -> Estimate:
    """`over_seeds` for runs of which only the mean and the interval on some shared deals are known, a row each.

    Their errors are taken to move together, which can only widen the interval.
    """
    return over_seeds(Estimate(*runs.mean(axis=0).tolist()), bounds, runs[:, 0])


def joint_confidence(comparisons: int) -> float:
    """The confidence at which so many intervals all hold together 95% of the time, by Bonferroni's rule."""
    return 1 - (1 - CONFIDENCE) / comparisons


class Tally:
    """Counts how often each value occurs, so that memory stays flat and no sum depends on the batches."""

    def __init__(self, values: Array | None = None) -> None:
        self._counts: Counter[float] = Counter()
        if values is not None:
            self.add(values)

    def add(self, values: Array) -> None:
        distinct, counts = np.unique(values, return_counts=True)
        self._counts.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))

    def estimate(self, bounds: Bounds, against_itself: bool = False) -> Estimate:
        """`mean_interval` of the values. Only an agent that ties with itself on every deal gets zero width."""
        values, counts = zip(*sorted(self._counts.items()), strict=True)
        if against_itself and len(values) == 1:
            return Estimate(values[0], values[0], values[0])
        return mean_interval(values, bounds, counts=counts)


class Means(NamedTuple):
    mean: Array
    error: Array  # the standard error


def weighted_means(values: Array, weights: Array) -> Means:
    """Along the last axis, with the jackknife's error: large where one world has most of the weight.

    This is for agents' rules of decision, over many rows at once. A figure to report takes `mean_interval`.
    """
    weights = weights / weights.sum(axis=-1, keepdims=True)
    mean = (weights * values).sum(axis=-1)
    shifts = weights * (values - mean[..., None])
    shifts = np.divide(shifts, 1 - weights, out=np.full_like(shifts, np.inf), where=weights < 1)
    size = np.maximum(np.count_nonzero(weights, axis=-1), 2)
    return Means(mean, np.sqrt(np.square(shifts).sum(axis=-1) * (1 - 1 / size)))
