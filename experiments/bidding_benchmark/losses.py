"""Where a policy loses points: each of its decisions is compared with the best action that rollouts can find.

The worlds are split in two. One half selects a better action and the other half values it, and then they swap roles.
This avoids the upward bias that comes of selecting and valuing an action on the same sample.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Bounds, Estimate, Tally
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.search.rollouts import Rollouts, rollouts
from euchre_env.cards import JOKER, SUITS
from euchre_env.experiments.bidding_benchmark.auctions import PolicyBids, bid, dealt, places_taken
from euchre_env.rules.definition import Rules
from euchre_env.state.seats import seat_names
from euchre_env.state.situation import Situation
from euchre_env.util.types import Array, Progress

_DEALS_AT_ONCE = 256
_EXAMPLES = 3
# An action is selected only if it leads by this many standard errors. Actions that lead by luck are often worse than
# the policy's, and their negative gains would hide real losses.
_REQUIRED_LEAD = 1.0


class Kind(NamedTuple):
    """A kind of bidding mistake, by which losses are grouped: the seat, the round, and both actions in words."""

    seat: str
    round: int
    chose: str
    better: str

    def __str__(self) -> str:
        seat = self.seat if self.seat == "dealer" else f"{self.seat} seat"
        return f"{seat}, round {self.round}: {self.chose}, where {self.better} was better"


class SuspectDecision(NamedTuple):
    """A decision at which one half of the worlds preferred another action to the policy's."""

    deal: int
    half: int
    situation: Situation
    chose: str
    better: str
    selection_gain: float  # the better action's gain on the half that selected it, which is biased upwards
    gain: float  # its gain on the other half, which is unbiased

    @property
    def kind(self) -> Kind:
        """The kind of mistake that this decision is an example of."""
        seen = self.situation
        chose, better = (_in_words(seen, action) for action in (self.chose, self.better))
        turned_down = seen.upcard and sum(move.action == "pass" for move in seen.bids) >= seen.rules.seats
        seat = seat_names(seen.rules)[seen.position - 1]
        return Kind(seat, 2 if turned_down else 1, chose, "another one" if better == chose else better)

    def example(self) -> dict[str, Any]:
        """Return the position, both actions and the gain, as JSON values."""
        seen = self.situation
        return {
            "deal": self.deal,
            "hand": list(seen.hand),
            "upcard": seen.upcard,
            "trump": seen.trump,
            "history": [move.action for move in seen.bids],
            "chose": self.chose,
            "better": self.better,
            "gain": self.gain,
        }


@dataclass(frozen=True)
class Losses:
    """A policy's losses, in points per hand, over the first ``deals`` deals, each played from so many ``places``."""

    deals: int
    rules: Rules
    suspects: list[SuspectDecision]
    places: int

    @property
    def total(self) -> Estimate:
        """The points lost per hand over all decisions."""
        return self._lost(self.suspects)

    def by_seat(self) -> list[dict[str, Any]]:
        """Return a record of the points lost per hand for each seat and round that has a suspect decision."""
        places: dict[tuple[int, int, str], list[SuspectDecision]] = defaultdict(list)
        for kind, suspects in self._by_kind().items():
            places[kind.round, suspects[0].situation.position, kind.seat] += suspects
        return [
            {"seat": seat, "round": number, **self._figures(suspects)}
            for (number, _, seat), suspects in sorted(places.items())
        ]

    def costliest(self) -> list[dict[str, Any]]:
        """Return the kinds of decision whose cost is significantly above zero, costliest first, with examples."""
        kinds = [
            {"kind": str(kind), **kind._asdict(), **self._figures(suspects), "examples": _examples(suspects)}
            for kind, suspects in self._by_kind().items()
            if self._lost(suspects).low > 0
        ]
        return sorted(kinds, key=lambda kind: -kind["points_per_hand"])

    def to_dict(self) -> dict[str, Any]:
        """Return the total, the losses by seat and the costliest kinds, as JSON values."""
        return {
            "deals": self.deals,
            **self._figures(self.suspects),
            "by_seat": self.by_seat(),
            "costliest": self.costliest(),
        }

    def _by_kind(self) -> dict[Kind, list[SuspectDecision]]:
        kinds = defaultdict(list)
        for suspect in self.suspects:
            kinds[suspect.kind].append(suspect)
        return kinds

    def _lost(self, suspects: list[SuspectDecision]) -> Estimate:
        """Estimate the points per hand that these decisions lose."""
        by_deal = np.zeros(self.deals)
        for suspect in suspects:
            by_deal[suspect.deal] += suspect.gain / 2 / self.places  # average over halves and places
        # Only rollout noise makes a loss negative, so the sample gives the lower bound. A large loss may be too rare
        # to appear in the sample, so the upper bound is at least the most that a hand can score.
        largest = float(np.abs(by_deal).max())
        return Tally(by_deal).estimate(Bounds(-largest, max(largest, hand_bounds(self.rules).most)))

    def _figures(self, suspects: list[SuspectDecision]) -> dict[str, Any]:
        lost = self._lost(suspects)
        return {"points_per_hand": lost.mean, "ci95": list(lost.ci95)}


