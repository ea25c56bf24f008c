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
from euchre_env.agents.run_status import RECORD_NAME, Budget, Clock, unfinished
from euchre_env.agents.toml_files import read_toml
from euchre_env.agents.training.folder import RunFolder
from euchre_env.agents.training.resolve import read_config
from euchre_env.agents.training.run import train
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.common.jobs import Failure, run_jobs
from euchre_env.experiments.report.csv import csv_text
from euchre_env.experiments.sweeps.curves import draw_curves, learning_curves
from euchre_env.experiments.sweeps.trials import SweepConfig, SweepTrial, require_distinct, trials_of
from euchre_env.util.files import PathLike, mark_finished, write_atomically
from euchre_env.util.threads import MAX_THREADS, thread_count
from euchre_env.util.types import Progress

_PLAN, _TRIAL_RESULT = "sweep.json", "trial.json"
_SUMMARY_DUE = ".summary.unfinished"  # a marker file, present from before the trials until the summary is written
_CLOCK = TypeAdapter(Clock)
_CURVES_DRAWN = 6  # the plot shows only the best settings; the tables have them all
_CURVE_FILES = {"seconds": "curves.csv", "decisions": "curves_by_decisions.csv"}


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
    """

    folder: Path
    trials: list[SweepTrial]
    outcomes: list[dict[str, Any] | Failure]

    @property
    def baseline(self) -> str:
        """The last agent in ``evaluation.against``. Settings are ranked by their points against it."""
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
            ``points_per_hand`` with its interval from ``low`` to ``high``, and ``error``.
        """
        blank = dict.fromkeys(("decisions", "seconds", "points_per_hand", "low", "high", "error"))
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
            ``points_per_hand``, and ``ci95``: a 95% interval over seeds and deals, or None with a single run.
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
        """Convert the result to JSON values, as ``euchre sweep --json`` prints it.

        Returns
        -------
        dict
            The folder, the baseline, the ranked ``settings``, the ``trials`` and the library versions.
        """
        fields = {"against": self.baseline, "purpose": "tuning", "settings": self.settings(), "trials": self.rows()}
        return {"folder": str(self.folder), **fields, **provenance()}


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

    Parameters
    ----------
    config
        A sweep's TOML file, the name of one that ships with the package, or a mapping of its keys.
    out
        The sweep's folder; by default a new one under ``runs``. An unfinished sweep of this config there is resumed.
    resume
        Require ``out`` to hold this sweep. If it is finished, its results are read and ranked again.
    rules
        Replaces the rules of the sweep's base config.
    workers
        How many trials run at once on this machine; by default enough to fill its cores.
    address
        The address of a running Ray cluster to run the trials on.
    progress
        Called with the fraction of the training that is done.

    Returns
    -------
    SweepResult
        The trials and their results. A trial that fails is recorded there, and does not stop the others.

    Raises
    ------
    EuchreError
        If the sweep or any trial's config is invalid, if two settings are the same config, or if ``out`` is in use or
        holds something else.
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

    # Compare the trials in order, since the same keys in another order would number the settings differently.
    before = trials_of(earlier, stored=True) if earlier else []
    resuming = [each.config for each in before] == [each.config for each in trials]
    if not resuming:
        require_distinct(plan, trials)
    folder = RunFolder.fresh() if out is None and not resume else RunFolder(out or ".")
    if resuming:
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


def _is_finished(folder: Path, trials: list[SweepTrial]) -> bool:
    trained = all(_spent(trial, folder / trial.folder / _TRIAL_RESULT) == 1 for trial in trials)
    return trained and not (folder / _SUMMARY_DUE).exists()


def _spent(trial: SweepTrial, record: Path) -> float:
    """Return the fraction of the trial's budget spent according to ``run.json`` or ``trial.json``; 0 if unreadable."""
    try:
        clock = _CLOCK.validate_json(record.read_bytes())
    except (OSError, ValueError):
        return 0
    return Budget(trial.config.minutes, trial.config.decisions).spent(clock)


