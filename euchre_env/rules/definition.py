"""`Rules`: one game of the euchre family as a frozen value. docs/rules.md explains each option."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from euchre_env.errors import EuchreError, unknown
from euchre_env.rules.presets import NAMED_FOR, PRESET_OPTIONS
from euchre_env.rules.validation import find_clashes
from euchre_env.util.options import Settings, parse_options

# These limits keep a whole match's score within 16 bits.
Points = Annotated[int, Field(ge=0, le=24)]
Hands = Annotated[int, Field(ge=1, le=1000)]
Tricks = Annotated[int, Field(ge=1, le=12)]
Money = Annotated[float, Field(ge=0, le=1e6)]


class Rules(Settings):
    """A game and its house rules. The defaults are the `standard` preset."""

    # The table
    seats: int = Field(4, ge=2, le=6)
    teams: Literal["fixed", "cutthroat", "call-ace"] = "fixed"
    deck: Literal[20, 24, 28, 32, 48] = 24
    joker: bool = False
    hand_size: int = Field(5, ge=2, le=12)
    covered: bool = False

    # Making trump
    bidding: Literal["upcard", "call", "auction", "forced"] = "upcard"
    first_packet: Tricks | None = None
    min_bid: Tricks = 1
    stick_the_dealer: bool = True
    no_trump: bool = False
    low_trump: bool = False
    dealer_needs_trump: bool = False
    may_discard_upcard: bool = False
    discard_before_alone: bool = False
    going_under: bool = False
    under_queens: bool = False
    under_repeated: bool = False
    show_cards: bool = False
    ace_only: bool = False

    # Going alone
    loners: bool = True
    loner_lead: Literal["dealer_left", "loner_left"] = "dealer_left"
    canadian_loner: bool = False
    brownstown: bool = False
    defend_alone: Literal["off", "vs_loner", "always"] = "off"

    # Card play
    trump_lead: bool = False
    duplicate_wins: Literal["first", "second"] = "first"

    # Scoring a hand
    made_points: Points = 1
    march_points: Points = 2
    march_tricks: Tricks | None = None
    lone_march_points: Points = 4
    euchre_points: Points = 2
    euchred_loner_points: Points | None = None
    lone_defender_points: Points = 4

    # The match
    target: Annotated[int, Field(ge=1, le=200)] | None = 10
    deals: Hands | None = None
    countdown: bool = False
    games_to_win: int = Field(1, ge=1, le=100)
    lapping: bool = False
    money: bool = False
    stake_per_game: Money = 1.0
    stake_per_point: Money = 0.25
    max_hands: Hands = 200

    def __init__(self, /, **options: Any) -> None:
        super().__init__(**_spelled_out(options))

    @model_validator(mode="after")
    def _refuse_clashes(self) -> Self:
        if clashes := find_clashes(self):
            raise ValueError("; ".join(clashes))
        return self

    @classmethod
    def preset(cls, name: str = "standard", /, **options: Any) -> Self:
        """A named game with options over it. ``name`` may carry some too: ``"standard:target=5"``."""
        if not isinstance(name, str):
            raise unknown("preset", name, PRESET_OPTIONS)
        preset, _, listed = name.partition(":")
        base = PRESET_OPTIONS.get(preset.strip().lower())
        if base is None:
            raise unknown("preset", preset, PRESET_OPTIONS)
        return cls(**base | _spelled_out(parse_options(listed.split(",")) | options))

    @classmethod
    def of(cls, rules: "RulesLike") -> "Rules":
        """Whatever may be given where rules are asked for, as `Rules`."""
        if isinstance(rules, Rules):
            return rules
        if isinstance(rules, str):
            return cls.preset(rules)
        if isinstance(rules, Mapping):
            return cls(**{str(key): value for key, value in rules.items()})
        raise EuchreError(f"rules must be a preset's name or a Rules, not {rules!r}")

    def replace(self, **options: Any) -> Self:
        """These rules with some options changed."""
        return type(self)(**self.model_dump() | _spelled_out(options))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """`replace`. Pydantic's own would skip the checks that compiled code relies on."""
        return self.replace(**update or {})

    @property
    def sides(self) -> int:
        """How many scores are kept. A seat's side is ``seat % sides``."""
        return 2 if self.teams == "fixed" else self.seats

    @property
    def cards(self) -> int:
        """The cards in the pack, counting the joker and both copies of a Pinochle card."""
        return self.deck + self.joker

    @property
    def stock(self) -> int:
        """The cards that are neither dealt nor turned up."""
        return self.cards - self.seats * self.hand_size - (self.bidding == "upcard")

    def __str__(self) -> str:
        """The shortest text that `Rules.preset` reads back as these rules, among those whose name is true of them."""
        ours, defaults = self.model_dump(), Rules.model_construct().model_dump()
        presets = {name: defaults | base for name, base in PRESET_OPTIONS.items()}
        differences = {
            name: [f"{key}={ours[key]}".lower() for key, value in preset.items() if ours[key] != value]
            for name, preset in presets.items()
            if all(ours[key] == preset[key] for key in NAMED_FOR[name])
        }
        name = min(differences, key=lambda name: len(differences[name]))
        return f"{name}:{','.join(differences[name])}".rstrip(":")

    def __repr__(self) -> str:
        return f"Rules.preset({str(self)!r})"


RulesLike = Rules | str | Mapping[str, Any]


def _spelled_out(options: dict[str, Any]) -> dict[str, Any]:
    """Options with what they imply, and with OpenSpiel's name for defending alone translated."""
    options = dict(options)
    if options.get("deals") is not None:
        options.setdefault("target", None)
    if "allow_lone_defender" in options:
        if "defend_alone" in options:
            raise EuchreError("allow_lone_defender is OpenSpiel's name for defend_alone: give only one")
        allowed = options.pop("allow_lone_defender")
        try:
            options["defend_alone"] = "always" if TypeAdapter(bool).validate_python(allowed) else "off"
        except ValidationError:
            raise EuchreError(f"allow_lone_defender={allowed!r}: expected true or false") from None
    return options
