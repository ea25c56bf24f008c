"""The encoder: what a seat knows, as the bytes that `euchre_env.layout` describes.

Seats and sides are counted clockwise from the observer, who is 0.
"""

from euchre_env.engine.bitsets import bit, has, index, remove_cards, seat_after, side_of, tricks_of_side
from euchre_env.engine.deck import covered_place, dealt_cards, face_up_place
from euchre_env.engine.encode.bit_writers import (
    picks_of,
    put_bits,
    put_cards,
    put_exactly,
    put_seats,
    put_suits,
    put_two,
    put_voids,
)
from euchre_env.engine.encode.relative_suits import framed, framed_actions
from euchre_env.engine.game import BY_AUCTION, BY_FORCE, BY_UPCARD, CALL_ACE, NEVER, Game, game_of
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.scoring import winning_score
from euchre_env.engine.table import LOW_TRUMP, NO_TRUMP, UNDECIDED, Table
from euchre_env.engine.visibility import outstanding
from euchre_env.layout import CLOSE_TO_WINNING, PILES, SWAPPED
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

# Given this constant in place of a game, the compiler knows every width and offset: twice as fast.
STANDARD = game_of(Rules())


@inlined
def write_mask(game: Game, actions: int, frame: int, row: Array) -> None:
    put_exactly(row, 0, framed_actions(game, actions, frame), game.actions)


