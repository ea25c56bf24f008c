"""Every option of `Rules`, each declared once: its values, its default, its meaning and what it clashes with.

Validation, `explain`, the tables of docs/rules.md and the compiled `Game` record are all made from these declarations.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

from pydantic import Field

from euchre_env.cards import card_names
from euchre_env.util.options import Settings

Value = TypeVar("Value")

# The paragraphs of `explain`.
Topic = Literal["Table", "Deal", "Making trump", "Going alone", "Play", "Scoring", "The match"]
# Fixed words, or a function that words them for some rules. A function returns "" if it has nothing to say.
Wording = str | Callable[["RuleOptions"], str]
# Other options, each with the values that it may have.
Needs = Mapping[str, Sequence[object]]


@dataclass(frozen=True)
class Clash:
    """A combination of options that is refused, and that a list of allowed values cannot express."""

    options: str  # the names that the error shows, separated by spaces
    when: Callable[["RuleOptions"], object]  # true of the rules to refuse
    reason: Wording  # for the error
    requirement: str  # for the rule book: what the option needs instead


@dataclass(frozen=True, eq=False)
class Declaration:
    """The arguments of one call of `option`."""

    default: object
    topic: Topic
    meaning: str
    sentence: Wording | None
    label: Wording
    needs: Needs
    value_needs: Mapping[str, Needs]
    clashes: Sequence[Clash]
    awarded: Callable[["RuleOptions"], bool] | None


def option(
    default: Value,
    topic: Topic,
    meaning: str,
    *,
    sentence: Wording | None = None,
    label: Wording = "",
    needs: Needs | None = None,
    value_needs: Mapping[str, Needs] | None = None,
    clashes: Sequence[Clash] = (),
    awarded: Callable[["RuleOptions"], bool] | None = None,
) -> Value:
    """Declare a field of `RuleOptions`, whose annotation gives the values that it may take.

    Parameters
    ----------
    default
        The value in `standard`. For a new option it must leave every game as it was.
    topic
        The part of the game that the option changes. It chooses the paragraph of `explain`, and the solver
        refuses an option that it does not know unless the topic is "Making trump" or "The match".
    meaning
        The option's entry in the rule book, without a full stop.
    sentence
        What `explain` says. A string is said when the option is not at its default, and a function is always
        called. It defaults to ``meaning``. Give "" if another option's sentence covers this one.
    label
        A few words for the one-line `summary`, used in the same way as ``sentence``.
    needs
        What the other options must be when this one is not at its default.
    value_needs
        The same for particular values of this option.
    clashes
        Any other combinations to refuse.
    awarded
        Required if the option is a number of points for a hand: whether some rules can award them. The most that
        a hand can score is worked out from these.

    Returns
    -------
    Value
        A pydantic field, typed as its default so that mypy checks the default against the annotation.
    """
    field: Any = Field(default, description=meaning)
    field.metadata.append(
        Declaration(default, topic, meaning, sentence, label, needs or {}, value_needs or {}, clashes, awarded)
    )
    return cast(Value, field)


def counted(number: int, noun: str) -> str:
    """A number with its noun: "1 point", "2 points"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _teams_sentence(rules: "RuleOptions") -> str:
    teams = {
        "fixed": f"in two teams of {rules.seats // 2}, seated alternately" if rules.seats > 2 else "head to head",
        "cutthroat": "each with a score of their own; whoever makes trump plays against all the others",
        "call-ace": "each with a score of their own; whoever makes trump calls a partner for that hand",
    }
    return f"{rules.seats} players, {teams[rules.teams]}."


def _deck_sentence(rules: "RuleOptions") -> str:
    lowest = card_names(rules.deck)[0][0].replace("T", "10")
    copies = "two of each " if rules.deck == 48 else ""
    joker = ", and a joker" if rules.joker else ""
    return f"The pack has {rules.deck} cards, {copies}from {lowest} to ace{joker}."


def _bidding_sentence(rules: "RuleOptions") -> str:
    discard = "any card, even the upcard" if rules.may_discard_upcard else "another card"
    return {
        "upcard": "From the dealer's left, each player may order up the upcard's suit or pass. On an order the dealer "
        f"takes the upcard and discards {discard}. If all pass, each in turn may name another suit.",
        "call": "From the dealer's left, each player may name any suit or pass.",
        "auction": f"Starting with the non-dealer, the two bid tricks, from {rules.min_bid} up to {rules.hand_size}, "
        "raising in turn until one passes. The high bidder names any suit.",
        "forced": "The player on the dealer's left must name a suit after seeing "
        f"{counted(rules.first_packet or 0, 'card')}.",
    }[rules.bidding]


