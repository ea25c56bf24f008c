"""The share of a class's hands for which each plan is best, from a panel of hands that are each valued separately."""

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Estimate, share_interval, weighted_means
from euchre_env.agents.search.weighted_worlds import random_stream
from euchre_env.experiments.advice.plans import plans_for
from euchre_env.experiments.advice.playouts import Playouts, points_after
from euchre_env.experiments.advice.questions import Question
from euchre_env.experiments.hand_classes.worlds import worlds_holding
from euchre_env.util.types import Array, Progress

_PANEL = 200  # hands
_FIRST_WORLDS = 32  # for each hand. Every later round doubles the total.
_ROLLOUTS_PER_WORLD = 10  # the budget, for each world of the class's own answer
_EVIDENCE = 2.0  # standard errors by which a plan must trail the leader to be dropped


def best_shares(question: Question, played: Playouts, model: Agent, progress: Progress) -> list[Estimate]:
    """Estimate each plan's share, by successive elimination on each hand of a panel.

    An interval runs from the hands for which the plan is clearly best to those for which it may be. Unless the panel is
    the whole class, it is then widened for the sampling of hands.
    """
    assert question.hand_class is not None
    random, budget = random_stream(question.seed, "panel"), _ROLLOUTS_PER_WORLD * len(played.weights)
    panel = question.hand_class.draw(_PANEL, random, distinct=True)
    size, plans, spent = len(panel.hands), len(played.plans), 0
    values, found = np.empty((size, plans, 0), np.float32), np.empty((size, 0))  # `found` is 0 for a missing world
    live, leaders = np.ones((size, plans), np.bool_), np.zeros(size, np.int64)
    while len(open_hands := np.flatnonzero(live.sum(axis=1) > 1)):
        more = max(found.shape[1], _FIRST_WORLDS)
        if spent and (spent + more * live[open_hands].sum() > budget or more > len(played.weights)):
            break
        held = panel.at(open_hands.repeat(more))
        pool, rows = worlds_holding(question.start.batch, held, model, random)
        hands, places = open_hands[rows // more], found.shape[1] + rows % more
        values, found = np.pad(values, ((0, 0), (0, 0), (0, more))), np.pad(found, ((0, 0), (0, more)))
        worlds, tried = np.nonzero(live[hands])
        actions = plans_for(played.plans, pool.worlds, held.at(rows)).actions[tried, worlds]
        points = points_after(pool.worlds, worlds, actions, model, None)
        values[hands[worlds], tried, places[worlds]], found[hands, places] = played.value_of(points, played.equity), 1
        live[found.sum(axis=1) < 2] = False  # the history is impossible with these hands, or nearly so
        open_hands = open_hands[live[open_hands].any(axis=1)]
        leaders[open_hands], live[open_hands] = _eliminate(
            values[open_hands], found[open_hands], live[open_hands], played
        )
        progress(min((spent := spent + len(worlds)) / budget, 1))

    leaders, live = leaders[live.any(axis=1)], live[live.any(axis=1)]
    count, is_whole_class = len(live), size == len(question.hand_class)
    shares = []
    for plan in range(plans):
        clear, possible = int((live[:, plan] & (live.sum(axis=1) == 1)).sum()), int(live[:, plan].sum())
        sampled = share_interval(clear, count).low, share_interval(possible, count).high
        ends = (clear / count, possible / count) if is_whole_class else sampled
        shares.append(Estimate(float((leaders == plan).mean()), *ends))
    return shares


def _eliminate(values: Array, found: Array, live: Array, played: Playouts) -> tuple[Array, Array]:
    """Return each hand's leading plan, and the plans that are not significantly behind it."""
    weights = np.broadcast_to(found[:, None], values.shape)
    leaders = np.where(live, weighted_means(values, weights).mean, -np.inf).argmax(axis=1)
    gain, error = weighted_means(values - values[np.arange(len(values)), leaders, None], weights)
    least, most = played.bounds(played.equity)
    missed = (most - least) / 2 / found.sum(axis=1, keepdims=True)  # a few worlds may lack a rare and large swing
    return leaders, live & (gain + _EVIDENCE * np.hypot(error, missed) >= 0)
