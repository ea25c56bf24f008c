"""The pictures of a study: each ploy's gain, and its breakdown by seat, upcard or score."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from euchre_env.experiments.report.html import COLOURS, GREY, plot
from euchre_env.experiments.studies.glossary import ploy_meanings
from euchre_env.experiments.studies.verdicts import FEWEST_CASES, PloyVerdict, Study
from euchre_env.experiments.studies.wording import UNITS, by_measure, setting

_COLOURS = {"gains": COLOURS[0], "loses": COLOURS[1], "unclear": GREY}
_LETTER = 0.075  # the width of a letter, in inches
_PANELS_ACROSS = 3
_GAIN = "Each figure is for following the ploy minus breaking it, each time that its situation arises."
_INTERVALS = "A line is an interval, and all of them hold together at 95%."


def verdict_plot(study: Study) -> Figure:
    """Plot each ploy's gain with its joint interval, beside what the ploy says, in one panel for each measure."""
    panels, meanings = by_measure(study), ploy_meanings(study)
    heights = [len(ploys) + 0.6 for ploys in panels.values()]
    with plot(12, 0.9 + 0.55 * len(panels) + 0.22 * sum(heights)) as figure:
        all_axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
        for axes, (measure, ploys) in zip(all_axes, panels.items(), strict=True):
            _dots(axes, ploys, [ploy.design.name for ploy in ploys])
            axes.set_xlabel(f"change in {UNITS[measure].words}")
            says = [textwrap.shorten(meanings.get(ploy.design.name, ""), 125) for ploy in ploys]
            beside = axes.secondary_yaxis("right")
            beside.set_yticks(range(len(ploys)), says, fontsize=7, color="#444444")
            beside.tick_params(length=0)
            beside.spines[:].set_visible(False)
        _caption(figure, study, f"{_GAIN} {_INTERVALS}", legend=True)
    return figure


def breakdown_plot(study: Study) -> Figure:
    """Plot each ploy's gain in each group: as dots with intervals, or by score as a grid."""
    ploys = [ploy for ranked in by_measure(study).values() for ploy in ranked if ploy.groups]
    across, down = min(len(ploys), _PANELS_ACROSS), -(-len(ploys) // _PANELS_ACROSS)
    height = 4.4 if study.by == "score" else 1.1 + 0.25 * max(len(ploy.groups) for ploy in ploys)
    with plot((6 if study.by == "score" else 5) * across, 1 + height * down) as figure:
        for place, ploy in enumerate(ploys, 1):
            axes = figure.add_subplot(down, across, place)
            axes.set_title("\n".join(textwrap.wrap(f"{ploy.design.name}. {ploy.design.summary}", 70)[:2]), fontsize=8)
            if study.by == "score":
                _score_grid(axes, ploy, study.agent.rules.target or 0)
            else:
                _dots(axes, ploy.groups, [each.group[study.by or ""] for each in ploy.groups])
                axes.set(xlabel=f"change in {UNITS[ploy.measure].words}", ylabel=study.by)
        key = _INTERVALS
        if study.by == "score":
            key = (
                "Blue gains and red loses. A bold figure with a * is clear, by intervals that all hold together at "
                f"95%. A blank score had under {FEWEST_CASES} situations, or an earlier ploy of the book decides there."
            )
        _caption(figure, study, f"{_GAIN} {key}", legend=study.by != "score")
    return figure


def _dots(axes: Axes, verdicts: list[PloyVerdict], names: list[str]) -> None:
    for row, each in enumerate(verdicts):
        if each.gain and each.verdict in _COLOURS:
            scale, colour = UNITS[each.measure].scale, _COLOURS[each.verdict]
            axes.hlines(row, scale * each.gain.joint.low, scale * each.gain.joint.high, color=colour)
            axes.plot(scale * each.gain.mean, row, "o", color=colour, markersize=4)
        else:
            why = "needs other rules" if each.needs else each.verdict
            axes.text(
                0.01,
                row,
                why,
                transform=axes.get_yaxis_transform(),
                va="center",
                color=GREY,
                fontsize=7,
                backgroundcolor="white",
            )
    axes.axvline(0, color="black", linewidth=0.6)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), axisbelow=True)


def _score_grid(axes: Axes, ploy: PloyVerdict, target: int) -> None:
    unit, gains = UNITS[ploy.measure], np.full((target, target), np.nan)
    shown = [(each, unit.scale * each.gain.mean) for each in ploy.groups if each.gain and each.verdict in _COLOURS]
    reach = max((abs(gain) for _, gain in shown), default=0) or 1
    for each, gain in shown:
        us, them, is_clear = each.group["us"], each.group["them"], each.verdict != "unclear"
        gains[us, them] = gain
        axes.text(
            them,
            us,
            f"{gain:+.{unit.places - 1}f}" + ("*" if is_clear else ""),
            ha="center",
            va="center",
            fontsize=60 / max(target, 8),
            fontweight="bold" if is_clear else "normal",
        )
    image = axes.imshow(
        gains, "RdBu", Normalize(-1.6 * reach, 1.6 * reach), aspect="auto"
    )  # pale enough for black text
    axes.set(xticks=range(target), yticks=range(target), xlabel="their score", ylabel="our score")
    axes.figure.colorbar(image, ax=axes, label=f"change in {unit.words}", aspect=40)


def _caption(figure: Figure, study: Study, key: str, legend: bool) -> None:
    """Put who played and the key below the plots, and with ``legend`` the colours of the verdicts above them."""
    lines = textwrap.wrap(f"{setting(study)} {key}", int(figure.get_figwidth() / _LETTER) + 10)
    figure.supxlabel("\n".join(lines), fontsize=8)
    if legend:
        marks = [Line2D([], [], marker="o", color=colour, markersize=4) for colour in _COLOURS.values()]
        figure.legend(marks, list(_COLOURS), loc="outside upper center", ncols=len(marks))
