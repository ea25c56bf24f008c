"""Results go to standard output, and everything else to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, Protocol

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

_UNWRAPPED = 1000  # columns, when the output is not a terminal


class Report(Protocol):
    def __call__(self, done: float, note: str = "") -> None: ...


def console(stderr: bool = False) -> Console:
    """One that takes no markup from the names that it is given."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _UNWRAPPED
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console().print(table)


@contextmanager
def working(title: str) -> Iterator[Report]:
    """A progress bar, or in a log a line for each tenth that has a note. Stray prints go to standard error."""
    errors, tenths = console(stderr=True), 0
    columns = (TextColumn(title, markup=False), BarColumn(20), TaskProgressColumn(), TimeRemainingColumn())
    note_column = TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, note_column, console=errors, transient=True, disable=not errors.is_terminal)
    task = bar.add_task("", total=1)

    def report(done: float, note: str = "") -> None:
        nonlocal tenths
        bar.update(task, completed=done, description=note)
        if note and not errors.is_terminal and int(10 * done) > tenths:
            tenths = int(10 * done)
            errors.print(f"{title} {done:.0%}  {note}")

    with redirect_stdout(sys.stderr), bar:
        yield report
