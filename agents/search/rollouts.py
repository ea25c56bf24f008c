"""Rollouts: estimating each action's value by having a policy play the hand out in belief-weighted worlds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed, Delegator
from euchre_env.agents.evaluation.intervals import Means, weighted_means
from euchre_env.agents.evaluation.lineups import Lineup, require_partners
from euchre_env.agents.evaluation.playout import finish
from euchre_env.agents.memory import Memories, memory_by_seat
from euchre_env.agents.search.beliefs import DEFAULT_NOISE, beliefs, effective_size
from euchre_env.agents.specs import AgentLike, load
from euchre_env.engine.table import take
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError, whole_number
from euchre_env.state.view import View
from euchre_env.util.threads import thread_count
from euchre_env.util.types import Array, Progress

MAX_POOL = 2**18  # the most worlds that are sampled and weighted for one row
MAX_OUTCOMES = 2**27  # the most rollouts in one call
POOL_FACTOR = 4  # the default pool, as a multiple of the worlds that are played out
TABLES_AT_ONCE = 8192
_POOL_AT_ONCE = 32_768
_NONCES = 2.0**63  # the number of possible nonces


@dataclass(frozen=True)
class Rollouts:
    """The outcome of each action in each sampled world. `rollouts` returns this.

    An *option* is one action that was tried at one row of the view. All of a row's options are played in the same
    worlds, so comparisons between them are paired.

    Attributes
    ----------
    view
        The ``n`` starting positions.
    row
        ``(options,)``: each option's row in the view, in increasing order.
    action
        ``(options,)``: each option's action id.
    points
        ``(options, count, sides)`` int8: each side's points for the hand in each world.
    weights
        ``(n, count)``: the weight of each world. Each row sums to 1.
    """

    view: View = field(repr=False)
    row: Array
    action: Array
    points: Array = field(repr=False)
    weights: Array = field(repr=False)

    @cached_property
    def rewards(self) -> Array:
        """``(options, count)``: the points of the mover's side, less the mean of the other sides'."""
        return rewards_of(self.points, self.view.seat[self.row])

    @property
    def effective_size(self) -> Array:
        """``(n,)``: the effective sample size, or the number of unweighted worlds that would be as precise."""
        return effective_size(self.weights)

    def means(self, values: Array | None = None, half: int | None = None) -> Means:
        """Estimate the value of each action, as a weighted mean over the worlds.

        Parameters
        ----------
        values
            ``(options, count)`` values to average, such as match equities computed from `points`. The default is
            `rewards`.
        half
            0 or 1 to use only one of two independent halves of the worlds. The default is to use them all.

        Returns
        -------
        Means
            The means and their standard errors, each ``(n, actions)``, with NaN for the actions that were not tried.
        """
        values, worlds = self.rewards if values is None else values, slice(half, None, 1 if half is None else 2)
        by_option = weighted_means(values[:, worlds], self.weights[self.row, worlds])
        tables = np.full((2, len(self.view), len(self.view.action_names)), np.nan)
        tables[:, self.row, self.action] = by_option
        return Means(*tables)

    def gains(self, over: Array, values: Array | None = None, half: int | None = None) -> Means:
        """Estimate how much better each action is than a baseline action, from paired differences in each world.

        Parameters
        ----------
        over
            ``(n,)``: each row's baseline action, which must have been tried.
        values, half
            As for `means`.

        Returns
        -------
        Means
            The mean differences and their standard errors, each ``(n, actions)``, with NaN for the actions not tried.
        """
        values = self.rewards if values is None else values
        return self.means(values - values[self.options_of(over)[self.row]], half)

    def options_of(self, actions: Array) -> Array:
        """Find the options for one action at each row.

        Parameters
        ----------
        actions
            ``(n,)`` action ids.

        Returns
        -------
        numpy.ndarray
            ``(n,)`` indices into `row`, `action` and `points`.

        Raises
        ------
        EuchreError
            If an action was not tried at its row.
        """
        options = np.flatnonzero(self.action == np.asarray(actions)[self.row])
        if len(options) != len(self.view):
            raise EuchreError("the baseline must be one action for each row, and an action that was tried there")
        return options

    def best(self, values: Array | None = None, half: int | None = None) -> Array:
        """Find the action with the highest mean at each row.

        Parameters
        ----------
        values, half
            As for `means`.

        Returns
        -------
        numpy.ndarray
            ``(n,)`` action ids.
        """
        return np.asarray(np.nanargmax(self.means(values, half).mean, axis=1))

    def regret(self, taken: Array, values: Array | None = None) -> Array:
        """Estimate how much better the best action is than the one taken.

        The best action is chosen on one half of the worlds and valued on the other, and then the halves are swapped.
        This avoids the upward bias of a maximum of noisy means, so an estimate may be negative.

        Parameters
        ----------
        taken
            ``(n,)``: the action taken at each row, which must have been tried.
        values
            As for `means`.

        Returns
        -------
        numpy.ndarray
            ``(n,)``: the regret at each row.
        """
        rows = np.arange(len(self.view))
        halves = [self.gains(taken, values, half).mean for half in (0, 1)]
        chosen = [np.where(np.nanmax(gains, axis=1) > 0, np.nanargmax(gains, axis=1), taken) for gains in halves]
        return np.asarray((halves[1][rows, chosen[0]] + halves[0][rows, chosen[1]]) / 2)


def rewards_of(points: Array, seats: Array) -> Array:
    """Convert ``(options, count, sides)`` points to ``(options, count)`` rewards, given each option's seat."""
    sides = points.shape[-1]
    own = points[np.arange(len(points)), :, seats % sides].astype(np.float64)
    return np.asarray(own - (points.sum(axis=-1) - own) / (sides - 1))


