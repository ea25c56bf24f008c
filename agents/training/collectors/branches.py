"""Playing one hand at every table, and from its close decisions the other choices too, on the same cards.

A table's own hand is a trunk, which explores a little. A branch leaves it at one decision, and from there always
takes the policy's best action. So the worth of best play is known at every point of a trunk, with no critic: it is
that of the branch that took the best action where the trunk next did not.
"""

from dataclasses import dataclass

import numpy as np
import torch

from euchre_env.agents.solver.card_numbers import distinct_actions, rankings_of
from euchre_env.agents.training.algorithms.vine import Comparisons, Vine
from euchre_env.agents.training.collectors.base import Collector
from euchre_env.agents.training.collectors.match_rewards import EquityNetwork
from euchre_env.agents.training.config import TrainConfig
from euchre_env.engine.bitsets import tricks_of
from euchre_env.engine.episodes import HAND_OVER, advance
from euchre_env.engine.game import CALL_ACE, Game
from euchre_env.engine.jit.decorators import inlined, kernel
from euchre_env.engine.jit.intrinsics import copy_record, count, lowest
from euchre_env.engine.scoring import contract_points
from euchre_env.engine.table import PLAY, RUNNING, TABLE, Table, take
from euchre_env.state.view import View
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

_LINES_A_THREAD = 512
_WHOLE_TABLE = np.dtype((np.void, TABLE.itemsize))  # numpy joins these far faster than records


@inlined
def _is_settled(game: Game, table: Table) -> bool:
    """Whether the points are the same however the rest of the tricks fall."""
    if table.phase != PLAY or table.in_trick or game.teams == CALL_ACE:
        return False
    taken, left = tricks_of(game, table, game.side_seats[table.maker]), game.hand_size - table.trick
    return contract_points(game, table, taken, table.alone) == contract_points(game, table, taken + left, table.alone)


@kernel
def _grow(
    games: Array,
    modes: Array,
    rankings: Array,
    tables: Array,
    skip_equals: bool,
    skip_settled: bool,
    parents: Array,
    moves: Array,
    grown: Array,
    ended: Array,
    paid: Array,
    reports: Array,
) -> None:
    """Copy each parent, make its move, and play on to the next decision that matters."""
    game = games[0]
    for row in range(len(parents)):
        table, move, settled = grown[row], moves[row], False
        copy_record(table, tables[parents[row]])
        while True:
            reports[row] = advance(game, modes[0], table, ended[row], move, paid[row])
            if reports[row] >= HAND_OVER:
                break
            settled = settled or (skip_settled and _is_settled(game, table))
            choices = distinct_actions(game, rankings, table) if skip_equals and not settled else table.legal
            if count(choices) > 1 and not settled:
                break
            move = lowest(choices)


@dataclass(frozen=True)
class _Forks:
    """The learner's decisions in the trunks at one turn. Lines are numbered, the trunks first."""

    view: View
    trunks: Array
    best: Array  # the policy's output
    lines: Array  # (decisions, outputs): the line that took it, or for one not tried, the line that took the best


