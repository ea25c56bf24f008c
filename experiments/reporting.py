"""What the bidding benchmark and the studies share in reporting: progress, tables, records and a folder."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from euchre_env.agents.intervals import Estimate
from euchre_env.agents.tables import Progress
from euchre_env.errors import EuchreError


class TextTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the rest are numbers


class Stages:
    """One progress report over stages of unequal cost."""

    def __init__(self, progress: Progress | None, total: float) -> None:
        self._progress, self._total, self._done = progress, total, 0.0

    def next(self, cost: float) -> Progress:
        start, self._done = self._done, self._done + cost
        return lambda share: self._progress((start + share * cost) / self._total) if self._progress else None


def figures(name: str, interval: str, estimate: Estimate | None) -> dict[str, Any]:
    """An estimate as two fields of a record."""
    return {name: estimate.mean, interval: list(estimate.ci95)} if estimate else {name: None, interval: None}


def claim_folder(path: str | os.PathLike[str], names: Sequence[str]) -> Path:
    """Make a folder before the work is done, and refuse one where any of ``names`` would be overwritten."""
    folder = Path(path).expanduser()
    if folder.is_file():
        raise EuchreError(f"{folder} is a file: name a folder for the results")
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise EuchreError(f"{folder} already holds {taken[0]}: name a new folder for the results")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
