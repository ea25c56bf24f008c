"""Many worlds for one position, weighted by what the other seats have done.

`agents.beliefs` gives the same weights for a batch of positions. With one position, worlds in which the mover holds
the same cards share one question to the model, and each move's own likelihood is kept.
"""

from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.search.beliefs import _chances
from euchre_env.agents.search.rollouts import pick_worlds, priorities_of, rewind
from euchre_env.agents.search.worlds import worlds
from euchre_env.engine.compiled import Array
from euchre_env.engine.rng import seed_key
from euchre_env.engine.table import MAX_CARDS, TABLE, take
from euchre_env.errors import EuchreError
from euchre_env.view import View

NOISE = 0.001  # low, so that a rare call is taken at its word
_PIECE = 32_768
_POOL_FACTOR = 16
_SPARE = 1.25  # worlds kept for each effective one


class Heard(NamedTuple):
    tables: Array  # in a random order
    weights: Array
    chances: Array  # by move: how often the model makes it where it is legal, given the moves before


def condition(view: View, model: Agent, wanted: int, seed: int) -> Heard:
    """Up to ``wanted`` worlds for a view's only row, drawing more until they count as that many or a limit is met."""
    kept, weights = np.empty(0, TABLE), np.empty(0)
    made, sums = np.zeros((2, view.tables["moves"][0])), np.zeros(2)
    size = min(_PIECE, 2 * wanted)
    for piece in range(-(-_POOL_FACTOR * wanted // size)):
        try:
            drawn = worlds(view, size, seed_key(seed, f"piece {piece}") % 2**64, model.threads).tables
        except EuchreError:
            hand = " ".join(view.situation().hand)
            raise EuchreError(f"no deal of the unseen cards allows this history (your hand: {hand})") from None
        likelihoods = _weigh(drawn, view, model, made)
        sums += likelihoods.sum(), np.square(likelihoods).sum()
        # The best of all are among the best of each piece.
        best = np.argsort(-priorities_of(drawn["nonce"], likelihoods))[: wanted + 1]
        kept, weights = np.concatenate([kept, take(drawn, best)], dtype=TABLE), np.append(weights, likelihoods[best])
        best = np.argsort(-priorities_of(kept["nonce"], weights))[: wanted + 1]
        kept, weights = take(kept, best), weights[best]
        if (effective := sums[0] ** 2 / sums[1]) >= wanted:
            break
    count = min(wanted, int(_SPARE * effective) + wanted // _POOL_FACTOR)
    places, weights = pick_worlds(priorities_of(kept["nonce"], weights), weights, count)
    order = np.random.default_rng(seed).permutation(len(places))
    chances = np.divide(made[0], made[1], out=np.ones_like(made[0]), where=made[1] > 0)
    return Heard(take(kept, places[order]), weights[order] / weights.sum(), chances)


def _weigh(drawn: Array, view: View, model: Agent, made: Array) -> Array:
    """Each world's likelihood. Adds to ``made``, by move, the weight that agreed with it and the weight in all."""
    replay, weights = rewind(view.rules, drawn), np.ones(len(drawn))
    dealer, face_down = view.tables["dealer"][0], len(view.action_names)
    for move, (seat, token) in enumerate(zip(*(tokens[0, : made.shape[1]] for tokens in view.history()), strict=True)):
        actions, choices = drawn["action"][:, move].astype(np.int64), np.bitwise_count(replay.tables["legal"])
        if seat != view.seat[0] and len(asked := np.flatnonzero(choices > 1)):
            # A dealer's discard, made or being made, is all that he knows beyond his cards and the history.
            discards = actions if token == face_down else replay.tables["discard"].astype(np.int64)
            known = replay.tables["hand"][asked, seat] | (discards[asked] + 1 << MAX_CARDS) * (seat == dealer)
            shared = not model.sees_all and view.rules.bidding != "forced"
            _, firsts, same = np.unique(known if shared else asked, return_index=True, return_inverse=True)
            chances = np.ones(len(drawn))
            rows = asked[firsts]
            chances[asked] = _chances(model, replay.view(model.sees_all, rows=rows), actions[rows])[same]
            if token != face_down:  # a face-down card surprises nobody
                made[:, move] += weights @ chances, weights.sum()
            weights *= (1 - NOISE) * chances + NOISE / choices
        replay.step(actions)
    return weights
