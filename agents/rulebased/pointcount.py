"""Point-count bidding systems: a TOML file of card values and thresholds, and the agent that bids by it."""

from functools import cache
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
import tomli_w
from pydantic import Field

from euchre_env.agents.rulebased.heuristic.agent import Heuristic
from euchre_env.agents.toml_files import read_toml
from euchre_env.cards import JOKER, RANKS, SUIT_LETTERS, SUITS, card_names
from euchre_env.engine.game import game_of
from euchre_env.engine.table import ALONE, NAME, NO_TRUMP, ORDER
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.situation import members
from euchre_env.state.view import View
from euchre_env.util.files import PathLike, new_file, require_free
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

Seat = Literal["first", "second", "third", "dealer"]
Call = Literal["order", "next", "green"]  # the upcard's suit; then, in the second round, its colour or the other
SEATS: tuple[Seat, ...] = get_args(Seat)
CALLS: tuple[Call, ...] = get_args(Call)

Points = Annotated[float, Field(ge=-1e6, le=1e6)]
Scores = Annotated[tuple[Annotated[int, Field(ge=0, le=200)], ...], Field(min_length=1)]

_RANK_NAMES = dict(zip(RANKS, ("seven", "eight", "nine", "ten", "jack", "queen", "king", "ace"), strict=True))


class _Ranks(Settings):
    ace: Points = 0
    king: Points = 0
    queen: Points = 0
    ten: Points = 0
    nine: Points = 0
    eight: Points = 0
    seven: Points = 0


class TrumpValues(_Ranks):
    right: Points = 0
    left: Points = 0
    joker: Points = 0


class SideValues(_Ranks):
    jack: Points = 0


class Bonuses(Settings):
    void: Points = 0  # each side suit not held, given a trump to ruff with
    singleton: Points = 0  # each side suit of one card, likewise
    long_trump: Points = 0  # each trump after the second
    upcard_to_partner: Points = 0
    upcard_to_opponent: Points = 0
    bower_to_opponent: Points = 0  # on top of that, when the upcard is a jack


class BySeat(Settings):
    first: Points
    second: Points
    third: Points
    dealer: Points


class Thresholds(Settings):
    order: BySeat
    next: BySeat
    green: BySeat


class AtScore(Settings):
    """Added to the thresholds wherever every condition given is met."""

    us: Scores | None = None
    them: Scores | None = None
    seats: tuple[Seat, ...] = SEATS
    calls: tuple[Call, ...] = CALLS
    call: Points = 0
    alone: Points = 0


class System(Settings):
    """A hand calls, or goes alone, when its count reaches the threshold. docs/bidding.md explains each key."""

    format: Literal[1] = 1
    description: str = ""
    trump: TrumpValues = TrumpValues()
    side: SideValues = SideValues()
    bonus: Bonuses = Bonuses()
    call: Thresholds
    alone: Thresholds | None = None  # without them it never goes alone by choice
    score: Annotated[tuple[AtScore, ...], Field(max_length=1000)] = ()

    @classmethod
    def read(cls, source: PathLike) -> Self:
        """From a TOML file, or the name of a system that we ship."""
        fields = read_toml(source, "bidding system", "bidding")
        if isinstance(fields.get("format"), int) and fields["format"] > 1:
            raise EuchreError(f"{source} has format {fields['format']}: it needs a newer euchre-env")
        if "call" not in fields:
            raise EuchreError(f"{source} is not a bidding system: it has no [call] table of thresholds")
        try:
            return cls(**fields)
        except EuchreError as error:
            raise EuchreError(f"in the bidding system {source}: {error}") from None

    def to_toml(self) -> str:
        return tomli_w.dumps({"format": self.format} | self.model_dump(exclude_defaults=True))

    def write(self, path: PathLike) -> None:
        """To a new file."""
        require_free(path)
        with new_file(path) as file:
            file.write(self.to_toml().encode())

    def agent(self, rules: RulesLike = "standard", name: str = "point count") -> "PointCount":
        return PointCount(self, name, Rules.of(rules))

    @property
    def weights(self) -> Array:
        """The value of each of `TERMS`."""
        return np.array([getattr(getattr(self, group), key) for group, key in TERMS], np.float64)


_GROUPS: dict[str, type[Settings]] = {"trump": TrumpValues, "side": SideValues, "bonus": Bonuses}
TERMS = tuple((group, key) for group, kind in _GROUPS.items() for key in kind.model_fields)
_CARD_TERMS = len(TERMS) - len(Bonuses.model_fields)


