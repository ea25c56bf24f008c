"""The minimax value of a table with every card visible.

This module searches the bidding, making its moves through the engine. Once only card play remains, it hands over to
trick_search.py. A value is side 0's reward for the hand, which is an integer; side 1's is its negative.
"""

from typing import NamedTuple

import numpy as np

from euchre_env.agents.solver.card_numbers import distinct_choices, rankings_of
from euchre_env.agents.solver.position import ROOT_POSITION
from euchre_env.agents.solver.transposition import ENTRY
from euchre_env.agents.solver.trick_search import NODE, can_reach
from euchre_env.engine.bitsets import add_cards, has, tricks_of
from euchre_env.engine.game import Game, game_of
from euchre_env.engine.jit.decorators import Word, inlined, kernel, record_dtype, rule
from euchre_env.engine.jit.intrinsics import copy_record, highest, lowest
from euchre_env.engine.moves import make_move
from euchre_env.engine.scoring import contract_points, hand_reward
from euchre_env.engine.table import DISCARD, MAX_CARDS, MAX_MOVES, OVER, PLAY, TABLE, Table
from euchre_env.engine.visibility import outstanding
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

_INFINITY = 1000  # more than any reward
_MAX_TRANSPOSITION_BITS = 18  # 2**18 entries, or 12 MB for each thread
_NODES_PER_CALL = 2_000_000  # a few hundredths of a second


class BiddingNode:
    """A level of the search stack: a decision made before only card play remains."""

    untried: Word  # slots if its actions are cards, and otherwise actions
    bound: Word  # the best bound for its mover among the choices tried so far


BIDDING_NODE = record_dtype(BiddingNode)


class Workspace(NamedTuple):
    """The tables and scratch arrays that one thread solves with."""

    games: Array
    rankings: Array
    positions: Array
    nodes: Array
    transpositions: Array
    bidding_nodes: Array
    line: Array  # a table for each of `bidding_nodes`, and one for the action being valued


