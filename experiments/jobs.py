"""Running independent jobs in processes of their own: on this machine, or on a Ray cluster."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from subprocess import PIPE
from typing import Any

from euchre_env.errors import EuchreError

_RETRIES = 3  # of a job whose Ray worker died
_GRACE_SECONDS = 0.5  # for a stopped job to save a checkpoint
_UNSENDABLE = "it cannot be sent to another process: put your function in a file, and name it as file.py:name"

Job = Callable[[], Any]  # it must pickle, as a `functools.partial` of an importable function does
Results = Generator[tuple[int, Any], None, None]


@dataclass(frozen=True)
class Failure:
    """What stands for the result of a job that raised, or whose process died."""

    message: str


def run_jobs(jobs: Sequence[Job], workers: int, threads: int, address: str | None) -> Results:
    """Each job's index and result, as it ends. Closing the generator stops the rest.

    With an ``address``, the cluster's size replaces ``workers``.
    """
    return _on_ray(jobs, threads, address) if address else _on_this_machine(jobs, workers, threads)


def _attempt(job: Job, folder: str) -> Any:
    try:
        os.chdir(folder)  # specs and configs hold relative paths
        return job()
    except Exception as error:
        return Failure(str(error) if isinstance(error, EuchreError) else f"{type(error).__name__}: {error}")


def _on_this_machine(jobs: Sequence[Job], workers: int, threads: int) -> Results:
    # A process pool would lose every job with one dead worker, and would import the user's script again.
    # A worker imports from where this process does. Without -P, a random.py in the working folder would run.
    command = [sys.executable, "-P", "-m", __name__]
    variables = os.environ | {"OMP_NUM_THREADS": str(threads), "PYTHONPATH": os.pathsep.join(sys.path)}
    children: list[subprocess.Popen[bytes]] = []
    starting, stopped = threading.Lock(), False

    def run(job: Job) -> Any:
        try:
            request = pickle.dumps(job)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            return Failure(f"{_UNSENDABLE} ({error})")
        with starting:
            if stopped:
                return None
            children.append(child := subprocess.Popen(command, stdin=PIPE, stdout=PIPE, env=variables))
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
        started: dict[Future[Any], int] = {}
        try:
            for index, job in enumerate(jobs):
                started[pool.submit(run, job)] = index
            for future in as_completed(started):
                yield started[future], future.result()
        finally:
            with starting:
                stopped = True
            for child in children:
                child.terminate()
            try:
                wait(started, _GRACE_SECONDS)
            finally:
                for child in children:
                    child.kill()


def _on_ray(jobs: Sequence[Job], threads: int, address: str) -> Results:
    if find_spec("ray") is None:
        raise EuchreError('a cluster address needs Ray. In a clone: pip install ".[ray]"')
    if address == "local":  # Ray would start a cluster that listens to the network and reports its usage
        raise EuchreError("the address must be that of a running Ray cluster; leave it out to run on this machine")
    import ray

    with ray.init(address, log_to_driver=False):
        task = ray.remote(num_cpus=threads, max_retries=_RETRIES, max_calls=1)(_attempt)
        waiting = {task.remote(job, os.getcwd()): index for index, job in enumerate(jobs)}  # noqa: PTH109
        while waiting:
            (ended,), _ = ray.wait(list(waiting))
            try:
                result = ray.get(ended)
            except ray.exceptions.RayError as error:
                result = Failure(f"its Ray worker was lost: {type(error).__name__}")
            yield waiting.pop(ended), result


def _work() -> None:
    """The child's side: a job on standard input, and its result on standard output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which stops every job
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the job prints stays out of the answer
    request = pickle.load(sys.stdin.buffer)  # still bytes: opening the job takes seconds of imports
    # The input ends only when the parent has died, and an orphan would keep its run's folder locked.
    threading.Thread(target=lambda: os.read(0, 1) or os._exit(1), daemon=True).start()
    try:
        job = pickle.loads(request)
    except (AttributeError, ImportError) as error:
        job = partial(Failure, f"{_UNSENDABLE} ({error})")
    with answers:
        pickle.dump(_attempt(job, "."), answers)


if __name__ == "__main__":
    from euchre_env.experiments import jobs  # so that a Failure pickles under its importable name

    with suppress(EOFError, BrokenPipeError):  # the parent has died
        jobs._work()
