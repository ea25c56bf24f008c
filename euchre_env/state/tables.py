"""`Tables`: the properties that a `BatchEnv`, a `View` and a `Finished` all have."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.engine.table import HIDDEN, MAX_MOVES, NONE, TABLE, UNDECIDED
from euchre_env.errors import EuchreError, unknown
from euchre_env.layout import PHASES, layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.situation import called_score, member_mask
from euchre_env.util.types import Array

PADDING = -1
LONGEST_HISTORY = MAX_MOVES  # moves in a hand
_LARGEST_SCORE = 2000
WHOLE_RECORD = np.dtype((np.void, TABLE.itemsize))  # numpy copies this as raw bytes, faster than TABLE's fields


class History(NamedTuple):
    """The hand's moves so far, forced ones included, as ``(n, MAX_MOVES)`` tokens padded with -1.

    Attributes
    ----------
    seats
        The seat that made each move.
    actions
        Each move's action id. A card that another seat put face down has the token ``len(action_names)``.
    """

    seats: Array
    actions: Array


class Tables:
    """Read-only access to the state of some tables.

    Each property returns a new array with a row for each table, in which -1 stands for no seat, card or trump.

    Parameters
    ----------
    rules
        The game played at every table.
    tables
        Records of `engine.table.Table`, which compiled code reads directly.
    """

    def __init__(self, rules: Rules, tables: Array) -> None:
        self.rules = rules
        self.tables = tables

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each action, indexed by its id. A card's action has the card's id."""
        return layout_of(self.rules).action_names

    @property
    def player(self) -> Array:
        """The seat to move."""
        return self._field("player")

    @property
    def phase(self) -> Array:
        """The kind of decision, as an index into `layout.PHASES`."""
        return self._field("phase")

    @property
    def choices(self) -> Array:
        """The number of legal actions. It is 0 once the hand is over, and in the view of a seat that is not to move."""
        return np.asarray(np.bitwise_count(self.tables["legal"]), np.int64)

    @property
    def score(self) -> Array:
        """``(n, sides)``: the score before the hand, as the players announce it. In some games it counts down."""
        return called_score(self.rules, self.tables["score"])

    @property
    def dealer(self) -> Array:
        """The dealer's seat."""
        return self._field("dealer")

    @property
    def upcard(self) -> Array:
        """The id of the card that was turned up."""
        return self._field("upcard")

    @property
    def hands(self) -> Array:
        """``(n, seats)``: the cards now held, as bit sets of card ids. A view has only those that its seat can see."""
        return np.array(self.tables["hand"][:, : self.rules.seats])

    @property
    def passed_upcard(self) -> Array:
        """``(n, seats)``: whether each seat passed when it could have ordered the upcard."""
        return self._members("passed_upcard", self.rules.seats)

    @property
    def passed(self) -> Array:
        """``(n, seats)``: whether each seat passed when it could have named trump, or bid in an auction."""
        return self._members("passed", self.rules.seats)

    @property
    def maker(self) -> Array:
        """The seat that made trump."""
        return self._field("maker")

    @property
    def makers(self) -> Array:
        """``(n, seats)``: whether each seat was on the maker's side. All are false until the hand is over."""
        return self._members("makers", self.rules.seats)

    @property
    def trump(self) -> Array:
        """The trump, as an index into `cards.CONTRACTS`."""
        return np.where(self.tables["trump"] == UNDECIDED, NONE, self._field("trump"))

    @property
    def picked_up(self) -> Array:
        """Whether the dealer took the upcard."""
        return np.array(self.tables["picked_up"])

    @property
    def alone(self) -> Array:
        """Whether the maker went alone."""
        return np.array(self.tables["alone"])

    @property
    def sitting_out(self) -> Array:
        """``(n, seats)``: whether each seat is out of the play because its partner is alone."""
        return self._members("sitting_out", self.rules.seats)

    @property
    def discard_pending(self) -> Array:
        """Whether the dealer has taken the upcard but has not yet discarded."""
        return np.asarray(self.tables["pending"] >> PHASES.index("discard") & 1 == 1)

    @property
    def moves_made(self) -> Array:
        """The number of moves so far in the hand, forced ones included."""
        return self._field("moves")

    @property
    def cards_played(self) -> Array:
        """The number of cards played to tricks so far."""
        return np.asarray(np.bitwise_count(self.tables["gone"]), np.int64)

    @property
    def voids(self) -> Array:
        """``(n, seats, 4)``: whether each seat has failed to follow each suit."""
        return self._members("voids", 4 * self.rules.seats).reshape(len(self), self.rules.seats, 4)

    @property
    def tricks(self) -> Array:
        """``(n, seats)``: the tricks that each seat has won."""
        return self._field("tricks")[:, : self.rules.seats]

    @property
    def points(self) -> Array:
        """``(n, sides)``: the points won in the hand, once it is over. A gain is positive, even in a countdown game."""
        return self._field("points")[:, : self.rules.sides]

    @property
    def games_won(self) -> Array:
        """``(n, sides)``: the games won so far in a series."""
        return self._field("games")[:, : self.rules.sides]

    @property
    def winners(self) -> Array:
        """``(n, sides)``: the sides that won the match, if it ended with this hand; all of them in a draw."""
        return self._members("winners", self.rules.sides)

    def in_phase(self, *phases: str) -> Array:
        """Test the kind of decision that each table is at.

        Parameters
        ----------
        *phases
            Names from `layout.PHASES`, such as ``"play"`` or ``"over"``.

        Returns
        -------
        numpy.ndarray
            Whether each table is in any of these phases.

        Raises
        ------
        EuchreError
            If a name is not a phase.
        """
        return np.asarray(_phase_mask(phases).take(self.tables["phase"]))

    def place_of(self, seats: ArrayLike) -> Array:
        """Convert seats to places in the order of bidding.

        Parameters
        ----------
        seats
            One seat for each table, or one for all.

        Returns
        -------
        numpy.ndarray
            0 for the seat on the dealer's left, up to ``rules.seats - 1`` for the dealer. It indexes `seat_names`.
        """
        return np.asarray((np.asarray(seats) - self.dealer - 1) % self.rules.seats)

    def history(self) -> History:
        """List the moves of the hand so far.

        Returns
        -------
        History
            The seats and the actions, as padded arrays of tokens.
        """
        made = np.arange(MAX_MOVES) < self.tables["moves"][:, None]
        actions = np.where(self.tables["action"] == HIDDEN, len(self.action_names), self.tables["action"])
        seats, actions = (
            np.where(made, tokens, PADDING).astype(np.int64) for tokens in (self.tables["mover"], actions)
        )
        return History(seats, actions)

    def _field(self, name: str) -> Array:
        return self.tables[name].astype(np.int64)

    def _members(self, name: str, size: int) -> Array:
        return member_mask(self._field(name), size)


