"""`HandClass`: every hand that matches some wildcards or a predicate, each with the upcards that may go with it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from euchre_env.cards import JOKER, card_names, parse_card
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.state.situation import member_mask, members
from euchre_env.util.types import Array

ANY_CARD = "??"
NO_UPCARD = -1
_MOST_PARTIAL_HANDS = 10**7  # at any stage of listing a class
_EXAMPLES = 1000
_MOST_TESTED = 10**7  # calls of a predicate
_WILDCARD = re.compile(r"(10|.)(.[\N{VARIATION SELECTOR-15}\N{VARIATION SELECTOR-16}]?)")  # a rank and a suit

Predicate = Callable[[tuple[str, ...], str | None], object]  # takes the cards and the upcard


class Members(NamedTuple):
    """Some hands of a class. Cards are numbered through the whole pack, so a Pinochle card's two copies differ."""

    hands: Array  # (n, cards in a hand)
    upcards: Array  # (n,), or `NO_UPCARD` in a game that turns none

    def at(self, rows: Array) -> "Members":
        """Return some of the rows."""
        return Members(self.hands[rows], self.upcards[rows])


@dataclass(frozen=True, eq=False)
class HandClass:
    """A set of hands. A *member* is a hand with one of its upcards, and every member is dealt equally often.

    The hands are listed, so drawing from a rare class takes no longer than from a common one.

    Attributes
    ----------
    hands
        ``(n, cards in a hand)``, numbered as in `Members`.
    upcards
        For each hand, the bit set of its upcards. In a game that turns none, it is 1.
    """

    rules: Rules
    hands: Array
    upcards: Array

    @classmethod
    def matching(cls, cards: Sequence[str], up: str | None, rules: Rules, only_some: bool = False) -> "HandClass":
        """List the hands in which each of ``cards``, which may be wildcards, is matched by a different card.

        With ``only_some``, a large class is thinned out, to serve only for examples.
        """
        allowed, upcards = [_matches(word, rules) for word in cards], 1 if up is None else upcards_matching(up, rules)
        hands, held = np.empty((1, 0), np.int8), np.zeros(1, np.int64)
        order = sorted(range(len(cards)), key=lambda place: allowed[place].bit_count())
        for place in order:
            choices = np.array(members(allowed[place]), np.int64)
            if only_some and len(choices) == rules.cards:
                step = len(hands) // _EXAMPLES + 1
                hands, held = hands[::step], held[::step]
            if len(hands) * len(choices) > _MOST_PARTIAL_HANDS:
                raise EuchreError(f"too many hands of {rules} match '{' '.join(cards)}': name more of the cards")
            rows, picks = np.nonzero(held[:, None] >> choices & 1 == 0)
            held, firsts = np.unique(held[rows] | 1 << choices[picks], return_index=True)
            hands = np.column_stack([hands[rows[firsts]], choices[picks[firsts]].astype(np.int8)])
            if not len(hands):
                raise EuchreError(f"no hand matches '{' '.join(cards)}': no card is left for {cards[place]}")
        found = cls(rules, hands[:, np.argsort(order)], np.ones_like(held) if up is None else upcards & ~held)
        return found._nonempty(f"no hand matches '{' '.join(cards)}' with {up} up: the upcard would be in the hand")

    def where(self, predicate: Predicate) -> "HandClass":
        """Keep the members for which a user's function is true."""
        if len(self) > _MOST_TESTED:
            raise EuchreError(f"a predicate can test {_MOST_TESTED:,} hands, not {len(self):,}: narrow the upcard")
        names, kept = _pack(self.rules), []
        turned: Sequence[str | None] = names if self._turns_upcard else [None]
        for hand, upcards in zip(self.hands.tolist(), self.upcards.tolist(), strict=True):
            cards = tuple(names[card] for card in hand)
            kept.append(sum(1 << upcard for upcard in members(upcards) if predicate(cards, turned[upcard])))
        return replace(self, upcards=np.array(kept))._nonempty("no hand matches: the predicate is false for every one")

    def with_upcards(self, names: Sequence[str]) -> "HandClass":
        """Keep the members that have one of these upcards."""
        wanted = sum(_matches(name, self.rules) for name in names)
        return replace(self, upcards=self.upcards & wanted)._nonempty(f"no hand goes with {' or '.join(names)} up")

    @cached_property
    def upcard_names(self) -> list[str]:
        """The different upcards, from the lowest. It is empty in a game that turns none."""
        names = _pack(self.rules)
        turned = {names[card] for card in members(int(np.bitwise_or.reduce(self.upcards)))}
        return sorted(turned, key=names.index) if self._turns_upcard else []

    def __len__(self) -> int:
        return int(self._ends[-1])

    def draw(self, count: int, random: np.random.Generator, *, distinct: bool = False) -> Members:
        """Draw members uniformly and independently, or else at most ``count`` ``distinct`` ones."""
        numbers = random.choice(len(self), min(count, len(self)) if distinct else count, replace=not distinct)
        rows = np.searchsorted(self._ends, numbers, side="right")
        from_last = member_mask(self.upcards[rows], self.rules.cards)[:, ::-1].cumsum(axis=1)
        upcards = self.rules.cards - 1 - (from_last == (self._ends[rows] - numbers)[:, None]).argmax(axis=1)
        return Members(self.hands[rows].astype(np.int64), np.where(self._turns_upcard, upcards, NO_UPCARD))

    def names_of(self, drawn: Members) -> list[tuple[tuple[str, ...], str | None]]:
        """Return each member's cards and upcard by name."""
        names = _pack(self.rules)
        return [
            (tuple(names[card] for card in hand), None if upcard == NO_UPCARD else names[upcard])
            for hand, upcard in zip(drawn.hands.tolist(), drawn.upcards.tolist(), strict=True)
        ]

    @property
    def _turns_upcard(self) -> bool:
        return self.rules.bidding == "upcard"

    @cached_property
    def _ends(self) -> Array:
        """For each hand, the number of members up to and including its own."""
        return np.bitwise_count(self.upcards).cumsum(dtype=np.int64)

    def _nonempty(self, message: str) -> "HandClass":
        if not (kept := self.upcards != 0).any():
            raise EuchreError(message)
        return replace(self, hands=self.hands[kept], upcards=self.upcards[kept])


