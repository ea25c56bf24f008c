"""The `advise` function, which values every option in one position."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Z95, Estimate
from euchre_env.agents.evaluation.playout import bidding_is_over
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.agents.match_equity.table import why_no_equity
from euchre_env.agents.search.beliefs import effective_size
from euchre_env.agents.search.weighted_worlds import WeightedWorlds, condition, memoized
from euchre_env.agents.specs import AgentLike, load
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import real_number
from euchre_env.experiments.advice.playouts import FIRST_WORLDS, Playouts
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.experiments.common.position_text import in_words, who
from euchre_env.experiments.common.positions import ME, Score, Words, position, skip_hidden_discard
from euchre_env.experiments.report.rows import figures
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.situation import Situation
from euchre_env.state.view import View
from euchre_env.util.types import Progress

DEFAULT_PRECISION = 0.05
FINEST, COARSEST = 0.02, 0.5
SURPRISING = 0.01  # a move in the history gets a note if the agent makes it with less than this probability
_LARGEST_STD = 2.9  # the largest standard deviation expected in an option's points, or in a difference between two
_FEW_WORLDS = 30  # with a smaller effective sample size, a note warns that the intervals are rough


@dataclass(frozen=True)
class Option:
    """One course of action and its estimated value.

    Each gain is this option's value minus the best option's, paired on the same worlds.

    Attributes
    ----------
    actions
        The player's consecutive choices, such as ``("hearts", "alone")``.
    points, points_gain
        The points for this hand, ours minus theirs.
    win_probability, win_gain
        The chance of winning the match. None in a game that has no equity table.
    outcomes
        The probability of each number of points.
    worlds
        The number of worlds in which the option was played out.
    money, money_gain
        The money won in the game. None unless it is played for stakes.
    """

    actions: tuple[str, ...]
    points: Estimate
    points_gain: Estimate
    win_probability: Estimate | None
    win_gain: Estimate | None
    outcomes: dict[float, float]
    worlds: int
    money: Estimate | None = None
    money_gain: Estimate | None = None

    @property
    def close_to_best(self) -> bool:
        """Whether the option is not significantly worse than the best, in the measure that ranks the options."""
        return (self.money_gain or self.win_gain or self.points_gain).high >= 0

    def to_dict(self) -> dict[str, Any]:
        """Return the option as JSON values, with each estimate's interval under its name plus ``_ci95``."""
        record: dict[str, Any] = {"actions": list(self.actions)}
        for name in ("points", "win_probability", "money", "points_gain", "win_gain", "money_gain"):
            record |= figures(name, f"{name}_ci95", getattr(self, name))
        outcomes = {f"{points:+g}": chance for points, chance in self.outcomes.items()}
        return record | {"close_to_best": self.close_to_best, "outcomes": outcomes, "worlds": self.worlds}


@dataclass(frozen=True)
class Advice:
    """The value of every option in a position, as `advise` returns it.

    Attributes
    ----------
    situation
        The position, as the player sees it.
    options
        The options, best first.
    notes
        Warnings for the player, such as that two options are too close to call.
    agent
        The agent that was assumed to play every seat.
    seed
        The seed that the advice was made with.
    precision
        The half-width, in points, that the 95% intervals aimed for.
    """

    situation: Situation = field(repr=False)
    options: list[Option]
    notes: list[str]
    agent: Agent = field(repr=False)
    seed: int
    precision: float

    @property
    def ranked_by(self) -> str:
        """The measure that ranks the options: the first of ``money``, ``win_probability`` and ``points`` available."""
        return next(name for name in ("money", "win_probability", "points") if getattr(self.options[0], name))

    @property
    def position(self) -> str:
        """The position, restated in full sentences."""
        return in_words(self.situation)

    def rows(self) -> list[dict[str, Any]]:
        """List the options, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            One record per option, best first.
        """
        return [option.to_dict() for option in self.options]

    def to_dict(self) -> dict[str, Any]:
        """Convert the advice to JSON values, as ``euchre advise --json`` prints it.

        Returns
        -------
        dict
            The position, the options, the notes, the agent and the provenance.
        """
        return {
            "position": self.position,
            "options": self.rows(),
            "ranked_by": self.ranked_by,
            "notes": self.notes,
            "agent": self.agent.describe(),
            "precision": self.precision,
            **provenance(self.agent.rules, self.seed),
        }


