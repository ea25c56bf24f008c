"""`Table`: the whole state of one table. A batch is a numpy array of them."""

from typing import Annotated, Any

import numpy as np

from euchre_env.engine.jit.decorators import Flag, Short, Small, Word, record_dtype
from euchre_env.errors import EuchreError
from euchre_env.layout import PHASES, SWAPPED
from euchre_env.util.types import Array

MAX_SEATS = 6
MAX_CARDS = 48
MAX_TRICKS = 12
MAX_MOVES = 72

NONE = -1  # no seat, card or suit
HIDDEN = -2  # in a view's history, a card that another seat put face down

ORDER, NAME, ALONE, DISCARD, PLAY, AUCTION, DEFEND, CALL_PARTNER, GIVE, OVER = range(len(PHASES))

# `Table.trump` is a suit (clubs, diamonds, hearts, spades) or one of these. Next is `suit ^ 3`.
NO_TRUMP, LOW_TRUMP, UNDECIDED = 4, 5, 6

RUNNING, TERMINATED, TRUNCATED = 0, 1, 2

SeatCards = Annotated[list[int], np.int64, MAX_SEATS]
SeatSmalls = Annotated[list[int], np.int8, MAX_SEATS]
Moves = Annotated[list[int], np.int8, MAX_MOVES]


class Table:
    """Sets of cards, seats and actions are bit sets. The fields used at every move come first."""

    legal: Word  # the actions open to `player`
    gone: Word  # every card played
    voids: Word  # bit `4 * seat + suit`: that seat failed to follow that suit
    phase: Small
    player: Small
    dealer: Small
    maker: Small
    trump: Small
    upcard: Small
    discard: Small
    picked_up: Flag
    alone: Flag
    sitting_out: Small  # seats
    active: Small  # how many seats play to a trick
    trick: Small  # tricks completed
    in_trick: Small  # cards in the trick being played
    leader: Small
    led_suit: Small
    best_card: Small
    winner: Small  # the seat that played `best_card`
    pending: Short  # the phases still to come between making trump and the play
    moves: Small
    passed_upcard: Small  # seats
    passed: Small  # seats
    tricks: SeatSmalls
    lone_defender: Small
    declined: Small  # seats that would not defend alone
    called_suit: Small
    went_under: Small  # seats
    bid: Small
    uncovered: Small  # bit `4 * seat + pile`: that covered card has been turned
    makers: Small  # the seats that scored as makers, known only when the hand is over
    forfeiter: Small
    discard_move: Small  # its place in the history
    hand: SeatCards  # the cards that each seat can see and play
    played: SeatCards
    trick_cards: Annotated[list[int], np.int64, MAX_TRICKS]
    mover: Moves
    action: Moves
    points: SeatSmalls  # by side, when the hand is over
    bids: Annotated[list[int], np.int16, 2]  # bit `tricks - 1`, by seat
    face_up: Word  # cards that lie, or once lay, face up in front of a player
    stock: Word  # kept only where players may go under
    packet: SeatCards  # the first packet of a two-part deal, or the cards taken in going under
    given: Annotated[Array, np.int8, MAX_SEATS, SWAPPED]

    # The rest is left alone when a hand starts.
    deck: Annotated[list[int], np.int8, MAX_CARDS]  # as dealt: each hand in turn, the upcard, the stock
    episode: Word
    nonce: Word  # randomness for agents that says nothing about the cards
    score: Annotated[list[int], np.int16, MAX_SEATS]  # progress by side: it counts up in every game
    games: SeatSmalls  # won in a series, by side
    hand_number: Short
    winners: Small  # sides, when a match has ended
    status: Small


TABLE = record_dtype(Table)
HAND_BYTES = TABLE.fields["deck"][1]  # type: ignore[index]
_ROWS_A_COPY = 2**18  # Python sees Ctrl-C only between them


class RowError(EuchreError, IndexError):
    """An index that does not choose among the rows."""


def row_numbers(size: int, rows: Any) -> Array:
    """The rows that a numpy index chooses among ``size``, from 0 up. Choosing a few of many costs little."""
    try:
        if isinstance(rows, slice):
            return np.arange(*rows.indices(size), dtype=np.int64)
        numbers = np.asarray(None if isinstance(rows, tuple) else rows).reshape(-1)
        if numbers.dtype.kind not in "iu" or not len(numbers):
            return np.arange(size, dtype=np.int64)[rows].reshape(-1)  # type: ignore[no-any-return]
    except (IndexError, TypeError, ValueError, OverflowError) as error:
        raise RowError(f"choose among the {size:,} rows with numbers, a slice or a mask: {error}") from None
    low, high = int(numbers.min()), int(numbers.max())
    if low < -size or high >= size:
        raise RowError(f"row {high if high >= size else low} is out of bounds: there are {size:,}, numbered from 0")
    numbers = numbers.astype(np.int64)
    return numbers % size if low < 0 else numbers


def take(tables: Array, rows: object) -> Array:
    """A copy of some tables. ``rows`` is any numpy index; a single number gives a batch of one."""
    return take_numbered(tables, row_numbers(len(tables), rows))


def take_numbered(tables: Array, numbers: Array) -> Array:
    """`take`, given `row_numbers`."""
    # Indexing a structured array copies it field by field, many times slower than `take`.
    if len(numbers) <= _ROWS_A_COPY:
        return tables.take(numbers)
    copies = np.empty(len(numbers), tables.dtype)
    for start in range(0, len(numbers), _ROWS_A_COPY):
        part = slice(start, start + _ROWS_A_COPY)
        tables.take(numbers[part], out=copies[part], mode="clip")  # the default mode would copy twice
    return copies
