"""Measuring an equity table by self-play, with only as many hands at each score as the required precision needs.

The deals at each score are numbered, and a table with ``n`` hands there always uses the first ``n``. So the cache of
played hands saves time, but never changes a result.
"""

import math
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
    table = _unplayed(agent, seed)
    if seed == 0 and (counts := shipped_counts(agent)) is not None:
        return replace(table, counts=counts)
    return _extended(table, np.full(table.entries, -(-_FIRST_HANDS // table.entries)), None)


def measured(agent: Agent, hands: int, seed: int, progress: Progress | None = None) -> Equity:
    """Measure a table by playing ``hands`` deals at every score."""
    table = _unplayed(agent, seed)
    return _extended(table, np.full(table.entries, hands), progress)


def refined(
    table: Equity, exposures: Array, margins: Array | float, progress: Progress | None = None, most: float = math.inf
) -> Equity:
    """Add hands to a table until its sampling error in each of some means is within that mean's 95% margin.

    ``exposures`` is ``(means, entries)``, from `Equity.exposure`. The hands are shared among the scores by Neyman
    allocation. No score gets more than `MAX_HANDS`, nor the table more than about ``most``, even if a margin is then
    not met. The error from sampling a large population's seatings is left as it is, since more hands do not reduce
    it.
    """
    allowed = np.broadcast_to(np.square(np.asarray(margins) / Z95), len(exposures))
    while table.counts.sum() < most:
        hands, influence = table.hands_by_entry, table.influence(exposures)
        if not (too_wide := (np.square(influence) / hands).sum(axis=1) > allowed).any():
            break
        influence, variances = influence[too_wide], allowed[too_wide] / _SAFETY_FACTOR
        ample = (influence * (influence.sum(axis=1) / variances)[:, None]).max(axis=0)
        # `ample` would be enough for every mean. Hands that were already played, or that serve several means, can
        # make it more than is needed, so find the smallest fraction of it that is enough.
        for share in np.geomspace(0.01, 1, 50):
            wanted = np.maximum(hands, np.ceil(share * ample))
            if ((np.square(influence) / wanted).sum(axis=1) <= variances).all() or wanted.sum() >= most:
                break
        wanted = np.minimum(wanted, np.minimum(_MAX_GROWTH * hands, MAX_HANDS)).astype(np.int64)
        if (wanted <= hands).all():
            break
        table = _extended(table, np.maximum(wanted, hands), progress)
    return table


def precise(table: Equity, precision: float, progress: Progress | None = None) -> Equity:
    """Add hands to a table until the 95% margin of every entry is at most ``precision``."""
    margin, each_entry = precision, np.eye(table.entries)
    if table.seatings.is_sample:  # leave half of the variance for the draw of the seatings
        return refined(table, each_entry, margin / np.sqrt(2), progress)
    while table.widest_margin > precision and margin > precision / 4:
        table, margin = refined(table, each_entry, margin, progress), 0.95 * margin
    return table


def _unplayed(agent: Agent, seed: int) -> Equity:
    """Return a table with no hands yet, or raise `EuchreError` if this agent or its game can have none."""
    require_equity(agent.rules)
    table = Equity(agent, seed, np.empty(0))
    for player in table.seatings.players:
        if player.has_memory:
            raise EuchreError(
                f"{player.name} has memory, so its chance of winning does not follow from the score alone"
            )
    margins = 2 * int(agent.games[0]["most_points"]) + 1
    return replace(table, counts=np.zeros((len(table.strata) * table.entries, margins), np.int64))


def _extended(table: Equity, hands: Array, progress: Progress | None) -> Equity:
    """Return the table extended to a total of ``hands[entry]`` hands at each score, playing those not in the cache.

    Each stratum gets its share of them, rounded up.
    """
    counts, cache = table.counts.copy(), HandCache(table.agent, table.seed)
    had, needed = counts.sum(axis=1), np.ceil(np.outer(table.strata, hands).ravel() * (1 - 1e-12)).astype(np.int64)
    wanted = np.concatenate([row + len(counts) * np.arange(had[row], needed[row]) for row in range(len(counts))])
    if len(checked := cache.episodes[:_HANDS_CHECKED]) and (_play(table, checked) != cache.find(checked)).any():
        cache.clear()  # the agent has changed in a way that its description does not show
    missing = np.setdiff1d(wanted, cache.episodes, assume_unique=True)
    try:
        for first in range(0, len(missing), TABLES_AT_ONCE):
            episodes = missing[first : first + TABLES_AT_ONCE]
            cache.add(episodes, _play(table, episodes))
            if progress:
                progress((first + len(episodes)) / len(missing))
    finally:
        cache.save()
    np.add.at(counts, (wanted % len(counts), counts.shape[1] // 2 + cache.find(wanted)), 1)
    return replace(table, counts=counts)


def _play(table: Equity, episodes: Array) -> Array:
    """Play some numbered hands, and return the net points of the dealer's side in each.

    An episode's number, modulo the number of rows in the table's counts, is the row that it counts for. That gives the
    seating, which of its players deals, and the score.
    """
    agent, seatings, seats = table.agent, table.seatings, np.arange(table.agent.rules.seats)
    shape = (
        len(seatings.shares),
        len(table.strata) // len(seatings.shares) * table.dealers,
        table.target,
        table.target,
    )
    seating, dealer, *points_of = np.unravel_index(episodes % len(table.counts), shape)
    # The equity table is used to choose actions, so it must not be measured on reporting deals.
    batch = deal_episodes(agent.rules, episodes, table.seed, "tuning", agent.threads)
    rows, dealers, score = np.arange(len(batch)), batch.dealer % 2, batch.score
    score[rows, dealers], score[rows, 1 - dealers] = points_of
    batch.set_score(score)
    places = (seats + (dealer - batch.dealer)[:, None]) % len(seats)  # turn the seating to put that player at the deal
    finish(batch, seatings.players, seatings.seated[seating[:, None], places])
    points = batch.points
    return np.asarray(points[rows, dealers] - points[rows, 1 - dealers], np.int8)