class BranchingCollector(Collector):
    thrown_in: torch.Tensor  # the share of the last iteration's trunks

    def __init__(self, config: TrainConfig, game: int, threads: int) -> None:
        super().__init__(config, game, threads)
        self.register_buffer("thrown_in", torch.tensor(0.0))

    def collect(self, learner: Vine, equity: EquityNetwork | None) -> Comparisons:
        batch, before = self.batch, self._deal()
        tables, lines, planted = take(batch.tables, slice(None)), np.arange(len(batch)), len(batch)
        skips = (learner.policy.ranked and not self.frozen, self.shaping is None)
        forks, endings = [], []
        while len(lines):
            view = self._revealed(tables)
            moves, rows = self._frozen_moves(view)
            parents = np.arange(len(lines))
            if len(rows):
                asked, trunks = view if len(rows) == len(view) else view[rows], lines[rows][lines[rows] < len(batch)]
                encoded = learner.policy.encode(asked, batch.threads)
                best, followed, branches = learner.fork(encoded, len(trunks), float(self.thrown_in))
                moves[rows] = encoded.actions(followed)
                forking, outputs = np.nonzero(branches)
                new_lines = planted + np.arange(len(forking))
                forks.append(_forks(asked, trunks, best, followed, branches, new_lines))
                parents, lines = np.append(parents, rows[forking]), np.append(lines, new_lines)
                moves, planted = np.append(moves, encoded.meaning[forking, outputs]), planted + len(new_lines)

            grown, ended = np.empty(len(lines), TABLE), np.empty(len(lines), TABLE)
            paid, reports = np.empty((len(lines), self.rules.seats), np.float32), np.empty(len(lines), np.int64)
            shared = (batch.games, batch.modes, rankings_of(self.rules), tables, *skips)
            run_rows(_grow, shared, (parents, moves, grown, ended, paid, reports), batch.threads, _LINES_A_THREAD)
            if len(over := np.flatnonzero(reports >= HAND_OVER)):
                done = over[lines[over] < len(batch)]
                for kept, source in ((batch.tables, grown), (batch.ended, ended)):
                    kept.view(_WHOLE_TABLE)[lines[done]] = source.view(_WHOLE_TABLE)[done]
                rewards = self._by_side(paid[over], ended, over)
                if equity:
                    after = View(self.rules, grown.take(over), np.zeros(len(over), np.int64), True).observation()
                    rewards = equity.reached(after, reports[over] - HAND_OVER != RUNNING, rewards)
                endings.append((lines[over], rewards))
            going_on = np.flatnonzero(reports < HAND_OVER)
            tables, lines = grown.take(going_on), lines[going_on]
        self._remember()
        self.thrown_in.fill_(self._thrown_in())

        worth = np.empty((planted, self.rules.sides), np.float32)
        for finished, rewards in endings:
            worth[finished] = rewards
        scale = np.full(len(batch), 1 / self.unit, np.float32)
        if equity:
            _, scale = equity.learn(before, worth[: len(batch)], learner.clock.decisions)
        return self._comparisons(forks, worth - worth.mean(axis=1, keepdims=True), scale)

    def _comparisons(self, forks: list[_Forks], worth: Array, scale: Array) -> Comparisons:
        """Walk back along the trunks, so that each one's ``worth`` is always that of best play from there."""
        tables, best, gains = [np.empty(0, _WHOLE_TABLE)], [], []
        for fork in reversed(forks):
            of_best = worth[fork.lines[np.arange(len(fork.best)), fork.best]]
            sides = fork.view.seat[: len(fork.best), None] % self.rules.sides
            gain = worth.take(fork.lines * self.rules.sides + sides) - np.take_along_axis(of_best, sides, 1)
            worth[fork.trunks] = of_best
            telling = np.flatnonzero(gain.any(axis=1))
            tables.append(fork.view.tables.view(_WHOLE_TABLE)[telling])
            best.append(fork.best[telling])
            gains.append(gain[telling] * scale[fork.trunks[telling], None])
        return Comparisons(
            self._revealed(np.concatenate(tables).view(TABLE)),
            torch.from_numpy(np.concatenate(best or [np.empty(0, np.int64)])),
            torch.from_numpy(np.concatenate(gains or [np.empty(0, np.float32)])),
            decisions=sum(len(fork.best) for fork in forks),
            rollouts=len(worth) - len(self.batch),
        )


def _forks(view: View, trunks: Array, best: Array, followed: Array, branches: Array, new_lines: Array) -> _Forks:
    rows, best = np.arange(len(trunks)), best[: len(trunks)]
    lines = np.full(branches.shape, -1)
    lines[branches] = new_lines
    lines[rows, followed[rows]] = trunks
    return _Forks(view, trunks, best, np.where(lines < 0, lines[rows, best, None], lines))
