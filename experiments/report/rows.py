"""What experiments share in reporting: progress, tables and records."""

from typing import Any, NamedTuple

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.util.types import Progress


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
