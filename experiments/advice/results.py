"""`Advice`: the value of each option in a position."""

from dataclasses import dataclass, field
from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.agents.evaluation.lineups import Lineup, agents_described
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.experiments.advice.turning_points import KindOfHand
from euchre_env.experiments.report.rows import figures
from euchre_env.state.situation import Situation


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
    best_share
        For a class of hands, the share of them for which this option is best. Otherwise None.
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
    best_share: Estimate | None = None

    @property
    def name(self) -> str:
        """The actions as one text, such as ``"hearts alone"``."""
        return " ".join(self.actions)

    @property
    def gain(self) -> Estimate:
        """The gain in the measure that ranks the options."""
        return self.money_gain or self.win_gain or self.points_gain

    @property
    def close_to_best(self) -> bool:
        """Whether the option is not significantly worse than the best, in the measure that ranks the options."""
        return self.gain.high >= 0

    def to_dict(self) -> dict[str, Any]:
        """Return the option as JSON values, with each estimate's interval under its name plus ``_ci95``."""
        record: dict[str, Any] = {"actions": list(self.actions)}
        for name in ("points", "win_probability", "money", "points_gain", "win_gain", "money_gain", "best_share"):
            record |= figures(name, f"{name}_ci95", getattr(self, name))
        outcomes = {f"{points:+g}": chance for points, chance in self.outcomes.items()}
        return record | {"close_to_best": self.close_to_best, "outcomes": outcomes, "worlds": self.worlds}


@dataclass(frozen=True)
class Advice:
    """The value of every option in a position, as `advise` returns it.

    Attributes
    ----------
    situation
        The position, as the player sees it. For a class of hands, it has one member's cards.
    position
        The position, restated in full sentences.
    options
        The options, best first.
    warnings
        Reasons to doubt the advice, under a short name for each. `notes` lists them.
    table
        One agent that plays every seat as was assumed, with the player in seat 0.
    seed
        The seed that the advice was made with.
    precision
        The half-width, in points, that the 95% intervals aimed for.
    hands
        The number of hands in the class, counting a hand once with each of its upcards; 1 for a single hand.
    turns_on
        For a class of hands, the features that change which option is best, the most important first. Each has the
        kinds of hand that it tells apart.
    """

    situation: Situation = field(repr=False)
    position: str
    options: list[Option]
    warnings: dict[str, str]
    table: Agent = field(repr=False)
    seed: int
    precision: float
    hands: int = 1
    turns_on: dict[str, list[KindOfHand]] = field(default_factory=dict)

    @property
    def agent(self) -> Agent:
        """The agent that was assumed to make the player's own later moves."""
        return self.table.own if isinstance(self.table, Lineup) else self.table

    @property
    def notes(self) -> list[str]:
        """Notes for the player, such as that two options are too close to call."""
        close = [option.name for option in self.options if option.close_to_best]
        return [*self.warnings.values(), *([f"Too close to call: {'; '.join(close)}."] if len(close) > 1 else [])]

    @property
    def ranked_by(self) -> str:
        """The measure that ranks the options: the first of ``money``, ``win_probability`` and ``points`` available."""
        return next(name for name in ("money", "win_probability", "points") if getattr(self.options[0], name))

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
            The position, the options, the notes, the agents and the provenance.
        """
        return {
            "position": self.position,
            "options": self.rows(),
            "ranked_by": self.ranked_by,
            "notes": self.notes,
            "hands": self.hands,
            "turns_on": {feature: [kind.to_dict() for kind in kinds] for feature, kinds in self.turns_on.items()},
            **agents_described(self.table),
            "precision": self.precision,
            **provenance(self.agent.rules, self.seed),
        }
