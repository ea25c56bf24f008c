"""Running a kernel over the rows of a batch on several threads."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from queue import SimpleQueue
from threading import Thread

import numpy as np

from euchre_env.engine.jit.work_sharing import COUNTERS, UNFINISHED, UNSHARED, is_in_progress
from euchre_env.engine.table import NONE
from euchre_env.errors import whole_number
from euchre_env.util.types import Array

MAX_THREADS = 256
_GRAINS_A_CALL = 256  # Python sees Ctrl-C only between calls
_NAP = 1e-5  # seconds


def thread_count(threads: int | None) -> int:
    """``threads``, checked; or for None, the cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, since threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="euchre")


def run_rows(
    kernel: Callable[..., object], shared: Sequence[object], rows: Sequence[Array], threads: int, grain: int
) -> None:
    """Call ``kernel(*shared, *rows)`` with the rows split among threads, at least ``grain`` to each."""
    size, most = len(rows[0]), _GRAINS_A_CALL * grain * threads
    if size > most:
        for start in range(0, size, most):
            run_rows(kernel, shared, [array[start : start + most] for array in rows], threads, grain)
        return
    parts = min(threads, size // grain)
    if parts <= 1:
        kernel(*shared, *rows)
        return
    pieces = [[array[size * part // parts : size * (part + 1) // parts] for array in rows] for part in range(parts)]
    others = [_pool(os.getpid()).submit(kernel, *shared, *piece) for piece in pieces[1:]]
    try:
        kernel(*shared, *pieces[0])
    finally:
        wait(others)
    for other in others:
        other.result()


_Job = tuple[Callable[..., int], tuple[object, ...], list[Exception]]


@cache
def _helper(process: int, thread: int) -> SimpleQueue[_Job]:
    """The queue of a thread that nobody waits for. A pool's futures would cost a tenth of a step."""
    jobs: SimpleQueue[_Job] = SimpleQueue()

    def run(kernel: Callable[..., int], arguments: tuple[object, ...], failures: list[Exception]) -> None:
        try:
            kernel(*arguments, thread)
        except Exception as error:
            failures.append(error)

    def serve() -> None:
        while True:
            run(*jobs.get())

    Thread(target=serve, name=f"euchre-helper-{thread}", daemon=True).start()
    return jobs


def share_rows(kernel: Callable[..., int], arguments: tuple[object, ...], rows: int, threads: int) -> int:
    """Call a kernel that shares out its own rows, as `engine.sharing` describes. Returns thread 0's result."""
    if threads == 1:
        return kernel(*arguments, UNSHARED, 0)
    counters = np.zeros((threads, COUNTERS), np.int64)
    job: _Job = (kernel, (*arguments, counters), [])
    for thread in range(1, threads):
        _helper(os.getpid(), thread).put(job)
    try:
        result = kernel(*arguments, counters, 0)
        if result == UNFINISHED:
            _await_helpers(counters, rows, job[2])
            return NONE
    except BaseException:  # such as Ctrl-C, after which no helper may go on writing
        _await_helpers(counters, rows, job[2])
        raise
    return result


def _await_helpers(counters: Array, rows: int, failures: list[Exception]) -> None:
    while is_in_progress(counters, rows):
        if failures:
            raise failures[0]
        time.sleep(_NAP)
