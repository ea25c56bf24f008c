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

# `Table.trump` is a suit (clubs, diamonds, hearts, spades) or one of these.
# The other suit of its colour, "next", is `suit ^ 3`.
NO_TRUMP, LOW_TRUMP, UNDECIDED = 4, 5, 6

RUNNING, TERMINATED, TRUNCATED = 0, 1, 2

SeatCards = Annotated[list[int], np.int64, MAX_SEATS]
SeatSmalls = Annotated[list[int], np.int8, MAX_SEATS]
Moves = Annotated[list[int], np.int8, MAX_MOVES]


class Table:
    """The fields of a table's record. Those used at every move come first.

    Sets of cards, seats and actions are bit sets. Compiled code reads a `TABLE` record as if it were this class.
    """

    legal: Word  # the legal actions of `player`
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
    sitting_out: Small  # the set of seats whose partner plays alone
    active: Small  # how many seats play to a trick
    trick: Small  # tricks completed
    in_trick: Small  # cards in the trick being played
    leader: Small
    led_suit: Small
    best_card: Small
    winner: Small  # the seat that played `best_card`
    pending: Short  # the phases still to come between making trump and the play
    moves: Small  # the length of the history in `mover` and `action`
    passed_upcard: Small  # the set of seats that passed the upcard
    passed: Small  # the set of seats that passed when they could name trump or bid
    tricks: SeatSmalls
    lone_defender: Small
    declined: Small  # seats that would not defend alone
    called_suit: Small
    went_under: Small  # the set of seats that went under
    bid: Small  # the highest bid in an auction, in tricks
    uncovered: Small  # bit `4 * seat + pile`: that covered card has been turned
    makers: Small  # the seats that scored as makers, known only when the hand is over
    forfeiter: Small
    discard_move: Small  # the discard's index in the history
    hand: SeatCards  # the cards that each seat can see and play
    played: SeatCards
    trick_cards: Annotated[list[int], np.int64, MAX_TRICKS]
    mover: Moves
    action: Moves
    points: SeatSmalls  # by side, when the hand is over
    bids: Annotated[list[int], np.int16, 2]  # by seat: bit `n - 1` is set if it bid n tricks
    face_up: Word  # cards that lie, or once lay, face up in front of a player
    stock: Word  # kept only where players may go under
    packet: SeatCards  # the first packet of a two-part deal, or the cards taken in going under
    given: Annotated[Array, np.int8, MAX_SEATS, SWAPPED]

    # Starting a hand clears the fields above, and keeps those below.
    deck: Annotated[list[int], np.int8, MAX_CARDS]  # as dealt: each hand in turn, the upcard, the stock
    episode_nonce: Annotated[int, np.uint32]  # like `nonce`, for choices that last the whole episode
    episode: Word
    nonce: Word  # a seed for agents' random choices, which reveals nothing about the cards
    score: Annotated[list[int], np.int16, MAX_SEATS]  # by side; it counts up from 0 even in a countdown game
    games: SeatSmalls  # won in a series, by side
    hand_number: Short
    winners: Small  # the set of sides that won the match, once it has ended
    status: Small


TABLE = record_dtype(Table)
# The size of the fields that are cleared for each hand.
HAND_BYTES = TABLE.fields["deck"][1]  # type: ignore[index]
_ROWS_PER_COPY = 2**18  # large batches are copied in chunks, so that Ctrl-C can interrupt between them


class RowError(EuchreError, IndexError):
    """An index into a batch is out of bounds, or is not a valid kind of index."""


def row_numbers(size: int, rows: Any) -> Array:
    """The non-negative row numbers that the numpy index ``rows`` selects from ``size`` rows.

    For integers and slices, the cost depends on the rows selected and not on ``size``. A bad index raises `RowError`.
    """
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
    """The same as `take`, for row numbers that `row_numbers` has already checked."""
    # Indexing a structured array copies it field by field, many times slower than `take`.
    if len(numbers) <= _ROWS_PER_COPY:
        return tables.take(numbers)
    copies = np.empty(len(numbers), tables.dtype)
    for start in range(0, len(numbers), _ROWS_PER_COPY):
        part = slice(start, start + _ROWS_PER_COPY)
        tables.take(numbers[part], out=copies[part], mode="clip")  # the default mode would copy twice
    return copies
