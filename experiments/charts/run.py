"""The `chart` function, which finds an agent's call with every hand, and what calling gains."""

import os
from dataclasses import replace
from typing import Any, Literal, get_args

from euchre_env.agents.evaluation.lineups import lineup
from euchre_env.agents.evaluation.schedule import DEFAULT_DEALS, MAX_UNITS
from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.agents.match_equity.table import Equity, require_equity, why_no_equity
from euchre_env.agents.specs import AgentLike, load
from euchre_env.cards import card_names, parse_card
from euchre_env.errors import EuchreError, unknown, whole_number
from euchre_env.experiments.charts.calls import all_hands, chart_position
from euchre_env.experiments.charts.point_count_fit import fit_system
from euchre_env.experiments.charts.results import FILES, Chart
from euchre_env.experiments.charts.values import valued_groups
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.experiments.common.positions import Score
from euchre_env.experiments.report.rows import Stages
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.seats import seat_names
from euchre_env.util.files import claim_folder
from euchre_env.util.types import Progress

FEWEST_DEALS = 200
DEFAULT_WORLDS, FEWEST_WORLDS, MOST_WORLDS = 500, 10, 100_000
_GROUPED_BY = ("trumps", "bowers", "side_aces", "side_suits")
_BROKEN_DOWN_BY = _GROUPED_BY[:2]
# The scores of a breakdown, after 0-0, as the points that each side still needs. Those near the end change the bidding.
_POINTS_NEEDED = ((4, 4), (2, 2), (1, 1), (1, 2), (1, 3), (1, 4), (2, 4), (2, 1), (4, 1))

ChartBy = Literal["seat", "upcard", "score"]


def chart(
    up: str = "9h",
    seat: str = "first",
    score: Score | None = None,
    *,
    round: int = 1,
    by: ChartBy | None = None,
    agent: AgentLike = DEFAULT_AGENT,
    partner: AgentLike | None = None,
    opponents: AgentLike | None = None,
    worlds: int | None = None,
    deals: int = DEFAULT_DEALS,
    out: str | os.PathLike[str] | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Chart:
    """Find an agent's call with every hand, and what calling gains over passing, after the earlier seats have passed.

    It also fits a point count to the agent's bidding.

    Parameters
    ----------
    up
        The upcard.
    seat
        The bidder's position: ``first``, ``second``, ``third`` or ``dealer``.
    score
        The score with the bidder's side first, such as ``"9-6"`` or ``(9, 6)``. By default 0-0, with the gains in
        points. Given a score, they are in the chance of winning the match, or in money.
    round
        The round of bidding: 1, or 2 once the upcard is turned down.
    by
        ``"seat"``, ``"upcard"`` or ``"score"``, to add the gains from each seat, with each rank of upcard, or at the
        scores near the end of the game.
    agent
        The agent whose calls to chart. In valuing a call, it makes the bidder's later moves.
    partner, opponents
        The agents or populations in the other seats when a call is valued; by default ``agent``.
    worlds
        The number of deals on which to value each group of hands. From 10 to 100,000, or 0 to skip the values. By
        default it is 500, or 0 for an agent that searches.
    deals
        The number of deals to fit the point count on (at most 20,000 are used), and of other deals on which it then
        plays against the agent. At least 200, or 0 to skip the fit.
    out
        A folder for the files of `Chart.write`.
    rules
        The game, which must have two pairs, an upcard and a single pack.
    seed
        Seeds the deals and the agent.
    threads
        The number of threads; by default one for each core.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Chart
        The calls, their values and the fitted system.

    Raises
    ------
    EuchreError
        If the position is invalid, the upcard is the joker, the game cannot be charted, the agent sees all hands, or
        ``out`` already holds a chart.
    """
    rules, up = Rules.of(rules), parse_card(up)
    asked: dict[str, Any] = {"up": up, "seat": seat, "score": score, "round": round, "rules": rules, "seed": seed}
    start = chart_position(**asked)
    columns = {name: chart_position(**asked | change) for name, change in _columns(by, up, rules).items()}
    deals = whole_number("deals, unless 0,", deals, FEWEST_DEALS if deals else 0, MAX_UNITS)
    player = load(agent, rules, seed, threads)
    if player.sees_all:
        raise EuchreError(f"{player.name} sees all hands, so its call does not depend on its own cards alone")
    if worlds is None:
        worlds = 0 if player.is_slow and not (by or partner or opponents) else DEFAULT_WORLDS
    worlds = whole_number("worlds, unless 0,", worlds, FEWEST_WORLDS if worlds else 0, MOST_WORLDS)
    if not worlds and (by or partner or opponents):
        raise EuchreError("a breakdown, a partner and opponents are for the values, which worlds of 0 leaves out")
    table = lineup(player, partner, opponents)
    if out is not None:
        claim_folder(out, FILES)

    at_score = bool(worlds) and score is not None and not why_no_equity(rules)
    equity = equity_of(table).objective if at_score or by == "score" else None
    own_equity, valuing = equity if at_score else None, worlds / DEFAULT_WORLDS
    stages = Stages(progress, 1 + 20 * valuing + len(columns) * (1 + 3 * valuing) + 10 * bool(deals))
    hands = all_hands(start, player, stages.next(1))
    groups = valued_groups(hands, _GROUPED_BY, table, own_equity, worlds, stages.next(20 * valuing))
    breakdown = []
    for name, column in columns.items():
        each = all_hands(column, player, stages.next(1))
        valued = valued_groups(each, _BROKEN_DOWN_BY, table, equity, worlds, stages.next(3 * valuing))
        breakdown += [{str(by): name} | record for record in valued]
    fit = fit_system(player, deals, seed, stages.next(10)) if deals else None
    position = up, seat.lower(), round, start.seen.score
    made = Chart(player, *position, seed, hands.held.hands, hands.calls, fit, groups, worlds, table, _unit(own_equity))
    if by:
        made = replace(made, by=by, breakdown=breakdown, breakdown_measure=_unit(equity))
    if out is not None:
        made.write(out)
    return made


def _columns(by: ChartBy | None, up: str, rules: Rules) -> dict[str, dict[str, Any]]:
    """Return the name of each column of a breakdown, and what it changes in the position."""
    if by is None:
        return {}
    if by == "seat":
        return {seat: {"seat": seat} for seat in seat_names(rules)}
    if by == "upcard":
        return {name: {"up": name} for name in card_names(rules.deck) if name[1] == up[1]}
    if by == "score":
        target = require_equity(rules)
        late = [(target - ours, target - theirs) for ours, theirs in _POINTS_NEEDED if max(ours, theirs) <= target]
        return {f"{ours} to {theirs}": {"score": (ours, theirs)} for ours, theirs in [(0, 0), *late]}
    raise unknown("breakdown", by, get_args(ChartBy))


def _unit(equity: Equity | None) -> str:
    return equity.unit if equity else "points"
