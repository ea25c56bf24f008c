"""The ``euchre bench`` command, which measures speed."""

from collections.abc import Mapping, Sequence

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.experiments.speed.time_to_strength import TimeToStrength
from euchre_env.experiments.speed.timing import Timing
from euchre_env.experiments.speed.training import Race

_SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_BYTES = {"GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1}
_KEY = (
    "work: what was timed, and in brackets the unit that is counted. time each: for one such unit. peer: another "
    "library doing the same work; theirs is its rate per second, and ratio is ours divided by that, so over 1 means "
    "that we are faster. memory: for each table of a batch, or the peak of a process."
)
_RACE_KEY = (
    "goal: the points a hand to reach. seconds: the training time to reach them, from a line fitted to the scores of "
    "snapshots on tuning deals. sooner: the time of the recipe that this one is compared with, divided by its own. "
    "check: the next snapshot's score on reporting deals with its 95% interval, or the last one's if the goal was not "
    "reached. MaskablePPO's score at the time limit sets the goal of its suite."
)


def bench(
    *only: str,
    seconds: float = 1.0,
    minutes: float | None = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Time this package and other libraries (its peers) on the same work, in the same run.

    Parameters
    ----------
    only
        The suites to run. By default step, playouts, aec, gymnasium, match, solve and pimc. Also presets, threads,
        sizes, options, vectors, views, agents, sampler, resets, copies, own, cfr, startup, commands and memory;
        training and maskable-ppo, which time training to a given strength and can take an hour; or all.
    seconds
        How long to time each workload, ours and the peer's.
    minutes
        The time limit of each training run: by default 20 in training, and 10 in maskable-ppo.
    """
    with working("timing") as progress:
        result = experiments.bench(only, rules=rules, seed=seed, seconds=seconds, minutes=minutes, progress=progress)
    if json:
        print_json(result.to_dict())
        return
    if result.timings:
        _print_timings(result.timings)
    if result.timings and result.races:
        print()
    if result.races:
        _print_races(result.races)
    if not result.has_peers:
        extras = "peers,libraries" if {"maskable-ppo", "all"} & set(only) else "peers"
        print(f'\nThe libraries to compare with are not installed. In a clone: pip install ".[{extras}]"')


def _print_timings(timings: Sequence[Timing]) -> None:
    rows = []
    for timing in timings:
        peer = [_figure(timing.peer_per_second), f"{timing.ratio:.3g}"] if timing.peer_per_second else ["", ""]
        ours = [_figure(timing.per_second), _scaled(1 / timing.per_second, _SECONDS)]
        memory = _scaled(timing.memory, _BYTES) if timing.memory else ""
        rows.append([f"{timing.work} ({timing.unit})", timing.peer or "", *ours, *peer, memory])
    print_table(
        ["work", "peer", "ours per second", "time each", "theirs", "ratio", "memory"], rows, text_columns=2, key=[_KEY]
    )


def _print_races(races: Sequence[Race]) -> None:
    rows = []
    for race in races:
        if (peer := _run_row(race.peer, None)) not in rows:
            rows.append(peer)
        rows.append(_run_row(race.ours, race.ratio))
    print_table(["recipe", "goal", "seconds", "sooner", "check"], rows, text_columns=2, key=[_RACE_KEY])


def _run_row(run: TimeToStrength, ratio: float | None) -> list[str]:
    return [
        run.recipe,
        f"{run.goal.points:+.3f} against {run.goal.opponent}, {run.goal.rules}",
        _figure(run.seconds) if run.seconds else "not reached",
        f"{_figure(ratio)} times" if ratio else "",
        f"{run.checked:+.3f} at {_figure(run.checked_at)} s",
    ]


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _scaled(amount: float, units: Mapping[str, float]) -> str:
    unit = next((unit for unit, size in units.items() if amount >= 0.9995 * size), [*units][-1])
    return f"{amount / units[unit]:.3g} {unit}"
