"""Records as CSV, in which a user's text stays text."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def csv_lines(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """The first record's keys are the header. The text starts with the mark by which Excel knows UTF-8."""
    writer = csv.writer(SimpleNamespace(write=str))  # `writerow` returns what `write` does
    for number, record in enumerate(records):
        if number == 0:
            yield "\N{BYTE ORDER MARK}" + writer.writerow(map(_as_text, record))
        yield writer.writerow(map(_as_text, record.values()))


def csv_text(records: Iterable[Mapping[str, Any]]) -> str:
    return "".join(csv_lines(records))


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell
