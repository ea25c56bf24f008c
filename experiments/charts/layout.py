"""Laying a chart's groups out as a grid, with a row for each trump holding and a column for each side-card holding."""

from typing import Any

from euchre_env.experiments.hand_classes.features import BOWERS

Group = dict[str, Any]


def grid_of(groups: list[Group]) -> tuple[list[tuple[int, str]], list[tuple[int, int]], dict[Any, Group]]:
    """Lay out one suit's groups: return the row keys (strongest first), the column keys, and each cell's group."""
    cells = {((g["trumps"], g["bowers"]), (g["side_aces"], g["side_suits"])): g for g in groups}
    columns = sorted({column for _, column in cells}, key=lambda column: (column[0], -column[1]))
    return holdings_of(groups), columns, cells


def holdings_of(groups: list[Group]) -> list[tuple[int, str]]:
    """Return the groups' different ``(trumps, bowers)``, strongest first."""
    holdings = {(group["trumps"], group["bowers"]) for group in groups}
    return sorted(holdings, key=lambda holding: (holding[0], BOWERS.index(holding[1])), reverse=True)


def by_suit(groups: list[Group]) -> dict[str, list[Group]]:
    """Split a chart's groups by the suit that they would call."""
    suits = sorted({group["suit"] for group in groups}, reverse=True)
    return {suit: [group for group in groups if group["suit"] == suit] for suit in suits}


def row_name(trumps: int, bowers: str) -> str:
    """Return a row's label, such as "3 trumps, right"."""
    return f"{trumps} trump{'s' * (trumps != 1)}, {bowers}" if trumps else "no trumps"


def cell_text(group: Group) -> str:
    """Return a cell's label: the percentage of hands that call, then the percentage that go alone, if any do."""
    call, alone = (round(100 * group[key]) for key in ("call", "alone"))
    return f"{call}/{alone}" if alone else str(call)
