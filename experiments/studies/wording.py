"""Presenting a study's results as tables and a plot, and writing them to files."""

import json
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

from euchre_env.experiments.report.rows import TextTable
from euchre_env.experiments.studies.claims import Claim
from euchre_env.experiments.studies.designs import Measure
from euchre_env.experiments.studies.verdicts import Finding, PloyVerdict, Study
from euchre_env.util.files import write_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = TABLES, PLOT, RESULT = "verdicts.md", "verdicts.png", "result.json"

_UNITS: dict[Measure, tuple[str, float, int]] = {  # the label, the scale factor and the decimal places
    "win_probability": ("match win rate, in percentage points", 100, 2),
    "money": ("money won per game", 1, 3),
    "points": ("points for the hand", 1, 3),
}
_PARTNER = {True: "knew", False: "did not know", None: ""}


def tables(study: Study) -> dict[str, TextTable]:
    """Return the study's tables by title: one of ploys for each measure, and one of claims."""
    found = {}
    for measure, ploys in _by_measure(study).items():
        header = ["ploy", "verdict", "partner", "hands", "gain", "agent agrees", "gain over agent's choice"]
        found[f"Change in {_UNITS[measure][0]}, each time the situation arises"] = TextTable(
            header, [_ploy_row(ploy) for ploy in ploys], 3
        )
    if study.claims:
        rows = [
            [each.claim.statement, each.verdict, each.claim.measured, _bounds(each.claim), _share(each.share)]
            for each in study.claims
        ]
        found["Claims"] = TextTable(["claim", "verdict", "measured", "true if", "found"], rows, 4)
    return found


def markdown(study: Study) -> str:
    """Return the study's tables as Markdown."""
    parts = []
    for title, (header, rows, text_columns) in tables(study).items():
        ruler = ["---" if column < text_columns else "--:" for column in range(len(header))]
        lines = ["| " + " | ".join(map(_escaped, row)) + " |" for row in (header, ruler, *rows)]
        parts.append("\n".join([f"### {title}", "", *lines, ""]))
    return "\n".join(parts)


def verdict_plot(study: Study) -> "Figure":
    """Plot each ploy's gain with its joint interval, in one panel for each measure."""
    from euchre_env.experiments.report.html import COLOURS, GREY, plot  # matplotlib is slow to import

    panels, colours = _by_measure(study), {"gains": COLOURS[0], "loses": COLOURS[1]}
    with plot(5.5 * len(panels), 1.3 + 0.24 * max(map(len, panels.values()))) as figure:
        for axes, (measure, ploys) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
        ):
            words, scale, _ = _UNITS[measure]
            for row, ploy in enumerate(ploys):
                if ploy.gain and ploy.verdict != "too rare":
                    colour = colours.get(ploy.verdict, GREY)
                    axes.hlines(row, scale * ploy.gain.joint.low, scale * ploy.gain.joint.high, color=colour)
                    axes.plot(scale * ploy.gain.mean, row, "o", color=colour, markersize=4)
            axes.axvline(0, color="black", linewidth=0.6)
            axes.grid(axis="y", color="#eeeeee")
            axes.set_yticks(range(len(ploys)), [ploy.design.name for ploy in ploys])
            axes.set(xlabel=f"change in {words}", ylim=(len(ploys) - 0.4, -0.6), axisbelow=True)
        legend = colours | {"unclear": GREY}
        marks = [axes.plot([], [], "o-", color=colour, markersize=4)[0] for colour in legend.values()]
        figure.legend(marks, list(legend), loc="outside upper center", ncols=len(legend))
    return figure


def write_study(study: Study, folder: Path) -> None:
    """Write `FILES` into the folder. The plot is left out if the study has no ploys."""
    from euchre_env.experiments.report.html import png

    write_together(
        {
            folder / TABLES: markdown(study).encode(),
            folder / PLOT: png(verdict_plot(study)) if study.ploys else None,
            folder / RESULT: json.dumps(study.to_dict(), indent=2).encode(),
        }
    )


def _by_measure(study: Study) -> dict[Measure, list[PloyVerdict]]:
    best_first = sorted(study.ploys, key=lambda ploy: -ploy.gain.mean if ploy.gain else math.inf)
    groups = {measure: [ploy for ploy in best_first if ploy.measure == measure] for measure in _UNITS}
    return {measure: ploys for measure, ploys in groups.items() if ploys}


def _ploy_row(ploy: PloyVerdict) -> list[str]:
    _, scale, places = _UNITS[ploy.measure]
    gain, over_judgement = (
        f"{scale * each.mean:+.{places}f} +/-{scale * each.joint.margin:.{places}f}" if each else "-"
        for each in (ploy.gain, ploy.over_judgement)
    )
    agrees = "-" if ploy.agrees is None else f"{ploy.agrees:.0%}"
    partner = _PARTNER[ploy.design.partner_knew]
    return [ploy.design.name, ploy.verdict, partner, f"{ploy.frequency:.2%}", gain, agrees, over_judgement]


def _bounds(claim: Claim) -> str:
    limits = (("over", claim.above), ("under", claim.below))
    return " and ".join(f"{word} {limit:.0%}" for word, limit in limits if math.isfinite(limit))


def _share(share: Finding | None) -> str:
    return f"{share.mean:.1%} +/-{share.joint.margin:.1%}" if share else "-"


def _escaped(cell: str) -> str:
    """Escape Markdown's special characters, which the name of a user's maxim may contain."""
    return re.sub(r"[\\`*<>\[\]|&]", r"\\\g<0>", cell)
