"""Many worlds for one position, weighted by what the other seats have done.

`agents.beliefs` gives the same weights for a batch of positions. Here the pool is drawn in pieces until it is
large enough, and each move's own likelihood is kept.
"""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.agents.search.beliefs import effective_size, weigh_moves
from euchre_env.agents.search.rollouts import pick_worlds, priorities_of
from euchre_env.agents.search.worlds import worlds
from euchre_env.engine.rng import seed_key
from euchre_env.engine.table import TABLE, take
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.state.tables import join_records
from euchre_env.state.view import View
from euchre_env.util.types import Array

NOISE = 0.001  # low, so that a rare call is taken at its word
_PIECE = 32_768
_POOL_FACTOR = 16
_SPARE = 1.25  # worlds kept for each effective one


class _Remembering(Agent):
    """Asks a deterministic agent each question once. It serves the worlds of one position, which share the rest."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.name, agent.rules, agent.seed, agent.threads)
        self.agent = agent
        self.answers: dict[bytes, int] = {}

    def choose(self, view: View) -> Array:
        tables, mover = view.tables, (np.arange(len(view)), view.player)
        cards = np.column_stack([tables["hand"][mover], tables["packet"][mover], tables["moves"]])
        known = np.hstack([cards.view(np.int8), tables["action"]])
        firsts, kinds = distinct_rows(known)
        questions = known[firsts].view(f"V{known.shape[1]}").ravel()
        answers = np.fromiter(map(self.answers.get, questions.tolist(), repeat(-1)), np.int64, len(firsts))
        if len(new := np.flatnonzero(answers < 0)):
            answers[new] = self.agent.act(view[firsts[new]])
            self.answers.update(zip(questions[new].tolist(), answers[new].tolist(), strict=True))
        return np.asarray(answers[kinds])


def remembering(agent: Agent) -> Agent:
    """The same agent for the worlds of one position, and quicker if it is a greedy network."""
    return _Remembering(agent) if agent.is_network and not agent.sampled else agent


class WeightedWorlds(NamedTuple):
    """The worlds that `condition` keeps for one position."""

    worlds: BatchEnv  # in a random order
    weights: Array
    chances: Array  # by move: how often the model makes it where it is legal, given the moves before


def condition(view: View, model: Agent, wanted: int, seed: int) -> WeightedWorlds:
    """Up to ``wanted`` worlds for a view's only row, drawing more until they count as that many or a limit is met."""
    kept, weights = np.empty(0, TABLE), np.empty(0)
    made, weighed = np.zeros((2, view.moves_made[0])), np.empty(0)
    size = min(_PIECE, 2 * wanted)
    for piece in range(-(-max(_POOL_FACTOR * wanted, 2 * _PIECE) // size)):
        try:
            drawn = worlds(view, size, seed_key(seed, f"piece {piece}") % 2**64, model.threads).tables
        except EuchreError:
            hand = " ".join(view.situation().hand)
            raise EuchreError(f"no deal of the unseen cards allows this history (your hand: {hand})") from None
        likelihoods = _weigh(drawn, view, model, made)
        weighed = np.append(weighed, likelihoods)
        # The best of all are among the best of each piece.
        best = np.argsort(-priorities_of(drawn["nonce"], likelihoods))[: wanted + 1]
        kept, weights = join_records([kept, take(drawn, best)]), np.append(weights, likelihoods[best])
        best = np.argsort(-priorities_of(kept["nonce"], weights))[: wanted + 1]
        kept, weights = take(kept, best), weights[best]
        if (effective := float(effective_size(weighed / weighed.sum()))) >= wanted:
            break
    count = min(wanted, int(_SPARE * effective) + wanted // _POOL_FACTOR)
    places, weights = pick_worlds(priorities_of(kept["nonce"], weights), weights, count)
    order = np.random.default_rng(seed).permutation(len(places))
    chances = np.divide(made[0], made[1], out=np.ones_like(made[0]), where=made[1] > 0)
    chosen = BatchEnv.from_tables(view.rules, take(kept, places[order]), model.threads)
    return WeightedWorlds(chosen, weights[order] / weights.sum(), chances)


def _weigh(drawn: Array, view: View, model: Agent, made: Array) -> Array:
    """Each world's likelihood. Adds to ``made``, by move, the weight that agreed with it and the weight in all."""
    weights, tokens = np.ones(len(drawn)), view.history().actions[0]
    for move, rows, chances, likelihoods in weigh_moves(drawn, ~(1 << view.seat).repeat(len(drawn)), model, NOISE):
        if tokens[move] < len(view.action_names):  # a face-down card surprises nobody
            made[:, move] += weights.sum() - weights[rows] @ (1 - chances), weights.sum()
        weights[rows] *= likelihoods
    return weights
