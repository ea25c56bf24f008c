"""Laying out the values of a chart's groups, or of its breakdown, as grids of gains with their key."""

from collections.abc import Callable
from typing import Any, NamedTuple

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.experiments.charts.layout import Group, by_suit, grid_of, holdings_of, row_name
from euchre_env.experiments.report.gain_grid import MEASURES, UNSURE, GainCell, GainGrid

HAND_WORDS = (
    "The bowers are the jack of trumps (right) and the other jack of its colour (left). A dealer's hand is counted "
    "without the upcard."
)
SUIT_WORDS = "Next is the other suit of the upcard's colour, and green is either suit of the other colour."


class GainTables(NamedTuple):
    """A grid for each suit that could be called, and the key to them all."""

    grids: list[GainGrid]
    key: str


def group_tables(groups: list[Group], measure: str) -> GainTables:
    """Lay out `Chart.groups`. A dealer who cannot pass has no gains, so the grid has the points of the call."""
    can_pass = any(group["gain"] is not None for group in groups)
    field, measure = ("gain", measure) if can_pass else ("points", "points")
    grids = []
    for suit, panel in by_suit(groups).items():
        rows, columns, cells = grid_of(panel)
        names = [f"{aces},{suits}" for aces, suits in columns]
        grids.append(_grid(suit, "side aces, suits", rows, columns, names, cells.get, field, measure))
    meaning = "what calling gains over passing" if can_pass else "what the call scores, since the dealer cannot pass"
    return GainTables(grids, _key(meaning, measure, groups))


def breakdown_tables(breakdown: list[Group], by: str, measure: str) -> GainTables:
    """Lay out `Chart.breakdown`, with a column for each seat, upcard or score."""
    grids = []
    for suit, panel in by_suit(breakdown).items():
        cells = {((group["trumps"], group["bowers"]), group[by]): group for group in panel}
        columns = list(dict.fromkeys(group[by] for group in panel))
        grids.append(_grid(suit, by, holdings_of(panel), columns, columns, cells.get, "gain", measure))
    order = " A score has your side first." if by == "score" else ""
    return GainTables(grids, _key("what calling gains over passing", measure, breakdown) + order)


def _grid(
    suit: str,
    label: str,
    rows: list[tuple[int, str]],
    columns: list[Any],
    names: list[str],
    group_at: Callable[[Any], Group | None],
    field: str,
    measure: str,
) -> GainGrid:
    cells = [[_cell(group_at((row, column)), field) for column in columns] for row in rows]
    row_names = [row_name(*row) for row in rows]
    return GainGrid(f"calling {suit}", label, row_names, names, cells, MEASURES[measure])


def _cell(group: Group | None, field: str) -> GainCell | None:
    """Return the better of calling with partner and calling alone."""
    ways = [
        GainCell(Estimate(group[name], *group[f"{name}_ci95"]), mark)
        for name, mark in ((field, ""), (f"alone_{field}", "A"))
        if group and group[name] is not None
    ]
    best = max(ways, key=lambda way: way.gain.mean, default=None)
    return GainCell(best.gain) if best and field == "gain" and best.gain.mean < 0 else best  # then passing is best


def _key(meaning: str, measure: str, groups: list[Group]) -> str:
    suits = f" {SUIT_WORDS}" if any(group["suit"] in ("next", "green") for group in groups) else ""
    return (
        f"A cell is {meaning}, in {MEASURES[measure].words}. An A means that the call is best made alone. {UNSURE} An "
        f"empty cell has no hands with that choice. Side aces and suits are those that are not trump. "
        f"{HAND_WORDS}{suits}"
    )
