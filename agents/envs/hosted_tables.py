"""`Hosted`: tables at which agents make every decision that is not the caller's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.agents.base import Agent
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

_CALLER = -1  # in place of an agent's index
_WAIT = -2  # in place of a move; NONE forfeits
_ROW, _AGENT, _SEAT, _LEGAL = _FIELDS = range(4)  # of the queue, which has a column for each table in it
# A table's stream of episodes: its seed's key, the number of its next episode, and the step from one to the next.
_KEY, _NEXT, _STRIDE = _STREAM = range(3)


@kernel
def _moves_meant(games: Array, modes: Array, tables: Array, actions: Array, ignored: Array, moves: Array) -> int:
    """Returns NONE, or the first table whose action is refused."""
    game, mode = games[0], modes[0]
    for row in range(len(tables)):
        table, action = tables[row], actions[row]
        moves[row] = legal_move(game, mode, table, action) if table.status == RUNNING and not ignored[row] else _WAIT
        if (moves[row] == NONE and not mode.forfeits) or not (ignored[row] or 0 <= action < game.actions):
            return row
    return NONE


@kernel
def _deal_next(games: Array, modes: Array, streams: Array, tables: Array, rows: Array) -> None:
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
    """Make ``moves`` at the first tables in the queue, and the forced moves that follow.

    The tables that now wait for an agent take their place. Returns how many those are.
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
    """``batch`` must not autoreset. ``seats`` has an agent for each seat, or None for the caller.

    A ``bidder`` takes over every seat's decisions before the play, and a ``player`` every seat's cards.

    A table whose episode has ended offers only ``pass`` and takes any action as that. So an episode in which
    the caller never has a turn still takes one step, which can pay its reward.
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
        self.payouts = np.zeros((len(batch), batch.rules.seats), np.float32)  # right once an episode has ended
        self.agents: list[Agent] = []
        self._skip_forced = bool(skip_forced)
        self._pass = batch.action_names.index("pass")
        self._streams = np.zeros((len(batch), len(_STREAM)), np.int64)
        self.seeded = False
        self.ready = False  # for the caller's step

        player = "oracle" if player == "solver" else player
        specs: list[AgentLike] = []  # seats with the same spec share an agent, and so a batch
        self._deciders = np.full((len(seats), len(PHASES)), _CALLER, np.int64)
        for seat, phase in np.ndindex(self._deciders.shape):
            stand_in = player if phase == PLAY else bidder
            if (spec := seats[seat] if stand_in is None else stand_in) is not None:
                if spec not in specs:
                    specs.append(spec)
                    self.agents.append(load(spec, batch.rules, threads=batch.threads))
                self._deciders[seat, phase] = specs.index(spec)

    @property
    def status(self) -> Array:
        return self.batch.tables["status"]

    def seed(self, seed: int, rows: Array) -> None:
        """Share a seed's episodes among the tables, as `BatchEnv` does, wherever ``rows`` is true."""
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

        A table with an entry in ``own_seeds`` plays all of that seed's episodes, as it would alone.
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
            batch.deal()  # or it would refuse to show its tables
            self.seeded = True
        batch.ended["phase"][rows] = NONE
        self._deal(rows)
        if set_deals is not None:
            dealt = take(batch.tables, rows)
            set_deals.lay_out(dealt, rows)
            batch.tables[rows] = dealt
        self._play(np.full(len(batch), _WAIT, np.int64))

    def redeal(self, rows: Array) -> None:
        """Start the next episode wherever ``rows`` is true."""
        self._deal(rows)
        self._play(np.full(len(rows), _WAIT, np.int64))

    def step(self, actions: ArrayLike, redeal: Array | None = None) -> Array:
        """Take the caller's actions, or `redeal` instead, and play on. Returns where an action forfeited the hand."""
        if not self.ready:
            raise EuchreError("no episode is in progress: call reset() first")
        batch, moves = self.batch, np.empty(len(self.batch), np.int64)
        chosen = as_actions(actions, len(batch))
        ignored = np.zeros(len(batch), np.bool_) if redeal is None else redeal
        if (row := _moves_meant(batch.games, batch.modes, batch.tables, chosen, ignored, moves)) != NONE:
            raise batch.illegal_action(row, int(chosen[row]))
        if redeal is not None:
            self._deal(redeal)
        self._play(moves)
        illegal: Array = moves == NONE
        return illegal

    def observe(self, seat: int) -> tuple[Array, Array]:
        """A seat's observations and int8 masks."""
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

    def _play(self, moves: Array) -> None:
        """Make a move at each table, then the agents' moves until the caller is to decide at all of them."""
        self.ready = False  # if an agent raises, the caller must not go on to move in its place
        batch, queue = self.batch, np.empty((len(_FIELDS), len(moves)), np.int64)
        queue[_ROW] = np.arange(len(moves))
        shared = (batch.games, batch.modes, self._deciders, self._skip_forced)
        while waiting := _make_moves(*shared, self._streams, batch.tables, batch.ended, self.payouts, queue, moves):
            moves = self._decide(queue[:, :waiting])
        self.ready = True

    def _decide(self, queue: Array) -> Array:
        if len(self.agents) == 1:
            return self._ask(self.agents[0], queue)
        moves = np.empty(queue.shape[1], np.int64)
        for index, agent in enumerate(self.agents):
            if len(its_own := (queue[_AGENT] == index).nonzero()[0]):
                moves[its_own] = self._ask(agent, queue.take(its_own, axis=1))
        return moves

    def _ask(self, agent: Agent, queue: Array) -> Array:
        view = view_of(agent.rules, self.batch.tables, queue[_SEAT].copy(), queue[_ROW], agent.sees_all)
        actions = as_actions(agent.choose(view), len(view))
        if not (legal := queue[_LEGAL] >> actions & 1).all():  # compiled code would make the move unchecked
            at = legal.argmin()
            raise IllegalActionError(f"{agent.name} chose the illegal action {actions[at]} at table {queue[_ROW, at]}")
        return actions
