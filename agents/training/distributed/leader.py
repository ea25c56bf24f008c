"""`Leader`: rank 0's `Trainer`, which has the other processes do as it does. `follower.py` is the other end."""

import json
import os
from dataclasses import asdict
from enum import IntEnum
from pathlib import Path

import safetensors.torch
from torch import Tensor

from euchre_env.agents.nn.tensor_files import tensor_bytes
from euchre_env.agents.run_status import Clock
from euchre_env.agents.training.config import TrainConfig
from euchre_env.agents.training.distributed.checkpoints import joined
from euchre_env.agents.training.distributed.processes import Processes
from euchre_env.agents.training.trainer import Trainer
from euchre_env.agents.user_code.agent import Code


class Order(IntEnum):
    """What rank 0 tells the others to do next."""

    ITERATE, START_FROM_INIT, RESTORE, SET_CLOCK, CHECKPOINT, END = range(6)


class Leader(Trainer):
    """The trainer of rank 0, or of a run's only process.

    Attributes
    ----------
    signal
        The number of a signal that has asked another process to stop, or 0.
    """

    def __init__(self, config: TrainConfig, code: Code | None, processes: Processes) -> None:
        processes.broadcast(config.model_dump_json().encode())
        super().__init__(config, code, processes)
        self.signal = 0

    def _order(self, order: Order) -> None:
        self.signal = max(signal for _, signal in self.processes.meet("order", order, 0))

    def iterate(self, measure: bool = True) -> dict[str, float]:
        """Run an iteration in every process. The metrics are rank 0's, but the counts are totals."""
        self._order(Order.ITERATE)
        return super().iterate(measure)

    def start_from_init(self) -> None:
        """Load any ``init`` weights in every process."""
        super().start_from_init()
        self._order(Order.START_FROM_INIT)

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Set the state of every process from a `checkpoint`."""
        super().restore(tensors)
        if self.processes.count > 1:
            self._order(Order.RESTORE)
            self.processes.broadcast(tensor_bytes(tensors))

    def set_clock(self, clock: Clock) -> None:
        """Set the clock of every process."""
        self.learner.clock = clock
        self._order(Order.SET_CLOCK)
        self.processes.broadcast(json.dumps(asdict(clock)).encode())

    def checkpoint(self) -> dict[str, Tensor]:
        """Return the state of every process, by name."""
        if self.processes.count == 1:
            return super().checkpoint()
        self._order(Order.CHECKPOINT)
        gathered = self.processes.gather(tensor_bytes(super().checkpoint()))
        return joined([safetensors.torch.load(each) for each in gathered])

    def dismiss(self, folder: Path) -> None:
        """Let the other processes go, and tell them the run's folder."""
        self._order(Order.END)
        self.processes.broadcast(os.fsencode(folder))
