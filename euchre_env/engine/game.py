"""`Game`: a `Rules` value turned into the tables and switches that compiled code reads."""

from functools import cache
from typing import Annotated

import numpy as np

from euchre_env.cards import CONTRACTS, JOKER, RANKS, SUIT_LETTERS, SUITS, card_names
from euchre_env.engine.jit.decorators import Flag, Short, Small, Word, record_dtype
from euchre_env.engine.table import LOW_TRUMP, MAX_CARDS, NO_TRUMP, NONE, UNDECIDED
from euchre_env.layout import OPTION_FLAGS, PHASES, layout_of
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

MAX_FACES = 33
TRUMPS = UNDECIDED + 1
TRUMP_POWER = 16  # added to the power of a trump

BY_UPCARD, BY_CALL, BY_AUCTION, BY_FORCE = range(4)
FIXED_TEAMS, CUTTHROAT, CALL_ACE = range(3)
NEVER, AGAINST_LONER, ALWAYS = range(3)


Real = Annotated[float, np.float64]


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


class Game:
    """A field named after an option of `Rules` holds that option."""

    seats: Small
    sides: Small
    hand_size: Small
    cards: Small  # with both copies of a Pinochle card
    faces: Small  # different cards; the bit of a second copy is `faces + card`
    joker_card: Small
    teams: Small
    bidding: Small
    defend_alone: Small
    covered: Flag
    first_packet: Small
    min_bid: Small
    stick_the_dealer: Flag
    dealer_needs_trump: Flag
    may_discard_upcard: Flag
    discard_before_alone: Flag
    going_under: Flag
    under_repeated: Flag
    show_cards: Flag
    ace_only: Flag
    loners: Flag
    loner_left_leads: Flag
    canadian_loner: Flag
    brownstown: Flag
    trump_lead: Flag

    made_points: Small
    march_points: Small
    march_tricks: Small
    lone_march_points: Small
    euchre_points: Small
    euchred_loner_points: Small
    lone_defender_points: Small
    most_points: Small  # that a side can gain in a hand
    fewest_points: Small
    countdown: Flag
    lapping: Flag
    money: Flag
    games_to_win: Small
    target: Short  # 0 in a match of fixed length
    deals: Short  # 0 in a match to a target
    max_hands: Short
    stake_per_game: Real
    stake_per_point: Real

    # A card's action is its id. An action that this game lacks is NONE.
    actions: Small
    pass_action: Small
    alone_action: Small
    partner_action: Small
    under_action: Small
    first_bid_action: Small  # for one trick
    trump_action: Annotated[list[int], np.int8, TRUMPS]
    trump_named: Annotated[list[int], np.int8, 64]  # by action
    suit_actions: Word
    trump_actions: Word  # the suits, and no trump and low trump if allowed

    all_cards: Word
    all_faces: Word
    suited: Word  # all but the joker
    under_low: Word  # the nines and tens
    under_high: Word  # the queens, if they may go under
    side_seats: Annotated[list[int], np.int8, 6]  # by seat: the seats that share its score
    pack: Annotated[list[int], np.int8, MAX_CARDS]  # unshuffled

    # By trump; UNDECIDED ranks the cards as no trump does.
    suit_of: Annotated[Array, np.int8, TRUMPS, MAX_FACES]  # by card: the suit that it follows
    power: Annotated[Array, np.int8, TRUMPS, MAX_FACES]  # by card: its rank in that suit, from 0
    suit_cards: Annotated[Array, np.int64, TRUMPS, 4]
    beaten_by: Annotated[Array, np.int64, TRUMPS, MAX_FACES]  # by card: those that take the trick from it

    standard_layout: Flag
    at: Offsets
    phase_column: Annotated[list[int], np.int8, len(PHASES)]
    option_flags: Short


GAME = record_dtype(Game)


@cache
def game_of(rules: Rules) -> Array:
    """The `Game` of ``rules``, as an array of one. Kernels take it as ``games`` and read ``games[0]``."""
    games = np.zeros(1, GAME)
    values = {key: value or 0 for key, value in rules.model_dump().items() if key in Game.__annotations__}
    for key, value in (values | _switches(rules) | _actions(rules) | _card_sets(rules)).items():
        games[key] = value
    for trump in range(TRUMPS):
        _rank_cards(games[0], rules, trump)
    for feature in layout_of(rules).features:
        games["at"][feature.name] = feature.start
    return games


def _switches(rules: Rules) -> dict[str, object]:
    euchred_loner = rules.euchre_points if rules.euchred_loner_points is None else rules.euchred_loner_points
    awards = [rules.made_points, rules.march_points, rules.euchre_points, euchred_loner]
    awards += [rules.lone_march_points] * (rules.loners or rules.teams == "call-ace")
    awards += [rules.lone_defender_points] * (rules.defend_alone != "off")
    auction, phases = rules.bidding == "auction", layout_of(rules).phases
    changed = [getattr(rules, flag) != Rules.model_fields[flag].default for flag in OPTION_FLAGS]
    return {
        "sides": rules.sides,
        "teams": {"fixed": FIXED_TEAMS, "cutthroat": CUTTHROAT, "call-ace": CALL_ACE}[rules.teams],
        "bidding": {"upcard": BY_UPCARD, "call": BY_CALL, "auction": BY_AUCTION, "forced": BY_FORCE}[rules.bidding],
        "defend_alone": {"off": NEVER, "vs_loner": AGAINST_LONER, "always": ALWAYS}[rules.defend_alone],
        "loner_left_leads": rules.loner_lead == "loner_left",
        "march_tricks": rules.march_tricks or rules.hand_size,
        "euchred_loner_points": euchred_loner,
        "most_points": rules.hand_size if auction else max(awards),
        "fewest_points": -rules.hand_size if auction else -int(rules.countdown),
        "side_seats": [sum(1 << s for s in range(seat % rules.sides, rules.seats, rules.sides)) for seat in range(6)],
        "standard_layout": layout_of(rules) == layout_of(Rules()),
        "phase_column": [phases.index(phase) if phase in phases else NONE for phase in PHASES],
        "option_flags": sum(flag << index for index, flag in enumerate(changed)),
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
        "under_high": sum(1 << card for card, name in enumerate(names) if name[0] == "Q") * rules.under_queens,
        "pack": np.arange(MAX_CARDS) % len(names),
    }


def _suits_in_order(names: tuple[str, ...], trump: int) -> list[list[str]]:
    """Each suit's cards from lowest to highest."""
    ranks = RANKS[::-1] if trump == LOW_TRUMP else RANKS
    suits = [[rank + letter for rank in ranks if rank + letter in names] for letter in SUIT_LETTERS]
    top_trumps = ["J" + SUIT_LETTERS[trump ^ 3], "J" + SUIT_LETTERS[trump]] if trump < NO_TRUMP else []
    suits = [[name for name in suit if name not in top_trumps] for suit in suits]
    suits[trump % 4] += top_trumps + [JOKER] * (JOKER in names)
    return suits


def _rank_cards(game: np.void, rules: Rules, trump: int) -> None:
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