def _stick_the_dealer_sentence(rules: "RuleOptions") -> str:
    if rules.stick_the_dealer:
        return "If nobody has made trump by the last turn, the dealer must."
    return "" if rules.bidding == "forced" else "If nobody makes trump, the hand is thrown in."


def _going_under_sentence(rules: "RuleOptions") -> str:
    if not rules.going_under:
        return ""
    queens = ", or three queens," if rules.under_queens else ""
    how_often = "Each player may do so once." if rules.under_repeated else "Only one player may do so in a hand."
    return (
        f"Before bidding on the upcard, a player may go under: swap three nines and tens{queens} for the stock. "
        f"{how_often} The cards given up are {'shown' if rules.show_cards else 'not shown'}."
    )


def _called_partner_sentence(rules: "RuleOptions") -> str:
    if rules.teams != "call-ace":
        return ""
    card = "its ace" if rules.ace_only else "its highest card in play"
    return (
        f"Last, the maker calls a suit other than trump, and whoever holds {card} is the partner. Nobody is told "
        "until the hand is scored. A maker who holds that card, or finds no partner, counts as alone."
    )


def _loners_sentence(rules: "RuleOptions") -> str:
    if not rules.loners:
        return "The maker cannot choose to go alone."
    if rules.seats == 2:
        return "The maker may go alone, which is a promise to take every trick."
    if rules.teams == "call-ace":
        return "The maker may go alone instead of calling a partner."
    return "The maker may go alone, and the rest of that team sits out."


def _discard_order_sentence(rules: "RuleOptions") -> str:
    if not rules.loners or rules.bidding != "upcard":
        return ""
    when = "after" if rules.discard_before_alone else "before"
    return f"The choice comes after the dealer takes the upcard, and {when} the discard."


def _made_sentence(rules: "RuleOptions") -> str:
    if rules.bidding == "auction":
        return (
            "Each trick scores 1 point, but a bidder who falls short scores nothing and loses the amount bid. "
            f"Bidding and taking all {rules.hand_size} wins the game at any score."
        )
    points = counted(rules.made_points, "point")
    return f"Making trump and taking at least {rules.hand_size // 2 + 1} tricks scores {points}."


def _march_sentence(rules: "RuleOptions") -> str:
    if rules.bidding == "auction" or rules.march_points == rules.made_points:
        return ""
    if rules.march_tricks in (None, rules.hand_size):
        return f"Taking all {rules.hand_size} scores {rules.march_points}."
    return f"Taking {rules.march_tricks} or more scores {rules.march_points}."


def _euchre_sentence(rules: "RuleOptions") -> str:
    if rules.bidding == "auction":
        return ""
    defenders = "the defence" if rules.teams == "fixed" else "each defender"
    setback = ", and the makers lose 1" if rules.countdown else ""
    return f"Falling short is a euchre: {defenders} scores {rules.euchre_points}{setback}."


def _target_sentence(rules: "RuleOptions") -> str:
    if rules.target is None:
        return f"The best score after {counted(rules.deals or 0, 'deal')} wins; if all are level, it is a draw."
    if rules.countdown:
        return f"Each side starts at {rules.target}, points count down, and the first to reach 0 wins the game."
    return f"The first to {counted(rules.target, 'point')} wins the game."


def _money_sentence(rules: "RuleOptions") -> str:
    if not rules.money:
        return ""
    return (
        f"Each loser pays ${rules.stake_per_game:g} for the game and ${rules.stake_per_point:g} a point of the margin."
    )


def _max_hands_sentence(rules: "RuleOptions") -> str:
    if rules.deals:
        return ""
    return f"A match still undecided after {counted(rules.max_hands, 'hand')} is cut short, with no winner."


def _can_be_alone(rules: "RuleOptions") -> bool:
    """Whether a maker can score as a loner: by choice or, in call-ace, by finding no partner."""
    return rules.loners or rules.teams == "call-ace"


def _has_unused_lone_march(rules: "RuleOptions") -> bool:
    # `six-hand` sets lone_march_points, and `six-hand:loners=false` must still be accepted.
    teams_of_three = rules.teams == "fixed" and rules.seats == 6
    return not _can_be_alone(rules) and not teams_of_three and "lone_march_points" in changed_options(rules)


