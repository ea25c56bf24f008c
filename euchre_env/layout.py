"""What each action id and each observation feature means."""

from dataclasses import dataclass
from functools import cache

from euchre_env.cards import CONTRACTS, SUITS, card_names
from euchre_env.rules.definition import Rules

OBSERVATION_VERSION = 1
PHASES = ("order", "name", "alone", "discard", "play", "auction", "defend", "call-partner", "give", "over")
PILES = 4  # for each player in the twelve-card layout; a pile is a face-up card on a face-down one
SWAPPED = 3  # cards exchanged in going under
CLOSE_TO_WINNING = 4  # within this many points (a lone march), the exact number needed changes the bidding
MAX_COUNT = 255  # the largest value of a feature that holds a count

# The options that an observation shows. Adding one would change every layout, and so break every stored network.
OPTION_FLAGS = (
    "stick_the_dealer",
    "loners",
    "loner_lead",
    "canadian_loner",
    "brownstown",
    "dealer_needs_trump",
    "may_discard_upcard",
    "discard_before_alone",
    "trump_lead",
    "lapping",
    "money",
)


@dataclass(frozen=True)
class Feature:
    """A named range of consecutive entries in an observation.

    Attributes
    ----------
    name
        Its name, such as ``"hand"``.
    group
        The group by which a network chooses its inputs: cards, order, table, options or score.
    start
        The index of its first entry.
    width
        The number of its entries.
    high
        The largest value of an entry: 1, or 255 for a count.
    meaning
        A description for the manual.
    """

    name: str
    group: str
    start: int
    width: int
    high: int
    meaning: str

    @property
    def columns(self) -> slice:
        """The slice of an observation that holds this feature."""
        return slice(self.start, self.start + self.width)


@dataclass(frozen=True)
class Layout:
    """The actions and observation features of a game. Games with equal layouts can share a network.

    ``layout[name]`` is the `Feature` of that name.

    Attributes
    ----------
    action_names
        The name of each action, indexed by its id.
    features
        The features, in their order in an observation.
    phases
        The phases that the game has, in their order in the ``phase`` feature.
    hidden_size
        The length of the encoding of the hidden cards: a set of cards for each seat, and one for those out of play.
    """

    action_names: tuple[str, ...]
    features: tuple[Feature, ...]
    phases: tuple[str, ...]
    hidden_size: int

    @property
    def size(self) -> int:
        """The length of an observation."""
        return self.features[-1].start + self.features[-1].width

    def __getitem__(self, name: str) -> Feature:
        return {feature.name: feature for feature in self.features}[name]

    def markdown(self) -> str:
        """Describe the observation as a table.

        Returns
        -------
        str
            A Markdown table with each feature's start, width, name, group and meaning.
        """
        rows = [f"| {f.start} | {f.width} | `{f.name}` | {f.group} | {f.meaning} |" for f in self.features]
        return "\n".join(["| Start | Width | Feature | Group | Meaning |", "|--:|--:|---|---|---|", *rows])


@cache
def layout_of(rules: Rules) -> Layout:
    """Find what each action id and each entry of an observation means in a game.

    Parameters
    ----------
    rules
        The game, as a `Rules`.

    Returns
    -------
    Layout
        Its action names and observation features.
    """
    absent = {
        "order": rules.bidding != "upcard",
        "discard": rules.bidding != "upcard",
        "auction": rules.bidding != "auction",
        "defend": rules.defend_alone == "off",
        "call-partner": rules.teams != "call-ace",
        "give": not rules.going_under,
        "over": True,
    }
    phases = tuple(phase for phase in PHASES if not absent.get(phase))
    features, start = [], 0
    for high, rows in ((1, _binary_features(rules, len(phases))), (MAX_COUNT, _count_features(rules))):
        for name, group, width, meaning in rows:
            if width:
                features.append(Feature(name, group, start, width, high, meaning))
                start += width
    return Layout(_action_names(rules), tuple(features), phases, hidden_size=(rules.seats + 1) * rules.cards)


def _action_names(rules: Rules) -> tuple[str, ...]:
    names = [*card_names(rules.deck, rules.joker), "pass", *SUITS, "alone", "partner"]
    optional = {CONTRACTS[4]: rules.no_trump, CONTRACTS[5]: rules.low_trump, "under": rules.going_under}
    names += [name for name, allowed in optional.items() if allowed]
    if rules.bidding == "auction":
        names += [f"bid-{tricks}" for tricks in range(1, rules.hand_size + 1)]
    return tuple(names)


