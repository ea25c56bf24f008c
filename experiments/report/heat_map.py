"""A matrix of estimates as a heat map, with each row's rating beside it."""

import textwrap
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.experiments.report.html import plot, png
from euchre_env.util.files import printable
from euchre_env.util.types import Array

Cells = Sequence[Sequence[Estimate | None]]

_MOST_LABELLED = 16  # with more rows or columns than this, the cells are too small for their figures
_LONGEST_NAME = 40
_CELL, _SMALL_CELL = (0.7, 0.45), (0.2, 0.2)  # width and height, in inches
_LETTER = 0.075  # the width of a letter, in inches
_DARK = 0.3  # a cell this far from the middle of the colour scale, which runs from 0 to 1, takes white text


def heat_map(
    cells: Cells,
    ratings: Sequence[Estimate],
    *,
    row_names: Sequence[str],
    column_names: Sequence[str],
    title: str,
    key: str,
    unit: str,
    centre: float,
    style: str,
) -> bytes:
    """Return a PNG in which a cell is blue above ``centre``, red below it, and grey if it is None.

    ``style`` is the format of a figure, such as ``"+.3f"``, and ``key`` is written below the picture.
    """
    row_names, column_names = ([_shortened(name) for name in names] for names in (row_names, column_names))
    rows, columns = len(row_names), len(column_names)
    labelled = max(rows, columns) <= _MOST_LABELLED
    cell_width, cell_height = _CELL if labelled else _SMALL_CELL
    width = max(cell_width * (columns + 1) + _LETTER * max(map(len, row_names)) + 1.5, 5.5)
    lines, key_lines = (
        [part for line in text.splitlines() for part in textwrap.wrap(printable(line), int(width / _LETTER))]
        for text in (title, key)
    )
    height = (
        max(cell_height * rows, 1.2) + 0.7 * _LETTER * max(map(len, column_names)) + 0.17 * len(lines + key_lines) + 0.5
    )
    reach = max(abs(cell.mean - centre) for row in cells for cell in row if cell) or 1
    scale = Normalize(centre - reach, centre + reach)

    with plot(width, height) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the font may lack a letter; the tables have the name
        matrix, margin = figure.subplots(1, 2, width_ratios=[columns, 1])
        image = _draw(matrix, cells, column_names, scale, style if labelled else None)
        _draw(margin, [[rating] for rating in ratings], ["rating"], scale, style if labelled else None)
        matrix.set_yticks(range(rows), row_names)
        margin.set_yticks([])
        ticks = FuncFormatter(lambda value, _: f"{value:{style}}")
        figure.colorbar(image, ax=[matrix, margin], label=unit, format=ticks, aspect=5 * height, pad=0.02)
        figure.suptitle("\n".join(lines), fontsize="medium")
        figure.supxlabel("\n".join(key_lines), fontsize=8)
        return png(figure)


def _draw(axes: Axes, cells: Cells, column_names: Sequence[str], scale: Normalize, style: str | None) -> AxesImage:
    """Colour the cells, and with a ``style`` write each one's mean and margin in it."""
    means = np.array([[cell.mean if cell else np.nan for cell in row] for row in cells])
    texts = [
        [f"{cell.mean:{style}}\n±{cell.margin:{style.lstrip('+')}}" if style and cell else "" for cell in row]
        for row in cells
    ]
    image = draw_cells(axes, means, texts, scale)
    axes.set_xticks(range(len(column_names)), column_names, rotation=45, ha="right", rotation_mode="anchor")
    return image


def draw_cells(axes: Axes, means: Array, texts: Sequence[Sequence[str]], scale: Normalize) -> AxesImage:
    """Colour each cell from red to blue by its mean, or grey if that is NaN, and write its text in it."""
    colours = colormaps["RdBu"].with_extremes(bad="#cccccc")
    image = axes.imshow(means, colours, scale, aspect="auto", interpolation="nearest")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for row, column in np.ndindex(means.shape):
        if text := texts[row][column]:
            colour = "white" if abs(scale(means[row, column]) - 0.5) > _DARK else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    return image


def _shortened(name: str) -> str:
    """Cut the middle from a long name, since runs' paths mostly differ at their ends."""
    name, kept = printable(name), _LONGEST_NAME // 4
    return name if len(name) <= _LONGEST_NAME else f"{name[:kept]}…{name[kept + 1 - _LONGEST_NAME :]}"
