"""Building a `Subgame` by a depth-first walk of the public tree. Every move, legal action and score is the engine's.

The walk keeps one table for each node on its path. What is private is kept beside the table, as a list for each role
of the `PrivateState` records that fit the history. To ask the engine about one, its cards are put on the table.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from euchre_env.agents.game_tree.holdings import holdings_from, stack_deck
from euchre_env.agents.game_tree.records import (
    DEALER,
    EMPTY_SEQUENCE,
    INFOSET,
    LEAF,
    MAX_DEPTH,
    NODE,
    NON_DEALER,
    ROLES,
    TERMINAL,
    Index,
    IndexByRole,
    Subgame,
)
from euchre_env.engine.bidding import legal_calls
from euchre_env.engine.bitsets import has, remove_card
from euchre_env.engine.dealing import start_hand
from euchre_env.engine.game import Game, game_of
from euchre_env.engine.jit.decorators import Short, Small, Word, inlined, kernel, record_dtype, rule
from euchre_env.engine.jit.intrinsics import copy_record, count, lowest
from euchre_env.engine.moves import make_move
from euchre_env.engine.play import legal_cards
from euchre_env.engine.scoring import hand_reward
from euchre_env.engine.table import DISCARD, HIDDEN, MAX_TRICKS, NONE, OVER, PLAY, TABLE, Table
from euchre_env.engine.visibility import outstanding
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array


class PrivateState:
    """What one player may know at a node, beyond its public history."""

    hand: Word
    legal: Word  # set only for the mover
    sequence: Index  # the one that leads here
    first: Index  # the sequence of the lowest legal action; set only if there is a choice
    holding: Short
    discard: Small


class PathStep:
    """A node on the walk's path."""

    untried: Word  # the actions whose children are still to be visited
    node: Index
    states: IndexByRole  # how many private states each role has


class WalkTotals:
    """How many records of each kind the walk has made."""

    nodes: Index
    terminals: Index
    payoffs: Index
    infosets: IndexByRole
    leaves: IndexByRole
    sequences: IndexByRole
    # The payoffs made since the last call, by the dealer's tricks and the last trick's leader. NONE if there is none.
    payoff_of: Annotated[Array, np.int32, MAX_TRICKS, 2]


class Walk(NamedTuple):
    """The walk's working memory. The first three are indexed by depth."""

    tables: Array
    steps: Array
    states: Array  # then by role and number
    spare: Array  # one table on which to try moves
    totals: Array  # one record


def build_subgame(rules: Rules, upcard: int, pack: Sequence[int]) -> Subgame:
    """Build the game in which ``upcard``, which may be NONE, is turned up and the hands are dealt from ``pack``."""
    games, (holdings, ways) = game_of(rules), holdings_from(rules, pack)
    faces, most_states = int(games[0]["faces"]), len(holdings) * (rules.hand_size + 1)  # one for each discard
    walk = Walk(
        np.zeros(MAX_DEPTH, TABLE),
        np.zeros(MAX_DEPTH, record_dtype(PathStep)),
        np.zeros((MAX_DEPTH, 2, most_states), record_dtype(PrivateState)),
        np.zeros(1, TABLE),
        np.zeros(1, record_dtype(WalkTotals)),
    )
    # Compiled code cannot allocate, so a first walk with room for just one record of each kind counts them.
    for _ in range(2):
        totals = walk.totals[0]
        subgame = Subgame(
            upcard,
            holdings,
            ways,
            int(ways.sum()),
            np.zeros(totals["nodes"] or 1, NODE),
            np.zeros(totals["terminals"] or 1, TERMINAL),
            np.zeros((totals["payoffs"] or 1, 2, faces, faces)),
            (np.zeros(totals["infosets"][0] or 1, INFOSET), np.zeros(totals["infosets"][1] or 1, INFOSET)),
            (np.zeros(totals["leaves"][0] or 1, LEAF), np.zeros(totals["leaves"][1] or 1, LEAF)),
            (int(totals["sequences"][0]), int(totals["sequences"][1])),
        )
        walk.totals.fill(0)
        _walk_tree(games, walk, subgame)
    return subgame


@inlined
def legal_actions(game: Game, table: Table) -> int:
    """The legal actions of the player to move, worked out afresh from the cards on the table."""
    return legal_cards(game, table) if table.phase == PLAY else legal_calls(game, table)


