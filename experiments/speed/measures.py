"""What a benchmark is: some work, perhaps beside a yardstick's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple


class Slice(NamedTuple):
    done: int
    seconds: float
    memory: float | None = None  # bytes


# A generator that sets up, and then for ever does a slice of work and yields it.
Workload = Iterator[Slice]


@dataclass(frozen=True)
class SpeedTest:
    work: str
    unit: str
    ours: Callable[[], Workload]
    peer: str | None = None
    theirs: Callable[[], Workload] | None = None
    needs: tuple[str, ...] = ()  # the packages without which `theirs` is left out
    warm_up: bool = True  # whether to drop the first slice, which compiles and fills the caches


def timed(work: Callable[[], int], memory: float | None = None) -> Workload:
    """``work`` returns how much it did."""
    while True:
        started = perf_counter()
        yield Slice(work(), perf_counter() - started, memory)


def repeated(call: Callable[[], object], size: int) -> Workload:
    """A call that does ``size`` units, made often enough in a slice for the clock to cost nothing."""
    times = max(256 // size, 1)

    def work() -> int:
        for _ in range(times):
            call()
        return times * size

    return timed(work)
