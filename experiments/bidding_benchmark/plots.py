"""The plots of a bidding benchmark."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.experiments.bidding_benchmark.results import Benchmark, PolicyResult
from euchre_env.experiments.report.html import COLOURS, GREY, plot
from euchre_env.util.files import printable

_LONGEST_LABEL = 32
_FEW = 30  # a rate based on fewer turns or calls than this is drawn pale
_HATCHES = ("", "///", "...", "xxx")  # tell policies apart when there are more of them than colours
_RATES = {
    "call": "Calls, as a share of turns",
    "loner": "Loners, as a share of calls",
    "march": "Marches, as a share of calls",
    "euchre": "Euchred, as a share of calls",
}


def ranking_plot(benchmark: Benchmark) -> Figure:
    """Plot each policy's points per hand under both card players, and its share of matches won, with intervals."""
    policies, rows = benchmark.ranking, np.arange(len(benchmark.policies))
    with plot(9, 1.4 + 0.4 * len(policies)) as figure:
        points, *wins = figure.subplots(1, 1 + bool(benchmark.matches), sharey=True, squeeze=False)[0]
        played, checked = (f"{_label(agent.label)} plays the cards" for agent in (benchmark.play, benchmark.check_play))
        marks = [_dots(points, rows - 0.1, [each.points for each in policies], COLOURS[0], "o")]
        if benchmark.check_play is not benchmark.play:
            marks.append(_dots(points, rows + 0.1, [each.checked for each in policies], COLOURS[1], "s"))
        points.set_yticks(rows, [_label(each.name) for each in policies])
        points.set(xlabel="points a hand against the opponents", ylim=(len(policies) - 0.5, -0.5))
        points.axvline(0, color=GREY, linewidth=0.8)
        for axes in wins:
            _dots(axes, rows, [each.wins for each in policies if each.wins], COLOURS[0], "o")
            axes.axvline(1 / benchmark.schedule.rules.sides, color=GREY, linewidth=0.8)
            axes.set_xlabel("matches won")
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        for axes in (points, *wins):
            axes.locator_params(axis="x", nbins=5)
        figure.legend(marks, [played, checked][: len(marks)], loc="outside upper center", ncols=2)
    return figure


def rates_plot(benchmark: Benchmark) -> Figure:
    """Plot each policy's call, loner, march and euchre rates by seat and round."""
    with plot(9, 5.5) as figure:
        for axes, (key, title) in zip(figure.subplots(2, 2).flat, _RATES.items(), strict=True):
            count = "turns" if key == "call" else "calls"
            bars = _bars(axes, benchmark, lambda policy: policy.rates.rows(), key, f"{key}_ci95", count)
            axes.set_title(title)
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        _legend(figure, benchmark, bars)
    return figure


def losses_plot(benchmark: Benchmark) -> Figure:
    """Plot each policy's points lost per hand by seat and round."""
    with plot(9, 3.2) as figure:
        axes = figure.subplots()
        bars = _bars(axes, benchmark, lambda each: each.losses.by_seat() if each.losses else [], "points_per_hand")
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set_ylabel("points lost a hand")
        _legend(figure, benchmark, bars)
    return figure


def _dots(axes: Axes, rows: Any, estimates: Sequence[Estimate], colour: str, marker: str) -> Any:
    means, lows, highs = np.array([(each.mean, each.low, each.high) for each in estimates]).T
    axes.hlines(rows, lows, highs, color=colour)
    return axes.plot(means, rows, marker, color=colour, markersize=4)[0]


def _bars(
    axes: Axes,
    benchmark: Benchmark,
    records: Callable[[PolicyResult], list[dict[str, Any]]],
    key: str,
    interval: str = "ci95",
    count: str | None = None,
) -> list[Any]:
    """Draw a group of bars for each seat and round, with one bar per policy, and return each policy's bars.

    ``key``, ``interval`` and ``count`` name the fields of a record that hold a bar's height, its interval and its
    sample size.
    """
    places = [(row["seat"], row["round"]) for row in benchmark.policies[0].rates.rows()]
    width, bars = 0.8 / len(benchmark.policies), []
    for index, policy in enumerate(benchmark.ranking):
        found = {(row["seat"], row["round"]): row for row in records(policy)}
        rows = [found.get(place, {}) for place in places]
        middles = np.arange(len(places)) - 0.4 + (index + 0.5) * width
        hatch_index, colour = divmod(index, len(COLOURS))
        heights = [row.get(key) or 0 for row in rows]
        bars.append(axes.bar(middles, heights, width, color=COLOURS[colour], hatch=_HATCHES[hatch_index]))
        for bar, middle, row in zip(bars[-1], middles, rows, strict=True):
            if row.get(interval):
                axes.vlines(middle, *row[interval], color="black", linewidth=0.8)
                if count:
                    above: dict[str, Any] = {
                        "xytext": (0, 2),
                        "textcoords": "offset points",
                        "ha": "center",
                        "va": "bottom",
                    }
                    axes.annotate(f"{row[count]:,}", (middle, row[interval][1]), fontsize=5, rotation=90, **above)
                    bar.set_alpha(1 if row[count] >= _FEW else 0.3)
    axes.margins(y=0.15)
    axes.set_xticks(range(len(places)), [f"{seat}\nround {number}" for seat, number in places], fontsize=7)
    return bars


def _legend(figure: Figure, benchmark: Benchmark, bars: list[Any]) -> None:
    solid = [Patch(facecolor=each[0].get_facecolor()[:3], hatch=each[0].get_hatch()) for each in bars]
    figure.legend(solid, [_label(each.name) for each in benchmark.ranking], loc="outside upper center", ncols=3)


def _label(name: str) -> str:
    """Shorten a long name from the front, since the end of a path is the more informative part."""
    name = printable(name)
    return name if len(name) <= _LONGEST_LABEL else "..." + name[3 - _LONGEST_LABEL :]
