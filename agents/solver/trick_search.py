"""The search of the card play, which decides whether side 0 can force a number of tricks that is in its goal.

No pruning here assumes that more tricks are better, so a goal may be any set of trick counts (see transposition.py)
and not only a threshold such as "three or more".
"""

from euchre_env.agents.solver.card_numbers import Ranking, distinct, renumber, with_twins
from euchre_env.agents.solver.move_ordering import likely_follow, likely_lead
from euchre_env.agents.solver.position import Index, RootPosition, playable, set_up_root
from euchre_env.agents.solver.transposition import UNRESOLVED, entry_for, recall, remember
from euchre_env.engine.bitsets import bit, has
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import Flag, Short, Small, Word, inlined, record_dtype, rule
from euchre_env.engine.jit.intrinsics import count, highest, lowest
from euchre_env.engine.play import suit_to_play
from euchre_env.engine.table import NONE, Table
from euchre_env.util.types import Array

_MIN_CARDS_TO_STORE = 8  # a position with fewer cards is faster to search than to look up


class Node:
    """A level of the search stack: a position that has untried cards, or whose result is still to be stored."""

    untried: Word
    live: Word  # the cards not yet played
    covered: Word
    suit: Word  # the slots of the suit to follow
    goal: Short
    tricks: Small  # still to be played, including this one
    waiting: Small  # seats that have yet to play to this trick
    seat: Index
    best: Index  # the slot of the card that is winning this trick
    winner: Index
    remembered: Flag  # whether its result goes in the transposition table


NODE = record_dtype(Node)


@inlined
def _certain_winner(
    game: Game, ranking: Ranking, position: RootPosition, live: int, leader: int, tricks: int, goal: int
) -> int:
    """The side that wins however the cards are played, or UNRESOLVED.

    It counts sure tricks: each trump in one hand that is higher than all of the other side's must take a trick.
    """
    trumps = live & ranking.trumps
    if tricks == 1:  # in the last trick the suit led is known, and its cards act as low trumps
        trumps |= live & ranking.suit[lowest(position.hand[leader] & live)]
    side = int(position.side[1] & trumps > position.side[0] & trumps)
    top = trumps & -(1 << highest(with_twins(ranking, position.side[1 - side] & trumps)) + 1)
    sure = max(count(position.hand[side] & top), count(position.hand[side + 2] & top))
    if game.seats > 4:
        sure = max(sure, count(position.hand[side + 4] & top))
    possible = ((2 << tricks - sure) - 1) << (0 if side else sure)
    if goal & possible == possible:
        return 0
    return UNRESOLVED if goal & possible else 1


@rule
def can_reach(
    game: Game, ranking: Ranking, table: Table, goal: int, position: RootPosition, nodes: Array, transpositions: Array
) -> bool:
    """Whether side 0 can force ``goal`` from a table at which only cards remain to be played."""
    set_up_root(game, ranking, table, position)
    live, covered = position.side[0] | position.side[1], position.covered
    active, trump, seat, winner = int(table.active), int(table.trump), max(table.player, 0), max(table.winner, 0)
    all_tricks = tricks = game.hand_size - table.trick
    waiting = active - table.in_trick
    best = lowest(renumber(ranking, bit(table.best_card), live))
    suit = 0
    if suit_to_play(game, table) != NONE:
        suit = ranking.suit[lowest(ranking.slot[lowest(game.suit_cards[trump, suit_to_play(game, table)])])]
    depth = work = 0

    while True:
        winning_side, remembered = UNRESOLVED, False
        if waiting == active:
            winning_side = _certain_winner(game, ranking, position, live, seat, tricks, goal)
            # The root is stored however small it is, since many auctions lead to the same contract.
            if winning_side == UNRESOLVED and (tricks * active >= _MIN_CARDS_TO_STORE or tricks == all_tricks):
                winning_side, remembered = recall(entry_for(transpositions, position, live, trump, seat), goal), True

        if winning_side == UNRESOLVED:
            card = untried = playable(position.hand[seat] & live & ~covered, suit)
            if untried & (untried - 1):
                dividers = live & ~untried | (0 if waiting == active else 1 << best)
                card = untried = distinct(ranking, untried, dividers, position.covering)
        else:
            # Backtrack to the latest node at which the losing side has an untried card.
            while True:
                if depth == 0:
                    position.nodes_searched += work
                    return winning_side == 0
                depth -= 1
                node = nodes[depth]
                if node.untried and node.seat & 1 != winning_side:
                    break
                if node.remembered:
                    remember(entry_for(transpositions, position, node.live, trump, node.seat), node.goal, winning_side)
            card = untried = node.untried
            live, covered, suit, goal, tricks = node.live, node.covered, node.suit, node.goal, node.tricks
            waiting, seat, best, winner, remembered = node.waiting, node.seat, node.best, node.winner, node.remembered

        if untried & (untried - 1):
            if waiting == active:
                card = likely_lead(ranking, position, live & ~covered, seat, untried)
            else:
                card = likely_follow(ranking, position, live & ~covered, seat, untried, suit, best, winner, waiting - 1)
        if untried != card or remembered:
            node = nodes[depth]
            node.untried = untried ^ card
            node.live, node.covered, node.suit, node.goal, node.tricks = live, covered, suit, goal, tricks
            node.waiting, node.seat, node.best, node.winner, node.remembered = waiting, seat, best, winner, remembered
            depth += 1

        work += 1
        slot = lowest(card)
        live ^= card
        if card & position.covering:
            covered ^= position.beneath[slot]
        if waiting == active:
            suit, best, winner = ranking.suit[slot], slot, seat
        elif has(ranking.beaten_by[best], slot):
            best, winner = slot, seat
        waiting -= 1
        seat = position.next_seat[seat]
        if waiting == 0:
            tricks -= 1
            goal = goal >> (~winner & 1) & ((2 << tricks) - 1)
            seat, suit, waiting = winner, 0, active
