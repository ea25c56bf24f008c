"""Playing hands again from their deals."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from euchre_env.engine.episodes import start_hands
from euchre_env.engine.game import game_of
from euchre_env.engine.table import RUNNING, take
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.state.tables import Tables, require_interchangeable
from euchre_env.state.view import View
from euchre_env.util.types import Array


class ReplayedMove(NamedTuple):
    """One move of a replay, with the tables as they are just before it. Hands with fewer moves are left out."""

    number: int  # the move's index in the history
    rows: Array  # the indices of the hands that have this move
    batch: BatchEnv  # those hands
    actions: Array


def decks_of(hands: Tables) -> Array:
    """Return the ``(n, cards)`` card ids as dealt: each seat's hand in turn, the upcard, then the stock."""
    return hands.tables["deck"][:, : hands.rules.cards].astype(np.int64)


def rewind(hands: Tables, *, decks: Array | None = None, rules: Rules | None = None) -> BatchEnv:
    """Return a new batch with some hands as they were dealt. The batch asks for every move, even a forced one.

    ``hands`` must show every card, so it cannot be a concealed view. Pass ``decks``, in the layout of `decks_of`, to
    deal other cards with the same dealers and scores. Pass ``rules`` to play the hands under other house rules.
    """
    if isinstance(hands, View) and not hands.revealed:
        raise EuchreError("a concealed view cannot be replayed, because it does not show the deal")
    rules, tables = rules or hands.rules, take(hands.tables, slice(None))
    if rules is not hands.rules:
        require_interchangeable(hands.rules, rules)
    if decks is not None:
        dealt = decks_of(hands)
        if np.shape(decks) != dealt.shape or (np.sort(decks) != np.sort(dealt)).any():
            raise EuchreError(f"decks must have the shape {dealt.shape}, with the whole pack in each row")
        tables["deck"][:, : rules.cards] = decks
    tables["status"] = RUNNING
    start_hands(game_of(rules), tables, hands.dealer)
    return BatchEnv.from_tables(rules, tables)


def replay_hands(hands: Tables) -> Iterator[ReplayedMove]:
    """Deal some hands again and repeat their histories, yielding before each move."""
    lengths, actions = hands.moves_made, hands.tables["action"].astype(np.int64)
    batch, rows = rewind(hands), np.arange(len(hands))
    for number in range(lengths.max(initial=0)):
        if not (going_on := lengths[rows] > number).all():
            batch, rows = batch[going_on], rows[going_on]
        moves = actions[rows, number]
        yield ReplayedMove(number, rows, batch, moves)
        batch.step(moves)


def make_moves(batch: BatchEnv, actions: Iterable[int]) -> None:
    """Make the same moves, in order, at every table."""
    for action in actions:
        batch.step(np.full(len(batch), action))
