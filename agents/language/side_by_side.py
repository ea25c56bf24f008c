"""Running slow calls on threads that Ctrl-C does not have to wait for."""

import contextvars
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

_WAKE_SECONDS = 0.2  # on Windows, Ctrl-C cannot interrupt a wait that has no timeout


def map_side_by_side(
    work: Callable[[Item], Output], items: Sequence[Item], workers: int, stopped: threading.Event
) -> list[Output]:
    """Return ``work(item)`` for each item, in order, running up to ``workers`` at once.

    The first exception, or Ctrl-C, sets ``stopped`` and is raised at once. No more items are started, and those in
    progress are abandoned. A `ThreadPoolExecutor` would wait for them, even at exit.
    """
    if workers == 1:
        return [work(item) for item in items]
    waiting: SimpleQueue[int] = SimpleQueue()
    ended: SimpleQueue[BaseException | None] = SimpleQueue()
    outputs: dict[int, Output] = {}
    for index in range(len(items)):
        waiting.put(index)

    def take_items() -> None:
        while not stopped.is_set():
            try:
                index = waiting.get_nowait()
            except Empty:
                return
            try:
                outputs[index] = work(items[index])
                ended.put(None)
            except BaseException as error:
                ended.put(error)
                stopped.set()

    try:
        for _ in range(min(workers, len(items))):
            threading.Thread(target=contextvars.copy_context().run, args=(take_items,), daemon=True).start()
        for _ in items:
            if (failure := _next_of(ended)) is not None:
                raise failure
    finally:
        stopped.set()
    return [outputs[index] for index in range(len(items))]


def _next_of(queue: SimpleQueue[Item]) -> Item:
    while True:
        with suppress(Empty):
            return queue.get(timeout=_WAKE_SECONDS)
