"""Means with 95% intervals. The unit is the duplicate deal or match."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from euchre_env.engine.compiled import Array

_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float

    @property
    def ci95(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def margin(self) -> float:
        return max(self.high - self.mean, self.mean - self.low)

    def __format__(self, style: str) -> str:
        style = style or "+.3f"
        return f"{self.mean:{style}} [{self.low:{style}}, {self.high:{style}}]"


class Tally:
    """Counts how often each value occurs, so that memory stays flat and no sum depends on the batches."""

    def __init__(self, values: Array | None = None) -> None:
        self._counts: Counter[float] = Counter()
        if values is not None:
            self.add(values)

    def add(self, values: Array) -> None:
        distinct, counts = np.unique(values, return_counts=True)
        self._counts.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))

    def mean(self) -> Estimate:
        """With Student's t interval. Needs two values or more."""
        size = self._counts.total()
        mean = math.fsum(value * times for value, times in self._counts.items()) / size
        squares = math.fsum((value - mean) ** 2 * times for value, times in self._counts.items())
        margin = float(stdtrit(size - 1, 1 - _TAIL)) * math.sqrt(squares / (size - 1) / size)
        return Estimate(mean, mean - margin, mean + margin)

    def share(self) -> Estimate:
        """`mean`, for values from 0 to 1.

        Near either end the t interval shrinks to nothing, so it is kept at least as wide as the
        exact interval for a clean sweep.
        """
        rough, sweep = self.mean(), _TAIL ** (1 / self._counts.total())
        if len(self._counts) == 1 and 0 < rough.mean < 1:  # an agent against itself
            return rough
        low, high = min(rough.low, rough.mean * sweep), max(rough.high, 1 - (1 - rough.mean) * sweep)
        return Estimate(rough.mean, max(low, 0.0), min(high, 1.0))
