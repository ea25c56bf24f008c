"""``euchre chart``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working


def chart(
    *,
    up: str = "9h",
    seat: str = "first",
    score: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    round: int = 1,
    agent: str = "champion",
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
        first, second, third or dealer. The seats before have passed.
    score
        That seat's side's, then the other's: 9-6. By default 0-0.
    round
        1, or 2 once the upcard is turned down.
    agent
        Whose calls to chart. search checks each by rollouts, and is far slower.
    deals
        To fit the point count on, and as many again to measure its cost; 0 leaves it out.
    out
        A folder for chart.csv, with every hand; chart.png; and system.toml.
    """
    with working("charting") as progress:
        made = experiments.chart(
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
        print_json(made.to_dict())
        return
    from euchre_env.experiments.advice.chart_plot import (  # --help stays quick
        by_suit,
        cell_text,
        grid_of,
        row_name,
    )

    print(f"{made.title}, over {len(made.hands):,} hands.")
    print("A cell is the % that call / the % that go alone, of the hands that call no other suit.")
    print("A column is the number of side aces, and of side suits held.")
    for suit, groups in by_suit(made.groups).items():
        rows, columns, cells = grid_of(groups)
        print()
        print_table(
            [f"calling {suit}", *(f"{aces},{suits}" for aces, suits in columns)],
            (
                [row_name(*row), *(cell_text(cells[row, at]) if (row, at) in cells else "" for at in columns)]
                for row in rows
            ),
        )
    if made.fit:
        system = made.fit.system.model_dump(exclude_defaults=True)
        print(
            f"\nA point count for every seat, which repeats {made.fit.agreement:.1%} of the fitted calls and passes:\n"
        )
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
        result = made.fit.result
        print(f"\nWith the same card play, against {made.agent.label} it scores {result.reward} points a hand")
        print(f"(95% interval; {result.contest.schedule}).")
    print(f"\nWritten to {out}." if out else "\n--out DIR saves every hand's call, the picture and the point count.")
