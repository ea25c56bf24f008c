"""`train`: starting or resuming a run."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from euchre_env.agents.built_ins import BUILT_INS
from euchre_env.agents.composed import ROLES
from euchre_env.agents.exact.exploiting import require_exploitable
from euchre_env.agents.nn.mlp import torch_threads
from euchre_env.agents.specs import load, weights_of
from euchre_env.agents.training.config import BUDGETS, CONFIG_FORMAT, TrainConfig, flattened
from euchre_env.agents.training.distributed.follower import follow
from euchre_env.agents.training.distributed.launch import processes_to_start, started_processes, torchrun_processes
from euchre_env.agents.training.distributed.leader import Leader
from euchre_env.agents.training.distributed.processes import Processes
from euchre_env.agents.training.own_algorithms import import_algorithm, with_every_option
from euchre_env.agents.training.resolve import ConfigLike, asked_keys, is_stored, read_config, resolve
from euchre_env.agents.training.running.folder import RunFolder
from euchre_env.agents.training.running.loop import Loop
from euchre_env.agents.training.running.result import TrainResult
from euchre_env.agents.user_code.agent import Code, import_named
from euchre_env.errors import EuchreError
from euchre_env.util.files import user_path
from euchre_env.util.threads import thread_count
from euchre_env.util.torchrun import torchrun_rank

_HARDWARE = ("device", "precision", "threads", "processes", "checkpoint_seconds")
_FREE_ON_RESUME = (*BUDGETS, *_HARDWARE, "evaluation")


def train(
    config: ConfigLike = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: Callable[[TrainResult], None] | None = None,
    **overrides: Any,
) -> TrainResult:
    """Train an agent by self-play, then measure it against the baselines on held-out deals.

    The budget covers the whole run, including any part before it was resumed. Ctrl-C and SIGTERM take effect after a
    checkpoint has been saved. Under ``torchrun``, every process makes the same call, and together they train one run.

    Parameters
    ----------
    config
        A TOML file, the name of a config that ships with the package, or a mapping of keys (see docs/training.md).
    out
        The run folder; by default a new one under ``runs``. If it holds an interrupted run of the same config, that run
        continues from its checkpoint.
    resume
        Continue the run in ``out`` with its stored config. Only the budget, the hardware and the evaluation may change.
    progress
        Called with the `TrainResult` after each iteration.
    **overrides
        Keys that override the config, such as ``minutes=1``, ``rules="classic"`` or ``ppo={"clip": 0.1}``.

    Returns
    -------
    TrainResult
        The run, with the trained agent's spec and its strength against each baseline.

    Raises
    ------
    EuchreError
        If a key is unknown, invalid or would have no effect; if ``out`` is in use or holds something else; if a file
        cannot be written; if the loss or the weights stop being finite; or if one of the run's processes is lost.
    """
    if overrides.get("format", CONFIG_FORMAT) != CONFIG_FORMAT:
        raise EuchreError("format is the version of a config file, and cannot be overridden: set the keys themselves")
    asked = [read_config(config), overrides]
    if resume and out is None:
        raise EuchreError("say which run to resume, with --out")
    processes = _torchrun_processes(asked, resume)
    if processes.rank:
        path, resolved, clock = follow(processes)
        return TrainResult(Path(path), resolved, clock, rank=processes.rank)
    with processes.sharing_failure():
        return _lead(asked, None if out is None else RunFolder(out), resume, progress, processes)


def _given_keys(asked: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the last value that any layer gives each dotted key."""
    return {key: value for layer in asked for key, value in flattened(layer).items() if value is not None}


def _torchrun_processes(asked: list[dict[str, Any]], resume: bool) -> Processes:
    """Join any processes that ``torchrun`` has started, and check that all of them ask for the same run."""
    given = _given_keys(asked)
    if torchrun_rank() is None or str(given.get("processes")) == "1":
        return Processes()
    processes = torchrun_processes()
    if str(given.get("processes", processes.count)) != str(processes.count):
        raise EuchreError(f"processes={given['processes']}, but torchrun has started {processes.count}")
    keys = sorted((key, str(value)) for key, value in given.items() if key not in _HARDWARE)
    if processes.roll_call(f"train {keys} {resume}") is None:
        raise EuchreError(
            "under torchrun the processes train one run together, but they were given different configs: "
            "for a separate run in each process, set processes=1"
        )
    return processes


