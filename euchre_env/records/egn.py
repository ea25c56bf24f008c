"""`Record`: the contents of an EGN file. Whatever is read is brought up to version 1.6 of the schema."""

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
from euchre_env.records.json_object import Count, Name, Part, Text, Title, upgraded_version

FILE_TYPE = "Euchre Game Notation"
VERSION = "1.6"
MAX_DEALS = 100
MOST_NOTES = 50  # on one move
BENNY = "B"
DISCARD_PLACE = 16  # the key of the discard's notes among those of the calls
SHORT_CALLS = {"p": "Pass", "o": "Order"}
CALLS = ("Pass", "Order", *SHORT_CALLS, "c", "d", "h", "s", "n", "x")

_CARD = re.compile(r"[789NTJQKAX][cdhsCDHStngx]|[RLB]")


def _card(text: str) -> str:
    """The specification's spellings are kept as they are, and our own become one of them."""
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


def _listed(notes: Any) -> Any:
    return [notes] if isinstance(notes, str) else notes


def _unpacked(deal: Any) -> Any:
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
    Annotated[list[Text], Field(max_length=MOST_NOTES), BeforeValidator(_listed)],
]


class Ruleset(BaseModel):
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
        rules.pop("winning_score" if rules.get("num_deals") else "num_deals", None)  # the schema admits only one
        return rules

    @model_serializer(mode="wrap")
    def _as_given(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in handler(self).items() if key in self.model_fields_set}


class PlayerId(Part):
    id: Name
    source: Name


class Player(Part):
    id: Name | None = None
    name: Name
    player_ids: Annotated[list[PlayerId], Field(max_length=10)] | None = None


Seated = Annotated[
    Annotated[Name, Tag("")] | Annotated[Player, Tag(" ")],  # blank tags stay out of the messages
    Discriminator(lambda player: "" if isinstance(player, str) else " "),
]


class Metadata(Part):
    renamed: ClassVar[dict[str, str]] = {"matchId": "gameId"}

    game_id: Name | None = None
    title: Title | None = None
    description: Text | None = None
    date: Any = None  # as written: nothing depends on it
    players: Annotated[list[Seated], Field(max_length=10)]
    team_names: Annotated[list[Name], Field(max_length=2)] | None = None
    initial_score: Score
    final_score: Score | None = None
    ruleset: Ruleset | None = None


class Exchange(Part):
    sender: Seat | None = None
    receiver: Seat
    cards: Cards


class Bidding(Part):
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
    def _says_nothing(cls, name: str, value: Any) -> bool:
        return name == "discard" and value == ""


class Play(Part):
    renamed: ClassVar[dict[str, str]] = {"tricksAnnotations": "playAnnotations"}

    phase_number: int | None = None
    type: Literal["TRICK_PLAY"] = "TRICK_PLAY"
    tricks: Annotated[list[Cards], Field(max_length=10)]
    is_alone: StrictBool | None = None
    play_annotations: Annotations | None = None

    @classmethod
    def _says_nothing(cls, name: str, value: Any) -> bool:
        return name in ("initialLead", "initial_lead")  # retired in version 1.2: the rules say who leads


Phase = Annotated[Bidding | Play, Field(discriminator="type")]


class AlternativeLine(Part):
    branch_index: Count
    phases: Annotated[list[Phase], Field(min_length=1, fail_fast=True)]


class InitialState(Part):
    dealer: Seat
    up_card: Card
    player_cards: Annotated[list[Hand], Field(max_length=10)] | None = None

    @classmethod
    def _says_nothing(cls, name: str, value: Any) -> bool:
        return name == "kitty" and not _without_blanks(value)  # retired in version 1.2


class RecordedDeal(Part):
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
        return next((phase for phase in self.phases if isinstance(phase, Bidding)), None)

    @property
    def play(self) -> Play | None:
        return next((phase for phase in self.phases if isinstance(phase, Play)), None)


class Record(Part):
    """One game, or part of one."""

    file_type: Literal["Euchre Game Notation"]
    version: Name
    metadata: Metadata
    deals: Annotated[list[Annotated[RecordedDeal, BeforeValidator(_unpacked)]], Field(max_length=MAX_DEALS)]

    @field_validator("version")
    @classmethod
    def _newest(cls, version: str) -> str:
        return upgraded_version(version, VERSION)

    @property
    def names(self) -> tuple[str, ...]:
        """The four players, by seat."""
        given = [player if isinstance(player, str) else player.name for player in self.metadata.players]
        return tuple(name.strip() or f"Seat {seat}" for seat, name in enumerate([*given, "", "", "", ""][:4]))

    @property
    def sides(self) -> tuple[str, ...]:
        """The two partnerships, by their team names or else their players'."""
        names, teams = self.names, [*(self.metadata.team_names or ()), "", ""]
        return tuple(teams[side].strip() or f"{names[side]} & {names[side + 2]}" for side in (0, 1))
