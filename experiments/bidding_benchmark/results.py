"""The results of a bidding benchmark, and their conversion to records for pandas and to JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.intervals import SHARE, Bounds, Estimate, Tally
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.cards import CONTRACTS
from euchre_env.experiments.bidding_benchmark.losses import Losses
from euchre_env.experiments.bidding_benchmark.rates import Rates
from euchre_env.experiments.report.rows import figures
from euchre_env.layout import layout_of
from euchre_env.state.seats import seat_names
from euchre_env.util.files import printable
from euchre_env.util.types import Array

# The result at one table. `checked` is the points under the second card player. `maker` is the maker's position in the
# bidding order, or -1 if the hand was thrown in.
HAND = np.dtype([("points", "f8"), ("checked", "f8"), ("maker", "i1"), ("trump", "i1"), ("alone", "?")])


@dataclass
class PolicyResult:
    """One policy's results in a benchmark.

    Attributes
    ----------
    name
        The policy's label, made unique among the benchmark's policies.
    agent
        The policy.
    hands
        A `HAND` record for each deal and side, with shape ``(deals, sides)``. In the first column the policy is on the
        dealer's side. With a partner there is a column for each seat instead, starting with the dealer's.
    rates
        Its counts of calls and their outcomes, by seat and round.
    against_itself
        Whether the opponents, and any partner, are the same agent.
    match_shares
        Its share of the wins in each duplicate match, or None if no matches were played.
    losses
        Where it loses points, or None if that was not measured.
    """

    name: str
    agent: Agent = field(repr=False)
    hands: Array = field(repr=False)
    rates: Rates = field(repr=False)
    against_itself: bool
    match_shares: Array | None = field(default=None, repr=False)
    losses: Losses | None = field(default=None, repr=False)

    def by_deal(self, column: str = "points") -> Array:
        """Return a field of `HAND` for each deal, averaged over the sides or seats that the policy took."""
        # Rounding removes the floating-point error of thirds and fifths, so that equal policies tie exactly.
        return np.asarray(self.hands[column].mean(axis=1).round(9) + 0.0)

    @property
    def bounds(self) -> Bounds:
        """The least and the most points that one hand can give."""
        return hand_bounds(self.agent.rules)

    @cached_property
    def points(self) -> Estimate:
        """Points per hand against the opponents."""
        return Tally(self.by_deal()).estimate(self.bounds, self.against_itself)

    @cached_property
    def checked(self) -> Estimate:
        """Points per hand under the second card player, which infers nothing from the bids."""
        return Tally(self.by_deal("checked")).estimate(self.bounds, self.against_itself)

    @cached_property
    def wins(self) -> Estimate | None:
        """The share of matches won, or None if no matches were played."""
        return None if self.match_shares is None else Tally(self.match_shares).estimate(SHARE, self.against_itself)

    def row(self) -> dict[str, Any]:
        """Return the policy's name and estimates as one record."""
        return {
            "name": self.name,
            **figures("points_per_hand", "ci95", self.points),
            **figures("win_probability", "win_ci95", self.wins),
            **figures("checked_points_per_hand", "checked_ci95", self.checked),
            **figures("points_lost", "lost_ci95", self.losses.total if self.losses else None),
        }


@dataclass(frozen=True)
class Difference:
    """One policy's results minus another's, paired by deal and by match."""

    policy: str
    other: str
    points: Estimate
    checked: Estimate
    wins: Estimate | None = None

    @classmethod
    def of(cls, ours: PolicyResult, theirs: PolicyResult) -> "Difference":
        """Return ``ours`` minus ``theirs``."""

        def paired(values: Array, others: Array, bounds: Bounds) -> Estimate:
            return Tally(values - others).estimate(bounds.of_difference, same_player(ours.agent, theirs.agent))

        points, checked = (paired(ours.by_deal(key), theirs.by_deal(key), ours.bounds) for key in ("points", "checked"))
        if ours.match_shares is None or theirs.match_shares is None:
            return cls(ours.name, theirs.name, points, checked)
        return cls(ours.name, theirs.name, points, checked, paired(ours.match_shares, theirs.match_shares, SHARE))

    @property
    def swaps(self) -> bool:
        """Whether the two card players rank the pair in opposite orders."""
        return self.points.mean * self.checked.mean < 0

    @property
    def reverses(self) -> bool:
        """Whether the pair `swaps`, and both differences are statistically significant."""
        return self.swaps and all(each.low * each.high > 0 for each in (self.points, self.checked))

    def row(self) -> dict[str, Any]:
        """Return the two names and the estimated differences as one record."""
        return {
            "policy": self.policy,
            "other": self.other,
            **figures("points_per_hand", "ci95", self.points),
            **figures("win_probability", "win_ci95", self.wins),
            **figures("checked_points_per_hand", "checked_ci95", self.checked),
        }


