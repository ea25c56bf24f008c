"""`play_branches`: play a hand at every table, and roll out alternative actions on the same cards.

The hand played at a table is a *trunk*. It samples its actions, so it explores a little. A *branch* is a copy that
takes another action at one of the trunk's decisions, and from then on always takes the policy's best action. It may
have branches of its own. Trunks and branches are both called *lines*.

This gives the reward of greedy play from every point of a trunk, without a critic. It is the reward of the branch that
took the best action at the next decision where the trunk did not, or the trunk's own if there is no such decision.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from euchre_env.agents.nn.int8 import Int8Mlp, has_fast_int8
from euchre_env.agents.nn.mlp import Mlp
from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.solver.card_numbers import distinct_actions, rankings_of
from euchre_env.agents.solver.settled import DEPTH, is_settled
from euchre_env.agents.training.collectors.tables import TrainingTables
from euchre_env.agents.training.collectors.turns import LearnerTurn
from euchre_env.engine.episodes import HAND_OVER, advance
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.intrinsics import copy_record, count, lowest
from euchre_env.engine.table import RUNNING, TABLE, take
from euchre_env.state.tables import WHOLE_RECORD, join_records
from euchre_env.state.view import View
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

_LINES_PER_THREAD = 512
_DEEPEST = 2  # a branch of a trunk may have branches, but those may not

# Given a turn and how many of its first rows are trunks, returns each row's best output, the output that it plays, and
# a mask of the outputs that each row branches on.
Fork = Callable[[LearnerTurn, int], tuple[Array, Array, Array]]


@dataclass(frozen=True)
class Comparisons:
    """The decisions at which some rolled-out action got a different reward from the policy's best action."""

    view: View
    best: Tensor  # the index of the policy's best output
    gains: Tensor  # (n, outputs): the mover's reward minus that of the best action, or 0 if not rolled out
    decisions: int  # made in the trunks, including those at which every rollout got the same reward
    rollouts: int

    def __len__(self) -> int:
        return self.decisions


@kernel
def _advance_lines(
    stack: Array,
    games: Array,
    modes: Array,
    rankings: Array,
    tables: Array,
    skip_equals: bool,
    skip_settled: bool,
    parents: Array,
    moves: Array,
    advanced: Array,
    ended: Array,
    paid: Array,
    reports: Array,
) -> None:
    """Copy each row's parent table, make its move, and play on to the next real choice or the end of the hand.

    ``skip_equals`` treats equivalent cards as one choice. ``skip_settled`` plays out a hand whose score is settled.
    """
    game = games[0]
    for row in range(len(parents)):
        table, move, settled = advanced[row], moves[row], False
        copy_record(table, tables[parents[row]])
        while True:
            reports[row] = advance(game, modes[0], table, ended[row], move, paid[row])
            if reports[row] >= HAND_OVER:
                break
            settled = settled or (skip_settled and is_settled(game, table, stack))
            choices = distinct_actions(game, rankings, table) if skip_equals and not settled else table.legal
            if count(choices) > 1 and not settled:
                break
            move = lowest(choices)


def _advance_with_stack(*arguments: Any) -> None:
    _advance_lines(np.empty(DEPTH, TABLE), *arguments)  # each thread needs its own


@dataclass(frozen=True)
class _Forks:
    """The decisions at one turn from which lines branch."""

    view: View
    rows: Array  # of the decisions in the view
    parents: Array  # the line that each is in
    best: Array  # the index of the policy's best output
    lines: Array  # (decisions, outputs): the line that took each output, or if none did, the line that took the best


class _Tree:
    """Every line of an iteration, and the decisions at which they part. Lines are numbered, with the trunks first."""

    def __init__(self, trunks: int) -> None:
        self.origins = np.arange(trunks)  # the table that each line comes from
        self._depths, self._forks = np.zeros(trunks, np.int8), list[_Forks]()

    def grow(self, view: View, lines: Array, best: Array, followed: Array, branches: Array) -> tuple[Array, ...]:
        """Add the branches that a `Fork` asks for at these lines. Return each one's row, output and number."""
        forking, outputs = np.divmod(np.flatnonzero(branches), branches.shape[1])
        allowed = self._depths[lines[forking]] < _DEEPEST
        forking, outputs = forking[allowed], outputs[allowed]
        new_lines = len(self.origins) + np.arange(len(forking))
        self.origins = np.append(self.origins, self.origins[lines[forking]])
        self._depths = np.append(self._depths, self._depths[lines[forking]] + 1)

        rows, place = np.unique(forking, return_inverse=True)
        each, taking = np.arange(len(rows)), np.full((len(rows), branches.shape[1]), -1)
        taking[place, outputs] = new_lines
        taking[each, followed[rows]] = lines[rows]
        taking = np.where(taking < 0, taking[each, best[rows], None], taking)
        self._forks.append(_Forks(view, rows, lines[rows], best[rows], taking))
        return forking, outputs, new_lines

    def compare(self, values: Array, scale: Array) -> tuple[Array, Tensor, Tensor]:
        """Return the tables, the best outputs and the gains of `Comparisons`, given each line's reward by side.

        It walks backwards, keeping each line's entry in ``values`` at the reward of greedy play. ``scale`` converts
        each table's rewards to points.
        """
        records, best, gains, side_count = [np.empty(0, TABLE)], [np.empty(0, np.int64)], [], values.shape[1]
        for fork in reversed(self._forks):
            of_best = values[fork.lines[np.arange(len(fork.best)), fork.best]]
            sides = fork.view.seat[fork.rows, None] % side_count
            gain = values.take(fork.lines * side_count + sides) - np.take_along_axis(of_best, sides, 1)
            values[fork.parents] = of_best
            informative = np.flatnonzero(gain.any(axis=1))
            records.append(fork.view.tables.take(fork.rows[informative]))
            best.append(fork.best[informative])
            gains.append(gain[informative] * scale[self.origins[fork.parents[informative]], None])
        joined = np.concatenate(gains or [np.empty(0, np.float32)])
        return join_records(records), torch.from_numpy(np.concatenate(best)), torch.from_numpy(joined)


