"""Estimating when a noisy learning curve reaches a given score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# The line is fitted within this factor of time and these points a hand of the crossing. Further out, a curve bends.
_FIT_FACTOR, _FIT_POINTS = 1.6, 0.05


class CurvePoint(NamedTuple):
    """A run's score, in points a hand, after this much training."""

    seconds: float
    points: float


def seconds_to_reach(curve: Sequence[CurvePoint], target: float) -> float | None:
    """Estimate when a rising curve reaches ``target``, or return None if it does not by its last point.

    The first score over the target is usually a lucky one, and comes too early. So the crossing is located by isotonic
    regression, and then read from a least-squares line through the scores around it, against log time. A curve that
    starts above the target gives its first time, which is an upper bound.
    """
    seconds, points = np.array(curve).T
    log_times, excess = np.log(seconds), points - target
    # An isotonic regression passes zero where the running sum is least.
    below = int(np.concatenate([[0], excess.cumsum()]).argmin())
    if below == 0:
        return float(seconds[0])
    if below == len(curve):
        return None
    either_side = slice(below - 1, below + 1)
    located = log_times[either_side].mean()
    near = (abs(log_times - located) <= np.log(_FIT_FACTOR)) & (abs(excess) <= _FIT_POINTS)
    near[either_side] = True
    slope, intercept = np.polyfit(log_times[near], excess[near], 1)
    crossing = -intercept / slope if slope > 0 else located
    if crossing > log_times[-1]:
        return None
    return float(np.exp(np.clip(crossing, log_times[near][0], log_times[near][-1])))
