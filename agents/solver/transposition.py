"""The transposition table, which stores search results for positions at the start of a trick.

A *goal* is a bit set of trick counts: bit ``n`` is set if side 0 succeeds by taking exactly ``n`` of the remaining
tricks. Side 0 wins a position if it can force its goal, and side 1 wins it otherwise.
"""

from euchre_env.agents.solver.position import RootPosition
from euchre_env.engine.jit.decorators import Short, Word, inlined, record_dtype
from euchre_env.engine.rng import derive
from euchre_env.util.types import Array

UNRESOLVED = -1  # in place of the winning side, while it is not known


class Entry:
    """One position's key, and what is known about it."""

    # The key. The four sets of cards determine which seat holds each card.
    even_seats: Word  # the cards of seats 0, 2 and 4
    middle_pair: Word  # of seats 2 and 3
    last_pair: Word  # of seats 4 and 5
    live: Word  # of all the seats
    tag: Word  # the solve's number, the trump and the leader
    reached: Short  # a goal that side 0 can force, so it can also force any superset
    missed: Short  # a goal that it cannot force, so it cannot force any subset either


ENTRY = record_dtype(Entry)


@inlined
def entry_for(transpositions: Array, position: RootPosition, live: int, trump: int, leader: int) -> Entry:
    """The entry for a position. If another position occupies it, it is cleared and given to this one."""
    even_seats = position.side[0] & live
    middle_pair = (position.hand[2] | position.hand[3]) & live
    last_pair = (position.hand[4] | position.hand[5]) & live
    tag = position.solve_number << 6 | trump << 3 | leader
    entry: Entry = transpositions[derive(live + 3 * even_seats + 5 * middle_pair, tag) & (len(transpositions) - 1)]
    same_holders = (
        (entry.even_seats == even_seats) & (entry.middle_pair == middle_pair) & (entry.last_pair == last_pair)
    )
    if not (same_holders & (entry.live == live) & (entry.tag == tag)):
        entry.even_seats, entry.middle_pair, entry.last_pair = even_seats, middle_pair, last_pair
        entry.live, entry.tag, entry.reached, entry.missed = live, tag, -1, 0
    return entry


@inlined
def recall(entry: Entry, goal: int) -> int:
    """The side that wins the entry's position with this goal, or UNRESOLVED if the entry does not tell."""
    if entry.reached & ~goal == 0:
        return 0
    return 1 if goal & ~entry.missed == 0 else UNRESOLVED


@inlined
def remember(entry: Entry, goal: int, winning_side: int) -> None:
    """Store which side wins the entry's position with this goal."""
    if winning_side == 0:
        entry.reached = goal
    else:
        entry.missed = goal
