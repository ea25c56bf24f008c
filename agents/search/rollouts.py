"""Rollouts: what each action leads to when a policy plays the hand out, over belief-weighted worlds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.intervals import Means, weighted_means
from euchre_env.agents.evaluation.playout import finish, play_out
from euchre_env.agents.search.beliefs import DEFAULT_NOISE, beliefs, effective_size
from euchre_env.agents.specs import AgentLike, load
from euchre_env.engine.table import take
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError, whole_number
from euchre_env.state.view import View
from euchre_env.util.threads import thread_count
from euchre_env.util.types import Array, Progress

MAX_POOL = 2**18  # worlds weighed for one row
MAX_OUTCOMES = 2**27  # rollouts kept from one call
POOL_FACTOR = 4
TABLES_AT_ONCE = 8192
_POOL_AT_ONCE = 32_768
_NONCES = 2.0**63


@dataclass(frozen=True)
class Rollouts:
    """From `rollouts`. An option is one action at one row of the view; a row's options share its worlds.

    The methods average `rewards`, or any other ``(options, count)`` ``values`` made from `points`. ``half``, 0 or 1,
    keeps to one of two independent halves of the worlds. Tables by action hold NaN where it was not tried.
    """

    view: View = field(repr=False)
    row: Array  # (options,), in order
    action: Array  # (options,)
    points: Array = field(repr=False)  # (options, count, sides) int8
    weights: Array = field(repr=False)  # (n, count); each row sums to 1

    @cached_property
    def rewards(self) -> Array:
        """``(options, count)``: the points of the mover's side, less the mean of the other sides'."""
        return rewards_of(self.points, self.view.seat[self.row])

    @property
    def effective_size(self) -> Array:
        """``(n,)``: how many equally weighted worlds would estimate as well as these."""
        return effective_size(self.weights)

    def means(self, values: Array | None = None, half: int | None = None) -> Means:
        """``(n, actions)`` means and their standard errors."""
        values, worlds = self.rewards if values is None else values, slice(half, None, 1 if half is None else 2)
        by_option = weighted_means(values[:, worlds], self.weights[self.row, worlds])
        tables = np.full((2, len(self.view), len(self.view.action_names)), np.nan)
        tables[:, self.row, self.action] = by_option
        return Means(*tables)

    def gains(self, over: Array, values: Array | None = None, half: int | None = None) -> Means:
        """`means` of the difference, world by world, from one action for each row."""
        values = self.rewards if values is None else values
        return self.means(values - values[self.options_of(over)[self.row]], half)

    def options_of(self, actions: Array) -> Array:
        """``(n,)``: the option that tried one action for each row."""
        options = np.flatnonzero(self.action == np.asarray(actions)[self.row])
        if len(options) != len(self.view):
            raise EuchreError("gains are measured over an action that was tried, one for each row")
        return options

    def best(self, values: Array | None = None, half: int | None = None) -> Array:
        """``(n,)``: the action with the highest mean."""
        return np.asarray(np.nanargmax(self.means(values, half).mean, axis=1))

    def regret(self, taken: Array, values: Array | None = None) -> Array:
        """``(n,)``: what the best action gains over the one taken, chosen on each half and valued on the other.

        Noise does not raise it, so a row's figure may be negative.
        """
        rows = np.arange(len(self.view))
        halves = [self.gains(taken, values, half).mean for half in (0, 1)]
        chosen = [np.where(np.nanmax(gains, axis=1) > 0, np.nanargmax(gains, axis=1), taken) for gains in halves]
        return np.asarray((halves[1][rows, chosen[0]] + halves[0][rows, chosen[1]]) / 2)


def rewards_of(points: Array, seats: Array) -> Array:
    """``(options, count, sides)`` points as ``(options, count)`` rewards, for one seat an option."""
    sides = points.shape[-1]
    own = points[np.arange(len(points)), :, seats % sides].astype(np.float64)
    return np.asarray(own - (points.sum(axis=-1) - own) / (sides - 1))


def rollouts(
    view: View,
    policy: AgentLike,
    count: int = 64,
    *,
    actions: Array | None = None,
    opponents: AgentLike | None = None,
    play: AgentLike | None = None,
    pool: int | None = None,
    noise: float = DEFAULT_NOISE,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Rollouts:
    """Take each legal action in ``count`` worlds for each row of a view, and play the hands out.

    ``policy`` sits in every seat, unless ``opponents`` takes the other sides' or ``play`` plays all the cards. The
    same line-up weighs a ``pool`` of worlds, by default four times ``count``, from which those played are picked.
    ``actions``, shaped like ``view.action_mask``, limits what is tried. A row's result is the same in any batch.
    """
    if not isinstance(view, View):
        raise EuchreError(f"rollouts start from a View, such as batch.view(), not a {type(view).__name__}")
    count = whole_number("the number of worlds", count, 2, MAX_POOL)
    pool = whole_number("the pool", min(POOL_FACTOR * count, MAX_POOL) if pool is None else pool, count, MAX_POOL)
    if actions is not None and np.shape(actions) != view.action_mask.shape:
        raise EuchreError(f"actions must have the mask's shape {view.action_mask.shape}, not {np.shape(actions)}")
    tried = view.action_mask if actions is None else view.action_mask & np.asarray(actions, np.bool_)
    if not tried.any(axis=1).all():
        raise EuchreError(f"row {np.argmin(tried.any(axis=1))} has no legal action to try")
    row, action = np.nonzero(tried)
    if len(row) * count > MAX_OUTCOMES:
        raise EuchreError(f"{len(row) * count:,} rollouts is over the limit of {MAX_OUTCOMES:,} in one call")

    view, rules, threads = view.concealed(), view.rules, thread_count(threads)
    points, weights = np.empty((len(row), count, rules.sides), np.int8), np.empty((len(view), count))
    done, at_once = 0, max(_POOL_AT_ONCE // pool, 1)
    for agent, seated in _line_ups(view, policy, opponents, play, seed, threads):
        for first in range(0, len(seated), at_once):
            rows = seated[first : first + at_once]
            believed = beliefs(view[rows], agent, pool, noise=noise, seed=seed, threads=threads)
            picked, weights[rows] = _pick_halves(believed.worlds.tables, believed.weights, count)
            options = np.flatnonzero(np.isin(row, rows))
            starts = picked[np.searchsorted(rows, row[options])].reshape(-1)
            moves = np.repeat(action[options], count)[:, None]
            ended = _roll_out_in_pieces(believed.worlds, starts, moves, agent)
            points[options] = ended.reshape(len(options), count, rules.sides)
            done += len(rows)
            if progress:
                progress(done / len(view))
    return Rollouts(view, row, action, points, weights)


def priorities_of(nonces: Array, weights: Array) -> Array:
    """Each world's weight over a uniform number, for which its nonce serves."""
    return np.asarray(weights / ((nonces + 1.0) / _NONCES))


