"""The value of every option in one position."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.intervals import Estimate
from euchre_env.agents.search.rollouts import TABLES_AT_ONCE, finish, rewards_of, weighted_means
from euchre_env.agents.search.winning import Equity, why_no_equity
from euchre_env.agents.search.worlds import resume
from euchre_env.agents.specs import AgentLike, load
from euchre_env.agents.tables import Progress
from euchre_env.batch import BatchEnv
from euchre_env.engine.compiled import Array
from euchre_env.engine.table import OVER, PLAY, take
from euchre_env.errors import EuchreError
from euchre_env.experiments.advising.conditioning import Heard, condition, remembering
from euchre_env.experiments.advising.questions import ME, Score, Words, position, skip_hidden_discard
from euchre_env.experiments.advising.retelling import in_words, who
from euchre_env.experiments.equities import quick_equity
from euchre_env.experiments.reporting import figures, provenance
from euchre_env.rules import Rules, RulesLike
from euchre_env.situation import Situation
from euchre_env.view import View

DEFAULT_PRECISION = 0.05
FINEST, COARSEST = 0.02, 0.5
SURPRISING = 0.01
_Z = 1.96
_WIDEST_SPREAD = 2.9  # of a hand's points, or of the difference between two options'
_FIRST_WORLDS = 512
_FEW_WORLDS = 30


@dataclass(frozen=True)
class Option:
    """One course of action. Its gains are over the best option, on the same worlds."""

    actions: tuple[str, ...]
    points: Estimate
    points_gain: Estimate
    win_probability: Estimate | None  # None in a game that has no equity table
    win_gain: Estimate | None
    outcomes: dict[float, float]  # the chance of each number of points
    worlds: int

    @property
    def close_to_best(self) -> bool:
        return (self.win_gain or self.points_gain).high >= 0

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {"actions": list(self.actions)}
        for name in ("points", "win_probability", "points_gain", "win_gain"):
            record |= figures(name, f"{name}_ci95", getattr(self, name))
        outcomes = {f"{points:+g}": chance for points, chance in self.outcomes.items()}
        return record | {"close_to_best": self.close_to_best, "outcomes": outcomes, "worlds": self.worlds}


@dataclass(frozen=True)
class Advice:
    situation: Situation = field(repr=False)
    options: list[Option]  # best first: by the chance of winning the match, or without that by points
    notes: list[str]
    agent: Agent = field(repr=False)
    seed: int
    precision: float

    @property
    def position(self) -> str:
        return in_words(self.situation)

    def rows(self) -> list[dict[str, Any]]:
        """One record an option, which `pandas.DataFrame` takes as it is."""
        return [option.to_dict() for option in self.options]

    def to_dict(self) -> dict[str, Any]:
        return {
            "position": self.position,
            "options": self.rows(),
            "notes": self.notes,
            "agent": self.agent.describe(),
            "precision": self.precision,
            **provenance(self.agent.rules, self.seed),
        }


def advise(
    hand: Words,
    up: str | None = None,
    seat: str = "first",
    score: Score | None = None,
    history: Words | None = None,
    *,
    round: int | None = None,
    agent: AgentLike = "champion",
    precision: float = DEFAULT_PRECISION,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Advice:
    """Value each option by playing the hand out, with ``agent`` as the model of every seat.

    ``hand`` is as it was dealt, and ``score`` gives the asker's side first. Without a ``history`` the seats before
    have passed. Worlds are added until the 95% intervals in points are within ``precision``, or there are no more.
    """
    if isinstance(precision, bool) or not isinstance(precision, Real) or not FINEST <= precision <= COARSEST:
        raise EuchreError(f"precision must be from {FINEST} to {COARSEST} points, not {precision!r}")
    rules = Rules.of(rules)
    batch, seen = position(hand, up, seat, score, history, round, rules, seed)
    view, model = batch.view(), load(agent, rules, seed, threads)
    player, equity, obstacle = remembering(model), None, why_no_equity(rules)
    heard = condition(view, player, max(int((_Z * _WIDEST_SPREAD / precision) ** 2), _FIRST_WORLDS), seed)
    if not obstacle:
        equity = quick_equity(agent, score=(seen.our_score, seen.their_score), rules=rules, seed=seed, threads=threads)
    trial = _Trial(seen, _plans(batch), heard, player, equity)
    trial.play(float(precision), progress)
    options = [trial.option(index) for index in trial.ranking()]
    notes = _surprises(view, heard, model) + _doubts(options, heard, float(precision))
    if obstacle:
        notes.append(f"The options are ranked by points: this game has no equity table, since {obstacle}.")
    return Advice(seen, options, notes, model, seed, float(precision))


def _plans(batch: BatchEnv) -> list[tuple[int, ...]]:
    """Every run of the asker's own choices from here, up to another's visible move, a new card or the play."""
    rules, table = batch.rules, batch.tables[0]
    takes_up_cards = rules.bidding == "forced" or not table["hand"][ME]
    found: list[tuple[int, ...]] = []
    for action in np.flatnonzero(batch.view().action_mask[0]).tolist():
        after = batch[0]
        after.step([action])
        skip_hidden_discard(after)
        goes_on = after.tables["player"][0] == ME and after.tables["phase"][0] not in (PLAY, OVER)
        if goes_on and table["phase"] != PLAY and not takes_up_cards and batch.action_names[action] != "under":
            found += [(action, *rest) for rest in _plans(after)]
        else:
            found.append((action,))
    return found


class _Trial:
    """Each plan played out in the first so many of the same worlds."""

    def __init__(
        self, seen: Situation, plans: list[tuple[int, ...]], heard: Heard, model: Agent, equity: Equity | None
    ) -> None:
        self.seen, self.plans, self.heard, self.model = seen, plans, heard, model
        self.points = np.zeros((len(plans), len(heard.weights), seen.rules.sides), np.int8)
        self.used = np.zeros(len(plans), np.int64)
        self.equity = equity

    def play(self, precision: float, progress: Progress | None) -> None:
        """Give each plan the worlds that its own spread calls for, and the best and its rivals as many as any."""
        available = len(self.heard.weights)
        wanted = np.full(len(self.plans), min(_FIRST_WORLDS, available))
        while (wanted > self.used).any():
            for index in np.flatnonzero(wanted > self.used).tolist():
                self._extend(index, int(wanted[index]))
                if progress and self.used.min():
                    progress(self.used.sum() / wanted.sum())
            best = self.ranking()[0]
            for index, used in enumerate(self.used):
                shared = min(used, self.used[best])
                margins = self._points(index).margin, self._points(index, best).margin
                if max(margins) > precision:
                    enough = max(used * margins[0] ** 2, shared * margins[1] ** 2) / precision**2
                    wanted[index] = max(used, min(1.03 * enough + 64, available))
            gain = self._win if self.equity else self._points
            wanted[[gain(index, best).high >= 0 for index in range(len(wanted))]] = wanted.max()

    def ranking(self) -> list[int]:
        points = [self._points(index).mean for index in range(len(self.plans))]
        wins = [self._estimate(self._wins(index)).mean if self.equity else 0 for index in range(len(points))]
        return sorted(range(len(points)), key=lambda index: (-wins[index], -points[index]))

    def option(self, index: int) -> Option:
        best, rewards = self.ranking()[0], self._rewards(index).round(6)
        distinct, kinds = np.unique(rewards, return_inverse=True)
        chances = np.bincount(kinds, self.heard.weights[: len(rewards)])
        return Option(
            actions=tuple(self.model.action_names[action] for action in self.plans[index]),
            points=self._points(index),
            points_gain=self._points(index, best),
            win_probability=self._win(index) if self.equity else None,
            win_gain=self._win(index, best) if self.equity else None,
            outcomes=dict(zip(distinct[::-1].tolist(), (chances / chances.sum())[::-1].tolist(), strict=True)),
            worlds=len(rewards),
        )

    def _extend(self, index: int, wanted: int) -> None:
        rules, threads = self.seen.rules, self.model.threads
        for first in range(self.used[index], wanted, TABLES_AT_ONCE):
            rows = slice(first, min(first + TABLES_AT_ONCE, wanted))
            batch = resume(rules, take(self.heard.tables, rows), threads, skip_forced=False)
            for action in self.plans[index]:
                if batch.tables["player"][0] != ME:  # the dealer discards before the maker chooses
                    batch.step(self.model.act(batch.view(self.model.sees_all)))
                batch.step(np.full(len(batch), action))
            self.points[index, rows] = finish(resume(rules, batch.tables, threads), self.model)
        self.used[index] = wanted

    def _rewards(self, index: int) -> Array:
        return np.asarray(rewards_of(self.points[None, index, : self.used[index]], np.array([ME]))[0])

    def _wins(self, index: int) -> Array:
        assert self.equity
        return self.equity.after(self.points[index, : self.used[index]], self.seen.score, self.seen.dealer, ME)

    def _points(self, index: int, over: int | None = None) -> Estimate:
        rewards = self._rewards(index)
        return self._estimate(rewards if over is None else _difference(rewards, self._rewards(over)))

    def _win(self, index: int, over: int | None = None) -> Estimate:
        """With the equity table's own error."""
        wins, resampled = self._wins(index), self._resampled_win(index)
        if over is not None:
            wins = _difference(wins, self._wins(over))
            resampled = self._resampled_win(index, len(wins)) - self._resampled_win(over, len(wins))
        found = self._estimate(wins, float(resampled.std()))
        return found if over is not None else Estimate(*np.clip([found.mean, *found.ci95], 0, 1).tolist())

    def _resampled_win(self, index: int, worlds: int | None = None) -> Array:
        assert self.equity
        points = self.points[index, : worlds or self.used[index]]
        outcomes, kinds = np.unique(points, axis=0, return_inverse=True)
        weights = np.bincount(kinds.reshape(-1), self.heard.weights[: len(points)])
        chances = self.equity.after(outcomes, self.seen.score, self.seen.dealer, ME, resampled=True)
        return np.asarray(chances @ weights / weights.sum())

    def _estimate(self, values: Array, other_error: float = 0) -> Estimate:
        mean, error = weighted_means(values, self.heard.weights[: len(values)])
        margin = _Z * float(np.hypot(min(error, np.ptp(values)), other_error))
        return Estimate(float(mean), float(mean) - margin, float(mean) + margin)


