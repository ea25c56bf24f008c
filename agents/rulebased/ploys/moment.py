"""`Moment`, the input of every ploy, and the helpers that the ploys share."""

from typing import NamedTuple

from euchre_env.agents.rulebased.heuristic.bidding import goes_alone, hand_after_pickup, upcard_stops_march
from euchre_env.agents.rulebased.heuristic.inference import could_hold, in_play, rivals, suits_led, they_need, we_need
from euchre_env.engine.bitsets import has
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count
from euchre_env.engine.table import ALONE, DISCARD, NAME, NO_TRUMP, NONE, ORDER, PLAY, Table
from euchre_env.engine.visibility import outstanding
from euchre_env.tactics import ACE, JACK, is_coup_hand, of_rank, position, sure_tricks, trump_cards

NOT_APPLICABLE = 0  # what a ploy returns when its trigger is not met


class Moment(NamedTuple):
    """The decision that the player to move faces, in the terms that the Columbus book uses."""

    # The kind of decision. All are false in a no-trump contract, which the book does not cover.
    ordering: bool
    naming: bool
    choosing_alone: bool
    discarding: bool
    leading: bool
    following: bool

    seat: int  # the mover's position: DEALER, FIRST_SEAT and so on
    maker: int  # the maker's position, or NONE before trump is made
    defending: bool
    trump: int  # while bidding, the upcard's suit
    next: int  # the other suit of the upcard's colour
    we_need: int  # the points still needed to win the game
    they_need: int

    # Bit sets of cards. A dealer deciding whether to pick up or go alone is treated as having picked up and discarded.
    hand: int
    trumps: int  # in the hand
    side: int  # the rest of the hand
    unseen: int  # what any other player could hold
    against: int  # what the opponents could hold, once trump is made
    with_partner: int  # what the partner could hold, once trump is made
    led_before: int  # every card of the suits led to finished tricks

    coup_hand: bool  # at most one trump, and no sure trick
    lone_hand: bool  # three sure tricks, or a hand that the heuristic would play alone


@rule
def moment_of(game: Game, table: Table) -> Moment:
    """Describe the decision at a table, from what the player to move can see."""
    player, phase = table.player, table.phase
    trump = table.upcard & 3 if table.maker == NONE else table.trump & 7
    if trump >= NO_TRUMP:
        phase = NONE
    hand, unseen, upcard_in_play = table.hand[player], outstanding(game, table, player), table.picked_up
    if phase == ORDER:
        upcard_in_play = True
        unseen |= (player != table.dealer) << table.upcard
    lone_hand = False
    if phase in (ORDER, ALONE):
        if upcard_in_play and player == table.dealer:
            hand = hand_after_pickup(game, table, trump)
        if game.loners and not (upcard_in_play and upcard_stops_march(game, table, trump)):
            lone_hand = sure_tricks(game, trump, hand, unseen) >= 3 or goes_alone(game, table, trump)
    opponents = against = with_partner = led_before = 0
    if phase == PLAY:
        opponents = rivals(game, table)
        against = could_hold(game, table, opponents)
        with_partner = could_hold(game, table, in_play(game, table) & ~opponents & ~(1 << player))
        led_before = suits_led(game, table)
    return Moment(
        phase == ORDER,
        phase == NAME,
        phase == ALONE,
        phase == DISCARD,
        phase == PLAY and table.in_trick == 0,
        phase == PLAY and table.in_trick > 0,
        position(game, table, player),
        NONE if table.maker == NONE else position(game, table, table.maker),
        not has(game.side_seats[player], max(table.maker, 0)),
        trump,
        (trump if upcard_in_play else table.upcard & 3) ^ 3,
        we_need(game, table),
        they_need(game, table),
        hand,
        hand & trump_cards(game, trump),
        hand & ~trump_cards(game, trump),
        unseen,
        against,
        with_partner,
        led_before,
        phase == ORDER and is_coup_hand(game, trump, hand),
        lone_hand,
    )


@inlined
def when(trigger: bool, actions: int) -> int:
    """Return ``actions`` if the trigger is met, and otherwise NOT_APPLICABLE."""
    return actions if trigger else NOT_APPLICABLE


@rule
def likely_tricks(game: Game, trump: int, hand: int, unseen: int) -> int:
    """Count the book's "probable tricks": side aces, plus the bowers and ace of trump or, if more, the sure tricks."""
    trumps, aces = hand & trump_cards(game, trump), hand & of_rank(game, ACE)
    honours = trumps & (aces | of_rank(game, JACK) | ~game.suited)
    return max(count(honours), sure_tricks(game, trump, hand, unseen)) + count(aces & ~trumps)


@rule
def side_suits_of_length(game: Game, trump: int, side: int, length: int) -> int:
    """Return the cards of ``side`` that belong to suits of which it has exactly ``length`` cards."""
    cards = 0
    for suit in range(4):
        if count(side & game.suit_cards[trump, suit]) == length:
            cards |= side & game.suit_cards[trump, suit]
    return cards
