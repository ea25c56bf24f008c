"""`RootPosition`: who holds what at the start of a search of the card play, in the solver's numbering."""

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

Index = Annotated[int, np.uint8]  # unsigned, so that Numba does not check each look-up for a negative index


class RootPosition:
    """The cards at the root of the search, which do not change during it.

    A seat's cards at any node are those of its ``hand`` that are still live (unplayed) there.
    """

    hand: SeatCards  # including its covered cards; empty for a seat that sits out
    side: Annotated[list[int], np.int64, 2]  # by side: the cards of all its seats
    next_seat: Annotated[list[int], np.uint8, MAX_SEATS]
    covered: Word  # face-down cards that cannot be played yet
    covering: Word  # the face-up cards on top of them
    solve_number: Word  # part of each transposition entry's key, so that entries need no clearing between solves
    nodes_searched: Word  # since Python last had control
    beneath: Annotated[list[int], np.int64, SLOTS]  # by the slot of a covering card: the card under it


ROOT_POSITION = record_dtype(RootPosition)


@inlined
def set_up_root(game: Game, ranking: Ranking, table: Table, position: RootPosition) -> None:
    """Fill in ``position`` from a table."""
    position.side[0] = position.side[1] = position.covered = position.covering = 0
    for seat in range(game.seats):
        cards = 0 if has(table.sitting_out, seat) else table.hand[seat]
        position.hand[seat] = renumber(ranking, cards, position.side[0] | position.side[1])
        if game.covered:
            _lay_out_piles(game, ranking, table, seat, position)
        position.side[seat & 1] |= position.hand[seat]
        position.next_seat[seat] = next_in_play(game, table, seat)


@inlined
def _lay_out_piles(game: Game, ranking: Ranking, table: Table, seat: int, position: RootPosition) -> None:
    for pile in range(PILES):
        top, bottom = table.deck[face_up_place(game, seat, pile)], table.deck[covered_place(game, seat, pile)]
        if not has(table.gone, bottom):
            position.hand[seat] |= ranking.slot[bottom]
        # The rules turn a covered card when the trick ends. Turning it as soon as the top card is played is equivalent,
        # since its owner does not play again in that trick.
        if not has(table.gone, top):
            position.covered |= ranking.slot[bottom]
            position.covering |= ranking.slot[top]
            position.beneath[lowest(ranking.slot[top])] = ranking.slot[bottom]


@inlined
def playable(hand: int, suit: int) -> int:
    """The legal cards of a hand. ``suit`` is the slots of the suit to follow, or 0 if any card may be played."""
    return hand & suit if hand & suit else hand
