"""`TextAgent`: an agent that asks a language model, or any other function from text to text, for each move."""

import inspect
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.language.counts import ReplyCounts, report_replies
from euchre_env.agents.language.reading import read_move
from euchre_env.agents.language.side_by_side import map_side_by_side
from euchre_env.agents.specs import AgentLike, load
from euchre_env.agents.user_code.agent import run_user_code
from euchre_env.errors import EuchreError, whole_number
from euchre_env.state.prompt import request
from euchre_env.state.situation import Situation
from euchre_env.state.view import View
from euchre_env.util.types import Array

MAX_RETRIES, MAX_WORKERS = 100, 1024

_LONGEST_QUOTE = 200  # the characters of a bad reply that a retry shows to the model


class TextAgent(Agent):
    """An agent that sends each position to a language model as text, and reads the move from its reply.

    A reply that does not state exactly one legal move is *bad*. The model is told why and asked again, and if it runs
    out of retries, ``fallback`` moves in its place. A match's result counts all of these. A forced move costs no call.

    An exception from ``complete`` is not a bad reply, since an outage says nothing about the model's play. It stops the
    match with an `EuchreError`, which keeps the games that were finished.

    Parameters
    ----------
    complete
        A function from a prompt to the reply. Each call stands alone: there is no conversation.
    name
        What to call the agent in results. By default, the name of ``complete``.
    retries
        The most times to ask again for one decision.
    fallback
        The agent that moves when every reply was bad. The default adds no skill of its own to the model's result.
    workers
        The most calls to make at once. Above 1, ``complete`` is called from several threads. It changes no result.
    prompt
        A function from a `Situation` to the prompt.

    Attributes
    ----------
    counts
        The `ReplyCounts` of all its play in this process. A `MatchResult` has those of one match.

    Raises
    ------
    EuchreError
        If ``complete`` or ``prompt`` is not an ordinary function, or a number is out of range.
    """

    sampled = True
    is_slow = True

    def __init__(
        self,
        complete: Callable[[str], str],
        *,
        name: str | None = None,
        retries: int = 2,
        fallback: AgentLike = "random",
        workers: int = 1,
        prompt: Callable[[Situation], str] = Situation.text,
    ) -> None:
        for role, function in (("complete", complete), ("prompt", prompt)):
            if not callable(function):
                raise EuchreError(f"{role} must be a function that returns text, not {function!r}")
            if inspect.iscoroutinefunction(function):
                raise EuchreError(f"{role} must not be async: give a blocking function, and workers= for more calls")
        self.complete, self.prompt, self._fallback_spec = complete, prompt, fallback
        self.name = str(name or getattr(complete, "__name__", type(complete).__name__))
        self.retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self.workers = whole_number("workers", workers, 1, MAX_WORKERS)
        self.counts = ReplyCounts()  # shared with the copies that `load` makes

    def prepare(self) -> None:
        """Load the fallback for this agent's rules.

        Raises
        ------
        EuchreError
            If the fallback cannot be loaded, sees all hands, or has memory.
        """
        self.fallback = load(self._fallback_spec, self.rules, self.seed, self.threads)
        if self.fallback.sees_all:
            raise EuchreError(f"{self.fallback.name} sees all hands, so it cannot be the fallback of {self.name}")
        if self.fallback.has_memory:
            raise EuchreError(f"{self.fallback.name} has memory, which a fallback is not asked often enough to keep")

    def choose(self, view: View) -> Array:
        """Ask the model for each row's move.

        Parameters
        ----------
        view
            Positions in which every row has a move to make.

        Returns
        -------
        numpy.ndarray
            ``(n,)`` action ids.
        """
        view = self.visible_part(view)
        actions, asked = view.action_mask.argmax(axis=1), np.flatnonzero(view.choices > 1).tolist()
        stopped = threading.Event()
        moves = map_side_by_side(partial(self._ask, stopped), list(map(view.situation, asked)), self.workers, stopped)
        unanswered = [row for row, move in zip(asked, moves, strict=True) if move is None]
        if unanswered:
            actions[unanswered] = self.fallback.act(view[unanswered])
        for row, move in zip(asked, moves, strict=True):
            if move is not None:
                actions[row] = self.action_names.index(move)
        return np.asarray(actions, np.int64)

    def describe(self) -> dict[str, Any]:
        """Describe the agent, for the record that a result keeps of it.

        Returns
        -------
        dict
            The usual description, with the ``retries`` and the ``fallback`` as its options.
        """
        options = {"retries": self.retries, "fallback": self.fallback.describe()}
        return super().describe() | {"play": "text", "options": options}

    def _ask(self, stopped: threading.Event, seen: Situation) -> str | None:
        """Return the model's move, or None if every reply was bad or the match has ``stopped``."""
        prompt = first_prompt = run_user_code(self.name, "in prompt()", self.prompt, seen)
        if not isinstance(prompt, str):
            raise EuchreError(f"the prompt of {self.name} must be text, not a {type(prompt).__name__}")
        for attempt in range(self.retries + 1):
            if stopped.is_set():
                break
            reply = run_user_code(self.name, "in complete()", self.complete, prompt)
            self._count(ReplyCounts(retries=1) if attempt else ReplyCounts(decisions=1))
            if isinstance(reply, str):
                reply = reply.removeprefix(prompt)  # some libraries return the prompt with its continuation
            try:
                return read_move(reply, seen)
            except EuchreError as problem:
                self._count(ReplyCounts(bad_replies=1, fallbacks=int(attempt == self.retries)))
                prompt = f"{first_prompt}\n\n{_complaint(reply, problem, attempt)}\n{request(seen)}"
        return None

    def _count(self, more: ReplyCounts) -> None:
        self.counts.add(more)
        report_replies(self, more)


def _complaint(reply: object, problem: EuchreError, attempt: int) -> str:
    """Say what was wrong. The reply's number keeps a cache, or a greedy model, from seeing the same prompt twice."""
    quote = " ".join(reply.split()) if isinstance(reply, str) else ""
    if len(quote) > _LONGEST_QUOTE:
        quote = "..." + quote[-_LONGEST_QUOTE:]
    return f'Your reply number {attempt + 1}, "{quote}", was not accepted. {problem}'
