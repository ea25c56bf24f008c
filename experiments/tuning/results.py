"""`TuningResult`: a tuned system, and how it compares with the one that it started from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.rulebased.pointcount import System
from euchre_env.experiments.report.rows import figures


@dataclass(frozen=True)
class TuningResult:
    """A tuned point-count system, and its figures on reporting deals. `tune` returns this.

    Attributes
    ----------
    system
        The tuned system.
    start
        The system that the tuning started from.
    points
        The tuned system's points a hand against the opponents, with its 95% interval.
    start_points
        The same for the starting system, on the same deals.
    gain
        The first less the second, paired deal by deal.
    step
        Every number that was tuned is a multiple of this.
    tuning_deals
        The number of tuning deals that chose the system.
    repeatable
        Whether asking for that many tuning deals gives this system again. It may not if the clock ended the search.
    out
        The file that holds the system, or None.
    schedule
        The reporting deals.
    opponents, play, partner
        The agents that bid for the opponents, played the cards, and bid beside the system, if any did.
    """

    system: System
    start: System = field(repr=False)
    points: Estimate
    start_points: Estimate
    gain: Estimate
    step: float
    tuning_deals: int
    repeatable: bool
    out: Path | None
    schedule: Schedule = field(repr=False)
    opponents: Agent = field(repr=False)
    play: Agent = field(repr=False)
    partner: Agent | None = field(repr=False)

    @property
    def points_per_hand(self) -> float:
        """The tuned system's mean net points a hand."""
        return self.points.mean

    @property
    def ci95(self) -> tuple[float, float]:
        """The 95% interval of `points_per_hand`."""
        return self.points.ci95

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain data.

        Returns
        -------
        dict
            What ``euchre tune --json`` prints: the figures, both systems, the agents and the provenance.
        """
        return {
            **figures("points_per_hand", "ci95", self.points),
            **figures("start_points_per_hand", "start_ci95", self.start_points),
            **figures("gain", "gain_ci95", self.gain),
            "out": None if self.out is None else str(self.out),
            "system": self.system.model_dump(mode="json"),
            "start": self.start.model_dump(mode="json"),
            "step": self.step,
            "tuning_deals": self.tuning_deals,
            "repeatable": self.repeatable,
            "opponents": self.opponents.describe(),
            "play": self.play.describe(),
            "partner": None if self.partner is None else self.partner.describe(),
            **self.schedule.describe(),
        }
