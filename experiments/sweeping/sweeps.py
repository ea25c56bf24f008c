"""Sweeps: many training runs from one file, and a summary of them."""

import json
import shutil
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from euchre_env.agents.board import Board
from euchre_env.agents.duplicate import RESULT_FORMAT, match
from euchre_env.agents.intervals import Bounds, mean_of_seeds
from euchre_env.agents.payoffs import hand_bounds
from euchre_env.agents.provenance import versions
from euchre_env.agents.tables import Progress
from euchre_env.agents.tomlfiles import read_toml
from euchre_env.agents.training.config import read_config
from euchre_env.agents.training.folder import RunFolder
from euchre_env.agents.training.run import train
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.jobs import Failure, run_jobs
from euchre_env.experiments.spreadsheets import csv_text
from euchre_env.experiments.sweeping.curves import draw_curves, learning_curve
from euchre_env.experiments.sweeping.trials import SweepConfig, Trial, trials_of
from euchre_env.outputs import PathLike, write_atomically
from euchre_env.threads import MAX_THREADS, thread_count

_PLAN = "sweep.json"
_CURVES_DRAWN = 6  # the best settings'; the table has them all


@dataclass(frozen=True)
class SweepResult:
    folder: Path
    trials: list[Trial]
    outcomes: list[dict[str, Any] | Failure]

    @property
    def baseline(self) -> str:
        """The last of the baselines, by which the settings are ranked."""
        return self.trials[0].config.evaluation.against[-1]

    @property
    def bounds(self) -> Bounds:
        """Of a hand's points, in any of the trials' games."""
        return max((hand_bounds(rules) for trial in self.trials for rules in trial.config.games), key=lambda b: b.most)

    def rows(self) -> list[dict[str, Any]]:
        """One record a trial, which `pandas.DataFrame` takes as it is."""
        blank = dict.fromkeys(("decisions", "seconds", "points_per_hand", "low", "high", "error"))
        return [
            {"setting": trial.setting, "seed": trial.config.seed, **trial.values, "run": trial.folder, **blank}
            | ({"error": outcome.message} if isinstance(outcome, Failure) else outcome)
            for trial, outcome in zip(self.trials, self.outcomes, strict=True)
        ]

    def settings(self) -> list[dict[str, Any]]:
        """Those with a finished trial, best first, with 95% intervals over seeds and deals."""
        summaries = []
        for setting, group in groupby((row for row in self.rows() if not row["error"]), lambda row: row["setting"]):
            rows = list(group)
            runs = np.array([[row[key] for key in ("points_per_hand", "low", "high")] for row in rows])
            summaries.append(
                {
                    "setting": setting,
                    "values": {key: rows[0][key] for key in self.trials[0].values},
                    "runs": [row["run"] for row in rows],
                    "points_per_hand": runs[:, 0].mean().item(),
                    "ci95": list(mean_of_seeds(runs, self.bounds).ci95) if len(rows) > 1 else None,
                }
            )
        return sorted(summaries, key=lambda summary: -summary["points_per_hand"])

    def to_dict(self) -> dict[str, Any]:
        figures = {"against": self.baseline, "purpose": "tuning", "settings": self.settings(), "trials": self.rows()}
        return {"format": RESULT_FORMAT, "folder": str(self.folder), **figures, "versions": versions()}


