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
    add_up,
    after_each_discard,
    call_of,
    cards_held,
    cards_of_term,
    is_blind,
    seat_of,
    term_counts,
)
from euchre_env.agents.toml_files import read_toml
from euchre_env.cards import SUITS, card_names
from euchre_env.engine.table import ALONE, NAME, NO_TRUMP, ORDER
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.situation import members
from euchre_env.state.view import View
from euchre_env.util.files import PathLike, new_file, require_free
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

Scores = Annotated[tuple[Annotated[int, Field(ge=0, le=200)], ...], Field(min_length=1)]
Aim = Literal["call", "alone"]  # what a threshold is for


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

    @classmethod
    def of(cls, table: Array) -> Self:
        """Build the thresholds from an array laid out as `table` is."""
        by_seat = [BySeat(**dict(zip(SEATS, row, strict=True))) for row in table.tolist()]
        return cls(**dict(zip(CALLS, by_seat, strict=True)))

    @property
    def table(self) -> Array:
        """The thresholds, indexed as `CALLS` and then as `SEATS`."""
        return np.array([[getattr(getattr(self, call), seat) for seat in SEATS] for call in CALLS], np.float64)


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
            If the game has no upcard.
        """
        return PointCount(self, name, Rules.of(rules))

    @property
    def weights(self) -> Array:
        """The points for each term, in the order of `TERMS`."""
        return np.array([getattr(getattr(self, group), key) for group, key in TERMS], np.float64)


def require_countable(rules: Rules, what: str) -> None:
    """Raise `EuchreError` unless the game has two pairs, an upcard and a single pack. ``what`` starts the message."""
    if (rules.seats, rules.teams, rules.bidding) != (4, "fixed", "upcard") or rules.deck == 48:
        raise EuchreError(f"{what} is for two pairs, an upcard and a single pack, not for {rules}")


def score_adjustment(system: System, to: Aim, call: Array, seat: Array, us: Array, them: Array) -> Array:
    """Return what the system's score rules add to a threshold, for each kind of call, seat and score."""
    added = np.zeros(call.shape)
    for rule in system.score:
        applies = np.isin(SEATS, rule.seats)[seat] & np.isin(CALLS, rule.calls)[call]
        for points, listed in ((us, rule.us), (them, rule.them)):
            applies &= listed is None or np.isin(points, listed)
        added += getattr(rule, to) * applies
    return added


def _us_and_them(view: View) -> tuple[Array, Array]:
    """Return the score of the mover's side, and that of the other side that is nearest to winning."""
    score, rows, sides = view.score, np.arange(len(view)), view.rules.sides
    others = score[rows[:, None], (view.player[:, None] + np.arange(1, sides)) % sides]
    return score[rows, view.player % sides], others.min(axis=1) if view.rules.countdown else others.max(axis=1)


class PointCount(Heuristic):
    """An agent that makes trump and goes alone by a `System`, and leaves every other decision to the heuristic."""

    def __init__(self, system: System, name: str, rules: Rules, seed: int = 0, threads: int = 1) -> None:
        super().__init__(name, rules, seed, threads)
        if rules.bidding != "upcard":
            raise EuchreError(f"the point count {name} is for games with an upcard, not for {rules}")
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
        hands = cards_held(view)
        if len(rows := np.flatnonzero(np.bitwise_count(hands) > self.rules.hand_size)):
            options = after_each_discard(dealers := view[rows])
            counts = [add_up(term_counts(dealers, trump[rows], option), self._weights) for option in options]
            hands[rows] = options[np.argmax(counts, axis=0), np.arange(len(rows))]
        return hands

    def count(self, view: View, trump: Array) -> Array:
        """Return the point count of each player to move, supposing that the row's ``trump`` is made."""
        return add_up(term_counts(view, trump, self.kept(view, trump)), self._weights)

    def needed(self, view: View, trump: Array, to: Aim) -> Array:
        """Return the count that each player to move needs to call or to go alone, at that position and score."""
        thresholds: Thresholds | None = getattr(self.system, to)
        if thresholds is None:
            return np.full(len(view), np.inf)
        call, seat = call_of(view, trump), seat_of(view)
        needed = thresholds.table[call, seat] + score_adjustment(self.system, to, call, seat, *_us_and_them(view))
        return np.asarray(needed.round(6))

    def explain(self, view: View, row: int = 0) -> list[dict[str, Any]]:
        """Itemise the count on one row: a dict for each suit that the player could call, or has just called."""
        self._check(view)
        seen, records = view[row], []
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
                    "cards": self._names(hand[0] & earning[term]) if term < CARD_TERMS else [],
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
                    "cards": self._names(hand[0]),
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

    def _names(self, cards: int) -> list[str]:
        """Name the cards of a bit set, from the lowest rank up. A card that is held twice is named twice."""
        names = card_names(self.rules.deck, self.rules.joker)
        return [names[face] for face in sorted(card % len(names) for card in members(int(cards)))]

    def _is_calling(self, view: View) -> Array:
        """Return the rows that choose trump by the count. A dealer who turns up the joker chooses without looking."""
        return np.asarray(np.isin(view.tables["phase"], (ORDER, NAME)) & ~is_blind(view))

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
