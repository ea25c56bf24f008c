"""Cards as text. A card's id is ``4 * rank + suit``, counted from the pack's lowest rank; the joker is last."""

import re
from collections.abc import Iterable
from functools import cache

from euchre_env.errors import EuchreError

RANKS = "789TJQKA"
RANK_WORDS = ("seven", "eight", "nine", "ten", "jack", "queen", "king", "ace")
SUIT_LETTERS = "cdhs"
SUITS = ("clubs", "diamonds", "hearts", "spades")
CONTRACTS = (*SUITS, "no-trump", "low-trump")
JOKER = "Jk"

_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", SUIT_LETTERS * 2, "\N{VARIATION SELECTOR-16}\N{VARIATION SELECTOR-15}")
_SPELLINGS = {"jk": JOKER, "joker": JOKER, "benny": JOKER} | {
    spelled + suit: rank + suit
    for rank, spelled in [*zip(RANKS, RANKS.lower(), strict=True), ("T", "10")]
    for suit in SUIT_LETTERS
}


@cache
def card_names(deck: int, joker: bool = False) -> tuple[str, ...]:
    """The names of a pack's different cards, indexed by id. A Pinochle pack has two copies of each of its 24."""
    ranks = RANKS[-6:] if deck == 48 else RANKS[-deck // 4 :]
    names = tuple(rank + suit for rank in ranks for suit in SUIT_LETTERS)
    return (*names, JOKER) if joker else names


def is_card(action: str) -> bool:
    """Whether an action's name is a card. Only cards have two-character names."""
    return len(action) == 2


def parse_card(text: str) -> str:
    """The standard spelling of one card: ``JH``, ``jh`` and ``J♥`` are ``Jh``, and ``10c`` is ``Tc``."""
    name = _SPELLINGS.get(text.strip().translate(_SYMBOLS).lower()) if isinstance(text, str) else None
    if name is None:
        raise EuchreError(f"{text!r} is not a card: write a rank and a suit, such as Jh, Tc or 9s")
    return name


def split_cards(cards: str | Iterable[str]) -> tuple[str, ...]:
    """The words of several cards, given as a list or as text with spaces or commas between them."""
    if not isinstance(cards, Iterable):
        raise EuchreError(f"{cards!r} is not a list of cards: write them as 'Jh Ah Ad 9c Tc'")
    return tuple(re.findall(r"[^\s,]+", cards) if isinstance(cards, str) else cards)


def parse_cards(cards: str | Iterable[str]) -> tuple[str, ...]:
    """The standard spellings of several cards, given as for `split_cards`."""
    return tuple(map(parse_card, split_cards(cards)))
