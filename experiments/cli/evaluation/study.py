"""The ``euchre study`` command, which tests maxims of play by experiment."""

from pathlib import Path
from typing import Literal

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, Opponents, Partner, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_meanings, print_paragraphs, print_table, working
from euchre_env.experiments.common.defaults import DEFAULT_AGENT


def study(
    *names: str,
    agent: str = DEFAULT_AGENT,
    partner: Partner = None,
    opponents: Opponents = None,
    by: Literal["seat", "upcard", "score"] | None = None,
    hands: int = 500_000,
    situations: int = 10_000,
    bidding_only: bool = False,
    out: Path | None = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Test the Columbus book's ploys and claims, or a maxim of your own, by controlled experiment.

    Parameters
    ----------
    names
        What to test: a ploy such as next or columbus_coup, a claim by its name, or my_maxim.py:name. The words ploys,
        claims and all (the default) select whole groups, and donate selects the ploys that order up to stop a loner.
    agent
        The agent in your seat, and by default in every seat. It chooses the best action that follows a ploy, and the
        best that breaks it.
    by
        Also judge each ploy for each seat, rank of upcard or score.
    hands
        The most hands to deal while searching for situations in which a ploy applies.
    situations
        Stop searching for a ploy's situations after finding this many.
    bidding_only
        Your maxim is about the bidding: judge it by matches won, and skip the card play while searching.
    out
        A folder for verdicts.md, verdicts.png, result.json, and with --by also breakdown.png.
    """
    with working("studying") as progress:
        result = experiments.study(
            names or "all",
            agent=agent,
            partner=partner,
            opponents=opponents,
            by=by,
            hands=hands,
            situations=situations,
            bidding_only=bidding_only,
            rules=rules,
            seed=seed,
            threads=threads,
            out=out,
            progress=progress,
        )
    if json:
        print_json(result.to_dict())
        return

    from euchre_env.experiments.studies import glossary, wording  # imported late to keep --help fast

    print(wording.setting(result))
    for title, table in wording.titled_tables(result):
        print(f"\n{title}:\n")
        print_table(*table)
    print_meanings("What each ploy says", glossary.ploy_meanings(result))
    print_meanings("Terms", glossary.term_meanings(result))
    print_paragraphs(*glossary.notes(result))
    if out:
        print(f"\nThe tables and pictures are in {out}")
