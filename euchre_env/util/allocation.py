"""The memory of large batches: refusing what cannot fit, and using again what has been let go."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from euchre_env.errors import EuchreError
from euchre_env.util.types import Array

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_SPARES = 3  # one that the caller holds, one that another thread may still refer to, and one to fill


@cache
def memory_limit() -> float:
    """The bytes that this machine has, or this container may use. Infinite where the system does not say."""
    limits = [float("inf")]
    if hasattr(os, "sysconf"):  # Windows has no sysconf, but its allocations fail at once
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_bytes()))
    return min(limit for limit in limits if limit > 0)


@contextmanager
def room_for(tables: int, bytes_each: int, most: int) -> Iterator[None]:
    """Refuse more than ``most`` tables, or more than fit, with an estimate. The body allocates them."""

    def refusal(reason: str) -> EuchreError:
        tenths = -(-tables * bytes_each // 10**8)
        return EuchreError(f"{tables:,} tables need about {tenths // 10:,}.{tenths % 10} GB of memory, and {reason}")

    if tables > most:
        raise refusal(f"the number of tables must be a whole number from 1 to {most:,}")
    if tables * bytes_each > memory_limit():
        raise refusal(f"there is {memory_limit() / 1e9:.1f} GB: use fewer at a time")
    try:
        yield
    except MemoryError:
        raise refusal("the system refused it: use fewer at a time") from None


class Recycler:
    """Large arrays of bytes, each in the memory of an earlier one to which nothing refers any more.

    The allocator gives a large block back to the system, and faulting it in again costs more than filling it.
    """

    def __init__(self) -> None:
        self._lent: list[tuple[memoryview, weakref.ref[Array]]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, ()

    def empty(self, shape: tuple[int, ...]) -> Array:
        for place, (block, borrower) in enumerate(self._lent):
            if borrower() is None and block.shape == shape:
                del self._lent[place]
                break
        else:
            block = np.empty(shape, np.uint8).data
            del self._lent[: 1 - _SPARES]
        array = np.asarray(block)  # a view of it keeps it alive, since its own base is no array
        self._lent.append((block, weakref.ref(array)))
        return array