@inlined
def _slot(records: Array, number: int) -> int:
    """Where to write the record with this number. In the walk that only counts, all go to the same place."""
    return min(number, len(records) - 1)


@kernel
def _walk_tree(games: Array, walk: Walk, subgame: Subgame) -> None:
    game, depth = games[0], 0
    _deal(game, walk, subgame)
    _add_node(game, walk, subgame, depth)
    while depth >= 0:
        step = walk.steps[depth]
        if not step.untried:
            subgame.nodes[_slot(subgame.nodes, step.node)].after = walk.totals[0].nodes
            depth -= 1
            continue
        # The discard is face down, so all its actions lead to the same child.
        actions = step.untried if walk.tables[depth].phase == DISCARD else 1 << lowest(step.untried)
        step.untried ^= actions
        if not _descend(game, walk, subgame, depth, actions):
            continue
        child = walk.tables[depth + 1]
        if child.phase == OVER or child.trick == game.hand_size - 1:
            _add_terminal(game, walk, subgame, depth + 1)
        else:
            depth += 1
            _add_node(game, walk, subgame, depth)


@rule
def _deal(game: Game, walk: Walk, subgame: Subgame) -> None:
    """Set up the root, where each role has a private state for every holding."""
    table = walk.tables[0]
    for role in ROLES:
        walk.totals[0].sequences[role] = EMPTY_SEQUENCE + 1
        walk.steps[0].states[role] = len(subgame.holdings)
        for holding in range(len(subgame.holdings)):
            stack_deck(game, table, subgame.holdings[holding], subgame.upcard, 0)
            start_hand(game, table, DEALER)
            state = walk.states[0, role, holding]
            state.hand, state.sequence, state.holding, state.discard = table.hand[role], EMPTY_SEQUENCE, holding, NONE


@rule
def _add_node(game: Game, walk: Walk, subgame: Subgame, depth: int) -> None:
    """Record the node at the end of the path, find the mover's legal actions, and record the information sets."""
    table, step, totals = walk.tables[depth], walk.steps[depth], walk.totals[0]
    mover = table.player
    states, infosets = walk.states[depth, mover], subgame.infosets[mover]
    node = subgame.nodes[_slot(subgame.nodes, totals.nodes)]
    step.node, step.untried = totals.nodes, 0
    totals.nodes += 1
    node.mover, node.moves, node.start = mover, table.moves, totals.infosets[mover]
    for move in range(table.moves):
        node.history[move] = table.action[move]
    if table.discard != NONE:
        node.history[table.discard_move] = HIDDEN

    for number in range(step.states[mover]):
        state = states[number]
        table.hand[mover] = state.hand
        state.legal = legal_actions(game, table)
        step.untried |= state.legal
        if count(state.legal) == 1:
            continue
        if number > 0 and _look_alike(subgame.holdings, state, states[number - 1]):
            state.first = states[number - 1].first
            continue
        infoset = infosets[_slot(infosets, totals.infosets[mover])]
        infoset.parent, infoset.holding, infoset.discard = state.sequence, state.holding, state.discard
        infoset.first = state.first = totals.sequences[mover]
        infoset.actions = count(state.legal)
        totals.sequences[mover] += infoset.actions
        totals.infosets[mover] += 1
    node.stop = totals.infosets[mover]


@inlined
def _look_alike(holdings: Array, one: PrivateState, other: PrivateState) -> bool:
    """Whether a player cannot tell two states apart, as when trump must be named before all the cards are seen."""
    if one.hand != other.hand or one.discard != other.discard:
        return False
    return bool(holdings[one.holding].packet == holdings[other.holding].packet)


@rule
def _descend(game: Game, walk: Walk, subgame: Subgame, depth: int, actions: int) -> bool:
    """Set up the child to which a set of actions leads, one step further on the path. Return whether it can occur."""
    table, child = walk.tables[depth], walk.tables[depth + 1]
    copy_record(child, table)
    make_move(game, child, lowest(actions))
    if table.phase != PLAY:
        walk.totals[0].payoff_of[:] = NONE
    _carry_mover(game, walk, subgame, depth, actions)
    _carry_opponent(game, walk, subgame, depth, lowest(actions))
    sizes = walk.steps[depth + 1].states
    return bool(sizes[NON_DEALER] > 0 and sizes[DEALER] > 0)