@dataclass(frozen=True)
class Benchmark:
    """The results of `bidding`.

    `pandas.DataFrame` accepts what `rows`, `differences`, `rates`, `costliest` and `deals` return.

    Attributes
    ----------
    policies
        Each policy's results, in the order given.
    schedule
        The rules, seed and deals that were played.
    against
        The agent that bid for the opponents.
    play
        The agent that played the cards.
    check_play
        The second card player, for the ranking check.
    matches
        The number of duplicate matches that each policy played.
    worlds
        The number of worlds in which each option was rolled out to find lost points.
    cards
        The cards dealt, with shape ``(deals, seats, hand_size)`` and the seats in bidding order.
    upcards
        Each deal's upcard, or -1 if the game has none.
    partner
        The agent that bid in the partner's seat, or None if each policy was its own partner.
    """

    policies: list[PolicyResult]
    schedule: Schedule = field(repr=False)
    against: Agent = field(repr=False)
    play: Agent = field(repr=False)
    check_play: Agent = field(repr=False)
    matches: int
    worlds: int
    cards: Array = field(repr=False)
    upcards: Array = field(repr=False)
    partner: Agent | None = field(default=None, repr=False)

    @property
    def ranking(self) -> list[PolicyResult]:
        """The policies in order of points per hand, best first."""
        return sorted(self.policies, key=lambda policy: -policy.points.mean)

    @cached_property
    def pairs(self) -> list[Difference]:
        """The paired difference between every two policies, as the better minus the worse."""
        return [Difference.of(*pair) for pair in combinations(self.ranking, 2)]

    def rows(self) -> list[dict[str, Any]]:
        """List each policy's points per hand, matches won and points lost.

        Returns
        -------
        list of dict
            One record per policy, in the order given, with a 95% interval for each estimate.
        """
        return [policy.row() for policy in self.policies]

    def differences(self) -> list[dict[str, Any]]:
        """List the paired differences between policies.

        Returns
        -------
        list of dict
            One record per pair, holding the results of ``policy`` minus those of ``other``.
        """
        return [pair.row() for pair in self.pairs]

    def rates(self) -> list[dict[str, Any]]:
        """List how often each policy calls, goes alone, marches and is euchred.

        Returns
        -------
        list of dict
            One record per policy, round and seat. ``call`` is a share of the turns, and the other rates are shares of
            the calls.
        """
        return [{"policy": policy.name, **row} for policy in self.policies for row in policy.rates.rows()]

    def costliest(self) -> list[dict[str, Any]]:
        """List the kinds of decision that lose each policy a significant number of points.

        Returns
        -------
        list of dict
            One record per policy and kind, with example hands. Each policy's costliest kind comes first.
        """
        return [
            {"policy": each.name, **kind} for each in self.policies if each.losses for kind in each.losses.costliest()
        ]

    def deals(self) -> Iterator[dict[str, Any]]:
        """List every deal, as in ``deals.csv``.

        No key starts with a policy's name, so a spreadsheet cannot mistake a column heading for a formula.

        Yields
        ------
        dict
            The cards of one deal, and for each policy its mean points, and the call and points on each side.
        """
        rules = self.schedule.rules
        names, seats = layout_of(rules).action_names, seat_names(rules)
        roles = [f"as {seat}" for seat in (seats[-1], *seats[:-1])]
        if rules.sides == 2 and not self.partner:
            roles = ["dealing", "not dealing"]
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
        """Check whether the ranking is the same when `check_play` plays the cards.

        The opponents are ranked too, so a policy that changes places with them also counts.

        Returns
        -------
        dict
            Whether the ranking ``holds``, the ``verdict`` as a sentence, the pairs that ``swapped`` (each marked
            ``clear`` if the swap is significant), and the second card player as ``play``.
        """
        pairs = self.pairs + [
            Difference(each.name, "the opponents", each.points, each.checked) for each in self.policies
        ]
        swapped, player = [pair for pair in pairs if pair.swaps], printable(self.check_play.label)
        if self.check_play is self.play:
            verdict = f"The ranking was not checked under a second card player: both card players are {player}."
        elif not swapped:
            verdict = f"The ranking holds when {player} plays the cards."
        elif clear := [pair for pair in swapped if pair.reverses]:
            verdict = f"The ranking does not hold when {player} plays the cards: {_listed(clear)} change places."
        else:
            verdict = f"When {player} plays the cards, {_listed(swapped)} change places, but not significantly."
        return {
            "holds": not swapped,
            "verdict": verdict,
            "swapped": [{"policy": pair.policy, "other": pair.other, "clear": pair.reverses} for pair in swapped],
            "play": self.check_play.describe(),
        }

    def to_dict(self) -> dict[str, Any]:
        """Convert the results to JSON values, as ``euchre bidding --json`` prints them.

        Returns
        -------
        dict
            Everything but the individual deals.
        """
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
            "partner": self.partner and self.partner.describe(),
            "opponents": self.against.describe(),
            "against": self.against.describe(),
            "play": self.play.describe(),
            "matches": self.matches,
            "worlds": self.worlds,
            **self.schedule.describe(),
        }


def _listed(pairs: list[Difference]) -> str:
    return "; ".join(f"{pair.policy} and {pair.other}" for pair in pairs)
