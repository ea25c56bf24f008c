"""The `bench` function, which runs the speed tests and times ours and the peer's workloads alternately."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from statistics import median
from typing import Any

from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.errors import EuchreError, unknown
from euchre_env.experiments.speed.measures import Slice, SpeedTest
from euchre_env.experiments.speed.suites import BY_DEFAULT, SUITES
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.threads import thread_count
from euchre_env.util.types import Progress


@dataclass(frozen=True)
class Timing:
    """The result of one speed test.

    Attributes
    ----------
    name
        The suite that the test belongs to.
    work
        What was timed.
    unit
        What the rates count, such as ``decisions``.
    per_second
        Our rate.
    peer
        The name of what we are compared with, or None.
    peer_per_second
        The peer's rate, or None if there is no peer or it is not installed.
    ratio
        Our rate divided by the peer's, or None.
    memory
        Bytes per table of a batch, or the peak bytes of a process. None if it was not measured.
    """

    name: str
    work: str
    unit: str
    per_second: float
    peer: str | None
    peer_per_second: float | None
    ratio: float | None
    memory: float | None


@dataclass(frozen=True)
class BenchResult:
    """The results of `bench`.

    Attributes
    ----------
    timings
        The result of each speed test.
    rules
        The game that was timed.
    seed
        The seed of the deals and the agents.
    has_peers
        Whether every peer library that these suites use is installed.
    """

    timings: list[Timing]
    rules: Rules
    seed: int
    has_peers: bool

    def to_dict(self) -> dict[str, Any]:
        """Convert the results to JSON values, as ``euchre bench --json`` prints them.

        Returns
        -------
        dict
            The timings, a description of the machine, and the provenance.
        """
        return {
            "timings": [asdict(timing) for timing in self.timings],
            "machine": {"system": platform.system(), "processor": platform.machine(), "cores": thread_count(None)},
            **provenance(self.rules, self.seed),
        }


def bench(
    only: Sequence[str] = (),
    *,
    rules: RulesLike = "standard",
    seed: int = 0,
    seconds: float = 1.0,
    progress: Progress | None = None,
) -> BenchResult:
    """Time this package and other libraries (its peers) on the same work, in the same run.

    Our workload and the peer's alternate in short slices, so that other load on the machine slows both. Each rate is
    the median over the slices. A peer that is not installed is skipped.

    Parameters
    ----------
    only
        The names of the suites to run, or ``all``. If empty, the default suites are run.
    rules
        The game to time.
    seed
        Seeds the deals and the agents.
    seconds
        About how long to time each workload, ours and the peer's. At most 600.
    progress
        Called with the fraction of the tests that are done.

    Returns
    -------
    BenchResult
        The rate of each workload.

    Raises
    ------
    EuchreError
        If a suite is unknown, ``seconds`` is out of range, or a timed command fails.
    """
    if not 0 < seconds <= 600:
        raise EuchreError(f"seconds must be over 0 and at most 600, not {seconds}")
    only = [only] if isinstance(only, str) else only
    for name in only:
        if name not in (*SUITES, "all"):
            raise unknown("benchmark", name, (*SUITES, "all"))
    game, names = Rules.of(rules), [name for name in SUITES if name in (only or BY_DEFAULT) or "all" in only]
    chosen, timings = [(name, each) for name in names for each in SUITES[name](game, seed)], []
    for name, each in chosen:
        timings.append(_time(name, each, seconds))
        if progress:
            progress(len(timings) / len(chosen))
    return BenchResult(timings, game, seed, all(_has_peer(each) for _, each in chosen))


def _has_peer(comparison: SpeedTest) -> bool:
    return all(map(find_spec, comparison.needs))


def _time(name: str, each: SpeedTest, seconds: float) -> Timing:
    contenders = [each.ours(), *([each.theirs()] if each.theirs and _has_peer(each) else [])]
    if each.warm_up:
        for workload in contenders:
            next(workload)
    slices: list[list[Slice]] = [[] for _ in contenders]
    spent = [0.0] * len(contenders)
    while min(spent) < seconds:
        behind = spent.index(min(spent))
        slices[behind].append(next(contenders[behind]))
        spent[behind] += slices[behind][-1].seconds
    ours, *others = (median(piece.done / piece.seconds for piece in side) for side in slices)
    theirs = others[0] if others else None
    return Timing(name, each.work, each.unit, ours, each.peer, theirs, theirs and ours / theirs, slices[0][-1].memory)
