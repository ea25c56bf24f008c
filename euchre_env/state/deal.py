"""`Deal`: the starting position of a hand, given by card names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from euchre_env.cards import card_names, parse_card, parse_cards
from euchre_env.errors import EuchreError, whole_number
from euchre_env.rules.definition import Rules

_LOWEST_SCORE = -1000


@dataclass(frozen=True, init=False)
class Deal:
    """The starting position of one hand: the dealer, the cards and the score.

    The arguments are kept as attributes, with the cards in their standard spelling. Whether the deal is possible under
    some rules is checked when it is used.

    Parameters
    ----------
    dealer
        The dealer's seat, counted from 0.
    hands
        One hand for each seat, as text such as ``"Jh Ah Ad 9c Tc"`` or as a list of card names. The cards are in
        dealing order. In Saarland the first packet comes first. In the twelve-card games the order is the four cards
        held, the four face up, then the four beneath those.
    upcard
        The card turned up, or None in a game that has no upcard.
    score
        Each side's score as the players would announce it, so it counts down in a countdown game. None means the start
        of a game.

    Raises
    ------
    EuchreError
        If a card name is unknown, or an argument has the wrong type or is out of range.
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
        """Check the cards against some rules, and return them as a deck.

        Parameters
        ----------
        rules
            The game to be played.

        Returns
        -------
        list of int
            The card ids of each seat's hand in turn, then the upcard, then the undealt cards.

        Raises
        ------
        EuchreError
            If these rules cannot produce the deal, for example because a card is dealt twice or a hand is the wrong
            size.
        """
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
        """Check the score against some rules, and return it as the engine stores it.

        Parameters
        ----------
        rules
            The game to be played.

        Returns
        -------
        list of int
            Each side's progress towards the target, which counts up from 0 even in a countdown game.

        Raises
        ------
        EuchreError
            If the score has the wrong number of sides, is impossible, or means that the game is already over.
        """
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
