"""Drawing the share of each group of hands that an agent calls with."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from euchre_env.experiments.charts.layout import Group, by_suit, cell_text, grid_of, row_name

_COLOURS = {"passes": "#ececec", "calls with partner": "#7db8e0", "goes alone": "#f0a04b"}
_CELL_WIDTH, _CELL_HEIGHT = 0.55, 0.27  # inches


def draw_chart(title: str, groups: list[Group]) -> Figure:
    """Draw `Chart.groups`, with a panel for each suit. A cell's colour mixes its shares of passes, calls and loners."""
    panels = by_suit(groups)
    grids = [grid_of(panel) for panel in panels.values()]
    width = sum(2 + _CELL_WIDTH * len(columns) for _, columns, _ in grids)
    figure = Figure((max(width, 7), 2.2 + _CELL_HEIGHT * max(len(rows) for rows, _, _ in grids)), layout="constrained")
    for axes, (suit, panel) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        _draw_panel(axes, suit, panel)
    figure.suptitle(title, parse_math=False, wrap=True)
    figure.legend(
        handles=[Patch(color=colour, label=label) for label, colour in _COLOURS.items()],
        title="% that call / % that go alone, of the hands as dealt that call no other suit",
        loc="outside lower center",
        ncols=len(_COLOURS),
        frameon=False,
    )
    return figure


def _draw_panel(axes: Axes, suit: str, groups: list[Group]) -> None:
    rows, columns, cells = grid_of(groups)
    picture, palette = np.ones((len(rows), len(columns), 3)), np.array([to_rgb(each) for each in _COLOURS.values()])
    for (row, column), group in cells.items():
        down, across = rows.index(row), columns.index(column)
        picture[down, across] = np.array([1 - group["call"], group["call"] - group["alone"], group["alone"]]) @ palette
        axes.text(across, down, cell_text(group), ha="center", va="center", fontsize=8)
    axes.imshow(picture.clip(0, 1), aspect="auto", interpolation="nearest")
    axes.set_yticks(range(len(rows)), [row_name(*row) for row in rows], fontsize=9)
    axes.set_xticks(range(len(columns)), [f"{aces}\n{suits}" for aces, suits in columns], fontsize=9)
    axes.set_xlabel("side aces (above) and side suits held (below)", fontsize=9)
    axes.set_title(f"Calling {suit}", fontsize=10)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for draw_line, keys in ((axes.axhline, rows), (axes.axvline, columns)):
        for at in range(1, len(keys)):
            draw_line(at - 0.5, color="white", linewidth=3 if keys[at][0] != keys[at - 1][0] else 0.7)