def pick_worlds(priorities: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """Along the last axis, the places of ``count`` worlds that stand for all, and their new, unscaled weights.

    This is priority sampling, which is unbiased and never picks a world twice.
    """
    order = np.argsort(-priorities, axis=-1, kind="stable")[..., : count + 1]
    best_left_out = np.take_along_axis(priorities, order[..., count:], -1).max(axis=-1, initial=0, keepdims=True)
    return order[..., :count], np.maximum(np.take_along_axis(weights, order[..., :count], -1), best_left_out)


def _pick_halves(tables: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """``(n, count)`` indices into ``tables``, and weights. Even and odd are picked apart, to stay independent."""
    priorities = priorities_of(tables["nonce"].reshape(weights.shape), weights)
    picked, kept = np.empty((len(weights), count), np.int64), np.empty((len(weights), count))
    for half in (0, 1):
        places, kept[:, half::2] = pick_worlds(priorities[:, half::2], weights[:, half::2], len(range(half, count, 2)))
        picked[:, half::2] = 2 * places + half
    kept = np.maximum(kept, np.finfo(np.float32).tiny)  # without noise, a whole half may be ruled out
    return picked + weights.shape[1] * np.arange(len(weights))[:, None], kept / kept.sum(axis=1, keepdims=True)


def roll_out(worlds: BatchEnv, starts: Array, plans: Array, agent: Agent) -> Array:
    """Follow a plan in a copy of each of ``worlds[starts]``, let an agent finish the hands, and return their points.

    Each row of ``plans`` is some actions for the seat now to move, padded with -1. Another seat may have one move
    between two of them, as when the dealer discards before the maker chooses whether to go alone: the agent makes it.
    """
    rules, tables, threads = worlds.rules, take(worlds.tables, starts), worlds.threads
    first, *later = plans.T
    batch = BatchEnv.from_tables(rules, tables, threads, skip_forced=not later)  # a plan lists its forced actions too
    planners = batch.player
    batch.step(first)
    for actions in later:
        planning = actions >= 0
        if (waiting := planning & (batch.player != planners)).any():
            others = batch[waiting]
            next(play_out(others, agent)).play()
            batch[waiting] = others
        planned = batch[planning]
        planned.step(actions[planning])
        batch[planning] = planned
    if later:
        batch = BatchEnv.from_tables(rules, batch.tables, threads, skip_forced=True)
    finish(batch, agent)
    return batch.points


def _roll_out_in_pieces(worlds: BatchEnv, starts: Array, plans: Array, agent: Agent) -> Array:
    pieces = (slice(first, first + TABLES_AT_ONCE) for first in range(0, len(starts), TABLES_AT_ONCE))
    return np.concatenate([roll_out(worlds, starts[piece], plans[piece], agent).astype(np.int8) for piece in pieces])


class _Sides(Composed):
    """One agent for a side's seats, and another for the rest."""

    def __init__(self, side: int, ours: Agent, theirs: Agent) -> None:
        super().__init__(ours, theirs)
        self.name, self.side = f"{ours.name} against {theirs.name}", side

    def _is_for_bidder(self, view: View) -> Array:
        return np.asarray(view.player % self.rules.sides == self.side)


def _line_ups(
    view: View, policy: AgentLike, opponents: AgentLike | None, play: AgentLike | None, seed: int, threads: int
) -> Sequence[tuple[Agent, Array]]:
    """Agents that each play a whole table, with the rows that each is for."""
    rules = view.rules
    ours = load(policy, rules, seed, threads)
    line_ups = [(ours, np.arange(len(view)))]
    if opponents is not None and (theirs := load(opponents, rules, seed, threads)) is not ours:
        sides = view.seat % rules.sides
        line_ups = [(_Sides(side, ours, theirs), np.flatnonzero(sides == side)) for side in range(rules.sides)]
    if play is None:
        return line_ups
    player = load(play, rules, seed, threads)
    return [(Composed(agent, player), rows) for agent, rows in line_ups]
