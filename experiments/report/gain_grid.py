"""`GainGrid`: a table of gains and losses, such as what calling gains at each score, as text or as a picture."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.experiments.report.rows import TextTable
from euchre_env.util.files import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

UNSURE = "A ? marks a 95% interval that includes zero."
_LETTER, _LINE = 0.072, 0.17  # the width of a letter and the height of a line, in inches
_FULL_COLOUR = 0.9  # the quantile of the gains' sizes at which the colours are strongest, so that outliers hide nothing


class Measure(NamedTuple):
    """What a gain is counted in, and how to show it."""

    words: str
    scale: float
    style: str


MEASURES = {
    "points": Measure("points a hand", 1, "+.2f"),
    "win_probability": Measure("matches won in 100", 100, "+.1f"),
    "money": Measure("money", 1, "+.3f"),
}


class GainCell(NamedTuple):
    """A gain, and a short mark that says which option makes it."""

    gain: Estimate
    mark: str = ""

    def text(self, measure: Measure) -> str:
        """Return the gain, a question mark if its sign is uncertain, and the mark."""
        unsure = "?" if self.gain.low <= 0 <= self.gain.high else ""
        return f"{measure.scale * self.gain.mean:{measure.style}}{unsure} {self.mark}".rstrip()


class GainGrid(NamedTuple):
    """Gains by row and column. A cell is None where there is no such case."""

    row_label: str
    column_label: str
    row_names: Sequence[str]
    column_names: Sequence[str]
    cells: Sequence[Sequence[GainCell | None]]
    measure: Measure

    def table(self) -> TextTable:
        """Return the grid as text."""
        rows = [
            [name, *(cell.text(self.measure) if cell else "" for cell in row)]
            for name, row in zip(self.row_names, self.cells, strict=True)
        ]
        return TextTable([f"{self.row_label} \\ {self.column_label}", *self.column_names], rows)


def draw_grids(title: str, grids: Sequence[GainGrid], key: str) -> "Figure":
    """Draw grids one above another, in blue for a gain and red for a loss, with each margin and with a key below."""
    from matplotlib.colors import Normalize  # matplotlib is slow to import

    from euchre_env.experiments.report.heat_map import draw_cells
    from euchre_env.experiments.report.html import plot

    measure = grids[0].measure
    means = [np.array([[measure.scale * c.gain.mean if c else np.nan for c in row] for row in g.cells]) for g in grids]
    texts = [[[_with_margin(cell, measure) if cell else "" for cell in row] for row in grid.cells] for grid in grids]
    longest = max(len(line) for grid in texts for row in grid for text in row for line in text.split("\n"))
    names = max(len(name) for grid in grids for name in grid.row_names)
    width = max(_LETTER * (max(len(grid.column_names) for grid in grids) * (longest + 2) + names) + 1.8, 6.5)
    above, below = (textwrap.wrap(printable(text), int(0.9 * width / _LETTER)) for text in (title, key))
    heights = [2.3 * _LINE * len(grid.row_names) + 0.8 for grid in grids]
    reach = float(np.nanquantile(np.abs(np.concatenate(means, axis=None)), _FULL_COLOUR)) or 1
    with plot(width, sum(heights) + _LINE * (len(above) + len(below) + 1)) as figure:
        panels = figure.subplots(len(grids), squeeze=False, height_ratios=heights)[:, 0]
        for axes, grid, values, labels in zip(panels, grids, means, texts, strict=True):
            image = draw_cells(axes, values, labels, Normalize(-reach, reach))
            axes.set_xticks(range(len(grid.column_names)), grid.column_names)
            axes.set_yticks(range(len(grid.row_names)), grid.row_names)
            axes.set(xlabel=grid.column_label, ylabel=grid.row_label)
        figure.colorbar(image, ax=panels, label=measure.words, extend="both", aspect=5 * sum(heights), pad=0.02)
        figure.suptitle("\n".join(above), fontsize="medium")
        figure.supxlabel("\n".join(below), fontsize="medium")
    return figure


def _with_margin(cell: GainCell, measure: Measure) -> str:
    return f"{cell.text(measure)}\n±{measure.scale * cell.gain.margin:{measure.style.lstrip('+')}}"
