"""`Memories`: what agents remember, kept by the caller for each table and seat.

An agent with memory is asked at every move of its seat. Some of those moves are made without it: the engine makes the
forced ones, and a rollout starts in the middle of a hand. So before the agent is next needed, the hand is replayed and
the agent is shown each position that it missed, as its seat saw it then. Its answers there are ignored.
"""

import copy
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.agents.base import Agent
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.table import TABLE
from euchre_env.engine.undo import replay_moves
from euchre_env.engine.visibility import conceal
from euchre_env.errors import EuchreError
from euchre_env.state.tables import Tables
from euchre_env.state.view import View, view_of
from euchre_env.util.types import Array


@kernel
def _first_missed(
    games: Array, tables: Array, reveal: bool, rows: Array, seats: Array, slots: Array, seen: Array, views: Array
) -> int:
    """Write to ``views`` the position at each seat's first move that its memory has not ``seen``, and count them.

    ``rows``, ``seats`` and ``slots`` are overwritten from their start with the entries that had such a move.
    """
    game, found = games[0], 0
    for index in range(len(rows)):
        played, seat, slot = tables[rows[index]], seats[index], slots[index]
        move = seen[slot]
        while move < played.moves and played.mover[move] != seat:
            move += 1
        if move < played.moves:
            replay_moves(game, played, move, views[found])
            if not reveal:
                conceal(game, views[found], seat)
            rows[found], seats[found], slots[found], seen[slot] = rows[index], seat, slot, move + 1
            found += 1
    return found


def unshared(memory: Array) -> Array:
    """Return the memory with a deep copy of each row if it holds Python objects, which rows might have in common."""
    if not memory.dtype.hasobject or not len(memory):
        return memory
    return np.concatenate([copy.deepcopy(memory[row : row + 1]) for row in range(len(memory))])


def memory_by_seat(agent: Agent, memory: ArrayLike, tables: int) -> Array:
    """Return a caller's ``memory`` as a ``(tables, seats, ...)`` array, or raise if it is not one for this agent."""
    if not agent.has_memory:
        raise EuchreError(f"a memory was given for {agent.name}, which has none")
    initial, memory = agent.initial_memory(1), np.asarray(memory)
    if memory.shape != (shape := (tables, agent.rules.seats, *initial.shape[1:])) or memory.dtype != initial.dtype:
        raise EuchreError(
            f"the memory of {agent.name} needs a row for each table and seat: "
            f"{initial.dtype} of shape {shape}, not {memory.dtype} of shape {memory.shape}"
        )
    return memory


