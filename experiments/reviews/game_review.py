"""Reviewing one game: every bid and card is valued from what its player could know."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.lineups import Lineup, agents_described, lineup
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.agents.match_equity.table import Equity, why_no_equity
from euchre_env.agents.specs import AgentLike, load
from euchre_env.experiments.common.adviser import Adviser, adviser_for, require_fair
from euchre_env.experiments.reviews.appraisals import DEFAULT_WORLDS, GRADES, Value, appraise
from euchre_env.experiments.reviews.reports import annotated, page
from euchre_env.experiments.reviews.reviewed_deals import PlayerTotals, ReviewedDeal, ReviewedMove
from euchre_env.records import Decision, Record, Replay
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Progress

# The fallback where `champion` cannot play. It must be cheap, as a review asks it for hundreds of thousands of moves.
SEARCH_WORLDS = 32
SEARCH = "ismcts:iterations=50"


class Seated(NamedTuple):
    """The agents that were asked for, and the seat whose partner and opponents they are, or None if he sat out."""

    agent: AgentLike | None
    partner: AgentLike | None
    opponents: AgentLike | None
    seat: int | None

    def around(self, own: Agent) -> Agent:
        """Return an agent for the whole table, with ``own`` in the seat."""
        return own if self.seat is None else lineup(own, self.partner, self.opponents, self.seat)


@dataclass(frozen=True)
class Review:
    """The review of one game, as `review` returns it.

    Attributes
    ----------
    replay
        The replayed record.
    deals
        Each deal, with the appraisal of each of its moves.
    agent
        The agent that played out the alternatives, which is a line-up of several if the seats differed.
    equity
        The equity table that valued the scores, or None if moves were judged by points.
    worlds
        The number of worlds in the first look at each move.
    notes
        Warnings for the reader, such as that some decisions could not be valued.
    """

    replay: Replay = field(repr=False)
    deals: tuple[ReviewedDeal, ...] = field(repr=False)
    agent: Agent = field(repr=False)
    equity: Equity | None = field(repr=False)
    worlds: int
    notes: tuple[str, ...]

    @property
    def final_score(self) -> tuple[int, ...]:
        """The score after the last finished deal: seats 0 and 2, then seats 1 and 3."""
        return self.replay.final_score

    @property
    def judged_by(self) -> str:
        """The measure that moves are ranked and graded by: ``money``, ``win_probability`` or ``points``."""
        return self.equity.objective.unit if self.equity else "points"

    @property
    def names(self) -> tuple[str, ...]:
        """The players' names, by seat."""
        return self.replay.record.names

    @property
    def shown_names(self) -> list[str]:
        """The players' `names` as a review shows them: one that several players have is followed by the seat."""
        names = self.names
        return [f"{name} (seat {seat})" if names.count(name) > 1 else name for seat, name in enumerate(names)]

    @property
    def sides(self) -> tuple[str, ...]:
        """The names of the two sides."""
        return self.replay.record.sides

    @property
    def seated(self) -> list[Agent]:
        """The agent that stood for each player, by seat."""
        table = self.agent
        return [table.in_seat(seat) if isinstance(table, Lineup) else table for seat in range(len(self.names))]

    @property
    def valued_by(self) -> str:
        """Who played out the alternatives, in words."""
        if not isinstance(self.agent, Lineup):
            return self.agent.label
        players: dict[Agent, list[str]] = {}
        for agent, name in zip(self.seated, self.shown_names, strict=True):
            players.setdefault(agent, []).append(name)
        return ", ".join(f"{agent.label} for {' and '.join(names)}" for agent, names in players.items())

    @property
    def players(self) -> list[PlayerTotals]:
        """Each player's count of marked moves and their cost, by seat."""
        return [self._totals(seat) for seat in range(len(self.names))]

    def to_dict(self) -> dict[str, Any]:
        """Convert the review to JSON values, as ``euchre review --json`` prints it.

        Returns
        -------
        dict
            The final score, every deal and move, the players' totals, the notes, who sat where and the provenance.
        """
        return {
            "final_score": list(self.final_score),
            "sides": list(self.sides),
            "deals": [deal.to_dict() for deal in self.deals],
            "players": [player.to_dict() for player in self.players],
            "notes": list(self.notes),
            "judged_by": self.judged_by,
            **agents_described(self.agent),
            "seats": [agent.label for agent in self.seated],
            "worlds": self.worlds,
            **provenance(self.replay.rules, self.agent.seed),
        }

    def annotated(self) -> Record:
        """Copy the record, with the mistakes and the outcome labels added as annotations.

        Returns
        -------
        Record
            The copy. Other people's annotations are kept, and those of an earlier review are replaced.
        """
        return annotated(self.replay.record, self.deals)

    def html(self) -> str:
        """Render the review as a web page.

        Returns
        -------
        str
            Self-contained HTML, which needs no other file.
        """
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
    seated: Seated,
    worlds: int | None,
    seed: int,
    threads: int | None,
    progress: Progress | None,
) -> Review:
    """Value each choice in one game. The other arguments are those of `review`."""
    # In a game of a fixed number of deals every point is worth the same. That is nearly true at the start of a game
    # to 10, so the agent is shown such a game at 0-0.
    by_deal = replayed.rules.deals is not None
    played_as = replayed.rules.replace(deals=None, target=Rules().target) if by_deal else replayed.rules
    adviser = adviser_for(played_as, seed, threads, seated.agent, SEARCH)
    table = seated.around(adviser.agent)
    for agent in table.parts if isinstance(table, Lineup) else ():
        require_fair(agent)
    worlds = worlds or (SEARCH_WORLDS if adviser.is_search else DEFAULT_WORLDS)

    choices = [move for deal in replayed.deals for move in deal.decisions if _was_a_choice(move)]
    equity, found = None, {}
    if choices:
        if not why_no_equity(replayed.rules):
            equity = equity_of(
                seated.around(load("heuristic", played_as, seed, threads)) if adviser.is_search else table
            )
        view = View.concatenate([move.view for move in choices if move.view is not None])
        if by_deal:
            view = view.replace(rules=played_as, score=[0, 0])
        taken = np.array([view.action_names.index(move.action) for move in choices])
        appraisals = appraise(view, taken, table, equity, worlds, progress)
        found = dict(zip(map(id, choices), appraisals, strict=True))
    deals = tuple(
        ReviewedDeal(deal, tuple(ReviewedMove(move, found.get(id(move))) for move in deal.decisions))
        for deal in replayed.deals
    )
    return Review(replayed, deals, table, equity, worlds, _notes(replayed, adviser, seated, deals))


def _was_a_choice(move: Decision) -> bool:
    return move.view is not None and move.action is not None and int(move.view.choices[0]) > 1


def _notes(replayed: Replay, adviser: Adviser, seated: Seated, deals: Sequence[ReviewedDeal]) -> tuple[str, ...]:
    notes = [adviser.note] if adviser.note else []
    if seated.seat is None and (seated.partner is not None or seated.opponents is not None):
        notes.append(f"the player whose table was given sat this game out, so {adviser.agent.label} has every seat")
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
