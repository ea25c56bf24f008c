"""What the player to move (the mover) can infer about the other seats. Sets of seats and cards are bit sets."""

from euchre_env.engine.bitsets import bit, has, next_in_play, remove_card, side_of
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count
from euchre_env.engine.scoring import points_needed
from euchre_env.engine.table import NONE, Table
from euchre_env.engine.visibility import outstanding
from euchre_env.tactics import higher_in_suit, play_at, suit_mates, top_card

_NO_TARGET = 1000  # stands for the points needed to win, in a game with no target score


@inlined
def in_play(game: Game, table: Table) -> int:
    """Return the seats that are not sitting out."""
    return ((1 << game.seats) - 1) & ~table.sitting_out


@rule
def rivals(game: Game, table: Table) -> int:
    """The seats playing against the mover, once trump is made. An unknown partner counts as a defender."""
    makers = game.side_seats[table.maker] | bit(_called_partner(game, table))
    return in_play(game, table) & (~makers if has(makers, table.player) else makers)


@inlined
def _called_partner(game: Game, table: Table) -> int:
    """Guess the maker's partner in call-ace: whoever played or holds the best card of the called suit seen so far.

    The mover has seen his own hand and the cards played. The answer is NONE if he has seen no card of that suit, or if
    a higher one may still turn up and decide who the partner is.
    """
    if table.called_suit == NONE:
        return NONE
    called, hand = game.suit_cards[table.trump, table.called_suit], table.hand[table.player]
    best = top_card(game, table.trump, called & (table.gone | hand))
    if best == NONE:
        return NONE
    better = higher_in_suit(game, table.trump, best)
    in_earlier_trick = called & table.gone & ~table.trick_cards[table.trick] != 0
    if better and (game.ace_only or (better & outstanding(game, table, table.player) and not in_earlier_trick)):
        return NONE
    for seat in range(game.seats):
        if has(table.played[seat], best):
            return seat
    return table.player


@rule
def still_to_play(game: Game, table: Table) -> int:
    """The seats that play to this trick after the mover."""
    seats, seat = 0, table.player
    for _ in range(table.active - table.in_trick - 1):
        seat = next_in_play(game, table, seat)
        seats |= 1 << seat
    return seats


@rule
def could_hold(game: Game, table: Table, seats: int) -> int:
    """Return the cards that any of ``seats`` could hold, as far as the mover knows, once trump is made."""
    unseen = outstanding(game, table, table.player) & ~table.face_up
    no_duplicates = game.cards == game.faces
    if table.picked_up and not has(seats, table.dealer) and has(unseen, table.upcard) and no_duplicates:
        unseen = remove_card(game, unseen, table.upcard)
    cards = 0
    for seat in range(game.seats):
        if has(seats, seat):
            cards |= table.hand[seat] & table.face_up
            for suit in range(4):
                if not has(table.voids, 4 * seat + suit):
                    cards |= unseen & game.suit_cards[table.trump, suit]
    return cards


@inlined
def we_need(game: Game, table: Table) -> int:
    """Return the points that the mover's side still needs to win the game."""
    return points_needed(game, table, side_of(game, table.player)) if game.target else _NO_TARGET


@rule
def they_need(game: Game, table: Table) -> int:
    """Return the fewest points that any other side still needs to win the game."""
    needed = _NO_TARGET
    for side in range(game.sides):
        if game.target and side != side_of(game, table.player):
            needed = min(needed, points_needed(game, table, side))
    return needed


@inlined
def surplus_pays(game: Game) -> bool:
    """Whether points beyond the target are worth anything."""
    return game.money or game.lapping


@inlined
def maker_was_stuck(game: Game, table: Table) -> bool:
    """Return whether the maker is a dealer who had to name trump because everyone else passed."""
    return game.stick_the_dealer and table.maker == table.dealer and count(table.passed) == game.seats - 1


@rule
def suits_led(game: Game, table: Table) -> int:
    """Return every card of the suits that were led to the finished tricks."""
    led = 0
    for trick in range(table.trick):
        led |= suit_mates(game, table.trump, play_at(table, trick, 0)[1])
    return led
