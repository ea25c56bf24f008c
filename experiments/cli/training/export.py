"""``euchre export``."""

from pathlib import Path

from euchre_env import agents
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, working


def export(
    spec: str,
    /,
    *,
    out: Path,
    deals: int | None = None,
    matches: int | None = None,
    skip_forced: bool = False,
    overwrite: bool = False,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Save an agent's self-play as arrays (observation, mask, action, return) for offline learning.

    Parameters
    ----------
    spec
        The agent that sits in every seat.
    out
        The .npz file to write.
    deals
        Single deals to play; 10,000 by default.
    matches
        Play this many whole matches instead.
    skip_forced
        Leave out the moves that had no alternative.
    overwrite
        Replace the file if it exists.
    """
    with working("playing") as progress:
        header = agents.export(
            spec,
            out,
            deals=deals,
            matches=matches,
            rules=rules,
            seed=seed,
            skip_forced=skip_forced,
            overwrite=overwrite,
            threads=threads,
            progress=progress,
        ).header
    if json:
        print_json({"out": str(out)} | header)
    else:
        print(f"{header['decisions']:,} decisions of {header['agent']['name']} written to {out}")
