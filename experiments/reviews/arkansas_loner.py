"""The Arkansas loner: the only outcome label that needs an agent's judgement, and so is not in `Finished.labels`."""

from collections.abc import Sequence

import numpy as np

from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.agents.match_equity.table import require_equity
from euchre_env.agents.specs import AgentLike, load
from euchre_env.envs.replay import replay_hands
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.experiments.reviews.appraisals import DEFAULT_WORLDS, FEWEST_WORLDS, MOST_WORLDS, Appraisal, appraise
from euchre_env.state.finished import Finished
from euchre_env.state.view import View
from euchre_env.util.types import Array


def is_arkansas(lone_call: Appraisal, score: Sequence[int], seat: int) -> bool:
    """Whether a seat that went alone was level or ahead, and significantly lowered its chance of winning the game."""
    judged_by_chances = lone_call.cost.win_probability is not None
    return judged_by_chances and lone_call.grade is not None and score[seat % 2] == max(score)


def arkansas_loners(
    finished: Finished,
    agent: AgentLike = DEFAULT_AGENT,
    *,
    worlds: int = DEFAULT_WORLDS,
    seed: int = 0,
    threads: int | None = None,
) -> Array:
    """Find the hands in which the maker went alone while level or ahead, and so lowered the chance of winning.

    The call is judged as in a review, from what the maker knew, and counts only if a review would mark it.

    Parameters
    ----------
    finished
        The hands, from ``batch.finished()``.
    agent
        The agent that plays out the alternatives.
    worlds
        The number of worlds for the first look at each call, from 8 to 4,096.
    seed
        Seeds the worlds and the agent.
    threads
        The number of threads; by default one for each core.

    Returns
    -------
    numpy.ndarray
        One boolean per hand.

    Raises
    ------
    EuchreError
        If ``finished`` is not a `Finished`, ``worlds`` is out of range, or the game has no equity table.
    """
    if not isinstance(finished, Finished):
        raise EuchreError(f"labels are for batch.finished(), not a {type(finished).__name__}")
    rules, worlds = finished.rules, whole_number("worlds", worlds, FEWEST_WORLDS, MOST_WORLDS)
    require_equity(rules)
    labels, rows = np.zeros(len(finished), np.bool_), np.flatnonzero(finished.alone & (rules.seats > 2))
    if not len(rows):
        return labels
    calls = _at_lone_calls(finished[rows])
    had_choice = calls.choices > 1
    if had_choice.any():
        view = calls[had_choice]
        judge = load(agent, rules, seed, threads)
        alone = np.full(len(view), view.action_names.index("alone"))
        found = appraise(view, alone, judge, equity_of(judge), worlds)
        labels[rows[had_choice]] = list(map(is_arkansas, found, view.score.tolist(), view.seat.tolist()))
    return labels


def _at_lone_calls(loners: Finished) -> View:
    """Return what the maker of each hand knew when he chose to go alone."""
    views, rows = [], []
    for move in replay_hands(loners):
        choosing = move.batch.in_phase("alone")
        views.append(move.batch.view(rows=choosing))
        rows.append(move.rows[choosing])
    return View.concatenate(views)[np.argsort(np.concatenate(rows))]