def require_countable(rules: Rules, what: str) -> None:
    if (rules.seats, rules.teams, rules.bidding) != (4, "fixed", "upcard") or rules.deck == 48:
        raise EuchreError(f"{what} is for two pairs, an upcard and a single pack, not for {rules}")


@cache
def _cards_of_term(rules: Rules) -> Array:
    """``[trump, term]``: the cards that earn it."""
    sets = np.zeros((4, _CARD_TERMS), np.int64)
    for trump, letter in enumerate(SUIT_LETTERS):
        special = {JOKER: "joker", "J" + letter: "right", "J" + SUIT_LETTERS[trump ^ 3]: "left"}
        for card, name in enumerate(card_names(rules.deck, rules.joker)):
            group = "trump" if name in special or name[1] == letter else "side"
            sets[trump, TERMS.index((group, special.get(name) or _RANK_NAMES[name[0]]))] |= 1 << card
    return sets


def seat_of(view: View) -> Array:
    """The mover's place at the table, as an index into `SEATS`."""
    return np.asarray((view.player - view.tables["dealer"] - 1) % len(SEATS))


def call_of(view: View, trump: Array) -> Array:
    """What kind of call each row's ``trump`` is or would be, as an index into `CALLS`."""
    ordered = (view.tables["phase"] == ORDER) | view.tables["picked_up"]
    return np.where(ordered, 0, np.where(trump == view.tables["upcard"] & 3 ^ 3, 1, 2))


def term_counts(view: View, trump: Array, hands: Array) -> Array:
    """``(n, len(TERMS))``: how often each term applies to ``hands``, which are sets of cards, under each ``trump``."""
    game, rows = game_of(view.rules)[0], np.arange(len(view))
    cards = np.bitwise_count(hands[:, None] & _cards_of_term(view.rules)[trump])
    lengths = np.bitwise_count(hands[:, None] & game["suit_cards"][trump]).astype(np.int64)
    trumps, may_ruff = lengths[rows, trump], np.arange(4) != trump[:, None]
    may_ruff &= trumps[:, None] > 0
    seat, ordered = seat_of(view), call_of(view, trump) == 0
    jack_is_up = _cards_of_term(view.rules)[trump, TERMS.index(("trump", "right"))] >> view.tables["upcard"] & 1 == 1
    bonuses = {
        "void": (may_ruff & (lengths == 0)).sum(axis=1),
        "singleton": (may_ruff & (lengths == 1)).sum(axis=1),
        "long_trump": np.maximum(trumps - 2, 0),
        "upcard_to_partner": ordered & (seat == SEATS.index("second")),
        "upcard_to_opponent": ordered & (seat % 2 == 0),
        "bower_to_opponent": ordered & (seat % 2 == 0) & jack_is_up,
    }
    return np.column_stack([cards, *(bonuses[key] for key in Bonuses.model_fields)])


