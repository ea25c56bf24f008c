"""The ``euchre advise`` command, which values the options in one position."""

import textwrap
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.experiments.common.defaults import DEFAULT_AGENT

if TYPE_CHECKING:
    from euchre_env.agents.evaluation.intervals import Estimate

_WIDTH = 100


def advise(
    *,
    hand: Annotated[list[str], Parameter(consume_multiple=True)],
    up: str | None = None,
    seat: str = "first",
    score: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    history: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    round: int | None = None,
    agent: str = DEFAULT_AGENT,
    precision: float = 0.05,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Value every option in a position, in points, in the chance of winning the match, and in any money.

    Parameters
    ----------
    hand
        Your cards as they were dealt: "Jh Ah Ad 9c Tc".
    up
        The upcard.
    seat
        Your position: first (on the dealer's left), second, third or dealer.
    score
        The score, with your side's points first: 9-6. By default the game has just begun.
    history
        Every seat's actions from the first bid, such as "pass pass hearts alone". Leave out the dealer's discard
        unless you dealt. By default the seats before you have passed.
    round
        Give 2, instead of --history, for the second round of bidding when everyone so far has passed.
    agent
        The agent assumed to play the other seats, and your own later moves.
    precision
        The half-width, in points, to aim for in the 95% intervals. Where options are ranked by the chance of winning
        or by money, the target for that gain is what this many points are worth at this score.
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
    best, rows = advice.options[0], []
    for option in advice.options:
        values = {
            "points": _with_margin(option.points, "+.2f"),
            "match won, %": _with_margin(option.win_probability, ".1f", 100),
            "money": _with_margin(option.money, "+.3f"),
        }
        gain = (
            _with_margin(option.money_gain, "+.3f")
            or _with_margin(option.win_gain, "+.1f", 100)
            or _with_margin(option.points_gain, "+.2f")
        )
        shares = (f"{100 * option.outcomes.get(points, 0):{len(label)}.0f}" for points, label in labels.items())
        row = {"option": " ".join(option.actions), **{name: text for name, text in values.items() if text}}
        rows.append(row | {"to the best": "" if option is best else gain, " ".join(labels.values()): " ".join(shares)})
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    legend = f"95% intervals, with {advice.agent.label} in every seat. On the right: how often, in %, each result came."
    for note in (legend, *advice.notes):
        print(f"\n{textwrap.fill(note, _WIDTH)}")


def _with_margin(estimate: "Estimate | None", style: str, scale: float = 1) -> str:
    return f"{scale * estimate.mean:{style}} +/-{scale * estimate.margin:{style.lstrip('+')}}" if estimate else ""
