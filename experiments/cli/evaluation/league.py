"""The ``euchre league`` command, which plays a round robin or cross-play."""

from euchre_env import experiments
from euchre_env.experiments.cli.options import Address, Deals, Json, Logdir, Matches, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working


def league(
    *specs: str,
    cross_play: bool = False,
    against: str | None = None,
    deals: Deals = None,
    matches: Matches = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    workers: int = 1,
    address: Address = None,
    logdir: Logdir = None,
    json: Json = False,
) -> None:
    """Play a round robin on shared deals, and rate the agents.

    Parameters
    ----------
    specs
        Two agents or more.
    cross_play
        Instead of a round robin, play every partnership of two of the agents against fixed opponents.
    against
        The opponents in cross-play; heuristic by default. It implies --cross-play.
    workers
        Processes to share the pairings among, which helps agents written in plain Python.
    """
    with working("playing") as progress:
        standings = experiments.league(
            specs,
            against=against or ("heuristic" if cross_play else None),
            deals=deals,
            matches=matches,
            rules=rules,
            seed=seed,
            threads=threads,
            workers=workers,
            address=address,
            logdir=logdir,
            progress=progress,
        )
    if json:
        print_json(standings.to_dict())
        return
    figure, style = ("points a hand", "+.3f") if matches is None else ("matches won", ".1%")
    order, names = standings.ranking, standings.names
    meets = (
        f"partnered with the column, against {standings.against.label}" if standings.against else "against the column"
    )
    print(f"{standings.schedule}; {figure}, with 95% intervals\n")
    print_table(
        ["", "agent", "rating"],
        ([str(place), names[row], f"{standings.ratings[row]:{style}}"] for place, row in enumerate(order, 1)),
        text_columns=2,
    )
    print(f"\nThe row {meets}:\n")
    unsigned = style.lstrip("+")
    cells = {pair: f"{each.mean:{style}} +/-{each.margin:{unsigned}}" for pair, each in standings.results.items()}
    print_table(
        ["", *map(str, range(1, len(order) + 1))],
        ([str(place), *(cells.get((row, column), "") for column in order)] for place, row in enumerate(order, 1)),
    )
