"""`train`: starting or resuming a run, and the loop that trains, evaluates and saves it."""

import os
import signal
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.built_ins import BUILT_INS
from euchre_env.agents.composed import ROLES
from euchre_env.agents.evaluation.matches import MatchResult, match
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.agents.exact.exploiting import exploitability, require_exploitable
from euchre_env.agents.nn.mlp import torch_threads
from euchre_env.agents.run_status import Budget, Clock
from euchre_env.agents.specs import load, weights_of
from euchre_env.agents.training.config import BUDGETS, CONFIG_FORMAT, TrainConfig, flattened
from euchre_env.agents.training.folder import RunFolder
from euchre_env.agents.training.interrupts import deferred_signals
from euchre_env.agents.training.own_algorithms import import_algorithm, with_every_option
from euchre_env.agents.training.resolve import ConfigLike, asked_keys, is_stored, read_config, resolve
from euchre_env.agents.training.trainer import Trainer
from euchre_env.agents.user_code.agent import Code, import_named
from euchre_env.agents.user_code.trust import names_code
from euchre_env.envs.batch import Purpose
from euchre_env.errors import EuchreError
from euchre_env.util.files import user_path
from euchre_env.util.threads import thread_count

_HARDWARE = ("device", "precision", "threads", "checkpoint_seconds")
_FREE_ON_RESUME = (*BUDGETS, *_HARDWARE, "evaluation")
_LOG_SECONDS = 1.0


@dataclass
class TrainResult:
    """The state of a training run. `train` returns it, and passes it to the progress callback along the way.

    Attributes
    ----------
    folder
        The run folder.
    config
        The run's complete config.
    clock
        The iterations, decisions, hands and seconds trained so far.
    strength
        The latest match against each baseline, by the baseline's spec.
    measured_at
        How many decisions the run had trained on when ``strength`` was measured.
    exploitability
        The exact exploitability at that time, by way of playing, if ``evaluation.exploitability`` asks for it.
    algorithm
        For a user's own algorithm, its class and the files that it has loaded.
    """

    folder: Path
    config: TrainConfig
    clock: Clock
    strength: dict[str, MatchResult] = field(default_factory=dict)
    measured_at: int = 0
    exploitability: dict[str, float] = field(default_factory=dict)
    algorithm: Code | None = None

    @property
    def decisions(self) -> int:
        """The number of decisions trained on so far."""
        return self.clock.decisions

    @property
    def seconds(self) -> float:
        """The training time so far."""
        return self.clock.seconds

    @property
    def done(self) -> float:
        """The fraction of the budget that is spent, from 0 to 1."""
        return Budget(self.config.minutes, self.config.decisions).spent(self.clock)

    @property
    def agent(self) -> str:
        """A spec for the trained agent. It names any user's code explicitly, so that it also loads for another user."""
        spec, frozen = str(self.folder.resolve()), self.config.frozen
        if self.config.network.code:
            spec = f"{self.config.network.code}:weights={spec}"
        bidder, player = (
            each if each and names_code(each) and "+" not in each else None for each in (frozen.bidder, frozen.player)
        )
        return "+".join(filter(None, (bidder, spec, player)))

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON values, as ``euchre train --json`` prints it.

        Returns
        -------
        dict
            The agent's spec, the folder, the clock, the matches against the baselines, the rules, seed and versions.
        """
        return {
            "agent": self.agent,
            "folder": str(self.folder),
            **asdict(self.clock),
            "strength": {name: result.to_dict() for name, result in self.strength.items()},
            **({"exploitability": self.exploitability} if self.exploitability else {}),
            "measured_at": self.measured_at,
            **({"algorithm_code": self.algorithm.files.describe()} if self.algorithm else {}),
            **provenance(self.config.rules, self.config.seed),
        }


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
    checkpoint has been saved.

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
        cannot be written; or if the loss or the weights stop being finite.
    """
    if overrides.get("format", CONFIG_FORMAT) != CONFIG_FORMAT:
        raise EuchreError("format is the version of a config file, and cannot be overridden: set the keys themselves")
    asked = [read_config(config), overrides]
    if resume and out is None:
        raise EuchreError("say which run to resume, with --out")
    folder = None if out is None else RunFolder(out)
    resolved, code = _resumed_config(folder, asked) if resume and folder else _with_algorithm(_new_config(asked))
    resuming = resume or (folder is not None and _is_interrupted_run(folder, resolved))
    with torch_threads(thread_count(resolved.threads)):
        trainer = Trainer(resolved, code)  # built first, so that a bad config fails before anything is written
        if not resume:
            trainer.refuse_unused(asked_keys(*asked))
        baselines = {spec: load(spec, resolved.games[0], 0, trainer.threads) for spec in resolved.evaluation.against}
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
                trainer.learner.clock = clock
            folder.trust_code(resolved, trainer.weights().frozen)
            folder.write_config(resolved)
            with folder.under_way():
                return _Run(trainer, folder, baselines, progress).finish()


def _with_algorithm(config: TrainConfig) -> tuple[TrainConfig, Code | None]:
    """Import any algorithm of the user's own. Return the config with all of its options, and its code."""
    code = import_algorithm(config.algorithm)
    return with_every_option(config, code), code


