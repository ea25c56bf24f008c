"""The hands that a player can be dealt, and how many deals give the two players each pair of them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from euchre_env.agents.game_tree.records import HOLDING, Holding
from euchre_env.engine.encode.relative_suits import true_action
from euchre_env.engine.game import Game, game_of
from euchre_env.engine.jit.decorators import rule
from euchre_env.engine.table import Table
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array


def holdings_from(rules: Rules, pack: Sequence[int]) -> tuple[Array, Array]:
    """Return `Subgame.holdings` and `Subgame.ways` for hands dealt from ``pack``, in which a card may come twice."""
    faces, packet_size = int(game_of(rules)[0]["faces"]), rules.first_packet or 0

    def card_set(places: Sequence[int]) -> int:
        cards = 0
        for place in places:
            cards |= 1 << (pack[place] + faces * (cards >> pack[place] & 1))
        return cards

    # A draw is the places in the pack of a hand's cards. Draws that differ only in the copy of a card are one holding.
    draws = [
        (*packet, *(place for place in hand if place not in packet))
        for hand in combinations(range(len(pack)), rules.hand_size)
        for packet in combinations(hand, packet_size)
    ]
    keys = np.array([(card_set(draw[:packet_size]), card_set(draw)) for draw in draws])
    distinct, examples, holding_of = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    holdings = np.zeros(len(distinct), HOLDING)
    holdings["packet"], holdings["dealt"] = distinct.T
    holdings["cards"][:, : rules.hand_size] = np.take(pack, np.take(draws, examples, axis=0))

    holding_of, used = holding_of.reshape(-1), (1 << np.array(draws)).sum(axis=1)
    ways = np.zeros((len(holdings), len(holdings)), np.uint8)
    for holding, places in zip(holding_of, used, strict=True):
        ways[holding] += np.bincount(holding_of[used & places == 0], minlength=len(holdings)).astype(np.uint8)
    return holdings, ways


@rule
def stack_deck(game: Game, table: Table, holding: Holding, upcard: int, frame: int) -> None:
    """Arrange the deck to deal a holding and an upcard, with their suits changed by ``frame``.

    Both seats get the holding. The table then serves for either of them, so long as the other's hand is never read.
    """
    for place in range(game.hand_size):
        table.deck[place] = table.deck[game.hand_size + place] = true_action(game, holding.cards[place], frame)
    table.deck[2 * game.hand_size] = true_action(game, max(upcard, 0), frame)
