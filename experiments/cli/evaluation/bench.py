"""The ``euchre bench`` command, which measures speed."""

from collections.abc import Mapping

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed
from euchre_env.experiments.cli.output import print_json, print_table, working

_SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_BYTES = {"GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1}
_KEY = (
    "work: what was timed, and in brackets the unit that is counted. time each: for one such unit. peer: another "
    "library doing the same work; theirs is its rate per second, and ratio is ours divided by that, so over 1 means "
    "that we are faster. memory: for each table of a batch, or the peak of a process."
)


def bench(
    *only: str, seconds: float = 1.0, rules: RulesOption = "standard", seed: Seed = 0, json: Json = False
) -> None:
    """Time this package and other libraries (its peers) on the same work, in the same run.

    Parameters
    ----------
    only
        The suites to run. By default step, playouts, aec, gymnasium, match, solve and pimc. Also presets, threads,
        sizes, options, vectors, views, agents, sampler, resets, copies, ppo, own, cfr, startup, commands and
        memory; or all.
    seconds
        How long to time each workload, ours and the peer's.
    """
    with working("timing") as progress:
        result = experiments.bench(only, rules=rules, seed=seed, seconds=seconds, progress=progress)
    if json:
        print_json(result.to_dict())
        return
    rows = []
    for timing in result.timings:
        peer = [_rate(timing.peer_per_second), f"{timing.ratio:.3g}"] if timing.peer_per_second else ["", ""]
        ours = [_rate(timing.per_second), _scaled(1 / timing.per_second, _SECONDS)]
        memory = _scaled(timing.memory, _BYTES) if timing.memory else ""
        rows.append([f"{timing.work} ({timing.unit})", timing.peer or "", *ours, *peer, memory])
    print_table(
        ["work", "peer", "ours per second", "time each", "theirs", "ratio", "memory"], rows, text_columns=2, key=[_KEY]
    )
    if not result.has_peers:
        print('\nThe libraries to compare with are not installed. In a clone: pip install ".[peers]"')


def _rate(rate: float) -> str:
    return f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}"


def _scaled(amount: float, units: Mapping[str, float]) -> str:
    unit = next((unit for unit, size in units.items() if amount >= 0.9995 * size), [*units][-1])
    return f"{amount / units[unit]:.3g} {unit}"