def rollouts(
    view: View,
    policy: AgentLike,
    count: int = 64,
    *,
    actions: Array | None = None,
    partner: AgentLike | None = None,
    opponents: AgentLike | None = None,
    play: AgentLike | None = None,
    memory: ArrayLike | None = None,
    pool: int | None = None,
    noise: float = DEFAULT_NOISE,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Rollouts:
    """Try each legal action in sampled worlds, and have a policy play each hand to its end.

    For each row, a pool of worlds is weighted as by `beliefs`, using the same agents that play the hands out. Then
    ``count`` worlds are picked from the pool. A row's result does not depend on the other rows of the view.

    Parameters
    ----------
    view
        The positions, from `BatchEnv.view`.
    policy
        The agent in every seat, in any form that `load` accepts.
    count
        The number of worlds in which each action is played out.
    actions
        Booleans shaped like ``view.action_mask``, to try only some of the legal actions.
    partner
        An agent to replace ``policy`` in the other seats of the mover's side.
    opponents
        An agent to replace ``policy`` in the seats of the other sides.
    play
        An agent to take over the card play in every seat.
    memory
        For a ``policy`` with memory, ``(n, seats, ...)``: what each seat remembered as the hand was dealt. Each rollout
        has its own copy. It is needed only after the first hand of a match.
    pool
        The number of worlds to weight for each row. The default is four times ``count``.
    noise
        As for `beliefs`: the assumed probability that an observed move was uniformly random.
    seed
        The seed of the worlds and of the agents.
    threads
        The most threads to use; None is every core.
    progress
        A function that is called with the fraction of the work done.

    Returns
    -------
    Rollouts
        The points of every rollout, with methods to average them.

    Raises
    ------
    EuchreError
        If an argument is invalid, a row has no legal action to try, or there would be too many rollouts for one call.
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
    ours = load(policy, rules, seed, threads)
    given = None if memory is None else memory_by_seat(ours, memory, len(view))
    for agent, seated in _line_ups(view, ours, partner, opponents, play, seed, threads):
        for first in range(0, len(seated), at_once):
            rows = seated[first : first + at_once]
            at_deal = None if given is None else _as_memory_of(agent, ours, given[rows])
            believed = beliefs(view[rows], agent, pool, memory=at_deal, noise=noise, seed=seed, threads=threads)
            picked, weights[rows] = _pick_halves(believed.worlds.tables, believed.weights, count)
            options = np.flatnonzero(np.isin(row, rows))
            starts = picked[np.searchsorted(rows, row[options])].reshape(-1)
            moves = np.repeat(action[options], count)[:, None]
            ended = _roll_out_in_pieces(believed.worlds, starts, moves, agent, at_deal)
            points[options] = ended.reshape(len(options), count, rules.sides)
            done += len(rows)
            if progress:
                progress(done / len(view))
    return Rollouts(view, row, action, points, weights)


def priorities_of(nonces: Array, weights: Array) -> Array:
    """Return each world's priority for `pick_worlds`: its weight divided by a uniform number made from its nonce."""
    return np.asarray(weights / ((nonces + 1.0) / _NONCES))


def pick_worlds(priorities: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """Subsample ``count`` worlds along the last axis, and return their indices and their new, unnormalised weights.

    This is priority sampling, which is unbiased and never picks a world twice.
    """
    order = np.argsort(-priorities, axis=-1, kind="stable")[..., : count + 1]
    best_left_out = np.take_along_axis(priorities, order[..., count:], -1).max(axis=-1, initial=0, keepdims=True)
    return order[..., :count], np.maximum(np.take_along_axis(weights, order[..., :count], -1), best_left_out)


def _pick_halves(tables: Array, weights: Array, count: int) -> tuple[Array, Array]:
    """Pick ``count`` worlds for each row, and return their ``(n, count)`` indices into ``tables`` and their weights.

    The even and the odd worlds are subsampled separately, so that the two halves stay independent.
    """
    priorities = priorities_of(tables["nonce"].reshape(weights.shape), weights)
    picked, kept = np.empty((len(weights), count), np.int64), np.empty((len(weights), count))
    for half in (0, 1):
        places, kept[:, half::2] = pick_worlds(priorities[:, half::2], weights[:, half::2], len(range(half, count, 2)))
        picked[:, half::2] = 2 * places + half
    kept = np.maximum(kept, np.finfo(np.float32).tiny)  # with no noise, every weight in a half may be 0
    return picked + weights.shape[1] * np.arange(len(weights))[:, None], kept / kept.sum(axis=1, keepdims=True)


def roll_out(worlds: BatchEnv, starts: Array, plans: Array, agent: Agent, at_deal: Array | None = None) -> Array:
    """Follow a plan in a copy of each of ``worlds[starts]``, let an agent finish the hands, and return their points.

    Each row of ``plans`` is a sequence of actions for the seat now to move, padded with -1. One other move may come
    between two of them: another seat's, or a discard that the plan leaves out. The agent makes that move, and takes
    over from a plan whose next action is illegal.

    For an agent with memory, ``at_deal[row]`` is each seat's memory as the hand was dealt, in that row's worlds.
    """
    memories = _forked_memories(worlds, starts, agent, at_deal) if agent.has_memory else Memories()
    rules, tables, threads = worlds.rules, take(worlds.tables, starts), worlds.threads
    is_long = plans.shape[1] > 1  # a longer plan lists its forced actions too
    batch = BatchEnv.from_tables(rules, tables, threads, skip_forced=not is_long)
    planners, planning = batch.player, np.ones(len(batch), np.bool_)
    for actions in plans.T:
        planning &= actions >= 0
        unplanned_discard = batch.in_phase("discard") & (actions >= batch.games[0]["faces"])
        if len(rows := np.flatnonzero(planning & ((batch.player != planners) | unplanned_discard))):
            _step_some(batch, rows, memories.act(agent, batch.tables, rows, rows))
        planning &= batch.tables["legal"] >> actions.clip(0) & 1 == 1
        if len(rows := np.flatnonzero(planning)):
            _step_some(batch, rows, actions[rows])
    if is_long:
        batch = BatchEnv.from_tables(rules, batch.tables, threads, skip_forced=True)
    finish(batch, agent, memories=memories)
    return batch.points


def _step_some(batch: BatchEnv, rows: Array, actions: Array) -> None:
    moving = batch if len(rows) == len(batch) else batch[rows]
    moving.step(actions)
    if moving is not batch:
        batch[rows] = moving


def _forked_memories(worlds: BatchEnv, starts: Array, agent: Agent, at_deal: Array | None) -> Memories:
    """Bring every seat's memory up to date once in each world, and give a copy to each rollout from that world."""
    used, copies = np.unique(starts, return_inverse=True)
    hands, rows = worlds[used], np.arange(len(used))
    remembered = None if at_deal is None else at_deal[used * len(at_deal) // len(worlds)]
    memories = Memories.in_every_seat(hands, agent, remembered)
    memories[agent].catch_up(hands.tables, rows, rows)
    return memories.fork(copies)


def _as_memory_of(line_up: Agent, policy: Agent, memory: Array) -> Array:
    """Convert the policy's ``(n, seats, ...)`` memory to that of a line-up which it is part of."""
    if line_up is policy or not isinstance(line_up, Delegator):
        return memory
    return line_up.memory_with(policy, memory.reshape(-1, *memory.shape[2:])).reshape(memory.shape[:2])


def _roll_out_in_pieces(worlds: BatchEnv, starts: Array, plans: Array, agent: Agent, at_deal: Array | None) -> Array:
    """Call `roll_out` on a limited number of tables at a time, to bound the memory used."""
    pieces = (slice(first, first + TABLES_AT_ONCE) for first in range(0, len(starts), TABLES_AT_ONCE))
    ended = (roll_out(worlds, starts[piece], plans[piece], agent, at_deal) for piece in pieces)
    return np.concatenate([points.astype(np.int8) for points in ended])


def _line_ups(
    view: View,
    ours: Agent,
    partner: AgentLike | None,
    opponents: AgentLike | None,
    play: AgentLike | None,
    seed: int,
    threads: int,
) -> Sequence[tuple[Agent, Array]]:
    """Combine the agents into ones that play every seat, and pair each with the rows of the view that it is for.

    There is one for each seat if the partner differs from ``ours``, one for each side if only the opponents do, and
    otherwise one for all the rows.
    """
    rules = view.rules
    line_ups = [(ours, np.arange(len(view)))]
    beside, theirs = (ours if spec is None else load(spec, rules, seed, threads) for spec in (partner, opponents))
    if partner is not None:
        require_partners(rules)
    if beside is not ours or theirs is not ours:
        places = rules.sides if beside is ours else rules.seats
        line_ups = [
            (Lineup(ours, beside, theirs, seat), np.flatnonzero(view.seat % places == seat)) for seat in range(places)
        ]
    if play is None:
        return line_ups
    player = load(play, rules, seed, threads)
    return [(Composed(agent, player), rows) for agent, rows in line_ups]
