"""Memory for large batches: refusing a batch that cannot fit, and reusing the memory of discarded arrays."""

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

# Where Linux gives a container's memory limit, under cgroups v2 and v1.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# A `Recycler` needs a block for the array that the caller holds, for one that a thread may still refer to, and to fill.
_BLOCKS_KEPT = 3


@cache
def memory_limit() -> float:
    """Return the machine's memory in bytes, or the container's limit if that is lower. Infinite if both are unknown."""
    limits = [float("inf")]
    if hasattr(os, "sysconf"):  # absent on Windows, where too large an allocation raises MemoryError at once
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_bytes()))
    return min(limit for limit in limits if limit > 0)


@contextmanager
def room_for(tables: int, bytes_each: int, most: int) -> Iterator[None]:
    """Guard a ``with`` block that allocates ``tables`` tables of ``bytes_each`` bytes.

    Raise an `EuchreError` that estimates the memory needed if there are more than ``most`` tables, if they exceed
    `memory_limit`, or if the block raises MemoryError.
    """

    def refusal(reason: str) -> EuchreError:
        tenths = -(-tables * bytes_each // 10**8)  # of a GB, rounded up; in integers, since a float could overflow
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
    """A source of large uint8 arrays that reuses the memory of earlier ones, once nothing refers to them.

    When a large array is freed, its memory goes back to the operating system. A new array then causes a page fault on
    the first write to each page, which takes longer than computing the observations that fill it.
    """

    def __init__(self) -> None:
        # Each block of memory, oldest first, with a weak reference to the array that was last made from it.
        self._blocks: list[tuple[memoryview, weakref.ref[Array]]] = []

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle or copy as a new `Recycler` with no blocks."""
        return Recycler, ()

    def empty(self, shape: tuple[int, ...]) -> Array:
        """Return an uninitialised uint8 array, as ``np.empty`` does, in a free block of this shape if there is one."""
        for place, (block, array_ref) in enumerate(self._blocks):
            if array_ref() is None and block.shape == shape:
                del self._blocks[place]
                break
        else:
            block = np.empty(shape, np.uint8).data
            del self._blocks[: 1 - _BLOCKS_KEPT]  # forget the oldest, to make room for this one
        # `block` is a memoryview, not an array, so numpy makes `array` the base of every slice taken from it. The weak
        # reference therefore stays alive for as long as any slice does.
        array = np.asarray(block)
        self._blocks.append((block, weakref.ref(array)))
        return array