def advise(
    hand: Words,
    up: str | None = None,
    seat: str = "first",
    score: Score | None = None,
    history: Words | None = None,
    *,
    round: int | None = None,
    agent: AgentLike = DEFAULT_AGENT,
    precision: float = DEFAULT_PRECISION,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Advice:
    """Value each option in a position by playing the hand out in many worlds (deals of the unseen cards).

    Parameters
    ----------
    hand
        The player's cards as they were dealt, even if some have been played, such as ``"Jh Ah Ad 9c Tc"``.
    up
        The upcard, in games that turn one.
    seat
        The player's position, such as ``first`` (on the dealer's left) or ``dealer``.
    score
        The score with the player's side first, such as ``"9-6"`` or ``(9, 6)``. By default the game has just begun.
    history
        Every seat's actions from the first bid up to the player's turn, such as ``"pass pass hearts alone"``. By
        default the earlier seats have passed.
    round
        Instead of a history: the round of bidding, 1 or 2, in which everyone so far has passed.
    agent
        The agent assumed to play the other seats, and the player's own later moves.
    precision
        The half-width, in points, to aim for in the 95% intervals: from 0.02 to 0.5. Worlds are added until it is
        reached or they run out. Where options are ranked by the chance of winning or by money, the target for that gain
        is what this many points are worth at this score.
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
    Advice
        The options, best first, with their values and intervals.

    Raises
    ------
    EuchreError
        If the position is invalid or does not end at the player's turn, if no deal fits the history, or if
        ``precision`` is out of range.
    """
    precision = real_number("precision", precision, FINEST, COARSEST)
    rules = Rules.of(rules)
    batch, seen = position(hand, up, seat, score, history, round, rules, seed)
    view, model = batch.view(), load(agent, rules, seed, threads)
    player, obstacle = memoized(model), why_no_equity(rules)
    pool = condition(view, player, max(int((Z95 * _LARGEST_STD / precision) ** 2), FIRST_WORLDS), seed)
    playouts = Playouts(seen, _plans(batch), pool, player, None if obstacle else equity_of(model))
    playouts.play(precision, progress)
    ranking = playouts.ranking()
    options = [_option(playouts, plan, ranking[0]) for plan in ranking]
    notes = _unlikely_move_notes(view, pool, model) + _precision_notes(options, pool, precision)
    if obstacle:
        notes.append(f"The options are ranked by points: this game has no equity table, since {obstacle}.")
    return Advice(seen, options, notes, model, seed, precision)


def _plans(batch: BatchEnv) -> list[tuple[int, ...]]:
    """List the asker's plans: each is a sequence of consecutive actions, such as a suit, going alone and a discard.

    A plan ends where the asker would learn something new, from another seat's visible move or from taking up unseen
    cards, or where the card play begins.
    """
    takes_up_cards = batch.rules.bidding == "forced" or not batch.hands[0, ME]
    in_play = batch.in_phase("play")[0]
    found: list[tuple[int, ...]] = []
    for action in np.flatnonzero(batch.view().action_mask[0]).tolist():
        after = batch[0]
        after.step([action])
        skip_hidden_discard(after)
        goes_on = after.player[0] == ME and not bidding_is_over(after)[0]
        if goes_on and not in_play and not takes_up_cards and batch.action_names[action] != "under":
            found += [(action, *rest) for rest in _plans(after)]
        else:
            found.append((action,))
    return found


def _option(playouts: Playouts, plan: int, best: int) -> Option:
    table, rewards = playouts.equity, playouts.values(plan, None).round(6)
    distinct, kinds = np.unique(rewards, return_inverse=True)
    chances = np.bincount(kinds, playouts.pool.weights[: len(rewards)])
    has_stakes = table and table.unit == "money"
    return Option(
        actions=tuple(playouts.model.action_names[action] for action in playouts.plans[plan]),
        points=playouts.estimate(plan, None),
        points_gain=playouts.estimate(plan, None, best),
        win_probability=playouts.estimate(plan, table.wins) if table else None,
        win_gain=playouts.estimate(plan, table.wins, best) if table else None,
        outcomes=dict(zip(distinct[::-1].tolist(), (chances / chances.sum())[::-1].tolist(), strict=True)),
        worlds=len(rewards),
        money=playouts.estimate(plan, table) if has_stakes else None,
        money_gain=playouts.estimate(plan, table, best) if has_stakes else None,
    )


def _unlikely_move_notes(view: View, pool: WeightedWorlds, model: Agent) -> list[str]:
    """Return a note for each move in the history that the agent would almost never have made."""
    seen, (seats, actions) = view.situation(), view.history()
    return [
        f"{model.label} would almost never have chosen {view.action_names[actions[0, move]]} as "
        f"{who(seen, int(seats[0, move]))} did (in {pool.chances[move]:.2%} of the deals that allow it), "
        "so what this advice infers from that choice may be wrong."
        for move in np.flatnonzero(pool.chances < SURPRISING)
    ]


def _precision_notes(options: list[Option], pool: WeightedWorlds, precision: float) -> list[str]:
    """Return notes on options that are too close to call, and on intervals that missed the precision."""
    notes, effective = [], float(effective_size(pool.weights))
    if close := [" ".join(option.actions) for option in options[1:] if option.close_to_best]:
        notes.append(f"Too close to call: {'; '.join([' '.join(options[0].actions), *close])}.")
    widest = max(max(option.points.margin, option.points_gain.margin) for option in options)
    if widest > precision or effective < _FEW_WORLDS:
        notes.append(
            f"Few of the deals tried fit the history (about {effective:,.0f}), so "
            + ("the intervals are rough." if effective < _FEW_WORLDS else f"intervals reach +/-{widest:.3f} points.")
        )
    return notes
