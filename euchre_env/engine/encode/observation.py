"""The encoder: it writes what a seat knows as an observation, a row of bytes that `euchre_env.layout` describes.

``game.at`` holds the offset of each feature in the row. Seats and sides are counted clockwise from the observer,
``seat``, who is 0. Suits are shown in a ``frame`` (see `relative_suits`), and frame 0 shows the true suits.

The functions of `bit_writers` overwrite some bytes after the feature that they write, so **the features must be
written in the order of the layout**. Multiplying a set by a condition empties it when the condition is false, with no
branch.
"""

from euchre_env.engine.bitsets import bit, has, index, remove_cards, seat_after, side_of, tricks_of_side
from euchre_env.engine.deck import covered_place, dealt_cards, face_up_place
from euchre_env.engine.encode.bit_writers import (
    bit_order_of,
    put_bits,
    put_cards,
    put_exactly,
    put_seats,
    put_suits,
    put_two_sets,
    put_voids,
)
from euchre_env.engine.encode.relative_suits import relabel_actions, relabel_suits
from euchre_env.engine.game import BY_AUCTION, BY_FORCE, BY_UPCARD, CALL_ACE, NEVER, Game, game_of
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.scoring import winning_score
from euchre_env.engine.table import LOW_TRUMP, NO_TRUMP, UNDECIDED, Table
from euchre_env.engine.visibility import outstanding
from euchre_env.layout import CLOSE_TO_WINNING, PILES, SWAPPED
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

# Numba compiles a global array in as a constant. With `STANDARD[0]` as the `layout_game`, the compiler knows every
# width and offset, so it can unroll the loops and drop the absent features. That makes the encoder twice as fast.
STANDARD = game_of(Rules())


@inlined
def write_mask(game: Game, actions: int, frame: int, row: Array) -> None:
    """Fill ``row`` with the action mask: 1 for each action in the bit set ``actions``, as ``frame`` shows it."""
    put_exactly(row, 0, relabel_actions(game, actions, frame), game.actions)


