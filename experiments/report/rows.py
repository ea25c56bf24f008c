"""Helpers that the experiments share for reporting: text tables, progress over stages, and estimates as fields."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.util.types import Progress


class TextTable(NamedTuple):
    """A table of formatted cells, for the terminal or an HTML report."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # how many leading columns are left-aligned text; the rest are right-aligned numbers
    key: Sequence[str] = ()  # paragraphs that say what the columns mean, to show below the table


class Stages:
    """Splits one progress callback among consecutive stages, whose costs add up to ``total``."""

    def __init__(self, progress: Progress | None, total: float) -> None:
        self._progress, self._total, self._done = progress, total, 0.0

    def next(self, cost: float) -> Progress:
        """Return the callback for the next stage, which takes that stage's own progress from 0 to 1."""
        start, self._done = self._done, self._done + cost
        return lambda share: self._progress((start + share * cost) / self._total) if self._progress else None


def figures(name: str, interval: str, estimate: Estimate | None) -> dict[str, Any]:
    """Return an estimate as two fields of a record: its mean under ``name``, and its interval under ``interval``."""
    return {name: estimate.mean, interval: list(estimate.ci95)} if estimate else {name: None, interval: None}


def flat(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record for a CSV file, with each interval's ends as ``low`` and ``high`` in place of ``ci95``."""
    fields: dict[str, Any] = {}
    for name, value in record.items():
        if name.endswith("ci95"):
            prefix = name.removesuffix("ci95")
            fields[f"{prefix}low"], fields[f"{prefix}high"] = value or (None, None)
        else:
            fields[name] = value
    return fields
