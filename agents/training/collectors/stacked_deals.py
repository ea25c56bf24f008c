"""`deal_hands`: dealing a run's hands, some of them stacked while its bidding warms up.

A new policy plays its cards so badly that nearly every call loses. The hands that would win even so are rare, above
all with five or six players, so the policy learns never to call or never to go alone. A stacked deal gives one seat a
better hand than chance did, so that the policy meets hands of every strength, and learns where the line lies.
"""

from euchre_env.engine.dealing import shuffle, start_hand
from euchre_env.engine.game import BY_UPCARD, Game
from euchre_env.engine.jit.decorators import inlined, kernel
from euchre_env.engine.rng import below, derive, uniform
from euchre_env.engine.table import NONE, Table
from euchre_env.util.types import Array

_MOST_SWAPS_PER_CARD = 2  # of the pack. So many tries make a hand nearly perfect.


@kernel
def deal_hands(games: Array, modes: Array, stacked_share: float, stacking_key: int, tables: Array) -> None:
    """Deal each table the hand that its fields determine. ``games`` and ``modes`` are a batch's rules and settings."""
    for row in range(len(tables)):
        table = tables[row]
        shuffle(games[0], table, modes[0].key)
        key = derive(derive(stacking_key, table.episode), table.hand_number)
        if uniform(key) < stacked_share:
            _stack(games[0], table, key)
        start_hand(games[0], table, table.dealer)


@inlined
def _stack(game: Game, table: Table, key: int) -> None:
    """Offer a random seat some random swaps, and make those that strengthen its hand under one trump."""
    upcard_place = game.seats * game.hand_size if game.bidding == BY_UPCARD else NONE
    seat, trump = below(derive(key, 0), game.seats), below(derive(key, 1), 4)
    if upcard_place != NONE and below(derive(key, 2), 2):  # half are for the first round
        trump = table.deck[upcard_place] & 3
    for swap in range(below(derive(key, 3), _MOST_SWAPS_PER_CARD * game.cards)):
        own = seat * game.hand_size + below(derive(key, 4 + 2 * swap), game.hand_size)
        other = below(derive(key, 5 + 2 * swap), game.cards)
        if other != upcard_place and game.power[trump, table.deck[other]] > game.power[trump, table.deck[own]]:
            table.deck[own], table.deck[other] = table.deck[other], table.deck[own]
