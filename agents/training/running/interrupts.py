"""Deferring Ctrl-C and SIGTERM, so that training stops at the end of an iteration."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Append Ctrl-C or SIGTERM to the yielded list instead of handling it. A second signal is handled at once."""
    received: list[int] = []
    if threading.current_thread() is not threading.main_thread():  # no other thread may handle signals
        yield received
        return

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def note(number: int, _frame: object) -> None:
        received.append(number)
        restore()

    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    before = {number: handler for number, handler in handlers.items() if handler not in (None, signal.SIG_IGN)}
    for number in before:
        signal.signal(number, note)
    try:
        yield received
    finally:
        restore()
