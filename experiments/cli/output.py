"""The commands' output: results go to standard output, and progress and everything else to standard error."""

import json
import sys
import textwrap
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta
from typing import Any, Protocol

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, Task, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table

_UNWRAPPED = 1000  # a width at which nothing wraps, for output that is not a terminal
_PARAGRAPH_WIDTH = 100
_LOG_SECONDS = 5.0  # the shortest time between progress lines, when standard error is not a terminal
_SILENT_SECONDS = 30.0  # the longest time between them


class Report(Protocol):
    """A progress callback that can also show a note beside the bar."""

    def __call__(self, done: float, note: str = "") -> None:
        """Report that this fraction of the work is done."""


def console(stderr: bool = False) -> Console:
    """Return a rich console that prints text literally, so that brackets in a name are not read as markup."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _UNWRAPPED
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_json(value: Any) -> None:
    """Print a value as indented, strictly valid JSON."""
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1, key: Sequence[str] = ()
) -> None:
    """Print a table and its ``key``. The first ``text_columns`` are left-aligned, and the rest right-aligned."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    console().print(table)
    print_paragraphs(*key)


def print_paragraphs(*paragraphs: str) -> None:
    """Print each paragraph wrapped, after a blank line. A table's key is printed like this, below the table."""
    for paragraph in paragraphs:
        print(f"\n{wrapped(paragraph)}")


def print_meanings(title: str, meanings: Mapping[str, str]) -> None:
    """Print a titled list of names and their meanings, after a blank line. With no names, print nothing."""
    if meanings:
        print(f"\n{title}:")
    for name, meaning in meanings.items():
        print(wrapped(f"  {name}: {meaning}", hanging=4))


def wrapped(text: str, hanging: int = 0) -> str:
    """Break text into lines, and indent all but the first by ``hanging`` spaces."""
    return textwrap.fill(
        text, _PARAGRAPH_WIDTH, subsequent_indent=" " * hanging, break_on_hyphens=False, break_long_words=False
    )


@contextmanager
def working(title: str) -> Iterator[Report]:
    """Yield a progress callback that drives a bar in a terminal, and otherwise logs a line from time to time.

    Inside the block, standard output is redirected to standard error, so that stray prints cannot corrupt a result.
    """
    errors, tenths = console(stderr=True), 0
    columns = (TextColumn(title, markup=False), BarColumn(20), TaskProgressColumn(), TimeRemainingColumn())
    note_column = TextColumn("{task.description}", markup=False, table_column=Column(overflow="fold"))
    bar = Progress(*columns, note_column, console=errors, transient=True, disable=not errors.is_interactive)
    task = bar.add_task("", total=1)

    def report(done: float, note: str = "") -> None:
        nonlocal tenths
        bar.update(task, completed=done, description=note)
        if note and bar.disable and int(10 * done) > tenths:  # log a note at every tenth, however short the run
            tenths = int(10 * done)
            errors.print(f"{title} {done:.0%}  {note}")

    with redirect_stdout(sys.stderr), bar if errors.is_interactive else _logging(title, bar.tasks[0], errors):
        yield report


@contextmanager
def _logging(title: str, task: Task, errors: Console) -> Iterator[None]:
    """Log the task from a thread, since one step of the work may take minutes. Quick work logs nothing."""
    over = threading.Event()

    def log() -> None:
        logged_percent, logged_at = 0, 0.0
        while not over.wait(_LOG_SECONDS):
            percent, seconds = int(task.percentage), task.elapsed or 0
            if percent != logged_percent or seconds >= logged_at + _SILENT_SECONDS:
                logged_percent, logged_at = percent, seconds
                errors.print(f"{title} {percent}% after {timedelta(seconds=int(seconds))}  {task.description}".rstrip())

    (thread := threading.Thread(target=log, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()
