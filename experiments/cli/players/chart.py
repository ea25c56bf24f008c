"""The ``euchre chart`` command, which tabulates an agent's call with every hand."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.experiments.common.defaults import DEFAULT_AGENT


def chart(
    *,
    up: str = "9h",
    seat: str = "first",
    score: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    round: int = 1,
    agent: str = DEFAULT_AGENT,
    deals: int = 10_000,
    out: Path | None = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Chart an agent's call with every hand, and fit a point count to its bidding.

    Parameters
    ----------
    up
        The upcard.
    seat
        The bidder's position: first, second, third or dealer. The seats before it have passed.
    score
        The score, with the bidder's side first: 9-6. By default 0-0.
    round
        The round of bidding: 1, or 2 once the upcard is turned down.
    agent
        The agent whose calls to chart. The agent named search checks each call by rollouts, and is far slower.
    deals
        Deals to fit the point count on. As many others measure how it scores against the agent. 0 skips the fit.
    out
        A folder for chart.csv, with every hand; chart.png; and system.toml.
    """
    with working("charting") as progress:
        charted = experiments.chart(
            up,
            seat,
            score,
            round=round,
            agent=agent,
            deals=deals,
            out=out,
            rules=rules,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if json:
        print_json(charted.to_dict())
        return
    from euchre_env.experiments.advice.chart_plot import (  # imported late to keep --help fast
        by_suit,
        cell_text,
        grid_of,
        row_name,
    )

    print(f"{charted.title}, over {len(charted.hands):,} hands.")
    print("A cell is the % that call / the % that go alone, of the hands that call no other suit.")
    print("A column is the number of side aces, and of side suits held.")
    for suit, groups in by_suit(charted.groups).items():
        rows, columns, cells = grid_of(groups)
        print()
        print_table(
            [f"calling {suit}", *(f"{aces},{suits}" for aces, suits in columns)],
            (
                [row_name(*row), *(cell_text(cells[row, at]) if (row, at) in cells else "" for at in columns)]
                for row in rows
            ),
        )
    if charted.fit:
        system = charted.fit.system.model_dump(exclude_defaults=True)
        agreement = charted.fit.agreement
        print(f"\nA point count for every seat, which matches {agreement:.1%} of the fitted calls and passes:\n")
        for kind in ("trump", "side", "bonus"):
            values = sorted(system.get(kind, {}).items(), key=lambda item: -item[1])
            print(f"{kind:<6} {', '.join(f'{name} {points:g}' for name, points in values) or 'none'}")
        print()
        print_table(
            ["points needed", *system["call"]["order"]],
            (
                [f"to {'call' if aim == 'call' else 'go alone'}: {call}", *(f"{bar:g}" for bar in bars.values())]
                for aim in ("call", "alone")
                for call, bars in system.get(aim, {}).items()
            ),
        )
        result = charted.fit.result
        print(f"\nWith the same card play, against {charted.agent.label} it scores {result.reward} points a hand")
        print(f"(95% interval; {result.contest.schedule}).")
    print(f"\nWritten to {out}." if out else "\n--out DIR saves every hand's call, the picture and the point count.")
