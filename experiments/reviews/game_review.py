"""`Review`: every bid and card of one game, valued from what its player could know."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.agents.match_equity.table import Equity, why_no_equity
from euchre_env.agents.specs import AgentLike, load
from euchre_env.engine.table import TABLE
from euchre_env.experiments.common.default_agent import Adviser, adviser_for
from euchre_env.experiments.reviews.appraisals import DEFAULT_WORLDS, GRADES, Appraisal, Value, appraise
from euchre_env.experiments.reviews.arkansas_loner import is_arkansas
from euchre_env.records import Decision, Record, Replay, ReplayedDeal
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Progress

SEARCH_WORLDS = 32
SEARCH = "ismcts:iterations=50"  # it has hundreds of thousands of moves to make


@dataclass(frozen=True)
class ReviewedMove:
    decision: Decision
    appraisal: Appraisal | None

    @property
    def status(self) -> str:
        """``valued``; ``forced``; or ``unknown``, where the record does not show the player's cards or discard."""
        if self.appraisal:
            return "valued"
        return "unknown" if self.decision.view is None or self.decision.action is None else "forced"

    @property
    def grade(self) -> str | None:
        return self.appraisal.grade if self.appraisal else None

    def to_dict(self) -> dict[str, Any]:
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
    deal: ReplayedDeal
    moves: tuple[ReviewedMove, ...]

    @property
    def mistakes(self) -> list[ReviewedMove]:
        return [move for move in self.moves if move.grade]

    @property
    def call(self) -> Decision | None:
        """The move that made trump."""
        bids = (move for move in self.deal.decisions if move.phase in ("order", "name"))
        return next((bid for bid in bids if bid.action != "pass"), None)

    @property
    def alone(self) -> bool:
        return any(move.phase == move.action == "alone" for move in self.deal.decisions)

    @property
    def tricks(self) -> list[int] | None:
        """By side, once the deal is finished."""
        result = self.deal.result
        return None if result is None else [int(result.tricks[0, side::2].sum()) for side in (0, 1)]

    @property
    def labels(self) -> list[str]:
        """The deal's own, and the Arkansas loner."""
        arkansas = any(
            is_arkansas(move.appraisal, self.deal.score, move.decision.seat)
            for move in self.moves
            if move.appraisal and move.decision.phase == move.decision.action == "alone"
        )
        return self.deal.labels + ["arkansas_loner"] * arkansas

    def to_dict(self) -> dict[str, Any]:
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
    name: str
    valued: int
    unknown: int
    grades: dict[str, int]
    cost: Value  # of the marked moves

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"cost": self.cost._asdict()}


