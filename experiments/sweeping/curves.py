"""Learning curves: strength by training time, as a mean over seeds."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env.agents.intervals import Tally
from euchre_env.experiments.pages import plot, png

_POINTS = 30

# A resumed run asks TensorBoard to drop what it logged after its checkpoint. That is no cause for a warning.
logging.getLogger("tensorboard").addFilter(lambda record: "Purging expired events" not in record.getMessage())


def learning_curve(runs: Sequence[Path], baseline: str) -> list[dict[str, Any]]:
    """The runs' logged strength, at even times up to the shortest run's end. One run has no interval."""
    logged = []
    for run in runs:
        events = EventAccumulator(str(run), size_guidance={"scalars": 0}).Reload()
        seconds, strength = (
            {event.step: event.value for event in events.Scalars(f"strength/{tag}")} for tag in ("seconds", baseline)
        )
        logged.append(np.array([(seconds[step], strength[step]) for step in sorted(seconds.keys() & strength.keys())]))
    times = np.linspace(0, min(points[-1, 0] for points in logged), _POINTS)
    rows = []
    for time, values in zip(times.tolist(), np.array([np.interp(times, *each.T) for each in logged]).T, strict=True):
        low, high = Tally(values).mean().ci95 if len(runs) > 1 else (None, None)
        rows.append({"seconds": time, "points_per_hand": values.mean().item(), "low": low, "high": high})
    return rows


def draw_curves(curves: Mapping[str, list[dict[str, Any]]], baseline: str) -> bytes:
    """A PNG of the curves, each in its 95% interval over seeds."""
    with plot(7, 4) as figure:
        axes = figure.subplots()
        for label, rows in curves.items():
            seconds, mean, low, high = (np.array([row[key] for row in rows], float) for key in rows[0])
            (line,) = axes.plot(seconds, mean, label=label)
            axes.fill_between(seconds, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set(xlabel="seconds of training", ylabel=f"points a hand against {baseline}")
        axes.legend()
    return png(figure)
