"""What a bidding benchmark found, as records that pandas takes and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.duplicate import Schedule
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.intervals import SHARE, Bounds, Estimate, Tally
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.cards import CONTRACTS
from euchre_env.experiments.bidding_benchmark.losses import Losses
from euchre_env.experiments.bidding_benchmark.rates import Rates
from euchre_env.experiments.report.rows import figures
from euchre_env.layout import layout_of
from euchre_env.state.seats import seat_names
from euchre_env.util.files import printable
from euchre_env.util.types import Array

# One table. `maker` is a place in the bidding, and `checked` the points under the second card player.
HAND = np.dtype([("points", "f8"), ("checked", "f8"), ("maker", "i1"), ("trump", "i1"), ("alone", "?")])


@dataclass
class PolicyResult:
    name: str
    agent: Agent = field(repr=False)
    hands: Array = field(repr=False)  # (deals, sides) of HAND, the policy on the dealer's side first
    rates: Rates = field(repr=False)
    against_itself: bool  # the opponents are the same agent
    match_shares: Array | None = field(default=None, repr=False)  # of each duplicate match
    losses: Losses | None = field(default=None, repr=False)

    def by_deal(self, column: str = "points") -> Array:
        # Rounding clears the residue of thirds and fifths, so that equal policies tie exactly.
        return np.asarray(self.hands[column].mean(axis=1).round(9) + 0.0)

    @property
    def bounds(self) -> Bounds:
        return hand_bounds(self.agent.rules)

    @cached_property
    def points(self) -> Estimate:
        """A hand, against the opponents."""
        return Tally(self.by_deal()).estimate(self.bounds, self.against_itself)

    @cached_property
    def checked(self) -> Estimate:
        """`points`, under the card player that reads no bids."""
        return Tally(self.by_deal("checked")).estimate(self.bounds, self.against_itself)

    @cached_property
    def wins(self) -> Estimate | None:
        return None if self.match_shares is None else Tally(self.match_shares).estimate(SHARE, self.against_itself)

    def row(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **figures("points_per_hand", "ci95", self.points),
            **figures("win_probability", "win_ci95", self.wins),
            **figures("checked_points_per_hand", "checked_ci95", self.checked),
            **figures("points_lost", "lost_ci95", self.losses.total if self.losses else None),
        }


@dataclass(frozen=True)
class Difference:
    """One policy less another, deal by deal and match by match."""

    policy: str
    other: str
    points: Estimate
    checked: Estimate
    wins: Estimate | None = None

    @classmethod
    def of(cls, ours: PolicyResult, theirs: PolicyResult) -> "Difference":
        def paired(values: Array, others: Array, bounds: Bounds) -> Estimate:
            return Tally(values - others).estimate(bounds.of_difference, same_player(ours.agent, theirs.agent))

        points, checked = (paired(ours.by_deal(key), theirs.by_deal(key), ours.bounds) for key in ("points", "checked"))
        if ours.match_shares is None or theirs.match_shares is None:
            return cls(ours.name, theirs.name, points, checked)
        return cls(ours.name, theirs.name, points, checked, paired(ours.match_shares, theirs.match_shares, SHARE))

    @property
    def swaps(self) -> bool:
        """Whether the two card players put the pair in opposite orders."""
        return self.points.mean * self.checked.mean < 0

    @property
    def reverses(self) -> bool:
        """Whether it swaps, and each order is clear of the noise."""
        return self.swaps and all(each.low * each.high > 0 for each in (self.points, self.checked))

    def row(self) -> dict[str, Any]:
        return {
            "policy": self.policy,
            "other": self.other,
            **figures("points_per_hand", "ci95", self.points),
            **figures("win_probability", "win_ci95", self.wins),
            **figures("checked_points_per_hand", "checked_ci95", self.checked),
        }


@dataclass(frozen=True)
class Benchmark:
    """From `bidding`. `rows`, `differences`, `rates`, `costliest` and `deals` each make a `pandas.DataFrame`."""

    policies: list[PolicyResult]  # in the order given
    schedule: Schedule = field(repr=False)
    against: Agent = field(repr=False)
    play: Agent = field(repr=False)
    check_play: Agent = field(repr=False)
    matches: int
    worlds: int
    cards: Array = field(repr=False)  # (deals, seats, hand_size), in the order of bidding
    upcards: Array = field(repr=False)

    @property
    def ranking(self) -> list[PolicyResult]:
        return sorted(self.policies, key=lambda policy: -policy.points.mean)

    @cached_property
    def pairs(self) -> list[Difference]:
        """Every pair of policies, the better first."""
        return [Difference.of(*pair) for pair in combinations(self.ranking, 2)]

    def rows(self) -> list[dict[str, Any]]:
        return [policy.row() for policy in self.policies]

    def differences(self) -> list[dict[str, Any]]:
        return [pair.row() for pair in self.pairs]

    def rates(self) -> list[dict[str, Any]]:
        return [{"policy": policy.name, **row} for policy in self.policies for row in policy.rates.rows()]

    def costliest(self) -> list[dict[str, Any]]:
        return [
            {"policy": each.name, **kind} for each in self.policies if each.losses for kind in each.losses.costliest()
        ]

    def deals(self) -> Iterator[dict[str, Any]]:
        """One record a deal. A user's name never starts a key, so no spreadsheet takes one for a formula."""
        rules = self.schedule.rules
        names, seats = layout_of(rules).action_names, seat_names(rules)
        roles = ["dealing", "not dealing"] if rules.sides == 2 else [f"as {seat}" for seat in (seats[-1], *seats[:-1])]
        means = [policy.by_deal() for policy in self.policies]
        for deal, upcard in enumerate(self.upcards.tolist()):
            row: dict[str, Any] = {"deal": deal, "upcard": "" if upcard < 0 else names[upcard]}
            for seat, hand in zip(seats, self.cards[deal].tolist(), strict=True):
                row[seat] = " ".join(names[card] for card in hand)
            for policy, by_deal in zip(self.policies, means, strict=True):
                row[f"points ({policy.name})"] = float(by_deal[deal])
                for role, (points, _, maker, trump, alone) in zip(roles, policy.hands[deal].tolist(), strict=True):
                    call = "thrown in" if maker < 0 else f"{seats[maker]} {CONTRACTS[trump]}{' alone' * alone}"
                    row[f"call {role} ({policy.name})"], row[f"points {role} ({policy.name})"] = call, points
            yield row

    def ranking_check(self) -> dict[str, Any]:
        """Whether the order of the policies, and of each with the opponents, is the same under `check_play`."""
        pairs = self.pairs + [
            Difference(each.name, "the opponents", each.points, each.checked) for each in self.policies
        ]
        swapped, player = [pair for pair in pairs if pair.swaps], printable(self.check_play.label)
        if self.check_play is self.play:
            verdict = f"The ranking was not checked under a second card player: {player} is the first one too."
        elif not swapped:
            verdict = f"The ranking holds when {player} plays the cards."
        elif clear := [pair for pair in swapped if pair.reverses]:
            verdict = f"The ranking does not hold when {player} plays the cards: {_listed(clear)} change places."
        else:
            verdict = f"When {player} plays the cards, {_listed(swapped)} change places, but not beyond the noise."
        return {
            "holds": not swapped,
            "verdict": verdict,
            "swapped": [{"policy": pair.policy, "other": pair.other, "clear": pair.reverses} for pair in swapped],
            "play": self.check_play.describe(),
        }

    def to_dict(self) -> dict[str, Any]:
        """Everything but the deals, as ``euchre bidding --json`` prints it."""
        policies = [
            policy.row()
            | {
                "rates": policy.rates.rows(),
                "lost": policy.losses.to_dict() if policy.losses else None,
                "agent": policy.agent.describe(),
            }
            for policy in self.policies
        ]
        return {
            "policies": policies,
            "ranking": [policy.name for policy in self.ranking],
            "differences": self.differences(),
            "ranking_check": self.ranking_check(),
            "against": self.against.describe(),
            "play": self.play.describe(),
            "matches": self.matches,
            "worlds": self.worlds,
            **self.schedule.describe(),
        }


def _listed(pairs: list[Difference]) -> str:
    return "; ".join(f"{pair.policy} and {pair.other}" for pair in pairs)
