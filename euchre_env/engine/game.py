"""`Game`: a `Rules` value as the record of options and look-up tables that compiled code reads."""

from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from euchre_env.cards import CONTRACTS, JOKER, RANKS, SUIT_LETTERS, SUITS, card_names
from euchre_env.engine.jit.decorators import Flag, Short, Small, Word, record_dtype
from euchre_env.engine.table import LOW_TRUMP, MAX_CARDS, NO_TRUMP, NONE, UNDECIDED
from euchre_env.layout import OPTION_FLAGS, PHASES, layout_of
from euchre_env.rules.definition import Rules
from euchre_env.rules.options import RuleOptions, allowed_values, changed_options, declarations
from euchre_env.util.types import Array

MAX_FACES = 33  # different cards in a pack: 32 and the joker
TRUMPS = UNDECIDED + 1  # the values of `Table.trump`
TRUMP_POWER = 16  # added to a trump's rank, so that it exceeds that of any other card

Real = Annotated[float, np.float64]


def choice_code(option: str, value: str) -> Any:
    """The number that `Game` holds for one value of an option whose values are strings, such as ``bidding``.

    The result is an int. It is typed Any because mypy believes that the field it is compared with is a string.
    """
    return allowed_values(option).choices.index(value)


BY_UPCARD, BY_CALL, BY_AUCTION, BY_FORCE = (
    choice_code("bidding", value) for value in ("upcard", "call", "auction", "forced")
)
NEVER, AGAINST_LONER, ALWAYS = (choice_code("defend_alone", value) for value in ("off", "vs_loner", "always"))
CALL_ACE = choice_code("teams", "call-ace")
LONER_LEFT = choice_code("loner_lead", "loner_left")

# `GAME` has a field for every option. This base class tells mypy so, and lets it check their names and types.
if TYPE_CHECKING:
    _OptionFields = RuleOptions
else:
    _OptionFields = object


class Offsets:
    """Where each feature of the layout starts in an observation."""

    hand: Short
    outstanding: Short
    upcard: Short
    discard: Short
    trick: Short
    takers: Short
    played: Short
    order: Short
    packet: Short
    given: Short
    shown: Short
    face_up: Short
    covering: Short
    piles: Short
    uncovered: Short
    voids: Short
    phase: Short
    dealer: Short
    passed_upcard: Short
    passed: Short
    went_under: Short
    bids: Short
    maker: Short
    trump: Short
    no_trump: Short
    low_trump: Short
    picked_up: Short
    alone: Short
    called_suit: Short
    declined: Short
    lone_defender: Short
    led_suit: Short
    leader: Short
    winner: Short
    tricks: Short
    points: Short
    needed: Short
    close: Short
    games: Short
    deals_left: Short
    options: Short


class Game(_OptionFields):
    """Every option of `Rules` under its own name, and the fields below.

    An option whose values are strings, such as ``bidding``, holds a `choice_code`: compare it with one of those, never
    with a string. None is held as NONE, except in the five options listed first here.
    """

    first_packet: Small  # 0 unless trump is forced
    march_tricks: Small  # the hand's size, if the option is None
    euchred_loner_points: Small  # `euchre_points`, if the option is None
    target: Short  # 0 in a match of fixed length
    deals: Short  # 0 in a match to a target

    sides: Small
    cards: Small  # counting both copies of a Pinochle card
    faces: Small  # different cards; in a set of cards, the bit of a second copy is `faces + card`
    joker_card: Small
    most_points: Small  # the most that a side can score in a hand
    fewest_points: Small

    # A card's action is its id. An action that this game lacks is NONE.
    actions: Small
    pass_action: Small
    alone_action: Small
    partner_action: Small
    under_action: Small
    first_bid_action: Small  # the bid of one trick; the higher bids follow it
    trump_action: Annotated[list[int], np.int8, TRUMPS]  # by trump: the action that names it
    trump_named: Annotated[list[int], np.int8, 64]  # by action: the trump that it names
    suit_actions: Word
    trump_actions: Word  # the suits, and no trump and low trump if allowed

    all_cards: Word
    all_faces: Word
    suited: Word  # every card but the joker
    under_low: Word  # the nines and tens
    under_high: Word  # the queens, if they may go under
    side_seats: Annotated[list[int], np.int8, 6]  # by seat: the seats that share its score
    pack: Annotated[list[int], np.int8, MAX_CARDS]  # the card ids before shuffling

    # These are indexed by trump first. UNDECIDED ranks the cards as no trump does.
    suit_of: Annotated[Array, np.int8, TRUMPS, MAX_FACES]  # by card: the suit that it follows
    power: Annotated[Array, np.int8, TRUMPS, MAX_FACES]  # by card: its rank in that suit, plus any TRUMP_POWER
    suit_cards: Annotated[Array, np.int64, TRUMPS, 4]  # by suit: the cards that follow it
    beaten_by: Annotated[Array, np.int64, TRUMPS, MAX_FACES]  # by card: those that take the trick from it

    standard_layout: Flag  # whether the encoder compiled for `standard`'s offsets can be used
    at: Offsets
    phase_column: Annotated[list[int], np.int8, len(PHASES)]  # by phase: its place in the `phase` feature
    option_flags: Short  # the `options` feature, as bits


def _option_dtype(name: str) -> type[np.generic]:
    allowed = allowed_values(name)
    if allowed.kind is bool:
        return np.bool_
    if allowed.kind is float:
        return np.float64
    largest = len(allowed.choices) if allowed.kind is str else max(map(abs, allowed.limits or allowed.choices))
    return np.int8 if largest < 2**7 else np.int16 if largest < 2**15 else np.int64


