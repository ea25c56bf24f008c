"""Fitting a point-count system, with whole-number values, that imitates an agent's bidding."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.matches import MatchResult, match
from euchre_env.agents.evaluation.playout import play_out
from euchre_env.agents.rulebased.pointcount import PointCount, System
from euchre_env.agents.rulebased.pointcount_terms import CALLS, SEATS, TERMS, call_of, seat_of, term_counts
from euchre_env.cards import JOKER, SUITS
from euchre_env.envs.batch import BatchEnv
from euchre_env.state.view import View
from euchre_env.util.types import Array, Progress

BEST_CARD = 10  # the fitted values are scaled so that the largest is this many points
MOST_FITTED = 20_000  # the most deals that the fit uses
# The terms in each group are fitted with one shared value.
_TERM_GROUPS = (
    ("trump.joker", "trump.right"),
    ("trump.left",),
    ("trump.ace",),
    ("trump.king", "trump.queen"),
    ("trump.ten", "trump.nine", "trump.eight", "trump.seven"),
    ("side.ace",),
    ("side.king",),
    ("bonus.void",),
)
_VALUE_OF_TERM = np.array([[".".join(term) in terms for terms in _TERM_GROUPS] for term in TERMS], np.float64)
_CELLS = len(CALLS) * len(SEATS)  # a cell is a kind of call made from one seat, and has its own threshold
# An L2 penalty on the summed log-likelihood. It keeps the threshold finite for a seat that never passes or never calls.
_RIDGE = 0.1
_NEVER = 99  # a threshold that no hand reaches; the fitted ones are clipped to plus or minus this


@dataclass(frozen=True)
class Fit:
    """A point-count system fitted to an agent, and how well it does.

    Attributes
    ----------
    system
        The fitted system.
    agreement
        The share of the agent's calls and passes, among those used in the fit, that the system also makes.
    result
        A match against the agent on other deals, in which the system bids and the agent plays its cards.
    """

    system: System
    agreement: float
    result: MatchResult

    def to_dict(self) -> dict[str, Any]:
        """Return the system as TOML text, with its agreement and its match result, as JSON values."""
        return {
            "toml": self.system.to_toml(),
            "agreement": self.agreement,
            "points_per_hand": self.result.points_per_hand,
            "ci95": list(self.result.ci95),
            "deals": self.result.contest.schedule.units,
        }


@dataclass(frozen=True)
class _Choices:
    """Decisions whose options are each of ``trumps``, and lastly to decline (to pass, or not to go alone)."""

    view: View
    trumps: list[Array]
    legal: Array  # (n, len(trumps) + 1): which options are legal
    chosen: Array  # the index of the option that the agent took

    @property
    def cells(self) -> Array:
        """The index of the threshold that applies to each decision and trump."""
        return np.stack([call_of(self.view, trump) * len(SEATS) + seat_of(self.view) for trump in self.trumps], axis=1)

    def terms(self, keeper: PointCount) -> Array:
        """Count each term for each decision and trump. ``keeper`` chooses the cards that a dealer would keep."""
        return np.stack([term_counts(self.view, trump, keeper.kept(self.view, trump)) for trump in self.trumps], axis=1)


def fit_system(agent: Agent, deals: int, seed: int, progress: Progress | None = None) -> Fit:
    """Fit card values and thresholds to the agent's self-play at 0-0, then play the system against it."""
    rules, names = agent.rules, agent.action_names
    usual = System.read("balanced").agent(rules)  # only to choose the five cards that a dealer would keep
    view, actions = _decisions(agent, min(deals, MOST_FITTED), seed)
    lone = view.in_phase("alone")
    calls, makers = view[~lone], view[lone]
    suits = [np.full(len(calls), suit) for suit in range(4)]
    options = [names.index(name) for name in (*SUITS, "pass")]
    chosen = (actions[~lone, None] == options).argmax(axis=1)
    choices = {"call": _Choices(calls, suits, calls.action_mask[:, options], chosen)}
    if lone.any():
        trump, both = makers.trump, np.ones((len(makers), 2), np.bool_)
        choices["alone"] = _Choices(makers, [trump], both, np.where(actions[lone] == names.index("alone"), 0, 1))

    # Calling favours trump length and going alone favours top cards. One count must serve both, so add the two fits.
    counts = {aim: each.terms(usual) for aim, each in choices.items()}
    values = sum(_scaled(_fit_choices(counts[aim] @ _VALUE_OF_TERM, choices[aim])[0]) for aim in choices)
    points = (BEST_CARD * _scaled(_VALUE_OF_TERM @ values)).round()
    tables: dict[str, Any] = {"trump": {}, "side": {}, "bonus": {}}
    for term in np.flatnonzero(counts["call"].any(axis=(0, 1))):  # only the terms that occur with this pack
        tables[TERMS[term][0]][TERMS[term][1]] = points[term]
    counter = System(**tables, call=_by_cell(np.zeros(_CELLS))).agent(rules)
    tables |= {aim: _thresholds(counter, each) for aim, each in choices.items()}

    system = System(description=f"Fitted to the bidding of {agent.name} at 0-0.", **tables)
    bidder = system.agent(rules, "fitted point count")
    agreement = float((bidder.act(calls.concealed()) == actions[~lone]).mean())
    player = Composed(bidder, agent)
    result = match(player, agent, deals=deals, rules=rules, seed=seed, threads=agent.threads, progress=progress)
    return Fit(system, agreement, result)


