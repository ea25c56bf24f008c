"""Agents that pass each decision on to one of several others, such as ``BIDDER+PLAYER``."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.engine.table import PLAY
from euchre_env.errors import EuchreError
from euchre_env.state.view import View
from euchre_env.util.types import Array

Role = Literal["bidder", "player"]
ROLES: tuple[Role, ...] = ("bidder", "player")


class Delegator(Agent):
    """An agent whose decisions are each made by one of its ``parts``.

    Its memory is a structured array, with a field for each part that has memory, named by the part's index.
    """

    parts: tuple[Agent, ...] = ()

    def use(self, parts: Sequence[Agent]) -> None:
        """Set the parts, and the attributes that follow from theirs."""
        self.parts = tuple(parts)
        self.sees_all = any(part.sees_all for part in parts)
        self.sampled = any(part.sampled for part in parts)
        self.repeatable = all(part.repeatable for part in parts)

    def part_deciding(self, view: View) -> Array:
        """Return the index of the part that makes each row's decision."""
        raise NotImplementedError

    def is_seated(self, index: int, view: View) -> Array:
        """Return whether a part plays in each row's seat at all. If so, its memory follows every move of that seat."""
        return np.asarray(self.part_deciding(view) == index)

    def choose(self, view: View) -> Array:
        """Return the action of the part that decides each row."""
        actions = np.empty(len(view), np.int64)
        for _, part, rows in self._split(view):
            actions[rows] = part.act(part.visible_part(view[rows]))
        return actions

    def probabilities(self, view: View, memory: Array | None = None) -> Array:
        """Return the action probabilities of the part that decides each row."""
        self._check(view, memory)
        chances = np.empty((len(view), len(view.action_names)), np.float32)
        for index, part, rows in self._split(view):
            own = [memory[str(index)][rows]] if memory is not None and part.has_memory else []
            chances[rows] = part.probabilities(part.visible_part(view[rows]), *own)
        return chances

    @property
    def has_memory(self) -> bool:
        """Whether any part has memory."""
        return any(part.has_memory for part in self.parts)

    def initial_memory(self, n: int) -> Array:
        """Return the parts' initial memories, side by side."""
        own = {str(index): part.initial_memory(n) for index, part in enumerate(self.parts) if part.has_memory}
        memory = np.empty(n, [(field, values.dtype, values.shape[1:]) for field, values in own.items()])
        for field, values in own.items():
            memory[field] = values
        return memory

    def choose_with_memory(self, view: View, memory: Array) -> tuple[Array, Array]:
        """Ask each part with memory wherever it is seated, and keep the action of the part that decides each row."""
        actions, deciding, memory = np.empty(len(view), np.int64), self.part_deciding(view), memory.copy()
        for index, part in enumerate(self.parts):
            rows = np.flatnonzero(self.is_seated(index, view) if part.has_memory else deciding == index)
            if len(rows):
                visible, field, kept = part.visible_part(view[rows]), str(index), deciding[rows] == index
                if part.has_memory:
                    chosen, memory[field][rows] = part.act(visible, memory[field][rows])
                else:
                    chosen = part.act(visible)
                actions[rows[kept]] = chosen[kept]
        return actions, memory

    def hand_over(self, view: View, memory: Array) -> Array:
        """Show the finished hand to each part with memory, wherever it is seated."""
        memory = memory.copy()
        for index, part in enumerate(self.parts):
            if part.has_memory and len(rows := np.flatnonzero(self.is_seated(index, view))):
                memory[str(index)][rows] = part.hand_over(part.visible_part(view[rows]), memory[str(index)][rows])
        return memory

    def memory_with(self, agent: Agent, own: Array) -> Array:
        """Return an initial memory in which a part, or a part of a part, has its ``own`` memory instead."""
        memory = self.initial_memory(len(own))
        for index, part in enumerate(self.parts):
            if part is agent:
                memory[str(index)] = own
            elif part.has_memory:
                if not isinstance(part, Delegator):
                    raise EuchreError(f"{part.name} has a memory of its own, and only that of {agent.name} was given")
                memory[str(index)] = part.memory_with(agent, own)
        return memory

    def _split(self, view: View) -> Iterator[tuple[int, Agent, Array]]:
        """Yield each part that has rows to decide, with its index and those rows."""
        deciding = self.part_deciding(view)
        for index, part in enumerate(self.parts):
            if len(rows := np.flatnonzero(deciding == index)):
                yield index, part, rows


class Composed(Delegator):
    """Two agents acting as one. ``player`` plays cards to tricks; ``bidder`` does the rest, including the discard."""

    def __init__(self, bidder: Agent, player: Agent) -> None:
        super().__init__(f"{bidder.name}+{player.name}", bidder.rules, bidder.seed, bidder.threads)
        self.use([bidder, player])

    @property
    def bidder(self) -> Agent:
        """The agent that makes every decision but the playing of cards."""
        return self.parts[0]

    @property
    def player(self) -> Agent:
        """The agent that plays the cards."""
        return self.parts[1]

    def part_deciding(self, view: View) -> Array:
        """Return 0 for the bidder or 1 for the player, according to each row's phase."""
        return np.asarray(view.phase == PLAY, np.int64)

    def is_seated(self, index: int, view: View) -> Array:
        """Return true for every row, since both parts play in every seat."""
        return np.ones(len(view), np.bool_)

    def describe(self) -> dict[str, Any]:
        """Return the usual description, plus those of the bidder and the player."""
        return super().describe() | {"bidder": self.bidder.describe(), "player": self.player.describe()}