def find_losses(
    schedule: Schedule,
    policy: Agent,
    opponents: Agent,
    player: Agent,
    deals: int,
    worlds: int,
    progress: Progress,
    partner: Agent | None = None,
) -> Losses:
    """Roll out every option at each of the policy's decisions before the opening lead, on the first ``deals`` deals.

    In the rollouts the policy makes its own later bids, and ``player`` plays all the cards.
    """
    places, suspects = places_taken(schedule.rules, partner), list[SuspectDecision]()
    for first in range(0, deals, _DEALS_AT_ONCE):
        numbers = np.arange(first, min(first + _DEALS_AT_ONCE, deals))
        for decisions in bid(*dealt(schedule, numbers, partner), policy, opponents, partner):
            played = rollouts(
                decisions.view,
                policy,
                worlds,
                partner=partner,
                opponents=opponents,
                play=player,
                seed=schedule.seed,
                threads=schedule.threads,
            )
            suspects += _suspect_decisions(played, decisions, numbers[decisions.rows // places])
        progress((numbers[-1] + 1) / deals)
    return Losses(deals, schedule.rules, suspects, places)


def _suspect_decisions(played: Rollouts, decisions: PolicyBids, deals: Array) -> Iterator[SuspectDecision]:
    """Yield each decision at which a half of the worlds prefers another action, once for each such half."""
    view, names = decisions.view, decisions.view.action_names
    halves = [played.gains(decisions.actions, half=half) for half in (0, 1)]
    for half, (gains, errors) in enumerate(halves):
        clear = np.where(gains > _REQUIRED_LEAD * errors, gains, 0)
        for row in np.flatnonzero(clear.any(axis=1)).tolist():
            better = clear[row].argmax()
            selection_gain, gain = float(gains[row, better]), float(halves[1 - half].mean[row, better])
            chose = names[decisions.actions[row]]
            yield SuspectDecision(
                int(deals[row]), half, view.situation(row), chose, names[better], selection_gain, gain
            )


def _examples(suspects: list[SuspectDecision]) -> list[dict[str, Any]]:
    """Return the worst few decisions, ranked on one half of the worlds and valued on the other to avoid bias."""
    half = min(suspect.half for suspect in suspects)
    worst = sorted(
        (suspect for suspect in suspects if suspect.half == half), key=lambda suspect: -suspect.selection_gain
    )
    return [suspect.example() for suspect in worst[:_EXAMPLES]]


def _in_words(seen: Situation, action: str) -> str:
    if seen.phase == "name" and action in SUITS and seen.upcard and seen.upcard != JOKER:
        return "naming next" if SUITS.index(action) ^ 3 == SUITS.index(seen.suit(seen.upcard)) else "naming green"
    alone = "defending alone" if seen.phase == "defend" else "going alone"
    by_action = {"pass": "passing", "alone": alone, "partner": "keeping partner", "under": "going under"}
    by_phase = {
        "order": "picking up" if seen.seat == seen.dealer else "ordering up",
        "name": "naming a trump",
        "discard": "the discard",
        "auction": "a bid",
        "call-partner": "the suit called",
        "give": "a card given up",
    }
    return by_action.get(action) or by_phase[seen.phase]
