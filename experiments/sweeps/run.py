"""Sweeps: many training runs from one file."""

import json
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from euchre_env.agents.evaluation.matches import match
from euchre_env.agents.evaluation.provenance import RESULT_FORMAT
from euchre_env.agents.game_tree.tree import tree_of
from euchre_env.agents.run_status import RECORD_NAME, Budget, Clock, unfinished
from euchre_env.agents.toml_files import read_toml
from euchre_env.agents.training.resolve import read_config
from euchre_env.agents.training.running.folder import RunFolder
from euchre_env.agents.training.running.run import train
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.common.jobs import Failure, run_jobs
from euchre_env.experiments.sweeps.results import SweepResult, write_summary
from euchre_env.experiments.sweeps.trials import SweepConfig, SweepTrial, require_distinct, trials_of
from euchre_env.util.files import PathLike, mark_finished, write_atomically
from euchre_env.util.threads import MAX_THREADS, thread_count
from euchre_env.util.types import Progress

_PLAN, _TRIAL_RESULT = "sweep.json", "trial.json"
_SUMMARY_DUE = ".summary.unfinished"  # a marker file, present from before the trials until the summary is written
_CLOCK = TypeAdapter(Clock)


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
    """Train every setting with every seed, each in its own process, and rank the settings.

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
    if plan.rank_by == "exploitability" and not all(trial.config.evaluation.exploitability for trial in trials):
        raise EuchreError("a sweep that ranks by exploitability cannot switch evaluation.exploitability off")
    for game in {trial.config.games[0] for trial in trials if trial.config.evaluation.exploitability}:
        tree_of(game)  # refuses a game that is too large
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
        outcomes = _run_trials(trials, folder.path, workers, threads, address, progress)
        result = SweepResult(folder.path, trials, outcomes, plan.rank_by)
        write_summary(result)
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
        if plays := trial.config.evaluation.exploited_plays:
            fields["exploitability"] = run.exploitability[plays[-1]]
        write_atomically(
            done, json.dumps({"format": RESULT_FORMAT, **fields, "low": points.low, "high": points.high}).encode()
        )
    return {key: value for key, value in json.loads(done.read_bytes()).items() if key != "format"}
