"""The search of the card play. It answers one question: can side 0 force a number of tricks that is in its goal?

Every cut holds however the cards are played, so a goal may be any set of numbers and not only "three or more".
"""

from euchre_env.agents.solver.card_numbers import Ranking, distinct, renumber, with_twins
from euchre_env.agents.solver.move_ordering import likely_follow, likely_lead
from euchre_env.agents.solver.position import Index, Position, lay_out, playable
from euchre_env.agents.solver.transposition import OPEN, entry_for, recall, remember
from euchre_env.engine.bitsets import bit, has
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import Flag, Short, Small, Word, inlined, record_dtype, rule
from euchre_env.engine.jit.intrinsics import count, highest, lowest
from euchre_env.engine.play import suit_to_play
from euchre_env.engine.table import NONE, Table
from euchre_env.util.types import Array

_FEWEST_REMEMBERED = 8  # cards: a smaller position is searched faster than it is looked up


class Node:
    """A position to come back to, because it has untried cards or its result is to be remembered."""

    untried: Word
    live: Word  # the cards not yet played
    covered: Word
    suit: Word  # to be followed
    goal: Short
    tricks: Small  # still to be won, with this one
    waiting: Small  # seats that have yet to play to this trick
    seat: Index
    best: Index  # the slot of the card that is winning it
    winner: Index
    remembered: Flag


NODE = record_dtype(Node)


@inlined
def _settled(game: Game, ranking: Ranking, position: Position, live: int, leader: int, tricks: int, goal: int) -> int:
    """The side that wins whatever is played, or OPEN. A trump above all of the other side's takes a trick."""
    trumps = live & ranking.trumps
    if tricks == 1:  # the suit of the leader's last card is as good as low trumps
        trumps |= live & ranking.suit[lowest(position.hand[leader] & live)]
    side = int(position.side[1] & trumps > position.side[0] & trumps)
    top = trumps & -(1 << highest(with_twins(ranking, position.side[1 - side] & trumps)) + 1)
    sure = max(count(position.hand[side] & top), count(position.hand[side + 2] & top))
    if game.seats > 4:
        sure = max(sure, count(position.hand[side + 4] & top))
    possible = ((2 << tricks - sure) - 1) << (0 if side else sure)
    if goal & possible == possible:
        return 0
    return OPEN if goal & possible else 1


@rule
def can_reach(
    game: Game, ranking: Ranking, table: Table, goal: int, position: Position, nodes: Array, memory: Array
) -> bool:
    """Whether side 0 can force ``goal`` from a table at which only cards remain to be played."""
    lay_out(game, ranking, table, position)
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
        victor, remembered = OPEN, False
        if waiting == active:
            victor = _settled(game, ranking, position, live, seat, tricks, goal)
            # The first position too, since many auctions lead to the same contract.
            if victor == OPEN and (tricks * active >= _FEWEST_REMEMBERED or tricks == all_tricks):
                victor, remembered = recall(entry_for(memory, position, live, trump, seat), goal), True

        if victor == OPEN:
            card = untried = playable(position.hand[seat] & live & ~covered, suit)
            if untried & (untried - 1):
                dividers = live & ~untried | (0 if waiting == active else 1 << best)
                card = untried = distinct(ranking, untried, dividers, position.covering)
        else:
            # Back up to the last choice of the side that lost.
            while True:
                if depth == 0:
                    position.work += work
                    return victor == 0
                depth -= 1
                node = nodes[depth]
                if node.untried and node.seat & 1 != victor:
                    break
                if node.remembered:
                    remember(entry_for(memory, position, node.live, trump, node.seat), node.goal, victor)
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
