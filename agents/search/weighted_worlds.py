"""Sampling many worlds for one position, weighted by the likelihood of the other seats' moves.

`agents.beliefs` computes the same weights for a batch of positions. This module instead samples in chunks until the
effective sample size is large enough, and also reports how likely each observed move was.
"""

import copy
from itertools import repeat
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.lineups import Lineup
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.agents.search.beliefs import effective_size, weigh_moves
from euchre_env.agents.search.rollouts import pick_worlds, priorities_of
from euchre_env.agents.search.worlds import worlds
from euchre_env.engine.rng import seed_key
from euchre_env.engine.table import TABLE, take
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.state.tables import Tables, join_records
from euchre_env.state.view import View
from euchre_env.util.types import Array

NOISE = 0.001  # low, so that a rare call is explained by the caller's cards and not as a random move
_CHUNK = 32_768  # the most worlds sampled at a time
_POOL_FACTOR = 16  # the limit on the worlds sampled, as a multiple of those wanted
_KEEP_FACTOR = 1.25  # worlds kept, as a multiple of the effective sample size


class _Memoized(Agent):
    """Caches the actions of a deterministic agent.

    The key is only the mover's cards and the history, so a cache is valid only for the worlds of one position.
    """

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.name, agent.rules, agent.seed, agent.threads)
        self.agent = agent
        self.cached: dict[bytes, int] = {}

    def choose(self, view: View) -> Array:
        tables, mover = view.tables, (np.arange(len(view)), view.player)
        cards = np.column_stack([tables["hand"][mover], tables["packet"][mover], tables["moves"]])
        known = np.hstack([cards.view(np.int8), tables["action"]])
        firsts, inverse = distinct_rows(known)
        keys = known[firsts].view(f"V{known.shape[1]}").ravel()
        cached = np.fromiter(map(self.cached.get, keys.tolist(), repeat(-1)), np.int64, len(firsts))
        if len(new := np.flatnonzero(cached < 0)):
            cached[new] = self.agent.act(view[firsts[new]])
            self.cached.update(zip(keys[new].tolist(), cached[new].tolist(), strict=True))
        return np.asarray(cached[inverse])


def memoized(agent: Agent) -> Agent:
    """Return the agent with a cache of its actions if it is a greedy network with no memory, and otherwise unchanged.

    In a `Lineup` each agent is treated so. Use the result only on the worlds of one position.
    """
    if isinstance(agent, Lineup):
        agent = copy.copy(agent)
        agent.parts = tuple(map(memoized, agent.parts))
    return _Memoized(agent) if agent.is_network and not (agent.sampled or agent.has_memory) else agent


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Return a generator for drawing worlds. Different purposes give unrelated streams."""
    return np.random.default_rng(seed_key(seed, purpose) % 2**64)


class WeightedWorlds(NamedTuple):
    """The worlds that `condition` keeps for one position."""

    worlds: BatchEnv  # in a random order
    weights: Array
    chances: Array  # for each move of the history: its probability under the model, given the moves before it


class MoveChances:
    """Weighs worlds that share a view's history, and keeps count of how likely each of its moves was."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._made, self._possible = np.zeros((2, view.moves_made[0]))

    def weigh(self, worlds: Tables, model: Agent) -> Array:
        """Return the likelihood of the other seats' moves in each world."""
        weights, view = np.ones(len(worlds)), self._view
        tokens, others = view.history().actions[0], ~(1 << view.seat).repeat(len(worlds))
        for move, rows, chances, likelihoods in weigh_moves(worlds.tables, others, model, NOISE):
            if tokens[move] < len(view.action_names):  # skip face-down cards, which the observer did not see
                self._made[move] += weights.sum() - weights[rows] @ (1 - chances)
                self._possible[move] += weights.sum()
            weights[rows] *= likelihoods
        return weights

    @property
    def of_moves(self) -> Array:
        """The probability of each move under the model, given the moves before it, in the worlds weighed so far."""
        return np.asarray(np.divide(self._made, self._possible, out=np.ones_like(self._made), where=self._possible > 0))


def condition(view: View, model: Agent, wanted: int, seed: int) -> WeightedWorlds:
    """Sample up to ``wanted`` weighted worlds for a view of one row, assuming that the other seats play as ``model``.

    Sampling goes on until the effective sample size reaches ``wanted``, or the limit on the pool is reached.
    """
    kept, weights = np.empty(0, TABLE), np.empty(0)
    chances, weighed = MoveChances(view), np.empty(0)
    size = min(_CHUNK, 2 * wanted)
    for piece in range(-(-max(_POOL_FACTOR * wanted, 2 * _CHUNK) // size)):
        try:
            drawn = worlds(view, size, seed_key(seed, f"piece {piece}") % 2**64, model.threads).tables
        except EuchreError:
            hand = " ".join(view.situation().hand)
            raise EuchreError(f"no deal of the unseen cards allows this history (your hand: {hand})") from None
        likelihoods = chances.weigh(Tables(view.rules, drawn), model)
        weighed = np.append(weighed, likelihoods)
        # Priority sampling needs only the `wanted + 1` highest priorities, so keep just those of each chunk.
        best = np.argsort(-priorities_of(drawn["nonce"], likelihoods))[: wanted + 1]
        kept, weights = join_records([kept, take(drawn, best)]), np.append(weights, likelihoods[best])
        best = np.argsort(-priorities_of(kept["nonce"], weights))[: wanted + 1]
        kept, weights = take(kept, best), weights[best]
        if (effective := float(effective_size(weighed / weighed.sum()))) >= wanted:
            break
    count = min(wanted, int(_KEEP_FACTOR * effective) + wanted // _POOL_FACTOR)
    places, weights = pick_worlds(priorities_of(kept["nonce"], weights), weights, count)
    order = np.random.default_rng(seed).permutation(len(places))
    chosen = BatchEnv.from_tables(view.rules, take(kept, places[order]), model.threads)
    return WeightedWorlds(chosen, weights[order] / weights.sum(), chances.of_moves)
