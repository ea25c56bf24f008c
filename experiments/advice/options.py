"""The `advise` function, which values every option in a position."""

import math
import os
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.lineups import Lineup, lineup
from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.agents.match_equity.table import Equity, why_no_equity
from euchre_env.agents.search.beliefs import effective_size
from euchre_env.agents.search.weighted_worlds import memoized
from euchre_env.agents.specs import AgentLike, load
from euchre_env.errors import EuchreError, real_number, unknown
from euchre_env.experiments.advice.best_shares import best_shares
from euchre_env.experiments.advice.grids import FILES, AdviceGrid, By
from euchre_env.experiments.advice.playouts import WORLDS_IN_MEMORY, Playouts, play, worlds_for
from euchre_env.experiments.advice.questions import Prepared, Question
from euchre_env.experiments.advice.results import Advice, Option
from euchre_env.experiments.advice.turning_points import turning_points
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.experiments.common.position_text import who
from euchre_env.experiments.common.positions import Score, Words
from euchre_env.experiments.hand_classes.members import ANY_CARD, Predicate, is_wildcard
from euchre_env.experiments.report.rows import Stages
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.files import claim_folder
from euchre_env.util.types import Progress

DEFAULT_PRECISION, SCORE_GRID_PRECISION = 0.05, 0.1
FINEST, COARSEST = 0.02, 0.5
SURPRISING = 0.01  # a move in the history gets a note if the agent makes it with less than this probability
_FEW_WORLDS = 30  # with a smaller effective sample size, a note warns that the intervals are rough
_MOST_MISSING = 0.02  # the share of a class's hands that may go without a world before a note says so
# Unless a precision is asked for, an equity table that does not ship gets only so many hands, which take some seconds.
_NEW_EQUITY_HANDS, _CELLS_PER_BUDGET = 50_000, 20


class _Effort(NamedTuple):
    precision: float
    new_hands: float  # the most to add to the equity table, for one position or for `_CELLS_PER_BUDGET` of a grid


