"""`Deal`: a starting position, written out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from euchre_env.cards import card_names, parse_card, parse_cards
from euchre_env.errors import EuchreError, whole_number
from euchre_env.rules.definition import Rules

_LOWEST_SCORE = -1000


@dataclass(frozen=True, init=False)
class Deal:
    """The cards of one hand, and the score that it is played at.

    ``hands`` go by seat, each in dealing order: in Saarland the first packet first, and in the
    twelve-card games four held, four face up, then the four beneath those. ``upcard`` is None where
    none is turned. ``score`` has one entry a side, as the players would call it.
    """

    dealer: int
    hands: tuple[tuple[str, ...], ...]
    upcard: str | None
    score: tuple[int, ...] | None

    def __init__(
        self,
        dealer: int,
        hands: Sequence[str | Sequence[str]],
        upcard: str | None = None,
        score: Sequence[int] | None = None,
    ) -> None:
        if isinstance(hands, str) or not isinstance(hands, Iterable):
            raise EuchreError(f"hands must be a list with one hand for each seat, not {hands!r}")
        if score is not None and (isinstance(score, str) or not isinstance(score, Iterable)):
            raise EuchreError(f"score must have one number for each side, such as (9, 6), not {score!r}")
        vars(self).update(
            dealer=whole_number("dealer", dealer, 0, 5),
            hands=tuple(map(parse_cards, hands)),
            upcard=None if upcard is None else parse_card(upcard),
            score=None if score is None else tuple(whole_number("a score", s, _LOWEST_SCORE, 1000) for s in score),
        )

    def deck(self, rules: Rules) -> list[int]:
        """The card ids in dealing order, then the stock. Refuses a deal that ``rules`` cannot produce."""
        if len(self.hands) != rules.seats:
            raise EuchreError(f"{rules} has {rules.seats} seats, and the deal has {len(self.hands)} hands")
        whole_number("dealer", self.dealer, 0, rules.seats - 1)
        for seat, hand in enumerate(self.hands):
            if len(hand) != rules.hand_size:
                raise EuchreError(f"seat {seat} has {len(hand)} cards ({' '.join(hand)}), not {rules.hand_size}")
        if (self.upcard is None) == (rules.bidding == "upcard"):
            raise EuchreError(f"{rules} {'needs an' if self.upcard is None else 'turns no'} upcard")

        names = card_names(rules.deck, rules.joker)
        ids = {name: card for card, name in enumerate(names)}
        dealt = [card for hand in self.hands for card in hand] + ([self.upcard] if self.upcard else [])
        copies, counts = rules.cards // len(names), Counter(dealt)
        for name, times in counts.items():
            if name not in ids:
                raise EuchreError(f"{name} is not in the {rules.cards}-card pack of {rules}")
            if times > copies:
                raise EuchreError(f"duplicate card: {name} is dealt {times} times, and the pack has {copies}")
        return [ids[name] for name in dealt] + [ids[name] for name in names for _ in range(copies - counts[name])]

    def progress(self, rules: Rules) -> list[int]:
        """The score counted up from zero. Refuses one that a game in play cannot have."""
        if self.score is None:
            return [0] * rules.sides
        if len(self.score) != rules.sides:
            raise EuchreError(f"{rules} keeps {rules.sides} scores, and the score {self.score} has {len(self.score)}")
        target = rules.target or 0
        progress = [target - points if rules.countdown else points for points in self.score]
        if target and max(progress) >= target:
            raise EuchreError(f"at a score of {self.score} the game of {rules} is already over")
        if min(progress) < 0 and not rules.countdown and rules.bidding != "auction":
            raise EuchreError(f"the score {self.score} is impossible: in {rules} it cannot be negative")
        if rules.countdown and rules.sides == 2 and rules.euchre_points > 0 > sum(progress):
            raise EuchreError(f"the score {self.score} is impossible: in {rules} it never sums to over {2 * target}")
        return progress
