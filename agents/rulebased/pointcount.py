"""Point-count bidding systems: a TOML file of card values and thresholds, and the agent that bids by it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import tomli_w
from pydantic import Field

from euchre_env.agents.rulebased.heuristic.agent import Heuristic
from euchre_env.agents.rulebased.pointcount_terms import (
    CALLS,
    CARD_TERMS,
    SEATS,
    TERMS,
    Bonuses,
    Call,
    Points,
    Seat,
    SideValues,
    TrumpValues,
    call_of,
    cards_of_term,
    seat_of,
    term_counts,
)
from euchre_env.agents.toml_files import read_toml
from euchre_env.cards import SUITS
from euchre_env.engine.table import ALONE, NAME, NO_TRUMP, ORDER
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.situation import members
from euchre_env.state.view import View
from euchre_env.util.files import PathLike, new_file, require_free
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

Scores = Annotated[tuple[Annotated[int, Field(ge=0, le=200)], ...], Field(min_length=1)]


class BySeat(Settings):
    """A threshold for each position, from the dealer's left round to the dealer."""

    first: Points
    second: Points
    third: Points
    dealer: Points


class Thresholds(Settings):
    """The count that a hand needs, for each kind of call and each position."""

    order: BySeat
    next: BySeat
    green: BySeat


class AtScore(Settings):
    """An adjustment to the thresholds: ``call`` and ``alone`` are added when the score, seat and call all match."""

    us: Scores | None = None
    them: Scores | None = None
    seats: tuple[Seat, ...] = SEATS
    calls: tuple[Call, ...] = CALLS
    call: Points = 0
    alone: Points = 0


class System(Settings):
    """A point-count bidding system: a hand calls, or goes alone, when its count reaches a threshold.

    The constructor takes the attributes as keywords, with dicts for the tables. docs/point-counts.md explains them.

    Attributes
    ----------
    format
        The version of the file format.
    description
        Free text about the system.
    trump
        The points for each trump card.
    side
        The points for each other card.
    bonus
        The points for voids, singletons, long trumps, and who would get the upcard.
    call
        The count needed to make trump, by kind of call and position.
    alone
        The count needed to go alone. If None, the system never chooses to.
    score
        Adjustments to the thresholds at particular scores.

    Raises
    ------
    EuchreError
        If a key is unknown or missing, or a value is invalid.
    """

    format: Literal[1] = 1
    description: str = ""
    trump: TrumpValues = TrumpValues()
    side: SideValues = SideValues()
    bonus: Bonuses = Bonuses()
    call: Thresholds
    alone: Thresholds | None = None
    score: Annotated[tuple[AtScore, ...], Field(max_length=1000)] = ()

    @classmethod
    def read(cls, source: PathLike) -> Self:
        """Load a system.

        Parameters
        ----------
        source
            The path of a TOML file, or the name of a shipped system such as ``"balanced"``.

        Returns
        -------
        System
            The validated system.

        Raises
        ------
        EuchreError
            If the file cannot be read, is not a valid system, or has a newer format.
        """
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
        """Format the system as TOML.

        Returns
        -------
        str
            The text that `write` saves. Values that equal their defaults are left out.
        """
        return tomli_w.dumps({"format": self.format} | self.model_dump(exclude_defaults=True))

    def write(self, path: PathLike) -> None:
        """Save the system as a TOML file.

        Parameters
        ----------
        path
            The file to create.

        Raises
        ------
        EuchreError
            If the file exists or cannot be written.
        """
        require_free(path)
        with new_file(path) as file:
            file.write(self.to_toml().encode())

    def agent(self, rules: RulesLike = "standard", name: str = "point count") -> "PointCount":
        """Build the agent that bids by this system, and otherwise plays as ``heuristic``.

        Parameters
        ----------
        rules
            The game: a `Rules`, or a preset with any options.
        name
            The agent's name in results.

        Returns
        -------
        PointCount
            The agent.

        Raises
        ------
        EuchreError
            Unless the game has two teams of two, an upcard and no duplicate cards.
        """
        return PointCount(self, name, Rules.of(rules))

    @property
    def weights(self) -> Array:
        """The points for each term, in the order of `TERMS`."""
        return np.array([getattr(getattr(self, group), key) for group, key in TERMS], np.float64)


