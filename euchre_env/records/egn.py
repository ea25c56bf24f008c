"""The data model of an EGN (Euchre Game Notation) file. Older files are upgraded to version 1.6 as they are read."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    SerializerFunctionWrapHandler,
    StrictBool,
    Tag,
    field_validator,
    model_serializer,
    model_validator,
)

from euchre_env.cards import JOKER, parse_card
from euchre_env.errors import EuchreError
from euchre_env.records.json_object import Count, JsonObject, Name, Text, Title, upgraded_version

FILE_TYPE = "Euchre Game Notation"
VERSION = "1.6"
MAX_DEALS = 100
MOST_NOTES = 50  # the most annotations on one move
BENNY = "B"  # EGN's name for the joker
DISCARD_PLACE = 16  # the key in `callAnnotations` that holds the discard's annotations
SHORT_CALLS = {"p": "Pass", "o": "Order"}
CALLS = ("Pass", "Order", *SHORT_CALLS, "c", "d", "h", "s", "n", "x")

_CARD = re.compile(r"[789NTJQKAX][cdhsCDHStngx]|[RLB]")


def _card(text: str) -> str:
    """Keep a card that is spelled as the EGN specification allows, and convert our other spellings to that."""
    if _CARD.fullmatch(text):
        return text
    name = parse_card(text)
    return BENNY if name == JOKER else name


def _call(text: str) -> str:
    for call in CALLS:
        if call.lower() == text.lower():
            return call
    raise EuchreError(f"{text!r} is not a call: the calls are {', '.join(CALLS)}")


def _without_blanks(cards: Any) -> Any:
    return list(filter(None, cards)) if isinstance(cards, list) else cards


def _as_list(notes: Any) -> Any:
    return [notes] if isinstance(notes, str) else notes


def _refuse_packed(deal: Any) -> Any:
    if isinstance(deal, str):
        raise EuchreError("bit-packed deals are not supported: convert the file to plain JSON with egn-convert")
    return deal


Seat = Annotated[int, Field(ge=0, le=9)]
Score = Annotated[list[int], Field(max_length=2)]
Card = Annotated[str, Field(max_length=8), AfterValidator(_card)]
Cards = Annotated[list[Card], Field(max_length=10)]
Hand = Annotated[Cards, BeforeValidator(_without_blanks)]
Annotations = dict[
    Annotated[str, Field(pattern=r"^[0-9]+$")],
    Annotated[list[Text], Field(max_length=MOST_NOTES), BeforeValidator(_as_list)],
]


class Ruleset(BaseModel):
    """A record's ``ruleset``: the house rules, by EGN's names. Only the keys that were given are written back."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    std: StrictBool = True
    min_rank: int = 9
    winning_score: Count = 10
    num_deals: Count = 0
    canadian: StrictBool = False
    loner_lead: Literal["LEFT_OF_DEALER", "LEFT_OF_LONER"] = "LEFT_OF_DEALER"
    loner_march_score: int = 4
    loner_euchred_score: int = 2
    defend_alone: StrictBool = False
    joker: StrictBool = False
    allow_no_trump: StrictBool = False
    num_players: int = 4
    farmers: StrictBool = False
    partners_best: StrictBool = False
    go_under: StrictBool = False
    fast_break: StrictBool = False
    four_trick_tokens: StrictBool = False

    @model_validator(mode="before")
    @classmethod
    def _one_way_to_end(cls, entries: Any) -> Any:
        if not isinstance(entries, dict):
            return entries
        rules = dict(entries)
        if "max_deals" in rules and "num_deals" not in rules:
            rules["num_deals"] = rules.pop("max_deals")
        if rules.get("num_deals") and rules.get("winning_score"):
            raise EuchreError("winning_score together with num_deals is not supported: give one")
        if not rules.get("num_deals") and rules.get("winning_score") == 0:
            raise EuchreError("winning_score is 0, so num_deals must say when the game ends")
        rules.pop("winning_score" if rules.get("num_deals") else "num_deals", None)  # the schema allows only one
        return rules

    @model_serializer(mode="wrap")
    def _as_given(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in handler(self).items() if key in self.model_fields_set}


class PlayerId(JsonObject):
    """A player's id in some outside system."""

    id: Name
    source: Name


class Player(JsonObject):
    """A player given as an object instead of a bare name."""

    id: Name | None = None
    name: Name
    player_ids: Annotated[list[PlayerId], Field(max_length=10)] | None = None


Seated = Annotated[
    Annotated[Name, Tag("")] | Annotated[Player, Tag(" ")],  # error paths omit blank tags
    Discriminator(lambda player: "" if isinstance(player, str) else " "),
]


