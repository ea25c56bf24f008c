"""What every process but rank 0 does: it obeys the orders that `Leader` sends. It never touches the run's folder."""

import gc
import json
import os
import signal
import sys
from threading import Thread

import safetensors.torch
from pydantic import TypeAdapter

from euchre_env.agents.nn.mlp import torch_threads
from euchre_env.agents.nn.tensor_files import tensor_bytes
from euchre_env.agents.run_status import Clock
from euchre_env.agents.training.config import TrainConfig
from euchre_env.agents.training.distributed.launch import READY, loopback_processes
from euchre_env.agents.training.distributed.leader import Order
from euchre_env.agents.training.distributed.processes import Processes
from euchre_env.agents.training.running.interrupts import deferred_signals
from euchre_env.agents.training.trainer import Trainer
from euchre_env.errors import EuchreError


def follow(processes: Processes) -> tuple[str, TrainConfig, Clock]:
    """Take part in a run until rank 0 ends it. Return its folder, its config and its clock."""
    with processes.sharing_failure():
        config = TrainConfig(**json.loads(processes.broadcast(None)))
        trainer = Trainer(config, processes=processes)
        signals: list[int] = []
        try:
            with torch_threads(trainer.threads), deferred_signals() as signals:
                while (order := processes.meet("order", 0, max(signals, default=0))[0][0]) != Order.END:
                    _obey(Order(order), trainer, processes)
                return os.fsdecode(processes.broadcast(None)), config, trainer.learner.clock
        finally:
            for number in signals:  # rank 0 has now saved a checkpoint, or gone
                signal.raise_signal(number)


def _obey(order: Order, trainer: Trainer, processes: Processes) -> None:
    match order:
        case Order.ITERATE:
            trainer.iterate(measure=False)
        case Order.START_FROM_INIT:
            trainer.start_from_init()
        case Order.RESTORE:
            trainer.restore(safetensors.torch.load(processes.broadcast(None)))
        case Order.SET_CLOCK:
            trainer.learner.clock = TypeAdapter(Clock).validate_json(processes.broadcast(None))
        case Order.CHECKPOINT:
            processes.gather(tensor_bytes(trainer.checkpoint()))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":  # started by `started_processes`
    Thread(target=_end_with_parent, daemon=True).start()
    gc.freeze()  # or the collector would scan the million objects of PyTorch and Numba, while the other processes wait
    os.write(sys.stdout.fileno(), b"\n" + READY)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads that pipe any more
    try:
        follow(loopback_processes(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
    except EuchreError:
        sys.exit(1)  # rank 0 reports it
