"""Sharing the rows of a batch among threads. Compiled kernels release the GIL, so Python's threads run them at once."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import Any

from euchre_env.errors import whole_number
from euchre_env.util.types import Array

MAX_THREADS = 256
_LARGEST_PIECE = 256  # in grains. Python notices Ctrl-C only between calls to compiled code.
_UNEVEN_PIECES = 8  # for each thread, so that a costly piece does not leave the others idle


def thread_count(threads: int | None) -> int:
    """Return ``threads`` once it is checked; or for None, the number of cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def run_rows(
    kernel: Callable[..., Any],
    shared: Sequence[object],
    rows: Sequence[Array],
    threads: int,
    grain: int,
    uneven: bool = False,
) -> None:
    """Cut some arrays into pieces by row, and call ``kernel(*shared, *piece)`` on each, on several threads.

    Each thread takes the next piece when it is free. Once this returns or raises, no thread is still at work.

    Parameters
    ----------
    kernel
        It writes its results into some of the arrays.
    shared
        The arguments that every call gets whole.
    rows
        Arrays of one length.
    threads
        The most threads to use, counting the caller's.
    grain
        The fewest rows that are worth waking a thread for.
    uneven
        Whether rows differ too much in cost to size the pieces by their number. The kernel must then stop by itself
        after a short time and return how many rows it has done, and it is called again for the rest.
    """
    size = len(rows[0])
    threads = max(min(threads, size // grain), 1)
    if uneven:
        count = 1 if threads == 1 else min(threads * _UNEVEN_PIECES, size)
    elif (count := max(threads, -(-size // (_LARGEST_PIECE * grain)))) == 1:
        kernel(*shared, *rows)
        return
    pieces = deque((size * piece // count, size * (piece + 1) // count) for piece in range(count))
    stopped: list[bool] = []

    def work() -> None:
        start = stop = 0
        try:
            while not stopped:
                if start == stop:
                    try:
                        start, stop = pieces.popleft()
                    except IndexError:
                        return
                done = kernel(*shared, *[array[start:stop] for array in rows])
                start = start + done if uneven else stop
        except BaseException:
            stopped.append(True)
            raise

    helpers: list[Future[None]] = []
    try:
        helpers += (_pool(os.getpid()).submit(work) for _ in range(threads - 1))
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    except BaseException:  # such as Ctrl-C while this thread waits for the others
        stopped.append(True)
        wait(helpers)
        raise


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return this process's pool. Threads do not survive a fork, so a child needs its own."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="euchre")
