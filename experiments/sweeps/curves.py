"""Learning curves: strength and exploitability by seconds and by decisions of training, averaged over seeds."""

import logging
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env.agents.evaluation.intervals import Bounds, mean_of_seeds
from euchre_env.experiments.report.html import plot, png
from euchre_env.util.types import Array

Curve = list[dict[str, Any]]

AXES = ("seconds", "decisions")  # what a curve may go by
_POINTS_SAMPLED = 30
_ESTIMATE = ("mean", "low", "high")

# A resumed run tells TensorBoard to drop what was logged after its checkpoint, so this warning is expected.
logging.getLogger("tensorboard").addFilter(lambda record: "Purging expired events" not in record.getMessage())


def learning_curves(runs: Sequence[Path], baseline: str, bounds: Bounds) -> dict[str, Curve]:
    """Return a curve for each of `AXES`: the runs' mean logged strength at even steps, up to the shortest run's end.

    ``bounds`` are the fewest and the most points that a hand can give. With a single run, ``low`` and ``high`` are
    None.
    """
    tags = [f"strength/{baseline}{end}" for end in ("", "_low", "_high")]
    return _curves([_logged(run, tags) for run in runs], "points_per_hand", bounds)


def exploitability_curves(runs: Sequence[Path], play: str, bounds: Bounds) -> dict[str, Curve]:
    """Do as `learning_curves` for the exact exploitability of one way of playing, which has no error over deals."""
    logs = [_logged(run, [f"exploitability/{play}"] * 3) for run in runs]
    return _curves(logs, "exploitability", Bounds(0, bounds.most))


def _curves(logs: Sequence[dict[str, Array]], name: str, bounds: Bounds) -> dict[str, Curve]:
    curves: dict[str, Curve] = {axis: [] for axis in AXES}
    for axis, rows in curves.items():
        spent = np.linspace(0, min(log[axis][-1] for log in logs), _POINTS_SAMPLED)
        for at in (spent.round().astype(np.int64) if axis == "decisions" else spent).tolist():
            by_run = [[np.interp(at, log[axis], log[key]) for key in _ESTIMATE] for log in logs]
            estimate = mean_of_seeds(np.array(by_run), bounds)
            low, high = estimate.ci95 if len(logs) > 1 else (None, None)
            rows.append({axis: at, name: estimate.mean, "low": low, "high": high})
    return curves


def draw_curves(measures: Mapping[str, Mapping[str, Mapping[str, Curve]]], log_scale: bool = False) -> bytes:
    """Return a PNG with a row of panels for each measure, and a column for each of `AXES`.

    ``measures`` has each setting's curves, by the measure's label and then the setting's. A band is a 95% interval.
    """
    labels = list(dict.fromkeys(label for settings in measures.values() for label in settings))
    with plot(9, 0.6 + 3.2 * len(measures) + 0.2 * len(labels)) as figure:
        grid, lines = figure.subplots(len(measures), len(AXES), sharex="col", sharey=True, squeeze=False), {}
        for panels, (measure, settings) in zip(grid, measures.items(), strict=True):
            panels[0].set_ylabel(measure)
            for (panel, axis), (label, curves) in product(zip(panels, AXES, strict=True), settings.items()):
                rows, colour = curves[axis], f"C{labels.index(label)}"
                spent, mean, low, high = (np.array([row[key] for row in rows], float) for key in rows[0])
                (lines[label],) = panel.plot(spent, mean, label=label, color=colour)
                panel.fill_between(spent, low, high, color=colour, alpha=0.15, linewidth=0)
        if log_scale:
            _use_log_scale(grid[0, 0], np.concatenate([line.get_ydata() for each in grid.flat for line in each.lines]))
        for panel, axis in zip(grid[-1], AXES, strict=True):
            panel.set_xlabel(f"{axis} of training")
        grid[-1, AXES.index("decisions")].xaxis.set_major_formatter(EngFormatter(sep=""))
        figure.legend(handles=list(lines.values()), loc="outside lower left")
    return png(figure)


def _use_log_scale(panel: Axes, means: Array) -> None:
    """Fit a log scale to the means alone, since an interval may reach down to zero."""
    positive = means[means > 0]
    panel.set_yscale("log")
    panel.set_ylim(positive.min(initial=1) / 2, positive.max(initial=1) * 2)
    panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    panel.yaxis.set_major_formatter("{x:g}")  # the default labels are maths, which our figures do not parse
    panel.yaxis.set_minor_formatter(NullFormatter())


def _logged(run: Path, tags: Sequence[str]) -> dict[str, Array]:
    """Return a run's evaluations from its TensorBoard log, given the tags of a mean and of its interval's ends."""
    events = EventAccumulator(str(run), size_guidance={"scalars": 0}).Reload()  # 0 keeps every logged value
    by_key = {"seconds": "strength/seconds", **dict(zip(_ESTIMATE, tags, strict=True))}
    series = {key: {it.step: it.value for it in events.Scalars(tag)} for key, tag in by_key.items()}
    steps = sorted(set(series["seconds"]).intersection(*series.values()))  # a step is a number of decisions
    by_step = {key: np.array([values[step] for step in steps]) for key, values in series.items()}
    return by_step | {"decisions": np.array(steps)}
