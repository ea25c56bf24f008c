"""Our speed beside our peers', as ratios from one run."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib.util import find_spec
from statistics import median
from typing import Any

from euchre_env.agents.duplicate import RESULT_FORMAT
from euchre_env.agents.provenance import versions
from euchre_env.agents.tables import Progress
from euchre_env.errors import EuchreError, unknown
from euchre_env.experiments import workloads
from euchre_env.experiments.workloads import Workload
from euchre_env.presets import PRESETS
from euchre_env.rules import Rules, RulesLike
from euchre_env.threads import thread_count

_PEER_PACKAGES = ("pyspiel", "rlcard", "pygame")


@dataclass(frozen=True)
class _Comparison:
    name: str
    work: str
    unit: str
    ours: Callable[[], Workload]
    peer: str | None = None
    theirs: Callable[[], Workload] | None = None


@dataclass(frozen=True)
class Timing:
    name: str
    work: str
    unit: str
    per_second: float
    peer: str | None
    peer_per_second: float | None
    ratio: float | None


@dataclass(frozen=True)
class BenchResult:
    timings: list[Timing]
    rules: Rules
    seed: int
    has_peers: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": RESULT_FORMAT,
            "timings": [asdict(timing) for timing in self.timings],
            "rules": str(self.rules),
            "seed": self.seed,
            "machine": {"system": platform.system(), "processor": platform.machine(), "cores": thread_count(None)},
            "versions": versions(),
        }


def bench(
    only: Sequence[str] = (),
    *,
    rules: RulesLike = "standard",
    seed: int = 0,
    seconds: float = 1.0,
    progress: Progress | None = None,
) -> BenchResult:
    """Time the named benchmarks, or all but ``presets``, for about ``seconds`` on each side.

    Ours and the peer's take turns in short slices, so that a busy moment slows both; each rate is the
    median slice's. A peer that is not installed is left out.
    """
    if not 0 < seconds <= 600:
        raise EuchreError(f"seconds must be over 0 and at most 600, not {seconds}")
    game, has_peers = Rules.of(rules), all(map(find_spec, _PEER_PACKAGES))
    comparisons = _comparisons(game, seed)
    names = list(dict.fromkeys(each.name for each in comparisons))
    for name in set(only) - set(names):
        raise unknown("benchmark", name, names)
    chosen = [each for each in comparisons if (each.name in only if only else each.name != "presets")]
    timings = []
    for each in chosen:
        theirs = each.theirs if has_peers or each.name == "presets" else None
        ours, *others = _rates([each.ours(), *([theirs()] if theirs else [])], seconds)
        peer_rate = others[0] if others else None
        timings.append(
            Timing(each.name, each.work, each.unit, ours, each.peer, peer_rate, peer_rate and ours / peer_rate)
        )
        if progress:
            progress(len(timings) / len(chosen))
    return BenchResult(timings, game, seed, has_peers)


def _rates(contenders: list[Workload], seconds: float) -> list[float]:
    for workload in contenders:
        next(workload)  # compiles, and warms the caches
    slices: list[list[tuple[int, float]]] = [[] for _ in contenders]
    while min(spent := [sum(taken for _, taken in each) for each in slices]) < seconds:
        behind = spent.index(min(spent))
        slices[behind].append(next(contenders[behind]))
    return [median(done / taken for done, taken in each) for each in slices]


def _comparisons(rules: Rules, seed: int) -> list[_Comparison]:
    def steps(game: Rules, threads: int = 1) -> Callable[[], Workload]:
        return partial(workloads.batch_steps, game, seed, threads)

    python_loop = ("OpenSpiel, from Python", partial(workloads.openspiel_steps, seed))
    bots = "OpenSpiel evaluate_bots"
    comparisons = [
        _Comparison("step", "BatchEnv.step, 1 thread", "decisions", steps(rules), *python_loop),
        _Comparison("step", "BatchEnv.step, 2 threads", "decisions", steps(rules, 2), *python_loop),
        _Comparison(
            "playouts",
            "compiled random playouts",
            "decisions",
            partial(workloads.playouts, rules, seed),
            bots,
            partial(workloads.openspiel_playouts, seed),
        ),
        _Comparison(
            "aec",
            "PettingZoo loop",
            "decisions",
            partial(workloads.aec_steps, rules, seed),
            "leduc_holdem",
            partial(workloads.leduc_steps, seed),
        ),
        _Comparison(
            "gymnasium",
            "Gymnasium vector against heuristic, 1 thread",
            "learner steps",
            partial(workloads.gymnasium_steps, rules, seed),
        ),
        _Comparison(
            "match",
            "heuristic in match, 1 thread",
            "hands",
            partial(workloads.self_play, "heuristic", rules, seed, 1, 10_000),
        ),
    ]
    if rules.teams == "fixed":
        comparisons.append(
            _Comparison(
                "solve",
                "solves from the opening lead",
                "hands",
                partial(workloads.solves, rules, seed),
                bots,
                partial(workloads.openspiel_playouts, seed, in_hands=True),
            )
        )
    if rules.teams == "fixed" and rules.hand_size <= 5:  # longer games take it seconds a move
        pimc = partial(workloads.self_play, "pimc", rules, seed, 2, 32)
        comparisons.append(_Comparison("pimc", "pimc in match, 2 threads", "hands", pimc))
    return comparisons + [
        _Comparison(
            "presets", f"BatchEnv.step, {name}", "decisions", steps(Rules.preset(name)), "standard", steps(Rules())
        )
        for name in PRESETS[1:]
    ]
