"""The card play: which cards are legal, and who wins each trick."""

from euchre_env.engine.bitsets import has, index, next_in_play, remove_card
from euchre_env.engine.deck import covered_place, face_up_place
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import either
from euchre_env.engine.table import DISCARD, NO_TRUMP, NONE, OVER, Table
from euchre_env.layout import PILES


@inlined
def suit_to_play(game: Game, table: Table) -> int:
    """The suit that the player must play if able, or NONE."""
    if game.trump_lead and table.gone == 0 and table.trump < NO_TRUMP:
        return table.trump
    return table.led_suit


@inlined
def legal_cards(game: Game, table: Table) -> int:
    """The set of cards that the player may play."""
    hand = table.hand[index(table.player)] & game.all_faces
    suit = suit_to_play(game, table)
    following: int = hand & game.suit_cards[index(table.trump), suit & 3]
    return following if (following != 0) & (suit != NONE) else hand


@inlined
def play_card(game: Game, table: Table, card: int) -> None:
    """Play a legal card. Then pass the turn on, or finish the trick if this was its last card."""
    seat, trump, card = index(table.player), index(table.trump), index(card)
    suit, wanted = game.suit_of[trump, card], suit_to_play(game, table)
    table.voids |= ((wanted != NONE) & (suit != wanted)) << (4 * seat + (wanted & 3))

    table.hand[seat] = remove_card(game, table.hand[seat], card)
    # Of two identical cards, the first played takes the card's own bit and the second takes `faces + card`.
    this_copy = 1 << (card + game.faces * has(table.gone, card))
    table.gone |= this_copy
    table.played[seat] |= this_copy
    table.trick_cards[index(table.trick)] |= this_copy

    if table.in_trick == 0:
        table.leader, table.led_suit, table.best_card, table.winner = seat, suit, card, seat
    else:
        takes = has(game.beaten_by[trump, index(table.best_card)], card)
        table.best_card, table.winner = either(takes, card, table.best_card), either(takes, seat, table.winner)
    table.in_trick += 1

    if table.in_trick == table.active:
        _finish_trick(game, table)
    elif table.pending:  # the dealer has yet to discard (the Brownstown maneuver)
        table.phase, table.player = DISCARD, table.dealer
    else:
        table.player = next_in_play(game, table, seat)


@inlined
def _finish_trick(game: Game, table: Table) -> None:
    table.player = table.winner
    table.tricks[index(table.winner)] += 1
    table.trick += 1
    table.in_trick = 0
    table.leader = table.led_suit = table.best_card = table.winner = NONE
    if game.covered:
        _turn_uncovered_cards(game, table)
    if table.trick == game.hand_size:
        table.phase = OVER


@rule
def _turn_uncovered_cards(game: Game, table: Table) -> None:
    """In the twelve-card layout, turn up each card whose covering card was played to the last trick."""
    for seat in range(game.seats):
        for pile in range(PILES):
            if has(table.trick_cards[table.trick - 1], table.deck[face_up_place(game, seat, pile)]):
                turned = 1 << table.deck[covered_place(game, seat, pile)]
                table.uncovered |= 1 << (PILES * seat + pile)
                table.hand[seat] |= turned
                table.face_up |= turned