def require_countable(rules: Rules, what: str) -> None:
    """Raise `EuchreError` if point counts do not apply to the game. ``what`` is the subject of the message."""
    if (rules.seats, rules.teams, rules.bidding) != (4, "fixed", "upcard") or rules.deck == 48:
        raise EuchreError(f"{what} is for two pairs, an upcard and a single pack, not for {rules}")


class PointCount(Heuristic):
    """An agent that makes trump and goes alone by a `System`, and leaves every other decision to the heuristic."""

    def __init__(self, system: System, name: str, rules: Rules, seed: int = 0, threads: int = 1) -> None:
        super().__init__(name, rules, seed, threads)
        require_countable(rules, f"the point count {name}")
        self.system = system
        self._weights = system.weights

    def choose(self, view: View) -> Array:
        """Return the heuristic's actions, with the system's in their place for calling and for going alone."""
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
        """Return the cards to count, as bit sets. A dealer who would pick up keeps the upcard and discards best."""
        hands: Array = view.tables["hand"][np.arange(len(view)), view.player]
        takes = (view.tables["phase"] == ORDER) & (view.player == view.tables["dealer"])
        upcards = 1 << view.tables["upcard"].astype(np.int64)
        hands = np.where(takes, hands | upcards, hands)
        if len(rows := np.flatnonzero(np.bitwise_count(hands) > self.rules.hand_size)):
            dealers, spare, options = view[rows], hands[rows] & ~upcards[rows], []
            for _ in range(self.rules.hand_size):
                options.append(hands[rows] ^ spare & -spare)  # discard the lowest set bit of `spare`
                spare &= spare - 1
            counts = [self._total(term_counts(dealers, trump[rows], option)) for option in options]
            hands[rows] = np.array(options)[np.argmax(counts, axis=0), np.arange(len(rows))]
        return hands

    def count(self, view: View, trump: Array) -> Array:
        """Return the point count of each player to move, supposing that the row's ``trump`` is made."""
        return self._total(term_counts(view, trump, self.kept(view, trump)))

    def needed(self, view: View, trump: Array, to: Literal["call", "alone"]) -> Array:
        """Return the count that each player to move needs to call or to go alone, at that position and score."""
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
        """Itemise the count on one row: a dict for each suit that the player could call, or has just called."""
        self._check(view)
        seen, names, records = view[row], self.action_names, []
        situation = seen.situation()
        options: tuple[str | None, ...] = ()
        if self._is_calling(seen)[0]:
            options = situation.legal
        elif situation.phase == "alone":
            options = (situation.trump,)
        for suit in (suit for suit in SUITS if suit in options):
            trump = np.array([SUITS.index(suit)])
            hand = self.kept(seen, trump)
            counts, earning = term_counts(seen, trump, hand)[0], cards_of_term(self.rules)[trump[0]]
            terms = [
                {
                    "term": ".".join(TERMS[term]),
                    "cards": [names[card] for card in members(int(hand[0] & earning[term]))]
                    if term < CARD_TERMS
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
        """Return what a result records about this agent, including the whole system."""
        return super().describe() | {"system": self.system.model_dump(mode="json")}

    def _total(self, counts: Array) -> Array:
        return np.asarray((counts * self._weights).sum(axis=1).round(6))  # rounded, or 0.1 + 0.7 would miss 0.8

    def _is_calling(self, view: View) -> Array:
        """Return the rows that choose trump by the count. A dealer who turns up the joker chooses without looking."""
        blind = view.tables["upcard"] == self.games[0]["joker_card"]
        return np.asarray(np.isin(view.tables["phase"], (ORDER, NAME)) & ~blind)

    def _needed_to_call(self, view: View, trump: Array) -> Array:
        needed = self.needed(view, trump, "call")
        if self.rules.canadian_loner and self.system.alone:  # the second seat must go alone if it orders up
            compelled = (view.tables["phase"] == ORDER) & (seat_of(view) == SEATS.index("second"))
            needed[compelled] = np.maximum(needed, self.needed(view, trump, "alone"))[compelled]
        return needed

    def _surpluses(self, view: View) -> Array:
        """Return each suit's count minus its threshold, or -inf where it may not be called, with shape ``(n, 4)``."""
        surplus = np.full((len(view), 4), -np.inf)
        for suit in range(4):
            if len(rows := np.flatnonzero(view.tables["legal"] >> self.games[0]["trump_action"][suit] & 1)):
                callers, trump = view[rows], np.full(len(rows), suit)
                surplus[rows, suit] = self.count(callers, trump) - self._needed_to_call(callers, trump)
        return surplus
