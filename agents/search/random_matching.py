"""Uniformly random ways to put one card in each slot, when each slot takes only some cards.

Slots that take the same cards form a group. The ways to finish are counted once, for every
combination of room left in the groups; each draw then places card after card by those counts.
"""

from typing import Annotated

import numpy as np

from euchre_env.engine.bitsets import has
from euchre_env.engine.jit.decorators import Word, inlined, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.rng import below, derive, uniform
from euchre_env.engine.table import MAX_CARDS
from euchre_env.util.types import Array

# Six hands of seven Pinochle cards, each with its own voids, need about 200,000; so can three swaps in a large pack.
MAX_STATES = 2**19

Words = Annotated[list[int], np.int64, MAX_CARDS]
Smalls = Annotated[list[int], np.int8, MAX_CARDS]


class Matching:
    """A state is the room left in every group, as one number with a digit for each."""

    takes: Words  # the input, by slot: a set of cards
    card_in: Smalls  # the output, by slot

    groups: Word
    group_takes: Words
    group_slots: Words
    slot_list: Annotated[Array, np.int8, MAX_CARDS, MAX_CARDS]  # by group
    size: Words
    room: Words
    stride: Words  # what a group's digit is worth

    loose: Word  # how many cards are left to chance
    loose_card: Smalls  # placed from the last to the first
    fits: Words  # by loose card: a set of groups
    states: Word
    ways: Annotated[list[float], np.float64, MAX_STATES]  # by state


@rule
def count_matchings(matching: Matching, cards: int, anywhere: int) -> bool:
    """Get ready to draw, for this many cards and slots. Returns whether there is any matching.

    ``anywhere`` holds the cards for which one slot of a group is as good as another.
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
    for group in range(matching.groups):
        if matching.group_takes[group] == takes:
            matching.group_slots[group] |= slots
            return
    matching.group_takes[matching.groups], matching.group_slots[matching.groups] = takes, slots
    matching.groups += 1


@inlined
def _settle_cards(matching: Matching, anywhere: int) -> int:
    """Place the cards that leave nothing to chance, and group the other slots afresh. Returns the other cards."""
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
    """Fill ``card_in``. It uses the first ``2 * MAX_CARDS`` words of the key's stream."""
    for group in range(matching.groups):
        matching.room[group] = matching.size[group]
    state = matching.states - 1
    for index in range(matching.loose - 1, -1, -1):
        group = _draw_group(matching, state, matching.fits[index], derive(key, MAX_CARDS + index))
        filled = matching.size[group] - matching.room[group]
        slot = matching.slot_list[group, below(derive(key, index), filled + 1)]
        matching.card_in[matching.slot_list[group, filled]] = matching.card_in[slot]
        matching.card_in[slot] = matching.loose_card[index]
        matching.room[group] -= 1
        state -= matching.stride[group]


@inlined
def _draw_group(matching: Matching, state: int, fits: int, word: int) -> int:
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
