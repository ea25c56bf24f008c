"""Compiled helpers for reasoning about cards and tricks, shared by the rule-based agents and the outcome labels.

A set of cards is a bit set. A *face* is a rank and a suit; a Pinochle pack has two cards of each face.
"""

from euchre_env.engine.bitsets import has, remove_cards, seats_from
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.table import NO_TRUMP, NONE, Table

DEALER, FIRST_SEAT, SECOND_SEAT, THIRD_SEAT = range(4)  # the values of `position`
NINE, TEN, JACK, QUEEN, KING, ACE = range(9, 15)


@inlined
def position(game: Game, table: Table, seat: int) -> int:
    """Return how many places ``seat`` is to the dealer's left. The dealer is 0."""
    return seats_from(game, table.dealer, seat)


@inlined
def next_suit(table: Table) -> int:
    """Return the suit that players call "next": the other suit of the upcard's colour."""
    return (table.upcard & 3) ^ 3


@inlined
def copies(game: Game, cards: int, faces: int) -> int:
    """Count the ``cards`` whose face is in ``faces``. Both copies of a Pinochle card count."""
    return count(cards & faces) + count(cards >> game.faces & faces)


@inlined
def trump_cards(game: Game, trump: int) -> int:
    """Return the set of all the trumps, which is empty if there is no trump suit."""
    return game.suit_cards[trump, trump] if trump < NO_TRUMP else 0


@inlined
def suit_mates(game: Game, trump: int, card: int) -> int:
    """Return the set of all the cards with the same effective suit as ``card``, itself included."""
    mates: int = game.suit_cards[trump, game.suit_of[trump, card]]
    return mates


@inlined
def higher_in_suit(game: Game, trump: int, card: int) -> int:
    """Return the set of the cards that have the same effective suit as ``card`` and beat it."""
    higher: int = game.beaten_by[trump, card] & suit_mates(game, trump, card)
    return higher


@rule
def top_card(game: Game, trump: int, cards: int) -> int:
    """Return the strongest of ``cards``, or NONE if there are none."""
    top, cards = NONE, cards & game.all_faces
    while cards:
        if top == NONE or game.power[trump, lowest(cards)] > game.power[trump, top]:
            top = lowest(cards)
        cards &= cards - 1
    return top


@rule
def bottom_card(game: Game, trump: int, cards: int) -> int:
    """Return the weakest of ``cards``, or NONE if there are none."""
    bottom, cards = NONE, cards & game.all_faces
    while cards:
        if bottom == NONE or game.power[trump, lowest(cards)] < game.power[trump, bottom]:
            bottom = lowest(cards)
        cards &= cards - 1
    return bottom


@rule
def masters(game: Game, trump: int, cards: int, against: int) -> int:
    """Return the set of those ``cards`` that no card of the same suit in ``against`` can beat."""
    found, cards = 0, cards & game.all_faces
    while cards:
        if not against & higher_in_suit(game, trump, lowest(cards)):
            found |= 1 << lowest(cards)
        cards &= cards - 1
    return found


@rule
def sure_tricks(game: Game, trump: int, hand: int, against: int) -> int:
    """Count the trumps in ``hand`` that are sure to win a trick.

    A trump is sure if it is guarded: for each higher trump in ``against``, the hand has a lower one to follow with.
    """
    trumps, sure = hand & trump_cards(game, trump), 0
    while trumps:
        card = top_card(game, trump, trumps)
        trumps ^= 1 << card
        if copies(game, hand, trumps) >= copies(game, against, higher_in_suit(game, trump, card)):
            sure += copies(game, hand, 1 << card)
    return sure


@rule
def is_coup_hand(game: Game, trump: int, hand: int) -> bool:
    """Return whether a hand is so weak that ordering up invites a euchre: at most one trump, and no sure trick."""
    too_few = copies(game, hand, trump_cards(game, trump)) <= 1
    return too_few and sure_tricks(game, trump, hand, remove_cards(game, game.all_cards, hand)) == 0


@inlined
def card_move(move: int, discard: int, discard_move: int) -> int:
    """Return a card's index in the history, given the index that it would have if no discard followed a card.

    Under the Brownstown rule the dealer discards after the opening lead, so that lead is one move earlier.
    """
    return move - 1 if discard != NONE and move == discard_move else move


@inlined
def play_at(table: Table, trick: int, turn: int) -> tuple[int, int]:
    """Return the seat and the card of a play that has been made. ``turn`` is its index in the trick; 0 is the lead."""
    move = table.moves - (table.trick - trick) * table.active - table.in_trick + turn
    move = card_move(move, table.discard, table.discard_move)
    return int(table.mover[move]), int(table.action[move])


@rule
def winning_play(game: Game, table: Table, trick: int, without: int) -> tuple[int, int]:
    """Return the seat and the card that won a completed trick.

    If ``without`` is a seat and not NONE, return what would have won without that seat's card. It must not be the
    leader.
    """
    winner, best = play_at(table, trick, 0)
    for turn in range(1, table.active):
        seat, card = play_at(table, trick, turn)
        if seat != without and has(game.beaten_by[table.trump, best], card):
            winner, best = seat, card
    return winner, best


@inlined
def is_bower(game: Game, trump: int, card: int) -> bool:
    """Return whether a card is the right bower, the left bower or the joker."""
    return game.suit_of[trump, card] == trump and (rank_of(game, card) == JACK or card == game.joker_card)


@inlined
def of_rank(game: Game, rank: int) -> int:
    """Return the set of the four cards of a printed rank, such as ACE."""
    return game.suited & 15 << 4 * (rank - rank_of(game, 0))


@inlined
def rank_of(game: Game, card: int) -> int:
    """Return a card's printed rank as NINE, TEN, ... ACE, whatever the size of the pack."""
    return (card >> 2) + ACE + 1 - (game.faces >> 2)
