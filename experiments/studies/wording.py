"""A study's tables as text, with their keys, for both the terminal and the Markdown file."""

import math
from typing import NamedTuple

from euchre_env.agents.evaluation.lineups import Lineup, agents_in_words
from euchre_env.experiments.report.rows import TextTable
from euchre_env.experiments.studies.claims import Claim
from euchre_env.experiments.studies.designs import Measure
from euchre_env.experiments.studies.verdicts import FEWEST_CASES, ClaimVerdict, Finding, PloyVerdict, Study
from euchre_env.util.files import printable


class Scale(NamedTuple):
    """How the gains in one measure are shown."""

    words: str
    scale: float
    places: int


UNITS: dict[Measure, Scale] = {
    "win_probability": Scale("match win rate, in percentage points", 100, 2),
    "money": Scale("money won per game", 1, 3),
    "points": Scale("points for the hand", 1, 3),
}
_PARTNER = {True: "knew", False: "did not know", None: ""}
_FIGURES = ["gain", "agent agrees", "gain over agent's choice"]
_GROUPS = {
    "seat": "seat: where the player sits, counted from the dealer's left.",
    "upcard": "upcard: the rank that was turned up.",
    "score": "score: that of the player's side first.",
}
_CLAIMS_KEY = (
    "found: the share that was measured, +/- its interval. verdict: true if that interval lies wholly within the "
    f"limits under 'true if', false if wholly outside them, and otherwise unclear; too rare with under {FEWEST_CASES} "
    "cases. Where the book gives no number, the limit is ours."
)


def setting(study: Study) -> str:
    """Return a sentence that says who played, and under which rules."""
    return f"With {printable(agents_in_words(study.agent))}; rules {study.agent.rules}, seed {study.seed}."


def titled_tables(study: Study) -> list[tuple[str, TextTable]]:
    """Return the study's tables with their titles: the ploys in each measure, any breakdowns, and the claims."""
    found = []
    for measure, ploys in by_measure(study).items():
        change = f"in {UNITS[measure].words}, each time the situation arises"
        found.append((f"Change {change}", _ploy_table(study, ploys)))
        found += [
            (f"{ploy.design.name} by {study.by}: change {change}", _group_table(ploy, study.by))
            for ploy in ploys
            if study.by and ploy.groups
        ]
    if study.claims:
        rows = [
            [each.claim.statement, _verdict(each), each.claim.measured, _bounds(each.claim), _share(each.share)]
            for each in study.claims
        ]
        header = ["claim", "verdict", "measured", "true if", "found"]
        found.append(("Claims", TextTable(header, rows, 4, [_CLAIMS_KEY, _confidence(study)])))
    return found


def by_measure(study: Study) -> dict[Measure, list[PloyVerdict]]:
    """Return the ploys that are judged in each measure, best first."""
    best_first = sorted(study.ploys, key=lambda ploy: -ploy.gain.mean if ploy.gain else math.inf)
    groups = {measure: [ploy for ploy in best_first if ploy.measure == measure] for measure in UNITS}
    return {measure: ploys for measure, ploys in groups.items() if ploys}


def _ploy_table(study: Study, ploys: list[PloyVerdict]) -> TextTable:
    header = ["ploy", "verdict", "partner", "hands", *_FIGURES]
    rows = [
        [
            ploy.design.name,
            _verdict(ploy),
            _PARTNER[ploy.design.partner_knew],
            f"{ploy.frequency:.2%}" if ploy.hands else "-",
            *_figures(ploy),
        ]
        for ploy in ploys
    ]
    whose = "for either side"
    if isinstance(table := study.agent, Lineup):
        whose = "for your side" if table.partner is table.own else "for you"
    key = (
        "gain: following the ploy minus breaking it in the best way, +/- its interval. verdict: gains or loses if that "
        f"interval excludes zero, and otherwise unclear; too rare with under {FEWEST_CASES} situations. "
        f"hands: the share of hands in which the situation arises {whose}. "
        "agent agrees: how often the agent follows the ploy unprompted. "
        "gain over agent's choice: always following it, minus leaving each case to the agent."
    )
    if any(ploy.design.partner_knew is not None for ploy in ploys):
        key += " partner: for a convention, whether partner knew it."
        return TextTable(header, rows, 3, [key, _confidence(study)])
    header, *rows = ([*row[:2], *row[3:]] for row in (header, *rows))
    return TextTable(header, rows, 2, [key, _confidence(study)])


def _group_table(ploy: PloyVerdict, by: str) -> TextTable:
    rows = [[each.group[by], each.verdict, f"{each.situations:,}", *_figures(each)] for each in ploy.groups]
    key = f"{_GROUPS[by]} situations: how many were played out. The other columns are as above."
    return TextTable([by, "verdict", "situations", *_FIGURES], rows, 2, [key])


def _confidence(study: Study) -> str:
    if study.comparisons == 1:
        return "The intervals are 95% ones."
    return f"The intervals allow for {study.comparisons:,} comparisons: the chance of any false verdict is 5% at most."


def _verdict(judged: PloyVerdict | ClaimVerdict) -> str:
    return "needs other rules" if judged.needs else judged.verdict


def _figures(ploy: PloyVerdict) -> list[str]:
    _, scale, places = UNITS[ploy.measure]
    gain, over_judgement = (
        f"{scale * each.mean:+.{places}f} +/-{scale * each.joint.margin:.{places}f}" if each else "-"
        for each in (ploy.gain, ploy.over_judgement)
    )
    return [gain, "-" if ploy.agrees is None else f"{ploy.agrees:.0%}", over_judgement]


def _bounds(claim: Claim) -> str:
    limits = (("over", claim.above), ("under", claim.below))
    return " and ".join(f"{word} {limit:.0%}" for word, limit in limits if math.isfinite(limit))


def _share(share: Finding | None) -> str:
    return f"{share.mean:.1%} +/-{share.joint.margin:.1%}" if share else "-"
