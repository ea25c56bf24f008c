"""`Question`: a position that a player asks about, with one hand or a class of hands, and its worlds."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from euchre_env.agents.base import Agent
from euchre_env.agents.match_equity.table import require_equity
from euchre_env.agents.search.weighted_worlds import condition, random_stream
from euchre_env.cards import split_cards
from euchre_env.errors import EuchreError
from euchre_env.experiments.advice.plans import Plans, class_plans, plans_at, plans_for
from euchre_env.experiments.advice.playouts import Aim, Playouts
from euchre_env.experiments.common.position_text import in_words
from euchre_env.experiments.common.positions import Score, Words, WrittenPosition, position, require_hand_size
from euchre_env.experiments.hand_classes.members import ANY_CARD, HandClass, Members, Predicate, is_wildcard
from euchre_env.experiments.hand_classes.worlds import worlds_holding
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

_EXAMPLES_TRIED = 16  # hands with which a history must fail before it is taken to be impossible with that upcard


class Prepared(NamedTuple):
    """A question's worlds and plans, not yet played."""

    playouts: Playouts
    chances: Array  # the probability of each move of the history
    held: Members | None = None  # for a class: the asker's cards in each world


@dataclass(frozen=True)
class Question:
    """The arguments of `advise` that describe the position.

    For a class of hands, ``cards`` and ``up`` are one member's, and ``pattern`` and ``any_up`` say what was asked.
    """

    cards: tuple[str, ...]
    up: str | None
    seat: str
    score: Score | None
    history: Words | None
    round: int | None
    rules: Rules
    seed: int
    hand_class: HandClass | None = None
    pattern: str | None = None  # the hands in words, unless there is just one
    any_up: str | None = None  # the upcard's wildcard, if it is one
    examples: dict[str | None, tuple[str, ...]] = field(default_factory=dict)  # by upcard: a hand that fits the history

    @classmethod
    def of(
        cls,
        hand: Words | Predicate,
        up: str | None,
        seat: str,
        score: Score | None,
        history: Words | None,
        bidding_round: int | None,
        rules: Rules,
        seed: int,
    ) -> "Question":
        """Read a question, and list its class of hands if it has a wildcard or a predicate."""
        cards = (ANY_CARD,) * rules.hand_size if callable(hand) else split_cards(hand)
        asked = cls(cards, up, seat, score, history, bidding_round, rules, seed)
        if not any(map(is_wildcard, (*cards, up))):
            return asked
        require_hand_size(cards, rules)
        if up is None and rules.bidding == "upcard":
            raise EuchreError(f"{rules} needs an upcard: name one, or give {ANY_CARD} for any")
        examples = dict(asked._examples(HandClass.matching(cards, up, rules, only_some=True)))
        first_up, first_cards = next(iter(examples.items()))
        example = replace(asked, cards=first_cards, up=first_up)
        seen = len(example.start.seen.dealt)  # in some games the asker bids before picking up every card
        hands = HandClass.matching(cards[:seen], up, rules)
        if up is not None:
            hands = hands.with_upcards([name for name in examples if name])
        pattern = f"any hand that matches {' '.join(cards[:seen])}" if any(map(is_wildcard, cards[:seen])) else None
        if callable(hand):
            hands, pattern = hands.where(hand), "any hand that the predicate accepts"
        any_up = ("any card" if up == ANY_CARD else f"any card that matches {up}") if is_wildcard(up) else None
        return replace(example, hand_class=hands, pattern=pattern, any_up=any_up, examples=examples)

    @cached_property
    def start(self) -> WrittenPosition:
        """The position, with placeholders for the other seats' cards."""
        asked = self.cards, self.up, self.seat, self.score, self.history, self.round
        return position(*asked, self.rules, self.seed, name_hand=self.hand_class is None)

    def in_words(self, with_score: bool = True) -> str:
        """Restate the question in full sentences."""
        seen = self.start.seen
        hand = self.pattern or (" ".join(seen.dealt) if self.any_up else None)
        return in_words(seen, hand=hand, up=self.any_up, with_score=with_score)

    def by_score(self) -> dict[tuple[int, int], "Question"]:
        """Return the same question at every score."""
        scores = product(range(require_equity(self.rules)), repeat=2)
        return {(ours, theirs): replace(self, score=(ours, theirs)) for ours, theirs in scores}

    def by_upcard(self) -> dict[str, "Question"]:
        """Return the question for each upcard that a class allows."""
        assert self.hand_class is not None
        return {
            name: replace(
                self,
                cards=self.examples[name],
                up=name,
                any_up=None,
                hand_class=self.hand_class.with_upcards([name]) if self.pattern else None,
            )
            for name in self.hand_class.upcard_names
        }

    def prepare(self, model: Agent, worlds: int, aim: Aim) -> Prepared:
        """Draw up to so many worlds, in which the other seats have played as ``model`` does, and list the plans."""
        batch, seen = self.start
        if self.hand_class is None:
            pool = condition(batch.view(), model, worlds, self.seed)
            plans = Plans.of(plans_at(batch), batch)
            return Prepared(Playouts(seen, plans, pool.worlds, pool.weights, aim), pool.chances)
        if seen.phase == "discard" or seen.phase == "play":
            raise EuchreError("a class of hands is for a bid: to ask which card to choose, name every card")
        random = random_stream(self.seed, "class")  # the same at every score
        held = self.hand_class.draw(worlds, random)
        pool, rows = worlds_holding(batch, held, model, random)
        suits_vary = len({name[1] for name in self.hand_class.upcard_names}) > 1
        names = class_plans(pool.worlds, by_upcard=suits_vary and seen.phase in ("order", "name"))
        plans = plans_for(names, pool.worlds, held := held.at(rows))
        return Prepared(Playouts(seen, plans, pool.worlds, pool.weights, aim), pool.chances, held)

    def _examples(self, hands: HandClass) -> Iterator[tuple[str | None, tuple[str, ...]]]:
        """Yield each upcard with which the history is possible, and a hand for it. Raise if there is none."""
        errors, random, found = [], random_stream(self.seed, "examples"), False
        for part in [hands.with_upcards([name]) for name in hands.upcard_names] or [hands]:
            for cards, up in part.names_of(part.draw(_EXAMPLES_TRIED, random, distinct=True)):
                try:
                    replace(self, cards=cards, up=up, hand_class=part).start  # noqa: B018
                except EuchreError as error:
                    errors.append(error)
                else:
                    found = True
                    yield up, cards
                    break
        if not found:
            raise EuchreError(f"{errors[0]} (your hand: {' '.join(self.cards)})")
