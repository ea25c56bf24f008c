"""Running a kernel over the rows of a batch on several threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache

from euchre_env.engine.compiled import Array
from euchre_env.errors import whole_number

MAX_THREADS = 256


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
    size = len(rows[0])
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
