"""Match equity: the chance of winning from each score, by dynamic programming over how hands turn out there."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.agents.base import Agent
from euchre_env.agents.dealing import deal_episodes
from euchre_env.agents.duplicate import RESULT_FORMAT
from euchre_env.agents.intervals import Estimate
from euchre_env.agents.provenance import versions
from euchre_env.agents.search.rollouts import TABLES_AT_ONCE, Rollouts, finish
from euchre_env.agents.tables import Progress
from euchre_env.engine.compiled import Array
from euchre_env.errors import EuchreError, whole_number
from euchre_env.layout import CLOSE_TO_WINNING
from euchre_env.rules import Rules

MAX_TARGET = 30
QUICK_HANDS = 8000  # in all
_RESAMPLES = 400


@dataclass(frozen=True)
class Equity:
    """The chance of winning a match between two sides that both play as ``agent`` does."""

    agent: Agent = field(repr=False)
    hands: int  # played at each score
    seed: int
    dealing: Array = field(repr=False)  # [the dealer's side's score, the other's]: that the dealer's side wins
    resampled: Array = field(repr=False)  # (resamples, target, target): `dealing` from resampled hands

    def before(self, ours: ArrayLike, theirs: ArrayLike, dealing: ArrayLike, resampled: bool = False) -> Array:
        """Our chance as a hand is dealt, by us or not. The arguments broadcast, and a score may be past the target.

        With ``resampled`` the result has a first axis that shows the table's own uncertainty.
        """
        table, last = self.resampled if resampled else self.dealing, len(self.dealing) - 1
        ours, theirs, dealing = np.broadcast_arrays(ours, theirs, dealing)
        if ours.dtype.kind not in "iu" or theirs.dtype.kind not in "iu" or (np.minimum(ours, theirs) < 0).any():
            raise EuchreError("scores must be whole numbers, and not negative")
        us, them = np.minimum(ours, last), np.minimum(theirs, last)
        playing_on = np.where(dealing, table[..., us, them], 1 - table[..., them, us])
        return np.where(ours > last, 1.0, np.where(theirs > last, 0.0, playing_on))

    def after(
        self, points: ArrayLike, score: ArrayLike, dealer: ArrayLike, seat: ArrayLike = 0, resampled: bool = False
    ) -> Array:
        """The chance of ``seat``'s side once a hand's points are added and the deal has moved on.

        ``points`` and ``score`` go by side along their last axis; the other axes broadcast with the two seats.
        """
        total = np.asarray(score, np.int64) + np.asarray(points)
        second = np.asarray(seat) % 2 == 1
        ours, theirs = np.where(second, total[..., 1], total[..., 0]), np.where(second, total[..., 0], total[..., 1])
        return self.before(ours, theirs, (np.asarray(dealer) % 2 == 1) != second, resampled)

    def of_rollouts(self, played: Rollouts) -> Array:
        """The mover's chance after each rollout: ``values`` for the methods of `Rollouts`."""
        view, row = played.view, played.row[:, None]
        return self.after(played.points, view.score[row], view.tables["dealer"][row], view.seat[row])

    def estimate(self, ours: int, theirs: int, dealing: bool = True) -> Estimate:
        """`before` for one score, with its 95% interval."""
        for points in (ours, theirs):
            whole_number("a score", points, 0, len(self.dealing) - 1)
        low, high = np.quantile(self.before(ours, theirs, dealing, resampled=True), [0.025, 0.975])
        return Estimate(float(self.before(ours, theirs, dealing)), float(low), float(high))

    def rows(self) -> list[dict[str, Any]]:
        """One record for each score, with and without the deal, which `pandas.DataFrame` takes as it is."""
        scores = range(len(self.dealing))
        return [
            {"us": us, "them": them, "dealing": dealing, "win_probability": found.mean, "ci95": list(found.ci95)}
            for us, them, dealing in product(scores, scores, (True, False))
            if not np.isnan((found := self.estimate(us, them, dealing)).mean)
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "scores": self.rows(),
            "agent": self.agent.describe(),
            "format": RESULT_FORMAT,
            "hands_per_score": self.hands,
            "rules": str(self.agent.rules),
            "seed": self.seed,
            "versions": versions(),
        }


def why_no_equity(rules: Rules) -> str | None:
    """What puts a game beyond `measure_equity`, if anything does."""
    obstacles = {
        f"it has {rules.sides} sides": rules.sides != 2,
        "a score can fall": rules.countdown or rules.bidding == "auction",
        "it is played for a number of deals": rules.target is None,
        "it is a series of games": rules.games_to_win > 1,
        f"its target is over {MAX_TARGET}": (rules.target or 0) > MAX_TARGET,
    }
    return next((obstacle for obstacle, applies in obstacles.items() if applies), None)


