"""`Facts`: the fields of a `Situation`, from which its prompt is written."""

from dataclasses import dataclass
from typing import NamedTuple

from euchre_env.cards import CONTRACTS, SUITS, card_names, parse_card
from euchre_env.engine.game import game_of
from euchre_env.engine.table import UNDECIDED
from euchre_env.errors import EuchreError, unknown
from euchre_env.rules.definition import Rules


class Move(NamedTuple):
    """One move of a hand.

    Attributes
    ----------
    seat
        The seat that made it.
    action
        The action's name, such as ``"pass"``, ``"hearts"`` or ``"Jh"``.
    """

    seat: int
    action: str


@dataclass(frozen=True)
class Facts:
    """What one seat knows, and how its cards rank. This is the base of `Situation`, which documents the fields."""

    rules: Rules
    seat: int
    dealer: int
    phase: str
    hand: tuple[str, ...]
    upcard: str | None
    score: tuple[int, ...]
    bids: tuple[Move, ...]
    tricks: tuple[tuple[Move, ...], ...]
    trick: tuple[Move, ...]
    tricks_won: tuple[int, ...]
    trump: str | None
    maker: int | None
    alone: bool
    sitting_out: tuple[int, ...]
    face_up: tuple[tuple[str, ...], ...]
    legal: tuple[str, ...]
    dealt: tuple[str, ...]
    covering: tuple[str, ...] = ()
    games_won: tuple[int, ...] = ()
    hands_played: int = 0

    def suit(self, card: str, trump: str | None = None) -> str:
        """Return a card's effective suit, in which the left bower counts as a trump.

        Parameters
        ----------
        card
            A card's name, such as ``"Jd"``.
        trump
            One of `cards.CONTRACTS`. The default is this hand's trump.

        Returns
        -------
        str
            One of `cards.SUITS`.

        Raises
        ------
        EuchreError
            If the card is not in this game's pack, or ``trump`` is unknown.
        """
        return SUITS[self._look_up("suit_of", card, trump)]

    def power(self, card: str, trump: str | None = None) -> int:
        """Return a card's strength, for comparing and sorting cards.

        Parameters
        ----------
        card
            A card's name, such as ``"Jd"``.
        trump
            One of `cards.CONTRACTS`. The default is this hand's trump.

        Returns
        -------
        int
            A number that is higher for the stronger card of a suit, and higher for any trump than for any other card.

        Raises
        ------
        EuchreError
            If the card is not in this game's pack, or ``trump`` is unknown.
        """
        return self._look_up("power", card, trump)

    def _look_up(self, table: str, card: str, trump: str | None) -> int:
        trump = trump or self.trump
        if trump and trump not in CONTRACTS:
            raise unknown("trump", trump, CONTRACTS)
        name, pack = parse_card(card), card_names(self.rules.deck, self.rules.joker)
        if name not in pack:
            raise EuchreError(f"{name} is not in the pack of {self.rules}")
        return int(game_of(self.rules)[table][0, CONTRACTS.index(trump) if trump else UNDECIDED, pack.index(name)])
