"""The features by which players describe a hand, given the suit that would be trump."""

from typing import NamedTuple

import numpy as np

from euchre_env.cards import SUITS, card_names
from euchre_env.rules.definition import Rules
from euchre_env.state.situation import member_mask, suit_sets
from euchre_env.util.types import Array

BOWERS = ("no bower", "left", "right", "both bowers")
NEXT, GREENS = 3, (1, 2)  # XOR a suit with these for the other suit of its colour, and for those of the other colour


class HandFeatures(NamedTuple):
    """A number for each hand. A side card or suit is one that is not trump."""

    trumps: Array
    bowers: Array  # an index into `BOWERS`
    side_aces: Array
    side_suits: Array
    trump_ace: Array  # 0 or 1


def features_of(rules: Rules, hands: Array, trumps: Array) -> HandFeatures:
    """Describe ``(n, cards in a hand)`` hands, each with its own trump suit."""
    names = card_names(rules.deck, rules.joker)
    faces, trumps = hands % len(names), trumps[:, None]
    suits = _suits_followed(rules)[trumps, faces]
    is_trump, is_ace = suits == trumps, faces // 4 == names.index("Ac") // 4
    left, right = ((faces == names.index("Jc") + suit).any(axis=1) for suit in (trumps ^ NEXT, trumps))
    return HandFeatures(
        trumps=is_trump.sum(axis=1),
        bowers=left + 2 * right,
        side_aces=(is_ace & ~is_trump).sum(axis=1),
        side_suits=((suits[..., None] == np.arange(4)) & ~is_trump[..., None]).any(axis=1).sum(axis=1),
        trump_ace=(is_ace & is_trump).any(axis=1).astype(np.int64),
    )


def strongest_suit(rules: Rules, hands: Array, candidates: Array) -> Array:
    """Return the one of each hand's ``(n, suits)`` candidates in which it has most trumps, and then the best ones."""
    faces, strengths = hands % len(card_names(rules.deck, rules.joker)), []
    for suits in candidates.T:
        counted = features_of(rules, hands, suits)
        is_trump = _suits_followed(rules)[suits[:, None], faces] == suits[:, None]
        strengths.append((4 * counted.trumps + counted.bowers) * 2**16 + (is_trump << faces // 4).sum(axis=1))
    return np.asarray(candidates[np.arange(len(hands)), np.argmax(strengths, axis=0)])


def _suits_followed(rules: Rules) -> Array:
    """Return ``[trump, card]``: the suit that a card follows. For the left bower and the joker it is trump."""
    faces = len(card_names(rules.deck, rules.joker))
    return np.array([member_mask(suit_sets(rules, trump), faces).argmax(axis=0) for trump in SUITS])