class Metadata(JsonObject):
    """A game's title, players, scores and rules."""

    renamed: ClassVar[dict[str, str]] = {"matchId": "gameId"}

    game_id: Name | None = None
    title: Title | None = None
    description: Text | None = None
    date: Any = None  # not validated, since nothing reads it
    players: Annotated[list[Seated], Field(max_length=10)]
    team_names: Annotated[list[Name], Field(max_length=2)] | None = None
    initial_score: Score
    final_score: Score | None = None
    ruleset: Ruleset | None = None


class Exchange(JsonObject):
    """Cards passed between seats. A record with any can be read and written, but not replayed."""

    sender: Seat | None = None
    receiver: Seat
    cards: Cards


class Bidding(JsonObject):
    """The bidding phase of a deal: the calls in order, who went alone, and the discard."""

    renamed: ClassVar[dict[str, str]] = {"callsAnnotations": "callAnnotations"}

    phase_number: int | None = None
    type: Literal["EUCHRE_BIDDING"] = "EUCHRE_BIDDING"
    calls: Annotated[list[Annotated[Name, AfterValidator(_call)]], Field(max_length=16)]
    is_alone: StrictBool | None = None
    alone_defender: int | None = None
    discard: Card | None = None
    card_exchanges: Annotated[list[Exchange], Field(max_length=4)] | None = None
    call_annotations: Annotations | None = None

    @classmethod
    def _can_drop(cls, name: str, value: Any) -> bool:
        return name == "discard" and value == ""


class Play(JsonObject):
    """The card-play phase of a deal: each trick's cards in the order played."""

    renamed: ClassVar[dict[str, str]] = {"tricksAnnotations": "playAnnotations"}

    phase_number: int | None = None
    type: Literal["TRICK_PLAY"] = "TRICK_PLAY"
    tricks: Annotated[list[Cards], Field(max_length=10)]
    is_alone: StrictBool | None = None
    play_annotations: Annotations | None = None

    @classmethod
    def _can_drop(cls, name: str, value: Any) -> bool:
        return name in ("initialLead", "initial_lead")  # retired in version 1.2: the rules say who leads


Phase = Annotated[Bidding | Play, Field(discriminator="type")]


class AlternativeLine(JsonObject):
    """A variation that branches from the moves that were really made."""

    branch_index: Count
    phases: Annotated[list[Phase], Field(min_length=1, fail_fast=True)]


class InitialState(JsonObject):
    """A deal's dealer and upcard, and the hands as far as they are known."""

    dealer: Seat
    up_card: Card
    player_cards: Annotated[list[Hand], Field(max_length=10)] | None = None

    @classmethod
    def _can_drop(cls, name: str, value: Any) -> bool:
        return name == "kitty" and not _without_blanks(value)  # retired in version 1.2


class RecordedDeal(JsonObject):
    """One deal as the file gives it."""

    deal_number: Count
    initial_state: InitialState
    phases: Annotated[list[Phase], Field(max_length=2)]
    alternative_lines: Annotated[list[AlternativeLine], Field(max_length=50)] | None = None

    @model_validator(mode="after")
    def _one_phase_of_each_type(self) -> Self:
        if len({phase.type for phase in self.phases}) < len(self.phases):
            raise EuchreError(f"both phases are {self.phases[0].type}")
        return self

    @property
    def bidding(self) -> Bidding | None:
        """The bidding phase, if the deal has one."""
        return next((phase for phase in self.phases if isinstance(phase, Bidding)), None)

    @property
    def play(self) -> Play | None:
        """The card-play phase, if the deal has one."""
        return next((phase for phase in self.phases if isinstance(phase, Play)), None)


class Record(JsonObject):
    """The contents of an EGN file: one game, or part of one. `read` and `record_of` build it.

    Attributes
    ----------
    file_type
        Always ``"Euchre Game Notation"``.
    version
        The version of the schema: 1.6, unless the file's is later.
    metadata
        The title, players, scores and rules.
    deals
        Up to 100 deals, each with its initial state, calls and tricks.
    """

    file_type: Literal["Euchre Game Notation"]
    version: Name
    metadata: Metadata
    deals: Annotated[list[Annotated[RecordedDeal, BeforeValidator(_refuse_packed)]], Field(max_length=MAX_DEALS)]

    @field_validator("version")
    @classmethod
    def _newest(cls, version: str) -> str:
        return upgraded_version(version, VERSION)

    @property
    def names(self) -> tuple[str, ...]:
        """The four players' names by seat, with ``"Seat N"`` for a missing one."""
        given = [player if isinstance(player, str) else player.name for player in self.metadata.players]
        return tuple(name.strip() or f"Seat {seat}" for seat, name in enumerate([*given, "", "", "", ""][:4]))

    @property
    def sides(self) -> tuple[str, ...]:
        """The names of the two partnerships: their team names, or else their players' names joined by ``&``."""
        names, teams = self.names, [*(self.metadata.team_names or ()), "", ""]
        return tuple(teams[side].strip() or f"{names[side]} & {names[side + 2]}" for side in (0, 1))
