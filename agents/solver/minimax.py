"""The value of any table with open hands. The engine makes the moves until only card play remains.

Values are side 0's reward for the hand, a whole number; side 1's is its negative.
"""

from typing import NamedTuple

import numpy as np

from euchre_env.agents.solver.card_numbers import distinct_choices, rankings_of
from euchre_env.agents.solver.position import POSITION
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

_BEYOND = 1000  # more than any reward
_MOST_MEMORY_BITS = 18  # 12 MB a thread
_WORK_A_CALL = 2_000_000  # nodes, or a few hundredths of a second


class Call:
    """A decision before the card play that is being searched."""

    untried: Word  # slots if its actions are cards, and otherwise actions
    bound: Word  # the best for its mover so far


CALL = record_dtype(Call)


class Workspace(NamedTuple):
    """The tables and scratch arrays that one thread solves with."""

    games: Array
    rankings: Array
    positions: Array
    nodes: Array
    memory: Array
    calls: Array
    line: Array  # a table for each of `calls`, and one for the action being valued


def workspace(rules: Rules) -> Workspace:
    # The memory grows with the cards in play, so that a short game's stays in the processor's cache.
    entries = 1 << min(rules.seats * rules.hand_size // 4 + rules.hand_size, _MOST_MEMORY_BITS)
    return Workspace(
        game_of(rules),
        rankings_of(rules),
        np.zeros(1, POSITION),
        np.empty(MAX_CARDS, NODE),
        np.zeros(entries, ENTRY),
        np.empty(MAX_MOVES, CALL),
        np.empty(MAX_MOVES + 1, TABLE),
    )


@inlined
def _only_cards_remain(table: Table) -> bool:
    return table.phase == PLAY and table.pending == 0


@rule
def _choices(game: Game, rankings: Array, table: Table) -> tuple[int, int]:
    """The mover's choices, and those that differ from the one before. Cards to play or discard come as slots."""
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
    """Make one of `_choices` on a copy of the table. Returns its action."""
    action: int = rankings[table.trump].card[choice] if _chooses_card(table) else choice
    copy_record(after, table)
    make_move(game, after, action)
    return action


@inlined
def _play_bound(space: Workspace, table: Table, target: int) -> int:
    """`_bound`, where only cards remain or the hand is over."""
    game = space.games[0]
    if table.phase == OVER:
        return int(hand_reward(game, table, 0))
    won = tricks_of(game, table, game.side_seats[0])
    goal, at_least, at_most = 0, _BEYOND, -_BEYOND
    for more in range(game.hand_size - table.trick + 1):
        by_makers = game.hand_size - won - more if table.maker & 1 else won + more
        made, defended = contract_points(game, table, by_makers, table.alone)
        reward = defended - made if table.maker & 1 else made - defended
        if reward >= target:
            goal, at_least = goal | 1 << more, min(at_least, reward)
        else:
            at_most = max(at_most, reward)
    if goal == 0 or at_most == -_BEYOND:
        return at_least if goal else at_most
    reached = can_reach(game, space.rankings[table.trump], table, goal, space.positions[0], space.nodes, space.memory)
    return at_least if reached else at_most


@rule
def _bound(space: Workspace, root: Table, target: int) -> int:
    """A null-window search: a lower bound on the value if that is ``target`` or more, and else an upper bound."""
    game, depth = space.games[0], 0
    while True:
        table = space.line[depth] if depth else root
        if table.phase == OVER or _only_cards_remain(table):
            bound = _play_bound(space, table, target)
            while True:
                if depth == 0:
                    return bound
                depth -= 1
                table, call = space.line[depth] if depth else root, space.calls[depth]
                bound = call.bound = min(call.bound, bound) if table.player & 1 else max(call.bound, bound)
                if call.untried and (bound >= target) == table.player & 1:
                    break
        else:
            call = space.calls[depth]
            call.untried = _choices(game, space.rankings, table)[1]
            call.bound = _BEYOND if table.player & 1 else -_BEYOND
        # Low cards go first. Passing goes after every call, since it leaves the most to search.
        choice = lowest(call.untried) if _chooses_card(table) else highest(call.untried)
        call.untried ^= 1 << choice
        depth += 1
        space.positions[0].work += 1
        _move(game, space.rankings, table, choice, space.line[depth])


@rule
def _value(space: Workspace, table: Table, guess: int) -> int:
    """Close in on the value from a guess (MTD(f))."""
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
    """Fill in the reward of each seat, or the mover's for each action. Returns how many rows it has done.

    It stops early when it has worked for a while, so that Python can notice Ctrl-C.
    """
    game, position, after = space.games[0], space.positions[0], space.line[MAX_MOVES]
    position.work = 0
    for row in range(len(tables)):
        if position.work > _WORK_A_CALL:
            return row
        table = tables[row]
        position.solve += 1
        value = int(table.maker & 1 == 0)  # the first question is whether the makers score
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
