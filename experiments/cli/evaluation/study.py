"""``euchre study``."""

from pathlib import Path

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.util.files import printable


def study(
    *names: str,
    agent: str = "champion",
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
        Ploys such as next or columbus_coup; claims; my_maxim.py:name; or ploys, claims or all (the default).
    agent
        Who sits in every seat, and chooses the best way to follow a ploy and to break it.
    hands
        The most hands to deal in looking for situations.
    situations
        A ploy is no longer looked for once it has this many.
    bidding_only
        Your maxim is about the bidding: judge it by matches won, and play no cards in looking for it.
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

    from euchre_env.experiments.studies.summary import tables  # here, so that --help stays quick

    print(f"{printable(result.agent.label)} in every seat of {result.agent.rules}, seed {seed}.", end=" ")
    print(f"The intervals hold together at 95% over {result.comparisons} comparison{'s' * (result.comparisons > 1)}.")
    if len(result.ploys) == 1 and (summary := result.ploys[0].design.summary):
        print(f"\n{printable(summary)}")
    for title, table in tables(result).items():
        print(f"\n{title}:\n")
        print_table(*table)