def require_equity(rules: Rules) -> int:
    """The target of a game that has an equity table."""
    if obstacle := why_no_equity(rules):
        raise EuchreError(f"match equity is for two sides racing to a target in one game, not for {rules}: {obstacle}")
    return rules.target or 0


def measure_equity(agent: Agent, hands: int, seed: int, progress: Progress | None = None) -> Equity:
    """From ``hands`` fresh deals at every score."""
    target = require_equity(agent.rules)
    scores = np.argwhere(np.ones((target, target)))
    return _equity(agent, scores, np.arange(len(scores)), hands, seed, progress)


def rough_equity(agent: Agent, seed: int, score: tuple[int, int] = (0, 0)) -> Equity:
    """A table in about a second, for the scores that can follow ``score``; the rest are NaN.

    Scores that differ only far from the target share their hands, so that the table is smooth.
    """
    target = require_equity(agent.rules)
    scores = np.argwhere(np.ones((target, target)))
    scores = scores[(np.sort(scores) >= sorted(score)).all(axis=1)]
    groups = np.unique(np.minimum(target - scores, CLOSE_TO_WINNING + 1), axis=0, return_inverse=True)[1]
    return _equity(agent, scores, groups.reshape(-1), QUICK_HANDS // len(scores), seed, None)


def _equity(agent: Agent, scores: Array, groups: Array, hands: int, seed: int, progress: Progress | None) -> Equity:
    counts = np.zeros((groups.max() + 1, 2 * int(agent.games[0]["most_points"]) + 1), np.int64)
    np.add.at(counts, groups, _count_outcomes(agent, scores, hands, seed, counts.shape[1] // 2, progress))
    sizes = counts.sum(axis=1)
    drawn = np.random.default_rng(seed).multinomial(sizes, counts / sizes[:, None], (_RESAMPLES, len(counts)))
    shares = np.concatenate([counts[None], drawn]) / sizes[:, None]
    tables = solve_equity(require_equity(agent.rules), scores, shares[:, groups])
    return Equity(agent, hands, seed, tables[0], tables[1:])


def _count_outcomes(agent: Agent, scores: Array, hands: int, seed: int, most: int, progress: Progress | None) -> Array:
    """``[score, most + margin]``: the hands in which the dealer's side gained that margin."""
    counts, total = np.zeros((len(scores), 2 * most + 1), np.int64), len(scores) * hands
    for first in range(0, total, TABLES_AT_ONCE):
        episodes = np.arange(first, min(first + TABLES_AT_ONCE, total))
        # Tuning deals, since the table goes on to choose actions.
        batch = deal_episodes(agent.rules, episodes, seed, "tuning", agent.threads)
        rows, at, dealers = np.arange(len(batch)), episodes % len(scores), batch.tables["dealer"] % 2
        batch.tables["score"][rows, dealers], batch.tables["score"][rows, 1 - dealers] = scores[at].T
        points = finish(batch, agent)
        np.add.at(counts, (at, most + points[rows, dealers] - points[rows, 1 - dealers]), 1)
        if progress:
            progress((episodes[-1] + 1) / total)
    return counts


def solve_equity(target: int, scores: Array, shares: Array) -> Array:
    """``(n, target, target)`` tables from ``(n, scores, margins)`` shares, the middle margin being zero."""
    most = shares.shape[2] // 2
    margins = np.delete(np.arange(-most, most + 1), most)
    gained, conceded = np.maximum(margins, 0), np.maximum(-margins, 0)
    thrown_in, scoring = shares[..., most], np.delete(shares, most, axis=2)
    wins = np.full((len(shares), target + most, target + most), np.nan)
    wins[:, target:], wins[:, :, target:] = 1, 0
    place = {(ours, theirs): index for index, (ours, theirs) in enumerate(scores.tolist())}

    def by_scoring(ours: int, theirs: int) -> Array:
        return np.asarray((scoring[:, place[ours, theirs]] * (1 - wins[:, theirs + conceded, ours + gained])).sum(1))

    for ours, theirs in sorted(place, key=sum, reverse=True):
        # A hand that is thrown in leads to the mirrored score, and another leads back.
        here, there = thrown_in[:, place[ours, theirs]], thrown_in[:, place[theirs, ours]]
        won, ends = by_scoring(ours, theirs) + here * (1 - there - by_scoring(theirs, ours)), 1 - here * there
        wins[:, ours, theirs] = np.divide(won, ends, out=np.full_like(won, 0.5), where=ends > 0)
    return wins[:, :target, :target].clip(0, 1)
