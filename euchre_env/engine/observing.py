"""The encoder: what a seat knows, as the bytes that `euchre_env.layout` describes.

Seats and sides are counted clockwise from the observer, who is 0.
"""

import numpy as np

from euchre_env.engine.compiled import Array, inlined, rule
from euchre_env.engine.deck import covered_place, dealt_cards, face_up_place
from euchre_env.engine.frames import EVERY_BIT, framed, framed_actions
from euchre_env.engine.game import BY_AUCTION, BY_FORCE, BY_UPCARD, CALL_ACE, NEVER, Game, game_of
from euchre_env.engine.knowledge import outstanding
from euchre_env.engine.machine import store_word
from euchre_env.engine.scoring import points_needed
from euchre_env.engine.sets import bit, has, remove_cards, seat_after, side_of, tricks_of
from euchre_env.engine.table import LOW_TRUMP, NO_TRUMP, UNDECIDED, Table
from euchre_env.layout import CLOSE_TO_WINNING, PILES, SWAPPED
from euchre_env.rules import Rules

_STANDARD = game_of(Rules())
_CLOSE = (1 << CLOSE_TO_WINNING) - 1

# For each set of eight bits, the word that has them one to a byte.
_SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.int64)


@inlined
def _put_eight(row: Array, start: int, bits: int) -> None:
    store_word(row, start, _SPREAD[bits & 255])


@inlined
def _put_sixteen(row: Array, start: int, bits: int) -> None:
    _put_eight(row, start, bits)
    _put_eight(row, start + 8, bits >> 8)


@inlined
def _put_wide(row: Array, start: int, bits: int, width: int) -> None:
    """Write exactly ``width`` bits, at least 16. The last store may overlap the one before it."""
    _put_sixteen(row, start, bits)
    for done in range(16, 56, 8):
        if width <= done + 8:
            break
        _put_eight(row, start + done, bits >> done)
    _put_eight(row, start + width - 8, bits >> (width - 8))


@inlined
def _put_cards(game: Game, row: Array, start: int, cards: int, frame: int) -> None:
    _put_wide(row, start, framed(cards, frame, game.suited), game.cards)


@inlined
def _put_faces(game: Game, row: Array, start: int, cards: int, frame: int) -> None:
    _put_wide(row, start, framed(cards, frame, game.suited), game.faces)


@inlined
def _put_suits(row: Array, start: int, suits: int, frame: int) -> None:
    _put_eight(row, start, framed(suits, frame, EVERY_BIT))


@inlined
def _put_seats(game: Game, row: Array, start: int, seats: int, observer: int) -> None:
    _put_eight(row, start, (seats | seats << game.seats) >> observer & ((1 << game.seats) - 1))


@inlined
def write_mask(game: Game, actions: int, frame: int, row: Array) -> None:
    _put_wide(row, 0, framed_actions(game, actions, frame), game.actions)