def _lead(
    asked: list[dict[str, Any]],
    folder: RunFolder | None,
    resume: bool,
    progress: Callable[[TrainResult], None] | None,
    joined: Processes,
) -> TrainResult:
    """Do the work of `train` as rank 0, which starts other processes itself unless it has ``joined`` some."""
    resolved, code = _resumed_config(folder, asked) if resume and folder else _with_algorithm(_new_config(asked))
    resuming = resume or (folder is not None and _is_interrupted_run(folder, resolved))
    threads = thread_count(resolved.threads)
    count = joined.count if joined.count > 1 else processes_to_start(resolved)
    if resolved.tables < count:
        raise EuchreError(f"tables={resolved.tables} is too few for {count} processes to share")
    connected = nullcontext(joined) if joined.count > 1 else started_processes(count)
    with torch_threads(threads), connected as processes:
        trainer = Leader(resolved, code, processes)  # first, so that a bad config fails before anything is written
        if not resume:
            trainer.refuse_unused(asked_keys(*asked))
        baselines = {spec: load(spec, resolved.games[0], 0, threads) for spec in resolved.evaluation.against}
        if resolved.evaluation.exploitability:
            require_exploitable(trainer.side()[0])
        if not resuming:
            trainer.start_from_init()

        folder = folder or RunFolder.fresh()
        with folder.claimed():
            if not resuming:
                folder.require_unused()
            elif (clock := folder.restore(trainer)) is None:
                trainer.start_from_init()
            else:
                trainer.set_clock(clock)
            folder.trust_code(resolved, trainer.weights().frozen)
            folder.write_config(resolved)
            with folder.under_way():
                result = Loop(trainer, folder, baselines, progress).finish()
        trainer.dismiss(folder.path)
    return result


def _with_algorithm(config: TrainConfig) -> tuple[TrainConfig, Code | None]:
    """Import any algorithm of the user's own. Return the config with all of its options, and its code."""
    code = import_algorithm(config.algorithm)
    return with_every_option(config, code), code


def _new_config(asked: list[dict[str, Any]]) -> TrainConfig:
    """Resolve a new run's config. With ``init``, the network keys and any frozen agent default to those weights'."""
    given = _given_keys(asked)
    if "init" not in given:
        return resolve(*asked)
    # Resolve only enough to load the weights. The other keys are validated below, together with the inherited ones.
    start = resolve({key: given.get(key) for key in ("format", "init", "network.code")})
    init, code = str(start.init), start.network.code
    initial = weights_of(init, import_named(code) if code else None)
    inherited = flattened({"network": initial.policy.architecture.model_dump()})
    sets_frozen = any(is_stored(layer) or f"frozen.{role}" in flattened(layer) for layer in asked for role in ROLES)
    if initial.frozen and not sets_frozen:
        spec = initial.frozen.part.spec or ""
        if spec.lower() not in BUILT_INS:  # the frozen agent is stored in the weights file, so name that
            path = user_path(init).absolute()
            spec = f"{code}:weights={path}" if code else str(path)
        inherited[f"frozen.{initial.frozen.role}"] = spec
    return resolve(*asked, stored=[inherited])


def _is_interrupted_run(folder: RunFolder, config: TrainConfig) -> bool:
    """Return True if the folder holds an unfinished run of this config, False if it is unused, and otherwise raise."""
    if not folder.config.is_file():
        folder.require_unused()
        return False
    if not is_stored(stored := read_config(folder.config)):  # the user's own config.toml, which a run would overwrite
        raise EuchreError(f"{folder.path} is not an empty folder: name a new one for the run")
    if change := _first_change(resolve(stored=[stored]), config, _HARDWARE):
        remedy = "name a new folder, or add --resume to continue that run"
        raise EuchreError(f"{folder.path} already holds a run, with {change[0]}={change[1]!r}: {remedy}")
    if folder.is_finished():
        remedy = "name a new folder, or add --resume to see its report"
        raise EuchreError(f"{folder.path} already holds a run of this config, finished: {remedy}")
    return True


def _resumed_config(folder: RunFolder, asked: list[dict[str, Any]]) -> tuple[TrainConfig, Code | None]:
    if not folder.config.is_file():
        raise EuchreError(f"there is no run to resume in {folder.path}")
    folder.refuse_unnamed_code(*asked)
    stored = read_config(folder.config)
    (resolved, code), before = _with_algorithm(resolve(*asked, stored=[stored])), resolve(stored=[stored])
    # An option that was added to the algorithm's file since the run started takes its default.
    if change := _first_change(with_every_option(before, code), resolved, _FREE_ON_RESUME):
        key, was, now = change
        raise EuchreError(f"{folder.path} was started with {key}={was!r}, and cannot resume with {now!r}")
    return resolved, code


def _first_change(before: TrainConfig, after: TrainConfig, free: tuple[str, ...]) -> tuple[str, Any, Any] | None:
    """Return the first key that differs, and its two values, ignoring the keys and groups in ``free``."""
    was, now = flattened(before.model_dump()), flattened(after.model_dump())
    changed = (key for key in now if now[key] != was.get(key) and key.partition(".")[0] not in free)
    return next(((key, was.get(key), now[key]) for key in changed), None)
