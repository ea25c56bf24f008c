"""Reviewing a match: the review of each game, and each player's totals over all the seats that they took."""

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
    """One player's totals over the games of a match."""

    id: str
    games: int
    wins: int  # only games played to a target count; a game of a fixed number of deals has no winner
    points: int  # the sum of the final scores of the player's side


@dataclass(frozen=True)
class MatchReview:
    """The review of a match, as `review` returns it for an EMN file.

    Attributes
    ----------
    record
        The match's record.
    games
        The review of each game, in order of ``gameIndex``.
    """

    record: MatchRecord = field(repr=False)
    games: tuple[Review, ...] = field(repr=False)

    @property
    def players(self) -> list[MatchTotals]:
        """Each player's totals, in the order in which the match lists the players."""
        return [self._totals(player) for player in self.record.metadata.players]

    def to_dict(self) -> dict[str, Any]:
        """Convert the review to JSON values, as ``euchre review --json`` prints it.

        Returns
        -------
        dict
            The totals as ``players``, and each game's review as ``games``.
        """
        return {
            "players": [player.to_dict() for player in self.players],
            "games": [
                {"game_index": game.game_index, "player_ids": game.players_override, **review.to_dict()}
                for game, review in zip(self.record.games_in_order, self.games, strict=True)
            ],
        }

    def annotated(self) -> MatchRecord:
        """Copy the match, with the mistakes and the outcome labels added to its games as annotations.

        Returns
        -------
        MatchRecord
            The copy. Other people's annotations are kept, and those of an earlier review are replaced.
        """
        record = self.record.model_copy(deep=True)
        for game, review in zip(record.games_in_order, self.games, strict=True):
            game.game_data.deals = review.annotated().deals
        return record

    def html(self) -> str:
        """Render the review as a web page.

        Returns
        -------
        str
            Self-contained HTML, which needs no other file.
        """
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
