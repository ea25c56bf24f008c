"""``euchre bench``."""

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed
from euchre_env.experiments.cli.output import print_json, print_table, working


def bench(
    *only: str, seconds: float = 1.0, rules: RulesOption = "standard", seed: Seed = 0, json: Json = False
) -> None:
    """Time this package beside its peers, in one run.

    Parameters
    ----------
    only
        Any of step, playouts, aec, gymnasium, match, solve, pimc and presets; by default all but the last.
    seconds
        How long to time each side of each comparison.
    """
    with working("timing") as progress:
        result = experiments.bench(only, rules=rules, seed=seed, seconds=seconds, progress=progress)
    if json:
        print_json(result.to_dict())
        return
    rows = []
    for timing in result.timings:
        peer = [f"{timing.peer_per_second:,.0f}", f"{timing.ratio:.3g}"] if timing.ratio else ["", ""]
        rows.append([f"{timing.work} ({timing.unit})", timing.peer or "", f"{timing.per_second:,.0f}", *peer])
    print_table(["work", "peer", "ours a second", "theirs", "ratio"], rows, text_columns=2)
    if not result.has_peers:
        print('\nThe peers are not installed. In a clone: pip install ".[peers]"')
