"""`MatchReview`: the reviews of a match's games, with each player's totals wherever he sat."""

from dataclasses import dataclass, field
from typing import Any

from euchre_env.experiments.reviews.appraisals import GRADES, Value
from euchre_env.experiments.reviews.game_review import Review
from euchre_env.experiments.reviews.reports import page
from euchre_env.experiments.reviews.reviewed_deals import PlayerTotals
from euchre_env.records import MatchRecord
from euchre_env.records.emn import MatchPlayer


@dataclass(frozen=True)
class MatchTotals(PlayerTotals):
    id: str
    games: int
    wins: int  # of games to a target; one of so many deals has no winner
    points: int  # his side's final scores


@dataclass(frozen=True)
class MatchReview:
    """From `review`, for an EMN file."""

    record: MatchRecord = field(repr=False)
    games: tuple[Review, ...] = field(repr=False)  # by gameIndex

    @property
    def players(self) -> list[MatchTotals]:
        """In the order in which the match lists them."""
        return [self._totals(player) for player in self.record.metadata.players]

    def to_dict(self) -> dict[str, Any]:
        """Everything, as ``euchre review --json`` prints it."""
        return {
            "players": [player.to_dict() for player in self.players],
            "games": [
                {"game_index": game.game_index, "player_ids": game.players_override, **review.to_dict()}
                for game, review in zip(self.record.games_in_order, self.games, strict=True)
            ],
        }

    def annotated(self) -> MatchRecord:
        """The match, with the mistakes and the outcome names among its games' annotations."""
        record = self.record.model_copy(deep=True)
        for game, review in zip(record.games_in_order, self.games, strict=True):
            game.game_data.deals = review.annotated().deals
        return record

    def html(self) -> str:
        """A page that needs no other file."""
        return page("match_review.html", match=self)

    def _totals(self, player: MatchPlayer) -> MatchTotals:
        seated = [
            (review, game.players_override.index(player.id))
            for game, review in zip(self.record.games_in_order, self.games, strict=True)
            if player.id in game.players_override
        ]
        by_game = [review.players[seat] for review, seat in seated]
        nothing = Value.zero(self.games[0].equity if self.games else None)
        costs = [each.cost for each in by_game if each.valued] or [nothing]
        return MatchTotals(
            name=player.shown_name,
            valued=sum(each.valued for each in by_game),
            unknown=sum(each.unknown for each in by_game),
            grades={grade: sum(each.grades[grade] for each in by_game) for grade in GRADES},
            cost=Value.total(costs),
            id=player.id,
            games=len(seated),
            wins=sum(review.replay.winner == seat % 2 for review, seat in seated),
            points=sum(review.final_score[seat % 2] for review, seat in seated),
        )
