"""Running independent jobs in worker processes: with loky on this machine, or on a Ray cluster."""

import math
import os
import re
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from multiprocessing.connection import Connection, Pipe
from pickle import PicklingError
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.backend.spawn import get_preparation_data
from loky.process_executor import TerminatedWorkerError

from euchre_env.errors import EuchreError, user_traceback

_RETRIES = 3  # for a job whose Ray worker died
_GRACE_SECONDS = 0.5  # for a stopped job to save a checkpoint
_POLL_SECONDS = 2.0
_UNSENDABLE = "it cannot be sent to another process: put your function in a file, and name it as file.py:name"

Job = Callable[[], Any]  # it must be picklable by cloudpickle
Results = Generator[tuple[int, Any], None, None]


@dataclass(frozen=True)
class Failure:
    """The result of a job that raised an exception, or whose process died."""

    summary: str
    traceback: str = ""

    @property
    def message(self) -> str:
        """The summary, followed by any traceback."""
        return f"{self.summary}\n{self.traceback}".rstrip()


def run_jobs(
    jobs: Sequence[Job],
    workers: int,
    threads: int,
    address: str | None,
    gpu_jobs: Collection[int] = (),
    poll: Callable[[], None] = lambda: None,
) -> Results:
    """Run each job in a new process, and yield its index and its result or `Failure` as it ends.

    Closing the generator stops the remaining jobs.

    Parameters
    ----------
    jobs
        Functions of no arguments.
    workers
        How many jobs run at once on this machine. On a cluster, its size decides that instead.
    threads
        The cores for each job.
    address
        The address of a running Ray cluster, or None for this machine.
    gpu_jobs
        The indices of the jobs that can use a GPU. They are spread over any GPUs, and each sees one.
    poll
        Called every few seconds while no job ends.
    """
    if address:
        return _on_ray(jobs, threads, address, gpu_jobs, poll)
    return _on_this_machine(jobs, workers, threads, gpu_jobs, poll)


def _attempt(job: Job, folder: str) -> Any:
    try:
        os.chdir(folder)  # specs and configs hold relative paths
        return job()
    except EuchreError as error:
        return Failure(str(error), user_traceback(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _visible_gpus() -> list[str]:
    """Return the GPUs by their names in ``CUDA_VISIBLE_DEVICES``, to respect a user's or a scheduler's choice."""
    import torch

    count, chosen = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return [name.strip() for name in chosen.split(",")][:count] if chosen else [str(gpu) for gpu in range(count)]


def _on_this_machine(
    jobs: Sequence[Job], workers: int, threads: int, gpu_jobs: Collection[int], poll: Callable[[], None]
) -> Results:
    # PYTHONSAFEPATH keeps the working folder off sys.path, where a random.py would shadow the standard library's.
    variables = {"PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": str(threads)}
    # Start loky's resource-tracker processes now. They ignore an executor's `env`, but they need PYTHONSAFEPATH too,
    # and they would print warnings about leaked semaphores after a kill -9.
    with _environment(variables | {"PYTHONWARNINGS": "ignore"}):
        get_preparation_data("worker", init_main_module=False)
    gpus = _visible_gpus() if gpu_jobs else []
    gpu_of_job: dict[int, str] = {}  # for the running jobs
    choosing = threading.Lock()
    workers_end, parents_end = Pipe(duplex=False)

    def run(index: int) -> Any:
        with choosing:
            if gpus and index in gpu_jobs:
                gpu_of_job[index] = min(gpus, key=list(gpu_of_job.values()).count)
        own = {"CUDA_VISIBLE_DEVICES": gpu_of_job[index]} if index in gpu_of_job else {}
        try:
            return _in_a_worker(jobs[index], variables | own, workers_end)
        finally:
            gpu_of_job.pop(index, None)

    with workers_end, ThreadPoolExecutor(workers) as pool, parents_end:  # closing `parents_end` stops the workers
        try:
            waiting = {pool.submit(run, index): index for index in range(len(jobs))}
            while waiting:
                ended = wait(waiting, _POLL_SECONDS, FIRST_COMPLETED).done
                for future in ended:
                    yield waiting.pop(future), future.result()
                if not ended:
                    poll()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Set environment variables for the length of the block."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _in_a_worker(job: Job, variables: dict[str, str], pipe: Connection) -> Any:
    """Run the job in an executor of its own, since a worker that dies fails every job of its executor.

    Unlike the standard library's executor, loky's does not run the user's script again in the worker.
    """
    with ProcessPoolExecutor(1, env=variables, initializer=_set_up_worker, initargs=(pipe,)) as executor:
        try:
            return executor.submit(_attempt, job, ".").result()
        except TerminatedWorkerError as error:
            status = re.search(r"\((-?\d+)\)}", str(error))  # loky gives it only in the text, and not on Windows
            return Failure(f"its process ended with status {status[1]}" if status else "its process died")
        except SystemExit as error:  # loky raises it again here, where it would end the whole command
            return Failure(f"it called sys.exit({error.code!r})")
        except (PicklingError, BrokenProcessPool) as error:
            return Failure(f"{_UNSENDABLE} ({error})")


def _set_up_worker(pipe: Connection) -> None:
    """Make this worker exit when the parent closes its end of the pipe, or dies."""

    def exit_with_parent() -> None:
        with suppress(EOFError):
            pipe.recv_bytes()  # nothing is ever sent
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops every job
    os.dup2(2, 1)  # send what the job prints to standard error, away from the command's own output


def _on_ray(
    jobs: Sequence[Job], threads: int, address: str, gpu_jobs: Collection[int], poll: Callable[[], None]
) -> Results:
    if find_spec("ray") is None:
        raise EuchreError('a cluster address needs Ray. In a clone: pip install ".[ray]"')
    if address == "local":  # Ray would start a cluster that listens to the network and reports its usage
        raise EuchreError("the address must be that of a running Ray cluster; leave it out to run on this machine")
    import ray

    # A process has one connection to Ray. If the user has opened it, it stays open.
    with nullcontext() if ray.is_initialized() else ray.init(address, log_to_driver=False):
        task = ray.remote(num_cpus=threads, max_retries=_RETRIES, max_calls=1)(_attempt)
        share, folder = _gpu_share(ray.cluster_resources(), len(gpu_jobs), threads), os.getcwd()  # noqa: PTH109
        waiting: dict[Any, int] = {}
        try:
            for index, job in enumerate(jobs):
                waiting[task.options(num_gpus=share if index in gpu_jobs else 0).remote(job, folder)] = index
            while waiting:
                ended, _ = ray.wait(list(waiting), timeout=_POLL_SECONDS)
                for reference in ended:
                    try:
                        result = ray.get(reference)
                    except ray.exceptions.RayError as error:
                        result = Failure(f"its Ray worker was lost: {type(error).__name__}")
                    yield waiting.pop(reference), result
                if not ended:
                    poll()
        finally:
            for reference in waiting:
                ray.cancel(reference, force=True)


def _gpu_share(resources: dict[str, float], tasks: int, threads: int) -> float:
    """Return the largest fraction of a GPU per task that still lets as many tasks run as the cluster has cores for.

    Ray fills one GPU before it starts on the next, so a smaller fraction would leave some GPUs idle.
    """
    if not (gpus := resources.get("GPU")):
        return 0
    at_once = min(tasks, resources.get("CPU", 0) // threads)
    return 1 / max(math.ceil(at_once / gpus), 1)
