"""`play_branches`: play a hand at every table, and roll out alternative actions on the same cards.

The hand played at a table is a *trunk*. It samples its actions, so it explores a little. A *branch* is a copy that
takes another action at one of the trunk's decisions, and from then on always takes the policy's best action. Trunks and
branches are both called *lines*.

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
_DEEPEST = 2  # a branch of a trunk may branch again, but no more

# Given a turn and how many of its first rows are trunks, returns each row's best output, the output that it plays, and
# a mask of the outputs that each trunk branches on.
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
    """The decisions at one turn from which lines branch. Lines are numbered, with the trunks first."""

    view: View
    rows: Array  # of the decisions in the view
    parents: Array  # the line that each is in
    best: Array  # the index of the policy's best output
    lines: Array  # (decisions, outputs): the line that took each output, or if none did, the line that took the best


def play_branches(tables: TrainingTables, policy: Policy, fork: Fork, int8: bool = False) -> Comparisons:
    """Play one hand at every table, with the branches that ``fork`` asks for, and compare their rewards.

    With ``int8``, the built-in network runs in 8-bit integers if it is on a processor that is fast at those.
    """
    policy.refuse_memory("branching rollouts")
    batch, rules, equity, before = tables.batch, tables.rules, tables.equity, tables.deal()
    records, lines, line_count = take(batch.tables, slice(None)), np.arange(len(batch)), len(batch)
    origins, memories = lines, tables.memories  # the table that each line comes from; the frozen agents' memory in it
    # An agent that remembers a hand must play it all, since its cards may depend on its memory, and change it.
    skips = (policy.ranked and not tables.frozen, tables.shaping is None and not memories)
    trunks_paid, episode_over = np.empty((len(batch), rules.seats), np.float32), np.empty(len(batch), np.bool_)
    forks, endings, decisions, depths = [], [], 0, np.zeros(len(batch), np.int8)
    sources = [origins]  # the same for every line that there has been, by its number
    can_round = policy.built_in and tables.hardware.device.type == "cpu" and has_fast_int8()
    rounded = Int8Mlp(cast(Mlp, policy.network)) if int8 and can_round else None
    while len(lines):
        view, parents = tables.revealed(records), np.arange(len(lines))
        moves, rows = tables.frozen_moves(view, parents, memories)
        if len(rows):
            asked, trunks = view if len(rows) == len(view) else view[rows], lines[rows][lines[rows] < len(batch)]
            turn = LearnerTurn(policy, tables.hardware, asked, origins[rows], batch.threads, rounded=rounded)
            best, followed, branches = fork(turn, len(trunks))
            if len(trunks):
                tables.count(turn, len(trunks))
            moves[rows] = turn.encoded.actions(followed)
            forking, outputs = np.divmod(np.flatnonzero(branches), branches.shape[1])
            allowed = depths[rows[forking]] < _DEEPEST
            forking, outputs = forking[allowed], outputs[allowed]
            new_lines = line_count + np.arange(len(forking))
            if len(new_lines):
                forks.append(_forks(asked, lines[rows], best, followed, branches.shape[1], forking, outputs, new_lines))
            decisions += len(trunks)
            sources.append(origins[rows[forking]])
            depths = np.append(depths, depths[rows[forking]] + 1)
            parents, lines = np.append(parents, rows[forking]), np.append(lines, new_lines)
            moves, line_count = np.append(moves, turn.encoded.meaning[forking, outputs]), line_count + len(new_lines)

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
        records, lines, depths = advanced.take(unfinished), lines[unfinished], depths[unfinished]
        origins, memories = origins[parents[unfinished]], memories.fork(parents[unfinished])
    tables.end_hand(trunks_paid, episode_over)

    values = np.empty((line_count, rules.sides), np.float32)
    for finished, rewards in endings:
        values[finished] = rewards
    scale = np.full(len(batch), 1 / tables.reward_scale, np.float32)
    if equity:
        _, scale = equity.learn(before, values[: len(batch)])
    return _comparisons(
        tables, forks, values - values.mean(axis=1, keepdims=True), scale[np.concatenate(sources)], decisions
    )


def _comparisons(
    tables: TrainingTables, forks: list[_Forks], values: Array, scale: Array, decisions: int
) -> Comparisons:
    """Walk backwards along the trunks, keeping each trunk's entry in ``values`` at the reward of greedy play."""
    records, best, gains = [np.empty(0, TABLE)], [], []
    for fork in reversed(forks):
        of_best = values[fork.lines[np.arange(len(fork.best)), fork.best]]
        sides = fork.view.seat[fork.rows, None] % tables.rules.sides
        gain = values.take(fork.lines * tables.rules.sides + sides) - np.take_along_axis(of_best, sides, 1)
        values[fork.parents] = of_best
        informative = np.flatnonzero(gain.any(axis=1))
        records.append(fork.view.tables.take(fork.rows[informative]))
        best.append(fork.best[informative])
        gains.append(gain[informative] * scale[fork.parents[informative], None])
    return Comparisons(
        tables.revealed(join_records(records)),
        torch.from_numpy(np.concatenate(best or [np.empty(0, np.int64)])),
        torch.from_numpy(np.concatenate(gains or [np.empty(0, np.float32)])),
        decisions=decisions,
        rollouts=len(values) - len(tables),
    )


def _forks(
    view: View, lines: Array, best: Array, followed: Array, width: int, forking: Array, outputs: Array, new_lines: Array
) -> _Forks:
    rows, place = np.unique(forking, return_inverse=True)
    each, taking = np.arange(len(rows)), np.full((len(rows), width), -1)
    taking[place, outputs] = new_lines
    taking[each, followed[rows]] = lines[rows]
    return _Forks(view, rows, lines[rows], best[rows], np.where(taking < 0, taking[each, best[rows], None], taking))