def sweep(
    config: PathLike | Mapping[str, Any],
    *,
    out: PathLike | None = None,
    resume: bool = False,
    rules: str | None = None,
    workers: int | None = None,
    address: str | None = None,
    progress: Progress | None = None,
) -> SweepResult:
    """Train every setting with every seed, each in its own process, and rank the settings on tuning deals."""
    fields = dict(config) if isinstance(config, Mapping) else read_toml(config, "sweep", "sweeps")
    earlier = _stored_plan(RunFolder(out or ".").path) if resume else None
    if earlier:
        fields.setdefault("format", earlier.format)
    plan = SweepConfig(**fields)
    if rules is not None:
        plan = plan.model_copy(update={"base": plan.base | {"rules": rules}})
    trials = trials_of(plan)
    if len({trial.config.evaluation.against[-1:] for trial in trials} - {()}) != 1:
        raise EuchreError("every trial of a sweep needs the same last baseline in evaluation.against")
    threads = max(trial.config.threads or 1 for trial in trials)
    workers = max(thread_count(None) // threads, 1) if workers is None else workers
    whole_number("workers", workers, 1, MAX_THREADS)

    folder = RunFolder.fresh() if out is None and not resume else RunFolder(out or ".")
    stored = folder.path / _PLAN
    if not resume:
        folder.require_unused(stored)
    elif not earlier or [trial.config for trial in trials_of(earlier)] != [trial.config for trial in trials]:
        # In order, since the same keys in another order would number the settings differently.
        raise EuchreError(f"{folder.path} holds no sweep of this config to resume; name its folder with --out")
    with folder.claimed():
        write_atomically(stored, plan.model_dump_json(indent=2).encode())
        outcomes = {}
        jobs = [partial(_run_trial, trial, folder.path.resolve() / trial.folder) for trial in trials]
        with closing(run_jobs(jobs, workers, threads, address)) as ended:
            for index, outcome in ended:
                outcomes[index] = outcome
                if progress:
                    progress(len(outcomes) / len(trials))
        result = SweepResult(folder.path, trials, [outcomes[index] for index in range(len(trials))])
        _write_summary(result)
    return result


def _stored_plan(folder: Path) -> SweepConfig | None:
    try:
        return SweepConfig.model_validate_json((folder / _PLAN).read_bytes())
    except (OSError, ValueError):
        return None


def _run_trial(trial: Trial, path: Path) -> dict[str, Any]:
    """Start it, go on with it, or read its result: whichever its folder calls for."""
    done = path / "trial.json"
    if not done.exists():
        if started := RunFolder(path).config.exists():
            RunFolder(path).refuse_unnamed_code(read_config(trial.config))
        run = train(trial.config, out=path, resume=started)
        # The sweep chooses among runs, so it must not use the deals that their own reports do.
        final = run.strength[trial.config.evaluation.against[-1]].contest
        plan = final.schedule
        points = match(
            final.a, final.b, deals=plan.units, rules=plan.rules, purpose="tuning", threads=plan.threads
        ).reward
        figures = {"decisions": run.decisions, "seconds": run.seconds, "points_per_hand": points.mean}
        write_atomically(
            done, json.dumps({"format": RESULT_FORMAT, **figures, "low": points.low, "high": points.high}).encode()
        )
    return {key: value for key, value in json.loads(done.read_bytes()).items() if key != "format"}


def _write_summary(result: SweepResult) -> None:
    folder, rows, settings = result.folder, result.rows(), result.settings()
    write_atomically(folder / "results.csv", csv_text(rows).encode())
    shutil.rmtree(folder / "hparams", ignore_errors=True)  # ours, and about to be written again
    for trial, row in zip(result.trials, rows, strict=True):
        if not row["error"]:
            with Board(folder / "hparams" / trial.folder) as board:
                board.hparams(trial.values | {"seed": row["seed"]})
                board.scalars({"points_per_hand": row["points_per_hand"]})
    if settings:
        curves = [
            learning_curve([folder / run for run in each["runs"]], result.baseline, result.bounds) for each in settings
        ]
        points = [
            {"setting": each["setting"], **row} for each, curve in zip(settings, curves, strict=True) for row in curve
        ]
        write_atomically(folder / "curves.csv", csv_text(points).encode())
        drawn = {label_of(each): curve for each, curve in zip(settings[:_CURVES_DRAWN], curves, strict=False)}
        write_atomically(folder / "curves.png", draw_curves(drawn, result.baseline))


def label_of(setting: Mapping[str, Any]) -> str:
    return f"{setting['setting']}: " + ", ".join(f"{key}={value}" for key, value in setting["values"].items())
