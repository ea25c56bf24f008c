"""Counting how often text agents call their models, and how often the reply is of no use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass

from euchre_env.agents.base import Agent

_ADDING = threading.Lock()  # shared by all counts, since a lock of its own would stop an agent being pickled


@dataclass
class ReplyCounts:
    """A text agent's running totals.

    Attributes
    ----------
    decisions
        The moves that the model was asked for. Forced moves are not among them.
    retries
        The times that it was asked again after a bad reply.
    bad_replies
        The replies that did not state exactly one legal move.
    fallbacks
        The decisions that the fallback agent made, because every reply was bad.
    """

    decisions: int = 0
    retries: int = 0
    bad_replies: int = 0
    fallbacks: int = 0

    @property
    def calls(self) -> int:
        """The calls that returned a reply."""
        return self.decisions + self.retries

    def add(self, more: "ReplyCounts") -> None:
        """Add other counts to these. Several threads may do so at once."""
        with _ADDING:
            for name, count in vars(more).items():
                vars(self)[name] += count

    def to_dict(self) -> dict[str, int]:
        """Return the calls and the other counts, by name."""
        return {"calls": self.calls, **asdict(self)}

    def __str__(self) -> str:
        return (
            f"{self.bad_replies:,} bad replies in {self.calls:,} ({self.bad_replies / max(self.calls, 1):.1%}), "
            f"{self.fallbacks:,} fallbacks in {self.decisions:,} decisions "
            f"({self.fallbacks / max(self.decisions, 1):.1%})"
        )


_COUNTING: ContextVar[dict[Agent, ReplyCounts] | None] = ContextVar("reply_counts", default=None)


@contextmanager
def counting_replies() -> Iterator[dict[Agent, ReplyCounts]]:
    """Yield a dict that gathers the counts of every text agent that plays in the block, however it is wrapped."""
    token = _COUNTING.set(counts := dict[Agent, ReplyCounts]())
    try:
        yield counts
    finally:
        _COUNTING.reset(token)


def report_replies(agent: Agent, more: ReplyCounts) -> None:
    """Add to an agent's counts in the enclosing `counting_replies`, if there is one."""
    if (counts := _COUNTING.get()) is not None:
        counts.setdefault(agent, ReplyCounts()).add(more)
