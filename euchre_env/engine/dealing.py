"""Shuffling and dealing a new hand."""

from euchre_env.engine.bidding import legal_calls
from euchre_env.engine.bitsets import index, seat_after
from euchre_env.engine.deck import dealt_cards
from euchre_env.engine.game import BY_AUCTION, BY_FORCE, BY_UPCARD, Game
from euchre_env.engine.jit.decorators import rule
from euchre_env.engine.jit.intrinsics import zero_record
from euchre_env.engine.rng import below, derive
from euchre_env.engine.table import AUCTION, HAND_BYTES, NAME, NONE, ORDER, UNDECIDED, Table
from euchre_env.layout import PILES, SWAPPED

# Indices into a hand's random stream. The shuffle uses those below the size of the pack.
_DEALER_DRAW, _NONCE_DRAW = 100, 101
_EPISODE_NONCE_DRAW = 2**32  # an index into an episode's stream, whose hands use their own numbers


@rule
def shuffle(game: Game, table: Table, key: int) -> int:
    """Shuffle ``table.deck`` and set the table's nonces, and return a random seat for use as the first dealer.

    They all depend only on ``key``, the table's episode and its hand number.
    """
    episode_key = derive(key, table.episode)
    hand_key = derive(episode_key, table.hand_number)
    for place in range(game.cards):
        other = index(below(derive(hand_key, place), place + 1))
        table.deck[place] = table.deck[other]
        table.deck[other] = game.pack[place]
    # Agents see the nonce. `derive` is invertible, so all 64 bits would let them recover the key, and so the deal.
    table.nonce = derive(hand_key, _NONCE_DRAW) & 0xFFFF_FFFF
    table.episode_nonce = derive(episode_key, _EPISODE_NONCE_DRAW) & 0xFFFF_FFFF
    return below(derive(hand_key, _DEALER_DRAW), game.seats)


@rule
def start_hand(game: Game, table: Table, dealer: int) -> None:
    """Deal ``table.deck`` and open the bidding."""
    zero_record(table, HAND_BYTES)
    table.maker = table.upcard = table.discard = table.lone_defender = table.called_suit = NONE
    table.leader = table.led_suit = table.best_card = table.winner = table.forfeiter = NONE
    table.trump = UNDECIDED
    table.active = game.seats
    table.dealer = dealer
    table.player = seat_after(game, dealer, 1)
    table.phase = AUCTION if game.bidding == BY_AUCTION else NAME

    seen = game.first_packet if game.bidding == BY_FORCE else game.hand_size - PILES * game.covered
    for seat in range(game.seats):
        table.hand[seat] = dealt_cards(game, table, seat, 0, seen)
        if game.bidding == BY_FORCE:
            table.packet[seat] = table.hand[seat]
        if game.covered:
            table.face_up |= dealt_cards(game, table, seat, PILES, 2 * PILES)
        if game.going_under:
            for place in range(SWAPPED):
                table.given[seat, place] = NONE

    if game.bidding == BY_UPCARD:
        table.upcard = table.deck[game.seats * game.hand_size]
        if game.going_under:
            table.stock = dealt_cards(game, table, game.seats, 1, 1 + SWAPPED)
        if table.upcard == game.joker_card:  # the dealer names trump before looking at any cards
            table.player = dealer
            table.hand[dealer] = 0
        else:
            table.phase = ORDER
    table.legal = legal_calls(game, table)
