"""The ``euchre advise`` command, which values the options in one position."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, Opponents, Partner, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_paragraphs, print_table, working, wrapped
from euchre_env.experiments.common.defaults import DEFAULT_AGENT

if TYPE_CHECKING:
    from euchre_env.agents.evaluation.intervals import Estimate
    from euchre_env.experiments.advice.results import Advice

_OPTION_WORDS = {
    "partner": "Partner means not going alone.",
    "order": "Order is the upcard's suit.",
    "next": "Next is the other suit of the upcard's colour.",
    "green": "Green is your stronger suit of the other colour.",
}


def advise(
    *,
    hand: Annotated[list[str], Parameter(consume_multiple=True)],
    up: str | None = None,
    seat: str = "first",
    score: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    history: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    round: int | None = None,
    by: Literal["score", "upcard"] | None = None,
    agent: str = DEFAULT_AGENT,
    partner: Partner = None,
    opponents: Opponents = None,
    precision: float | None = None,
    out: Path | None = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Value every option for a hand or a class of hands: what to bid, what to lead, when to donate.

    Parameters
    ----------
    hand
        Your cards as they were dealt: "Jh Ah Ad 9c Tc". For a class of hands, ? is any rank or any suit:
        "9h Th Qh A? ??".
    up
        The upcard. It may be a wildcard too.
    seat
        Your position: first (on the dealer's left), second, third or dealer.
    score
        The score, with your side's points first: 9-6. By default the game has just begun.
    history
        Every seat's actions from the first bid, such as "pass pass hearts alone". Leave out the dealer's discard
        unless you dealt. By default the seats before you have passed.
    round
        Give 2, instead of --history, for the second round of bidding when everyone so far has passed.
    by
        Make a table of the best option at every score, or with every upcard.
    agent
        The agent assumed to make your own later moves.
    precision
        The half-width, in points, to aim for in the 95% intervals; 0.05 by default, and 0.1 with --by score.
    out
        With --by, a folder for advice.csv and the picture, advice.png.
    """
    with working("playing") as progress:
        advice = experiments.advise(
            " ".join(hand),
            up,
            seat,
            score,
            history,
            round=round,
            by=by,
            agent=agent,
            partner=partner,
            opponents=opponents,
            out=out,
            precision=precision,
            rules=rules,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    if json:
        print_json(advice.to_dict())
        return
    from euchre_env.experiments.advice.grids import AdviceGrid  # imported late to keep --help fast

    print(wrapped(advice.position), end="\n\n")
    if isinstance(advice, AdviceGrid):
        print_table(*advice.grid.table())
        saved = f"Written to {out}." if out else "--out DIR saves the table and a picture of it."
        print_paragraphs(advice.key, *advice.notes, saved)
        return
    _print_options(advice)
    if advice.options[0].best_share:
        _print_turning_points(advice)
    print_paragraphs(*advice.notes)


def _print_options(advice: "Advice") -> None:
    from euchre_env.agents.evaluation.lineups import agents_in_words
    from euchre_env.experiments.report.gain_grid import MEASURES

    outcomes = sorted({points for option in advice.options for points in option.outcomes}, reverse=True)
    labels = {points: f"{points:+3.3g}" for points in outcomes}
    best, rows, measure = advice.options[0], [], MEASURES[advice.ranked_by]
    for option in advice.options:
        values = {
            "points": _with_margin(option.points, "+.2f"),
            "match won, %": _with_margin(option.win_probability, ".1f", 100),
            "money": _with_margin(option.money, "+.3f"),
        }
        row = {"option": option.name, **{name: text for name, text in values.items() if text}}
        row["to the best"] = "" if option is best else _with_margin(option.gain, measure.style, measure.scale)
        if option.best_share:
            row["best for"] = f"{option.best_share:.0%}"
        shares = (f"{100 * option.outcomes.get(points, 0):{len(label)}.0f}" for points, label in labels.items())
        rows.append(row | {" ".join(labels.values()): " ".join(shares)})
    print_table(list(rows[0]), [list(row.values()) for row in rows])
    steps = {action for option in advice.options for action in option.actions}
    key = [
        f"Points are yours less theirs. To the best is the gap to the first option, in {measure.words}.",
        f"Best for is the share of the {advice.hands:,} hands for which the option is best." if best.best_share else "",
        "The last columns give how often, in %, you gain or lose so many points.",
        *(meaning for word, meaning in _OPTION_WORDS.items() if word in steps),
        f"The intervals are 95% ones, with {agents_in_words(advice.table)}.",
    ]
    print_paragraphs(" ".join(filter(None, key)))


def _print_turning_points(advice: "Advice") -> None:
    from euchre_env.experiments.report.gain_grid import MEASURES

    usual, measure = advice.options[0], MEASURES[advice.ranked_by]
    if not advice.turns_on:
        print_paragraphs("No one feature of these hands, such as the trumps held, is shown to call for another option.")
        return
    rows = [
        [
            "" if number else feature,
            kind.value,
            " ".join(kind.best),
            f"{kind.share:.0%}",
            "" if kind.best == usual.actions else _with_margin(kind.gain, measure.style, measure.scale),
        ]
        for feature, kinds in advice.turns_on.items()
        for number, kind in enumerate(kinds)
    ]
    print()
    print_table(["the answer turns on", "", "best option", "of the hands", "gain"], rows, text_columns=3)
    print_paragraphs(
        f"Gain is over {usual.name}, in {measure.words}. These intervals all hold together 95% of the time. Side aces "
        "and suits are those that are not trump; the bowers are the jack of trumps (right) and the other jack of its "
        "colour (left)."
    )


def _with_margin(estimate: "Estimate | None", style: str, scale: float = 1) -> str:
    return f"{scale * estimate.mean:{style}} +/-{scale * estimate.margin:{style.lstrip('+')}}" if estimate else ""
