"""The ``euchre league`` command, which plays a round robin, cross-play, or candidates with held-out partners."""

from pathlib import Path

from euchre_env import experiments
from euchre_env.errors import EuchreError
from euchre_env.experiments.cli.options import Address, Deals, Json, Logdir, Matches, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.experiments.contests import league_report as report
from euchre_env.experiments.contests.leagues import DEFAULT_OPPONENT
from euchre_env.util.files import printable


def league(
    *specs: str,
    cross_play: bool = False,
    partners: list[str] | None = None,
    against: str | None = None,
    deals: Deals = None,
    matches: Matches = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    workers: int = 1,
    address: Address = None,
    out: Path | None = None,
    logdir: Logdir = None,
    json: Json = False,
) -> None:
    """Play a round robin on shared deals, and rate the agents.

    Parameters
    ----------
    specs
        Two agents or more, or with --partners one or more. A folder of runs enters each of its finished runs.
    cross_play
        Instead of a round robin, play every partnership of two of the agents against fixed opponents.
    partners
        Instead, partner each agent with this held-out agent, or with each run in this folder. It may be repeated.
    against
        The opponents of the partnerships; heuristic by default. Without --partners it implies --cross-play.
    workers
        Processes to share the pairings among, which helps agents written in plain Python.
    out
        Also write the tables as CSV and LaTeX, a heat map and the JSON result in this folder.
    """
    if cross_play and partners:
        raise EuchreError("--cross-play partners the agents with each other, and --partners with others: give one")
    with working("playing") as progress:
        standings = experiments.league(
            specs,
            against=against or (DEFAULT_OPPONENT if cross_play else None),
            partners=partners,
            deals=deals,
            matches=matches,
            rules=rules,
            seed=seed,
            threads=threads,
            workers=workers,
            address=address,
            out=out,
            logdir=logdir,
            progress=progress,
        )
    if json:
        print_json(standings.to_dict())
        return
    print(f"{standings.schedule}; {report.unit(standings)}, with 95% intervals\n")
    print_table(*report.ratings_table(standings))
    print(f"\nThe row {report.meeting(standings)}:\n")
    print_table(*report.results_table(standings))
    if notes := [*report.partner_key(standings), *map(str, standings.unfinished)]:
        print("", *map(printable, notes), sep="\n")
    if out:
        print(f"\nThe tables and the heat map are in {out}")