def workspace(rules: Rules) -> Workspace:
    """Allocate one thread's `Workspace` for a game."""
    # The transposition table is sized by the cards in play, so that in a short game it fits in the CPU cache.
    entries = 1 << min(rules.seats * rules.hand_size // 4 + rules.hand_size, _MAX_TRANSPOSITION_BITS)
    return Workspace(
        game_of(rules),
        rankings_of(rules),
        np.zeros(1, ROOT_POSITION),
        np.empty(MAX_CARDS, NODE),
        np.zeros(entries, ENTRY),
        np.empty(MAX_MOVES, BIDDING_NODE),
        np.empty(MAX_MOVES + 1, TABLE),
    )


@inlined
def _only_cards_remain(table: Table) -> bool:
    return table.phase == PLAY and table.pending == 0


@rule
def _choices(game: Game, rankings: Array, table: Table) -> tuple[int, int]:
    """The mover's choices, and the subset left after dropping equivalent cards.

    They are slots if the mover plays or discards a card, and otherwise actions.
    """
    if not _chooses_card(table):
        return table.legal, table.legal
    others = outstanding(game, table, table.player) if game.covered else 0
    for seat in range(game.seats):
        if not (game.covered or seat == table.player or has(table.sitting_out, seat)):
            others = add_cards(game, others, table.hand[seat])
    return distinct_choices(game, rankings[table.trump], table, others)


@inlined
def _chooses_card(table: Table) -> bool:
    return table.phase in (PLAY, DISCARD)


@rule
def _move(game: Game, rankings: Array, table: Table, choice: int, after: Table) -> int:
    """Copy ``table`` to ``after`` and make one of the `_choices` there. Returns the action that was taken."""
    action: int = rankings[table.trump].card[choice] if _chooses_card(table) else choice
    copy_record(after, table)
    make_move(game, after, action)
    return action


@inlined
def _play_bound(space: Workspace, table: Table, target: int) -> int:
    """The same as `_bound`, for a table at which only card play remains or the hand is over.

    The engine's scoring turns ``target`` into a goal: the numbers of further tricks that give side 0 at least that.
    """
    game = space.games[0]
    if table.phase == OVER:
        return int(hand_reward(game, table, 0))
    won = tricks_of(game, table, game.side_seats[0])
    goal, at_least, at_most = 0, _INFINITY, -_INFINITY
    for more in range(game.hand_size - table.trick + 1):
        by_makers = game.hand_size - won - more if table.maker & 1 else won + more
        made, defended = contract_points(game, table, by_makers, table.alone)
        reward = defended - made if table.maker & 1 else made - defended
        if reward >= target:
            goal, at_least = goal | 1 << more, min(at_least, reward)
        else:
            at_most = max(at_most, reward)
    if goal == 0 or at_most == -_INFINITY:
        return at_least if goal else at_most
    reached = can_reach(
        game, space.rankings[table.trump], table, goal, space.positions[0], space.nodes, space.transpositions
    )
    return at_least if reached else at_most


@rule
def _bound(space: Workspace, root: Table, target: int) -> int:
    """A null-window search. It returns a lower bound if the value is at least ``target``, and else an upper bound."""
    game, depth = space.games[0], 0
    while True:
        table = space.line[depth] if depth else root
        if table.phase == OVER or _only_cards_remain(table):
            bound = _play_bound(space, table, target)
            while True:
                if depth == 0:
                    return bound
                depth -= 1
                table, call = space.line[depth] if depth else root, space.bidding_nodes[depth]
                bound = call.bound = min(call.bound, bound) if table.player & 1 else max(call.bound, bound)
                if call.untried and (bound >= target) == table.player & 1:
                    break
        else:
            call = space.bidding_nodes[depth]
            call.untried = _choices(game, space.rankings, table)[1]
            call.bound = _INFINITY if table.player & 1 else -_INFINITY
        # Try low cards first. Try passing last, since it leaves the largest tree to search.
        choice = lowest(call.untried) if _chooses_card(table) else highest(call.untried)
        call.untried ^= 1 << choice
        depth += 1
        space.positions[0].nodes_searched += 1
        _move(game, space.rankings, table, choice, space.line[depth])


@rule
def _value(space: Workspace, table: Table, guess: int) -> int:
    """Find the exact value by repeated null-window searches, starting from a guess (MTD(f))."""
    game = space.games[0]
    high: int = game.most_points - game.fewest_points
    low, bound = -high, guess
    while low < high:
        target = max(bound, low + 1)
        bound = _bound(space, table, target)
        low, high = (bound, high) if bound >= target else (low, bound)
    return low


@kernel
def solve_rows(space: Workspace, by_action: bool, tables: Array, rewards: Array) -> int:
    """Fill in each seat's reward or, if ``by_action``, the mover's reward after each action.

    It returns the number of rows done. That may be fewer than all: it stops after _NODES_PER_CALL nodes so that Python
    can handle Ctrl-C, and the caller calls it again with the rest.
    """
    game, position, after = space.games[0], space.positions[0], space.line[MAX_MOVES]
    position.nodes_searched = 0
    for row in range(len(tables)):
        if position.nodes_searched > _NODES_PER_CALL:
            return row
        table = tables[row]
        position.solve_number += 1
        value = int(table.maker & 1 == 0)  # the first guess, chosen so that the first search asks if the makers score
        if not by_action:
            value = _value(space, table, value)
            for seat in range(game.seats):
                rewards[row, seat] = -value if seat & 1 else value
            continue
        for action in range(game.actions):
            rewards[row, action] = np.nan
        choices, different = _choices(game, space.rankings, table)
        while choices:
            action = _move(game, space.rankings, table, lowest(choices), after)
            if has(different, lowest(choices)):
                value = _value(space, after, value)
            rewards[row, action] = -value if table.player & 1 else value
            choices &= choices - 1
    return len(tables)