# These limits keep a whole match's score within 16 bits.
Points = Annotated[int, Field(ge=0, le=24)]
Hands = Annotated[int, Field(ge=1, le=1000)]
Tricks = Annotated[int, Field(ge=1, le=12)]
Money = Annotated[float, Field(ge=0, le=1e6)]

_UPCARD: Needs = {"bidding": ["upcard"]}
_LONERS: Needs = {"loners": [True]}
_FOUR_HAND_LONERS: Needs = {**_UPCARD, **_LONERS, "seats": [4], "teams": ["fixed"]}
_GOING_UNDER: Needs = {"going_under": [True]}
_NOT_AUCTION: Needs = {"bidding": ["upcard", "call", "forced"]}
_SINGLE_PACK: Needs = {"deck": [20, 24, 28, 32]}


class RuleOptions(Settings):
    """The fields of `Rules`, which adds the presets, the text form and the check for clashes.

    ``str(rules)`` and the rule book list the options in this order.
    """

    seats: Annotated[int, Field(ge=2, le=6)] = option(4, "Table", "The number of players", sentence="")
    teams: Literal["fixed", "cutthroat", "call-ace"] = option(
        "fixed",
        "Table",
        "Two teams; the maker against the rest; or a called partner",
        sentence=_teams_sentence,
        value_needs={
            "fixed": {"seats": [2, 4, 6]},
            "cutthroat": {"seats": [3, 4, 5, 6], "loners": [False]},
            "call-ace": {"seats": [4, 5, 6], **_SINGLE_PACK},
        },
    )
    deck: Literal[20, 24, 28, 32, 48] = option(
        24,
        "Table",
        "The pack, from ace downwards; 48 is a Pinochle pack",
        sentence=_deck_sentence,
        clashes=[
            Clash(
                "deck seats hand_size bidding",
                when=lambda rules: rules.stock < 0,
                reason=lambda rules: f"the deal is {-rules.stock} short of cards",
                requirement="enough cards for every hand and the upcard",
            )
        ],
    )
    joker: bool = option(
        False,
        "Table",
        "Add the joker. That it excludes no trump and low trump is (R).",
        sentence=lambda rules: (
            "If the joker is turned up, the dealer names trump before looking at any cards, then takes it."
            if rules.joker and rules.bidding == "upcard"
            else ""
        ),
        needs={"no_trump": [False], "low_trump": [False], **_SINGLE_PACK},
    )

    hand_size: Annotated[int, Field(ge=2, le=12)] = option(
        5,
        "Deal",
        "Cards dealt to each player",
        sentence=lambda rules: f"Each player gets {rules.hand_size} cards.",
        label=lambda rules: "" if rules.hand_size == 5 else f"{rules.hand_size} each",
    )
    covered: bool = option(
        False,
        "Deal",
        "The twelve-card layout",
        sentence="Four are held, four lie face up, and four lie beneath those, unseen even by their owner.",
        needs={"seats": [2], "deck": [24], "hand_size": [12], "bidding": ["call", "auction"]},
        clashes=[
            Clash(
                "covered joker",
                when=lambda rules: rules.covered and rules.joker,
                reason="the twelve-card layout has no place for a joker",
                requirement="no `joker`",
            )
        ],
    )

    bidding: Literal["upcard", "call", "auction", "forced"] = option(
        "upcard",
        "Making trump",
        "Two rounds with an upcard; one round without; bids of tricks; or the first player must name",
        sentence=_bidding_sentence,
        label=lambda rules: {"call": "trump called", "auction": "bidding for tricks", "forced": "forced trump"}.get(
            rules.bidding, ""
        ),
        value_needs={"auction": {"seats": [2], "loners": [False]}, "forced": {"stick_the_dealer": [False]}},
        clashes=[
            Clash(
                "bidding first_packet hand_size",
                when=lambda rules: rules.bidding == "forced" and not 1 <= (rules.first_packet or 0) <= rules.hand_size,
                reason="trump is named from a first packet of one card up to the whole hand",
                requirement="if it is `forced`, a `first_packet` no larger than the hand",
            )
        ],
    )
    first_packet: Tricks | None = option(
        None, "Making trump", "Cards seen before a forced call", sentence="", needs={"bidding": ["forced"]}
    )
    min_bid: Tricks = option(
        1,
        "Making trump",
        "The lowest bid in an auction",
        sentence="",
        needs={"bidding": ["auction"]},
        clashes=[
            Clash(
                "min_bid hand_size",
                when=lambda rules: rules.min_bid > rules.hand_size,
                reason="there are not that many tricks",
                requirement="a hand of at least that many cards",
            )
        ],
    )
    stick_the_dealer: bool = option(
        True,
        "Making trump",
        "The dealer may not make the pass that would throw the hand in (C)",
        sentence=_stick_the_dealer_sentence,
        label=lambda rules: "stick the dealer" if rules.stick_the_dealer else "",
    )
    no_trump: bool = option(False, "Making trump", "No trump may be named in place of a suit")
    low_trump: bool = option(
        False, "Making trump", "Low trump may be named in place of a suit: no trump, with the ranks upside down"
    )
    dealer_needs_trump: bool = option(
        False,
        "Making trump",
        "Michigan's rule against picking up a lone trump",
        sentence="To pick up unbidden, the dealer must hold a card of the upcard's suit; "
        "the left bower does not count.",
        label="no lone trump",
        needs=_UPCARD,
    )
    may_discard_upcard: bool = option(
        False, "Making trump", "The dealer may discard the upcard itself", sentence="", needs=_UPCARD
    )
    discard_before_alone: bool = option(
        False,
        "Going alone",
        "The dealer discards before the lone call, as in OpenSpiel",
        sentence=_discard_order_sentence,
        label="early discard",
        needs={**_UPCARD, **_LONERS, "brownstown": [False]},
    )
    going_under: bool = option(
        False,
        "Making trump",
        "One player a hand may go under",
        sentence=_going_under_sentence,
        label="going under",
        needs=_UPCARD,
        clashes=[
            Clash(
                "going_under deck joker seats hand_size",
                when=lambda rules: rules.going_under and rules.stock != 3,
                reason=lambda rules: f"going under needs exactly 3 unseen cards, and this deal leaves {rules.stock}",
                requirement="a stock of exactly 3 (R)",
            ),
            Clash(
                "going_under hand_size",
                when=lambda rules: rules.going_under and rules.hand_size < 3,
                reason="going under swaps three cards",
                requirement="hands of 3 or more",
            ),
            Clash(
                "going_under deck",
                when=lambda rules: rules.going_under and rules.deck == 48,
                reason="going under needs a single pack",
                requirement="a single pack",
            ),
        ],
    )
    under_queens: bool = option(False, "Making trump", "Three queens may go under too", sentence="", needs=_GOING_UNDER)
    under_repeated: bool = option(
        False, "Making trump", "Each player may go under once a hand (R)", sentence="", needs=_GOING_UNDER
    )
    show_cards: bool = option(
        False, "Making trump", "The cards given in going under are shown", sentence="", needs=_GOING_UNDER
    )
    ace_only: bool = option(
        False,
        "Making trump",
        "In call-ace only the ace makes a partner; if it is buried, the maker is alone",
        sentence=_called_partner_sentence,
        needs={"teams": ["call-ace"], "low_trump": [False]},
    )

    loners: bool = option(
        True,
        "Going alone",
        "The maker may go alone. With two seats that promises every trick.",
        sentence=_loners_sentence,
        label=lambda rules: "no loners" if not rules.loners and rules.teams == "fixed" and rules.seats > 2 else "",
    )
    loner_lead: Literal["dealer_left", "loner_left"] = option(
        "dealer_left",
        "Play",
        "Who leads when the maker is alone",
        sentence="Against a loner it is on the loner's left instead.",
        needs={**_LONERS, "seats": [4, 5, 6]},
    )
    canadian_loner: bool = option(
        False,
        "Going alone",
        "The dealer's partner must go alone on ordering up",
        label="Canadian loner",
        needs=_FOUR_HAND_LONERS,
    )
    brownstown: bool = option(
        False,
        "Going alone",
        "The Brownstown maneuver",
        sentence="When the player on the dealer's right orders up alone, the dealer discards after seeing the "
        "opening lead.",
        label="Brownstown",
        needs={**_FOUR_HAND_LONERS, "loner_lead": ["dealer_left"]},
    )
    defend_alone: Literal["off", "vs_loner", "always"] = option(
        "off",
        "Going alone",
        "When a defender may play alone. OpenSpiel's `allow_lone_defender=true` is accepted for `always`.",
        sentence=lambda rules: {
            "off": "",
            "vs_loner": "One defender may play alone against a lone maker.",
            "always": "One defender may play alone against any maker.",
        }[rules.defend_alone],
        label="defend alone",
        needs={"teams": ["fixed"], "seats": [4, 6]},
        value_needs={"vs_loner": _LONERS},
    )

    trump_lead: bool = option(False, "Play", "The opening lead must be a trump, if the leader has one")
    duplicate_wins: Literal["first", "second"] = option(
        "first",
        "Play",
        "Which of two identical cards wins",
        sentence=lambda rules: (
            f"Of two identical cards the {rules.duplicate_wins} played wins." if rules.deck == 48 else ""
        ),
        needs={"deck": [48]},
    )

    made_points: Points = option(
        1,
        "Scoring",
        "Points for more than half of the tricks",
        sentence=_made_sentence,
        needs=_NOT_AUCTION,
        awarded=lambda rules: True,
    )
    march_points: Points = option(
        2, "Scoring", "Points for a march", sentence=_march_sentence, needs=_NOT_AUCTION, awarded=lambda rules: True
    )
    march_tricks: Tricks | None = option(
        None,
        "Scoring",
        "The tricks that make a march; `none` is all. A loner always needs all.",
        sentence="",
        needs=_NOT_AUCTION,
        clashes=[
            Clash(
                "march_tricks hand_size",
                when=lambda rules: (
                    rules.march_tricks and not rules.hand_size // 2 < rules.march_tricks <= rules.hand_size
                ),
                reason="a march is more than half of the tricks, and at most all of them",
                requirement="more than half of the tricks, and at most all",
            )
        ],
    )
    lone_march_points: Points = option(
        4,
        "Scoring",
        "Points for all the tricks alone",
        sentence=lambda rules: (
            f"Taking all {rules.hand_size} alone scores {rules.lone_march_points}." if _can_be_alone(rules) else ""
        ),
        clashes=[
            Clash(
                "lone_march_points loners",
                when=_has_unused_lone_march,
                reason="nobody goes alone",
                requirement="`loners` or call-ace, though teams of three may keep an unused value",
            )
        ],
        awarded=_can_be_alone,
    )
    euchre_points: Points = option(
        2,
        "Scoring",
        "Points to the defenders for a euchre",
        sentence=_euchre_sentence,
        needs=_NOT_AUCTION,
        awarded=lambda rules: True,
    )
    euchred_loner_points: Points | None = option(
        None,
        "Scoring",
        "Points for euchring a loner; `none` is `euchre_points`",
        sentence=lambda rules: (
            "" if rules.euchred_loner_points is None else f"Euchring a loner scores {rules.euchred_loner_points}."
        ),
        needs=_NOT_AUCTION,
        clashes=[
            Clash(
                "euchred_loner_points loners",
                when=lambda rules: rules.euchred_loner_points is not None and not _can_be_alone(rules),
                reason="nobody goes alone",
                requirement="`loners` or call-ace",
            )
        ],
        awarded=lambda rules: rules.euchred_loner_points is not None,
    )
    alone_must_march: bool = option(
        False,
        "Scoring",
        "A loner who loses any trick is euchred",
        label="loners must march",
        clashes=[
            Clash(
                "alone_must_march loners",
                when=lambda rules: rules.alone_must_march and not _can_be_alone(rules),
                reason="nobody goes alone",
                requirement="`loners` or call-ace",
            )
        ],
    )
    lone_defender_points: Points = option(
        4,
        "Scoring",
        "Points for a lone defender's euchre, of a loner or not",
        sentence=lambda rules: (
            "" if rules.defend_alone == "off" else f"A lone defender's euchre scores {rules.lone_defender_points}."
        ),
        needs={"defend_alone": ["vs_loner", "always"]},
        awarded=lambda rules: rules.defend_alone != "off",
    )

    target: Annotated[int, Field(ge=1, le=200)] | None = option(
        10,
        "The match",
        "The points that win a game",
        sentence=_target_sentence,
        clashes=[
            Clash(
                "target deals",
                when=lambda rules: rules.target is None and rules.deals is None,
                reason="a match needs one of them",
                requirement="`deals`, if it is `none`",
            )
        ],
    )
    deals: Hands | None = option(
        None,
        "The match",
        "Play this many deals instead. Setting it clears `target`.",
        sentence="",
        needs={"target": [None], "countdown": [False], "games_to_win": [1]},
        clashes=[
            Clash(
                "deals max_hands",
                when=lambda rules: (rules.deals or 0) > rules.max_hands,
                reason="the match would be cut short",
                requirement="a `max_hands` at least as large",
            )
        ],
    )
    countdown: bool = option(
        False,
        "Scoring",
        "Scores count down from the target, and euchred makers go back 1",
        sentence="",
        needs=_NOT_AUCTION,
    )
    games_to_win: Annotated[int, Field(ge=1, le=100)] = option(
        1,
        "The match",
        "The games that win the match",
        sentence=lambda rules: (
            f"The first to win {rules.games_to_win} games wins the match." if rules.games_to_win > 1 else ""
        ),
        clashes=[
            Clash(
                "games_to_win max_hands",
                when=lambda rules: rules.games_to_win > rules.max_hands,
                reason="the match would be cut short",
                requirement="a `max_hands` at least as large",
            )
        ],
    )
    lapping: bool = option(
        False,
        "The match",
        "Points beyond the target start the winner's next game",
        clashes=[
            Clash(
                "lapping games_to_win",
                when=lambda rules: rules.lapping and rules.games_to_win == 1,
                reason="points lap into the next game, so there must be one",
                requirement="`games_to_win` above 1",
            )
        ],
    )
    money: bool = option(
        False,
        "The match",
        "A match pays money. It is one game, since lapping would count the surplus twice (R).",
        sentence=_money_sentence,
        label="for money",
        needs={"lapping": [False], "games_to_win": [1]},
    )
    stake_per_game: Money = option(1.0, "The match", "Dollars for the game", sentence="", needs={"money": [True]})
    stake_per_point: Money = option(
        0.25, "The match", "Dollars for each point of the margin", sentence="", needs={"money": [True]}
    )
    max_hands: Hands = option(200, "The match", "The most hands in a match", sentence=_max_hands_sentence)

    @property
    def sides(self) -> int:
        """How many scores are kept. A seat's side is ``seat % sides``."""
        return 2 if self.teams == "fixed" else self.seats

    @property
    def cards(self) -> int:
        """How many cards the pack has, counting the joker and both copies of a Pinochle card."""
        return self.deck + self.joker

    @property
    def stock(self) -> int:
        """How many cards are neither dealt nor turned up."""
        return self.cards - self.seats * self.hand_size - (self.bidding == "upcard")


