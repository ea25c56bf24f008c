"""The ``euchre study`` command, which tests maxims of play by experiment."""

from pathlib import Path

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.util.files import printable


def study(
    *names: str,
    agent: str = DEFAULT_AGENT,
    hands: int = 500_000,
    situations: int = 10_000,
    bidding_only: bool = False,
    out: Path | None = None,
    rules: RulesOption = "columbus",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Test the Columbus book's ploys and claims, or a maxim of your own, by controlled experiment.

    Parameters
    ----------
    names
        What to test: a ploy such as next or columbus_coup, a claim by its name, or my_maxim.py:name. The words ploys,
        claims and all (the default) select whole groups.
    agent
        The agent in every seat. It also chooses the best action that follows a ploy, and the best that breaks it.
    hands
        The most hands to deal while searching for situations in which a ploy applies.
    situations
        Stop searching for a ploy's situations after finding this many.
    bidding_only
        Your maxim is about the bidding: judge it by matches won, and skip the card play while searching.
    out
        A folder for verdicts.md, verdicts.png and result.json.
    """
    with working("studying") as progress:
        result = experiments.study(
            names or "all",
            agent=agent,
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

    from euchre_env.experiments.studies.summary import tables  # imported late to keep --help fast

    print(f"{printable(result.agent.label)} in every seat of {result.agent.rules}, seed {seed}.", end=" ")
    plural = "s" if result.comparisons > 1 else ""
    print(f"The intervals hold together at 95% over {result.comparisons} comparison{plural}.")
    if len(result.ploys) == 1 and (summary := result.ploys[0].design.summary):
        print(f"\n{printable(summary)}")
    for title, table in tables(result).items():
        print(f"\n{title}:\n")
        print_table(*table)
