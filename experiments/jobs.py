"""Running independent jobs in processes of their own: on this machine, or on a Ray cluster."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from euchre_env.errors import EuchreError

_RETRIES = 3  # of a job whose Ray worker died

Job = Callable[[], Any]  # it must pickle, as a `functools.partial` of an importable function does


@dataclass(frozen=True)
class Failure:
    """What stands for the result of a job that raised, or whose process died."""

    message: str


def run_jobs(jobs: Sequence[Job], workers: int, threads: int, address: str | None) -> Iterator[tuple[int, Any]]:
    """Each job's index and result, as it ends. With an ``address``, the cluster's size replaces ``workers``."""
    return _on_ray(jobs, threads, address) if address else _on_this_machine(jobs, workers, threads)


def _attempt(job: Job, folder: str) -> Any:
    try:
        os.chdir(folder)  # specs and configs hold relative paths
        return job()
    except Exception as error:
        return Failure(str(error) if isinstance(error, EuchreError) else f"{type(error).__name__}: {error}")


def _on_this_machine(jobs: Sequence[Job], workers: int, threads: int) -> Iterator[tuple[int, Any]]:
    # A process pool would lose every job with one dead worker, and would import the user's script again.
    children: list[subprocess.Popen[bytes]] = []

    def run(job: Job) -> Any:
        command, variables = [sys.executable, "-m", __name__], os.environ | {"OMP_NUM_THREADS": str(threads)}
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables) as child:
            children.append(child)
            assert child.stdin
            assert child.stdout
            child.stdin.write(pickle.dumps(job))
            child.stdin.flush()
            answer, status = child.stdout.read(), child.wait()
        return Failure(f"its process ended with status {status}") if status else pickle.loads(answer)

    with ThreadPoolExecutor(workers) as pool:
        try:
            started = {pool.submit(run, job): index for index, job in enumerate(jobs)}
            for future in as_completed(started):
                yield started[future], future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for child in children:
                child.terminate()


def _on_ray(jobs: Sequence[Job], threads: int, address: str) -> Iterator[tuple[int, Any]]:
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
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever the job prints stays out of the answer
    job = pickle.load(sys.stdin.buffer)
    # The input ends only when the parent has died, and an orphan would keep its run's folder locked.
    threading.Thread(target=lambda: os.read(0, 1) or os._exit(1), daemon=True).start()
    with answers:
        pickle.dump(_attempt(job, "."), answers)


if __name__ == "__main__":
    from euchre_env.experiments import jobs  # so that a Failure pickles under its importable name

    try:
        jobs._work()
    except KeyboardInterrupt:
        sys.exit(130)
