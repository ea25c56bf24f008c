"""The ``euchre chart`` command, which tabulates an agent's call with every hand."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, Opponents, Partner, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_paragraphs, print_table, working, wrapped
from euchre_env.experiments.common.defaults import DEFAULT_AGENT

if TYPE_CHECKING:
    from euchre_env.experiments.charts.point_count_fit import Fit
    from euchre_env.experiments.charts.results import Chart


def chart(
    *,
    up: str = "9h",
    seat: str = "first",
    score: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    round: int = 1,
    by: Literal["seat", "upcard", "score"] | None = None,
    agent: str = DEFAULT_AGENT,
    partner: Partner = None,
    opponents: Opponents = None,
    worlds: int | None = None,
    deals: int = 10_000,
    out: Path | None = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Chart an agent's call with every hand and what calling gains, and fit a point count to its bidding.

    Parameters
    ----------
    up
        The upcard.
    seat
        The bidder's position: first, second, third or dealer. The seats before it have passed.
    score
        The score, with the bidder's side first: 9-6. By default 0-0, with the gains in points.
    round
        The round of bidding: 1, or 2 once the upcard is turned down.
    by
        Add a table of the gains from each seat, with each rank of upcard, or at the scores near the end of the game.
    agent
        The agent whose calls to chart. The agent named search checks each call by rollouts, and is far slower.
    worlds
        Deals on which to value each group of hands; 500 by default. 0 skips the values.
    deals
        Deals to fit the point count on. As many others measure how it scores against the agent. 0 skips the fit.
    out
        A folder for every hand's call and the values, as CSV files and pictures, and for system.toml.
    """
    with working("charting") as progress:
        charted = experiments.chart(
            up,
            seat,
            score,
            round=round,
            by=by,
            agent=agent,
            partner=partner,
            opponents=opponents,
            worlds=worlds,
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
    _print_calls(charted)
    for title, tables in charted.gain_tables().values():
        print_paragraphs(f"{title}, on {charted.worlds:,} deals a cell.")
        for grid in tables.grids:
            print()
            print_table(*grid.table())
        print_paragraphs(tables.key)
    if charted.fit:
        _print_fit(charted.fit, charted.agent.label)
    print(f"\nWritten to {out}." if out else "\n--out DIR saves every hand's call, the pictures and the point count.")


def _print_calls(charted: "Chart") -> None:
    from euchre_env.experiments.charts.gain_tables import HAND_WORDS, SUIT_WORDS  # imported late to keep --help fast
    from euchre_env.experiments.charts.layout import by_suit, cell_text, grid_of, row_name

    print(wrapped(f"{charted.title}, over {len(charted.hands):,} hands."))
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
    print_paragraphs(
        "A cell is the % that call / the % that go alone, of the hands that call no other suit. A column is the number "
        f"of aces, and of suits held, outside trumps. {HAND_WORDS} {SUIT_WORDS if charted.round == 2 else ''}"
    )


def _print_fit(fit: "Fit", agent: str) -> None:
    from euchre_env.experiments.charts.gain_tables import SUIT_WORDS

    system = fit.system.model_dump(exclude_defaults=True)
    print(f"\nA point count for every seat, which matches {fit.agreement:.1%} of the fitted calls and passes:\n")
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
    print_paragraphs(
        "Add up your cards' values, and call if that reaches your seat's number. A void is a side suit that you lack. "
        f"Order is the upcard's suit. {SUIT_WORDS}"
    )
    print(f"\nWith the same card play, against {agent} it scores {fit.result.reward} points a hand")
    print(f"(95% interval; {fit.result.contest.schedule}).")
