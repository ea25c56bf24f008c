"""Turning trials and claims' evidence into verdicts, with intervals that are corrected for multiple comparisons."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Z95, Bounds, Estimate, joint_confidence, mean_interval
from euchre_env.agents.evaluation.lineups import agents_described
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.match_equity.measure import refined
from euchre_env.agents.match_equity.table import Equity
from euchre_env.agents.search.rollouts import rewards_of
from euchre_env.experiments.report.rows import figures
from euchre_env.experiments.studies.breakdowns import Breakdown, By
from euchre_env.experiments.studies.claims import Claim
from euchre_env.experiments.studies.designs import Design, Measure, unmet
from euchre_env.experiments.studies.trials import PloyTrial
from euchre_env.util.types import Array, Progress

FEWEST_CASES = 30  # with fewer cases than this, the verdict is "too rare"
_EQUITY_ERROR_SHARE = 0.5  # the equity table's own error may be this fraction of a gain's sampling margin
_FINEST_MARGIN = 0.01  # the equity table's error need never be smaller than the worth of this many points


@dataclass(frozen=True)
class Finding(Estimate):
    """A mean with its own 95% interval, and a wider ``joint`` interval.

    The joint intervals have the Bonferroni correction, so that all of a study's hold together with 95% confidence.
    """

    joint: Estimate

    @classmethod
    def of(cls, values: Array, bounds: Bounds, comparisons: int, other_error: float = 0) -> "Finding | None":
        """Estimate the mean of ``values``, or return None if there are fewer than two.

        ``other_error`` is a standard error from another source, such as the equity table, to include in the intervals.
        """
        if len(values) < 2:
            return None
        alone = mean_interval(values, bounds, other_error=other_error)
        joint = mean_interval(values, bounds, other_error=other_error, confidence=joint_confidence(comparisons))
        return cls(alone.mean, alone.low, alone.high, joint)


def _figures(name: str, interval: str, finding: Finding | None) -> dict[str, Any]:
    return figures(name, interval, finding) | {f"joint_{interval}": finding and list(finding.joint.ci95)}


def table_for(trials: list[PloyTrial], table: Equity, progress: Progress) -> Equity:
    """Add hands to the equity table until its own error is small compared with that of each trial and group."""
    table = table.objective
    samples = (each for trial in trials for each in (trial.situations, *trial.by_group().values()))
    found = [each for each in samples if len(each) >= FEWEST_CASES]
    if not found:
        return table
    margins = [_EQUITY_ERROR_SHARE * Z95 * _gains(each, table).std() / np.sqrt(len(each)) for each in found]
    exposures = np.array([_exposure(each, table, True) for each in found])
    return refined(table, exposures, np.maximum(margins, _FINEST_MARGIN * table.usual_point), progress)


@dataclass(frozen=True)
class PloyVerdict:
    """What following a ploy gains over the best way of breaking it, each time that its situation arises.

    Attributes
    ----------
    design
        The ploy, and how it was tested.
    verdict
        ``gains``, ``loses``, ``unclear`` or ``too rare``.
    hands
        The number of hands searched.
    situations
        The number of them in which the ploy applied.
    agrees
        The share of the situations in which the agent follows the ploy unprompted.
    measure
        The unit of the verdict. It is the design's, except that money replaces win probability in a game for stakes.
    points, win_probability, money
        The gain in each unit. ``money`` is None unless the game is played for stakes.
    over_judgement
        The gain, in ``measure``, from always following the ploy rather than leaving the choice to the agent.
    needs
        The options that the ploy needs and the rules lack, or None. If there are any, it was not looked for.
    groups
        In a breakdown, a verdict for each group in which the ploy applied.
    group
        In one of those ``groups``, the fields that name it, such as ``{"seat": "first"}``.
    """

    design: Design = field(repr=False)
    verdict: str
    hands: int
    situations: int
    agrees: float | None
    measure: Measure
    points: Finding | None = None
    win_probability: Finding | None = None
    over_judgement: Finding | None = None
    money: Finding | None = None
    needs: str | None = None
    groups: list["PloyVerdict"] = field(default_factory=list, repr=False)
    group: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, trial: PloyTrial, equity: Equity, comparisons: int, breakdown: Breakdown | None) -> "PloyVerdict":
        """Judge a finished trial and each of its groups, correcting for ``comparisons`` comparisons."""
        groups = [
            replace(cls._on(found, trial, equity, comparisons), group=breakdown.fields(group))
            for group, found in trial.by_group().items()
            if breakdown
        ]
        needs = unmet(trial.design.needs, equity.agent.rules)
        return replace(cls._on(trial.situations, trial, equity, comparisons), needs=needs, groups=groups)

    @classmethod
    def _on(cls, found: Array, trial: PloyTrial, equity: Equity, comparisons: int) -> "PloyVerdict":
        """Judge some of a trial's situations."""
        design, stakes = trial.design, equity.objective
        table = None if design.measure == "points" else stakes
        measure: Measure = table.unit if table else "points"
        if len(found) < 2:
            return cls(design, "too rare", trial.hands, len(found), None, measure)

        def gain_in(table: Equity | None, counted: Array | bool = True) -> Finding | None:
            bounds = table.bounds if table else hand_bounds(equity.agent.rules)
            error = float(table.error(_exposure(found, table, counted))) if table else 0
            return Finding.of(_gains(found, table) * counted, bounds.of_difference, comparisons, error)

        verdict = "too rare"
        if len(found) >= FEWEST_CASES and (gain := gain_in(table)):
            verdict = "gains" if gain.joint.low > 0 else "loses" if gain.joint.high < 0 else "unclear"
        gains = gain_in(None), gain_in(equity.wins), gain_in(table, ~found["agrees"])
        money = gain_in(stakes) if stakes.unit == "money" else None
        return cls(design, verdict, trial.hands, len(found), float(found["agrees"].mean()), measure, *gains, money)

    @property
    def gain(self) -> Finding | None:
        """The gain in the unit that the verdict is based on."""
        return {"points": self.points, "win_probability": self.win_probability, "money": self.money}[self.measure]

    @property
    def frequency(self) -> float:
        """The share of hands in which the ploy applies in one of the seats that were studied."""
        return self.situations / max(self.hands, 1)

    def row(self) -> dict[str, Any]:
        """Return the verdict and its estimates as one record."""
        return {
            "name": self.design.name,
            **self.group,
            "verdict": self.verdict,
            "needs": self.needs,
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
    """Return each situation's gain from following the ploy over breaking it, in the table's unit or in points."""
    followed, broken = (
        table.after(found[arm], found["score"], found["dealer"], found["seat"])
        if table
        else rewards_of(found[arm][:, None], found["seat"])[:, 0]
        for arm in ("followed", "broken")
    )
    return np.asarray(followed - broken)


def _exposure(found: Array, table: Equity, counted: Array | bool) -> Array:
    """Return the weight of each equity table entry in the mean of `_gains`, taking those not ``counted`` as zero."""
    weights = np.broadcast_to(counted, len(found)) / len(found)
    followed, broken = (
        table.exposure(found[arm], found["score"], found["dealer"], found["seat"], weights)
        for arm in ("followed", "broken")
    )
    return np.asarray(followed - broken)


@dataclass(frozen=True)
class ClaimVerdict:
    """A claim, the number of cases that tested it, the share that was measured, and any options that it lacked."""

    claim: Claim = field(repr=False)
    cases: int
    share: Finding | None
    needs: str | None = None

    @property
    def verdict(self) -> str:
        """``true`` or ``false`` if the joint interval is wholly inside or outside the claim's bounds.

        Otherwise it is ``unclear``, or ``too rare`` if there are too few cases.
        """
        if self.share is None or self.cases < FEWEST_CASES:
            return "too rare"
        low, high = self.share.joint.ci95
        if self.claim.above < low and high < self.claim.below:
            return "true"
        return "false" if high < self.claim.above or self.claim.below < low else "unclear"

    def row(self) -> dict[str, Any]:
        """Return the claim, its verdict and its estimate as one record."""
        claim = self.claim
        return {
            "name": claim.name,
            "verdict": self.verdict,
            "needs": self.needs,
            "claim": claim.statement,
            "measured": claim.measured,
            **_figures("share", "ci95", self.share),
            "true_above": claim.above if math.isfinite(claim.above) else None,
            "true_below": claim.below if math.isfinite(claim.below) else None,
            "cases": self.cases,
        }


@dataclass(frozen=True)
class Study:
    """The results of `study`.

    Attributes
    ----------
    agent
        The agent that played every seat, which is a line-up of several if they differed.
    seed
        The seed of the deals and the agent.
    hands
        The limit on the hands dealt for each ploy.
    situations
        The number of situations after which the search for a ploy stopped.
    comparisons
        The number of comparisons that the joint intervals are corrected for.
    ploys
        The verdict on each ploy and maxim.
    claims
        The verdict on each claim.
    by
        What each ploy's ``groups`` go by, or None if there is no breakdown.
    """

    agent: Agent = field(repr=False)
    seed: int
    hands: int
    situations: int
    comparisons: int
    ploys: list[PloyVerdict]
    claims: list[ClaimVerdict]
    by: By | None = None

    def rows(self) -> list[dict[str, Any]]:
        """List the verdicts on the ploys and maxims, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            One record per ploy. Each estimate has its own 95% interval and a joint one. With a breakdown, each
            ploy's record is followed by one for each of its groups. The key that `by` names has the group, or ``all``.
        """
        whole: dict[str, Any] = {self.by: "all"} if self.by else {}
        return [each.row() for ploy in self.ploys for each in (replace(ploy, group=whole), *ploy.groups)]

    def claim_rows(self) -> list[dict[str, Any]]:
        """List the verdicts on the claims, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            One record per claim.
        """
        return [claim.row() for claim in self.claims]

    def to_dict(self) -> dict[str, Any]:
        """Convert the study to JSON values, as ``euchre study --json`` prints it.

        Returns
        -------
        dict
            The verdicts and any breakdown, the sample limits, the correction for multiple comparisons, who sat where
            and the provenance.
        """
        return {
            "ploys": [ploy.row() for ploy in self.ploys],
            "by": self.by,
            "breakdown": [group.row() for ploy in self.ploys for group in ploy.groups],
            "claims": self.claim_rows(),
            "comparisons": self.comparisons,
            "correction": "bonferroni",
            "hands": self.hands,
            "situations": self.situations,
            **agents_described(self.agent),
            **provenance(self.agent.rules, self.seed),
        }