@inlined
def _carry_mover(game: Game, walk: Walk, subgame: Subgame, depth: int, actions: int) -> None:
    """Give the child a state for each of the mover's states, and each of the actions that is legal in it."""
    table, carried = walk.tables[depth], 0
    mover = table.player
    for number in range(walk.steps[depth].states[mover]):
        state = walk.states[depth, mover, number]
        remaining = state.legal & actions
        while remaining:
            action = lowest(remaining)
            remaining ^= 1 << action
            moved = walk.states[depth + 1, mover, carried]
            carried += 1
            copy_record(moved, state)
            if count(state.legal) > 1:
                moved.sequence = state.first + count(state.legal & (1 << action) - 1)
            if table.phase == PLAY:
                moved.hand = remove_card(game, state.hand, action)
            else:
                moved.hand = _hand_after_call(game, table, walk.spare[0], subgame, state, mover, action)
            if table.phase == DISCARD:
                moved.discard = action
    walk.steps[depth + 1].states[mover] = carried


@inlined
def _carry_opponent(game: Game, walk: Walk, subgame: Subgame, depth: int, action: int) -> None:
    """Give the child the states of the player who is not moving, less those that rule out the card played."""
    table, spare, carried = walk.tables[depth], walk.spare[0], 0
    opponent = 1 - table.player
    copy_record(spare, table)
    for number in range(walk.steps[depth].states[opponent]):
        state, waited = walk.states[depth, opponent, number], walk.states[depth + 1, opponent, carried]
        copy_record(waited, state)
        if table.phase == PLAY:
            spare.hand[opponent], spare.discard = state.hand, state.discard
            carried += has(outstanding(game, spare, opponent), action)
        else:
            waited.hand = _hand_after_call(game, table, spare, subgame, state, opponent, action)
            carried += 1
    walk.steps[depth + 1].states[opponent] = carried


@rule
def _hand_after_call(
    game: Game, table: Table, spare: Table, subgame: Subgame, state: PrivateState, role: int, action: int
) -> int:
    """A role's hand after a call or the discard, by either player. Making trump can add cards to it."""
    copy_record(spare, table)
    stack_deck(game, spare, subgame.holdings[state.holding], subgame.upcard, 0)
    spare.hand[role] = state.hand
    make_move(game, spare, action)
    return spare.hand[role]


@rule
def _add_terminal(game: Game, walk: Walk, subgame: Subgame, depth: int) -> None:
    """Record the terminal at the end of the path, with a leaf for each private state."""
    table, totals = walk.tables[depth], walk.totals[0]
    terminal = subgame.terminals[_slot(subgame.terminals, totals.terminals)]
    totals.terminals += 1
    for role in ROLES:
        leaves = subgame.leaves[role]
        for number in range(walk.steps[depth].states[role]):
            state, leaf = walk.states[depth, role, number], leaves[_slot(leaves, totals.leaves[role] + number)]
            leaf.sequence, leaf.holding, leaf.card = state.sequence, state.holding, lowest(state.hand)
        totals.leaves[role] += walk.steps[depth].states[role]
        terminal.stop[role] = totals.leaves[role]

    # A hand's score depends on the calls and on the number of tricks, so many terminals share their payoffs.
    alike = (table.tricks[DEALER], table.player)
    if totals.payoff_of[alike] == NONE:
        _play_last_trick(game, table, walk.spare[0], subgame.payoffs[_slot(subgame.payoffs, totals.payoffs)])
        totals.payoff_of[alike] = totals.payoffs
        totals.payoffs += 1
    terminal.payoff = totals.payoff_of[alike]


@rule
def _play_last_trick(game: Game, table: Table, spare: Table, payoffs: Array) -> None:
    """Finish the hand with every pair of last cards, and write both rewards to ``payoffs``."""
    for non_dealers in range(game.faces):
        for dealers in range(game.faces):
            copy_record(spare, table)
            spare.hand[NON_DEALER], spare.hand[DEALER] = 1 << non_dealers, 1 << dealers
            while spare.phase != OVER:
                make_move(game, spare, lowest(spare.hand[spare.player]))
            payoffs[NON_DEALER, dealers, non_dealers] = hand_reward(game, spare, NON_DEALER)
            payoffs[DEALER, non_dealers, dealers] = hand_reward(game, spare, DEALER)
