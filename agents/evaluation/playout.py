"""Dealing numbered episodes, and having agents play them out.

Matches, rollouts, exports, studies and the terminal game all ask their agents to act in `Turn.actions`. Only the
Gymnasium environments and the training collectors have loops of their own, since a learner makes some of their moves.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.memory import Memories
from euchre_env.envs.batch import BatchEnv, Episode, Purpose, Step
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Array

Until = Callable[[BatchEnv], Array]


def deal_episodes(
    rules: Rules, episodes: Array, seed: int, purpose: Purpose, threads: int, episode: Episode = "hand"
) -> BatchEnv:
    """Deal a batch with one table for each of these episode numbers, set up for `play_out`.

    The batch makes forced moves automatically, computes no observations, and does not autoreset.
    """
    batch = BatchEnv(
        len(episodes),
        rules,
        episode,
        seed,
        threads,
        autoreset=False,
        purpose=purpose,
        skip_forced=True,
        observations=False,
    )
    batch.deal(episodes=episodes)
    return batch


class Turn:
    """The next move at each table of a playout. It has not been made until `play` is called.

    Attributes
    ----------
    batch
        The tables that are still being played. Without ``until`` these are all the tables, idle ones included.
    rows
        Their rows in the batch that was given to `play_out`.
    """

    def __init__(
        self, batch: BatchEnv, rows: Array, players: Sequence[Agent], to_move: Array, memories: Memories
    ) -> None:
        self.batch, self.rows = batch, rows
        self._players, self._to_move, self._memories = players, to_move, memories
        self._step: Step | None = None

    @cached_property
    def view(self) -> View:
        """What the seat to move knows at each table. Read it before calling `play`."""
        return self.batch.view()

    @cached_property
    def actions(self) -> Array:
        """The agents' choices, with 0 at an idle table."""
        actions = np.zeros(len(self.rows), np.int64)
        for index, agent in enumerate(self._players):
            rows = np.flatnonzero(self._to_move == index)
            if len(rows) == len(actions) and not agent.sees_all and agent not in self._memories:
                actions[:] = agent.act(self.view)
            elif len(rows):
                actions[rows] = self._memories.act(agent, self.batch.tables, rows, self.rows[rows])
        return actions

    def play(self) -> Step:
        """Make the moves, if that has not been done yet, and return the resulting step of `batch`."""
        if self._step is None:
            self._step = self.batch.step(self.actions)
        return self._step


def play_out(
    batch: BatchEnv,
    players: Agent | Sequence[Agent],
    seating: Array | None = None,
    *,
    until: Until | None = None,
    memories: Memories | None = None,
) -> Iterator[Turn]:
    """Have agents play a batch until every episode has ended, yielding before each move.

    A caller that wants the result of a move calls `Turn.play`; otherwise the move is made when the loop goes on.

    Parameters
    ----------
    batch
        The tables, which are played in place. The batch must not autoreset.
    players
        One agent for every seat, or several.
    seating
        With several agents, ``seating[table, seat]`` is an index into ``players``.
    until
        A function that is given the tables still being played, and returns whether to stop each one early. With it,
        ``batch`` is up to date only after the loop has ended.
    memories
        What the agents with memory remember at these tables, which is updated in place. By default they start afresh,
        and are shown the moves so far.

    Yields
    ------
    Turn
        The tables before each move, and the agents' choices.

    Raises
    ------
    EuchreError
        If an agent has memory, a table is past the first hand of its match, and ``memories`` is not given.
    """
    players = [players] if isinstance(players, Agent) else players
    if memories is None:
        memories = Memories.from_deal(batch, _seats_of(players, seating, (len(batch), batch.rules.seats)))
    live, rows, running, seats = batch, np.arange(len(batch)), batch.running, batch.player
    was_running = running
    while True:
        if until and (stopped := until(live) | ~running).any():
            if live is not batch:
                batch[rows[stopped]] = live[stopped]
            going = np.flatnonzero(~stopped)
            live, rows, running, seats = live[going], rows[going], running[going], seats[going]
        if not running.any():
            break
        turn = Turn(
            live, rows, players, np.where(running, 0 if seating is None else seating[rows, seats], -1), memories
        )
        yield turn
        step = turn.play()
        running, seats = ~(step.terminated | step.truncated), step.player
        if memories and len(dealt_again := np.flatnonzero(step.hand_over & running)):
            memories.hand_over(live.ended, dealt_again, rows[dealt_again])
    if memories:  # no move depends on an episode's last hand being handed over, so those are done in one batch
        ended = np.flatnonzero(was_running & ~batch.running)
        memories.hand_over(batch.ended, ended, ended)


def _seats_of(players: Sequence[Agent], seating: Array | None, shape: tuple[int, int]) -> dict[Agent, Array]:
    """Return a mask of the seats of each agent that has memory."""
    sits = {agent: np.zeros(shape, np.bool_) for agent in players if agent.has_memory}
    for index, agent in enumerate(players):
        if agent in sits:
            sits[agent] |= index == (0 if seating is None else seating)
    return sits


def finish(
    batch: BatchEnv,
    players: Agent | Sequence[Agent],
    seating: Array | None = None,
    *,
    until: Until | None = None,
    memories: Memories | None = None,
) -> None:
    """Run `play_out` to its end."""
    for _ in play_out(batch, players, seating, until=until, memories=memories):
        pass


def bidding_is_over(batch: BatchEnv) -> Array:
    """Return whether each table is in the card play or has ended. As an ``until``, it stops at the opening lead."""
    return batch.in_phase("play", "over")
