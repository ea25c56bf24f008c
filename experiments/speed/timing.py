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
from euchre_env.experiments.speed.training import TRAINING_SUITES, Race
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
    races
        The results of the suites that time training to a given strength.
    rules
        The game that the speed tests timed. A race has its own.
    seed
        The seed of the deals and the agents.
    has_peers
        Whether every peer library that these suites use is installed.
    """

    timings: list[Timing]
    races: list[Race]
    rules: Rules
    seed: int
    has_peers: bool

    def to_dict(self) -> dict[str, Any]:
        """Convert the results to JSON values, as ``euchre bench --json`` prints them.

        Returns
        -------
        dict
            The timings, the races, a description of the machine, and the provenance.
        """
        return {
            "timings": [asdict(timing) for timing in self.timings],
            "races": [asdict(race) | {"ratio": race.ratio} for race in self.races],
            "machine": {"system": platform.system(), "processor": platform.machine(), "cores": thread_count(None)},
            **provenance(self.rules, self.seed),
        }


def bench(
    only: Sequence[str] = (),
    *,
    rules: RulesLike = "standard",
    seed: int = 0,
    seconds: float = 1.0,
    minutes: float | None = None,
    progress: Progress | None = None,
) -> BenchResult:
    """Time this package and other libraries (its peers) on the same work, in the same run.

    Our workload and the peer's alternate in short slices, so that other load on the machine slows both. Each rate is
    the median over the slices. A peer that is not installed is skipped.

    The suites ``training`` and ``maskable-ppo`` instead train one recipe after another, and time each to a given
    strength, under rules of their own.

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
    minutes
        The time limit of each training run: by default 20 in ``training``, and 10 in ``maskable-ppo``.
    progress
        Called with the fraction of the tests that are done.

    Returns
    -------
    BenchResult
        The rate of each workload, and the time of each training run.

    Raises
    ------
    EuchreError
        If a suite is unknown, ``seconds`` or ``minutes`` is out of range, or a timed command fails.
    """
    if not 0 < seconds <= 600:
        raise EuchreError(f"seconds must be over 0 and at most 600, not {seconds}")
    if minutes is not None and not 0.001 <= minutes <= 600:
        raise EuchreError(f"minutes must be from 0.001 to 600, not {minutes}")
    only = [only] if isinstance(only, str) else only
    known = (*SUITES, *TRAINING_SUITES)
    for name in only:
        if name not in (*known, "all"):
            raise unknown("benchmark", name, (*known, "all"))
    game, names = Rules.of(rules), [name for name in known if name in (only or BY_DEFAULT) or "all" in only]
    tests = [(name, each) for name in names if name in SUITES for each in SUITES[name](game, seed)]
    training = {name: TRAINING_SUITES[name] for name in names if name in TRAINING_SUITES}
    runnable = {name: suite for name, suite in training.items() if _are_installed(suite.needs)}
    timings, races = list[Timing](), list[Race]()

    def report() -> None:
        if progress:
            progress((len(timings) + len(races)) / (len(tests) + sum(suite.races for suite in runnable.values())))

    for name, each in tests:
        timings.append(_time(name, each, seconds))
        report()
    for name, suite in runnable.items():
        for ours, peer in suite.run(seed, 60 * (minutes or suite.minutes)):
            races.append(Race(name, ours, peer))
            report()
    has_peers = runnable == training and all(_are_installed(each.needs) for _, each in tests)
    return BenchResult(timings, races, game, seed, has_peers)


def _are_installed(packages: Sequence[str]) -> bool:
    return all(map(find_spec, packages))


def _time(name: str, each: SpeedTest, seconds: float) -> Timing:
    contenders = [each.ours(), *([each.theirs()] if each.theirs and _are_installed(each.needs) else [])]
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