@rule
def write_observation(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    """Fill every byte of ``row``."""
    if game.standard_layout:
        write_features(STANDARD[0], game, table, seat, frame, row)
    else:
        write_features(game, game, table, seat, frame, row)


@inlined
def write_features(like: Game, game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    """`write_observation`, given any game ``like`` with the same layout.

    Each store runs on past its features, so they must be written in the order of the layout.
    """
    seat, picks = seat & 7, picks_of(frame)  # the mask tells the compiler that the seat is small
    _write_cards(like, table, seat, picks, row)
    if like.bidding == BY_FORCE or like.going_under:
        _write_packets(like, table, seat, picks, row)
    if like.covered:
        _write_piles(like, table, seat, picks, row)
    put_voids(like, row, like.at.voids, table.voids, seat, picks)
    _write_bidding(like, table, seat, frame, row)
    _write_trick(like, table, seat, frame, row)
    _write_score(like, game, table, seat, row)


@inlined
def _write_cards(game: Game, table: Table, seat: int, picks: int, row: Array) -> None:
    at, hand = game.at, table.hand[seat]
    put_two(game, row, at.hand, hand, at.outstanding, outstanding(game, table, seat), picks)
    if game.bidding == BY_UPCARD:
        discard = bit(table.discard) * (seat == table.dealer)
        put_two(game, row, at.upcard, bit(table.upcard), at.discard, discard, picks)
    started = table.in_trick > 0
    takers = (hand & game.beaten_by[index(table.trump), max(table.best_card, 0)]) * started
    put_two(game, row, at.trick, table.trick_cards[index(table.trick * started)] * started, at.takers, takers, picks)
    # With an odd number of seats or tricks, the next feature overwrites the set too many.
    for step in range(0, game.seats, 2):
        start = at.played + step * game.cards
        first, second = index(seat_after(game, seat, step)), index(seat_after(game, seat, step + 1))
        put_two(game, row, start, table.played[first], start + game.cards, table.played[second], picks)
    for trick in range(0, game.hand_size - 1, 2):
        start = at.order + trick * game.cards
        put_two(game, row, start, table.trick_cards[trick], start + game.cards, table.trick_cards[trick + 1], picks)


@rule
def _write_packets(game: Game, table: Table, seat: int, picks: int, row: Array) -> None:
    put_cards(game, row, game.at.packet, table.packet[seat], picks)
    if game.going_under:
        _write_given(game, table, seat, picks, row, game.at.given)
    if game.show_cards:
        for step in range(game.seats):
            start = game.at.shown + step * SWAPPED * game.cards
            _write_given(game, table, seat_after(game, seat, step), picks, row, start)


@inlined
def _write_given(game: Game, table: Table, giver: int, picks: int, row: Array, start: int) -> None:
    for place in range(SWAPPED):
        put_cards(game, row, start + place * game.cards, bit(table.given[giver, place]), picks)


@rule
def _write_piles(game: Game, table: Table, seat: int, picks: int, row: Array) -> None:
    at, tops, turned = game.at, 0, 0
    for step in range(game.seats):
        owner = seat_after(game, seat, step)
        put_cards(game, row, at.face_up + step * game.cards, table.hand[owner] & table.face_up, picks)
        tops |= dealt_cards(game, table, owner, PILES, 2 * PILES)
    put_cards(game, row, at.covering, tops & ~table.gone, picks)
    for pile in range(PILES):
        seen = 0
        for owner in range(game.seats):
            under = bit(table.deck[covered_place(game, owner, pile)]) * has(table.uncovered, PILES * owner + pile)
            seen, turned = seen | 1 << table.deck[face_up_place(game, owner, pile)] | under, turned | under
        put_cards(game, row, at.piles + pile * game.cards, seen, picks)
    put_cards(game, row, at.uncovered, turned, picks)


@inlined
def _write_bidding(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    at = game.at
    put_bits(row, at.phase, bit(game.phase_column[index(table.phase)]), at.dealer - at.phase)
    put_seats(game, row, at.dealer, 1 << table.dealer, seat)
    if game.bidding == BY_UPCARD:
        put_seats(game, row, at.passed_upcard, table.passed_upcard, seat)
    if game.bidding != BY_FORCE:
        put_seats(game, row, at.passed, table.passed, seat)
    if game.going_under:
        put_seats(game, row, at.went_under, table.went_under, seat)
    if game.bidding == BY_AUCTION:
        put_bits(row, at.bids, table.bids[seat], game.hand_size)
        put_bits(row, at.bids + game.hand_size, table.bids[1 - seat], game.hand_size)
    put_seats(game, row, at.maker, bit(table.maker), seat)
    put_suits(row, at.trump, 1 << table.trump, frame)
    if (at.no_trump or at.low_trump) and NO_TRUMP <= table.trump < UNDECIDED:
        row[at.low_trump if table.trump == LOW_TRUMP else at.no_trump] = 1
    if game.bidding == BY_UPCARD:
        row[at.picked_up] = table.picked_up
    row[at.alone] = table.alone
    if game.teams == CALL_ACE:
        put_suits(row, at.called_suit, bit(table.called_suit), frame)
    if game.defend_alone != NEVER:
        put_seats(game, row, at.declined, table.declined, seat)
        put_seats(game, row, at.lone_defender, bit(table.lone_defender), seat)


@inlined
def _write_trick(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    at, width = game.at, game.hand_size - 1
    put_suits(row, at.led_suit, bit(table.led_suit), frame)
    put_seats(game, row, at.leader, bit(table.leader), seat)
    put_seats(game, row, at.winner, bit(table.winner), seat)
    for step in range(game.sides):
        put_bits(row, at.tricks + step * width, (1 << tricks_of_side(game, table, _side(game, seat, step))) - 1, width)


@inlined
def _write_score(like: Game, game: Game, table: Table, seat: int, row: Array) -> None:
    at, goal = like.at, winning_score(game, table)
    put_bits(row, at.options, game.option_flags, at.close - at.options)
    for step in range(like.sides):
        needed = _as_count(goal - table.score[_side(like, seat, step)])
        put_bits(row, at.close + step * CLOSE_TO_WINNING, 1 << min(needed, 8) >> 1, CLOSE_TO_WINNING)
    for step in range(like.sides):
        side = _side(like, seat, step)
        score = table.score[side]
        row[at.points + step], row[at.needed + step] = _as_count(score), _as_count(goal - score)
        row[at.games + step] = table.games[side]
    row[at.deals_left] = _as_count(game.deals - table.hand_number)


@inlined
def _side(game: Game, observer: int, step: int) -> int:
    """The side that is ``step`` places to the observer's left."""
    return index(side_of(game, seat_after(game, observer, step)))


@inlined
def _as_count(number: int) -> int:
    return min(max(number, 0), 255)


@rule
def write_hidden_cards(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    """For critics: the cards that each seat has left, seen or not, then the cards that nobody holds."""
    buried = remove_cards(game, game.all_cards, table.gone)
    for step in range(game.seats):
        owner = seat_after(game, seat, step)
        cards = table.hand[owner]
        if game.covered or (table.trump == UNDECIDED and not table.went_under):
            cards = dealt_cards(game, table, owner, 0, game.hand_size) & ~table.gone
        buried = remove_cards(game, buried, cards)
        put_cards(game, row, step * game.cards, cards, picks_of(frame))
    put_exactly(row, game.seats * game.cards, framed(buried, frame, game.suited), game.cards)
