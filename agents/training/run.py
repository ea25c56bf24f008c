"""`train`: a whole run, from its config to its report."""

import os
import signal
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.board import Board
from euchre_env.agents.duplicate import RESULT_FORMAT, MatchResult, match
from euchre_env.agents.networks import torch_threads
from euchre_env.agents.policy import import_named
from euchre_env.agents.provenance import versions
from euchre_env.agents.specs import load, weights_of
from euchre_env.agents.training.config import BUDGETS, ConfigLike, TrainConfig, flattened, read_config, resolve
from euchre_env.agents.training.folder import RunFolder
from euchre_env.agents.training.interrupts import deferred_signals
from euchre_env.agents.training.status import Budget, Clock
from euchre_env.agents.training.trainer import Trainer
from euchre_env.batch import Purpose
from euchre_env.errors import EuchreError

_FREE_ON_RESUME = (*BUDGETS, "device", "precision", "threads", "checkpoint_seconds", "evaluation")
_LOG_SECONDS = 1.0


@dataclass
class TrainResult:
    """Where a run stands. A progress callback is given the same."""

    folder: Path
    config: TrainConfig
    clock: Clock
    strength: dict[str, MatchResult] = field(default_factory=dict)  # against each baseline

    @property
    def decisions(self) -> int:
        return self.clock.decisions

    @property
    def seconds(self) -> float:
        return self.clock.seconds

    @property
    def done(self) -> float:
        """The share of the budget that is spent."""
        return Budget(self.config.minutes, self.config.decisions).spent(self.clock)

    @property
    def agent(self) -> str:
        """A spec for the trained agent, with any frozen bidder or card player."""
        spec, frozen = str(self.folder.resolve()), self.config.frozen
        if self.config.network.code:
            spec = f"{self.config.network.code}:weights={spec}"
        return "+".join(filter(None, (frozen.bidder, spec, frozen.player)))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": RESULT_FORMAT,
            "agent": self.agent,
            "folder": str(self.folder),
            **asdict(self.clock),
            "seed": self.config.seed,
            "rules": list(self.config.rules),
            "strength": {name: result.to_dict() for name, result in self.strength.items()},
            "versions": versions(),
        }


def train(
    config: ConfigLike = None,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: Callable[[TrainResult], None] | None = None,
    **overrides: Any,
) -> TrainResult:
    """Train by self-play, then measure the agent against the baselines on deals that chose nothing.

    ``overrides`` go over the config: ``minutes=1``, ``rules="classic"``, ``ppo={"clip": 0.1}``. A
    budget counts the whole run, resumed or not. Ctrl-C and SIGTERM take effect after a checkpoint.
    """
    asked = [read_config(config), overrides]
    if resume and out is None:
        raise EuchreError("say which run to resume, with --out")
    if out is not None and not resume:
        RunFolder(out).require_unused()
    resolved = _resumed(RunFolder(out), asked) if resume and out is not None else _started(asked)
    trainer = Trainer(resolved)  # a mistake in the config shows here, before anything is written
    baselines = {spec: load(spec, resolved.games[0], 0, trainer.threads) for spec in resolved.evaluation.against}
    if not resume:
        trainer.start_from_init()

    folder = RunFolder.fresh() if out is None else RunFolder(out)
    with folder.claimed(), torch_threads(trainer.threads):
        if not resume:
            folder.require_unused()
        elif (clock := folder.restore(trainer)) is None:
            trainer.start_from_init()
        else:
            trainer.learner.clock = clock
        folder.write_config(resolved)
        return _Run(trainer, folder, baselines, progress).finish()


def _started(asked: list[dict[str, Any]]) -> TrainConfig:
    """A run that starts from weights has their network, unless it says otherwise."""
    resolved = resolve(*asked)
    if resolved.init is None:
        return resolved
    code = resolved.network.code
    theirs = weights_of(resolved.init, import_named(code) if code else None).policy.architecture
    return resolve({"network": theirs.model_dump(exclude={"code"})}, *asked)