def _decisions(agent: Agent, deals: int, seed: int) -> tuple[View, Array]:
    """Return the views at which the agent chose a suit, a pass or whether to go alone in self-play, and its actions."""
    batch = BatchEnv(deals, agent.rules, seed=seed, autoreset=False, purpose="tuning", observations=False)
    batch.deal()
    names, views, actions = agent.action_names, [], []
    counted = [names.index(name) for name in (*SUITS, "pass", "alone", "partner")]
    for turn in play_out(batch, agent, until=lambda tables: ~tables.in_phase("order", "name", "alone", "discard")):
        view = turn.view
        is_counted = np.isin(turn.actions, counted) & (view.choices > 1) & view.in_phase("order", "name", "alone")
        blind_call = np.array(names)[view.upcard] == JOKER
        is_counted &= np.where(view.in_phase("alone"), view.trump < len(SUITS), ~blind_call)
        views.append(view[is_counted])
        actions.append(turn.actions[is_counted])
    return View.concatenate(views), np.concatenate(actions)


def _scaled(values: Array) -> Array:
    return np.asarray(values / max(np.abs(values).max(), 1e-9))


def _by_cell(numbers: Array) -> Any:
    """Turn one number per cell into the nested ``{call: {seat: number}}`` table that a `System` takes."""
    rows = numbers.reshape(len(CALLS), len(SEATS)).tolist()
    return {call: dict(zip(SEATS, row, strict=True)) for call, row in zip(CALLS, rows, strict=True)}


def _thresholds(counter: PointCount, choices: _Choices) -> Any:
    """Fit each cell's threshold to the whole-number counts that ``counter`` gives."""
    counts = np.stack([counter.count(choices.view, trump) for trump in choices.trumps], axis=1)
    slope, thresholds = _fit_choices(counts[..., None] / BEST_CARD, choices)
    return _by_cell(np.ceil(BEST_CARD * thresholds / max(slope[0], 1e-9)).clip(-_NEVER, _NEVER) + 0.0)


def _fit_choices(features: Array, choices: _Choices) -> tuple[Array, Array]:
    """Fit a conditional logit model, and return the features' values and each cell's threshold.

    A trump's utility is the weighted sum of its features, minus its cell's threshold. Declining has utility 0.
    """
    width, rows, cells, chosen = features.shape[2], np.arange(len(features)), choices.cells, choices.chosen
    flat, illegal_penalty = features.reshape(-1, width).astype(np.float64), np.where(choices.legal, 0, -np.inf)

    def loss(parameters: Array) -> tuple[float, Array]:
        values, offsets, shared_threshold = parameters[:width], parameters[width:-1], parameters[-1]
        scores = illegal_penalty.copy()
        scores[:, :-1] += (flat @ values).reshape(cells.shape) - offsets[cells] - shared_threshold
        logs = log_softmax(scores, axis=1)
        slopes = np.exp(logs)
        slopes[rows, chosen] -= 1
        by_option = slopes[:, :-1].reshape(-1)
        by_cell = np.bincount(cells.reshape(-1), by_option, _CELLS)
        gradient = np.concatenate([by_option @ flat, -by_cell, [-by_cell.sum()]]) + _RIDGE * parameters
        return (_RIDGE * parameters @ parameters / 2 - logs[rows, chosen].sum()) / len(rows), gradient / len(rows)

    found = minimize(loss, np.zeros(width + _CELLS + 1), jac=True, method="L-BFGS-B").x
    return found[:width], found[width:-1] + found[-1]
