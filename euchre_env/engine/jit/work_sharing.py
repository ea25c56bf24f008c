"""Sharing the rows of a short kernel among threads that start at different times.

Waking a thread takes a fair part of a step, so nobody waits for one. Thread 0, the caller's, opens the
work. Each thread takes pieces of its own part, which stays in its core's cache, and then of the others'.
A helper that comes too late finds nothing left, and touches nothing.
"""

import numpy as np

from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import fetch_add
from euchre_env.util.types import Array

_PIECE = 64  # rows
UNFINISHED = -2  # from a kernel that gave up waiting for a helper's last piece

# A row of counters for each thread, each on a cache line of its own. The last two count only in thread 0's.
_TAKEN, _VERDICT, _DONE, COUNTERS = 0, 16, 17, 32
UNSHARED = np.zeros((0, COUNTERS), np.int64)  # for a thread that works alone
_GO, _STOP = 1, 2
# Waits are short, since on a busy machine the awaited thread may need this very core. A look takes a few nanoseconds.
_LOOKS_A_ROW, _LOOKS_AT_DONE, _LOOKS_LINGERING = 3, 2**13, 2**9


@inlined
def open_work(counters: Array, go: bool) -> None:
    fetch_add(counters[0], _VERDICT, _GO if go else _STOP)


@inlined
def work_is_open(counters: Array, rows: int) -> bool:
    """Wait about as long as thread 0 should take to check the rows."""
    verdict = 0
    for _ in range(_LOOKS_A_ROW * rows):
        verdict = fetch_add(counters[0], _VERDICT, 0)
        if verdict:
            break
    return verdict == _GO


@rule
def take_piece(counters: Array, thread: int, rows: int) -> tuple[int, int]:
    """The start and stop of some rows that no other thread will get. They are equal when none are left."""
    threads = len(counters)
    for step in range(threads):
        part = (thread + step) % threads
        start = rows * part // threads + fetch_add(counters[part], _TAKEN, _PIECE)
        end = rows * (part + 1) // threads
        if start < end:
            return start, min(start + _PIECE, end)
    return 0, 0


@inlined
def report_done(counters: Array, rows: int) -> None:
    fetch_add(counters[0], _DONE, rows)


@inlined
def all_done(counters: Array, rows: int) -> bool:
    """Wait about as long as a piece should take."""
    looks = 0
    while looks < _LOOKS_AT_DONE and fetch_add(counters[0], _DONE, 0) < rows:
        looks += 1
    return looks < _LOOKS_AT_DONE


@inlined
def linger(counters: Array, thread: int, rows: int) -> None:
    """Let thread 0 take the GIL first. If a helper had it, thread 0 would sleep, and be slow to wake."""
    all_done(counters, rows)
    for _ in range(_LOOKS_LINGERING):
        fetch_add(counters[thread], _TAKEN, 0)


def is_in_progress(counters: Array, rows: int) -> bool:
    """For Python: whether a helper may still write."""
    return bool(counters[0, _VERDICT] == _GO and counters[0, _DONE] < rows)
