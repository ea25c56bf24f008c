"""``euchre export``."""

from pathlib import Path

from euchre_env import agents
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, working


def export(
    spec: str,
    /,
    *others: str,
    out: Path,
    deals: int | None = None,
    matches: int | None = None,
    skip_forced: bool = False,
    minari: bool = False,
    overwrite: bool = False,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Save agents' play as arrays (observation, mask, action, return) or as a Minari dataset, for offline learning.

    Parameters
    ----------
    spec
        The agent that sits in every seat; or, with others, in the first side or seat.
    others
        An agent for each other side, or for each other seat.
    out
        The .npz file to write; or with --minari a folder, whose name ends with a version, as in play-v0.
    deals
        Single deals to play; 10,000 by default.
    matches
        Play this many whole matches instead.
    skip_forced
        Leave out the moves that had no alternative.
    minari
        Write a Minari dataset, with an episode for each seat. It needs the minari library.
    overwrite
        Replace the file or the dataset if it exists.
    """
    with working("playing") as progress:
        header = agents.export(
            [spec, *others],
            out,
            deals=deals,
            matches=matches,
            rules=rules,
            seed=seed,
            skip_forced=skip_forced,
            minari=minari,
            overwrite=overwrite,
            threads=threads,
            progress=progress,
        ).header
    if json:
        print_json({"out": str(out)} | header)
    else:
        print(f"{header['decisions']:,} decisions of {header['agent']['name']} written to {out}")
