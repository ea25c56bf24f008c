"""The building blocks of a speed test: a workload, the timed slices that it yields, and a peer to compare it with."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple


class Slice(NamedTuple):
    """One timed piece of a workload: the units of work done, and the time that they took."""

    done: int
    seconds: float
    memory: float | None = None  # bytes


# An endless generator. After any set-up, each `next` does one slice of work and yields its timing.
Workload = Iterator[Slice]


@dataclass(frozen=True)
class SpeedTest:
    """One row of ``euchre bench``: our workload, and optionally a peer's workload to compare it with."""

    work: str  # the row's label
    unit: str  # what `Slice.done` counts, such as "decisions"
    ours: Callable[[], Workload]
    peer: str | None = None
    theirs: Callable[[], Workload] | None = None
    needs: tuple[str, ...] = ()  # the packages that `theirs` needs; it is skipped if one is missing
    warm_up: bool = True  # whether to drop the first slice, which compiles and fills the caches


def timed(work: Callable[[], int], memory: float | None = None) -> Workload:
    """Return a workload that times each call of ``work``, which returns the number of units that it did."""
    while True:
        started = perf_counter()
        yield Slice(work(), perf_counter() - started, memory)


def repeated(call: Callable[[], object], size: int) -> Workload:
    """Return a workload for a call that does ``size`` units. A slice repeats a small call, to hide timer overhead."""
    times = max(256 // size, 1)

    def work() -> int:
        for _ in range(times):
            call()
        return times * size

    return timed(work)