def _new_config(asked: list[dict[str, Any]]) -> TrainConfig:
    """Resolve a new run's config. With ``init``, the network keys and any frozen agent default to those weights'."""
    given = {key: value for layer in asked for key, value in flattened(layer).items() if value is not None}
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


class _Run:
    """The loop around a `Trainer`: its budget, logs, evaluations and checkpoints."""

    def __init__(
        self,
        trainer: Trainer,
        folder: RunFolder,
        baselines: Mapping[str, Agent],
        progress: Callable[[TrainResult], None] | None,
    ) -> None:
        self.trainer, self.folder, self.baselines, self.progress = trainer, folder, baselines, progress
        self.config, self.clock = trainer.config, trainer.learner.clock
        self.result = TrainResult(folder.path, self.config, self.clock, algorithm=trainer.code)
        self.origin = 0.0  # the time at which training would have begun, had it never paused

    def finish(self) -> TrainResult:
        with Board(self.folder.path, resume_at=self.clock.decisions + 1) as self.board:
            self.board.record("config", self.config.model_dump, self.clock.decisions)
            self._save_weights()  # not the record: a finished run keeps its report until there is a new one
            if has_budget := self.result.done < 1:
                self._write_record()
                self._evaluate("tuning", self.config.evaluation.deals)  # also triggers JIT compilation, untimed
                self._train()
            self._evaluate("tuning", self.config.evaluation.deals)  # the learning curve's last point
            self._evaluate("reporting", self.config.evaluation.final_deals)
            if has_budget and self.progress:
                self.progress(self.result)
            self._write_record()
        return self.result

    def _train(self) -> None:
        """Alternate training and evaluation until the budget is spent.

        A signal during training waits for a checkpoint. During an evaluation, which may be slow, it acts at once.
        """
        self.origin, self.logged = time.perf_counter() - self.clock.seconds, -_LOG_SECONDS
        while self.result.done < 1:
            with deferred_signals() as signals:
                self._iterate(signals)
                self._save()
            for number in signals:
                signal.raise_signal(number)
            if signals:  # still running, so the caller's own handler dealt with the signal
                return
            if self.result.done < 1:
                self._evaluate("tuning", self.config.evaluation.deals)

    def _iterate(self, signals: list[int]) -> None:
        """Train until the next evaluation is due.

        The interval is counted from the end of the last evaluation, or a slow baseline would leave no time to train.
        """
        clock, saved = self.clock, self.clock.seconds
        until = time.perf_counter() - self.origin + self.config.evaluation.every_seconds
        while self.result.done < 1 and clock.seconds < until and not signals:
            metrics = self.trainer.iterate()
            clock.seconds = time.perf_counter() - self.origin
            if clock.seconds >= self.logged + _LOG_SECONDS or self.result.done == 1:
                self.logged = clock.seconds
                self.board.scalars(metrics | {"charts/seconds": clock.seconds}, clock.decisions)
            if clock.seconds >= saved + self.config.checkpoint_seconds:
                saved = clock.seconds
                self._save()
            if self.progress and self.result.done < 1:  # `finish` makes the last call, with the final report
                self.progress(self.result)

    def _evaluate(self, purpose: Purpose, deals: int) -> None:
        """Play each baseline. Scores are unshaped points, and every run uses the same deals, so runs are comparable."""
        side, group = self.trainer.side(), "strength" if purpose == "tuning" else "final"
        for name, baseline in self.baselines.items():
            result = self.result.strength[name] = match(
                side, baseline, deals=deals, rules=baseline.rules, purpose=purpose, threads=self.trainer.threads
            )
            self.board.estimate(f"{group}/{name}", result.reward, self.clock.decisions)
        if not self.result.exploitability or self.result.measured_at != self.clock.decisions:
            self._measure_exploitability()
        self.result.measured_at = self.clock.decisions
        self.board.scalars({f"{group}/seconds": self.clock.seconds}, self.clock.decisions)

    def _measure_exploitability(self) -> None:
        """Log the exact exploitability. That may take longer than the training between, so the clock leaves it out."""
        for play in self.config.evaluation.exploited_plays:
            started, agent = time.perf_counter(), self.trainer.side(sample=play == "sampled")[0]
            value = exploitability(agent, agent.rules, threads=self.trainer.threads).exploitability
            self.result.exploitability[play] = value
            self.board.scalars({f"exploitability/{play}": value}, self.clock.decisions)
            self.origin += time.perf_counter() - started

    def _save(self) -> None:
        self._save_weights()
        self._write_record()

    def _save_weights(self) -> None:
        if not all(tensor.isfinite().all() for tensor in self.trainer.parameters()):
            raise EuchreError("some weights are no longer finite, so training stopped; the last checkpoint is kept")
        self.folder.save(self.trainer, self.clock)
        self.trainer.weights().save(self.folder.weights)

    def _write_record(self) -> None:
        learner = self.trainer.learner
        hardware = {"device": str(learner.device), "precision": str(learner.hardware.dtype)}
        self.folder.write_record(self.result.to_dict() | hardware | {"threads": self.trainer.threads})
