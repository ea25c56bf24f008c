"""`Situation`: one table as one seat sees it, in names instead of ids."""

from dataclasses import dataclass

import numpy as np

from euchre_env.cards import CONTRACTS
from euchre_env.engine.game import game_of
from euchre_env.engine.table import HIDDEN, NONE, UNDECIDED
from euchre_env.layout import PHASES, PILES, layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.facts import Facts
from euchre_env.state.facts import Move as Move
from euchre_env.state.prompt import prompt_of
from euchre_env.tactics import card_move
from euchre_env.util.types import Array

FACE_DOWN = "??"


@dataclass(frozen=True)
class Situation(Facts):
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
    covering
        The face-up cards that lie on a face-down one, in the twelve-card games.
    games_won
        The games that each side has won so far in a series.
    hands_played
        The number of hands before this one in the match.
    """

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

    def text(self) -> str:
        """Describe the rules, the position and the legal moves in plain words, as a prompt for a language model.

        Returns
        -------
        str
            ASCII text that holds only what this player knows. On the player's turn, its last line asks for a move.
        """
        return prompt_of(self)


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


def _dealt_face_up(rules: Rules, table: np.void) -> int:
    """Return the set of cards that were dealt face up in the twelve-card layout."""
    _held, face_up, _covered = table["deck"][: rules.cards].reshape(rules.seats, 3, PILES).swapaxes(0, 1)
    return sum(1 << card for card in face_up.ravel().tolist())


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
        covering=named((hands[0] | hands[1]) & _dealt_face_up(rules, table)) if rules.covered else (),
        games_won=tuple(table["games"].tolist()[: rules.sides]),
        hands_played=int(table["hand_number"]),
    )