@dataclass(frozen=True)
class Review:
    """From `review`. ``experiments/reviews/reports.py`` makes an annotated record and a page of it."""

    replay: Replay = field(repr=False)
    deals: tuple[ReviewedDeal, ...] = field(repr=False)
    agent: Agent = field(repr=False)
    equity: Equity | None = field(repr=False)
    worlds: int
    notes: tuple[str, ...]

    @property
    def final_score(self) -> tuple[int, ...]:
        """After the last finished deal: seats 0 and 2, then seats 1 and 3."""
        return self.replay.final_score

    @property
    def judged_by(self) -> str:
        """``money``, ``win_probability`` or ``points``."""
        return self.equity.objective.unit if self.equity else "points"

    @property
    def names(self) -> tuple[str, ...]:
        return self.replay.record.names

    @property
    def sides(self) -> tuple[str, ...]:
        return self.replay.record.sides

    @property
    def players(self) -> list[PlayerTotals]:
        return [self._totals(seat) for seat in range(len(self.names))]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as ``euchre review --json`` prints it."""
        return {
            "final_score": list(self.final_score),
            "sides": list(self.sides),
            "deals": [deal.to_dict() for deal in self.deals],
            "players": [player.to_dict() for player in self.players],
            "notes": list(self.notes),
            "judged_by": self.judged_by,
            "agent": self.agent.describe(),
            "worlds": self.worlds,
            **provenance(self.replay.rules, self.agent.seed),
        }

    def annotated(self) -> Record:
        """The record, with the mistakes and the outcome names among its annotations."""
        from euchre_env.experiments.reviews.reports import annotated  # it imports this module

        return annotated(self)

    def html(self) -> str:
        """A page that needs no other file."""
        from euchre_env.experiments.reviews.reports import page

        return page("review.html", review=self)

    def _totals(self, seat: int) -> PlayerTotals:
        moves = [move for deal in self.deals for move in deal.moves if move.decision.seat == seat]
        costs = [move.appraisal.cost for move in moves if move.appraisal and move.grade]
        return PlayerTotals(
            name=self.names[seat],
            valued=sum(move.status == "valued" for move in moves),
            unknown=sum(move.status == "unknown" for move in moves),
            grades={grade: sum(move.grade == grade for move in moves) for grade in GRADES},
            cost=Value.total([Value.zero(self.equity), *costs]),
        )


def review_game(
    replayed: Replay,
    agent: AgentLike | None,
    worlds: int | None,
    seed: int,
    threads: int | None,
    progress: Progress | None,
) -> Review:
    """Value each choice of one game. The options are those of `review`."""
    # In a game of so many deals every point counts alike, as near enough at the start of a game to 10.
    by_deal = replayed.rules.deals is not None
    played_as = replayed.rules.replace(deals=None, target=Rules().target) if by_deal else replayed.rules
    adviser = adviser_for(played_as, seed, threads, agent, SEARCH)
    worlds = worlds or (SEARCH_WORLDS if adviser.is_search else DEFAULT_WORLDS)

    choices = [move for deal in replayed.deals for move in deal.decisions if _was_a_choice(move)]
    equity, found = None, {}
    if choices:
        if not why_no_equity(replayed.rules):
            equity = equity_of(load("heuristic" if adviser.is_search else adviser.agent, played_as, seed, threads))
        view = _joined(played_as, choices)
        if by_deal:
            view.tables["score"] = 0
        taken = np.array([view.action_names.index(move.action) for move in choices])
        appraisals = appraise(view, taken, adviser.agent, equity, worlds, progress)
        found = dict(zip(map(id, choices), appraisals, strict=True))
    deals = tuple(
        ReviewedDeal(deal, tuple(ReviewedMove(move, found.get(id(move))) for move in deal.decisions))
        for deal in replayed.deals
    )
    return Review(replayed, deals, adviser.agent, equity, worlds, _notes(replayed, adviser, deals))


def _was_a_choice(move: Decision) -> bool:
    return move.view is not None and move.action is not None and int(move.view.tables["legal"][0]).bit_count() > 1


def _joined(rules: Rules, choices: Sequence[Decision]) -> View:
    tables = np.concatenate([move.view.tables for move in choices if move.view is not None], dtype=TABLE)
    return View(rules, tables, np.array([move.seat for move in choices], np.int64), revealed=False)


def _notes(replayed: Replay, adviser: Adviser, deals: Sequence[ReviewedDeal]) -> tuple[str, ...]:
    notes = [adviser.note] if adviser.note else []
    if unknown := sum(move.status == "unknown" for deal in deals for move in deal.moves):
        moves = f"{unknown} decision{'s' * (unknown > 1)}"
        notes.append(f"{moves} cannot be valued: the record does not show that player's cards or discard")
    for deal in replayed.deals[:-1]:
        if deal.result is None:
            notes.append(f"deal {deal.number} is unfinished and scores nothing, so the later scores may be too low")
    claimed = replayed.record.metadata.final_score
    if claimed and tuple(claimed) != replayed.final_score:
        notes.append(f"the record's finalScore is {claimed}, but its deals add up to {list(replayed.final_score)}")
    if foreign := replayed.record.foreign_fields:
        notes.append(
            f"fields that EGN does not define were not used, and are kept in a copy: {', '.join(foreign[:20])}"
        )
    return tuple(notes)
