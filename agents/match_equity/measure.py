"""Measuring an equity table by self-play, with only as many hands at each score as the required precision needs.

The deals at each score are numbered, and a table with ``n`` hands there always uses the first ``n``. So the cache of
played hands saves time, but never changes a result.
"""

from dataclasses import replace

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Z95
from euchre_env.agents.evaluation.playout import deal_episodes, finish
from euchre_env.agents.match_equity.storage import HandCache, shipped_counts
from euchre_env.agents.match_equity.table import Equity, require_equity
from euchre_env.agents.search.rollouts import TABLES_AT_ONCE
from euchre_env.errors import EuchreError
from euchre_env.util.types import Array, Progress

MAX_HANDS = 10**6  # at one score
_FIRST_HANDS = 4000  # in a first, rough table, summed over all the scores
_HANDS_CHECKED = 400  # cached hands that are played again to check that the cache is still valid
# The most by which one round multiplies a score's hands, since a small sample says only roughly how many are needed.
_MAX_GROWTH = 8
_SAFETY_FACTOR = 1.05  # aim for a slightly smaller variance, so that a round seldom falls just short


def equity_of(agent: Agent, seed: int = 0) -> Equity:
    """Return the table that ships for this agent and its rules, or else a rough one for `refined` to improve."""
    entries = require_equity(agent.rules) ** 2
    counts = shipped_counts(agent) if seed == 0 else None
    return measured(agent, -(-_FIRST_HANDS // entries), seed) if counts is None else Equity(agent, seed, counts)


def measured(agent: Agent, hands: int, seed: int, progress: Progress | None = None) -> Equity:
    """Measure a table by playing ``hands`` deals at every score."""
    entries, margins = require_equity(agent.rules) ** 2, 2 * int(agent.games[0]["most_points"]) + 1
    return _extended(Equity(agent, seed, np.zeros((entries, margins), np.int64)), np.full(entries, hands), progress)


def refined(table: Equity, exposures: Array, margins: Array | float, progress: Progress | None = None) -> Equity:
    """Add hands to a table until its sampling error in each of some means is within that mean's 95% margin.

    ``exposures`` is ``(means, entries)``, from `Equity.exposure`. The hands are shared among the scores by Neyman
    allocation. No score gets more than `MAX_HANDS`, even if a margin is then not met.
    """
    allowed = np.broadcast_to(np.square(np.asarray(margins) / Z95), len(exposures))
    while (too_wide := np.square(table.error(exposures)) > allowed).any():
        hands, variances = table.counts.sum(axis=1), allowed[too_wide] / _SAFETY_FACTOR
        influence = table.influence(exposures[too_wide])
        ample = (influence * (influence.sum(axis=1) / variances)[:, None]).max(axis=0)
        # `ample` would be enough for every mean. Hands that were already played, or that serve several means, can
        # make it more than is needed, so find the smallest fraction of it that is enough.
        for share in np.geomspace(0.01, 1, 50):
            wanted = np.maximum(hands, np.ceil(share * ample))
            if ((np.square(influence) / wanted).sum(axis=1) <= variances).all():
                break
        wanted = np.minimum(wanted, np.minimum(_MAX_GROWTH * hands, MAX_HANDS)).astype(np.int64)
        if (wanted <= hands).all():
            break
        table = _extended(table, np.maximum(wanted, hands), progress)
    return table


def precise(table: Equity, precision: float, progress: Progress | None = None) -> Equity:
    """Add hands to a table until the 95% margin of every entry is at most ``precision``."""
    margin = precision
    while table.widest_margin > precision and margin > precision / 4:
        table, margin = refined(table, np.eye(len(table.counts)), margin, progress), 0.95 * margin
    return table


def _extended(table: Equity, hands: Array, progress: Progress | None) -> Equity:
    """Return the table extended to a total of ``hands[entry]`` hands at each score, playing those not in the cache."""
    agent, seed, counts = table.agent, table.seed, table.counts.copy()
    entries, had = len(counts), counts.sum(axis=1)
    cache = HandCache(agent, seed)
    wanted = np.concatenate([entry + entries * np.arange(had[entry], hands[entry]) for entry in range(entries)])
    if len(checked := cache.episodes[:_HANDS_CHECKED]) and (_play(agent, seed, checked) != cache.find(checked)).any():
        cache.clear()  # the agent has changed in a way that its description does not show
    missing = np.setdiff1d(wanted, cache.episodes, assume_unique=True)
    try:
        for first in range(0, len(missing), TABLES_AT_ONCE):
            episodes = missing[first : first + TABLES_AT_ONCE]
            cache.add(episodes, _play(agent, seed, episodes))
            if progress:
                progress((first + len(episodes)) / len(missing))
    finally:
        cache.save()
    np.add.at(counts, (wanted % entries, counts.shape[1] // 2 + cache.find(wanted)), 1)
    return replace(table, counts=counts)


def _play(agent: Agent, seed: int, episodes: Array) -> Array:
    """Play some numbered hands, and return the net points of the dealer's side in each.

    An episode's number, modulo the number of entries, is the entry at whose score it is played.
    """
    target = require_equity(agent.rules)
    if agent.has_memory:
        raise EuchreError(f"{agent.name} has memory, so its chance of winning does not follow from the score alone")
    # The equity table is used to choose actions, so it must not be measured on reporting deals.
    batch = deal_episodes(agent.rules, episodes, seed, "tuning", agent.threads)
    rows, dealers, score = np.arange(len(batch)), batch.dealer % 2, batch.score
    score[rows, dealers], score[rows, 1 - dealers] = np.divmod(episodes % target**2, target)
    batch.set_score(score)
    finish(batch, agent)
    points = batch.points
    return np.asarray(points[rows, dealers] - points[rows, 1 - dealers], np.int8)
