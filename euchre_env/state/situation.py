"""`Situation`: one table as one seat sees it, in names instead of ids."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from euchre_env.cards import CONTRACTS, SUITS, card_names, parse_card
from euchre_env.engine.game import game_of
from euchre_env.engine.table import HIDDEN, NONE, UNDECIDED
from euchre_env.errors import EuchreError, unknown
from euchre_env.layout import PHASES, layout_of
from euchre_env.rules.definition import Rules
from euchre_env.tactics import card_move
from euchre_env.util.types import Array

FACE_DOWN = "??"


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
class Situation:
    """What one player at the table knows, with cards and actions by name. `View.situation` returns this.

    Seats are numbered from 0, and a seat's side is ``seat % rules.sides``.

    Attributes
    ----------
    rules
        The game being played.
    seat
        The player's seat.
    dealer
        The dealer's seat.
    phase
        The kind of decision being made: one of `layout.PHASES`.
    hand
        The cards that the player holds now. The dealer's hand includes the upcard as soon as it is ordered up, so the
        dealer already has it when deciding whether to go alone.
    upcard
        The card turned up, or None if there is none.
    score
        Each side's score before this hand.
    bids
        Every move so far other than playing a card to a trick. A card that another seat put face down is ``"??"``.
    tricks
        The completed tricks.
    trick
        The cards played so far to the current trick.
    tricks_won
        The number of tricks that each seat has won.
    trump
        One of `cards.CONTRACTS`, or None until trump is made.
    maker
        The seat that made trump, or None.
    alone
        Whether the maker is playing alone.
    sitting_out
        The seats that are out of the play because their partner is alone.
    face_up
        Each seat's face-up cards, in the twelve-card games.
    legal
        The player's legal actions. It is empty if another seat is to move.
    dealt
        The player's cards as they were dealt, before any swap, pickup, discard or play. Cards that the player has not
        yet seen are left out.
    """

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

    @property
    def position(self) -> int:
        """The player's position, counted from the dealer's left: 1 bids first, and the dealer is ``rules.seats``."""
        return (self.seat - self.dealer - 1) % self.rules.seats + 1

    @property
    def our_score(self) -> int:
        """The score of the player's side."""
        return self.score[self.seat % self.rules.sides]

    @property
    def their_score(self) -> int:
        """The opponents' score. With several opposing sides, it is that of the side nearest to winning."""
        others = [points for side, points in enumerate(self.score) if side != self.seat % self.rules.sides]
        return min(others) if self.rules.countdown else max(others)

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


def called_score(rules: Rules, progress: Array) -> Array:
    """Convert the engine's scores, which count up from 0, to the players', which in some games count down to 0."""
    by_side = progress[..., : rules.sides].astype(np.int64)
    return (rules.target or 0) - by_side if rules.countdown else by_side


def suit_sets(rules: Rules, trump: str) -> Array:
    """Return the cards that follow each of the four suits, as bit sets of card ids, under one of `cards.CONTRACTS`."""
    return np.array(game_of(rules)["suit_cards"][0, CONTRACTS.index(trump)])


def members(bits: int) -> list[int]:
    """Return the indices of the set bits, in increasing order."""
    return [index for index in range(bits.bit_length()) if bits >> index & 1]


def member_mask(sets: Array, size: int) -> Array:
    """Unpack ``(n,)`` bit sets into ``(n, size)`` booleans."""
    return (sets[:, None] >> np.arange(size) & 1).astype(np.bool_)


def split_moves(rules: Rules, table: np.void) -> tuple[tuple[Move, ...], tuple[tuple[Move, ...], ...]]:
    """Split a table's history into its bids and its tricks. The last trick may be unfinished."""
    names = layout_of(rules).action_names
    made = int(table["moves"])
    moves = [
        Move(seat, FACE_DOWN if action == HIDDEN else names[action])
        for seat, action in zip(table["mover"][:made].tolist(), table["action"][:made].tolist(), strict=True)
    ]
    first_card = made - int(table["gone"]).bit_count()
    lead = card_move(first_card, int(table["discard"]), int(table["discard_move"]))
    if lead != first_card:  # a Brownstown discard follows the opening lead, but is listed with the bids
        moves[lead], moves[first_card] = moves[first_card], moves[lead]
    active = int(table["active"])
    return tuple(moves[:first_card]), tuple(tuple(moves[at : at + active]) for at in range(first_card, made, active))


def _dealt_cards(rules: Rules, table: np.void, seat: int, faces: int) -> list[int]:
    """Reconstruct the ids of the cards dealt to a seat, since a view does not show the deck.

    They are the cards that it holds, has played or has put down, less those that it picked up.
    """
    cards = [card % faces for held in ("hand", "played") for card in members(int(table[held][seat]))]
    taken = []
    if rules.going_under:
        cards += table["given"][seat].tolist()
        taken += members(int(table["packet"][seat]))
    if seat == table["dealer"] and table["picked_up"]:
        cards.append(int(table["discard"]))
        taken.append(int(table["upcard"]))
    for card in taken:
        cards.remove(card)
    return sorted(card for card in cards if card >= 0)


def situation_of(rules: Rules, table: np.void, seat: int) -> Situation:
    """Build the `Situation` of ``seat`` from one table record of its view."""
    names, game = layout_of(rules).action_names, game_of(rules)[0]
    faces, trump, maker = int(game["faces"]), int(table["trump"]), int(table["maker"])
    hands, face_up, upcard = table["hand"].tolist(), int(table["face_up"]), int(table["upcard"])
    bids, tricks = split_moves(rules, table)
    completed = int(table["trick"])

    def named(cards: int) -> tuple[str, ...]:
        return tuple(names[card] for card in sorted(card % faces for card in members(cards)))

    return Situation(
        rules=rules,
        seat=seat,
        dealer=int(table["dealer"]),
        phase=PHASES[table["phase"]],
        hand=named(hands[seat]),
        upcard=None if upcard == NONE else names[upcard],
        score=tuple(called_score(rules, table["score"]).tolist()),
        bids=bids,
        tricks=tricks[:completed],
        trick=tricks[completed] if len(tricks) > completed else (),
        tricks_won=tuple(table["tricks"][: rules.seats].tolist()),
        trump=None if trump == UNDECIDED else CONTRACTS[trump],
        maker=None if maker == NONE else maker,
        alone=bool(table["alone"]),
        sitting_out=tuple(members(int(table["sitting_out"]))),
        face_up=tuple(named(hand & face_up) for hand in hands[: rules.seats]),
        legal=tuple(names[action] for action in members(int(table["legal"]))) if seat == table["player"] else (),
        dealt=tuple(names[card] for card in _dealt_cards(rules, table, seat, faces)),
    )