@rule
def write_observation(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    """Fill every byte of ``row`` with the observation of ``seat``."""
    if game.standard_layout:
        write_features(STANDARD[0], game, table, seat, frame, row)
    else:
        write_features(game, game, table, seat, frame, row)


@inlined
def write_features(layout_game: Game, game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    """Do the work of `write_observation`, with the widths and offsets taken from ``layout_game``.

    ``layout_game`` is any game with the same layout as ``game``: the constant ``STANDARD[0]`` where that fits, and
    otherwise ``game`` itself. What can differ between games with one layout, such as the target score, is read from
    ``game``.
    """
    # `& 7` changes no seat. It tells the compiler the range, which spares the tests for a negative index.
    seat, bit_order = seat & 7, bit_order_of(frame)
    _write_cards(layout_game, table, seat, bit_order, row)
    if layout_game.bidding == BY_FORCE or layout_game.going_under:
        _write_packets(layout_game, table, seat, bit_order, row)
    if layout_game.covered:
        _write_piles(layout_game, table, seat, bit_order, row)
    put_voids(layout_game, row, layout_game.at.voids, table.voids, seat, bit_order)
    _write_bidding(layout_game, table, seat, frame, row)
    _write_trick(layout_game, table, seat, frame, row)
    _write_score(layout_game, game, table, seat, row)


@inlined
def _write_cards(game: Game, table: Table, seat: int, bit_order: int, row: Array) -> None:
    """Write the sets of cards that most games have: the features from ``hand`` to ``order``."""
    at, hand = game.at, table.hand[seat]
    put_two_sets(game, row, at.hand, hand, at.outstanding, outstanding(game, table, seat), bit_order)
    if game.bidding == BY_UPCARD:
        discard = bit(table.discard) * (seat == table.dealer)
        put_two_sets(game, row, at.upcard, bit(table.upcard), at.discard, discard, bit_order)
    # Between tricks, `trick` and `takers` are empty. The indices are then forced to 0, to keep them in bounds.
    started = table.in_trick > 0
    takers = (hand & game.beaten_by[index(table.trump), max(table.best_card, 0)]) * started
    put_two_sets(
        game, row, at.trick, table.trick_cards[index(table.trick * started)] * started, at.takers, takers, bit_order
    )
    # These loops write sets in pairs. An odd number leaves one extra set, which the next feature overwrites.
    for step in range(0, game.seats, 2):
        start = at.played + step * game.cards
        first, second = index(seat_after(game, seat, step)), index(seat_after(game, seat, step + 1))
        put_two_sets(game, row, start, table.played[first], start + game.cards, table.played[second], bit_order)
    for trick in range(0, game.hand_size - 1, 2):
        start = at.order + trick * game.cards
        put_two_sets(
            game, row, start, table.trick_cards[trick], start + game.cards, table.trick_cards[trick + 1], bit_order
        )


@rule
def _write_packets(game: Game, table: Table, seat: int, bit_order: int, row: Array) -> None:
    """Write the seat's packet (see `Table.packet`), and the cards given up in going under that it has seen."""
    put_cards(game, row, game.at.packet, table.packet[seat], bit_order)
    if game.going_under:
        _write_given(game, table, seat, bit_order, row, game.at.given)
    if game.show_cards:
        for step in range(game.seats):
            start = game.at.shown + step * SWAPPED * game.cards
            _write_given(game, table, seat_after(game, seat, step), bit_order, row, start)


@inlined
def _write_given(game: Game, table: Table, giver: int, bit_order: int, row: Array, start: int) -> None:
    """Write the cards that ``giver`` gave up in going under, in order, each as a set of one card."""
    for place in range(SWAPPED):
        put_cards(game, row, start + place * game.cards, bit(table.given[giver, place]), bit_order)


@rule
def _write_piles(game: Game, table: Table, seat: int, bit_order: int, row: Array) -> None:
    """Write the features of the twelve-card game, in which each pile is a face-up card on a covered one."""
    at, tops, turned = game.at, 0, 0
    for step in range(game.seats):
        owner = seat_after(game, seat, step)
        put_cards(game, row, at.face_up + step * game.cards, table.hand[owner] & table.face_up, bit_order)
        tops |= dealt_cards(game, table, owner, PILES, 2 * PILES)
    put_cards(game, row, at.covering, tops & ~table.gone, bit_order)
    for pile in range(PILES):
        seen = 0
        for owner in range(game.seats):
            under = bit(table.deck[covered_place(game, owner, pile)]) * has(table.uncovered, PILES * owner + pile)
            seen, turned = seen | 1 << table.deck[face_up_place(game, owner, pile)] | under, turned | under
        put_cards(game, row, at.piles + pile * game.cards, seen, bit_order)
    put_cards(game, row, at.uncovered, turned, bit_order)


@inlined
def _write_bidding(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    """Write the phase, the dealer, and what has happened in the bidding."""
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
    put_suits(row, at.trump, 1 << table.trump, frame)  # all zeros unless a suit is trump
    # The offset of a feature that this game lacks is 0.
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
    """Write the state of the current trick, and the number of tricks that each side has won."""
    at, width = game.at, game.hand_size - 1
    put_suits(row, at.led_suit, bit(table.led_suit), frame)
    put_seats(game, row, at.leader, bit(table.leader), seat)
    put_seats(game, row, at.winner, bit(table.winner), seat)
    for step in range(game.sides):  # n tricks are written as n ones, which is the bit set `(1 << n) - 1`
        put_bits(
            row,
            at.tricks + step * width,
            (1 << tricks_of_side(game, table, _relative_side(game, seat, step))) - 1,
            width,
        )


@inlined
def _write_score(layout_game: Game, game: Game, table: Table, seat: int, row: Array) -> None:
    """Write the option flags and the score. The counts come last and a byte at a time, so nothing overruns the row."""
    at, goal = layout_game.at, winning_score(game, table)
    put_bits(row, at.options, game.option_flags, at.close - at.options)
    for step in range(layout_game.sides):
        needed = _clip_to_byte(goal - table.score[_relative_side(layout_game, seat, step)])
        # One-hot: bit `needed - 1`, or no bit for 0. A bit beyond CLOSE_TO_WINNING is overwritten by what follows.
        put_bits(row, at.close + step * CLOSE_TO_WINNING, 1 << min(needed, 8) >> 1, CLOSE_TO_WINNING)
    for step in range(layout_game.sides):
        side = _relative_side(layout_game, seat, step)
        score = table.score[side]
        row[at.points + step], row[at.needed + step] = _clip_to_byte(score), _clip_to_byte(goal - score)
        row[at.games + step] = table.games[side]
    row[at.deals_left] = _clip_to_byte(game.deals - table.hand_number)


@inlined
def _relative_side(game: Game, observer: int, step: int) -> int:
    """Return the side of the seat that is ``step`` places to the observer's left."""
    return index(side_of(game, seat_after(game, observer, step)))


@inlined
def _clip_to_byte(number: int) -> int:
    return min(max(number, 0), 255)


@rule
def write_hidden_cards(game: Game, table: Table, seat: int, frame: int, row: Array) -> None:
    """Fill ``row`` with each seat's unplayed cards, and then the unplayed cards that nobody holds.

    The observer cannot know these. They are for training, such as the input of a critic that sees every hand.
    """
    buried = remove_cards(game, game.all_cards, table.gone)
    for step in range(game.seats):
        owner = seat_after(game, seat, step)
        cards = table.hand[owner]
        # `table.hand` lacks the cards that a seat has not seen: covered ones, and in some games those that it may look
        # at only once trump is made. So read the deal instead, unless going under has changed the hands.
        if game.covered or (table.trump == UNDECIDED and not table.went_under):
            cards = dealt_cards(game, table, owner, 0, game.hand_size) & ~table.gone
        buried = remove_cards(game, buried, cards)
        put_cards(game, row, step * game.cards, cards, bit_order_of(frame))
    put_exactly(row, game.seats * game.cards, relabel_suits(buried, frame, game.suited), game.cards)
