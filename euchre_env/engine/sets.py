"""Sets of cards and seats. Bit ``card`` says that a set has the card; bit ``faces + card``, that it has two."""

from euchre_env.engine.compiled import inlined
from euchre_env.engine.game import Game
from euchre_env.engine.machine import lowest
from euchre_env.engine.table import Table


@inlined
def bit(index: int) -> int:
    """The set of one card, seat or action; empty for NONE."""
    return 1 << index if index >= 0 else 0


@inlined
def has(bits: int, index: int) -> bool:
    return (bits >> index) & 1 != 0


@inlined
def nth(bits: int, position: int) -> int:
    """The index of the set bit that has ``position`` set bits below it."""
    for _ in range(position):
        bits &= bits - 1
    return lowest(bits)


@inlined
def add_cards(game: Game, cards: int, more: int) -> int:
    return cards | more | (cards & more & game.all_faces) << game.faces


@inlined
def remove_card(game: Game, cards: int, card: int) -> int:
    """``cards`` less one copy of ``card``, which it must hold."""
    second_copy = (1 << card) << game.faces
    return cards ^ (second_copy if cards & second_copy else 1 << card)


@inlined
def remove_cards(game: Game, cards: int, less: int) -> int:
    second_copies = cards >> game.faces
    once = (cards & ~less & game.all_faces) | (second_copies & ~(less >> game.faces))
    return once | (second_copies & ~less) << game.faces


@inlined
def seat_after(game: Game, seat: int, steps: int) -> int:
    """The seat ``steps`` to the left, for up to one turn of the table."""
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
    return seat & 1 if game.sides == 2 else seat


@inlined
def tricks_of(game: Game, table: Table, seats: int) -> int:
    """The tricks won by a set of seats."""
    tricks = 0
    for seat in range(game.seats):
        tricks += table.tricks[seat] * has(seats, seat)
    return tricks