def _difference(values: Array, others: Array) -> Array:
    return np.asarray(values[: len(others)] - others[: len(values)])


def _surprises(view: View, heard: Heard, model: Agent) -> list[str]:
    seen, (seats, actions) = view.situation(), view.history()
    return [
        f"{model.label} would almost never have chosen {view.action_names[actions[0, move]]} as "
        f"{who(seen, int(seats[0, move]))} did (in {heard.chances[move]:.2%} of the deals that allow it), "
        "so what this advice reads into that choice may be wrong."
        for move in np.flatnonzero(heard.chances < SURPRISING)
    ]


def _doubts(options: list[Option], heard: Heard, precision: float) -> list[str]:
    notes, effective = [], 1 / np.square(heard.weights).sum()
    if close := [" ".join(option.actions) for option in options[1:] if option.close_to_best]:
        notes.append(f"Too close to call: {'; '.join([' '.join(options[0].actions), *close])}.")
    widest = max(max(option.points.margin, option.points_gain.margin) for option in options)
    if widest > precision or effective < _FEW_WORLDS:
        notes.append(
            f"Few of the deals tried fit the history (about {effective:,.0f}), so "
            + ("the intervals are rough." if effective < _FEW_WORLDS else f"intervals reach +/-{widest:.3f} points.")
        )
    return notes