def _binary_features(rules: Rules, phases: int) -> list[tuple[str, str, int, str]]:
    """The name, group, width and meaning of each feature of zeros and ones. A game lacks those of width 0."""
    cards, seats, sides, tricks = rules.cards, rules.seats, rules.sides, rules.hand_size
    faces = len(card_names(rules.deck, rules.joker))
    upcard, auction, forced = (rules.bidding == kind for kind in ("upcard", "auction", "forced"))
    under, covered = rules.going_under, rules.covered
    return [
        ("hand", "cards", cards, "The cards that I can play"),
        ("outstanding", "cards", cards, "Cards that another player could still hold"),
        ("upcard", "cards", faces * upcard, "The card turned up"),
        ("discard", "cards", faces * upcard, "My own discard"),
        ("trick", "cards", cards, "The cards in the trick being played"),
        ("takers", "cards", faces, "My cards that beat the best one in that trick"),
        ("played", "cards", seats * cards, "For each seat, the cards that it has played"),
        ("order", "order", (tricks - 1) * cards, "For each trick but the last, its cards"),
        ("packet", "cards", cards * (forced or under), "My first packet, or the cards I took going under"),
        ("given", "cards", SWAPPED * cards * under, "Each card that I gave going under, in turn"),
        ("shown", "cards", seats * SWAPPED * cards * rules.show_cards, "For each seat, each card that it gave"),
        ("face_up", "cards", seats * cards * covered, "For each seat, its face-up cards"),
        ("covering", "cards", cards * covered, "Face-up cards that lie on a covered one"),
        ("piles", "order", PILES * cards * covered, "For each place in the rows, the cards seen there"),
        ("uncovered", "order", cards * covered, "Cards that were dealt covered and have been turned"),
        ("voids", "table", seats * 4, "For each seat, the suits that it has failed to follow"),
        ("phase", "table", phases, "The kind of decision being made"),
        ("dealer", "table", seats, "The dealer's seat"),
        ("passed_upcard", "table", seats * upcard, "Seats that passed the upcard"),
        ("passed", "table", seats * (not forced), "Seats that passed when they could name trump or bid"),
        ("went_under", "table", seats * under, "Seats that went under"),
        ("bids", "table", seats * tricks * auction, "For each seat, the numbers of tricks that it bid"),
        ("maker", "table", seats, "The seat that made trump"),
        ("trump", "table", 4, "The trump suit"),
        ("no_trump", "table", int(rules.no_trump), "The hand is played at no trump"),
        ("low_trump", "table", int(rules.low_trump), "The hand is played at low trump"),
        ("picked_up", "table", int(upcard), "The dealer took the upcard"),
        ("alone", "table", 1, "The maker is alone"),
        ("called_suit", "table", 4 * (rules.teams == "call-ace"), "The suit that calls the maker's partner"),
        ("declined", "table", seats * (rules.defend_alone != "off"), "Seats that declined to defend alone"),
        ("lone_defender", "table", seats * (rules.defend_alone != "off"), "The seat defending alone"),
        ("led_suit", "table", 4, "The suit to follow"),
        ("leader", "table", seats, "The seat that led to this trick"),
        ("winner", "table", seats, "The seat that is winning it"),
        ("tricks", "table", sides * (tricks - 1), "For each side, a one for each trick that it has won"),
        (
            "options",
            "options",
            len(OPTION_FLAGS),
            "For each of `OPTION_FLAGS`, whether it differs from `standard`",
        ),
        ("close", "score", sides * CLOSE_TO_WINNING, "For each side, whether it needs exactly 1, 2, 3 or 4"),
    ]


def _count_features(rules: Rules) -> list[tuple[str, str, int, str]]:
    """The same for the features whose entries are counts, up to MAX_COUNT. They come last in an observation."""
    sides = rules.sides
    return [
        ("points", "score", sides, "Count: each side's progress in the game"),
        ("needed", "score", sides, "Count: the points that each side needs"),
        ("games", "score", sides, "Count: each side's games won in a series"),
        ("deals_left", "score", 1, "Count: the deals left in a match of fixed length"),
    ]
