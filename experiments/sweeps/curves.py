"""Learning curves: strength against seconds and against decisions of training, averaged over seeds."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env.agents.evaluation.intervals import Bounds, mean_of_seeds
from euchre_env.experiments.report.html import plot, png
from euchre_env.util.types import Array

Curve = list[dict[str, Any]]

AXES = ("seconds", "decisions")  # what a curve may go by
_POINTS_SAMPLED = 30

# A resumed run tells TensorBoard to drop what was logged after its checkpoint, so this warning is expected.
logging.getLogger("tensorboard").addFilter(lambda record: "Purging expired events" not in record.getMessage())


def learning_curves(runs: Sequence[Path], baseline: str, bounds: Bounds) -> dict[str, Curve]:
    """Return a curve for each of `AXES`: the runs' mean logged strength at even steps, up to the shortest run's end.

    ``bounds`` are the fewest and the most points that a hand can give. With a single run, ``low`` and ``high`` are
    None.
    """
    logs = [_logged(run, baseline) for run in runs]
    curves: dict[str, Curve] = {axis: [] for axis in AXES}
    for axis, rows in curves.items():
        spent = np.linspace(0, min(log[axis][-1] for log in logs), _POINTS_SAMPLED)
        for at in (spent.round().astype(np.int64) if axis == "decisions" else spent).tolist():
            by_run = [[np.interp(at, log[axis], log[key]) for key in ("mean", "low", "high")] for log in logs]
            strength = mean_of_seeds(np.array(by_run), bounds)
            low, high = strength.ci95 if len(runs) > 1 else (None, None)
            rows.append({axis: at, "points_per_hand": strength.mean, "low": low, "high": high})
    return curves


def draw_curves(settings: Mapping[str, Mapping[str, Curve]], baseline: str) -> bytes:
    """Return a PNG with a panel for each of `AXES`. Each setting's band is its 95% interval over seeds and deals."""
    with plot(9, 3.8 + 0.2 * len(settings)) as figure:
        panels = figure.subplots(1, len(AXES), sharey=True)
        for panel, axis in zip(panels, AXES, strict=True):
            for label, curves in settings.items():
                rows = curves[axis]
                spent, mean, low, high = (np.array([row[key] for row in rows], float) for key in rows[0])
                (line,) = panel.plot(spent, mean, label=label)
                panel.fill_between(spent, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
            panel.set_xlabel(f"{axis} of training")
        panels[0].set_ylabel(f"points a hand against {baseline}")
        panels[AXES.index("decisions")].xaxis.set_major_formatter(EngFormatter(sep=""))
        figure.legend(handles=panels[0].lines, loc="outside lower left")
    return png(figure)


def _logged(run: Path, baseline: str) -> dict[str, Array]:
    """Return a run's evaluations from its TensorBoard log, whose step is the number of decisions."""
    events = EventAccumulator(str(run), size_guidance={"scalars": 0}).Reload()  # 0 keeps every logged value
    tags = {"seconds": "seconds", "mean": baseline, "low": f"{baseline}_low", "high": f"{baseline}_high"}
    series = {key: {it.step: it.value for it in events.Scalars(f"strength/{tag}")} for key, tag in tags.items()}
    steps = sorted(set(series["seconds"]).intersection(*series.values()))
    by_step = {key: np.array([values[step] for step in steps]) for key, values in series.items()}
    return by_step | {"decisions": np.array(steps)}