def _game_dtype() -> np.dtype[np.void]:
    listed = record_dtype(Game)
    fields = {name: _option_dtype(name) for name in declarations()} | {
        name: listed[name] for name in listed.names or ()
    }
    return np.dtype(list(fields.items()), align=True)


GAME = _game_dtype()


@cache
def game_of(rules: Rules) -> Array:
    """The `Game` of ``rules``, as an array of one. Kernels take it as ``games`` and read ``games[0]``."""
    games = np.zeros(1, GAME)
    for key, value in (_options(rules) | _derived_fields(rules) | _actions(rules) | _card_sets(rules)).items():
        games[key] = value
    for trump in range(TRUMPS):
        _rank_cards(games[0], rules, trump)
    for feature in layout_of(rules).features:
        games["at"][feature.name] = feature.start
    return games


def _options(rules: Rules) -> dict[str, object]:
    values: dict[str, object] = {}
    for name in declarations():
        value = getattr(rules, name)
        values[name] = choice_code(name, value) if isinstance(value, str) else NONE if value is None else value
    euchred_loner = rules.euchre_points if rules.euchred_loner_points is None else rules.euchred_loner_points
    return values | {
        "first_packet": rules.first_packet or 0,
        "march_tricks": rules.march_tricks or rules.hand_size,
        "euchred_loner_points": euchred_loner,
        "target": rules.target or 0,
        "deals": rules.deals or 0,
    }


def _derived_fields(rules: Rules) -> dict[str, object]:
    awards = [
        getattr(rules, name) for name, option in declarations().items() if option.awarded and option.awarded(rules)
    ]
    auction, phases, changed = rules.bidding == "auction", layout_of(rules).phases, changed_options(rules)
    return {
        "sides": rules.sides,
        "most_points": rules.hand_size if auction else max(awards),
        "fewest_points": -rules.hand_size if auction else -int(rules.countdown),
        "side_seats": [sum(1 << s for s in range(seat % rules.sides, rules.seats, rules.sides)) for seat in range(6)],
        "standard_layout": layout_of(rules) == layout_of(Rules()),
        "phase_column": [phases.index(phase) if phase in phases else NONE for phase in PHASES],
        "option_flags": sum(1 << index for index, flag in enumerate(OPTION_FLAGS) if flag in changed),
    }


def _actions(rules: Rules) -> dict[str, object]:
    names = layout_of(rules).action_names
    ids = {name: action for action, name in enumerate(names)}
    named = [CONTRACTS.index(name) if name in CONTRACTS else NONE for name in names]
    return {
        "actions": len(names),
        **{f"{name}_action": ids.get(name, NONE) for name in ("pass", "alone", "partner", "under")},
        "first_bid_action": ids.get("bid-1", NONE),
        "trump_action": [ids.get(name, NONE) for name in CONTRACTS] + [NONE],
        "trump_named": named + [NONE] * (64 - len(names)),
        "suit_actions": sum(1 << ids[name] for name in SUITS),
        "trump_actions": sum(1 << ids[name] for name in CONTRACTS if name in ids),
    }


def _card_sets(rules: Rules) -> dict[str, object]:
    names = card_names(rules.deck, rules.joker)
    return {
        "cards": rules.cards,
        "faces": len(names),
        "joker_card": names.index(JOKER) if rules.joker else NONE,
        "all_cards": (1 << rules.cards) - 1,
        "all_faces": (1 << len(names)) - 1,
        "suited": (1 << rules.deck) - 1,
        "under_low": sum(1 << card for card, name in enumerate(names) if name[0] in "9T"),
        "under_high": sum(1 << card for card, name in enumerate(names) if name[0] == "Q" and rules.under_queens),
        "pack": np.arange(MAX_CARDS) % len(names),
    }


def _suits_in_order(names: tuple[str, ...], trump: int) -> list[list[str]]:
    """Each suit's cards from lowest to highest."""
    ranks = RANKS[::-1] if trump == LOW_TRUMP else RANKS
    suits = [[rank + letter for rank in ranks if rank + letter in names] for letter in SUIT_LETTERS]
    top_trumps = ["J" + SUIT_LETTERS[trump ^ 3], "J" + SUIT_LETTERS[trump]] if trump < NO_TRUMP else []
    suits = [[name for name in suit if name not in top_trumps] for suit in suits]
    if JOKER in names:
        top_trumps.append(JOKER)
    suits[trump % 4] += top_trumps
    return suits


def _rank_cards(game: np.void, rules: Rules, trump: int) -> None:
    """Fill in ``suit_of``, ``power``, ``suit_cards`` and ``beaten_by`` for one trump."""
    names = card_names(rules.deck, rules.joker)
    suits = [[names.index(name) for name in suit] for suit in _suits_in_order(names, trump)]
    for suit, cards in enumerate(suits):
        game["suit_cards"][trump, suit] = sum(1 << card for card in cards)
        ruffs = suits[trump] if trump < NO_TRUMP and suit != trump else []
        for rank, card in enumerate(cards):
            higher = cards[rank + (rules.duplicate_wins == "first") :]
            game["suit_of"][trump, card] = suit
            game["power"][trump, card] = rank + TRUMP_POWER * (suit == trump)
            game["beaten_by"][trump, card] = sum(1 << other for other in higher + ruffs)
