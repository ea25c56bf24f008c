"""Sampling a uniformly random matching of cards to slots, when each slot accepts only some of the cards.

Slots that accept the same cards form a group. `count_matchings` uses dynamic programming to count the ways to place the
remaining cards, for every combination of free slots in the groups. `draw_matching` then places one card at a time,
choosing its group with probability proportional to those counts.
"""

from typing import Annotated

import numpy as np

from euchre_env.engine.bitsets import has
from euchre_env.engine.jit.decorators import Word, inlined, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.rng import below, derive, uniform
from euchre_env.engine.table import MAX_CARDS
from euchre_env.util.types import Array

# The size of the table of counts. About 200,000 states are needed for six hands of seven Pinochle cards, each with
# different voids, and as many can be needed when three players go under with a large pack.
MAX_STATES = 2**19

Words = Annotated[list[int], np.int64, MAX_CARDS]
Smalls = Annotated[list[int], np.int8, MAX_CARDS]


class Matching:
    """The input, the output and the working memory of the sampler.

    A *state* is the number of free slots in every group, encoded as a mixed-radix number with a digit for each group.
    """

    takes: Words  # the input: for each slot, the set of cards that it accepts
    card_in: Smalls  # the output: the card in each slot

    groups: Word  # the number of groups; the next six fields are indexed by group
    group_takes: Words  # the set of cards that it accepts
    group_slots: Words  # the set of its slots
    slot_list: Annotated[Array, np.int8, MAX_CARDS, MAX_CARDS]  # the same slots, as a list
    size: Words  # the number of its slots
    room: Words  # the number of those that are free
    stride: Words  # the place value of its digit in a state

    loose: Word  # the number of loose cards: those whose slot must be drawn at random
    loose_card: Smalls  # their ids; they are placed from the last to the first
    fits: Words  # for each loose card, the set of groups that accept it
    states: Word  # the number of states
    ways: Annotated[list[float], np.float64, MAX_STATES]  # for each state, the number of ways to fill its free slots


@rule
def count_matchings(matching: Matching, cards: int, anywhere: int) -> bool:
    """Prepare for `draw_matching`. Return False if no matching exists, or if it needs more than `MAX_STATES` states.

    ``cards`` is the number of cards, and also of slots. ``anywhere`` is the set of cards whose position within a group
    does not matter, and so need not be random.
    """
    matching.groups = 0
    for slot in range(cards):
        _join_group(matching, matching.takes[slot], 1 << slot)
    loose = _settle_cards(matching, anywhere)

    matching.states = 1
    open_slots = 0
    for group in range(matching.groups):
        slots = matching.group_slots[group]
        matching.size[group] = size = count(slots)
        for index in range(size):
            matching.slot_list[group, index] = lowest(slots)
            slots &= slots - 1
        matching.stride[group] = matching.states
        matching.states *= size + 1
        open_slots += size
    if open_slots != count(loose) or matching.states > MAX_STATES:
        return False

    matching.loose = open_slots
    for index in range(open_slots):
        matching.loose_card[index] = card = lowest(loose)
        loose &= loose - 1
        matching.fits[index] = 0
        for group in range(matching.groups):
            matching.fits[index] |= has(matching.group_takes[group], card) << group
    _count_ways(matching)
    return matching.ways[matching.states - 1] > 0


@rule
def _join_group(matching: Matching, takes: int, slots: int) -> None:
    """Add a set of slots to the group that accepts exactly the cards ``takes``, creating the group if needed."""
    for group in range(matching.groups):
        if matching.group_takes[group] == takes:
            matching.group_slots[group] |= slots
            return
    matching.group_takes[matching.groups], matching.group_slots[matching.groups] = takes, slots
    matching.groups += 1


@inlined
def _settle_cards(matching: Matching, anywhere: int) -> int:
    """Place the cards that need no random draw, regroup the remaining slots, and return the set of loose cards.

    A card needs no draw if only one group accepts it, and either that group has one slot or the card is in
    ``anywhere``.
    """
    earlier = loose = 0
    for group in range(matching.groups):
        takes = matching.group_takes[group]
        loose |= takes & (earlier | (~anywhere if count(matching.group_slots[group]) > 1 else 0))
        earlier |= takes
    groups, matching.groups = matching.groups, 0
    for group in range(groups):
        takes, slots = matching.group_takes[group], matching.group_slots[group]
        settled = takes & ~loose
        while settled and slots:
            matching.card_in[lowest(slots)] = lowest(settled)
            settled &= settled - 1
            slots &= slots - 1
        if slots:
            _join_group(matching, takes & loose, slots)
    return loose


@inlined
def _count_ways(matching: Matching) -> None:
    """Fill ``ways``. A state with ``k`` free slots counts the ways to assign the first ``k`` loose cards to groups."""
    for group in range(matching.groups):
        matching.room[group] = 0
    matching.ways[0] = 1
    cards_left = with_room = 0
    for state in range(1, matching.states):
        group = 0
        while matching.room[group] == matching.size[group]:  # carry, as an odometer does
            cards_left -= matching.room[group]
            matching.room[group] = 0
            group += 1
        matching.room[group] += 1
        with_room = (with_room >> group | 1) << group
        cards_left += 1

        ways, choices = 0.0, matching.fits[cards_left - 1] & with_room
        while choices:
            ways += matching.ways[state - matching.stride[lowest(choices)]]
            choices &= choices - 1
        matching.ways[state] = ways


@inlined
def draw_matching(matching: Matching, key: int) -> None:
    """Fill ``card_in`` with a uniformly random matching, using the first ``2 * MAX_CARDS`` random words of ``key``."""
    for group in range(matching.groups):
        matching.room[group] = matching.size[group]
    state = matching.states - 1
    for index in range(matching.loose - 1, -1, -1):
        group = _draw_group(matching, state, matching.fits[index], derive(key, MAX_CARDS + index))
        # One step of an inside-out Fisher-Yates shuffle puts the card in a random slot of its group.
        filled = matching.size[group] - matching.room[group]
        slot = matching.slot_list[group, below(derive(key, index), filled + 1)]
        matching.card_in[matching.slot_list[group, filled]] = matching.card_in[slot]
        matching.card_in[slot] = matching.loose_card[index]
        matching.room[group] -= 1
        state -= matching.stride[group]


@inlined
def _draw_group(matching: Matching, state: int, fits: int, word: int) -> int:
    """Choose one of the groups in ``fits``, in proportion to the number of ways to place the remaining cards."""
    if fits & (fits - 1) == 0:
        return lowest(fits)
    target, chosen = uniform(word) * matching.ways[state], 0
    while fits:
        group = lowest(fits)
        fits &= fits - 1
        ways = matching.ways[state - matching.stride[group]] if matching.room[group] else 0.0
        chosen = group if (ways > 0) & (target >= 0) else chosen
        target -= ways
    return chosen
