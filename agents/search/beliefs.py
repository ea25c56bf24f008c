"""Beliefs: worlds weighted by how likely a policy makes what the other seats did."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.agents.search.worlds import worlds
from euchre_env.agents.specs import AgentLike, load
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.replay import replay_hands
from euchre_env.errors import EuchreError, real_number
from euchre_env.state.tables import Tables
from euchre_env.state.view import View, view_of
from euchre_env.util.types import Array

DEFAULT_NOISE = 0.01
_WORLDS_AT_ONCE = 4096  # bounds what a policy is asked to hold in memory
_WORLDS_COMPARED = 32_768  # at a time, in looking for repeats
_SUM_TOLERANCE = 0.02  # enough for a network in half precision


def effective_size(weights: Array) -> Array:
    """Return Kish's effective sample size for weights that sum to 1 along their last axis."""
    return np.asarray(1 / np.square(weights).sum(axis=-1))


@dataclass(frozen=True)
class Beliefs:
    """From `beliefs`. World ``j`` of the view's row ``i`` is table ``i * count + j``."""

    worlds: BatchEnv = field(repr=False)
    weights: Array  # (n, count); each row sums to 1
    hands: Array = field(repr=False)  # (n, count, seats) sets of cards, kept since the worlds may be played on

    @property
    def effective_size(self) -> Array:
        """``(n,)``: how many equally weighted worlds would estimate as well as these."""
        return effective_size(self.weights)

    @cached_property
    def holds(self) -> Array:
        """``(n, seats, cards)``: the chance that a seat now has a card in hand. The last index is the action's id."""
        cards = range(self.worlds.games[0]["faces"])
        return np.stack([np.einsum("nw,nws->ns", self.weights, self.hands >> card & 1) for card in cards], axis=-1)


def beliefs(
    view: View,
    policy: AgentLike,
    count: int,
    *,
    noise: float = DEFAULT_NOISE,
    seed: int = 0,
    threads: int | None = None,
) -> Beliefs:
    """``count`` uniform worlds for each row of a view, weighted as if ``policy`` sat in every other seat.

    Each of its moves is taken to be a uniformly random one with the chance ``noise``.
    """
    noise = real_number("noise", noise, 0, 1)
    batch = worlds(view, count, seed, threads)
    agent, seats = load(policy, view.rules, seed, threads), np.repeat(view.seat, count)
    logs: Array = np.zeros(len(batch))
    for first, step in product(range(0, len(batch), _WORLDS_COMPARED), range(1, view.rules.seats)):
        piece = slice(first, first + _WORLDS_COMPARED)
        movers = (seats[piece] + step) % view.rules.seats
        logs[piece] += _log_likelihoods(batch.tables[piece], movers, agent, noise)
    logs = logs.reshape(len(view), count)

    likeliest = logs.max(axis=1, keepdims=True)
    if np.isneginf(likeliest).any():
        raise EuchreError(
            f"row {np.argmin(likeliest)}: {agent.name} makes the moves seen in none of the {count:,} worlds; "
            "draw more, or set noise above 0"
        )
    weights = np.exp(logs - likeliest)
    hands = batch.hands.reshape(len(view), count, -1)
    return Beliefs(batch, weights / weights.sum(axis=1, keepdims=True), hands)


def _log_likelihoods(tables: Array, seats: Array, agent: Agent, noise: float) -> Array:
    """Of one seat's moves in each world. Late in a hand, most worlds give that seat the same cards as another."""
    firsts = kinds = np.arange(len(tables))
    if agent.repeatable:
        seen = view_of(agent.rules, tables, seats).tables
        seen["nonce"] = seats
        firsts, kinds = distinct_rows(seen.view(np.uint8).reshape(len(seen), -1))
    logs = np.zeros(len(firsts))
    for start in range(0, len(firsts), _WORLDS_AT_ONCE):
        piece = firsts[start : start + _WORLDS_AT_ONCE]
        for weighed in weigh_moves(tables.take(piece), 1 << seats[piece], agent, noise):
            with np.errstate(divide="ignore"):
                logs[start + weighed.rows] += np.log(weighed.likelihoods)
    return np.asarray(logs[kinds])


class Weighed(NamedTuple):
    """One move of the history, in the worlds where one of the seats asked about had a choice."""

    move: int
    rows: Array
    chances: Array  # that the policy makes it
    likelihoods: Array  # the same, with the noise


def weigh_moves(tables: Array, movers: Array, agent: Agent, noise: float) -> Iterator[Weighed]:
    """Play some worlds again from the deal, and ask the policy about each choice of ``movers``, sets of seats.

    A world's history has its own discard and swaps in it, so those are weighed like any other move.
    """
    for move, rows, batch, actions in replay_hands(Tables(agent.rules, tables)):
        choices = batch.choices
        asked = (choices > 1) & (movers[rows] >> batch.player & 1 == 1)
        if asked.any():
            chances = _chances(agent, batch.view(agent.sees_all, rows=asked), actions[asked])
            yield Weighed(move, rows[asked], chances, (1 - noise) * chances + noise / choices[asked])


def _chances(agent: Agent, view: View, actions: Array) -> Array:
    """How likely the agent is to take each row's action."""
    chances, shape = np.asarray(agent.probabilities(view), np.float64), (len(view), len(view.action_names))
    if chances.shape != shape:
        raise EuchreError(f"{agent.name}: expected probabilities of shape {shape}, not {chances.shape}")
    totals = (chances * view.action_mask).sum(axis=1)
    if not ((chances >= 0).all() and (np.abs(totals - 1) <= _SUM_TOLERANCE).all()):
        raise EuchreError(f"{agent.name}: probabilities must not be negative, and must sum to 1 over the legal actions")
    return np.asarray(chances[np.arange(len(view)), actions] / totals)