def _run_trials(
    trials: list[SweepTrial], folder: Path, workers: int, threads: int, address: str | None, progress: Progress | None
) -> list[dict[str, Any] | Failure]:
    outcomes: dict[int, dict[str, Any] | Failure] = {}

    def report() -> None:
        if progress:
            under_way = (trial for index, trial in enumerate(trials) if index not in outcomes)
            trained = sum(_spent(trial, folder / trial.folder / RECORD_NAME) for trial in under_way)
            progress((len(outcomes) + trained) / len(trials))

    jobs = [partial(_run_trial, trial, folder.resolve() / trial.folder) for trial in trials]
    # A trial that names a GPU by number is not assigned one. On Ray, cuda:0 is, since a task sees only assigned GPUs.
    any_gpu = ("auto", "cuda", "cuda:0") if address else ("auto", "cuda")
    gpu_jobs = {index for index, trial in enumerate(trials) if trial.config.device in any_gpu}
    with closing(run_jobs(jobs, workers, threads, address, gpu_jobs, report)) as ended:
        for index, outcome in ended:
            outcomes[index] = outcome
            report()
    return [outcomes[index] for index in range(len(trials))]


def _run_trial(trial: SweepTrial, path: Path) -> dict[str, Any]:
    """Start or resume the trial unless its folder shows it finished, and return its result."""
    done = path / _TRIAL_RESULT
    if _spent(trial, done) < 1:
        if started := RunFolder(path).config.exists():
            RunFolder(path).refuse_unnamed_code(read_config(trial.config))
        run = train(trial.config, out=path, resume=started)
        if reason := unfinished(path):  # a signal stopped it, and some handler kept the process alive
            raise EuchreError(reason)
        # The sweep selects among runs, so it scores them on tuning deals, and the reporting deals stay held out.
        final = run.strength[trial.config.evaluation.against[-1]].contest
        plan = final.schedule
        points = match(
            final.a, final.b, deals=plan.units, rules=plan.rules, purpose="tuning", threads=plan.threads
        ).reward
        fields = {"decisions": run.decisions, "seconds": run.seconds, "points_per_hand": points.mean}
        write_atomically(
            done, json.dumps({"format": RESULT_FORMAT, **fields, "low": points.low, "high": points.high}).encode()
        )
    return {key: value for key, value in json.loads(done.read_bytes()).items() if key != "format"}


def _write_summary(result: SweepResult) -> None:
    folder, rows, settings = result.folder, result.rows(), result.settings()
    write_atomically(folder / "results.csv", csv_text(rows).encode())
    shutil.rmtree(folder / "hparams", ignore_errors=True)  # an earlier summary's, which is rewritten below
    with Board(folder / "hparams") as board:
        for trial, row in zip(result.trials, rows, strict=True):
            if not row["error"]:
                metrics = {"points_per_hand": row["points_per_hand"]}
                board.hparams(trial.folder, trial.values | {"seed": row["seed"]}, metrics)
    if settings:
        curves = [
            learning_curves([folder / run for run in each["runs"]], result.baseline, result.bounds) for each in settings
        ]
        for axis, name in _CURVE_FILES.items():
            points = [
                {"setting": each["setting"], **row, "seeds": len(each["runs"]), "failed": len(each["failed"])}
                for each, curve in zip(settings, curves, strict=True)
                for row in curve[axis]
            ]
            write_atomically(folder / name, csv_text(points).encode())
        drawn = {label_of(each): curve for each, curve in zip(settings[:_CURVES_DRAWN], curves, strict=False)}
        write_atomically(folder / "curves.png", draw_curves(drawn, result.baseline))


def label_of(setting: Mapping[str, Any]) -> str:
    """Return the name of one of `SweepResult.settings` in tables and legends, with the number of any failed seeds."""
    label = f"{setting['setting']}: " + ", ".join(f"{key}={value}" for key, value in setting["values"].items())
    if failed := len(setting["failed"]):
        label += f" ({failed} of {failed + len(setting['runs'])} seeds failed)"
    return label
