"""`AdviceGrid`: the advice for one question at every score, or with every upcard."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, Literal

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.agents.evaluation.lineups import agents_described, agents_in_words
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.cards import RANK_WORDS, RANKS, SUIT_LETTERS, SUITS
from euchre_env.experiments.advice.plans import PASS
from euchre_env.experiments.advice.results import Advice, Option
from euchre_env.experiments.report.csv import csv_text
from euchre_env.experiments.report.gain_grid import MEASURES, UNSURE, GainCell, GainGrid, draw_grids
from euchre_env.experiments.report.rows import figures, flat
from euchre_env.util.files import claim_folder, write_together

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("advice.csv", "advice.png")
By = Literal["score", "upcard"]


@dataclass(frozen=True)
class AdviceGrid:
    """The advice at every score or with every upcard, as `advise` returns it when it is given ``by``.

    Attributes
    ----------
    by
        ``"score"`` or ``"upcard"``.
    position
        What the cells have in common, in full sentences.
    cells
        The `Advice` for each ``(ours, theirs)`` score, or for each upcard's name.
    """

    by: By
    position: str
    cells: dict[Any, Advice] = field(repr=False)

    @property
    def notes(self) -> list[str]:
        """The cells' warnings about the history and the rules. Each is given once, with the first cell that has it."""
        first: dict[str, str] = {}
        for key, advice in self.cells.items():
            where = "At {}-{}".format(*key) if self.by == "score" else f"With {key} up"
            for kind, note in advice.warnings.items():
                first.setdefault(kind, f"{where}: {note}")
        return list(first.values())

    def rows(self) -> list[dict[str, Any]]:
        """List the cells, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            For each cell: ``us`` and ``them``, or ``upcard``; the ``best`` option; and the ``gain`` of one ``option``
            ``over`` another, with its ``ci95``. Those two are the best bid and passing, or else the two best options.
        """
        rows = []
        for key, advice in self.cells.items():
            option, other, gain = _compared(advice)
            place = dict(zip(("us", "them"), key, strict=True)) if self.by == "score" else {"upcard": key}
            options = {"best": advice.options[0].name, "option": option.name, "over": other.name}
            rows.append(place | options | figures("gain", "ci95", gain))
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Convert the grid to JSON values, as ``euchre advise --by`` prints it with ``--json``.

        Returns
        -------
        dict
            The position, the `rows` under ``cells`` with all their ``options``, the agents and the provenance.
        """
        first, advices = self._first, self.cells.values()
        return {
            "by": self.by,
            "position": self.position,
            "cells": [row | {"options": advice.rows()} for row, advice in zip(self.rows(), advices, strict=True)],
            "ranked_by": first.ranked_by,
            "notes": self.notes,
            **agents_described(first.table),
            "precision": first.precision,
            **provenance(first.table.rules, first.seed),
        }

    @cached_property
    def grid(self) -> GainGrid:
        """The gains of `rows`, laid out by the two scores, or by the upcard's rank and suit."""
        measure = MEASURES[self._first.ranked_by]
        if self.by == "score":
            scores = range(max(self.cells)[0] + 1)
            names, cells = list(map(str, scores)), [[self._cell((us, them)) for them in scores] for us in scores]
            return GainGrid("your score", "their score", names, names, cells, measure)
        ranks = [rank for rank in reversed(RANKS) if any(name[0] == rank for name in self.cells)]
        suits = [suit for suit in SUIT_LETTERS if any(name[1] == suit for name in self.cells)]
        rank_names = [RANK_WORDS[RANKS.index(rank)] for rank in ranks]
        cells = [[self._cell(rank + suit) for suit in suits] for rank in ranks]
        return GainGrid("upcard", "suit", rank_names, [SUITS[SUIT_LETTERS.index(s)] for s in suits], cells, measure)

    @property
    def key(self) -> str:
        """What the cells of `grid` mean, in full sentences."""
        unit = MEASURES[self._first.ranked_by].words
        meaning = f"A cell gives the best option's lead over the next best, in {unit}."
        if any(option.actions == PASS for option in self._first.options):
            meaning = f"A cell is what the best bid gains over passing, in {unit}. Below zero, pass."
        letters = ", ".join(f"{letter} is {name}" for name, letter in self._marks.items() if letter != name)
        options = f" The letter is the option to take: {letters}." if letters else ""
        return f"{meaning} {UNSURE}{options} Played with {agents_in_words(self._first.table)}."

    def figure(self) -> "Figure":
        """Draw the grid.

        Returns
        -------
        matplotlib.figure.Figure
            The picture that `write` saves as ``advice.png``.
        """
        return draw_grids(self.position, [self.grid], self.key)

    def write(self, out: str | os.PathLike[str]) -> None:
        """Save the `rows` as ``advice.csv``, and the picture as ``advice.png``.

        Parameters
        ----------
        out
            The folder to write to. It is created if necessary.

        Raises
        ------
        EuchreError
            If the folder already holds either file, or cannot be written.
        """
        from euchre_env.experiments.report.html import png  # matplotlib is slow to import

        table, picture = map(claim_folder(out, FILES).joinpath, FILES)
        write_together({table: csv_text(map(flat, self.rows())).encode(), picture: png(self.figure())})

    @property
    def _first(self) -> Advice:
        return next(iter(self.cells.values()))

    @cached_property
    def _marks(self) -> dict[str, str]:
        """The mark of each option that is best somewhere. Cells by score are too small for more than a letter."""
        bests = dict.fromkeys(each.options[0].name for each in self.cells.values() if each.options[0].actions != PASS)
        letters = ("".join(pair) for pair in product(("", *ascii_lowercase), ascii_lowercase))
        return dict(zip(bests, letters if self.by == "score" else bests, strict=False))

    def _cell(self, key: Any) -> GainCell | None:
        advice = self.cells.get(key)
        return GainCell(_compared(advice)[2], self._marks.get(advice.options[0].name, "")) if advice else None


def _compared(advice: Advice) -> tuple[Option, Option, Estimate]:
    """Return the best bid, passing, and what the first gains over the second. With no pass, compare the two best."""
    best, *others = advice.options
    other = next((option for option in others if option.actions == PASS), others[0] if others else best)
    if best.actions == PASS:
        return other, best, other.gain
    return best, other, Estimate(0 - other.gain.mean, 0 - other.gain.high, 0 - other.gain.low)
