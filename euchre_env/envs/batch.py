"""`BatchEnv`: many tables, stepped together."""

import copy
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from euchre_env.engine.episodes import MODE, first_refused, observe_tables, start_episodes, step_tables
from euchre_env.engine.game import game_of
from euchre_env.engine.rng import seed_key
from euchre_env.engine.table import NONE, OVER, RUNNING, TABLE, TERMINATED, TRUNCATED, row_numbers, take, take_numbered
from euchre_env.engine.undo import take_back_step
from euchre_env.envs.set_deals import SetDeals
from euchre_env.errors import EuchreError, IllegalActionError, unknown, whole_number
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.deal import Deal
from euchre_env.state.finished import Finished
from euchre_env.state.tables import WHOLE_RECORD, Tables, common_rules, join_records, write_score
from euchre_env.state.view import View, as_actions, view_of
from euchre_env.util.allocation import Recycler, room_for
from euchre_env.util.threads import run_rows, thread_count
from euchre_env.util.types import Array

Episode = Literal["hand", "match"]
Purpose = Literal["training", "tuning", "reporting"]
Illegal = Literal["raise", "forfeit"]

MAX_TABLES = 2**22  # about 8 GB with the observations
_TABLES_A_THREAD = 1024  # with fewer, waking a thread costs more than it saves
_TABLES_A_CALL = 2**18  # Python sees Ctrl-C only between calls
_NOT_MOVED = -128  # in `Step.player`, at the tables that a step has not reached
_RECYCLED_BYTES = 2**24  # the allocator itself reuses a smaller block
_BYTE, _FLAG, _SEAT, _REWARD = map(np.dtype, (np.uint8, np.bool_, np.int64, np.float32))
_REST_OF_A_STEP = 64  # bytes a table, beside its observation


def require_switches(**switches: object) -> None:
    for name, switch in switches.items():
        if not isinstance(switch, bool | np.bool_):
            raise EuchreError(f"{name} must be True or False, not {switch!r}")


class Step(NamedTuple):
    """The first three are for the seat now to move; the rest tell what the last actions did."""

    observation: Array  # (n, features) uint8
    action_mask: Array  # (n, actions) bool
    player: Array  # (n,)
    rewards: Array  # (n, seats) float32
    terminated: Array  # (n,)
    truncated: Array  # (n,)
    hand_over: Array  # (n,)


