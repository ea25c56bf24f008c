"""`Position`: who holds what at the start of a search of the card play, in the solver's numbering."""

from typing import Annotated

import numpy as np

from euchre_env.agents.solver.card_numbers import SLOTS, Ranking, renumber
from euchre_env.engine.bitsets import has, next_in_play
from euchre_env.engine.deck import covered_place, face_up_place
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import Word, inlined, record_dtype
from euchre_env.engine.jit.intrinsics import lowest
from euchre_env.engine.table import MAX_SEATS, SeatCards, Table
from euchre_env.layout import PILES

Index = Annotated[int, np.uint8]  # unsigned, which spares each look-up the test for a negative index


class Position:
    """The search never changes it: a seat's cards at any node are its ``hand`` and the node's live cards."""

    hand: SeatCards  # with its covered cards; empty for a seat that sits out
    side: Annotated[list[int], np.int64, 2]
    next_seat: Annotated[list[int], np.uint8, MAX_SEATS]
    covered: Word
    covering: Word
    solve: Word  # counts the tables solved, so that the memory never needs clearing
    work: Word  # nodes searched since Python last had control
    beneath: Annotated[list[int], np.int64, SLOTS]  # by the slot of a covering card


POSITION = record_dtype(Position)


@inlined
def lay_out(game: Game, ranking: Ranking, table: Table, position: Position) -> None:
    position.side[0] = position.side[1] = position.covered = position.covering = 0
    for seat in range(game.seats):
        cards = 0 if has(table.sitting_out, seat) else table.hand[seat]
        position.hand[seat] = renumber(ranking, cards, position.side[0] | position.side[1])
        if game.covered:
            _lay_out_piles(game, ranking, table, seat, position)
        position.side[seat & 1] |= position.hand[seat]
        position.next_seat[seat] = next_in_play(game, table, seat)


@inlined
def _lay_out_piles(game: Game, ranking: Ranking, table: Table, seat: int, position: Position) -> None:
    for pile in range(PILES):
        top, bottom = table.deck[face_up_place(game, seat, pile)], table.deck[covered_place(game, seat, pile)]
        if not has(table.gone, bottom):
            position.hand[seat] |= ranking.slot[bottom]
        # A seat plays once to a trick, so its card may as well turn as soon as the one on top has gone.
        if not has(table.gone, top):
            position.covered |= ranking.slot[bottom]
            position.covering |= ranking.slot[top]
            position.beneath[lowest(ranking.slot[top])] = ranking.slot[bottom]


@inlined
def playable(hand: int, suit: int) -> int:
    """The cards of a hand that may be played when ``suit``, a lane or nothing, must be followed."""
    return hand & suit if hand & suit else hand
