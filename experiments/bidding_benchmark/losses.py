"""Where a policy loses points: each of its decisions against the best action that rollouts can find."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.duplicate import Schedule
from euchre_env.agents.evaluation.intervals import Bounds, Estimate, Tally
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.search.rollouts import Rollouts, rollouts
from euchre_env.cards import JOKER, SUITS
from euchre_env.experiments.bidding_benchmark.auctions import PolicyBids, bid, dealt
from euchre_env.rules.definition import Rules
from euchre_env.state.seats import seat_names
from euchre_env.state.situation import Situation
from euchre_env.util.types import Array, Progress

_DEALS_AT_ONCE = 256
_EXAMPLES = 3
_DOUBT = 1.0  # standard errors by which an action must lead to be preferred; chasing noise would hide real losses


class Kind(NamedTuple):
    seat: str
    round: int
    chose: str
    better: str

    def __str__(self) -> str:
        seat = self.seat if self.seat == "dealer" else f"{self.seat} seat"
        return f"{seat}, round {self.round}: {self.chose}, where {self.better} was better"


class Doubt(NamedTuple):
    """A decision at which one half of the worlds preferred another action."""

    deal: int
    half: int
    situation: Situation
    chose: str
    better: str
    promised: float  # its gain on that half
    gain: float  # on the other half, which had no say in the choice

    @property
    def kind(self) -> Kind:
        seen = self.situation
        chose, better = (_in_words(seen, action) for action in (self.chose, self.better))
        turned_down = seen.upcard and sum(move.action == "pass" for move in seen.bids) >= seen.rules.seats
        seat = seat_names(seen.rules)[seen.position - 1]
        return Kind(seat, 2 if turned_down else 1, chose, "another one" if better == chose else better)

    def example(self) -> dict[str, Any]:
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
    """Points a hand, over the first ``deals`` deals."""

    deals: int
    rules: Rules
    doubts: list[Doubt]

    @property
    def total(self) -> Estimate:
        return self._lost(self.doubts)

    def by_seat(self) -> list[dict[str, Any]]:
        places: dict[tuple[int, int, str], list[Doubt]] = defaultdict(list)
        for kind, doubts in self._by_kind().items():
            places[kind.round, doubts[0].situation.position, kind.seat] += doubts
        return [
            {"seat": seat, "round": number, **self._figures(doubts)}
            for (number, _, seat), doubts in sorted(places.items())
        ]

    def costliest(self) -> list[dict[str, Any]]:
        """The kinds of decision whose cost is clear of the noise, the dearest first."""
        kinds = [
            {"kind": str(kind), **kind._asdict(), **self._figures(doubts), "examples": _examples(doubts)}
            for kind, doubts in self._by_kind().items()
            if self._lost(doubts).low > 0
        ]
        return sorted(kinds, key=lambda kind: -kind["points_per_hand"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "deals": self.deals,
            **self._figures(self.doubts),
            "by_seat": self.by_seat(),
            "costliest": self.costliest(),
        }

    def _by_kind(self) -> dict[Kind, list[Doubt]]:
        kinds = defaultdict(list)
        for doubt in self.doubts:
            kinds[doubt.kind].append(doubt)
        return kinds

    def _lost(self, doubts: list[Doubt]) -> Estimate:
        by_deal = np.zeros(self.deals)
        for doubt in doubts:
            by_deal[doubt.deal] += doubt.gain / 2 / self.rules.sides  # each half of the worlds counts for half
        # A loss is negative only through the rollouts' noise, whose size the sample shows. A large one may be rare.
        largest = float(np.abs(by_deal).max())
        return Tally(by_deal).estimate(Bounds(-largest, max(largest, hand_bounds(self.rules).most)))

    def _figures(self, doubts: list[Doubt]) -> dict[str, Any]:
        lost = self._lost(doubts)
        return {"points_per_hand": lost.mean, "ci95": list(lost.ci95)}


def find_losses(
    schedule: Schedule, policy: Agent, opponents: Agent, player: Agent, deals: int, worlds: int, progress: Progress
) -> Losses:
    """Roll out every option at each of the policy's decisions before the opening lead; it bids on as itself."""
    sides, doubts = schedule.rules.sides, list[Doubt]()
    for first in range(0, deals, _DEALS_AT_ONCE):
        numbers = np.arange(first, min(first + _DEALS_AT_ONCE, deals))
        for decisions in bid(*dealt(schedule, numbers), policy, opponents):
            played = rollouts(
                decisions.view,
                policy,
                worlds,
                opponents=opponents,
                play=player,
                seed=schedule.seed,
                threads=schedule.threads,
            )
            doubts += _doubts(played, decisions, numbers[decisions.rows // sides])
        progress((numbers[-1] + 1) / deals)
    return Losses(deals, schedule.rules, doubts)


def _doubts(played: Rollouts, decisions: PolicyBids, deals: Array) -> Iterator[Doubt]:
    view, names = decisions.view, decisions.view.action_names
    halves = [played.gains(decisions.actions, half=half) for half in (0, 1)]
    for half, (gains, errors) in enumerate(halves):
        clear = np.where(gains > _DOUBT * errors, gains, 0)
        for row in np.flatnonzero(clear.any(axis=1)).tolist():
            better = clear[row].argmax()
            promised, gain = float(gains[row, better]), float(halves[1 - half].mean[row, better])
            chose = names[decisions.actions[row]]
            yield Doubt(int(deals[row]), half, view.situation(row), chose, names[better], promised, gain)


def _examples(doubts: list[Doubt]) -> list[dict[str, Any]]:
    """Picked by one half's figures and shown with the other's, so that they too are not flattered."""
    half = min(doubt.half for doubt in doubts)
    worst = sorted((doubt for doubt in doubts if doubt.half == half), key=lambda doubt: -doubt.promised)
    return [doubt.example() for doubt in worst[:_EXAMPLES]]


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
