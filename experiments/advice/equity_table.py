"""`equity`: a match equity table to the precision asked for."""

from euchre_env.agents.match_equity.measure import MAX_HANDS, equity_of, measured, precise
from euchre_env.agents.match_equity.table import Equity, require_equity
from euchre_env.agents.specs import AgentLike, load
from euchre_env.errors import EuchreError, real_number, whole_number
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.types import Progress

DEFAULT_PRECISION = 0.01
FINEST, COARSEST = 0.001, 0.5


def equity(
    agent: AgentLike = DEFAULT_AGENT,
    *,
    precision: float | None = None,
    hands: int | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Equity:
    """The chance of winning the match from every score, when ``agent`` plays every seat.

    Hands are played until every 95% interval is within ``precision``, 0.01 by default; or else ``hands`` are played at
    each score. The built-in agents' tables ship with the package, and other hands are cached on disk.
    """
    require_equity(Rules.of(rules))
    if hands is None:
        precision = real_number("precision", DEFAULT_PRECISION if precision is None else precision, FINEST, COARSEST)
        return precise(equity_of(load(agent, rules, seed, threads), seed), precision, progress)
    if precision is not None:
        raise EuchreError("give a precision or a number of hands, not both")
    hands = whole_number("hands", hands, 10, MAX_HANDS)
    return measured(load(agent, rules, seed, threads), hands, seed, progress)
