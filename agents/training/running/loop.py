"""`Loop`: training until the budget is spent, with the evaluations, logs and checkpoints along the way."""

import signal
import time
from collections.abc import Callable, Mapping

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.matches import match
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.agents.exact.exploiting import exploitability
from euchre_env.agents.nn.mlp import torch_threads
from euchre_env.agents.training.distributed.leader import Leader
from euchre_env.agents.training.running.folder import RunFolder
from euchre_env.agents.training.running.interrupts import deferred_signals
from euchre_env.agents.training.running.result import TrainResult
from euchre_env.envs.batch import Purpose
from euchre_env.errors import EuchreError
from euchre_env.util.threads import thread_count

_LOG_SECONDS = 1.0


class Loop:
    """The loop around a `Trainer`: its budget, logs, evaluations and checkpoints."""

    def __init__(
        self,
        trainer: Leader,
        folder: RunFolder,
        baselines: Mapping[str, Agent],
        progress: Callable[[TrainResult], None] | None,
    ) -> None:
        self.trainer, self.folder, self.baselines, self.progress = trainer, folder, baselines, progress
        self.config, self.clock = trainer.config, trainer.learner.clock
        self.result = TrainResult(folder.path, self.config, self.clock, algorithm=trainer.code)
        self.threads = thread_count(self.config.threads)  # the other processes are idle during an evaluation
        self.metrics: dict[str, float] = {}  # since the last measured iteration, for the last point of the logs
        self.origin = 0.0  # the time at which training would have begun, had it never paused

    def finish(self) -> TrainResult:
        """Train for what is left of the budget, and make the final report."""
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
            with deferred_signals() as signals, torch_threads(self.trainer.threads):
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
            is_due = clock.seconds >= self.logged + _LOG_SECONDS
            metrics = self.trainer.iterate(measure=is_due)
            self.metrics = metrics if is_due else self.metrics | metrics
            if self.trainer.signal and not signals:
                signals.append(self.trainer.signal)
            clock.seconds = time.perf_counter() - self.origin
            if is_due or self.result.done == 1:
                self.logged = clock.seconds
                self.board.scalars(self.metrics | {"charts/seconds": clock.seconds}, clock.decisions)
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
                side, baseline, deals=deals, rules=baseline.rules, purpose=purpose, threads=self.threads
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
            value = exploitability(agent, agent.rules, threads=self.threads).exploitability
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
        self.folder.write_record(
            self.result.to_dict() | hardware | {"threads": self.threads, "processes": self.trainer.processes.count}
        )
