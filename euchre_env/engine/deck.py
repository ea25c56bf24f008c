"""Where each card lies in `Table.deck`."""

from euchre_env.engine.bitsets import add_cards, index
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined
from euchre_env.engine.table import Table
from euchre_env.layout import PILES


@inlined
def dealt_cards(game: Game, table: Table, seat: int, start: int, stop: int) -> int:
    """The set of cards dealt to a seat in places ``start`` up to ``stop`` of its hand.

    With ``seat == game.seats``, place 0 is the upcard and the stock follows.
    """
    cards = 0
    for place in range(seat * game.hand_size + start, seat * game.hand_size + stop):
        cards = add_cards(game, cards, 1 << table.deck[index(place)])
    return cards


@inlined
def face_up_place(game: Game, seat: int, pile: int) -> int:
    """The index in the deck of the face-up card of one of a seat's piles, in the twelve-card layout."""
    return seat * game.hand_size + PILES + pile


@inlined
def covered_place(game: Game, seat: int, pile: int) -> int:
    """The index in the deck of the face-down card of one of a seat's piles, in the twelve-card layout."""
    return seat * game.hand_size + 2 * PILES + pile
