"""A sweep's results: ranking its settings, and writing its tables and curves."""

import shutil
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from euchre_env.agents.evaluation.intervals import Bounds, mean_of_seeds
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.experiments.common.jobs import Failure
from euchre_env.experiments.report.csv import csv_text
from euchre_env.experiments.sweeps.curves import AXES, Curve, draw_curves, exploitability_curves, learning_curves
from euchre_env.experiments.sweeps.trials import SweepTrial
from euchre_env.util.files import write_atomically

_CURVES_DRAWN = 6  # the plot shows only the best settings; the tables have them all
_FILE_SUFFIXES = {"seconds": "", "decisions": "_by_decisions"}


@dataclass(frozen=True)
class SweepResult:
    """The trials of a sweep, and their results. A setting is one choice of the swept values; a trial adds a seed.

    Attributes
    ----------
    folder
        The sweep's folder.
    trials
        Each trial's setting number, swept values and complete config.
    outcomes
        For each trial, its decisions, seconds and points per hand with their interval, or the `Failure` that ended it.
    rank_by
        ``points_per_hand`` against the baseline on tuning deals, or exact ``exploitability``.
    """

    folder: Path
    trials: list[SweepTrial]
    outcomes: list[dict[str, Any] | Failure]
    rank_by: str = "points_per_hand"

    @property
    def baseline(self) -> str:
        """The last agent in ``evaluation.against``. ``points_per_hand`` is measured against it."""
        return self.trials[0].config.evaluation.against[-1]

    @property
    def bounds(self) -> Bounds:
        """The range of a hand's points, in the trials' highest-scoring game."""
        return max((hand_bounds(rules) for trial in self.trials for rules in trial.config.games), key=lambda b: b.most)

    def rows(self) -> list[dict[str, Any]]:
        """List the trials as records, which `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            Each trial's ``setting``, ``seed``, swept values, ``run`` folder, ``decisions``, ``seconds``,
            ``points_per_hand`` with its interval from ``low`` to ``high``, and ``error``. If any trial measured its
            ``exploitability``, they have that too.
        """
        blank = dict.fromkeys(("decisions", "seconds", "points_per_hand", "low", "high", "error"))
        if any(trial.config.evaluation.exploitability for trial in self.trials):
            blank["exploitability"] = None
        return [
            {"setting": trial.setting, "seed": trial.config.seed, **trial.values, "run": trial.folder, **blank}
            | ({"error": outcome.summary} if isinstance(outcome, Failure) else outcome)
            for trial, outcome in zip(self.trials, self.outcomes, strict=True)
        ]

    def settings(self) -> list[dict[str, Any]]:
        """Rank the settings that have at least one finished trial, best first.

        A setting with a failed trial ranks below all those without one, since its surviving seeds may be biased.

        Returns
        -------
        list of dict
            Each ``setting``'s number, its swept ``values``, its finished ``runs`` and ``failed`` runs, its mean
            ``points_per_hand``, and ``ci95``: a 95% interval over seeds and deals, or None with a single run. If its
            runs measured their ``exploitability``, it has that mean too, and ``exploitability_ci95`` over seeds.
        """
        summaries: list[dict[str, Any]] = []
        values = {trial.setting: trial.values for trial in self.trials}
        for setting, group in groupby(self.rows(), lambda row: row["setting"]):
            tried = list(group)
            if not (rows := [row for row in tried if not row["error"]]):
                continue
            runs = np.array([[row[key] for key in ("points_per_hand", "low", "high")] for row in rows])
            summaries.append(
                {
                    "setting": setting,
                    "values": values[setting],
                    "runs": [row["run"] for row in rows],
                    "failed": [row["run"] for row in tried if row["error"]],
                    "points_per_hand": runs[:, 0].mean().item(),
                    "ci95": list(mean_of_seeds(runs, self.bounds).ci95) if len(rows) > 1 else None,
                }
            )
            if rows[0].get("exploitability") is not None:
                exact = np.array([[row["exploitability"]] * 3 for row in rows])  # each is its own interval
                mean = mean_of_seeds(exact, Bounds(0, self.bounds.most))
                summaries[-1]["exploitability"] = mean.mean
                summaries[-1]["exploitability_ci95"] = list(mean.ci95) if len(rows) > 1 else None
        sign = 1 if self.rank_by == "exploitability" else -1
        return sorted(summaries, key=lambda summary: (bool(summary["failed"]), sign * summary[self.rank_by]))

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON values, as ``euchre sweep --json`` prints it.

        Returns
        -------
        dict
            The folder, the baseline, the ranked ``settings``, the ``trials`` and the library versions.
        """
        fields = {"against": self.baseline, "purpose": "tuning", "settings": self.settings(), "trials": self.rows()}
        return {"folder": str(self.folder), "rank_by": self.rank_by, **fields, **provenance()}


def write_summary(result: SweepResult) -> None:
    """Write the table of trials, TensorBoard's HParams and the curves to the sweep's folder."""
    folder, rows, settings = result.folder, result.rows(), result.settings()
    write_atomically(folder / "results.csv", csv_text(rows).encode())
    shutil.rmtree(folder / "hparams", ignore_errors=True)  # an earlier summary's, which is rewritten below
    with Board(folder / "hparams") as board:
        for trial, row in zip(result.trials, rows, strict=True):
            if not row["error"]:
                metrics = {key: row[key] for key in ("points_per_hand", "exploitability") if row.get(key) is not None}
                board.hparams(trial.folder, trial.values | {"seed": row["seed"]}, metrics)
    strength, exploitability = list[_Drawn](), list[_Drawn]()
    for setting in settings:
        runs = [folder / run for run in setting["runs"]]
        curves = learning_curves(runs, result.baseline, result.bounds)
        strength.append(_Drawn(setting, f"points a hand against {result.baseline}", {}, curves))
        config = next(trial.config for trial in result.trials if trial.setting == setting["setting"])
        for play in config.evaluation.exploited_plays:
            curves = exploitability_curves(runs, play, result.bounds)
            exploitability.append(_Drawn(setting, f"exploitability of {play} play", {"play": play}, curves))
    _write_curves(folder, "curves", strength, settings[:_CURVES_DRAWN], log_scale=False)
    _write_curves(folder, "exploitability", exploitability, settings[:_CURVES_DRAWN], log_scale=True)


class _Drawn(NamedTuple):
    """One setting's curves of one measure."""

    setting: dict[str, Any]
    measure: str  # the label of its axis
    columns: dict[str, str]  # what tells it from the setting's other measures in a CSV file
    curves: dict[str, Curve]


def _write_curves(folder: Path, name: str, drawn: list[_Drawn], plotted: list[dict[str, Any]], log_scale: bool) -> None:
    measures = defaultdict[str, dict[str, dict[str, Curve]]](dict)
    for setting, measure, _, curves in drawn:
        if setting in plotted:
            measures[measure][label_of(setting)] = curves
    if measures:
        write_atomically(folder / f"{name}.png", draw_curves(measures, log_scale))
    for axis in AXES if drawn else ():
        rows = [
            {
                "setting": setting["setting"],
                **columns,
                **row,
                "seeds": len(setting["runs"]),
                "failed": len(setting["failed"]),
            }
            for setting, _, columns, curves in drawn
            for row in curves[axis]
        ]
        write_atomically(folder / f"{name}{_FILE_SUFFIXES[axis]}.csv", csv_text(rows).encode())


def label_of(setting: Mapping[str, Any]) -> str:
    """Return the name of one of `SweepResult.settings` in tables and legends, with the number of any failed seeds."""
    label = f"{setting['setting']}: " + ", ".join(f"{key}={value}" for key, value in setting["values"].items())
    if failed := len(setting["failed"]):
        label += f" ({failed} of {failed + len(setting['runs'])} seeds failed)"
    return label