def is_wildcard(word: object) -> bool:
    """Whether a word of a hand stands for any of several cards."""
    return isinstance(word, str) and "?" in word


def upcards_matching(up: str, rules: Rules) -> int:
    """Return the bit set of the cards that match. A wildcard is never the joker, after which the bidding differs."""
    if rules.bidding != "upcard":
        raise EuchreError(f"{rules} turns no upcard")
    return _matches(up, rules) & ~(rules.joker * is_wildcard(up) << rules.deck)


def _pack(rules: Rules) -> tuple[str, ...]:
    """Return the name of every card in the pack, with a Pinochle pack's second copies last."""
    names = card_names(rules.deck, rules.joker)
    return names * (rules.cards // len(names))


def _matches(word: str, rules: Rules) -> int:
    """Return the bit set of the cards that a card's name or a wildcard stands for."""
    pack = _pack(rules)
    if not is_wildcard(word):
        names = {parse_card(word)}
    elif (word := word.strip()) in ("?", ANY_CARD):
        names = set(pack)
    else:
        parts = _WILDCARD.fullmatch(word)
        rank, suit = parts.groups() if parts else ("", "")
        try:
            names = {
                parse_card(rank.replace("?", name[0]) + suit.replace("?", name[1])) for name in pack if name != JOKER
            }
        except EuchreError:
            raise EuchreError(f"{word!r} is not a wildcard: write ? for a rank or a suit, as in A?, ?h or ??") from None
    if not (found := sum(1 << card for card, name in enumerate(pack) if name in names)):
        raise EuchreError(f"no card of the {rules.cards}-card pack of {rules} matches {word}")
    return found
