"""`CallBook`: the result of every call that a point count could make on some deals.

A system only passes, calls a suit, or goes alone, and no other agent's choice depends on it except through those bids.
So if each call that it could make on a deal is played out once, any system's result on that deal is one of those.
"""

from typing import Annotated, NamedTuple

import numpy as np

from euchre_env.agents.rulebased.pointcount_terms import add_up
from euchre_env.engine.jit.decorators import Flag, Short, Small, Word, record_dtype
from euchre_env.util.types import Array

Index = Annotated[int, np.int32]


class BookedCall:
    """The record of one suit that a seat of the system could call at one turn.

    A reward here is multiplied by the number of other sides, which makes it a whole number.
    """

    hand: Index  # the hand that is counted, as an index into `CallBook.hands`
    lone_hand: Index  # the same for the lone call, which in some games follows the discard
    reward: Short
    lone_reward: Short  # the same as `reward` if there is no choice
    cell: Small  # which threshold applies, as an index into the flattened `Thresholds.table`
    is_forced: Flag  # whether the seat may not pass at this turn
    ends_turn: Flag  # whether this is the turn's last suit


class BookedTable:
    """The record of one deal, with the system on one side or in one seat."""

    start: Word  # its calls are those from `start` up to `stop`, in the order of the turns and then of the suits
    stop: Word
    reward: Short  # if the system passes at every turn


BOOKED_CALL, BOOKED_TABLE = record_dtype(BookedCall), record_dtype(BookedTable)


class CallBook(NamedTuple):
    """Every call that a system could make on some deals, with its result."""

    tables: Array  # `BookedTable` records
    calls: Array  # `BookedCall` records
    terms: Array  # the different rows of `term_counts`
    hands: Array  # for each different hand, the numbers of the rows of `terms` that its holder could keep

    def counts(self, weights: Array) -> Array:
        """Return the point count of each of `hands`, given the points for each term."""
        return np.asarray(add_up(self.terms, weights)[self.hands].max(axis=1))