class Memory:
    """One agent's memory at a batch of tables.

    In each method, ``tables[rows]`` are records that show every card, and ``ids`` are their numbers in the batch.

    Attributes
    ----------
    sits
        ``(tables, seats)``: whether the agent plays in that seat.
    values
        The memory itself. Each seat has a *slot*: the row ``table * seats + seat``.
    seen
        For each slot, how many moves of the hand's history its memory accounts for.
    """

    def __init__(self, agent: Agent, sits: Array) -> None:
        self.agent, self.sits = agent, sits
        self.values, self.seen = unshared(agent.initial_memory(sits.size)), np.zeros(sits.size, np.int64)

    def act(self, tables: Array, rows: Array, ids: Array) -> Array:
        """Return the agent's action for each mover, and keep the memory that it returns."""
        agent, seats = self.agent, tables["player"][rows].astype(np.int64)
        slots = ids * agent.rules.seats + seats
        self._catch_up(tables, rows, seats, slots)
        view = view_of(agent.rules, tables, seats, rows, agent.sees_all)
        self.seen[slots] = view.tables["moves"] + 1
        actions, self.values[slots] = agent.act(view, self.values.take(slots, axis=0))
        return actions

    def of_movers(self, tables: Array, rows: Array, ids: Array) -> Array:
        """Return a copy of each mover's memory as it is before the move, which will count as missed."""
        seats = tables["player"][rows].astype(np.int64)
        slots = ids * self.agent.rules.seats + seats
        self._catch_up(tables, rows, seats, slots)
        return unshared(self.values.take(slots, axis=0))

    def catch_up(self, tables: Array, rows: Array, ids: Array) -> None:
        """Show the agent every move that it has missed, in each of its seats."""
        for seat_of_each in self._one_seat_a_table(rows, ids):
            self._catch_up(tables, *seat_of_each)

    def hand_over(self, ended: Array, rows: Array, ids: Array) -> None:
        """Show the agent the end of each of these finished hands, in each of its seats."""
        agent = self.agent
        for own_rows, seats, slots in self._one_seat_a_table(rows, ids):
            self._catch_up(ended, own_rows, seats, slots)
            view = view_of(agent.rules, ended, seats, own_rows, agent.sees_all)
            self.values[slots], self.seen[slots] = agent.hand_over(view, self.values.take(slots, axis=0)), 0

    def restart(self, ids: Array) -> None:
        """Start the memory afresh at these tables."""
        if len(slots := self._slots(ids)):
            self.values[slots], self.seen[slots] = unshared(self.agent.initial_memory(len(slots))), 0

    def __getitem__(self, ids: Array) -> "Memory":
        """Fork the memory at these tables, as ``batch[ids]`` forks the tables."""
        fork, slots = copy.copy(self), self._slots(ids)
        fork.sits, fork.values, fork.seen = self.sits[ids], unshared(self.values.take(slots, axis=0)), self.seen[slots]
        return fork

    def __setitem__(self, ids: Array, other: "Memory") -> None:
        slots = self._slots(ids)
        self.values[slots], self.seen[slots] = other.values, other.seen

    def _slots(self, ids: Array) -> Array:
        seats = self.agent.rules.seats
        return np.ravel(ids[:, None] * seats + np.arange(seats))

    def _one_seat_a_table(self, rows: Array, ids: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Yield the rows, seats and slots of all the agent's seats, in groups with no two seats of the same table."""
        sits = self.sits[ids]
        turns = sits.cumsum(axis=1) * sits
        for turn in range(1, turns.max(initial=0) + 1):
            at, seats = np.divmod(np.flatnonzero(turns == turn), sits.shape[1])
            yield rows[at], seats, ids[at] * sits.shape[1] + seats

    def _catch_up(self, tables: Array, rows: Array, seats: Array, slots: Array) -> None:
        agent, behind = self.agent, np.array([rows, seats, slots], np.int64)
        while True:
            views = np.empty(behind.shape[1], TABLE)
            rows, seats, slots = behind
            if not (found := _first_missed(agent.games, tables, agent.sees_all, rows, seats, slots, self.seen, views)):
                return
            behind, slots = behind[:, :found].copy(), slots[:found]
            view = View(agent.rules, views[:found], seats[:found].copy(), agent.sees_all)
            self.values[slots] = agent.follow(view, self.values.take(slots, axis=0))


class Memories(dict[Agent, Memory]):
    """The `Memory` of each agent that has one, at a batch of tables. The methods take their arguments as `Memory`'s."""

    @classmethod
    def of(cls, sits: Mapping[Agent, Array]) -> "Memories":
        """Start the memories afresh, given a ``(tables, seats)`` mask of the seats in which each agent plays."""
        return cls({agent: Memory(agent, seats) for agent, seats in sits.items() if agent.has_memory})

    @classmethod
    def from_deal(cls, hands: Tables, sits: Mapping[Agent, Array]) -> "Memories":
        """Do as `of` for hands in progress. Refuse if an agent would have to remember earlier hands of their match."""
        memories = cls.of(sits)
        if memories and hands.tables["hand_number"].any():
            name = next(iter(memories)).name
            raise EuchreError(f"{name} has memory, and cannot join a match without remembering its earlier hands")
        return memories

    @classmethod
    def in_every_seat(cls, hands: Tables, agent: Agent, at_deal: Array | None = None) -> "Memories":
        """Seat one agent everywhere. ``at_deal`` is its ``(tables, seats, ...)`` memory as each hand was dealt."""
        sits = {agent: np.ones((len(hands), hands.rules.seats), np.bool_)}
        if at_deal is None:
            return cls.from_deal(hands, sits)
        memories = cls.of(sits)
        memories[agent].values = unshared(at_deal.reshape(-1, *at_deal.shape[2:]).copy())
        return memories

    def act(self, agent: Agent, tables: Array, rows: Array, ids: Array) -> Array:
        """Return an agent's action for each mover, whether or not it has memory."""
        if agent in self:
            return self[agent].act(tables, rows, ids)
        return agent.act(view_of(agent.rules, tables, tables["player"][rows], rows, agent.sees_all))

    def hand_over(self, ended: Array, rows: Array, ids: Array) -> None:
        """Show each agent the end of these finished hands."""
        for memory in self.values():
            memory.hand_over(ended, rows, ids)

    def restart(self, ids: Array) -> None:
        """Start every memory afresh at these tables."""
        for memory in self.values():
            memory.restart(ids)

    def fork(self, ids: Array) -> "Memories":
        """Copy the memories at these tables, which may repeat."""
        return Memories({agent: memory[ids] for agent, memory in self.items()})

    def put(self, ids: Array, others: "Memories") -> None:
        """Overwrite the memories at these tables."""
        for agent, memory in self.items():
            memory[ids] = others[agent]
