"""Match equity tables, measured by ``agents/search/winning.py`` and kept for reuse."""

import json
from collections.abc import Callable

from euchre_env.agents.base import Agent
from euchre_env.agents.search.winning import Equity, measure_equity, require_equity, rough_equity
from euchre_env.agents.specs import AgentLike, load
from euchre_env.agents.tables import Progress
from euchre_env.errors import whole_number
from euchre_env.rules import Rules, RulesLike

DEFAULT_HANDS = 2000
MAX_HANDS = 10**6
_KEPT = 32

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
