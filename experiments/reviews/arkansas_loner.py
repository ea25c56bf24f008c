"""The Arkansas loner: the one outcome label that needs a judge, and so is not in `Finished.labels`."""

from collections.abc import Sequence

import numpy as np

from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.agents.match_equity.table import require_equity
from euchre_env.agents.search.worlds import rewind
from euchre_env.agents.specs import AgentLike, load
from euchre_env.engine.table import ALONE, take
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.reviews.appraisals import DEFAULT_WORLDS, FEWEST_WORLDS, MOST_WORLDS, Appraisal, appraise
from euchre_env.rules.definition import Rules
from euchre_env.state.finished import Finished
from euchre_env.state.view import view_of
from euchre_env.util.types import Array


def is_arkansas(lone_call: Appraisal, score: Sequence[int], seat: int) -> bool:
    """Whether a seat that went alone was level or ahead, and clearly lowered its chance of winning the game."""
    judged_by_chances = lone_call.cost.win_probability is not None
    return judged_by_chances and lone_call.grade is not None and score[seat % 2] == max(score)


def arkansas_loners(
    finished: Finished,
    agent: AgentLike = "champion",
    *,
    worlds: int = DEFAULT_WORLDS,
    seed: int = 0,
    threads: int | None = None,
) -> Array:
    """Whether each hand `is_arkansas`. The call is judged as in a review: by ``agent``, on what the maker knew."""
    if not isinstance(finished, Finished):
        raise EuchreError(f"labels are for batch.finished(), not a {type(finished).__name__}")
    rules, worlds = finished.rules, whole_number("worlds", worlds, FEWEST_WORLDS, MOST_WORLDS)
    require_equity(rules)
    labels, rows = np.zeros(len(finished), np.bool_), np.flatnonzero(finished.alone & (rules.seats > 2))
    calls = _at_lone_calls(rules, take(finished.tables, rows))
    had_choice = np.bitwise_count(calls["legal"]) > 1
    if had_choice.any():
        view = view_of(rules, calls, calls["player"])[had_choice]
        judge = load(agent, rules, seed, threads)
        alone = np.full(len(view), view.action_names.index("alone"))
        found = appraise(view, alone, judge, equity_of(judge), worlds)
        labels[rows[had_choice]] = list(map(is_arkansas, found, view.score.tolist(), view.seat.tolist()))
    return labels


def _at_lone_calls(rules: Rules, ended: Array) -> Array:
    """Each of some loners' tables, as it stood when the maker chose."""
    calls, replay, rows = take(ended, slice(None)), rewind(rules, ended), np.arange(len(ended))
    while len(rows):
        replay.step(ended["action"][rows, replay.tables["moves"]])
        reached = replay.tables["phase"] == ALONE
        calls[rows[reached]] = replay.tables[reached]
        replay, rows = replay[~reached], rows[~reached]
    return calls
