"""`View`: the part of each table that one seat may see, which is all that an agent is given."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.engine.encode.view_kernels import copy_views, hidden_card_rows, true_actions
from euchre_env.engine.episodes import observe_tables
from euchre_env.engine.game import game_of
from euchre_env.engine.table import TABLE, row_numbers, take_numbered
from euchre_env.errors import EuchreError, whole_number
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.situation import Situation, situation_of
from euchre_env.state.tables import Tables, common_rules, join_records, require_interchangeable, write_score
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

_INT64 = np.dtype(np.int64)
_GRAIN = 1024  # rows; `run_rows` sizes its kernel calls from this, and Ctrl-C is noticed between calls


class View(Tables):
    """A snapshot of some tables, each with everything that one seat cannot know erased.

    Get one from `BatchEnv.view`. It also has every property of `Tables`, and ``view[rows]`` copies some of its rows.

    Attributes
    ----------
    rules
        The game played at every table.
    tables
        Records of `engine.table.Table`, which compiled agents read directly.
    seat
        For each row, the seat whose view it is. That is the seat to move, unless another was asked for.
    revealed
        Whether the hidden cards were kept, as by ``batch.view(reveal=True)``.
    """

    def __init__(self, rules: Rules, tables: Array, seat: Array, revealed: bool) -> None:
        self.rules = rules
        self.tables = tables
        self.seat = seat
        self.revealed = revealed

    def __getitem__(self, rows: object) -> "View":
        chosen = row_numbers(len(self), rows)
        return View(self.rules, take_numbered(self.tables, chosen), self.seat.take(chosen), self.revealed)

    @cached_property
    def action_mask(self) -> Array:
        """``(n, actions)``: whether each action is legal. A row is all false if its seat is not to move."""
        return self._encode(0, relative_suits=False)[1]

    def observation(self) -> Array:
        """Encode each row as an observation, the same that `BatchEnv.step` returns.

        Returns
        -------
        numpy.ndarray
            ``(n, features)`` uint8, with the columns that `layout_of` describes.
        """
        return self._encode(layout_of(self.rules).size, relative_suits=False)[0]

    def relative(self) -> tuple[Array, Array]:
        """Encode each row in relative suits, which are counted from trump instead of by name.

        Use `from_relative` to translate the chosen actions back.

        Returns
        -------
        observation : numpy.ndarray
            ``(n, features)`` uint8.
        action_mask : numpy.ndarray
            ``(n, actions)`` booleans.
        """
        return self._encode(layout_of(self.rules).size, relative_suits=True)

    def from_relative(self, actions: ArrayLike) -> Array:
        """Translate actions from relative suits to the true suits.

        Parameters
        ----------
        actions
            For each row, the id of the mover's action, as numbered in the mask from `relative`.

        Returns
        -------
        numpy.ndarray
            The true action ids.

        Raises
        ------
        EuchreError
            If there is not one integer for each row, or an id is out of range.
        """
        chosen = as_actions(actions, len(self)).copy()
        if ((chosen < 0) | (chosen >= len(self.action_names))).any():
            raise EuchreError(f"actions must be from 0 to {len(self.action_names) - 1}")
        true_actions(game_of(self.rules), self.tables, chosen)
        return chosen

    def hidden_cards(self, relative_suits: bool = False) -> Array:
        """Encode where every card is, as an input for a critic or a target for a belief head.

        Parameters
        ----------
        relative_suits
            Whether to count the suits from trump, as `relative` does.

        Returns
        -------
        numpy.ndarray
            ``(n, (seats + 1) * cards)`` uint8: each seat's cards, the observer's first, then the cards out of play.

        Raises
        ------
        EuchreError
            If the view is not revealed.
        """
        if not self.revealed:
            raise EuchreError("this view has no hidden cards: ask for batch.view(reveal=True)")
        planes = np.empty((len(self), layout_of(self.rules).hidden_size), np.uint8)
        shared = (game_of(self.rules), bool(relative_suits))
        run_rows(hidden_card_rows, shared, (self.tables, self.seat, planes), 1, _GRAIN)
        return planes

    def concealed(self) -> "View":
        """Erase the hidden cards.

        Returns
        -------
        View
            A concealed copy if this view is revealed, and otherwise this view itself.
        """
        return view_of(self.rules, self.tables, self.seat) if self.revealed else self

    def restricted(self, allowed: ArrayLike) -> "View":
        """Make only some actions legal, to ask an agent for its choice among those.

        Networks, `heuristic`, `random` and any agent that reads `action_mask` obey the restriction. An agent that
        searches works out the legal actions from the rules, so it may ignore the restriction.

        Parameters
        ----------
        allowed
            Booleans shaped like `action_mask`.

        Returns
        -------
        View
            A copy whose legal actions are those that are both legal here and allowed.

        Raises
        ------
        EuchreError
            If ``allowed`` has the wrong shape, or leaves a mover with no action.
        """
        mask, shape = np.asarray(allowed, np.bool_), (len(self), len(self.action_names))
        if mask.shape != shape:
            raise EuchreError(f"allowed must have the mask's shape {shape}, not {mask.shape}")
        view = self[:]
        view.tables["legal"] &= mask @ (1 << np.arange(shape[1], dtype=np.int64))
        if (stuck := (view.choices == 0) & (self.choices > 0)).any():
            raise EuchreError(f"row {stuck.argmax()} is allowed none of its legal actions")
        return view

    def replace(self, *, rules: Rules | None = None, score: ArrayLike | None = None) -> "View":
        """Show the same positions as part of another game, or at another score.

        Parameters
        ----------
        rules
            Rules with the same cards, seats and actions, such as these with another target. The legal actions are not
            worked out again.
        score
            ``(n, sides)`` or ``(sides,)`` integers, as the players announce them.

        Returns
        -------
        View
            A copy with these changes.

        Raises
        ------
        EuchreError
            If the rules have other cards, seats or actions, or a score is impossible.
        """
        view = self[:]
        if rules is not None:
            require_interchangeable(self.rules, rules)
            view.rules = rules
        if score is not None:
            write_score(view.rules, view.tables, score)
        return view

    @staticmethod
    def concatenate(parts: Sequence["View"]) -> "View":
        """Join several views into one.

        Parameters
        ----------
        parts
            At least one view, all under the same rules.

        Returns
        -------
        View
            Their rows, in order. It is revealed only if every part is.

        Raises
        ------
        EuchreError
            If there are no parts, or their rules differ.
        """
        rules, revealed = common_rules(parts), all(part.revealed for part in parts)
        tables = join_records([(part if revealed else part.concealed()).tables for part in parts])
        return View(rules, tables, np.concatenate([part.seat for part in parts]), revealed)

    def situation(self, row: int = 0) -> Situation:
        """Describe one row with the names of cards and actions instead of their ids.

        Parameters
        ----------
        row
            The index of the row.

        Returns
        -------
        Situation
            What that row's seat knows.

        Raises
        ------
        EuchreError
            If there is no such row.
        """
        row = whole_number("the row", row, -len(self), len(self) - 1)
        return situation_of(self.rules, self.tables[row], int(self.seat[row]))

    def _encode(self, features: int, relative_suits: bool) -> tuple[Array, Array]:
        """Return the observations and the masks. With ``features`` of 0, only the masks are computed."""
        observation = np.empty((len(self), features), np.uint8)
        mask = np.empty((len(self), len(self.action_names)), np.bool_)
        rows = (self.tables, self.seat, observation, mask)
        run_rows(observe_tables, (game_of(self.rules), relative_suits), rows, 1, _GRAIN)
        return observation, mask


def view_of(rules: Rules, tables: Array, seats: Array, rows: Array | None = None, reveal: bool = False) -> View:
    """Build a `View` of some table records, or of the given ``rows`` of them. ``seats`` has each row's observer."""
    rows = np.arange(len(tables), dtype=np.int64) if rows is None else rows
    seats, views = np.ascontiguousarray(seats, np.int64), np.empty(len(rows), TABLE)
    run_rows(copy_views, (game_of(rules), tables, reveal), (rows, seats, views), 1, _GRAIN)
    return View(rules, views, seats, reveal)


def as_actions(actions: ArrayLike, size: int, kind: str = "action") -> Array:
    """Convert ``actions`` to the int64 array that kernels take, or raise unless it has exactly ``size`` integers.

    ``kind`` is what the error message calls the values.
    """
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