class PointCount(Heuristic):
    """Makes trump and goes alone by a `System`, and leaves every other decision to the heuristic."""

    def __init__(self, system: System, name: str, rules: Rules, seed: int = 0, threads: int = 1) -> None:
        super().__init__(name, rules, seed, threads)
        require_countable(rules, f"the point count {name}")
        self.system = system
        self._weights = system.weights

    def choose(self, view: View) -> Array:
        actions, game, tables = super().choose(view), self.games[0], view.tables
        if len(rows := np.flatnonzero(self._is_calling(view))):
            surplus = self._surpluses(view[rows])
            may_pass = tables["legal"][rows] >> game["pass_action"] & 1 == 1
            calls = (surplus.max(axis=1) >= 0) | ~may_pass
            actions[rows] = np.where(calls, game["trump_action"][surplus.argmax(axis=1)], game["pass_action"])
        may_choose = (tables["phase"] == ALONE) & (np.bitwise_count(tables["legal"]) > 1)
        if len(rows := np.flatnonzero(may_choose & (tables["trump"] < NO_TRUMP))):
            makers, trump = view[rows], tables["trump"][rows].astype(np.int64)
            alone = self.count(makers, trump) >= self.needed(makers, trump, "alone")
            actions[rows] = np.where(alone, game["alone_action"], game["partner_action"])
        return actions

    def kept(self, view: View, trump: Array) -> Array:
        """The cards that are counted: the mover's, or the best that a dealer who takes the upcard could keep."""
        hands: Array = view.tables["hand"][np.arange(len(view)), view.player]
        takes = (view.tables["phase"] == ORDER) & (view.player == view.tables["dealer"])
        upcards = 1 << view.tables["upcard"].astype(np.int64)
        hands = np.where(takes, hands | upcards, hands)
        if len(rows := np.flatnonzero(np.bitwise_count(hands) > self.rules.hand_size)):
            dealers, spare, options = view[rows], hands[rows] & ~upcards[rows], []
            for _ in range(self.rules.hand_size):
                options.append(hands[rows] ^ spare & -spare)
                spare &= spare - 1
            counts = [self._total(term_counts(dealers, trump[rows], option)) for option in options]
            hands[rows] = np.array(options)[np.argmax(counts, axis=0), np.arange(len(rows))]
        return hands

    def count(self, view: View, trump: Array) -> Array:
        """Each mover's points, were each row's ``trump`` made."""
        return self._total(term_counts(view, trump, self.kept(view, trump)))

    def needed(self, view: View, trump: Array, to: Literal["call", "alone"]) -> Array:
        """Each mover's threshold, at the row's seat and score."""
        thresholds: Thresholds | None = getattr(self.system, to)
        if thresholds is None:
            return np.full(len(view), np.inf)
        seat, call, rows = seat_of(view), call_of(view, trump), np.arange(len(view))
        table = np.array([[getattr(getattr(thresholds, kind), place) for place in SEATS] for kind in CALLS], np.float64)
        needed, score = table[call, seat], view.score
        us, them = score[rows, view.player % 2], score[rows, 1 - view.player % 2]
        for rule in self.system.score:
            applies = np.isin(SEATS, rule.seats)[seat] & np.isin(CALLS, rule.calls)[call]
            for points, listed in ((us, rule.us), (them, rule.them)):
                applies &= listed is None or np.isin(points, listed)
            needed += getattr(rule, to) * applies
        return np.asarray(needed.round(6))

    def explain(self, view: View, row: int = 0) -> list[dict[str, Any]]:
        """The arithmetic on one row: a record for each suit that it could call, or for the one that it has called."""
        self._check(view)
        seen, names, records = view[row], self.action_names, []
        situation = seen.situation()
        options = situation.legal if self._is_calling(seen)[0] else (situation.trump,) * (situation.phase == "alone")
        for suit in (suit for suit in SUITS if suit in options):
            trump = np.array([SUITS.index(suit)])
            hand = self.kept(seen, trump)
            counts, earning = term_counts(seen, trump, hand)[0], _cards_of_term(self.rules)[trump[0]]
            terms = [
                {
                    "term": ".".join(TERMS[term]),
                    "cards": [names[card] for card in members(int(hand[0] & earning[term]))]
                    if term < _CARD_TERMS
                    else [],
                    "times": int(counts[term]),
                    "points": float(counts[term] * self._weights[term]),
                }
                for term in np.flatnonzero(counts * self._weights)
            ]
            to_go_alone = float(self.needed(seen, trump, "alone")[0])
            records.append(
                {
                    "trump": suit,
                    "call": CALLS[call_of(seen, trump)[0]],
                    "cards": [names[card] for card in members(int(hand[0]))],
                    "terms": terms,
                    "count": float(self.count(seen, trump)[0]),
                    "to_call": float(self._needed_to_call(seen, trump)[0]),
                    "to_go_alone": to_go_alone if np.isfinite(to_go_alone) else None,
                }
            )
        return records

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"system": self.system.model_dump(mode="json")}

    def _total(self, counts: Array) -> Array:
        return np.asarray((counts * self._weights).sum(axis=1).round(6))  # so that 0.1 + 0.7 reaches 0.8

    def _is_calling(self, view: View) -> Array:
        """A dealer who turns the joker names trump blind, with nothing to count."""
        blind = view.tables["upcard"] == self.games[0]["joker_card"]
        return np.asarray(np.isin(view.tables["phase"], (ORDER, NAME)) & ~blind)

    def _needed_to_call(self, view: View, trump: Array) -> Array:
        needed = self.needed(view, trump, "call")
        if self.rules.canadian_loner and self.system.alone:  # the second seat's order compels a loner
            compelled = (view.tables["phase"] == ORDER) & (seat_of(view) == SEATS.index("second"))
            needed[compelled] = np.maximum(needed, self.needed(view, trump, "alone"))[compelled]
        return needed

    def _surpluses(self, view: View) -> Array:
        """``(n, 4)``: each suit's count less its threshold, or -inf where it may not be called."""
        surplus = np.full((len(view), 4), -np.inf)
        for suit in range(4):
            if len(rows := np.flatnonzero(view.tables["legal"] >> self.games[0]["trump_action"][suit] & 1)):
                callers, trump = view[rows], np.full(len(rows), suit)
                surplus[rows, suit] = self.count(callers, trump) - self._needed_to_call(callers, trump)
        return surplus