def play_branches(tables: TrainingTables, policy: Policy, fork: Fork, int8: bool = False) -> Comparisons:
    """Play one hand at every table, with the branches that ``fork`` asks for, and compare their rewards.

    With ``int8``, the built-in network runs in 8-bit integers if it is on a processor that is fast at those.
    """
    policy.refuse_memory("branching rollouts")
    batch, rules, equity, before = tables.batch, tables.rules, tables.equity, tables.deal()
    tree, endings, decisions = _Tree(len(batch)), [], 0
    # The lines that are still being played, their tables, and the frozen agents' memory in each.
    lines, records, memories = np.arange(len(batch)), take(batch.tables, slice(None)), tables.memories
    # An agent that remembers a hand must play it all, since its cards may depend on its memory, and change it.
    skips = (policy.ranked and not tables.frozen, tables.shaping is None and not memories)
    trunks_paid, episode_over = np.empty((len(batch), rules.seats), np.float32), np.empty(len(batch), np.bool_)
    can_round = policy.built_in and tables.hardware.device.type == "cpu" and has_fast_int8()
    rounded = Int8Mlp(cast(Mlp, policy.network)) if int8 and can_round else None
    while len(lines):
        view, parents = tables.revealed(records), np.arange(len(lines))
        moves, rows = tables.frozen_moves(view, parents, memories)
        if len(rows):
            asked, asking = view if len(rows) == len(view) else view[rows], lines[rows]
            turn = LearnerTurn(policy, tables.hardware, asked, tree.origins[asking], batch.threads, rounded=rounded)
            best, followed, branches = fork(turn, trunks := int(np.count_nonzero(asking < len(batch))))
            if trunks:
                tables.count(turn, trunks)
                decisions += trunks
            moves[rows] = turn.encoded.actions(followed)
            forking, outputs, new_lines = tree.grow(asked, asking, best, followed, branches)
            parents, lines = np.append(parents, rows[forking]), np.append(lines, new_lines)
            moves = np.append(moves, turn.encoded.meaning[forking, outputs])

        advanced, ended = np.empty(len(lines), TABLE), np.empty(len(lines), TABLE)
        paid, reports = np.empty((len(lines), rules.seats), np.float32), np.empty(len(lines), np.int64)
        shared = (batch.games, batch.modes, rankings_of(rules), records, *skips)
        by_line = (parents, moves, advanced, ended, paid, reports)
        run_rows(_advance_with_stack, shared, by_line, batch.threads, _LINES_PER_THREAD)
        if len(over := np.flatnonzero(reports >= HAND_OVER)):
            done, last_hand = over[lines[over] < len(batch)], reports - HAND_OVER != RUNNING
            for kept, source in ((batch.tables, advanced), (batch.ended, ended)):
                kept.view(WHOLE_RECORD)[lines[done]] = source.view(WHOLE_RECORD)[done]
            trunks_paid[lines[done]], episode_over[lines[done]] = paid[done], last_hand[done]
            tables.memories.put(lines[done], memories.fork(parents[done]))
            rewards = tables.by_side(paid[over], ended, over)
            if equity:
                after = View(rules, advanced.take(over), np.zeros(len(over), np.int64), True).observation()
                rewards = equity.td_target(after, last_hand[over], rewards)
            endings.append((lines[over], rewards))
        unfinished = np.flatnonzero(reports < HAND_OVER)
        lines, records, memories = lines[unfinished], advanced.take(unfinished), memories.fork(parents[unfinished])
    tables.end_hand(trunks_paid, episode_over)

    values = np.empty((len(tree.origins), rules.sides), np.float32)
    for finished, rewards in endings:
        values[finished] = rewards
    scale = np.full(len(batch), 1 / tables.reward_scale, np.float32)
    if equity:
        _, scale = equity.learn(before, values[: len(batch)])
    compared, best_outputs, gains = tree.compare(values - values.mean(axis=1, keepdims=True), scale)
    return Comparisons(tables.revealed(compared), best_outputs, gains, decisions, rollouts=len(values) - len(batch))
