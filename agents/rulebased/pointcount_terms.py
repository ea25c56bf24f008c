"""The terms of a point count (the cards and bonuses that earn points), and how often each applies to a hand."""

from functools import cache
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field

from euchre_env.cards import JOKER, RANKS, SUIT_LETTERS, card_names
from euchre_env.engine.game import game_of
from euchre_env.engine.table import ORDER
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

Seat = Literal["first", "second", "third", "dealer"]
# "order" calls the upcard's suit, "next" the other suit of its colour, and "green" a suit of the other colour.
Call = Literal["order", "next", "green"]
SEATS: tuple[Seat, ...] = get_args(Seat)
CALLS: tuple[Call, ...] = get_args(Call)
# The seat whose thresholds each player but the dealer uses, from the dealer's left. With two teams of three, the fourth
# is the dealer's partner as the second is, and the fifth is an opponent as the third is.
_BEFORE_DEALER: tuple[Seat, ...] = ("first", "second", "third", "second", "third")

Points = Annotated[float, Field(ge=-1e6, le=1e6)]

_RANK_NAMES = dict(zip(RANKS, ("seven", "eight", "nine", "ten", "jack", "queen", "king", "ace"), strict=True))


class _Ranks(Settings):
    ace: Points = 0
    king: Points = 0
    queen: Points = 0
    ten: Points = 0
    nine: Points = 0
    eight: Points = 0
    seven: Points = 0


class TrumpValues(_Ranks):
    """The points for each trump card. ``right`` and ``left`` are the bowers."""

    right: Points = 0
    left: Points = 0
    joker: Points = 0


class SideValues(_Ranks):
    """The points for each card that is not a trump."""

    jack: Points = 0


class Bonuses(Settings):
    """The points for the shape of the hand, and for who would get the upcard."""

    void: Points = 0  # for each side suit not held, if the hand has a trump to ruff with
    singleton: Points = 0  # for each side suit of one card, if the hand has a trump
    long_trump: Points = 0  # for each trump after the second
    upcard_to_partner: Points = 0
    upcard_to_opponent: Points = 0
    bower_to_opponent: Points = 0  # added to `upcard_to_opponent` when the upcard is a jack


_GROUPS: dict[str, type[Settings]] = {"trump": TrumpValues, "side": SideValues, "bonus": Bonuses}
TERMS = tuple((group, key) for group, kind in _GROUPS.items() for key in kind.model_fields)
CARD_TERMS = len(TERMS) - len(Bonuses.model_fields)  # the terms for cards come first, then the bonuses


def _with_second_copies(rules: Rules, sets: Array) -> Array:
    """Add the bits of a Pinochle pack's second copies to some sets of cards. In any other pack, change nothing."""
    game = game_of(rules)[0]
    return np.asarray((sets | sets << int(game["faces"])) & game["all_cards"])


@cache
def cards_of_term(rules: Rules) -> Array:
    """Return the bit set of the cards that earn each card term, indexed by ``[trump, term]``."""
    sets = np.zeros((4, CARD_TERMS), np.int64)
    for trump, letter in enumerate(SUIT_LETTERS):
        special = {JOKER: "joker", "J" + letter: "right", "J" + SUIT_LETTERS[trump ^ 3]: "left"}
        for card, name in enumerate(card_names(rules.deck, rules.joker)):
            group = "trump" if name in special or name[1] == letter else "side"
            sets[trump, TERMS.index((group, special.get(name) or _RANK_NAMES[name[0]]))] |= 1 << card
    return _with_second_copies(rules, sets)


def seat_of(view: View) -> Array:
    """Return the seat whose thresholds the player to move uses, as an index into `SEATS`."""
    by_place = [SEATS.index(seat) for seat in (*_BEFORE_DEALER[: view.rules.seats - 1], "dealer")]
    return np.take(by_place, view.place_of(view.player))


def call_of(view: View, trump: Array) -> Array:
    """Return the kind of call that each row's ``trump`` is or would be, as an index into `CALLS`."""
    ordered = (view.tables["phase"] == ORDER) | view.tables["picked_up"]
    return np.where(ordered, 0, np.where(trump == view.tables["upcard"] & 3 ^ 3, 1, 2))


def is_blind(view: View) -> Array:
    """Return whether the upcard is the joker, so that the dealer names trump without looking."""
    return np.asarray(view.upcard == game_of(view.rules)[0]["joker_card"])


def cards_held(view: View) -> Array:
    """Return the cards of each player to move, as bit sets. A dealer who may pick up the upcard has it too."""
    hands: Array = view.tables["hand"][np.arange(len(view)), view.player]
    takes = (view.tables["phase"] == ORDER) & (view.player == view.dealer)
    upcards = 1 << view.upcard
    second_copies = (hands & upcards) << int(game_of(view.rules)[0]["faces"])
    return np.where(takes, hands | upcards | second_copies, hands)


def after_each_discard(dealers: View) -> Array:
    """Return ``(hand_size, n)`` bit sets: each hand that a dealer could keep, with the upcard in it."""
    hands, options = cards_held(dealers), []
    spare = hands & ~(1 << dealers.upcard)
    for _ in range(dealers.rules.hand_size):
        options.append(hands ^ spare & -spare)  # discard the lowest set bit of `spare`
        spare &= spare - 1
    return np.array(options)


def term_counts(view: View, trump: Array, hands: Array) -> Array:
    """Count how often each term applies to each of ``hands`` (bit sets), as an ``(n, len(TERMS))`` array."""
    game, rows = game_of(view.rules)[0], np.arange(len(view))
    cards = np.bitwise_count(hands[:, None] & cards_of_term(view.rules)[trump])
    suits = _with_second_copies(view.rules, game["suit_cards"])
    lengths = np.bitwise_count(hands[:, None] & suits[trump]).astype(np.int64)
    trumps, may_ruff = lengths[rows, trump], np.arange(4) != trump[:, None]
    may_ruff &= trumps[:, None] > 0
    player, dealer = view.player, view.dealer
    to_another = (call_of(view, trump) == 0) & (player != dealer)
    to_opponent = to_another & ((player - dealer) % view.rules.sides != 0)
    jack_is_up = cards_of_term(view.rules)[trump, TERMS.index(("trump", "right"))] >> view.tables["upcard"] & 1 == 1
    bonuses = {
        "void": (may_ruff & (lengths == 0)).sum(axis=1),
        "singleton": (may_ruff & (lengths == 1)).sum(axis=1),
        "long_trump": np.maximum(trumps - 2, 0),
        "upcard_to_partner": to_another & ~to_opponent,
        "upcard_to_opponent": to_opponent,
        "bower_to_opponent": to_opponent & jack_is_up,
    }
    return np.column_stack([cards, *(bonuses[key] for key in Bonuses.model_fields)])


def add_up(counts: Array, weights: Array) -> Array:
    """Return the point count for each row of `term_counts`, given the points for each term."""
    return np.asarray((counts * weights).sum(axis=1).round(6))  # rounded, or 0.1 + 0.7 would miss 0.8
