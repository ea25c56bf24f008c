"""The solver's numbering of the cards: by suit and then by strength, so that a higher bit is a better card.

Each suit has a lane of bits, and trump has the top one. A Pinochle card has two neighbouring slots.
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
    """The numbering under one trump. Sets here are sets of slots."""

    trumps: Word
    first_copies: Word  # the lower slot of each pair; empty with a single pack
    slot: Annotated[list[int], np.int64, MAX_CARDS]  # by the engine's bit: the card's lower slot, as a set
    suit: Annotated[list[int], np.int64, SLOTS]  # by slot: its lane
    beaten_by: Annotated[list[int], np.int64, SLOTS]
    card: Annotated[list[int], np.int8, SLOTS]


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
    """The slots for a set of the engine's cards. A card whose twin has ``taken`` its slot gets the next."""
    slots = 0
    while cards:
        slot = ranking.slot[lowest(cards)]
        slots |= slot + (slot & (taken | slots))
        cards &= cards - 1
    return slots


@inlined
def with_twins(ranking: Ranking, slots: int) -> int:
    return slots | (slots & ranking.first_copies) << 1 | (slots >> 1 & ranking.first_copies)


@inlined
def distinct(ranking: Ranking, choices: int, others: int, covering: int) -> int:
    """The lowest of each run of ``choices`` that no card of ``others`` divides: the rest play just as it does.

    A card stands alone if it covers another, or if its twin is one of ``others``.
    """
    free, second_copies = choices & ~covering, 0
    if ranking.first_copies:
        free &= ~with_twins(ranking, others)
        second_copies = (choices & ranking.first_copies) << 1
    gaps = ALL_LANES & ~(choices | others)
    # The carry runs from each card through the gaps above it, and stops at the next card.
    return choices & ~(((free << 1) + gaps) & free | second_copies)


@rule
def distinct_choices(game: Game, ranking: Ranking, table: Table, others: int) -> tuple[int, int]:
    """The slots of the mover's legal cards, and the `distinct` ones. ``others`` may be played by other seats."""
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
    """The legal actions, with only the lowest of any cards that are equals for all that the mover knows."""
    if table.phase != PLAY and table.phase != DISCARD:
        return table.legal
    ranking, actions = rankings[table.trump], 0
    slots = distinct_choices(game, ranking, table, outstanding(game, table, table.player))[1]
    while slots:
        actions |= 1 << ranking.card[lowest(slots)]
        slots &= slots - 1
    return actions
