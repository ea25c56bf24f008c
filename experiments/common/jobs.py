"""Running independent jobs in processes of their own: on this machine, or on a Ray cluster."""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from subprocess import PIPE
from typing import Any

from euchre_env.errors import EuchreError, user_traceback

_RETRIES = 3  # of a job whose Ray worker died
_GRACE_SECONDS = 0.5  # for a stopped job to save a checkpoint
_POLL_SECONDS = 2.0
_UNSENDABLE = "it cannot be sent to another process: put your function in a file, and name it as file.py:name"

Job = Callable[[], Any]  # it must pickle, as a `functools.partial` of an importable function does
Results = Generator[tuple[int, Any], None, None]


@dataclass(frozen=True)
class Failure:
    """What stands for the result of a job that raised, or whose process died."""

    summary: str
    traceback: str = ""

    @property
    def message(self) -> str:
        return f"{self.summary}\n{self.traceback}".rstrip()


def run_jobs(
    jobs: Sequence[Job],
    workers: int,
    threads: int,
    address: str | None,
    gpu_jobs: Collection[int] = (),
    poll: Callable[[], None] = lambda: None,
) -> Results:
    """Each job's index and result, as it ends. Closing the generator stops the rest.

    With an ``address``, the cluster's size replaces ``workers``. The jobs whose indices are in ``gpu_jobs`` are spread
    over the GPUs, if there are any, and see one each. ``poll`` is called every few seconds in which no job ends.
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
    """As ``CUDA_VISIBLE_DEVICES`` names them, so that a choice made by the user or a scheduler holds."""
    import torch

    count, chosen = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return [name.strip() for name in chosen.split(",")][:count] if chosen else [str(gpu) for gpu in range(count)]


def _on_this_machine(
    jobs: Sequence[Job], workers: int, threads: int, gpu_jobs: Collection[int], poll: Callable[[], None]
) -> Results:
    # A process pool would lose every job with one dead worker, and would import the user's script again.
    # A worker imports from where this process does. Without -P, a random.py in the working folder would run.
    command = [sys.executable, "-P", "-m", __name__]
    variables = os.environ | {"OMP_NUM_THREADS": str(threads), "PYTHONPATH": os.pathsep.join(sys.path)}
    gpus = _visible_gpus() if gpu_jobs else []
    children: dict[subprocess.Popen[bytes], str | None] = {}  # each with its GPU
    starting, stopped = threading.Lock(), False

    def run(job: Job, wants_gpu: bool) -> Any:
        try:
            request = pickle.dumps(job)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            return Failure(f"{_UNSENDABLE} ({error})")
        with starting:
            if stopped:
                return None
            load = Counter(gpu for child, gpu in children.items() if child.returncode is None)
            gpu = min(gpus, key=load.__getitem__) if wants_gpu and gpus else None
            own = {"CUDA_VISIBLE_DEVICES": gpu} if gpu else {}
            child = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, env=variables | own)
            children[child] = gpu
        answer = b""
        with suppress(OSError), child:  # it may die before it has read its job
            assert child.stdin
            assert child.stdout
            pickle.dump(request, child.stdin)
            child.stdin.flush()
            answer = child.stdout.read()
            child.wait()  # before its input is closed
        if child.returncode or not answer:
            return Failure(f"its process ended with status {child.returncode}")
        return pickle.loads(answer)

    with ThreadPoolExecutor(workers) as pool:
        waiting: dict[Future[Any], int] = {}
        try:
            for index, job in enumerate(jobs):
                waiting[pool.submit(run, job, index in gpu_jobs)] = index
            while waiting:
                ended = wait(waiting, _POLL_SECONDS, FIRST_COMPLETED).done
                for future in ended:
                    yield waiting.pop(future), future.result()
                if not ended:
                    poll()
        finally:
            with starting:
                stopped = True
            for child in children:
                child.terminate()
            try:
                wait(waiting, _GRACE_SECONDS)
            finally:
                for child in children:
                    child.kill()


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
    """The most of a GPU that a task can ask for, and still let as many run at once as the cluster has cores for.

    Ray fills one GPU before it starts on the next, so a smaller share would leave some idle.
    """
    if not (gpus := resources.get("GPU")):
        return 0
    at_once = min(tasks, resources.get("CPU", 0) // threads)
    return 1 / max(math.ceil(at_once / gpus), 1)


def _work() -> None:
    """The child's side: a job on standard input, and its result on standard output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops every job
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the job prints stays out of the answer
    request = pickle.load(sys.stdin.buffer)  # still bytes: opening the job takes seconds of imports
    # On Windows, importing NumPy or SciPy hangs while a thread reads standard input, so move the pipe off it.
    from_parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # The pipe ends only when the parent has died, and an orphan would keep its run's folder locked.
    threading.Thread(target=lambda: os.read(from_parent, 1) or os._exit(1), daemon=True).start()
    try:
        job = pickle.loads(request)
    except (AttributeError, ImportError) as error:
        job = partial(Failure, f"{_UNSENDABLE} ({error})")
    with answers:
        pickle.dump(_attempt(job, "."), answers)


if __name__ == "__main__":
    from euchre_env.experiments.common import jobs  # so that a Failure pickles under its importable name

    with suppress(EOFError, BrokenPipeError):  # the parent has died
        jobs._work()
