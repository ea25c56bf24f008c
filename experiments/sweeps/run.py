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
from pydantic import TypeAdapter

from euchre_env.agents.evaluation.duplicate import match
from euchre_env.agents.evaluation.intervals import Bounds, mean_of_seeds
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.evaluation.provenance import RESULT_FORMAT, provenance
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.agents.toml_files import read_toml
from euchre_env.agents.training.config import read_config
from euchre_env.agents.training.folder import RunFolder
from euchre_env.agents.training.run import train
from euchre_env.agents.training.status import RECORD_NAME, Budget, Clock, unfinished
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.common.jobs import Failure, run_jobs
from euchre_env.experiments.report.csv import csv_text
from euchre_env.experiments.sweeps.curves import draw_curves, learning_curve
from euchre_env.experiments.sweeps.trials import SweepConfig, Trial, require_distinct, trials_of
from euchre_env.util.files import PathLike, mark_finished, write_atomically
from euchre_env.util.threads import MAX_THREADS, thread_count
from euchre_env.util.types import Progress

_PLAN, _TRIAL_RESULT = "sweep.json", "trial.json"
_SUMMARY_DUE = ".summary.unfinished"  # there from before the trials run until the summary is whole
_CLOCK = TypeAdapter(Clock)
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
            | ({"error": outcome.summary} if isinstance(outcome, Failure) else outcome)
            for trial, outcome in zip(self.trials, self.outcomes, strict=True)
        ]

    def settings(self) -> list[dict[str, Any]]:
        """Those with a finished trial, best first, with 95% intervals over seeds and deals.

        A setting with a failed trial comes after all that have none, since the seeds that survive may flatter it.
        """
        summaries = []
        for setting, group in groupby(self.rows(), lambda row: row["setting"]):
            tried = list(group)
            if not (rows := [row for row in tried if not row["error"]]):
                continue
            runs = np.array([[row[key] for key in ("points_per_hand", "low", "high")] for row in rows])
            summaries.append(
                {
                    "setting": setting,
                    "values": {key: rows[0][key] for key in self.trials[0].values},
                    "runs": [row["run"] for row in rows],
                    "failed": [row["run"] for row in tried if row["error"]],
                    "points_per_hand": runs[:, 0].mean().item(),
                    "ci95": list(mean_of_seeds(runs, self.bounds).ci95) if len(rows) > 1 else None,
                }
            )
        return sorted(summaries, key=lambda summary: (bool(summary["failed"]), -summary["points_per_hand"]))

    def to_dict(self) -> dict[str, Any]:
        figures = {"against": self.baseline, "purpose": "tuning", "settings": self.settings(), "trials": self.rows()}
        return {"folder": str(self.folder), **figures, **provenance()}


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
    """Train every setting with every seed, each in its own process, and rank the settings on tuning deals.

    If ``out`` holds an unfinished sweep of this config, it goes on. With ``resume``, a finished one is read too.
    """
    fields = dict(config) if isinstance(config, Mapping) else read_toml(config, "sweep", "sweeps")
    earlier = _stored_plan(RunFolder(out or ".").path) if resume or out is not None else None
    if earlier:
        fields.setdefault("format", earlier.format)
    plan = SweepConfig(**fields)
    if rules is not None:
        plan = plan.model_copy(update={"base": plan.base | {"rules": rules}})
    is_stored = earlier is not None and earlier.model_dump(mode="json") == plan.model_dump(mode="json")
    trials = trials_of(plan, is_stored)
    if len({trial.config.evaluation.against[-1:] for trial in trials} - {()}) != 1:
        raise EuchreError("every trial of a sweep needs the same last baseline in evaluation.against")
    threads = max(trial.config.threads or 1 for trial in trials)
    workers = max(thread_count(None) // threads, 1) if workers is None else workers
    whole_number("workers", workers, 1, MAX_THREADS)

    # In order, since the same keys in another order would number the settings differently.
    before = trials_of(earlier, stored=True) if earlier else []
    going_on = [each.config for each in before] == [each.config for each in trials]
    if not going_on:
        require_distinct(plan, trials)
    folder = RunFolder.fresh() if out is None and not resume else RunFolder(out or ".")
    if going_on:
        if not resume and _is_finished(folder.path, trials):
            raise EuchreError(
                f"{folder.path} already holds this sweep, finished: add --resume to read it, or name a new folder"
            )
    elif resume:
        raise EuchreError(f"{folder.path} holds no sweep of this config to resume; name its folder with --out")
    elif earlier:
        raise EuchreError(f"{folder.path} already holds a sweep of another config: name a new folder")
    else:
        folder.require_unused(folder.path / _PLAN)
    with folder.claimed():
        write_atomically(folder.path / _PLAN, plan.model_dump_json(indent=2).encode())
        write_atomically(folder.path / _SUMMARY_DUE, b"")
        result = SweepResult(folder.path, trials, _run_trials(trials, folder.path, workers, threads, address, progress))
        _write_summary(result)
        mark_finished(folder.path / _SUMMARY_DUE)
    return result


def _stored_plan(folder: Path) -> SweepConfig | None:
    try:
        return SweepConfig.model_validate_json((folder / _PLAN).read_bytes())
    except (OSError, ValueError):
        return None


def _is_finished(folder: Path, trials: list[Trial]) -> bool:
    trained = all(_spent(trial, folder / trial.folder / _TRIAL_RESULT) == 1 for trial in trials)
    return trained and not (folder / _SUMMARY_DUE).exists()


def _spent(trial: Trial, record: Path) -> float:
    """The share of the trial's budget that its ``run.json`` or ``trial.json`` accounts for; 0 without one."""
    try:
        clock = _CLOCK.validate_json(record.read_bytes())
    except (OSError, ValueError):
        return 0
    return Budget(trial.config.minutes, trial.config.decisions).spent(clock)


def _run_trials(
    trials: list[Trial], folder: Path, workers: int, threads: int, address: str | None, progress: Progress | None
) -> list[dict[str, Any] | Failure]:
    outcomes: dict[int, dict[str, Any] | Failure] = {}

    def report() -> None:
        if progress:
            under_way = (trial for index, trial in enumerate(trials) if index not in outcomes)
            trained = sum(_spent(trial, folder / trial.folder / RECORD_NAME) for trial in under_way)
            progress((len(outcomes) + trained) / len(trials))

    jobs = [partial(_run_trial, trial, folder.resolve() / trial.folder) for trial in trials]
    # A numbered device is the user's own choice, but a Ray task that asks for no GPU is shown none.
    any_gpu = ("auto", "cuda", "cuda:0") if address else ("auto", "cuda")
    gpu_jobs = {index for index, trial in enumerate(trials) if trial.config.device in any_gpu}
    with closing(run_jobs(jobs, workers, threads, address, gpu_jobs, report)) as ended:
        for index, outcome in ended:
            outcomes[index] = outcome
            report()
    return [outcomes[index] for index in range(len(trials))]


def _run_trial(trial: Trial, path: Path) -> dict[str, Any]:
    """Start it, go on with it, or read its result: whichever its folder calls for."""
    done = path / _TRIAL_RESULT
    if _spent(trial, done) < 1:
        if started := RunFolder(path).config.exists():
            RunFolder(path).refuse_unnamed_code(read_config(trial.config))
        run = train(trial.config, out=path, resume=started)
        if reason := unfinished(path):  # a signal stopped it, and some handler kept the process alive
            raise EuchreError(reason)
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
            {"setting": each["setting"], **row, "seeds": len(each["runs"]), "failed": len(each["failed"])}
            for each, curve in zip(settings, curves, strict=True)
            for row in curve
        ]
        write_atomically(folder / "curves.csv", csv_text(points).encode())
        drawn = {label_of(each): curve for each, curve in zip(settings[:_CURVES_DRAWN], curves, strict=False)}
        write_atomically(folder / "curves.png", draw_curves(drawn, result.baseline))


def label_of(setting: Mapping[str, Any]) -> str:
    label = f"{setting['setting']}: " + ", ".join(f"{key}={value}" for key, value in setting["values"].items())
    if failed := len(setting["failed"]):
        label += f" ({failed} of {failed + len(setting['runs'])} seeds failed)"
    return label
