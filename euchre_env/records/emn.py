"""The data model of an EMN (Euchre Match Notation) file. Older files are upgraded to version 1.3 as they are read."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from euchre_env.errors import EuchreError
from euchre_env.records.egn import Player, Record
from euchre_env.records.json_object import Count, JsonObject, Name, Text, Title, upgraded_version

MATCH_FILE_TYPE = "Euchre Match Notation"
MATCH_VERSION = "1.3"


class MatchPlayer(Player):
    """A player in a match, who must have an id for the games to refer to."""

    id: Name

    @property
    def shown_name(self) -> str:
        """The player's name, or the id if the name is blank."""
        return self.name.strip() or self.id


class Team(JsonObject):
    """A named team and its players' ids."""

    id: Name
    name: Name
    player_ids: list[Name] | None = None
    color: Name | None = None


class MatchFormat(JsonObject):
    """How the match is decided, as the file states it."""

    type: Name
    target: int | None = None
    parameters: dict[str, Any] | None = None


class RecordedResult(JsonObject):
    """The outcome of the match, as the file states it."""

    status: Name | None = None
    winner: list[str] | None = None
    scores: dict[str, Any] | None = None


class MatchMetadata(JsonObject):
    """A match's title, players, teams, format and result."""

    match_id: Name | None = None
    title: Title | None = None
    description: Text | None = None
    date: Any = None
    teams: list[Team] | None = None
    players: list[MatchPlayer]
    match_format: MatchFormat | None = None
    result: RecordedResult | None = None


class MatchGame(JsonObject):
    """One game of a match, and who sits where in it."""

    renamed: ClassVar[dict[str, str]] = {"players": "playersOverride"}

    game_index: Count
    players_override: Annotated[list[Name], Field(min_length=4, max_length=4)]  # ids, by seat
    game_data: Record

    @field_validator("game_data", mode="before")
    @classmethod
    def _with_players(cls, game: Any) -> Any:
        """Supply an empty ``players`` list, which EGN requires but a match's games may omit."""
        if isinstance(game, dict) and isinstance(game.get("metadata"), dict) and "players" not in game["metadata"]:
            return game | {"metadata": game["metadata"] | {"players": []}}
        return game


class MatchRecord(JsonObject):
    """The contents of an EMN file: the games of one match, whose players may change seats or sit out.

    Attributes
    ----------
    file_type
        Always ``"Euchre Match Notation"``.
    version
        The version of the schema: 1.3, unless the file's is later.
    metadata
        The title, players, teams, format and result.
    games
        The games in the file's order, each with its seating and its `Record`.
    """

    file_type: Literal["Euchre Match Notation"]
    version: Name
    metadata: MatchMetadata
    games: list[MatchGame]

    @field_validator("version")
    @classmethod
    def _newest(cls, version: str) -> str:
        return upgraded_version(version, MATCH_VERSION)

    @model_validator(mode="after")
    def _seats_hold_listed_players(self) -> Self:
        ids = [player.id for player in self.metadata.players]
        for repeated in _repeats(ids):
            raise EuchreError(f"metadata.players has two players with the id {repeated!r}")
        listed = set(ids)
        for index, game in enumerate(self.games):
            for repeated in _repeats(game.players_override):
                raise EuchreError(f"games[{index}] seats {repeated!r} twice")
            for unlisted in sorted(set(game.players_override) - listed):
                raise EuchreError(f"games[{index}] seats {unlisted!r}, who is not in metadata.players")
        return self

    @property
    def games_in_order(self) -> list[MatchGame]:
        """The games, sorted by ``gameIndex``."""
        return sorted(self.games, key=lambda game: game.game_index)

    @property
    def records(self) -> list[Record]:
        """A standalone `Record` for each of `games_in_order`, with the match's names for the players and teams."""
        names = {player.id: player.shown_name for player in self.metadata.players}
        records = []
        for game in self.games_in_order:
            record = game.game_data.model_copy(deep=True)
            record.metadata.players = [names[player] for player in game.players_override]
            teams = [self._team_name(game.players_override[side::2]) for side in (0, 1)]
            if all(teams) and teams[0] != teams[1]:
                record.metadata.team_names = teams
            records.append(record)
        return records

    def _team_name(self, partners: list[str]) -> str:
        teams = (team for team in self.metadata.teams or () if set(partners) <= set(team.player_ids or ()))
        return next((team.name for team in teams), "")


def _repeats(ids: Iterable[str]) -> list[str]:
    return [each for each, times in Counter(ids).items() if times > 1]
