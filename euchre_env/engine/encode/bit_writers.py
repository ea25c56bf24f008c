"""Writing bit sets into a row of bytes: each bit becomes one byte, 0 or 1, from ``row[start]`` on.

For speed, these functions store 8 or 16 bytes at a time. So all of them except `put_exactly` can *overrun*: they also
overwrite some bytes after the feature that they were asked for. A caller must write a row from left to right, so that
each feature overwrites the overrun of the one before, and must end with writes that do not overrun.

Suits are written as a ``frame`` shows them (see `relative_suits`), and seats are counted clockwise from ``observer``.
A *word* is a 64-bit integer, used here as eight bytes. Masks such as ``& 7`` on an index that is already in range
tell the compiler that it is not negative, so that Numba's test for a negative index is left out.
"""

import numpy as np

from euchre_env.engine.bitsets import has
from euchre_env.engine.encode.relative_suits import EVERY_BIT, FRAMES, relabel_suits
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined
from euchre_env.engine.jit.intrinsics import spread, store_word
from euchre_env.engine.table import MAX_SEATS, NONE
from euchre_env.util.types import Array

# _WORDS[bits] is the word whose byte i is bit i of `bits`, for each of the 256 sets of eight bits.
_WORDS = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.int64)
# _SUIT_WORDS[frame, suits] is that word for a set of suits, as the frame shows them.
_SUIT_WORDS = _WORDS[[[relabel_suits(suits, frame, EVERY_BIT) for suits in range(16)] for frame in range(FRAMES)]]
# _SEAT_WORDS[number of seats, observer, seats] is that word for a set of seats, rotated to put the observer first.
# To rotate a set, place a second copy above it, shift down, and keep the low bits.
_size, _observer, _seats = np.ogrid[: MAX_SEATS + 1, :MAX_SEATS, : 1 << MAX_SEATS]
_SEAT_WORDS = _WORDS[(_seats | _seats << _size) >> _observer & (1 << _size) - 1]

# _BIT_ORDERS[frame] is a `bit_order` for `spread`: among eight cards (two ranks), its byte i has the bit of the card
# that the frame shows in position i. `spread` takes the same time in any order, so relabelling the suits is free.
_BIT_ORDERS = np.array(
    [sorted(1 << np.arange(8), key=lambda card: relabel_suits(card, frame, EVERY_BIT)) for frame in range(FRAMES)],
    np.uint8,
).view(np.int64)[:, 0]
_NATURAL_ORDER = int(_BIT_ORDERS[0])  # the order that moves no bit


@inlined
def bit_order_of(frame: int) -> int:
    """Return the ``bit_order`` that makes the functions here write cards and voids as ``frame`` shows them."""
    return _BIT_ORDERS[frame & FRAMES - 1]  # type: ignore[no-any-return]


@inlined
def put_cards(game: Game, row: Array, start: int, cards: int, bit_order: int) -> None:
    """Write a set of cards. This stores 32 bytes, or 48 if the pack has more than 32 cards."""
    spread(row, start, 32, cards, bit_order)
    if game.cards > 32:
        spread(row, start + 32, 16, cards >> 32, bit_order)
    if game.joker_card != NONE:  # the joker has no suit, so undo any move that `bit_order` made of its bit
        row[start + game.joker_card] = has(cards, game.joker_card)


@inlined
def put_two_sets(
    game: Game, row: Array, start: int, cards: int, next_start: int, next_cards: int, bit_order: int
) -> None:
    """Write two sets of cards that are next to each other in the row.

    With the usual pack of 24 they fill three 16-byte stores exactly, where two calls of `put_cards` would make four.
    """
    if game.cards == 24:
        spread(row, start, 48, cards | next_cards << 24, bit_order)
    else:
        put_cards(game, row, start, cards, bit_order)
        put_cards(game, row, next_start, next_cards, bit_order)


@inlined
def put_voids(game: Game, row: Array, start: int, voids: int, observer: int, bit_order: int) -> None:
    """Write `Table.voids`: four suits for each seat. This stores 16 bytes, or 24 with more than four seats."""
    voids = (voids | voids << 4 * game.seats) >> 4 * observer  # rotate, to put the observer's four bits first
    spread(row, start, 16, voids, bit_order)
    if game.seats > 4:
        spread(row, start + 16, 8, voids >> 16, bit_order)


@inlined
def put_exactly(row: Array, start: int, bits: int, width: int) -> None:
    """Write ``width`` bits, from 16 to 64 of them, with no overrun.

    The last 16-byte store is placed to end exactly at ``width``, so it may overlap the store before it.
    """
    spread(row, start, 16, bits, _NATURAL_ORDER)
    if width > 32:
        spread(row, start + 16, 16, bits >> 16, _NATURAL_ORDER)
    if width > 48:
        spread(row, start + 32, 16, bits >> 32, _NATURAL_ORDER)
    spread(row, start + width - 16, 16, bits >> (width - 16), _NATURAL_ORDER)


@inlined
def put_bits(row: Array, start: int, bits: int, width: int) -> None:
    """Write ``width`` bits, at most 16. This stores 8 bytes, or 16 if ``width`` is more than 8."""
    store_word(row, start, _WORDS[bits & 255])
    if width > 8:
        store_word(row, start + 8, _WORDS[bits >> 8 & 255])


@inlined
def put_suits(row: Array, start: int, suits: int, frame: int) -> None:
    """Write a set of suits as four bytes, and zero the four bytes after them."""
    store_word(row, start, _SUIT_WORDS[frame & FRAMES - 1, suits & 15])


@inlined
def put_seats(game: Game, row: Array, start: int, seats: int, observer: int) -> None:
    """Write a set of seats as one byte for each seat. This stores 8 bytes, of which the spare ones are zero."""
    store_word(row, start, _SEAT_WORDS[game.seats & 7, observer & 7, seats & 63])
