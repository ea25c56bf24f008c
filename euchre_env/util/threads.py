"""Sharing the rows of a batch among threads. Compiled kernels release the GIL, so Python's threads run them at once."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from queue import SimpleQueue
from threading import RLock, Thread
from typing import Any

from euchre_env.errors import whole_number
from euchre_env.util.types import Array

MAX_THREADS = 256
# The most rows in one call of a kernel, as a multiple of `grain`. Python notices Ctrl-C only between calls.
_LARGEST_PIECE = 256
# Pieces for each thread when rows differ in cost, so that one slow piece does not leave the other threads idle.
_UNEVEN_PIECES = 8

_Task = tuple[Callable[[], None], "RLock", list[BaseException]]


def thread_count(threads: int | None) -> int:
    """Validate and return ``threads``. For None, return the number of cores that this process may use."""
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
        The function to call. It writes its results into some of the arrays of ``rows``.
    shared
        The first arguments of every call, passed unchanged.
    rows
        The arrays to cut into pieces, all of the same length.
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
    # The caller takes the first piece, and starts on it while the helpers are still waking, so it is a little larger.
    head_start = 0 if uneven else grain // 4
    ends = [head_start + (size - head_start) * piece // count for piece in range(1, count + 1)]
    pieces = deque([[array[start:stop] for array in rows] for start, stop in pairwise([0, *ends])])
    errors: list[BaseException] = []  # once there is one, no thread calls the kernel again

    def work() -> None:
        while pieces and not errors:
            try:
                piece = pieces.popleft()
            except IndexError:  # another thread has just taken the last
                return
            done = kernel(*shared, *piece)
            if uneven and done < len(piece[0]):
                pieces.appendleft([array[done:] for array in piece])

    # A helper holds one of these while it works. Taking it therefore waits for that helper, or else cancels its task.
    locks = [RLock() for _ in range(threads - 1)]
    try:
        for number, lock in enumerate(locks):
            _helper(os.getpid(), number).put((work, lock, errors))
        work()
        for lock in locks:
            lock.acquire()
    except BaseException as error:  # such as Ctrl-C, which can also arrive while this thread waits
        errors.append(error)
        for lock in locks:
            lock.acquire()
        raise
    if errors:
        raise errors[0]


@cache
def _helper(process: int, number: int) -> SimpleQueue[_Task]:
    """Start a helper thread, and return its queue. Threads do not survive a fork, so each process has its own.

    `ThreadPoolExecutor` takes some 30 microseconds longer over each task, a fifth of a step of 4,096 tables.
    """
    tasks: SimpleQueue[_Task] = SimpleQueue()

    def serve() -> None:
        while True:
            _run_unless_cancelled(*tasks.get())

    Thread(target=serve, name=f"euchre-{number}", daemon=True).start()
    return tasks


def _run_unless_cancelled(work: Callable[[], None], lock: "RLock", errors: list[BaseException]) -> None:
    if lock.acquire(blocking=False):
        try:
            work()
        except BaseException as error:
            errors.append(error)
        finally:
            lock.release()
