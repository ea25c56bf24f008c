"""From a trial's situations, or a claim's evidence, to an interval that allows for the many comparisons."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Z95, Bounds, Estimate, joint_confidence, mean_interval
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.match_equity.measure import refined
from euchre_env.agents.match_equity.table import Equity
from euchre_env.agents.search.rollouts import rewards_of
from euchre_env.experiments.report.rows import figures
from euchre_env.experiments.studies.claims import Claim
from euchre_env.experiments.studies.designs import Design, Measure
from euchre_env.experiments.studies.trials import PloyTrial
from euchre_env.util.types import Array, Progress

_FEWEST = 30  # cases on which to rest a verdict
_TABLE_SHARE = 0.5  # of a gain's sampling margin that the equity table's own error may reach
_FINEST = 0.01  # points; the table need not be more precise than they are worth


@dataclass(frozen=True)
class Finding(Estimate):
    """A mean with its own 95% interval, and a wider one that holds together with all of the study's others."""

    joint: Estimate

    @classmethod
    def of(cls, values: Array, bounds: Bounds, comparisons: int, other_error: float = 0) -> "Finding | None":
        if len(values) < 2:
            return None
        alone = mean_interval(values, bounds, other_error=other_error)
        joint = mean_interval(values, bounds, other_error=other_error, confidence=joint_confidence(comparisons))
        return cls(alone.mean, alone.low, alone.high, joint)


def _figures(name: str, interval: str, finding: Finding | None) -> dict[str, Any]:
    return figures(name, interval, finding) | {f"joint_{interval}": finding and list(finding.joint.ci95)}


def table_for(trials: list[PloyTrial], table: Equity, progress: Progress) -> Equity:
    """The table, with enough hands that its own error is small beside each trial's."""
    table = table.objective
    found = [trial.situations for trial in trials if len(trial.situations) >= _FEWEST]
    if not found:
        return table
    margins = [_TABLE_SHARE * Z95 * _gains(each, table).std() / np.sqrt(len(each)) for each in found]
    exposures = np.array([_exposure(each, table, True) for each in found])
    return refined(table, exposures, np.maximum(margins, _FINEST * table.usual_point), progress)


@dataclass(frozen=True)
class PloyVerdict:
    """What following a ploy gains over the best way of breaking it, each time that it arises."""

    design: Design = field(repr=False)
    verdict: str
    hands: int
    situations: int
    agrees: float | None  # the share of them in which the agent follows it unprompted
    measure: Measure  # that of the verdict: the design's, but money where the game is played for stakes
    points: Finding | None = None
    win_probability: Finding | None = None
    over_judgement: Finding | None = None  # in the measure: always following it, less leaving it to the agent
    money: Finding | None = None

    @classmethod
    def of(cls, trial: PloyTrial, equity: Equity, comparisons: int) -> "PloyVerdict":
        found, design, stakes = trial.situations, trial.design, equity.objective
        table = None if design.measure == "points" else stakes
        measure: Measure = table.unit if table else "points"
        if len(found) < 2:
            return cls(design, "too rare", trial.hands, len(found), None, measure)

        def gain_in(table: Equity | None, counted: Array | bool = True) -> Finding | None:
            bounds = table.bounds if table else hand_bounds(equity.agent.rules)
            error = float(table.error(_exposure(found, table, counted))) if table else 0
            return Finding.of(_gains(found, table) * counted, bounds.of_difference, comparisons, error)

        verdict = "too rare"
        if len(found) >= _FEWEST and (gain := gain_in(table)):
            verdict = "gains" if gain.joint.low > 0 else "loses" if gain.joint.high < 0 else "unclear"
        gains = gain_in(None), gain_in(equity.wins), gain_in(table, ~found["agrees"])
        money = gain_in(stakes) if stakes.unit == "money" else None
        return cls(design, verdict, trial.hands, len(found), float(found["agrees"].mean()), measure, *gains, money)

    @property
    def gain(self) -> Finding | None:
        return {"points": self.points, "win_probability": self.win_probability, "money": self.money}[self.measure]

    @property
    def frequency(self) -> float:
        """The share of hands in which it arises, for either side."""
        return self.situations / self.hands

    def row(self) -> dict[str, Any]:
        return {
            "name": self.design.name,
            "verdict": self.verdict,
            "measure": self.measure,
            **_figures("gain", "ci95", self.gain),
            "frequency": self.frequency,
            "situations": self.situations,
            "hands": self.hands,
            "agrees": self.agrees,
            "partner_knew": self.design.partner_knew,
            **_figures("points", "points_ci95", self.points),
            **_figures("win_probability", "win_ci95", self.win_probability),
            **_figures("money", "money_ci95", self.money),
            **_figures("over_judgement", "judgement_ci95", self.over_judgement),
            "summary": self.design.summary,
        }


def _gains(found: Array, table: Equity | None) -> Array:
    """Following the ploy less breaking it, in each situation: in the table's unit, or else in points."""
    followed, broken = (
        table.after(found[arm], found["score"], found["dealer"], found["seat"])
        if table
        else rewards_of(found[arm][:, None], found["seat"])[:, 0]
        for arm in ("followed", "broken")
    )
    return np.asarray(followed - broken)


def _exposure(found: Array, table: Equity, counted: Array | bool) -> Array:
    """Of the mean of `_gains`, with those that are not ``counted`` as zero."""
    weights = np.broadcast_to(counted, len(found)) / len(found)
    followed, broken = (
        table.exposure(found[arm], found["score"], found["dealer"], found["seat"], weights)
        for arm in ("followed", "broken")
    )
    return np.asarray(followed - broken)


@dataclass(frozen=True)
class ClaimVerdict:
    claim: Claim = field(repr=False)
    cases: int
    share: Finding | None

    @property
    def verdict(self) -> str:
        if self.share is None or self.cases < _FEWEST:
            return "too rare"
        low, high = self.share.joint.ci95
        if self.claim.above < low and high < self.claim.below:
            return "true"
        return "false" if high < self.claim.above or self.claim.below < low else "unclear"

    def row(self) -> dict[str, Any]:
        claim = self.claim
        return {
            "name": claim.name,
            "verdict": self.verdict,
            "claim": claim.statement,
            "measured": claim.measured,
            **_figures("share", "ci95", self.share),
            "true_above": claim.above if math.isfinite(claim.above) else None,
            "true_below": claim.below if math.isfinite(claim.below) else None,
            "cases": self.cases,
        }


@dataclass(frozen=True)
class Study:
    """From `study`. `rows` and `claim_rows` each make a `pandas.DataFrame`."""

    agent: Agent = field(repr=False)
    seed: int
    hands: int
    situations: int
    comparisons: int  # that every joint interval allows for
    ploys: list[PloyVerdict]
    claims: list[ClaimVerdict]

    def rows(self) -> list[dict[str, Any]]:
        return [ploy.row() for ploy in self.ploys]

    def claim_rows(self) -> list[dict[str, Any]]:
        return [claim.row() for claim in self.claims]

    def to_dict(self) -> dict[str, Any]:
        return {
            "ploys": self.rows(),
            "claims": self.claim_rows(),
            "comparisons": self.comparisons,
            "correction": "bonferroni",
            "hands": self.hands,
            "situations": self.situations,
            "agent": self.agent.describe(),
            **provenance(self.agent.rules, self.seed),
        }
