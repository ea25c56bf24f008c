"""The phrases that name each move, such as "jack of hearts", "J♥" or "order it up"."""

import re
from collections.abc import Iterator

from euchre_env.cards import JOKER, RANK_WORDS, RANKS, SUIT_LETTERS, SUITS, is_card
from euchre_env.state.situation import Situation

MARK = "@"  # starts the word that stands for a move, such as "@Jh"

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SUIT_SIGNS = ("♣♧", "♦♢", "♥♡", "♠♤")
_ORDER_UP = (
    r"(?:order|pick|take)(?:ing)?(?: it| them| him| her| the (?:up ?card|card|dealer))? ?up|order(?: it)?|assist"
)
_ALONE = r"alone|loner|solo|without (?:my |a )?partner|promise every trick"
# "As" and "Ah" are words as well as cards.
_CONJUNCTION = re.compile(
    r"\bas(?= +(?!because\b|since\b|is\b|or\b|and\b)\w)|(?:^|(?<=[.!?] ))As(?= +(?:a|the|I|my)\b)", re.M
)
_INTERJECTION = re.compile(r"(?:^|(?<=[.!?] ))ah[,!] +(?=(?:i|this|that|it|what|well|yes|no|ok|so|let)\b)", re.I | re.M)


def mark_moves(text: str, seen: Situation) -> str:
    """Return the text in lower case, with each phrase that names a move here replaced by `MARK` and the move's name."""
    text = _INTERJECTION.sub("", _CONJUNCTION.sub("because", text.replace(MARK, " "))).lower()
    patterns, moves = zip(*_phrases(seen), strict=True)
    any_phrase = re.compile(rf"(?<!\w)(?:{'|'.join(f'({pattern})' for pattern in patterns)})(?!\w)")

    def marked(found: re.Match[str]) -> str:
        move = moves[(found.lastindex or 0) - 1]
        return f" {MARK}{move} " if move else " "

    return any_phrase.sub(marked, text)


def _phrases(seen: Situation) -> Iterator[tuple[str, str]]:
    """Yield patterns, each with the move that it names, or "" for words to skip. The first to fit is taken."""
    if is_card(seen.legal[0]):
        yield from _card_phrases(seen)
    elif seen.phase == "auction":
        for tricks, word in enumerate(_NUMBERS, 1):
            yield rf"(?:bid[- ]?)?(?:{tricks}|{word})(?: tricks?)?", f"bid-{tricks}"
    elif seen.phase in ("alone", "defend"):
        yield rf"(?:not|won'?t|don'?t)(?: to)?(?: (?:go|play|defend)(?:ing)?)?(?: it)? (?:{_ALONE})", "partner"
        yield _ALONE, "alone"
        yield r"(?:(?:with|keep) (?:my |a |the )?)?partner", "partner"
    else:
        yield from _trump_phrases(seen)
    yield r"pass(?:ing)?", "pass"


def _card_phrases(seen: Situation) -> Iterator[tuple[str, str]]:
    for rank in RANKS:
        for suit in SUIT_LETTERS:
            yield _card(rank + suit), rank + suit
    yield "joker|benny|jk", JOKER
    if seen.trump in SUITS:
        trump = SUITS.index(seen.trump)
        yield "right bower", "J" + SUIT_LETTERS[trump]
        yield "left bower", "J" + SUIT_LETTERS[trump ^ 3]
    for rank, word in zip(RANKS, RANK_WORDS, strict=True):
        held = {card for card in seen.hand if card[0] == rank and card != JOKER}
        if len(held) == 1:
            yield rf"{word}(?! of)", held.pop()


def _trump_phrases(seen: Situation) -> Iterator[tuple[str, str]]:
    if seen.phase == "order" and seen.upcard:
        yield rf"(?:not|won'?t|don'?t)(?: to)? (?:{_ORDER_UP})(?: the up ?card)?|turn (?:it )?down", "pass"
        yield _ORDER_UP, SUITS[SUIT_LETTERS.index(seen.upcard[1])]
        yield _card(seen.upcard), ""  # as in "order up the jack of hearts"
        yield "under", "under"
    if seen.phase != "call-partner" and seen.rules.loners:
        yield "(?<!not )(?:go )?alone", ""  # as in "hearts, alone": that is asked separately
    for suit, signs in zip(SUITS, _SUIT_SIGNS, strict=True):
        ace = "(?:ace of )?" if seen.phase == "call-partner" else ""
        yield rf"{ace}{suit}?(?: [{signs}])?|[{signs}]", suit
    if seen.rules.no_trump:
        yield "no[- ]?trumps?", "no-trump"
    if seen.rules.low_trump:
        yield "low[- ]?trumps?", "low-trump"


def _card(card: str) -> str:
    """Return the pattern of a card's spellings."""
    suit = SUIT_LETTERS.index(card[1])
    short_rank = "(?:t|10)" if card[0] == "T" else card[0].lower()
    rank, signs = f"(?:{short_rank}|{RANK_WORDS[RANKS.index(card[0])]})", f"[{_SUIT_SIGNS[suit]}]"
    after_suit = rf"{signs} ?{rank}|{SUITS[suit]}? {RANK_WORDS[RANKS.index(card[0])]}"
    return rf"{short_rank}{card[1]}|{rank}(?:[- ]of)?[- ]?(?:{SUITS[suit]}?|{signs})|{after_suit}"