@rule
def write_observation(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    """Fill every byte of ``row``.

    A narrow feature is written as whole words that zero the bytes after it, so the features
    must be written in the order of the layout.
    """
    if game.standard_layout and frame == 0:
        # The same code, but the compiler now knows every width and offset: twice as fast.
        _write_hand(_STANDARD[0], table, seat, 0, row)
    else:
        _write_hand(game, table, seat, frame, row)
    _write_score(game, table, seat, row)


@inlined
def _write_hand(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    _write_cards(game, table, seat, frame, row)
    if game.bidding == BY_FORCE or game.going_under:
        _write_packets(game, table, seat, frame, row)
    if game.covered:
        _write_piles(game, table, seat, frame, row)
    _write_bidding(game, table, seat, frame, row)
    _write_trick(game, table, seat, frame, row)


@inlined
def _write_cards(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    at, hand = game.at, table.hand[seat]
    _put_cards(game, row, at.hand, hand, frame)
    _put_cards(game, row, at.outstanding, outstanding(game, table, seat), frame)
    if game.bidding == BY_UPCARD:
        _put_faces(game, row, at.upcard, bit(table.upcard), frame)
        _put_faces(game, row, at.discard, bit(table.discard) * (seat == table.dealer), frame)
    started = table.in_trick > 0
    _put_cards(game, row, at.trick, table.trick_cards[table.trick * started] * started, frame)
    _put_faces(game, row, at.takers, (hand & game.beaten_by[table.trump, table.best_card]) * started, frame)
    for step in range(game.seats):
        _put_cards(game, row, at.played + step * game.cards, table.played[seat_after(game, seat, step)], frame)
    for trick in range(game.hand_size - 1):
        _put_cards(game, row, at.order + trick * game.cards, table.trick_cards[trick], frame)


@rule
def _write_packets(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    _put_cards(game, row, game.at.packet, table.packet[seat], frame)
    if game.going_under:
        _write_given(game, table, seat, frame, row, game.at.given)
    if game.show_cards:
        for step in range(game.seats):
            start = game.at.shown + step * SWAPPED * game.cards
            _write_given(game, table, seat_after(game, seat, step), frame, row, start)


@inlined
def _write_given(game: Game, table: Table, giver: int, frame: int, row: Array, start: int) -> None:
    for place in range(SWAPPED):
        _put_cards(game, row, start + place * game.cards, bit(table.given[giver, place]), frame)


@rule
def _write_piles(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    at, tops, turned = game.at, 0, 0
    for step in range(game.seats):
        face_up = table.hand[seat_after(game, seat, step)] & table.face_up
        _put_cards(game, row, at.face_up + step * game.cards, face_up, frame)
    for pile in range(PILES):
        seen = 0
        for owner in range(game.seats):
            top = 1 << table.deck[face_up_place(game, owner, pile)]
            under = bit(table.deck[covered_place(game, owner, pile)]) * has(table.uncovered, PILES * owner + pile)
            seen, tops, turned = seen | top | under, tops | top, turned | under
        _put_cards(game, row, at.piles + pile * game.cards, seen, frame)
    _put_cards(game, row, at.covering, tops & ~table.gone, frame)
    _put_cards(game, row, at.uncovered, turned, frame)


@inlined
def _write_bidding(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    at, width = game.at, 4 * game.seats
    voids = (table.voids | table.voids << width) >> 4 * seat & ((1 << width) - 1)
    _put_wide(row, at.voids, framed(voids, frame, EVERY_BIT), max(width, 16))
    _put_sixteen(row, at.phase, bit(game.phase_column[table.phase]))
    _put_seats(game, row, at.dealer, 1 << table.dealer, seat)
    if game.bidding == BY_UPCARD:
        _put_seats(game, row, at.passed_upcard, table.passed_upcard, seat)
    if game.bidding != BY_FORCE:
        _put_seats(game, row, at.passed, table.passed, seat)
    if game.going_under:
        _put_seats(game, row, at.went_under, table.went_under, seat)
    if game.bidding == BY_AUCTION:
        _put_sixteen(row, at.bids, table.bids[seat])
        _put_sixteen(row, at.bids + game.hand_size, table.bids[1 - seat])
    _put_seats(game, row, at.maker, bit(table.maker), seat)
    _put_suits(row, at.trump, 1 << table.trump & 15, frame)
    if NO_TRUMP <= table.trump < UNDECIDED:
        row[at.low_trump if table.trump == LOW_TRUMP else at.no_trump] = 1
    if game.bidding == BY_UPCARD:
        row[at.picked_up] = table.picked_up
    row[at.alone] = table.alone
    if game.teams == CALL_ACE:
        _put_suits(row, at.called_suit, bit(table.called_suit), frame)
    if game.defend_alone != NEVER:
        _put_seats(game, row, at.declined, table.declined, seat)
        _put_seats(game, row, at.lone_defender, bit(table.lone_defender), seat)


@inlined
def _write_trick(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    at = game.at
    _put_suits(row, at.led_suit, bit(table.led_suit), frame)
    _put_seats(game, row, at.leader, bit(table.leader), seat)
    _put_seats(game, row, at.winner, bit(table.winner), seat)
    for step in range(game.sides):
        tricks = tricks_of(game, table, game.side_seats[seat_after(game, seat, step)])
        _put_sixteen(row, at.tricks + step * (game.hand_size - 1), (1 << tricks) - 1)


@inlined
def _write_score(game: Game, table: Table, seat: int, row: Array) -> None:
    at = game.at
    _put_sixteen(row, at.options, game.option_flags)
    for step in range(game.sides):
        needed = points_needed(game, table, side_of(game, seat_after(game, seat, step)))
        _put_eight(row, at.close + step * CLOSE_TO_WINNING, bit(min(needed - 1, 8)) & _CLOSE)
    for step in range(game.sides):
        side = side_of(game, seat_after(game, seat, step))
        row[at.needed + step] = _as_count(points_needed(game, table, side))
        row[at.points + step] = _as_count(table.score[side])
        row[at.games + step] = table.games[side]
    row[at.deals_left] = _as_count(game.deals - table.hand_number)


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
        _put_cards(game, row, step * game.cards, cards, frame)
    _put_cards(game, row, game.seats * game.cards, buried, frame)
