"""The ``euchre equity`` command, which prints a match equity table."""

from typing import TYPE_CHECKING

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.experiments.common.defaults import DEFAULT_AGENT

if TYPE_CHECKING:
    from euchre_env.agents.match_equity.table import Equity


def equity(
    *,
    agent: str = DEFAULT_AGENT,
    precision: float | None = None,
    hands: int | None = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Tabulate the chance of winning the match from every score, for each dealer, and the expected money if any.

    Parameters
    ----------
    agent
        The agent that plays every seat.
    precision
        Play until every probability's 95% interval has at most this half-width; 0.01 by default.
    hands
        Play this many deals at each score, instead of aiming for a precision.
    """
    with working("playing") as progress:
        table = experiments.equity(
            agent, precision=precision, hands=hands, rules=rules, seed=seed, threads=threads, progress=progress
        )
    if json:
        print_json(table.to_dict())
        return
    deals = f"at least {table.hands:,} deals of {table.agent.rules} at each score"
    print(f"{table.agent.label} in every seat: {deals}, seed {seed}")
    _print_values(table, "Our chance of winning in %", 100, ".1f")
    if table.objective is not table:
        print()
        _print_values(table.objective, "The money that we win", 1, ".2f")


def _print_values(table: "Equity", meaning: str, scale: float, style: str) -> None:
    print(f"{meaning}. The widest 95% interval is +/-{scale * table.widest_margin:{style}}; --json gives each.")
    scores = range(table.target)
    for dealing, title in ((True, "We deal"), (False, "They deal")):
        print(f"\n{title}:\n")
        print_table(
            ["us \\ them", *map(str, scores)],
            ([str(us), *(f"{scale * value:{style}}" for value in table.before(us, scores, dealing))] for us in scores),
        )
