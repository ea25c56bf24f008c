"""Beliefs about the hidden cards: sampled worlds, weighted by the likelihood of the other seats' moves."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.agents.base import Agent
from euchre_env.agents.memory import Memories, memory_by_seat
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
_WORLDS_AT_ONCE = 4096  # per call of the policy, to limit its memory use
_WORLDS_COMPARED = 32_768  # the size of the chunks within which duplicate views are found
_SUM_TOLERANCE = 0.02  # how far from 1 probabilities may sum; enough for a network in half precision


def effective_size(weights: Array) -> Array:
    """Return Kish's effective sample size for weights that sum to 1 along their last axis."""
    return np.asarray(1 / np.square(weights).sum(axis=-1))


@dataclass(frozen=True)
class Beliefs:
    """A weighted sample of worlds for each row of a view. `beliefs` returns this.

    Attributes
    ----------
    worlds
        The worlds, as a batch that can be played on. World ``j`` of the view's row ``i`` is table ``i * count + j``.
    weights
        ``(n, count)``: each world's posterior probability. Each row sums to 1.
    hands
        ``(n, count, seats)``: each seat's cards in each world, as bit sets of card ids. This is a copy, so it does not
        change if `worlds` is stepped.
    """

    worlds: BatchEnv = field(repr=False)
    weights: Array
    hands: Array = field(repr=False)

    @property
    def effective_size(self) -> Array:
        """``(n,)``: the effective sample size, or the number of unweighted worlds that would be as precise."""
        return effective_size(self.weights)

    @cached_property
    def holds(self) -> Array:
        """``(n, seats, cards)``: the probability that each seat now holds each card, indexed by card id."""
        cards = range(self.worlds.games[0]["faces"])
        return np.stack([np.einsum("nw,nws->ns", self.weights, self.hands >> card & 1) for card in cards], axis=-1)


