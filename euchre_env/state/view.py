"""`View`: what an agent is shown."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.engine.encode.view_kernels import copy_views, hidden_card_rows, true_actions
from euchre_env.engine.episodes import observe_tables
from euchre_env.engine.game import game_of
from euchre_env.engine.table import HIDDEN, MAX_MOVES, TABLE, row_numbers, take_numbered
from euchre_env.errors import EuchreError, whole_number
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.situation import Situation, called_score, situation_of
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

PADDING = -1
_INT64 = np.dtype(np.int64)
_GRAIN = 1024  # rows; `run_rows` lets Ctrl-C through between runs of these


class History(NamedTuple):
    """The hand's moves so far, forced ones included, as ``(n, MAX_MOVES)`` tokens padded with -1.

    A card that another seat put face down has the token ``len(action_names)``.
    """

    seats: Array
    actions: Array


class View:
    """A snapshot of some tables, each with all that its seat cannot know erased. From `BatchEnv.view`."""

    def __init__(self, rules: Rules, tables: Array, seat: Array, revealed: bool) -> None:
        self.rules = rules
        self.tables = tables  # records of `engine.table.Table`, for compiled agents
        self.seat = seat  # whose view each row is: the mover's, unless another was asked for
        self.revealed = revealed

    def __len__(self) -> int:
        return len(self.tables)

    def __getitem__(self, rows: object) -> "View":
        chosen = row_numbers(len(self), rows)
        return View(self.rules, take_numbered(self.tables, chosen), self.seat.take(chosen), self.revealed)

    @property
    def action_names(self) -> tuple[str, ...]:
        return layout_of(self.rules).action_names

    @property
    def player(self) -> Array:
        """The seat to move."""
        return self.tables["player"].astype(np.int64)

    @property
    def phase(self) -> Array:
        """The kind of decision, as an index into `layout.PHASES`."""
        return self.tables["phase"].astype(np.int64)

    @property
    def score(self) -> Array:
        """``(n, sides)``, as the players call it."""
        return called_score(self.rules, self.tables["score"])

    @cached_property
    def action_mask(self) -> Array:
        return self._encode(0, relative_suits=False)[1]

    def observation(self) -> Array:
        """``(n, features)`` uint8, as `BatchEnv.step` returns it."""
        return self._encode(layout_of(self.rules).size, relative_suits=False)[0]

    def relative(self) -> tuple[Array, Array]:
        """The observation and the mask in relative suits. `from_relative` translates actions back."""
        return self._encode(layout_of(self.rules).size, relative_suits=True)

    def from_relative(self, actions: ArrayLike) -> Array:
        """The true actions for the movers' actions in relative suits."""
        chosen = as_actions(actions, len(self)).copy()
        if ((chosen < 0) | (chosen >= len(self.action_names))).any():
            raise EuchreError(f"actions must be from 0 to {len(self.action_names) - 1}")
        true_actions(game_of(self.rules), self.tables, chosen)
        return chosen

    def hidden_cards(self, relative_suits: bool = False) -> Array:
        """For critics and belief heads: each seat's cards, the observer's first, then those out of play."""
        if not self.revealed:
            raise EuchreError("this view has no hidden cards: ask for batch.view(reveal=True)")
        planes = np.empty((len(self), layout_of(self.rules).hidden_size), np.uint8)
        shared = (game_of(self.rules), bool(relative_suits))
        run_rows(hidden_card_rows, shared, (self.tables, self.seat, planes), 1, _GRAIN)
        return planes

    def concealed(self) -> "View":
        """This view without the hidden cards."""
        return view_of(self.rules, self.tables, self.seat) if self.revealed else self

    def history(self) -> History:
        made = np.arange(MAX_MOVES) < self.tables["moves"][:, None]
        actions = np.where(self.tables["action"] == HIDDEN, len(self.action_names), self.tables["action"])
        seats, actions = (
            np.where(made, tokens, PADDING).astype(np.int64) for tokens in (self.tables["mover"], actions)
        )
        return History(seats, actions)

    def situation(self, row: int = 0) -> Situation:
        """One row in friendly names."""
        row = whole_number("the row", row, -len(self), len(self) - 1)
        return situation_of(self.rules, self.tables[row], int(self.seat[row]))

    def _encode(self, features: int, relative_suits: bool) -> tuple[Array, Array]:
        observation = np.empty((len(self), features), np.uint8)
        mask = np.empty((len(self), len(self.action_names)), np.bool_)
        rows = (self.tables, self.seat, observation, mask)
        run_rows(observe_tables, (game_of(self.rules), relative_suits), rows, 1, _GRAIN)
        return observation, mask


def view_of(rules: Rules, tables: Array, seats: Array, rows: Array | None = None, reveal: bool = False) -> View:
    """Whole tables, or some ``rows`` of them, as ``seats`` see them: one seat for each row of the result."""
    rows = np.arange(len(tables), dtype=np.int64) if rows is None else rows
    seats, views = np.ascontiguousarray(seats, np.int64), np.empty(len(rows), TABLE)
    run_rows(copy_views, (game_of(rules), tables, reveal), (rows, seats, views), 1, _GRAIN)
    return View(rules, views, seats, reveal)


def as_actions(actions: ArrayLike, size: int, kind: str = "action") -> Array:
    """``actions`` as the array that kernels take, refused unless it has one integer a table."""
    if type(actions) is np.ndarray and actions.dtype is _INT64 and actions.shape == (size,) and actions.flags.carray:
        return actions
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:  # ragged, or a tensor that is not on the CPU
        raise EuchreError(f"expected one integer {kind} for each table, shape ({size},); {error}") from None
    if array.shape != (size,) or (array.dtype.kind not in "iu" and size):
        raise EuchreError(
            f"expected one integer {kind} for each table, shape ({size},); got {array.dtype}, shape {array.shape}"
        )
    # Numba would compile every kernel again for a read-only or unaligned array.
    return array.astype(np.int64, copy=not array.flags.carray)
