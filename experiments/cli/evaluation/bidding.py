"""The ``euchre bidding`` command, which benchmarks bidding policies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from euchre_env import experiments
from euchre_env.errors import EuchreError
from euchre_env.experiments.cli.options import BatchSize, Json, PurposeOption, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_paragraphs, print_table, working
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.util.files import printable

_ARITHMETIC_KEY = (
    "Each row is a suit that could be made trump: the upcard's (order), the other of its colour (next), or one of the "
    "other colour (green). sum: the points for each card and bonus, and count their total. to call, alone: the counts "
    "that this seat needs to make it trump, and to go alone. does: what the system would do."
)


def bidding(
    *policies: str,
    partner: str | None = None,
    opponents: str | None = None,
    against: str | None = None,
    play: str = DEFAULT_AGENT,
    check_play: str = "heuristic",
    deals: int = 10_000,
    matches: int | None = None,
    lost_deals: int | None = None,
    worlds: int = 32,
    out: Path | None = None,
    hand: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    up: str | None = None,
    seat: str | None = None,
    score: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    purpose: PurposeOption = "reporting",
    batch_size: BatchSize = 4096,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Benchmark bidding policies on the same deals, against the same opponents, with the card play held fixed.

    Parameters
    ----------
    policies
        Agent specs: balanced, cautious, three-trumps, my_system.toml, my_bot.py:name, heuristic and so on.
    partner
        The agent or population that bids in the partner's seat. By default each policy is its own partner.
    opponents
        The agent or population that bids for the opponents; champion by default.
    against
        Another name for --opponents.
    play
        The agent that plays the cards in every seat.
    check_play
        A second card player, which infers nothing from the bids. It checks that the ranking does not depend on --play.
    deals
        Duplicate deals for each policy.
    matches
        Duplicate matches for the match-win probability: by default one for 20 deals, up to 2,000. 0 for none.
    lost_deals
        Deals on which rollouts measure the points that each decision loses: 200 by default, or 0 for none.
    worlds
        Rollouts of each option, on those deals.
    out
        A folder for report.html, deals.csv, result.json and the TensorBoard log.
    hand
        Instead of playing, show each point-count system's arithmetic for these cards: "Jh Ah Ad 9c Tc".
    up
        With --hand, the upcard.
    seat
        With --hand: first, second, third or dealer.
    score
        With --hand, the score, with your side's points first: 9-6.
    """
    if not policies:
        raise EuchreError("name at least one bidding policy, such as balanced or my_system.toml")
    if hand or up or seat or score:
        if not (hand and up):
            raise EuchreError("to show a system's arithmetic, give both --hand and --up")
        if partner or opponents:
            raise EuchreError(
                "a system counts a hand the same at any table, so --hand takes no --partner or --opponents"
            )
        _show_arithmetic(policies, " ".join(hand), up, seat or "first", score, rules, json)
        return
    with working("bidding") as progress:
        benchmark = experiments.bidding(
            policies,
            partner=partner,
            opponents=opponents,
            against=against,
            play=play,
            check_play=check_play,
            deals=deals,
            matches=matches,
            lost_deals=lost_deals,
            worlds=worlds,
            rules=rules,
            seed=seed,
            purpose=purpose,
            batch_size=batch_size,
            threads=threads,
            out=out,
            progress=progress,
        )
    if json:
        print_json(benchmark.to_dict())
        return

    from euchre_env.experiments.bidding_benchmark import report, text_tables  # imported late to keep --help fast

    print(f"{text_tables.setting(benchmark)}\n")
    print_table(*text_tables.standings(benchmark))
    print(f"\n{benchmark.ranking_check()['verdict']}")
    if benchmark.pairs:
        print("\nPaired differences:\n")
        print_table(*text_tables.differences(benchmark))
    for policy in benchmark.ranking:
        print(f"\n{policy.name}\n")
        print_table(*text_tables.rates(policy))
        if policy.losses:
            _print_costliest(policy.losses.costliest()[: text_tables.KINDS_SHOWN])
    if out:
        print(f"\nThe report is {out / report.PAGE}")


def _print_costliest(kinds: list[dict[str, Any]]) -> None:
    from euchre_env.experiments.bidding_benchmark.text_tables import COSTLIEST_KEY, lost

    print("\nCostliest, in points a hand:" if kinds else "\nNo kind of decision has a statistically significant cost.")
    for kind in kinds:
        example = kind["examples"][0]
        print(f"  {lost(kind)}  {kind['kind']}")
        position = " ".join(example["hand"])
        if example["upcard"]:
            position += f" with {example['upcard']} up"
        if example["trump"]:
            position += f", {example['trump']} trump"
        print(f"{'':24}such as {position}: {example['chose']} instead of {example['better']}")
    if kinds:
        print_paragraphs(COSTLIEST_KEY)


def _show_arithmetic(
    systems: Sequence[str], hand: str, up: str, seat: str, score: str | None, rules: str, json: bool
) -> None:
    from euchre_env.agents.evaluation.provenance import provenance
    from euchre_env.agents.specs import load

    agents = [load(system, rules) for system in systems]
    sums = [experiments.arithmetic(agent, hand, up, seat, score, rules=rules) for agent in agents]
    if json:
        listed = [agent.describe() | {"arithmetic": records} for agent, records in zip(agents, sums, strict=True)]
        print_json({"policies": listed, **provenance(agents[0].rules)})
        return
    for agent, records in zip(agents, sums, strict=True):
        print(f"{printable(agent.name)}\n")
        header = ["round", "trump", "sum", "does", "count", "to call", "alone"]
        print_table(header, map(_arithmetic_row, records), text_columns=4, key=[_ARITHMETIC_KEY])
        print()


def _arithmetic_row(record: dict[str, Any]) -> list[str]:
    terms = [
        f"{' '.join(term['cards']) or term['term'].removeprefix('bonus.')} {term['points']:+g}"
        for term in record["terms"]
    ]
    does = "goes alone" if record["alone"] else "calls" if record["called"] else ""
    numbers = ("-" if record[key] is None else f"{record[key]:g}" for key in ("count", "to_call", "to_go_alone"))
    return [str(record["round"]), f"{record['trump']} ({record['call']})", ", ".join(terms), does, *numbers]
