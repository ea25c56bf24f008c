"""Estimating the size of a game's tree without building it, and refusing a game that cannot be solved exactly."""

from math import comb, prod

import numpy as np

from euchre_env.engine.dealing import shuffle, start_hand
from euchre_env.engine.game import game_of
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.intrinsics import count
from euchre_env.engine.moves import make_move, random_action
from euchre_env.engine.rng import derive
from euchre_env.engine.table import OVER, TABLE
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.util.allocation import memory_limit
from euchre_env.util.types import Array

_SAMPLED_HANDS = 20_000
_MOST_BYTES = 16e9  # beyond this, a subgame's records may outgrow their 32-bit indices
_BYTES_PER_LEAF = 24  # with its share of the other records, and of CFR's arrays and their copies in a checkpoint


@kernel
def _mean_branching(games: Array, tables: Array, hands: int) -> float:
    """Knuth's estimate of the ways to play a deal: the mean product of the numbers of choices along a random path."""
    game, table, total = games[0], tables[0], 0.0
    for hand in range(hands):
        table.episode, product = hand, 1.0
        start_hand(game, table, shuffle(game, table, 0))
        while table.phase != OVER:
            product *= count(table.legal)
            make_move(game, table, random_action(table.legal, derive(table.nonce, table.moves)))
        total += product
    return total / hands


def _deals(rules: Rules) -> float:
    """Count the deals. With a Pinochle pack it is a little too many, since any two hands are taken to fit together."""
    faces, has_upcard, size = int(game_of(rules)[0]["faces"]), rules.bidding == "upcard", rules.hand_size
    if faces < rules.cards:
        hands = comb(faces + size - 1, size) ** rules.seats
    else:
        hands = prod(comb(faces - has_upcard - seat * size, size) for seat in range(rules.seats))
    return float(hands * comb(size, rules.first_packet or 0) ** rules.seats * (faces if has_upcard else 1))


def estimated_size(rules: Rules) -> tuple[float, float]:
    """Estimate the number of terminal histories of a two-hand game, and the bytes that solving it needs."""
    games = game_of(rules)
    histories = _deals(rules) * _mean_branching(games, np.zeros(1, TABLE), _SAMPLED_HANDS)
    # A leaf stands for the histories that differ in what the opponent never shows: the last card, and any packet.
    unshown = min(rules.stock + 1, int(games[0]["faces"])) * comb(rules.hand_size, rules.first_packet or 0)
    stored = 1 / 4 if rules.bidding == "upcard" else 1  # one suit of upcard stands for all
    return histories, _BYTES_PER_LEAF * 2 * histories / unshown * stored


def require_small(rules: Rules) -> None:
    """Raise `EuchreError` unless the game has two hands and its tree fits in memory."""
    if rules.seats != 2:
        raise EuchreError(
            f"{rules} has {rules.seats} seats and {_deals(rules):.1e} deals, and cannot be solved exactly. "
            "That needs a small two-hand game, such as tiny or mini."
        )
    histories, needed = estimated_size(rules)
    if needed > (limit := min(memory_limit(), _MOST_BYTES)):
        raise EuchreError(
            f"{rules} is too large to solve exactly: it has about {histories:.1e} terminal histories, which would need "
            f"about {needed / 1e9:,.3g} GB, and the limit here is {limit / 1e9:.1f} GB. Try tiny or mini."
        )
