"""Writing bit sets into a row, one bit to a byte. Most of these also spoil some bytes after their own."""

import numpy as np

from euchre_env.engine.bitsets import has
from euchre_env.engine.encode.relative_suits import EVERY_BIT, FRAMES, framed
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined
from euchre_env.engine.jit.intrinsics import spread, store_word
from euchre_env.engine.table import MAX_SEATS, NONE
from euchre_env.util.types import Array

# For each set of eight bits, the word that has them one to a byte.
_WORDS = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.int64)
# Those words by frame, for each set of suits.
_SUIT_WORDS = _WORDS[[[framed(suits, frame, EVERY_BIT) for suits in range(16)] for frame in range(FRAMES)]]
# And by the number of seats and the observer, for each set of seats.
_size, _observer, _seats = np.ogrid[: MAX_SEATS + 1, :MAX_SEATS, : 1 << MAX_SEATS]
_SEAT_WORDS = _WORDS[(_seats | _seats << _size) >> _observer & (1 << _size) - 1]

# By frame, the order in which `spread` takes each eight cards, so that relabelling their suits costs nothing.
_PICKS = np.array(
    [sorted(1 << np.arange(8), key=lambda card: framed(card, frame, EVERY_BIT)) for frame in range(FRAMES)], np.uint8
).view(np.int64)[:, 0]
_PLAIN = int(_PICKS[0])


@inlined
def picks_of(frame: int) -> int:
    return _PICKS[frame & FRAMES - 1]  # type: ignore[no-any-return]


@inlined
def put_cards(game: Game, row: Array, start: int, cards: int, picks: int) -> None:
    spread(row, start, 32, cards, picks)
    if game.cards > 32:
        spread(row, start + 32, 16, cards >> 32, picks)
    if game.joker_card != NONE:  # it has no suit to relabel
        row[start + game.joker_card] = has(cards, game.joker_card)


@inlined
def put_two(game: Game, row: Array, start: int, cards: int, next_start: int, next_cards: int, picks: int) -> None:
    """Write two neighbouring sets of cards. With the usual pack they fill three vectors exactly."""
    if game.cards == 24:
        spread(row, start, 48, cards | next_cards << 24, picks)
    else:
        put_cards(game, row, start, cards, picks)
        put_cards(game, row, next_start, next_cards, picks)


@inlined
def put_voids(game: Game, row: Array, start: int, voids: int, observer: int, picks: int) -> None:
    voids = (voids | voids << 4 * game.seats) >> 4 * observer
    spread(row, start, 16, voids, picks)
    if game.seats > 4:
        spread(row, start + 16, 8, voids >> 16, picks)


@inlined
def put_exactly(row: Array, start: int, bits: int, width: int) -> None:
    """Write from 16 to 64 bits, and spoil nothing. The last store may overlap the one before it."""
    spread(row, start, 16, bits, _PLAIN)
    if width > 32:
        spread(row, start + 16, 16, bits >> 16, _PLAIN)
    if width > 48:
        spread(row, start + 32, 16, bits >> 32, _PLAIN)
    spread(row, start + width - 16, 16, bits >> (width - 16), _PLAIN)


@inlined
def put_bits(row: Array, start: int, bits: int, width: int) -> None:
    """Write up to 16 bits."""
    store_word(row, start, _WORDS[bits & 255])
    if width > 8:
        store_word(row, start + 8, _WORDS[bits >> 8 & 255])


@inlined
def put_suits(row: Array, start: int, suits: int, frame: int) -> None:
    """The four bytes after them are zeroed."""
    store_word(row, start, _SUIT_WORDS[frame & FRAMES - 1, suits & 15])


@inlined
def put_seats(game: Game, row: Array, start: int, seats: int, observer: int) -> None:
    store_word(row, start, _SEAT_WORDS[game.seats & 7, observer & 7, seats & 63])