@cache
def declarations(model: type[RuleOptions] = RuleOptions) -> dict[str, Declaration]:
    """Each option's declaration, by name. Raises TypeError for a field that was not declared with `option`."""
    found = {}
    for name, field in model.model_fields.items():
        declared = [entry for entry in field.metadata if isinstance(entry, Declaration)]
        if not declared:
            raise TypeError(f"{name} must be declared with option()")
        found[name] = declared[0]
    return found


def changed_options(rules: RuleOptions) -> list[str]:
    """The names of the options that are not at their defaults."""
    return [name for name, declared in declarations(type(rules)).items() if getattr(rules, name) != declared.default]


def setting(rules: RuleOptions, name: str) -> str:
    """An option and its value as a user writes them, such as ``joker=true``."""
    return f"{name}={getattr(rules, name)}".lower()


@dataclass(frozen=True)
class AllowedValues:
    """What an option's annotation allows."""

    kind: type  # bool, int, float or str
    choices: tuple[Any, ...]  # the values of a Literal, in order; empty for any other type
    limits: tuple[float, float] | None  # the lowest and highest value of a range
    optional: bool  # whether None is allowed too


def allowed_values(name: str) -> AllowedValues:
    """The values of an option. A number must give ``ge`` and ``le``, since compiled code stores it in a fixed width."""
    annotation = RuleOptions.__annotations__[name]
    if optional := type(None) in get_args(annotation):
        annotation = get_args(annotation)[0]
    if annotation is bool:
        return AllowedValues(bool, (), None, optional)
    origin: object = get_origin(annotation)
    if origin is Literal:
        return AllowedValues(type(get_args(annotation)[0]), get_args(annotation), None, optional)
    kind, field = get_args(annotation)
    at_least, at_most = field.metadata
    return AllowedValues(kind, (), (at_least.ge, at_most.le), optional)
