"""The ``euchre equity`` command, which prints a match equity table."""

from typing import TYPE_CHECKING

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, Opponents, Partner, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_paragraphs, print_table, working
from euchre_env.experiments.common.defaults import DEFAULT_AGENT

if TYPE_CHECKING:
    from euchre_env.agents.match_equity.table import Equity


def equity(
    *,
    agent: str = DEFAULT_AGENT,
    partner: Partner = None,
    opponents: Opponents = None,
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
        The agent in your seat, and by default in every seat.
    precision
        Play until every probability's 95% interval has at most this half-width; 0.01 by default.
    hands
        Play this many deals at each score, instead of aiming for a precision.
    """
    with working("playing") as progress:
        table = experiments.equity(
            agent,
            partner=partner,
            opponents=opponents,
            precision=precision,
            hands=hands,
            rules=rules,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if json:
        print_json(table.to_dict())
        return

    from euchre_env.agents.evaluation.lineups import agents_in_words  # imported late to keep --help fast

    deals = f"at least {table.hands:,} deals of {table.agent.rules} at each score"
    print(f"{agents_in_words(table.agent)}: {deals}, seed {seed}")
    _print_values(table, "Our chance of winning in %", 100, ".1f")
    if table.objective is not table:
        _print_values(table.objective, "The money that we win", 1, ".2f")
    if len(table.strata) > 1:
        print_paragraphs(
            "Each seat of a population draws its player at the score shown, and keeps it for the rest of the match."
        )


def _print_values(table: "Equity", meaning: str, scale: float, style: str) -> None:
    scores = range(table.target)
    for dealer, title in enumerate(_dealers_in_words(table.dealers)):
        print(f"\n{title}:\n")
        values = (scale * table.before(us, scores, dealer=dealer) for us in scores)
        print_table(
            ["us \\ them", *map(str, scores)],
            ([str(us), *(f"{value:{style}}" for value in row)] for us, row in enumerate(values)),
        )
    print_paragraphs(
        f"{meaning}, before the cards are dealt. Each row is a score of ours, and each column one of theirs. "
        f"The widest 95% interval is +/-{scale * table.widest_margin:{style}}; --json gives each."
    )


def _dealers_in_words(dealers: int) -> list[str]:
    if dealers <= 2:
        return ["We deal", "They deal"]
    if dealers == 4:
        return ["You deal", "The opponent on your left deals", "Your partner deals", "The opponent on your right deals"]
    others = (f"The {'opponent' if seat % 2 else 'partner'} {seat} to your left deals" for seat in range(1, dealers))
    return ["You deal", *others]
