"""``euchre advise``."""

import textwrap
from typing import Annotated

from cyclopts import Parameter

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working

_WIDTH = 100


def advise(
    *,
    hand: Annotated[list[str], Parameter(consume_multiple=True)],
    up: str | None = None,
    seat: str = "first",
    score: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    history: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    round: int | None = None,
    agent: str = "champion",
    precision: float = 0.05,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Value every option in a position, in points and in the chance of winning the match.

    Parameters
    ----------
    hand
        Your cards as they were dealt: "Jh Ah Ad 9c Tc".
    up
        The upcard.
    seat
        first, second, third or dealer.
    score
        Your side's, then theirs: 9-6. By default the game has just begun.
    history
        Every seat's actions from the first bid, such as "pass pass hearts alone". Leave out another's discard.
        Without it the seats before you have passed.
    round
        2 for the second round of bidding, after passes, instead of a history.
    agent
        The model of every seat, and of your own later play.
    precision
        The half-width in points to aim for in the 95% intervals.
    """
    with working("playing") as progress:
        advice = experiments.advise(
            " ".join(hand),
            up,
            seat,
            score,
            history,
            round=round,
            agent=agent,
            precision=precision,
            rules=rules,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if json:
        print_json(advice.to_dict())
        return
    print(textwrap.fill(advice.position, _WIDTH), end="\n\n")
    outcomes = sorted({points for option in advice.options for points in option.outcomes}, reverse=True)
    labels = {points: f"{points:+3.3g}" for points in outcomes}
    rows = []
    for option in advice.options:
        behind = option is not advice.options[0]
        row = [" ".join(option.actions), f"{option.points.mean:+.2f} +/-{option.points.margin:.2f}"]
        if option.win_probability and option.win_gain:
            row.append(f"{100 * option.win_probability.mean:.1f} +/-{100 * option.win_probability.margin:.1f}")
            row.append(f"{100 * option.win_gain.mean:+.1f} +/-{100 * option.win_gain.margin:.1f}" * behind)
        else:
            row.append(f"{option.points_gain.mean:+.2f} +/-{option.points_gain.margin:.2f}" * behind)
        shares = (f"{100 * option.outcomes.get(points, 0):{len(label)}.0f}" for points, label in labels.items())
        rows.append([*row, " ".join(shares)])
    wins = ["match won, %"] * bool(advice.options[0].win_probability)
    print_table(["option", "points", *wins, "to the best", " ".join(labels.values())], rows)
    legend = f"95% intervals, with {advice.agent.label} in every seat. On the right: how often, in %, each result came."
    for note in (legend, *advice.notes):
        print(f"\n{textwrap.fill(note, _WIDTH)}")
