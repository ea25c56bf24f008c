"""Connecting the processes of a run: those that ``torchrun`` has started, or some that this process starts."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import torch.distributed as dist

from euchre_env.agents.nn.mlp import pick_device
from euchre_env.agents.training.config import ALGORITHMS, TrainConfig
from euchre_env.agents.training.distributed.processes import Processes
from euchre_env.agents.user_code.trust import names_code
from euchre_env.errors import EuchreError
from euchre_env.util.threads import thread_count
from euchre_env.util.torchrun import torchrun_rank

READY = b"ready\n"  # what a started process prints once it is about to connect
# The fewest tables for each process that a run starts by itself. With fewer, Python's own overhead takes over.
_FEWEST_TABLES = {"cpu": 512, "cuda": 4096}
# The other processes wait while rank 0 evaluates. One that is killed is noticed at once, as its connections close.
_TIMEOUT = timedelta(hours=6)


def torchrun_processes() -> Processes:
    """Join the default process group: gloo for tensors on the CPU, and NCCL for those on GPUs."""
    if not dist.is_initialized():
        has_gpus = pick_device("auto").type == "cuda" and dist.is_nccl_available()
        if has_gpus:  # so that a plain "cuda" means a GPU of this process's own
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        # NCCL refuses to let two processes share a GPU, and gloo does not.
        uses_nccl = has_gpus and _on_this_machine() <= torch.cuda.device_count()
        try:
            dist.init_process_group("cpu:gloo,cuda:nccl" if uses_nccl else "gloo", timeout=_TIMEOUT)
        except RuntimeError as error:
            remedy = "set GLOO_SOCKET_IFNAME to the network interface that joins the machines"
            raise EuchreError(f"the processes cannot connect: {remedy} ({str(error).splitlines()[0]})") from None
    return Processes(dist.group.WORLD)


def thread_share(config: TrainConfig, processes: Processes) -> int:
    """Return the threads for each process. The ``threads`` key is for a whole machine."""
    neighbours = processes.count if torchrun_rank() is None else _on_this_machine()
    return max(thread_count(config.threads) // neighbours, 1)


def _on_this_machine() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", "1"))


def processes_to_start(config: TrainConfig) -> int:
    """Return how many processes a run should have if it is not joining those of ``torchrun``.

    Processes beat threads, which wait for each other at every turn. On a GPU, one's network runs while the others'
    engines do. But unless the config says, a user's code gets one process, since it may count on seeing every table.
    """
    if torchrun_rank() is not None:
        return 1
    if config.processes:
        return config.processes
    specs = (config.network.code, config.reward, *(spec for _, spec in config.frozen))
    is_built_in = config.algorithm in ALGORITHMS and not any(spec and names_code(spec) for spec in specs)
    fewest_tables = _FEWEST_TABLES.get(pick_device(config.device).type)
    if not (is_built_in and fewest_tables and dist.is_available()):
        return 1
    threads = thread_count(config.threads)
    most = max(min(threads, config.tables // fewest_tables), 1)
    return max(range(1, most + 1), key=lambda count: (threads // count * count, count))  # leaving fewest threads idle


@contextmanager
def started_processes(count: int) -> Iterator[Processes]:
    """Start ranks 1 to ``count - 1``, which run `follower.py`, and end them after the block."""
    if count == 1:
        yield Processes()
        return
    with TemporaryDirectory() as folder, ExitStack() as stack:
        store, followers = str(Path(folder, "store")), []
        for rank in range(1, count):
            module = f"{__package__}.follower"
            follower = subprocess.Popen(
                [sys.executable, "-P", "-m", module, store, str(rank), str(count)],
                stdin=subprocess.PIPE,  # it ends when this closes, however this process has ended
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is for rank 0
            )
            followers.append(stack.enter_context(follower))
            stack.callback(follower.kill)
        if not all(each.stdout and READY in iter(each.stdout.readline, b"") for each in followers):
            raise EuchreError("a process of the run failed to start: with processes=1 the run needs no others")
        yield loopback_processes(store, 0, count)


def loopback_processes(store: str, rank: int, count: int) -> Processes:
    """Connect to the processes that name the same file. The group is private, and listens only on this machine."""
    gloo = dist.ProcessGroupGloo
    options = gloo._Options()  # type: ignore[attr-defined]
    options._devices, options._timeout = [gloo.create_device(hostname="127.0.0.1")], _TIMEOUT
    return Processes(gloo(dist.FileStore(store, count), rank, count, options))  # type: ignore[attr-defined]