def advise(
    hand: Words | Predicate,
    up: str | None = None,
    seat: str = "first",
    score: Score | None = None,
    history: Words | None = None,
    *,
    round: int | None = None,
    by: By | None = None,
    agent: AgentLike = DEFAULT_AGENT,
    partner: AgentLike | None = None,
    opponents: AgentLike | None = None,
    precision: float | None = None,
    out: str | os.PathLike[str] | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Advice | AdviceGrid:
    """Value each option in a position by playing the hand out in many worlds (deals of the unseen cards).

    Parameters
    ----------
    hand
        The player's cards as they were dealt, even if some have been played, such as ``"Jh Ah Ad 9c Tc"``. For a
        class of hands, write ``?`` for any rank or any suit, as in ``"9h Th Qh A? ??"``; or give a function that takes
        a tuple of cards and the upcard, and returns whether that hand is in the class.
    up
        The upcard, in games that turn one. It may be a wildcard too.
    seat
        The player's position, such as ``first`` (on the dealer's left) or ``dealer``.
    score
        The score with the player's side first, such as ``"9-6"`` or ``(9, 6)``. By default the game has just begun.
    history
        Every seat's actions from the first bid up to the player's turn, such as ``"pass pass hearts alone"``. By
        default the earlier seats have passed.
    round
        Instead of a history: the round of bidding, 1 or 2, in which everyone so far has passed.
    by
        ``"score"`` or ``"upcard"``, to rank the options at every score, or with every upcard that matches ``up``.
    agent
        The agent assumed to make the player's own later moves.
    partner, opponents
        The agents or populations in the other seats; by default ``agent``.
    precision
        The half-width, in points, to aim for in the 95% intervals: from 0.02 to 0.5. By default it is 0.05, or 0.1
        in a breakdown by score. Worlds are added until it is reached or they run out. Where options are ranked by the
        chance of winning or by money, the target for that gain is what this many points are worth at this score.
        If it is given, that target is met however many hands the equity table then needs.
    out
        With ``by``, a folder for the files of `AdviceGrid.write`.
    rules
        The game.
    seed
        Seeds the worlds and the agent.
    threads
        The number of threads; by default one for each core.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Advice or AdviceGrid
        The options, best first, with their values and intervals; with ``by``, those of each score or upcard.

    Raises
    ------
    EuchreError
        If the position is invalid or does not end at the player's turn, if no hand matches the wildcards, if no deal
        fits the history, if the game has no seat for a ``partner``, or if ``precision`` is out of range.
    """
    if by is not None and by not in get_args(By):
        raise unknown("breakdown", by, get_args(By))
    if out is not None and by is None:
        raise EuchreError("out is for the table and the picture of a breakdown by score or by upcard")
    if by == "score" and score is not None:
        raise EuchreError("give a score or a breakdown by score, not both")
    if by == "upcard" and not is_wildcard(up := up or ANY_CARD):
        raise EuchreError(f"a breakdown by upcard takes a wildcard such as ?h, or no upcard at all, not {up}")
    effort = _Effort(SCORE_GRID_PRECISION if by == "score" else DEFAULT_PRECISION, _NEW_EQUITY_HANDS)
    if precision is not None:
        effort = _Effort(real_number("precision", precision, FINEST, COARSEST), math.inf)
    question = Question.of(hand, up, seat, score, history, round, Rules.of(rules), seed)
    words = question.in_words(with_score=by != "score")
    cells: dict[Any, Question] = {} if by is None else question.by_score() if by == "score" else question.by_upcard()
    table = lineup(load(agent, rules, seed, threads), partner, opponents)
    if out is not None:
        claim_folder(out, FILES)
    equity = None if why_no_equity(question.rules) else equity_of(table)
    if by is None:
        return _advise_once(question, table, equity, effort, progress)
    grid = AdviceGrid(by, words, _advise_each(cells, table, equity, effort, progress))
    if out is not None:
        grid.write(out)
    return grid


def _advise_once(
    question: Question, table: Agent, equity: Equity | None, effort: _Effort, progress: Progress | None
) -> Advice:
    """Answer a question in full. For a class of hands, that includes how its members differ."""
    precision, is_class = effort.precision, question.hand_class is not None
    model, stages = table if is_class else memoized(table), Stages(progress, 4 if is_class else 1)
    prepared = question.prepare(model, worlds_for(precision), "all" if is_class else "values")
    playouts = prepared.playouts
    play([playouts], model, equity, precision, stages.next(1), effort.new_hands)
    advice = _advice(question, prepared, table, precision)
    if prepared.held is None:
        return advice
    shares = dict(zip(playouts.plans, best_shares(question, playouts, model, stages.next(3)), strict=True))
    options = [replace(option, best_share=shares[option.actions]) for option in advice.options]
    return replace(advice, options=options, turns_on=turning_points(playouts, prepared.held))


def _advise_each(
    questions: dict[Any, Question], table: Agent, equity: Equity | None, effort: _Effort, progress: Progress | None
) -> dict[Any, Advice]:
    """Rank the options for each of many questions."""
    found: dict[Any, Advice] = {}
    precision = effort.precision
    worlds, keys, stages = worlds_for(precision), list(questions), Stages(progress, len(questions))
    at_once = max(WORLDS_IN_MEMORY // worlds, 1)
    for first in range(0, len(keys), at_once):
        batch = {key: questions[key].prepare(table, worlds, "ranking") for key in keys[first : first + at_once]}
        positions = [prepared.playouts for prepared in batch.values()]
        new_hands = effort.new_hands * max(len(batch) / _CELLS_PER_BUDGET, 1)
        play(positions, table, equity, precision, stages.next(len(batch)), new_hands)
        equity = positions[0].equity  # it has gained hands
        found |= {key: _advice(questions[key], prepared, table, precision) for key, prepared in batch.items()}
    return found


def _advice(question: Question, prepared: Prepared, table: Agent, precision: float) -> Advice:
    playouts, ranking = prepared.playouts, prepared.playouts.ranking()
    options = [_option(playouts, plan, ranking[0]) for plan in ranking]
    warnings = _unlikely_moves(question, prepared, table) | _missed_precision(playouts, options, precision)
    if question.hand_class is not None:
        warnings |= _class_warnings(playouts, worlds_for(precision))
    if obstacle := why_no_equity(question.rules):
        warnings["ranking"] = f"The options are ranked by points: this game has no equity table, since {obstacle}."
    hands = 1 if question.hand_class is None else len(question.hand_class)
    return Advice(playouts.seen, question.in_words(), options, warnings, table, question.seed, precision, hands)


def _option(playouts: Playouts, plan: int, best: int) -> Option:
    table, rewards = playouts.equity, playouts.values(plan, None).round(6)
    distinct, kinds = np.unique(rewards, return_inverse=True)
    chances = np.bincount(kinds, playouts.weights[: len(rewards)])
    has_stakes = table and table.unit == "money"
    return Option(
        actions=playouts.plans[plan],
        points=playouts.estimate(plan, None),
        points_gain=playouts.estimate(plan, None, best),
        win_probability=playouts.estimate(plan, table.wins) if table else None,
        win_gain=playouts.estimate(plan, table.wins, best) if table else None,
        outcomes=dict(zip(distinct[::-1].tolist(), (chances / chances.sum())[::-1].tolist(), strict=True)),
        worlds=len(rewards),
        money=playouts.estimate(plan, table) if has_stakes else None,
        money_gain=playouts.estimate(plan, table, best) if has_stakes else None,
    )


def _unlikely_moves(question: Question, prepared: Prepared, table: Agent) -> dict[str, str]:
    """Return a warning for each move in the history that its seat's agent would almost never have made."""
    (batch, seen), warnings = question.start, {}
    seats, actions = batch.view().history()
    for move in np.flatnonzero(prepared.chances < SURPRISING):
        seat = int(seats[0, move])
        mover = table.parts[table.seating[seat]] if isinstance(table, Lineup) else table
        warnings[f"move {move + 1}"] = (
            f"{mover.label} would almost never have chosen {batch.action_names[actions[0, move]]} as {who(seen, seat)} "
            f"did (in {prepared.chances[move]:.2%} of the deals that allow it), so what this advice infers from that "
            "choice may be wrong."
        )
    return warnings


def _missed_precision(playouts: Playouts, options: list[Option], precision: float) -> dict[str, str]:
    """Return a warning if the worlds were too few for the precision."""
    effective = float(effective_size(playouts.weights))
    widest = max(max(option.points.margin, option.points_gain.margin) for option in options)
    few = f"Few of the deals tried fit the history (about {effective:,.0f}), so"
    if effective < _FEW_WORLDS:
        return {"precision": f"{few} the intervals are rough."}
    is_short = playouts.aim == "values" or effective < worlds_for(precision) / 2
    return {"precision": f"{few} intervals reach +/-{widest:.3f} points."} if is_short and widest > precision else {}


def _class_warnings(playouts: Playouts, drawn: int) -> dict[str, str]:
    """Return warnings for hands that got no world, and for bids that only some of the hands may make."""
    warnings, mask = {}, playouts.worlds.view().action_mask
    if (missing := 1 - len(playouts.weights) / drawn) > _MOST_MISSING:
        warnings["missing"] = (
            f"For {missing:.0%} of the hands drawn, no deal was found that fits the history. The hands that took the "
            "most tries stand in for them, and may be unlike them."
        )
    for (bid, *_), actions in zip(playouts.plans, playouts.actions, strict=True):
        if barred := 1 - mask[np.arange(len(mask)), actions[:, 0]].mean():
            warnings[bid] = f"The rules do not allow {bid} with {barred:.0%} of these hands. There the agent chose."
    return warnings
