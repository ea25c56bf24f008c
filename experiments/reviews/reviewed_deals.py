"""The parts of a `Review`: each move with its appraisal, each deal with its moves, and each player's totals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from euchre_env.experiments.reviews.appraisals import Appraisal, Value
from euchre_env.experiments.reviews.arkansas_loner import is_arkansas
from euchre_env.records import Decision, ReplayedDeal


@dataclass(frozen=True)
class ReviewedMove:
    """A recorded move and its appraisal, which is None if the move was forced or could not be valued."""

    decision: Decision
    appraisal: Appraisal | None

    @property
    def status(self) -> str:
        """Whether the move was appraised, and if not, why.

        It is ``valued`` if it was appraised, ``forced`` if it was the only legal move, and ``unknown`` if the record
        does not show the player's cards or discard.
        """
        if self.appraisal:
            return "valued"
        return "unknown" if self.decision.view is None or self.decision.action is None else "forced"

    @property
    def grade(self) -> str | None:
        """``blunder``, ``mistake`` or ``dubious``, or None if the move was not found to be an error."""
        return self.appraisal.grade if self.appraisal else None

    def to_dict(self) -> dict[str, Any]:
        """Return the move, and its appraisal if it has one, as JSON values."""
        move, found = self.decision, self.appraisal
        facts = {"seat": move.seat, "phase": move.phase, "trick": move.trick, "action": move.action}
        facts |= {"status": self.status, "grade": self.grade}
        if found is None:
            return facts
        return facts | {
            "best": found.best,
            "cost": found.cost._asdict(),
            "cost_ci95": found.interval and list(found.interval.ci95),
            "standard_error": {
                key: None if error == np.inf else error for key, error in found.standard_error._asdict().items()
            },
            "worlds": found.worlds,
            "options": [{"action": action, **value._asdict()} for action, value in found.options.items()],
        }


@dataclass(frozen=True)
class ReviewedDeal:
    """A replayed deal and its reviewed moves."""

    deal: ReplayedDeal
    moves: tuple[ReviewedMove, ...]

    @property
    def mistakes(self) -> list[ReviewedMove]:
        """The moves that have a grade."""
        return [move for move in self.moves if move.grade]

    @property
    def call(self) -> Decision | None:
        """The move that made trump, or None if nobody did."""
        bids = (move for move in self.deal.decisions if move.phase in ("order", "name"))
        return next((bid for bid in bids if bid.action != "pass"), None)

    @property
    def alone(self) -> bool:
        """Whether the maker went alone."""
        return any(move.phase == move.action == "alone" for move in self.deal.decisions)

    @property
    def tricks(self) -> list[int] | None:
        """The tricks that each side took, or None if the deal is unfinished."""
        result = self.deal.result
        return None if result is None else [int(result.tricks[0, side::2].sum()) for side in (0, 1)]

    @property
    def labels(self) -> list[str]:
        """The deal's outcome labels, with ``arkansas_loner`` if a side that was not behind erred in going alone."""
        arkansas = any(
            is_arkansas(move.appraisal, self.deal.score, move.decision.seat)
            for move in self.moves
            if move.appraisal and move.decision.phase == move.decision.action == "alone"
        )
        return self.deal.labels + ["arkansas_loner"] * arkansas

    def to_dict(self) -> dict[str, Any]:
        """Return the deal, its result and its moves as JSON values."""
        deal, call = self.deal, self.call
        return {
            "deal": deal.number,
            "dealer": deal.dealer,
            "upcard": deal.upcard,
            "score": list(deal.score),
            "hands": [list(hand) for hand in deal.hands],
            "maker": call.seat if call else None,
            "trump": call.action if call else None,
            "alone": self.alone,
            "finished": deal.result is not None,
            "tricks": self.tricks,
            "points": list(deal.points),
            "labels": self.labels,
            "moves": [move.to_dict() for move in self.moves],
        }


@dataclass(frozen=True)
class PlayerTotals:
    """One player's numbers of valued, unknown and graded moves."""

    name: str
    valued: int
    unknown: int
    grades: dict[str, int]
    cost: Value  # what the graded moves lost in all, against the best moves, in each of `Value`'s measures

    def to_dict(self) -> dict[str, Any]:
        """Return the totals as JSON values."""
        return vars(self) | {"cost": self.cost._asdict()}
