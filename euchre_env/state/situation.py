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
    seat: int
    action: str


@dataclass(frozen=True)
class Situation:
    """What a player at the table knows. Seats are numbered from 0, and a seat's side is ``seat % sides``."""

    rules: Rules
    seat: int
    dealer: int
    phase: str
    hand: tuple[str, ...]  # held now; the dealer's has the upcard as soon as it is ordered, so at the lone call too
    upcard: str | None
    score: tuple[int, ...]  # by side
    bids: tuple[Move, ...]  # every move but the cards played; another's face-down card is "??"
    tricks: tuple[tuple[Move, ...], ...]  # completed
    trick: tuple[Move, ...]  # being played
    tricks_won: tuple[int, ...]  # by seat
    trump: str | None
    maker: int | None
    alone: bool
    sitting_out: tuple[int, ...]
    face_up: tuple[tuple[str, ...], ...]  # by seat, in the twelve-card games
    legal: tuple[str, ...]
    dealt: tuple[str, ...]  # as dealt, so far as they have been seen: before any swap, pickup, discard or play

    @property
    def position(self) -> int:
        """Places to the dealer's left: 1 bids first, and the dealer is ``rules.seats``."""
        return (self.seat - self.dealer - 1) % self.rules.seats + 1

    @property
    def our_score(self) -> int:
        return self.score[self.seat % self.rules.sides]

    @property
    def their_score(self) -> int:
        """The score of the other side that is nearest to winning."""
        others = [points for side, points in enumerate(self.score) if side != self.seat % self.rules.sides]
        return min(others) if self.rules.countdown else max(others)

    def suit(self, card: str, trump: str | None = None) -> str:
        """The suit that a card follows under ``trump``, by default this hand's. The left bower is a trump."""
        return SUITS[self._look_up("suit_of", card, trump)]

    def power(self, card: str, trump: str | None = None) -> int:
        """A number that orders the cards of a suit and puts every trump above the rest."""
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
    """Scores as the players call them: the countdown games start at the target."""
    by_side = progress[..., : rules.sides].astype(np.int64)
    return (rules.target or 0) - by_side if rules.countdown else by_side


def suit_sets(rules: Rules, trump: str) -> Array:
    """Return the cards that follow each of the four suits, as bit sets of card ids, under one of `cards.CONTRACTS`."""
    return np.array(game_of(rules)["suit_cards"][0, CONTRACTS.index(trump)])


def members(bits: int) -> list[int]:
    return [index for index in range(bits.bit_length()) if bits >> index & 1]


def split_moves(rules: Rules, table: np.void) -> tuple[tuple[Move, ...], tuple[tuple[Move, ...], ...]]:
    """A table's history as its bids and its tricks, of which the last may be unfinished."""
    names = layout_of(rules).action_names
    made = int(table["moves"])
    moves = [
        Move(seat, FACE_DOWN if action == HIDDEN else names[action])
        for seat, action in zip(table["mover"][:made].tolist(), table["action"][:made].tolist(), strict=True)
    ]
    first_card = made - int(table["gone"]).bit_count()
    lead = card_move(first_card, int(table["discard"]), int(table["discard_move"]))
    if lead != first_card:  # move the late discard back among the bids
        moves[lead], moves[first_card] = moves[first_card], moves[lead]
    active = int(table["active"])
    return tuple(moves[:first_card]), tuple(tuple(moves[at : at + active]) for at in range(first_card, made, active))


def _dealt_cards(rules: Rules, table: np.void, seat: int, faces: int) -> list[int]:
    """A view has no deck, so these are the cards held and parted with, less those taken."""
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
