"""Learning curves: strength against training time, averaged over seeds."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env.agents.evaluation.intervals import Bounds, mean_of_seeds
from euchre_env.experiments.report.html import plot, png

_TIMES_SAMPLED = 30

# A resumed run tells TensorBoard to drop what was logged after its checkpoint, so this warning is expected.
logging.getLogger("tensorboard").addFilter(lambda record: "Purging expired events" not in record.getMessage())


def learning_curve(runs: Sequence[Path], baseline: str, bounds: Bounds) -> list[dict[str, Any]]:
    """Return the runs' mean logged strength at evenly spaced times, up to the end of the shortest run.

    ``bounds`` are the fewest and the most points that a hand can give. With a single run, ``low`` and ``high`` are
    None.
    """
    logged = []
    for run in runs:
        events = EventAccumulator(str(run), size_guidance={"scalars": 0}).Reload()  # 0 keeps every logged value
        tags = ("seconds", baseline, f"{baseline}_low", f"{baseline}_high")
        series = [{event.step: event.value for event in events.Scalars(f"strength/{tag}")} for tag in tags]
        steps = sorted(set(series[0]).intersection(*series))
        logged.append(np.array([[values[step] for step in steps] for values in series]))
    rows = []
    for time in np.linspace(0, min(seconds[-1] for seconds, *_ in logged), _TIMES_SAMPLED).tolist():
        by_run = np.array([[np.interp(time, seconds, each) for each in metrics] for seconds, *metrics in logged])
        strength = mean_of_seeds(by_run, bounds)
        low, high = strength.ci95 if len(runs) > 1 else (None, None)
        rows.append({"seconds": time, "points_per_hand": strength.mean, "low": low, "high": high})
    return rows


def draw_curves(curves: Mapping[str, list[dict[str, Any]]], baseline: str) -> bytes:
    """Return a PNG of the curves, each with a band for its 95% interval over seeds and deals."""
    with plot(7, 4) as figure:
        axes = figure.subplots()
        for label, rows in curves.items():
            seconds, mean, low, high = (np.array([row[key] for row in rows], float) for key in rows[0])
            (line,) = axes.plot(seconds, mean, label=label)
            axes.fill_between(seconds, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set(xlabel="seconds of training", ylabel=f"points a hand against {baseline}")
        axes.legend()
    return png(figure)
