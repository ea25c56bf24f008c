"""The transposition table: what is known of positions at the start of a trick.

A goal is a set of numbers: bit ``n`` says that side 0 is content with ``n`` of the tricks that remain.
"""

from euchre_env.agents.solver.position import Position
from euchre_env.engine.jit.decorators import Short, Word, inlined, record_dtype
from euchre_env.engine.rng import derive
from euchre_env.util.types import Array

OPEN = -1  # in place of the side that wins: side 0 if it can force its goal, and side 1 if not


class Entry:
    # Together these four say exactly who holds each card and who leads.
    even_seats: Word
    middle_pair: Word
    last_pair: Word
    live: Word
    tag: Word
    reached: Short  # a goal that side 0 can force, as it can any that includes it
    missed: Short  # one that it cannot, nor any part of it


ENTRY = record_dtype(Entry)


@inlined
def entry_for(memory: Array, position: Position, live: int, trump: int, leader: int) -> Entry:
    """A position's entry, which is made blank if another position had its place."""
    even_seats = position.side[0] & live
    middle_pair = (position.hand[2] | position.hand[3]) & live
    last_pair = (position.hand[4] | position.hand[5]) & live
    tag = position.solve << 6 | trump << 3 | leader
    entry: Entry = memory[derive(live + 3 * even_seats + 5 * middle_pair, tag) & (len(memory) - 1)]
    same_holders = (
        (entry.even_seats == even_seats) & (entry.middle_pair == middle_pair) & (entry.last_pair == last_pair)
    )
    if not (same_holders & (entry.live == live) & (entry.tag == tag)):
        entry.even_seats, entry.middle_pair, entry.last_pair = even_seats, middle_pair, last_pair
        entry.live, entry.tag, entry.reached, entry.missed = live, tag, -1, 0
    return entry


@inlined
def recall(entry: Entry, goal: int) -> int:
    """The side that wins, or OPEN."""
    if entry.reached & ~goal == 0:
        return 0
    return 1 if goal & ~entry.missed == 0 else OPEN


@inlined
def remember(entry: Entry, goal: int, victor: int) -> None:
    if victor == 0:
        entry.reached = goal
    else:
        entry.missed = goal