def _resumed(folder: RunFolder, asked: list[dict[str, Any]]) -> TrainConfig:
    if not folder.config.is_file():
        raise EuchreError(f"there is no run to resume in {folder.path}")
    stored = read_config(folder.config)
    if folder.recorded_agent() != TrainResult(folder.path, resolve(stored), Clock()).agent:  # it was started elsewhere
        folder.refuse_unnamed_code(*asked)
    resolved = resolve(stored, *asked)
    was, now = (flattened(config.model_dump()) for config in (resolve(stored), resolved))
    for key in now:
        if now[key] != was[key] and key.partition(".")[0] not in _FREE_ON_RESUME:
            raise EuchreError(f"{folder.path} was started with {key}={was[key]!r}, and cannot resume with {now[key]!r}")
    return resolved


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
        self.result = TrainResult(folder.path, self.config, self.clock)

    def finish(self) -> TrainResult:
        with Board(self.folder.path, resume_at=self.clock.decisions + 1) as self.board:
            self.board.record("config", self.config.model_dump, self.clock.decisions)
            self._save()
            if self.result.done < 1:
                self._evaluate("tuning", self.config.evaluation.deals)  # also compiles, before the clock starts
                self._train()
            self._evaluate("tuning", self.config.evaluation.deals)  # the learning curve's last point
            self._evaluate("reporting", self.config.evaluation.final_deals)
            self._write_record()
        return self.result

    def _train(self) -> None:
        """Signals wait for a checkpoint, except during an evaluation, which may be slow."""
        self.origin, self.logged = time.perf_counter() - self.clock.seconds, -_LOG_SECONDS
        while self.result.done < 1:
            with deferred_signals() as signals:
                self._iterate(self.clock.seconds + self.config.evaluation.every_seconds, signals)
                self._save()
            for number in signals:
                signal.raise_signal(number)
            if signals:  # the caller's own handler took it
                return
            if self.result.done < 1:
                self._evaluate("tuning", self.config.evaluation.deals)

    def _iterate(self, until: float, signals: list[int]) -> None:
        clock, saved = self.clock, self.clock.seconds
        while self.result.done < 1 and clock.seconds < until and not signals:
            figures = self.trainer.iterate()
            clock.seconds = time.perf_counter() - self.origin
            if clock.seconds >= self.logged + _LOG_SECONDS or self.result.done == 1:
                self.logged = clock.seconds
                self.board.scalars(figures | {"charts/seconds": clock.seconds}, clock.decisions)
            if clock.seconds >= saved + self.config.checkpoint_seconds:
                saved = clock.seconds
                self._save()
            if self.progress:
                self.progress(self.result)

    def _evaluate(self, purpose: Purpose, deals: int) -> None:
        """Always in true points, and for every run on the same deals, so that runs can be compared."""
        side, group = self.trainer.side(), "strength" if purpose == "tuning" else "final"
        for name, baseline in self.baselines.items():
            result = self.result.strength[name] = match(
                side, baseline, deals=deals, rules=baseline.rules, purpose=purpose, threads=self.trainer.threads
            )
            self.board.estimate(f"{group}/{name}", result.reward, self.clock.decisions)
        self.board.scalars({f"{group}/seconds": self.clock.seconds}, self.clock.decisions)

    def _save(self) -> None:
        if not all(tensor.isfinite().all() for tensor in self.trainer.parameters()):
            raise EuchreError("some weights are no longer finite, so training stopped; the last checkpoint is kept")
        self.board.flush()
        self.folder.save(self.trainer, self.clock)
        self.trainer.learner.weights().save(self.folder.weights)
        self._write_record()

    def _write_record(self) -> None:
        learner = self.trainer.learner
        hardware = {"device": str(learner.device), "precision": str(learner.dtype), "threads": self.trainer.threads}
        self.folder.write_record(self.result.to_dict() | hardware)
