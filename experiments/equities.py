"""The chance of winning the match from every score, and the label that needs it.

`Equity`, with its lookups `before`, `after` and `of_rollouts`, is in ``agents/search/winning.py``.
"""

import json
from collections.abc import Callable

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.search.rollouts import rollouts
from euchre_env.agents.search.winning import Equity as Equity
from euchre_env.agents.search.winning import measure_equity, require_equity, rough_equity
from euchre_env.agents.search.worlds import rewind
from euchre_env.agents.specs import AgentLike, load
from euchre_env.agents.tables import Progress
from euchre_env.engine.compiled import Array
from euchre_env.engine.table import ALONE, take
from euchre_env.errors import EuchreError, whole_number
from euchre_env.finished import Finished
from euchre_env.rules import Rules, RulesLike
from euchre_env.view import view_of

DEFAULT_HANDS = 2000
MAX_HANDS = 10**6
_KEPT = 32
_ONE_SIDED_95 = 1.645

# An entry holds the agent whose id may be in its key, so that no other object can take that id.
_tables: dict[tuple[object, ...], Equity] = {}


def equity(
    agent: AgentLike = "champion",
    *,
    hands: int = DEFAULT_HANDS,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Equity:
    """The match-win probability at every score, from ``hands`` deals of self-play at each. It is kept for reuse."""
    require_equity(Rules.of(rules))
    hands = whole_number("hands", hands, 10, MAX_HANDS)
    player = load(agent, rules, seed, threads)
    return _remembered(agent, player, (hands, seed), lambda: measure_equity(player, hands, seed, progress))


def quick_equity(
    agent: AgentLike = "champion",
    *,
    score: tuple[int, int] = (0, 0),
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
) -> Equity:
    """`equity` in about a second, for ``score`` and the scores that can follow it."""
    target = require_equity(Rules.of(rules))
    low, high = sorted(whole_number("a score", points, 0, target - 1) for points in score)
    player = load(agent, rules, seed, threads)
    return _remembered(agent, player, (low, high, seed), lambda: rough_equity(player, seed, (low, high)))


def _remembered(spec: AgentLike, agent: Agent, sizes: tuple[int, ...], measure: Callable[[], Equity]) -> Equity:
    description = json.dumps(agent.describe(), default=str)  # it has the hash of a file that may have changed
    key = (spec if isinstance(spec, str) else id(agent), description, agent.rules, sizes)
    if key not in _tables:
        if len(_tables) == _KEPT:
            del _tables[next(iter(_tables))]
        _tables[key] = measure()
    return _tables[key]


def arkansas_loners(
    finished: Finished,
    agent: AgentLike = "champion",
    *,
    worlds: int = 256,
    seed: int = 0,
    threads: int | None = None,
) -> Array:
    """Whether each hand was a loner, called level or ahead, that lowered the maker's chance of winning the match.

    The call is judged on what the maker knew, by rollouts of ``agent``, and only a loss clear of the noise counts.
    """
    if not isinstance(finished, Finished):
        raise EuchreError(f"labels are for batch.finished(), not a {type(finished).__name__}")
    rules, rows, side = finished.rules, np.arange(len(finished)), finished.maker % 2
    require_equity(rules)
    not_behind = finished.score[rows, side] >= finished.score[rows, 1 - side]
    rows = np.flatnonzero(finished.alone & not_behind & (rules.seats > 2))
    labels, calls = np.zeros(len(finished), np.bool_), _at_lone_calls(rules, take(finished.tables, rows))
    had_choice = np.bitwise_count(calls["legal"]) > 1
    if had_choice.any():
        view = view_of(rules, calls, calls["player"])[had_choice]
        played = rollouts(view, agent, worlds, seed=seed, threads=threads)
        chances = quick_equity(agent, rules=rules, seed=seed, threads=threads).of_rollouts(played)
        alone, partner = map(view.action_names.index, ("alone", "partner"))
        gain, error = played.gains(np.full(len(view), alone), chances)
        labels[rows[had_choice]] = gain[:, partner] > _ONE_SIDED_95 * error[:, partner]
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