def beliefs(
    view: View,
    policy: AgentLike,
    count: int,
    *,
    memory: ArrayLike | None = None,
    noise: float = DEFAULT_NOISE,
    seed: int = 0,
    threads: int | None = None,
) -> Beliefs:
    """Infer the hidden cards from the other seats' moves, by importance sampling.

    Worlds are sampled uniformly, as by `worlds`. Each is then weighted by the probability that ``policy``, holding that
    world's cards, would have made the moves that the other seats made.

    Parameters
    ----------
    view
        The positions, from `BatchEnv.view`.
    policy
        The agent that the other seats are assumed to be, in any form that `load` accepts.
    count
        The number of worlds for each row.
    memory
        For a policy with memory, ``(n, seats, ...)``: what each seat remembered as the hand was dealt. Each world has
        its own copy. It is needed only after the first hand of a match.
    noise
        The assumed probability that a move was uniformly random instead of the policy's. If it is above 0, a move that
        the policy would never make does not rule a world out.
    seed
        The seed of the worlds and of the policy.
    threads
        The most threads to use; None is every core.

    Returns
    -------
    Beliefs
        The worlds and their weights.

    Raises
    ------
    EuchreError
        If an argument is invalid, the policy's probabilities are not a distribution over the legal actions, or every
        world of a row has zero likelihood.
    """
    noise = real_number("noise", noise, 0, 1)
    batch = worlds(view, count, seed, threads)
    agent, seats = load(policy, view.rules, seed, threads), np.repeat(view.seat, count)
    at_deal = None if memory is None else memory_by_seat(agent, memory, len(view))
    logs: Array = np.zeros(len(batch))
    for first, step in product(range(0, len(batch), _WORLDS_COMPARED), range(1, view.rules.seats)):
        piece = slice(first, first + _WORLDS_COMPARED)
        movers = (seats[piece] + step) % view.rules.seats
        remembered = None if at_deal is None else at_deal[np.arange(first, first + len(movers)) // count]
        logs[piece] += _log_likelihoods(batch.tables[piece], movers, agent, noise, remembered)
    logs = logs.reshape(len(view), count)

    likeliest = logs.max(axis=1, keepdims=True)
    if np.isneginf(likeliest).any():
        raise EuchreError(
            f"row {np.argmin(likeliest)}: {agent.name} would make the observed moves in none of the {count:,} worlds; "
            "draw more, or set noise above 0"
        )
    weights = np.exp(logs - likeliest)
    hands = batch.hands.reshape(len(view), count, -1)
    return Beliefs(batch, weights / weights.sum(axis=1, keepdims=True), hands)


def _log_likelihoods(tables: Array, seats: Array, agent: Agent, noise: float, at_deal: Array | None) -> Array:
    """Return the log likelihood of one seat's moves in each world.

    Late in a hand, many worlds give that seat the same cards. A repeatable agent is asked only once about those.
    """
    firsts = inverse = np.arange(len(tables))
    if agent.repeatable and at_deal is None:
        seen = view_of(agent.rules, tables, seats).tables
        seen["nonce"], seen["episode_nonce"] = (
            seats,
            0,
        )  # so that records are equal exactly when the seat and its view are
        firsts, inverse = distinct_rows(seen.view(np.uint8).reshape(len(seen), -1))
    logs = np.zeros(len(firsts))
    for start in range(0, len(firsts), _WORLDS_AT_ONCE):
        piece = firsts[start : start + _WORLDS_AT_ONCE]
        remembered = None if at_deal is None else at_deal[piece]
        for weighed in weigh_moves(tables.take(piece), 1 << seats[piece], agent, noise, remembered):
            with np.errstate(divide="ignore"):
                logs[start + weighed.rows] += np.log(weighed.likelihoods)
    return np.asarray(logs[inverse])


class MoveLikelihood(NamedTuple):
    """The likelihood of one move of the history, in the worlds where one of the ``movers`` had a choice."""

    move: int  # its index in the history
    rows: Array  # the indices of those worlds
    chances: Array  # the probability that the policy makes the move
    likelihoods: Array  # that probability, mixed with the noise


def weigh_moves(
    tables: Array, movers: Array, agent: Agent, noise: float, at_deal: Array | None = None
) -> Iterator[MoveLikelihood]:
    """Replay some worlds from the deal, and yield the likelihood of each unforced move of some seats.

    ``movers`` has a bit set of those seats for each world. A world's history includes its own sampled discard and
    swaps, so those are weighted like any other move. ``at_deal`` is as for `Memories.in_every_seat`.
    """
    hands = Tables(agent.rules, tables)
    memory = Memories.in_every_seat(hands, agent, at_deal).get(agent)
    for move, rows, batch, actions in replay_hands(hands):
        choices = batch.choices
        asked = (choices > 1) & (movers[rows] >> batch.player & 1 == 1)
        if asked.any():
            remembered = [memory.of_movers(batch.tables, np.flatnonzero(asked), rows[asked])] if memory else []
            chances = _chances(agent, batch.view(agent.sees_all, rows=asked), actions[asked], *remembered)
            yield MoveLikelihood(move, rows[asked], chances, (1 - noise) * chances + noise / choices[asked])


def _chances(agent: Agent, view: View, actions: Array, *memory: Array) -> Array:
    """Return the probability that the agent takes each row's action, after validating its distribution."""
    chances, shape = np.asarray(agent.probabilities(view, *memory), np.float64), (len(view), len(view.action_names))
    if chances.shape != shape:
        raise EuchreError(f"{agent.name}: expected probabilities of shape {shape}, not {chances.shape}")
    totals = (chances * view.action_mask).sum(axis=1)
    if not ((chances >= 0).all() and (np.abs(totals - 1) <= _SUM_TOLERANCE).all()):
        raise EuchreError(f"{agent.name}: probabilities must not be negative, and must sum to 1 over the legal actions")
    return np.asarray(chances[np.arange(len(view)), actions] / totals)