class BatchEnv(Tables):
    """``size`` independent tables. docs/environments.md describes each option.

    Table ``i`` plays episodes ``i``, ``i + size``, ``i + 2 * size`` and so on, and an episode's cards
    depend only on its number, the seed and the purpose.
    """

    def __init__(
        self,
        size: int,
        rules: RulesLike = "standard",
        episode: Episode = "hand",
        seed: int = 0,
        threads: int | None = 1,
        autoreset: bool = True,
        *,
        purpose: Purpose = "training",
        illegal: Illegal = "raise",
        skip_forced: bool = False,
        relative_suits: bool = False,
        observations: bool = True,
    ) -> None:
        too_many = isinstance(size, Integral) and size > MAX_TABLES  # refused below, with an estimate
        size = int(size) if too_many else whole_number("the number of tables", size, 1, MAX_TABLES)
        for kind, value, choices in (
            ("episode", episode, Episode),
            ("purpose", purpose, Purpose),
            ("illegal", illegal, Illegal),
        ):
            if value not in get_args(choices):
                raise unknown(kind, value, get_args(choices))
        require_switches(
            autoreset=autoreset, skip_forced=skip_forced, relative_suits=relative_suits, observations=observations
        )
        self.rules = Rules.of(rules)
        self.layout = layout_of(self.rules)
        self.episode = episode
        self.purpose = purpose
        self.threads = thread_count(threads)
        self._features = self.layout.size if observations else 0
        self._started = False
        self._numbered = False  # whether each table's next episode follows from its `episode`
        self._recycler = Recycler()

        # The arrays that kernels take.
        self.games = game_of(self.rules)
        with self._room_for(size):
            self.tables = np.zeros(size, TABLE)
            self.ended = np.zeros(size, TABLE)
        switches = (episode == "match", autoreset, skip_forced, relative_suits, illegal == "forfeit")
        self.modes = np.array([(seed_key(seed, purpose), size, *switches)], MODE)

    @classmethod
    def from_tables(
        cls, rules: RulesLike, tables: Array, threads: int | None = 1, *, skip_forced: bool = False
    ) -> Self:
        """Make a batch that plays some hands on to their ends. It makes no observations, and does not deal again.

        Parameters
        ----------
        rules
            The game that the tables are playing.
        tables
            A one-dimensional array of table records with every card shown, as from `sample_worlds`. The batch steps
            them in place, unless the array is read-only or not contiguous.
        threads
            The most threads to step with; None is every core.
        skip_forced
            Whether to make each move that has no alternative, instead of asking for it.

        Returns
        -------
        BatchEnv
            A table for each record.

        Raises
        ------
        EuchreError
            If ``tables`` is not such an array, or is from a concealed view.
        """
        if not (isinstance(tables, np.ndarray) and tables.dtype == TABLE and tables.ndim == 1):
            raise EuchreError("tables must be a one-dimensional array of table records, such as batch.tables")
        if (tables["deck"][:, 0] < 0).any():
            raise EuchreError("these tables are from a concealed view: draw whole ones with agents.worlds")
        batch = cls(1, rules, threads=threads, autoreset=False, skip_forced=skip_forced, observations=False)
        batch.deal()
        batch.tables = (tables if tables.flags.carray else take(tables, slice(None))).view(TABLE)
        batch.ended = np.zeros(len(tables), TABLE)
        if (over := tables["phase"] == OVER).any():
            batch.ended[over] = tables[over]
        return batch

    @staticmethod
    def concatenate(parts: Sequence["BatchEnv"]) -> "BatchEnv":
        """Join copies of several batches into one.

        Parameters
        ----------
        parts
            At least one batch, all under the same rules.

        Returns
        -------
        BatchEnv
            Their tables, in order, with the seed and the options of the first.

        Raises
        ------
        EuchreError
            If there are no parts, their rules differ, or one has not been dealt.
        """
        common_rules(parts)
        for part in parts:
            part.require_dealt()
        joined = parts[0][:0]
        with joined._room_for(sum(map(len, parts))):
            joined.tables = join_records([part.tables for part in parts])
            joined.ended = join_records([part.ended for part in parts])
        return joined

    # These two are plain attributes, except after `_call_off`.
    @cached_property
    def tables(self) -> Array:  # type: ignore[override]
        return self._take_back()[0]

    @cached_property
    def ended(self) -> Array:
        return self._take_back()[1]

    @property
    def action_names(self) -> tuple[str, ...]:
        """The index is the action's id."""
        return self.layout.action_names

    @property
    def running(self) -> Array:
        """Whether each table's episode is in progress. With ``autoreset`` it always is."""
        return np.asarray(self.tables["status"] == RUNNING)

    @property
    def truncated(self) -> Array:
        """Whether each table is idle because its match reached ``max_hands``."""
        return np.asarray(self.tables["status"] == TRUNCATED)

    @property
    def episode_numbers(self) -> Array:
        """The number of the episode at each table."""
        return self._field("episode")

    def reset(
        self,
        deals: Sequence[Deal] | None = None,
        *,
        seed: int | None = None,
        episodes: ArrayLike | None = None,
    ) -> Step:
        """Start each table's next episode, or with a ``seed`` its first.

        ``deals`` sets the first hand at each table. ``episodes`` chooses the episodes by number.
        """
        self.deal(deals, seed=seed, episodes=episodes)
        return self.observe()

    def deal(
        self,
        deals: Sequence[Deal] | None = None,
        *,
        seed: int | None = None,
        episodes: ArrayLike | None = None,
    ) -> None:
        """`reset`, without making observations."""
        set_deals = None if deals is None else SetDeals(self.rules, deals, len(self))
        if episodes is not None:
            numbers = as_actions(episodes, len(self), "episode number")
            if (numbers < 0).any():
                raise EuchreError(f"episodes are numbered from 0; got {numbers.min()}")
        elif self._numbered and seed is None:
            numbers = self.tables["episode"] + self.modes["stride"]
        else:
            numbers = np.arange(len(self), dtype=np.int64)
        if seed is not None:
            self.modes["key"] = seed_key(seed, self.purpose)
        try:
            self._started, self._numbered = False, True
            run_rows(self._start_episodes, (), (self.tables, self.ended, numbers), self.threads, _TABLES_A_THREAD)
            if set_deals is not None:
                set_deals.lay_out(self.tables)
            self._started = True
        except BaseException:  # such as Ctrl-C: the next reset deals these episodes
            self.tables["episode"] = numbers - self.modes["stride"]
            raise

    def set_score(self, score: ArrayLike) -> None:
        """Change the score at which the hands in progress are played.

        Parameters
        ----------
        score
            ``(n, sides)`` or ``(sides,)`` integers, as the players call them.

        Raises
        ------
        EuchreError
            If no cards have been dealt, or a score is impossible in a game that is still being played.
        """
        self.require_dealt()
        write_score(self.rules, self.tables, score)

    def vary_randomness(self, offsets: ArrayLike) -> None:
        """Make agents that sample their moves choose independently at copies of one table.

        An agent draws its randomness from its seed and from a number that each hand is dealt with, so copies of a
        table would otherwise all get the same draw. The cards do not change.

        Parameters
        ----------
        offsets
            An integer for each table, which is added to that number. Give each copy a different one.

        Raises
        ------
        EuchreError
            If there is not one integer for each table.
        """
        self.tables["nonce"] += as_actions(offsets, len(self), "offset")

    def observe(self) -> Step:
        """The tables as they stand, with no rewards: a starting point for a copy."""
        self.require_dealt()
        step = self._empty_step()
        step.player[:] = self.tables["player"]
        step.rewards[:] = step.hand_over[:] = 0
        status = self.tables["status"].copy()  # gathered once
        step.terminated[:], step.truncated[:] = status == TERMINATED, status == TRUNCATED
        relative_suits = bool(self.modes["relative_suits"][0])
        rows = (self.tables, step.player, step.observation, step.action_mask)
        run_rows(observe_tables, (self.games, relative_suits), rows, self.threads, _TABLES_A_THREAD)
        return step

    def step(self, actions: ArrayLike, out: Step | None = None) -> Step:
        """Make one decision at every table. The result is written into ``out``, an earlier one, if given.

        A step that raises, for an illegal action or for Ctrl-C, moves no table.
        """
        self.require_dealt()
        chosen = as_actions(actions, len(self.tables))
        if out is not None:
            self._check_buffers(out)
        step = self._empty_step() if out is None else out
        step.player.fill(_NOT_MOVED)
        try:
            if self.threads == 1 and len(chosen) <= _TABLES_A_CALL:
                row = step_tables(self.games, self.modes, False, self.tables, self.ended, chosen, *step)
            elif (row := first_refused(self.games, self.modes, self.tables, chosen)) == NONE:
                rows = (self.tables, self.ended, chosen, *step)
                run_rows(step_tables, (self.games, self.modes, True), rows, self.threads, _TABLES_A_THREAD)
            if row == NONE:
                return step
        except BaseException:  # such as Ctrl-C, which Python raises only once a kernel has moved its tables
            self._call_off(step)
            raise
        step.player[:] = self.tables["player"]
        raise self.illegal_action(row, int(chosen[row]))

    def view(self, reveal: bool = False, *, seat: int | None = None, rows: object = slice(None)) -> View:
        """The tables as their movers see them, or as ``seat`` does. ``reveal`` keeps the hidden cards."""
        self.require_dealt()
        chosen = row_numbers(len(self), rows)
        seats = self.tables["player"][chosen].astype(np.int64)
        if seat is not None:
            seats[:] = whole_number("seat", seat, 0, self.rules.seats - 1)
        return view_of(self.rules, self.tables, seats, chosen, bool(reveal))

    def finished(self, rows: object = slice(None)) -> Finished:
        """The hand that ended last at each of these tables; ``step.hand_over`` serves as ``rows``."""
        ended = take(self.ended, rows)
        if (ended["phase"] != OVER).any():
            table = row_numbers(len(self), rows)[np.argmax(ended["phase"] != OVER)]
            raise EuchreError(f"table {table} has not finished a hand since it was reset")
        return Finished(self.rules, ended)

    def __getitem__(self, rows: object) -> Self:
        """An independent copy of some tables, which goes on as they would. Rows may repeat."""
        chosen, twin = row_numbers(len(self), rows), object.__new__(type(self))
        with self._room_for(len(chosen)):
            tables, ended = take_numbered(self.tables, chosen), take_numbered(self.ended, chosen)
        vars(twin).update(vars(self), tables=tables, ended=ended, modes=self.modes.copy(), _recycler=Recycler())
        return twin

    def __setitem__(self, rows: object, other: "BatchEnv") -> None:
        """Overwrite some tables with copies of another batch's, which has one table for each of these rows."""
        chosen = row_numbers(len(self), rows)
        if not isinstance(other, BatchEnv) or len(other) != len(chosen):
            raise EuchreError(f"these rows take a BatchEnv of {len(chosen):,} tables")
        common_rules((self, other))
        other.require_dealt()
        self.tables.view(WHOLE_RECORD)[chosen] = other.tables.view(WHOLE_RECORD)
        self.ended.view(WHOLE_RECORD)[chosen] = other.ended.view(WHOLE_RECORD)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # What never changes is shared, and the tables are not copied field by field.
        memo |= {id(fixed): fixed for fixed in (self.rules, self.layout, self.games)}
        memo |= {id(array): take(array, slice(None)) for array in (self.tables, self.ended) if id(array) not in memo}
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        tables, ended = self.tables, self.ended  # reading them takes back an interrupted step
        return vars(self) | {"tables": tables, "ended": ended}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Numba is slow to recognise a dtype that is merely equal to the one it compiled for.
        vars(self).update(state, _recycler=Recycler())
        self.games = game_of(self.rules)
        for name, dtype in (("modes", MODE), ("tables", TABLE), ("ended", TABLE)):
            array = state[name].view(dtype)
            setattr(self, name, array if array.flags.carray else take(array, slice(None)))

    def illegal_action(self, row: int, action: int) -> IllegalActionError:
        """The error that names a table, the action refused there and the legal ones."""
        names, step = self.action_names, self[row].observe()
        name = names[action] if 0 <= action < len(names) else "no such action"
        legal = ", ".join(f"{names[each]} ({each})" for each in np.flatnonzero(step.action_mask[0]))
        choices = f"the legal ones are {legal}" if legal else f"the ids run from 0 to {len(names) - 1}"
        return IllegalActionError(
            f"table {row}: action {action} ({name}) is illegal for seat {step.player[0]}; {choices}"
        )

    def require_dealt(self) -> None:
        if not self._started:
            raise EuchreError("no cards have been dealt: call reset() first")

    def _start_episodes(self, tables: Array, ended: Array, numbers: Array) -> None:
        start_episodes(self.games, self.modes, tables, numbers)
        ended["phase"] = NONE

    def _call_off(self, step: Step) -> None:
        """Have an interrupted step taken back when the tables are next wanted, so that Ctrl-C waits for nothing."""
        self._called_off = self.tables, self.ended, np.where(step.player == _NOT_MOVED, np.int8(NONE), step.hand_over)
        del self.tables, self.ended

    def _take_back(self) -> tuple[Array, Array]:
        tables, ended, _ = rows = self._called_off
        run_rows(take_back_step, (self.games, self.modes, np.zeros(1, TABLE)), rows, 1, _TABLES_A_THREAD)
        self.tables, self.ended = tables, ended
        del self._called_off
        return tables, ended

    def _room_for(self, size: int) -> AbstractContextManager[None]:
        # A loop holds its last step while the next is made.
        return room_for(size, 2 * (TABLE.itemsize + self._features + _REST_OF_A_STEP), MAX_TABLES)

    def _empty_step(self) -> Step:
        size = len(self.tables)
        shape = (size, self._features)
        return Step(
            self._recycler.empty(shape) if size * self._features > _RECYCLED_BYTES else np.empty(shape, _BYTE),
            np.empty((size, len(self.layout.action_names)), _FLAG),
            np.empty(size, _SEAT),
            np.empty((size, self.rules.seats), _REWARD),
            np.empty(size, _FLAG),
            np.empty(size, _FLAG),
            np.empty(size, _FLAG),
        )

    def _check_buffers(self, out: Step) -> None:
        if not isinstance(out, Step):
            raise EuchreError(f"out must be a Step, such as reset() returns, not {type(out).__name__}")
        size = len(self.tables)
        expected = (
            ((size, self._features), _BYTE),
            ((size, len(self.layout.action_names)), _FLAG),
            ((size,), _SEAT),
            ((size, self.rules.seats), _REWARD),
            *[((size,), _FLAG)] * 3,
        )
        for name, array, (shape, dtype) in zip(Step._fields, out, expected, strict=True):
            if not (
                isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype and array.flags.carray
            ):
                raise EuchreError(f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}")
