"""The solver's numbering of the cards: by suit and then by strength, so that a higher bit is a better card.

A card's bit in this numbering is its *slot*. Each suit has a *lane* of WIDTH consecutive slots, and trump has the
highest lane. The two copies of a Pinochle card have adjacent slots.
"""

from functools import cache
from typing import Annotated

import numpy as np

from euchre_env.engine.bitsets import add_cards, bit
from euchre_env.engine.deck import face_up_place
from euchre_env.engine.game import TRUMP_POWER, TRUMPS, Game, game_of
from euchre_env.engine.jit.decorators import Word, inlined, record_dtype, rule
from euchre_env.engine.jit.intrinsics import lowest
from euchre_env.engine.table import DISCARD, MAX_CARDS, NO_TRUMP, PLAY, Table
from euchre_env.engine.visibility import outstanding
from euchre_env.layout import PILES
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

WIDTH = 15  # fourteen trumps at most, and a spare bit that keeps the lanes apart
SLOTS = 4 * WIDTH
LANE = (1 << WIDTH - 1) - 1
LANE_STARTS = sum(1 << WIDTH * lane for lane in range(4))
ALL_LANES = LANE * LANE_STARTS


class Ranking:
    """The numbering under one trump. Every set here is a set of slots."""

    trumps: Word
    first_copies: Word  # the lower slot of each pair; empty with a single pack
    slot: Annotated[list[int], np.int64, MAX_CARDS]  # by the engine's bit: the card's lower slot, as a set
    suit: Annotated[list[int], np.int64, SLOTS]  # by slot: every slot of its lane
    beaten_by: Annotated[list[int], np.int64, SLOTS]  # by slot: the slots that take the trick from it
    card: Annotated[list[int], np.int8, SLOTS]  # by slot: the engine's card id


RANKING = record_dtype(Ranking)


@cache
def rankings_of(rules: Rules) -> Array:
    """A `Ranking` for each trump, made from the engine's tables."""
    game, rankings = game_of(rules)[0], np.zeros(TRUMPS, RANKING)
    faces = int(game["faces"])
    copies = rules.cards // faces
    for trump, ranking in enumerate(rankings):
        lanes = [(int(suit) - trump - 1) % 4 for suit in game["suit_of"][trump, :faces]]
        starts = [
            WIDTH * lane + copies * (int(game["power"][trump, card]) % TRUMP_POWER) for card, lane in enumerate(lanes)
        ]
        ranking["trumps"] = LANE << 3 * WIDTH if trump < NO_TRUMP else 0
        ranking["first_copies"] = sum(1 << start for start in starts) * (copies - 1)
        ranking["slot"][: rules.cards] = [1 << start for start in starts] * copies
        for card, start in enumerate(starts):
            higher = [starts[other] for other in range(faces) if int(game["beaten_by"][trump, card]) >> other & 1]
            ranking["beaten_by"][start : start + copies] = sum((2**copies - 1) << other for other in higher)
            ranking["suit"][start : start + copies] = LANE << WIDTH * lanes[card]
            ranking["card"][start : start + copies] = card
    return rankings


@inlined
def renumber(ranking: Ranking, cards: int, taken: int) -> int:
    """Convert a set of the engine's cards to slots. If a card's other copy is in ``taken``, it gets the upper slot."""
    slots = 0
    while cards:
        slot = ranking.slot[lowest(cards)]
        slots |= slot + (slot & (taken | slots))
        cards &= cards - 1
    return slots


@inlined
def with_twins(ranking: Ranking, slots: int) -> int:
    """``slots``, plus the slot of the other copy of each Pinochle card in it."""
    return slots | (slots & ranking.first_copies) << 1 | (slots >> 1 & ranking.first_copies)


@inlined
def distinct(ranking: Ranking, choices: int, others: int, covering: int) -> int:
    """Reduce ``choices`` to one card, the lowest, from each group of equivalent cards.

    Cards of a suit are equivalent if no card of ``others`` ranks between them. A card is equivalent to no other if it
    is in ``covering`` (it lies on a face-down card), or if its other copy is in ``others``.
    """
    free, second_copies = choices & ~covering, 0
    if ranking.first_copies:
        free &= ~with_twins(ranking, others)
        second_copies = (choices & ranking.first_copies) << 1
    gaps = ALL_LANES & ~(choices | others)
    # Adding 1 just above a card carries through the unused slots to the next card up. If that is a choice too, the two
    # are equivalent, and the higher is dropped.
    return choices & ~(((free << 1) + gaps) & free | second_copies)


@rule
def distinct_choices(game: Game, ranking: Ranking, table: Table, others: int) -> tuple[int, int]:
    """The slots of the mover's legal cards, and the `distinct` ones among them.

    ``others`` is the set of the engine's cards that other seats may play.
    """
    hand = table.hand[table.player]
    legal = hand & (table.legal | table.legal << game.faces)
    choices = renumber(ranking, legal, 0)
    dividers = add_cards(game, add_cards(game, others, hand ^ legal), bit(table.best_card))
    covering = 0
    if game.covered:
        for pile in range(PILES):
            covering |= ranking.slot[table.deck[face_up_place(game, table.player, pile)]]
    return choices, distinct(ranking, choices, renumber(ranking, dividers, choices), covering)


@rule
def distinct_actions(game: Game, rankings: Array, table: Table) -> int:
    """The legal actions, keeping only the lowest of any cards that are equivalent as far as the mover knows."""
    if table.phase != PLAY and table.phase != DISCARD:
        return table.legal
    ranking, actions = rankings[table.trump], 0
    slots = distinct_choices(game, ranking, table, outstanding(game, table, table.player))[1]
    while slots:
        actions |= 1 << ranking.card[lowest(slots)]
        slots &= slots - 1
    return actions
