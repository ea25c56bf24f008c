"""Sets of cards and seats as the bits of an integer, and arithmetic on seats.

In a set of cards, bit ``card`` is set if it holds that card. With a Pinochle pack, bit ``faces + card`` is also set
if it holds both copies.
"""

from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined
from euchre_env.engine.jit.intrinsics import lowest
from euchre_env.engine.table import Table


@inlined
def index(number: int) -> int:
    """Return a number from 0 to 255 unchanged, for use as an array index.

    The mask proves to the compiler that it is not negative, which removes Numba's check for a negative index.
    """
    return number & 255


@inlined
def bit(place: int) -> int:
    """The set that holds one card, seat or action. It is empty for NONE and HIDDEN, whose bits are masked off."""
    return 1 << (place & 63) & (1 << 62) - 1


@inlined
def has(bits: int, place: int) -> bool:
    """Whether bit ``place`` is set."""
    return (bits >> place) & 1 != 0


@inlined
def nth(bits: int, position: int) -> int:
    """The index of the set bit that has ``position`` set bits below it."""
    # A loop of random length causes branch mispredictions, so four steps always run, and the unneeded ones do nothing.
    for step in range(4):
        bits &= bits - (step < position)
    for _ in range(4, position):
        bits &= bits - 1
    return lowest(bits)


@inlined
def add_cards(game: Game, cards: int, more: int) -> int:
    """Two sets of cards together. A card that is in both becomes two copies."""
    return cards | more | (cards & more & game.all_faces) << game.faces


@inlined
def remove_card(game: Game, cards: int, card: int) -> int:
    """``cards`` without one copy of ``card``, which it must hold."""
    second_copy = (1 << card) << game.faces
    return cards ^ (second_copy if cards & second_copy else 1 << card)


@inlined
def remove_cards(game: Game, cards: int, less: int) -> int:
    """``cards`` without those in ``less``, counting copies."""
    second_copies = cards >> game.faces
    once = (cards & ~less & game.all_faces) | (second_copies & ~(less >> game.faces))
    return once | (second_copies & ~less) << game.faces


@inlined
def seat_after(game: Game, seat: int, steps: int) -> int:
    """The seat ``steps`` places to the left. ``steps`` is at most the number of seats."""
    seat += steps
    return seat - game.seats if seat >= game.seats else seat


@inlined
def seats_from(game: Game, origin: int, seat: int) -> int:
    """How many places ``seat`` is to the left of ``origin``."""
    return seat - origin if seat >= origin else seat - origin + game.seats


@inlined
def next_in_play(game: Game, table: Table, seat: int) -> int:
    """The first seat to the left that is not sitting out."""
    in_play = ~table.sitting_out & ((1 << game.seats) - 1)
    return seat_after(game, seat, lowest((in_play | in_play << game.seats) >> (seat + 1)) + 1)


@inlined
def side_of(game: Game, seat: int) -> int:
    """The side whose score a seat shares."""
    return seat & 1 if game.sides == 2 else seat


@inlined
def tricks_of(game: Game, table: Table, seats: int) -> int:
    """The tricks won by a set of seats."""
    tricks = 0
    for seat in range(game.seats):
        tricks += table.tricks[seat] * has(seats, seat)
    return tricks


@inlined
def tricks_of_side(game: Game, table: Table, side: int) -> int:
    """The tricks won by a side. It is faster than `tricks_of`, which loops over every seat."""
    tricks = table.tricks[side]
    if game.sides == 2:  # seats that the game does not have hold 0
        tricks += table.tricks[side + 2] + table.tricks[side + 4]
    return tricks
