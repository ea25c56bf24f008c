"""Formatting records (dicts) as CSV, escaping text that a spreadsheet would run as a formula."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def csv_lines(records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Yield a header of the first record's keys, then each record. A byte order mark tells Excel that it is UTF-8."""
    writer = csv.writer(SimpleNamespace(write=str))  # `writerow` returns the result of `write`: here, the line
    for number, record in enumerate(records):
        if number == 0:
            yield "\N{BYTE ORDER MARK}" + writer.writerow(map(_escaped, record))
        yield writer.writerow(map(_escaped, record.values()))


def csv_text(records: Iterable[Mapping[str, Any]]) -> str:
    """Return `csv_lines` as one string."""
    return "".join(csv_lines(records))


def _escaped(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_STARTS_A_FORMULA) else cell
