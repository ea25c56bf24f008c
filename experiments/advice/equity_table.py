"""The `equity` function, which measures a match equity table to a given precision."""

from euchre_env.agents.evaluation.lineups import lineup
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
    partner: AgentLike | None = None,
    opponents: AgentLike | None = None,
    precision: float | None = None,
    hands: int | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Equity:
    """Measure the chance of winning the match from every score, for equal or unequal teams.

    The built-in agents' tables ship with the package. Hands that are played for other tables are cached on disk.

    Parameters
    ----------
    agent
        The agent in our own seat, and by default in every seat.
    partner, opponents
        The agent or population in our partner's seat, and in the opponents' seats.
    precision
        Play until every 95% interval has at most this half-width. From 0.001 to 0.5; 0.01 by default.
    hands
        Play this many hands at each score, instead of aiming for a precision.
    rules
        The game, in which two sides must race to a target of at most 30 in a single game.
    seed
        Seeds the deals and the agent.
    threads
        The number of threads; by default one for each core.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Equity
        The table.

    Raises
    ------
    EuchreError
        If the game has no equity table or no partner to seat, if an agent has memory, if both ``precision`` and
        ``hands`` are given, or if either is out of range.
    """
    require_equity(Rules.of(rules))
    if precision is not None and hands is not None:
        raise EuchreError("give a precision or a number of hands, not both")
    table = lineup(load(agent, rules, seed, threads), partner, opponents)
    if hands is not None:
        return measured(table, whole_number("hands", hands, 10, MAX_HANDS), seed, progress)
    precision = real_number("precision", DEFAULT_PRECISION if precision is None else precision, FINEST, COARSEST)
    return precise(equity_of(table, seed), precision, progress)
