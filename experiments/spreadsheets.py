"""Records as CSV, in which a user's text stays text."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def csv_text(records: Iterable[Mapping[str, Any]]) -> str:
    """The first record's keys are the header. The text starts with the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    for number, record in enumerate(records):
        if number == 0:
            writer.writerow(map(_as_text, record))
        writer.writerow(map(_as_text, record.values()))
    return "\N{BYTE ORDER MARK}" + text.getvalue()


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell
