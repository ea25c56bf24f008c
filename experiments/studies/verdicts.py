"""From a trial's situations, or a claim's evidence, to an interval that allows for the many comparisons."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import stdtrit

from euchre_env.agents.base import Agent
from euchre_env.agents.intervals import Estimate
from euchre_env.agents.search.rollouts import rewards_of
from euchre_env.agents.search.winning import Equity
from euchre_env.engine.compiled import Array
from euchre_env.experiments.reporting import figures, provenance
from euchre_env.experiments.studies.claims import Claim
from euchre_env.experiments.studies.designs import Design
from euchre_env.experiments.studies.trials import Trial

_FALSE_VERDICTS = 0.05  # the chance of even one, over all the comparisons
_FEWEST = 30  # cases on which to rest a verdict; with fewer, Student's t is not to be trusted this far into its tail


def corrected(values: Array, comparisons: int, other_variance: float = 0.0) -> Estimate | None:
    """The mean, with Bonferroni's interval."""
    if len(values) < 2:
        return None
    error = math.sqrt(np.var(values, ddof=1) / len(values) + other_variance)
    mean = float(np.mean(values))
    margin = error * float(stdtrit(len(values) - 1, 1 - _FALSE_VERDICTS / 2 / comparisons))
    return Estimate(mean, mean - margin, mean + margin)


@dataclass(frozen=True)
class PloyVerdict:
    """What following a ploy gains over the best way of breaking it, each time that it arises."""

    design: Design = field(repr=False)
    verdict: str
    hands: int
    situations: int
    agrees: float | None  # the share of them in which the agent follows it unprompted
    points: Estimate | None
    win_probability: Estimate | None
    over_judgement: Estimate | None  # in the design's measure: always following it, less leaving it to the agent

    @classmethod
    def of(cls, trial: Trial, equity: Equity, comparisons: int) -> "PloyVerdict":
        found, design = trial.situations, trial.design
        if len(found) < 2:
            return cls(design, "too rare", trial.hands, len(found), None, None, None, None)
        followed, broken = (rewards_of(found[arm][:, None], found["seat"])[:, 0] for arm in ("followed", "broken"))
        points, chances = corrected(followed - broken, comparisons), _chances(found, equity, True, comparisons)
        if design.measure == "points":
            gain, over_judgement = points, corrected((followed - broken) * ~found["agrees"], comparisons)
        else:
            gain, over_judgement = chances, _chances(found, equity, ~found["agrees"], comparisons)
        verdict = "too rare" if len(found) < _FEWEST else "unclear"
        if gain and np.count_nonzero(followed - broken) >= _FEWEST:
            verdict = "gains" if gain.low > 0 else "loses" if gain.high < 0 else "unclear"
        agrees = float(found["agrees"].mean())
        return cls(design, verdict, trial.hands, len(found), agrees, points, chances, over_judgement)

    @property
    def gain(self) -> Estimate | None:
        return self.points if self.design.measure == "points" else self.win_probability

    @property
    def frequency(self) -> float:
        """The share of hands in which it arises, for either side."""
        return self.situations / self.hands

    def row(self) -> dict[str, Any]:
        return {
            "name": self.design.name,
            "verdict": self.verdict,
            "measure": self.design.measure,
            **figures("gain", "ci95", self.gain),
            "frequency": self.frequency,
            "situations": self.situations,
            "hands": self.hands,
            "agrees": self.agrees,
            "partner_knew": self.design.partner_knew,
            **figures("points", "points_ci95", self.points),
            **figures("win_probability", "win_ci95", self.win_probability),
            **figures("over_judgement", "judgement_ci95", self.over_judgement),
            "summary": self.design.summary,
        }


def _chances(found: Array, equity: Equity, counted: Array | bool, comparisons: int) -> Estimate | None:
    """The gain in match-win probability. Its interval takes in the equity table's own error."""

    def gains(cases: Array, resampled: bool) -> Array:
        followed, broken = (
            equity.after(cases[arm], cases["score"], cases["dealer"], cases["seat"], resampled)
            for arm in ("followed", "broken")
        )
        return np.asarray(followed - broken)

    weights = np.broadcast_to(counted, len(found))
    _, first, kind = np.unique(found.view(f"V{found.itemsize}"), return_index=True, return_inverse=True)
    by_table = gains(found[first], True) @ np.bincount(kind, weights) / len(found)
    return corrected(gains(found, False) * weights, comparisons, float(by_table.var()))


@dataclass(frozen=True)
class ClaimVerdict:
    claim: Claim = field(repr=False)
    cases: int
    share: Estimate | None

    @property
    def verdict(self) -> str:
        if self.share is None or self.cases < _FEWEST:
            return "too rare"
        if self.claim.above < self.share.low and self.share.high < self.claim.below:
            return "true"
        return "false" if self.share.high < self.claim.above or self.claim.below < self.share.low else "unclear"

    def row(self) -> dict[str, Any]:
        claim = self.claim
        return {
            "name": claim.name,
            "verdict": self.verdict,
            "claim": claim.statement,
            "measured": claim.measured,
            **figures("share", "ci95", self.share),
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
    comparisons: int  # that every interval allows for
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