@cache
def _phase_mask(phases: tuple[str, ...]) -> Array:
    for phase in phases:
        if phase not in PHASES:
            raise unknown("phase", phase, PHASES)
    return np.isin(PHASES, phases)


def join_records(parts: Sequence[Array]) -> Array:
    """Concatenate arrays of table records."""
    return np.concatenate([part.view(WHOLE_RECORD) for part in parts]).view(TABLE)


def common_rules(parts: Sequence[Tables]) -> Rules:
    """Return the rules of some tables that are to be concatenated, which must be the same for all."""
    if not parts:
        raise EuchreError("there is nothing to concatenate: give at least one part")
    rules = parts[0].rules
    for part in parts:
        if part.rules is not rules and part.rules != rules:
            raise EuchreError(f"tables of {rules} and of {part.rules} cannot be mixed")
    return rules


def require_interchangeable(rules: Rules, other: Rules) -> None:
    """Raise `EuchreError` unless the two sets of rules have the same cards, seats and actions."""
    shapes = [
        (each.cards, each.seats, each.sides, each.hand_size, layout_of(each).action_names) for each in (rules, other)
    ]
    if shapes[0] != shapes[1]:
        raise EuchreError(f"{other} cannot replace {rules}: their cards, seats or actions differ")


def write_score(rules: Rules, tables: Array, score: ArrayLike) -> None:
    """Validate a score, given by side as the players announce it, and write it to some table records."""
    called, shape = np.asarray(score), (len(tables), rules.sides)
    if called.dtype.kind not in "iu" or called.shape not in (shape, shape[1:]):
        raise EuchreError(
            f"expected integer scores of shape {shape} or {shape[1:]}; got {called.dtype}, {called.shape}"
        )
    target = rules.target or 0
    progress = target - called.astype(np.int64) if rules.countdown else called.astype(np.int64)
    if target and (progress >= target).any():
        raise EuchreError(f"at one of these scores the game of {rules} is already over")
    may_fall = rules.countdown or rules.bidding == "auction"
    if (np.abs(progress) > _LARGEST_SCORE).any() or (not may_fall and (progress < 0).any()):
        raise EuchreError(f"one of these scores is impossible in {rules}")
    tables["score"][:, : rules.sides] = progress
