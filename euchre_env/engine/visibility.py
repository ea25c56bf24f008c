"""What one seat can know about a table, and erasing the rest."""

from euchre_env.engine.bidding import given_cards
from euchre_env.engine.bitsets import add_cards, bit, has, remove_cards
from euchre_env.engine.deck import covered_place, face_up_place
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import lowest
from euchre_env.engine.table import HIDDEN, MAX_CARDS, NONE, Table
from euchre_env.layout import PILES, SWAPPED


@inlined
def outstanding(game: Game, table: Table, seat: int) -> int:
    """The set of cards that another player could still play, as far as ``seat`` knows."""
    seen = add_cards(game, table.gone, table.hand[seat])
    seen = add_cards(game, seen, bit(table.discard) * (seat == table.dealer))
    seen = add_cards(game, seen, bit(table.upcard) * (not table.picked_up))
    # If only one player may go under, the cards given up stay in the stock and are out of play.
    if game.going_under and table.went_under and not game.under_repeated:
        swapper = lowest(table.went_under)
        seen |= given_cards(table, swapper) * (swapper == seat or game.show_cards)
    return remove_cards(game, game.all_cards, seen)


@rule
def conceal(game: Game, table: Table, seat: int) -> None:
    """Erase everything that ``seat`` cannot know. It changes ``table`` in place, so pass a copy."""
    table.stock = 0
    if seat != table.player:
        table.legal = 0
    for other in range(game.seats):
        if other != seat:
            table.hand[other] &= table.face_up
            table.packet[other] = 0
    _conceal_deck(game, table)
    if seat != table.dealer and table.discard != NONE:
        table.discard = table.action[table.discard_move] = HIDDEN
    if table.went_under and not game.show_cards:
        _conceal_swaps(game, table, seat)


@inlined
def _conceal_deck(game: Game, table: Table) -> None:
    if not game.covered:
        for place in range(MAX_CARDS):
            table.deck[place] = NONE
        return
    for owner in range(game.seats):
        for pile in range(PILES):
            table.deck[face_up_place(game, owner, pile) - PILES] = NONE
            if not has(table.uncovered, PILES * owner + pile):
                table.deck[covered_place(game, owner, pile)] = NONE


@inlined
def _conceal_swaps(game: Game, table: Table, seat: int) -> None:
    for move in range(table.moves):
        swapper = table.mover[move]
        if table.action[move] == game.under_action and swapper != seat:
            for place in range(min(SWAPPED, table.moves - move - 1)):
                table.action[move + 1 + place] = table.given[swapper, place] = HIDDEN
