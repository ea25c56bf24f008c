"""Translating one deal of a record into the engine's names for cards and calls."""

from dataclasses import dataclass

from euchre_env.cards import CONTRACTS, JOKER, SUIT_LETTERS, SUITS, card_names
from euchre_env.errors import EuchreError, whole_number
from euchre_env.records.egn import BENNY, SHORT_CALLS, Bidding, Play, RecordedDeal
from euchre_env.rules.definition import Rules

SEATS = 4
CALL_NAMES = {"Pass": "pass", "n": CONTRACTS[4]} | dict(zip(SUIT_LETTERS, SUITS, strict=True))

# EGN may write a suit by its relation to trump: `t` is trump, `n` is next (the same colour), and `g` and `h` are the
# two green suits (the other colour). In a deal that also names real suits, `h` is hearts.
_ROLES = "tngh"
_NOMINAL_TRUMP = "s"  # assumed for a deal that names no real suit; with spades, the green `h` is hearts


@dataclass(frozen=True)
class ParsedDeal:
    """What a record says of one deal, in the engine's names for cards and calls."""

    dealer: int
    upcard: str
    listed: tuple[tuple[str, ...], ...]  # by seat: the cards that the record says it was dealt
    calls: tuple[tuple[int, str], ...]  # each with its index in the record
    alone: bool
    lone_defender: int | None
    discard: str | None
    tricks: tuple[tuple[str, ...], ...]


def parse_deal(deal: RecordedDeal, rules: Rules) -> ParsedDeal:
    """Translate a recorded deal, or raise `EuchreError` if it uses a feature or a card that cannot be replayed."""
    state, bidding, play = deal.initial_state, deal.bidding or Bidding(calls=[]), deal.play or Play(tricks=[])
    if bidding.card_exchanges:
        raise EuchreError("cardExchanges are not supported")
    if "x" in bidding.calls:
        raise EuchreError("the unknown call 'x' is not supported")
    for card in (state.up_card, *(card for trick in play.tricks for card in trick)):
        if _is_unknown(card):
            raise EuchreError(f"the unknown card {card} is not supported as the upcard or in a trick")
    hands = [[card for card in hand if not _is_unknown(card)] for hand in state.player_cards or []]
    if any(hands[SEATS:]):
        raise EuchreError(f"playerCards has {len(hands)} hands, and there are {SEATS} seats")
    discard = None if bidding.discard is None or _is_unknown(bidding.discard) else bidding.discard

    spoken = [SHORT_CALLS.get(call, call) for call in bidding.calls]
    groups = [[state.up_card], [discard] if discard else [], *hands, *play.tricks]
    name = _Spelling(rules, state.up_card, spoken, [card for group in groups for card in group])
    upcard = name(state.up_card)
    calls = list(enumerate(spoken))
    if upcard == JOKER and spoken[: SEATS - 1] == ["Pass"] * (SEATS - 1):
        calls = calls[SEATS - 1 :]  # drop the placeholder passes: only the dealer calls on a joker
    if "Order" in spoken and upcard[1] != name.trump and not set(spoken) - {"Pass", "Order"}:
        raise EuchreError(f"the upcard {state.up_card} has no suit that can be ordered up")
    ordered = CALL_NAMES.get(upcard[1], "Order")

    tricks = [tuple(map(name, trick)) for trick in play.tricks]
    while tricks and not tricks[-1]:
        tricks.pop()
    return ParsedDeal(
        dealer=whole_number("the dealer", state.dealer, 0, SEATS - 1),
        upcard=upcard,
        listed=tuple(tuple(map(name, hand)) for hand in [*hands, [], [], [], []][:SEATS]),
        calls=tuple((index, CALL_NAMES.get(call, ordered)) for index, call in calls),
        alone=bool(bidding.is_alone or play.is_alone),
        lone_defender=bidding.alone_defender,
        discard=name(discard) if discard else None,
        tricks=tuple(tricks),
    )


def _is_unknown(card: str) -> bool:
    return "x" in card.lower()


class _Spelling:
    """Converts the cards of one deal to the engine's names, including those written by their relation to trump."""

    def __init__(self, rules: Rules, upcard: str, calls: list[str], cards: list[str]) -> None:
        self.rules = rules
        turned = upcard[1:].lower() if upcard[1:].lower() in tuple(SUIT_LETTERS) else _NOMINAL_TRUMP
        self.trump = next((call for call in calls if call not in ("Pass", "Order")), turned)
        self.suits = {letter: letter.lower() for letter in SUIT_LETTERS + SUIT_LETTERS.upper()}
        if self.trump in SUIT_LETTERS:
            self.suits |= {"t": self.trump, "n": SUIT_LETTERS[SUIT_LETTERS.index(self.trump) ^ 3]}
            letters = {card[1] for card in cards if card[1:]}
            if "g" in letters and letters <= set(_ROLES):
                self._name_the_green_suits(upcard, calls)

    def _name_the_green_suits(self, upcard: str, calls: list[str]) -> None:
        if upcard[1:] == "h" and set(calls) <= {"Pass", "Order"}:
            if "Order" in calls:  # trump cannot be green, so `h` is hearts
                return
            self.trump, self.suits["t"], self.suits["n"] = _NOMINAL_TRUMP, _NOMINAL_TRUMP, "c"
        green = [letter for letter in SUIT_LETTERS if letter not in (self.suits["t"], self.suits["n"])]
        self.suits["g"], self.suits["h"] = green

    def __call__(self, card: str) -> str:
        spelled = {"R": "Jt", "L": "Jn"}.get(card, card)
        rank, suit = spelled[0], spelled[1:]
        if card != BENNY and suit not in self.suits:
            reason = "the deal is at no trump" if "t" not in self.suits else "other cards of the deal name their suits"
            raise EuchreError(f"the card {card} is ambiguous, because {reason}: write its rank and suit")
        name = JOKER if card == BENNY else rank.replace("N", "9") + self.suits[suit]
        if name not in card_names(self.rules.deck, self.rules.joker):
            setting = "joker" if card == BENNY else "min_rank"
            raise EuchreError(f"{card} is not in the {self.rules.cards}-card pack that the ruleset's {setting} gives")
        return name
