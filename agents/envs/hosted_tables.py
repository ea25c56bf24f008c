"""`Hosted`: tables at which the caller makes some of the decisions, and agents make all the others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.agents.base import Agent
from euchre_env.agents.memory import Memories
from euchre_env.agents.specs import AgentLike, load
from euchre_env.engine.episodes import advance, legal_move, observe_tables, start_episode
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.rng import seed_key
from euchre_env.engine.table import NONE, PLAY, RUNNING, take
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.set_deals import SetDeals
from euchre_env.errors import EuchreError, IllegalActionError
from euchre_env.layout import PHASES
from euchre_env.state.deal import Deal
from euchre_env.state.view import as_actions, view_of
from euchre_env.util.types import Array

_CALLER = -1  # used instead of an agent's index when the decision is the caller's
_WAIT = -2  # used instead of a move to leave a table as it is; the move NONE would forfeit the hand
# The rows of the queue, an array with a column for each table that is waiting for a move.
_ROW, _AGENT, _SEAT, _LEGAL = _FIELDS = range(4)
# The columns of `Hosted._streams`: each table's random key, its next episode's number, and the step between numbers.
_KEY, _NEXT, _STRIDE = _STREAM = range(3)


@kernel
def _translate_actions(games: Array, modes: Array, tables: Array, actions: Array, ignored: Array, moves: Array) -> int:
    """Translate the caller's actions into ``moves``. Return the first row whose action is refused, or NONE.

    An illegal action becomes NONE, a forfeit. A table that is idle or ``ignored`` gets `_WAIT`.
    """
    game, mode = games[0], modes[0]
    for row in range(len(tables)):
        table, action = tables[row], actions[row]
        moves[row] = legal_move(game, mode, table, action) if table.status == RUNNING and not ignored[row] else _WAIT
        if (moves[row] == NONE and not mode.forfeits) or not (ignored[row] or 0 <= action < game.actions):
            return row
    return NONE


@kernel
def _deal_next(games: Array, modes: Array, streams: Array, tables: Array, rows: Array) -> None:
    """Start the next episode at each table where ``rows`` is true."""
    mode = modes[0]
    for row in range(len(tables)):
        if rows[row]:
            mode.key = streams[row, _KEY]
            start_episode(games[0], mode, tables[row], streams[row, _NEXT])
            streams[row, _NEXT] += streams[row, _STRIDE]


@kernel
def _make_moves(
    games: Array,
    modes: Array,
    deciders: Array,
    skip_forced: bool,
    streams: Array,
    tables: Array,
    ended: Array,
    payouts: Array,
    queue: Array,
    moves: Array,
) -> int:
    """Make ``moves`` at the first ``len(moves)`` tables in the queue, and any forced moves that follow.

    Then refill the queue, from its start, with the tables that are waiting for an agent, and return their number.
    """
    game, mode, waiting = games[0], modes[0], 0
    for index in range(len(moves)):
        row, move = queue[_ROW, index], moves[index]
        table = tables[row]
        mode.key = streams[row, _KEY]  # for a match's next hand
        while True:
            if move >= NONE:
                advance(game, mode, table, ended[row], move, payouts[row])
            turn = deciders[table.player, table.phase] if table.status == RUNNING else _CALLER
            if count(table.legal) != 1 or (turn == _CALLER and not skip_forced):
                break
            move = lowest(table.legal)
        queue[_ROW, waiting], queue[_AGENT, waiting] = row, turn
        queue[_SEAT, waiting], queue[_LEGAL, waiting] = table.player, table.legal
        waiting += turn != _CALLER
    return waiting


class Hosted:
    """A batch in which agents move automatically until it is the caller's turn.

    A table whose episode has ended offers only ``pass``, and treats any action as a pass. So an episode in which the
    caller never has a turn still takes one step, which can pay its reward.

    Parameters
    ----------
    batch
        The tables. The batch must not autoreset.
    seats
        An agent for each seat, or None where the caller plays.
    bidder
        An agent that takes over every seat's decisions before the card play.
    player
        An agent that takes over every seat's card play.
    skip_forced
        Whether to make the caller's forced moves automatically.
    """

    def __init__(
        self,
        batch: BatchEnv,
        seats: Sequence[AgentLike | None],
        bidder: AgentLike | None = None,
        player: AgentLike | None = None,
        skip_forced: bool = False,
    ) -> None:
        if bidder is not None and player is not None:
            raise EuchreError("with both a bidder and a player, no decision is left to learn: give only one")
        self.batch = batch
        self.payouts = np.zeros((len(batch), batch.rules.seats), np.float32)  # valid once an episode has ended
        self.agents: list[Agent] = []
        self._skip_forced = bool(skip_forced)
        self._pass = batch.action_names.index("pass")
        self._streams = np.zeros((len(batch), len(_STREAM)), np.int64)
        self.seeded = False
        self.ready = False  # whether `step` may be called

        player = "oracle" if player == "solver" else player
        specs: list[AgentLike] = []  # seats with the same spec share an agent, which decides for them in one call
        self._deciders = np.full((len(seats), len(PHASES)), _CALLER, np.int64)
        for seat, phase in np.ndindex(self._deciders.shape):
            stand_in = player if phase == PLAY else bidder
            if (spec := seats[seat] if stand_in is None else stand_in) is not None:
                if spec not in specs:
                    specs.append(spec)
                    self.agents.append(load(spec, batch.rules, threads=batch.threads))
                self._deciders[seat, phase] = specs.index(spec)
        sits = ((self._deciders == index).any(axis=1) for index in range(len(specs)))
        self._memories = Memories.of(
            {agent: np.tile(seats, (len(batch), 1)) for agent, seats in zip(self.agents, sits, strict=True)}
        )
        self._hands_over = np.zeros(len(batch), np.int64)  # in each episode, as far as the memories have been told

    @property
    def status(self) -> Array:
        """Each table's status: RUNNING, TERMINATED or TRUNCATED."""
        return self.batch.tables["status"]

    def seed(self, seed: int, rows: Array) -> None:
        """Seed the tables where ``rows`` is true. They share the seed's episodes in the same way as in `BatchEnv`."""
        self._streams[rows, _KEY] = seed_key(seed, self.batch.purpose)
        self._streams[rows, _NEXT], self._streams[rows, _STRIDE] = np.flatnonzero(rows), len(rows)

    def reset(
        self,
        deals: Sequence[Deal] | None,
        seed: int | None,
        rows: Array | None = None,
        own_seeds: Sequence[int | None] = (),
    ) -> None:
        """Start an episode at every table, or wherever ``rows`` is true. The first reset needs a ``seed``.

        A table with a seed in ``own_seeds`` plays that seed's episodes 0, 1, 2 and so on, like a batch of one table.
        """
        batch = self.batch
        rows = np.ones(len(batch), np.bool_) if rows is None else rows
        set_deals = None if deals is None else SetDeals(batch.rules, deals, len(batch))
        if not (self.ready or rows.all()):
            raise EuchreError("no episode is in progress: call reset() for every table first")
        if seed is not None:
            self.seed(seed, rows)
        for row, own in enumerate(own_seeds):
            if own is not None and rows[row]:
                self._streams[row] = seed_key(own, batch.purpose), 0, 1
        if not self.seeded:
            batch.deal()  # a batch that has never been dealt refuses to give views
            self.seeded = True
        batch.ended["phase"][rows] = NONE
        self._deal(rows)
        if set_deals is not None:
            dealt = take(batch.tables, rows)
            set_deals.lay_out(dealt, rows)
            batch.tables[rows] = dealt
            self._hands_over[rows] = dealt["hand_number"]
        self._play(np.full(len(batch), _WAIT, np.int64))

    def redeal(self, rows: Array) -> None:
        """Start the next episode wherever ``rows`` is true."""
        self._deal(rows)
        self._play(np.full(len(rows), _WAIT, np.int64))

    def step(self, actions: ArrayLike, redeal: Array | None = None) -> Array:
        """Take the caller's actions, then let the agents move. Return a mask of the tables where the caller forfeited.

        Where ``redeal`` is true, the action is ignored and the next episode starts instead.
        """
        if not self.ready:
            raise EuchreError("no episode is in progress: call reset() first")
        batch, moves = self.batch, np.empty(len(self.batch), np.int64)
        chosen = as_actions(actions, len(batch))
        ignored = np.zeros(len(batch), np.bool_) if redeal is None else redeal
        if (row := _translate_actions(batch.games, batch.modes, batch.tables, chosen, ignored, moves)) != NONE:
            raise batch.illegal_action(row, int(chosen[row]))
        if redeal is not None:
            self._deal(redeal)
        self._play(moves)
        illegal: Array = moves == NONE
        return illegal

    def observe(self, seat: int) -> tuple[Array, Array]:
        """Return one seat's observations, and its action masks as int8."""
        batch, size = self.batch, len(self.batch)
        observations = np.empty((size, batch.layout.size), np.uint8)
        masks = np.empty((size, len(batch.action_names)), np.bool_)
        relative_suits = bool(batch.modes["relative_suits"][0])
        observe_tables(batch.games, relative_suits, batch.tables, np.full(size, seat, np.int64), observations, masks)
        masks[:, self._pass] |= self.status != RUNNING
        return observations, masks.view(np.int8)

    def _deal(self, rows: Array) -> None:
        self.ready = False
        _deal_next(self.batch.games, self.batch.modes, self._streams, self.batch.tables, rows)
        if self._memories:
            self._memories.restart(np.flatnonzero(rows))
            self._hands_over[rows] = 0

    def _play(self, moves: Array) -> None:
        """Make a move at each table, then the agents' moves, until each table has ended or waits for the caller."""
        self.ready = False  # if an agent raises, the caller must not go on to move in its place
        batch, queue = self.batch, np.empty((len(_FIELDS), len(moves)), np.int64)
        queue[_ROW] = np.arange(len(moves))
        shared = (batch.games, batch.modes, self._deciders, self._skip_forced)
        while True:
            waiting = _make_moves(*shared, self._streams, batch.tables, batch.ended, self.payouts, queue, moves)
            if self._memories:
                self._hand_over()
            if not waiting:
                break
            moves = self._decide(queue[:, :waiting])
        self.ready = True

    def _hand_over(self) -> None:
        """Show the agents with memory any hands that have just ended."""
        hands_over = self.batch.tables["hand_number"] + (self.status != RUNNING)
        if len(rows := np.flatnonzero(hands_over > self._hands_over)):
            self._memories.hand_over(self.batch.ended, rows, rows)
            self._hands_over[rows] = hands_over[rows]

    def _decide(self, queue: Array) -> Array:
        """Return the move of the agent on turn at each table in the queue."""
        if len(self.agents) == 1:
            return self._ask(self.agents[0], queue)
        moves = np.empty(queue.shape[1], np.int64)
        for index, agent in enumerate(self.agents):
            if len(columns := (queue[_AGENT] == index).nonzero()[0]):
                moves[columns] = self._ask(agent, queue.take(columns, axis=1))
        return moves

    def _ask(self, agent: Agent, queue: Array) -> Array:
        """Return one agent's actions for the tables in the queue, after checking that they are legal."""
        tables, rows = self.batch.tables, queue[_ROW]
        if agent in self._memories:
            chosen = self._memories[agent].act(tables, rows, rows)
        else:
            chosen = agent.choose(view_of(agent.rules, tables, queue[_SEAT].copy(), rows, agent.sees_all))
        actions = as_actions(chosen, len(rows))
        if not (legal := queue[_LEGAL] >> actions & 1).all():  # compiled code would make the move unchecked
            at = legal.argmin()
            raise IllegalActionError(f"{agent.name} chose the illegal action {actions[at]} at table {queue[_ROW, at]}")
        return actions
