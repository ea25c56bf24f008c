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
from euchre_env.errors import EuchreError, IllegalActionError, require_switches, unknown, whole_number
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
_TABLES_PER_THREAD = 1024  # the minimum: with fewer, waking a thread costs more than it saves
_TABLES_PER_CALL = 2**18  # the maximum for one kernel call, since Python notices Ctrl-C only between calls
_NOT_MOVED = -128  # fills `Step.player` before a step, to show which tables an interrupted step did not reach
_RECYCLED_BYTES = 2**24  # larger observation arrays come from `Recycler`; the allocator reuses smaller ones itself
_BYTE, _FLAG, _SEAT, _REWARD = map(np.dtype, (np.uint8, np.bool_, np.int64, np.float32))
_OTHER_STEP_BYTES = 64  # for each table: the size of a `Step` without its observation


class Step(NamedTuple):
    """The result of `BatchEnv.reset` or `BatchEnv.step`, with a row for each table.

    The first three fields are for the seat that is now to move. The others describe the effect of the last actions.

    Attributes
    ----------
    observation
        ``(n, features)`` uint8: what the seat to move knows.
    action_mask
        ``(n, actions)`` bool: its legal actions.
    player
        ``(n,)``: the seat to move.
    rewards
        ``(n, seats)`` float32: each seat's reward, which is paid when the episode ends.
    terminated
        ``(n,)``: whether the episode ended by the rules of the game.
    truncated
        ``(n,)``: whether a match was stopped because it reached ``max_hands``.
    hand_over
        ``(n,)``: whether a hand ended, even if its match goes on.
    """

    observation: Array
    action_mask: Array
    player: Array
    rewards: Array
    terminated: Array
    truncated: Array
    hand_over: Array


class BatchEnv(Tables):
    """A vectorised environment: many independent tables, which are stepped together.

    Table ``i`` plays episodes ``i``, ``i + size``, ``i + 2 * size`` and so on. An episode's cards depend only on its
    number, the seed and the purpose. A batch also has every property of `Tables`, and ``batch[rows]`` copies some of
    its tables.

    Parameters
    ----------
    size
        The number of tables, up to 4,194,304.
    rules
        A `Rules`, or the name of a preset with any options.
    episode
        ``"hand"`` for single hands, or ``"match"`` for whole matches, in which the score is kept and the deal rotates.
    seed
        The seed of the deals.
    threads
        The most threads to step with; None is every core. It changes no result.
    autoreset
        Whether a table starts its next episode in the step that ends one. If false, the table becomes idle: its mask is
        empty and its action is ignored.
    purpose
        ``"training"``, ``"tuning"`` or ``"reporting"``. For the same seed, each purpose has independent deals.
    illegal
        With ``"raise"``, an illegal action raises `IllegalActionError` and changes no table. With ``"forfeit"``, it
        ends the hand with the worst score for the mover's side, and so does the action -1.
    skip_forced
        Whether to make a move automatically when it is the only legal one.
    relative_suits
        Whether observations and action ids count the suits from trump, instead of by name.
    observations
        If false, `Step.observation` has no columns, which saves time. Agents read views, so they need none.

    Attributes
    ----------
    layout
        The columns of an observation and the names of the actions.

    Raises
    ------
    EuchreError
        If an argument is invalid, or the batch would not fit in memory.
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
        too_many = isinstance(size, Integral) and size > MAX_TABLES  # `_room_for` refuses it, with a memory estimate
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
        self._has_episode_numbers = False  # whether the tables hold episode numbers from which `deal` can continue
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
        """Make a batch that continues some hands from table records. It has no observations and no autoreset.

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
            Whether to make a move automatically when it is the only legal one.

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
            raise EuchreError("these tables are from a concealed view: sample complete tables with agents.worlds")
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

    # `tables` and `ended` are normally plain attributes, which hide these properties. After an interrupted step,
    # `_defer_undo` deletes the attributes, so the next read of either comes here and undoes the step.
    @cached_property
    def tables(self) -> Array:  # type: ignore[override]
        """The state of each table, as records of `engine.table.Table`."""
        return self._undo_step()[0]

    @cached_property
    def ended(self) -> Array:
        """The final state of the last hand that ended at each table, as records of `engine.table.Table`."""
        return self._undo_step()[1]

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each action, indexed by its id. A card's action has the card's id."""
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
        """Start a new episode at every table. By default each table goes on to its next episode.

        Parameters
        ----------
        deals
            One `Deal` for each table, to use as the episode's first hand.
        seed
            A new seed. The tables start again from its first episodes.
        episodes
            The number of the episode to start at each table.

        Returns
        -------
        Step
            The first decision at each table.

        Raises
        ------
        EuchreError
            If there is not one deal or episode number for each table, or one of them is invalid.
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
        """Start a new episode at every table, as `reset` does, but without computing observations.

        Parameters
        ----------
        deals
            One `Deal` for each table, to use as the episode's first hand.
        seed
            A new seed. The tables start again from its first episodes.
        episodes
            The number of the episode to start at each table.

        Raises
        ------
        EuchreError
            If there is not one deal or episode number for each table, or one of them is invalid.
        """
        set_deals = None if deals is None else SetDeals(self.rules, deals, len(self))
        if episodes is not None:
            numbers = as_actions(episodes, len(self), "episode number")
            if (numbers < 0).any():
                raise EuchreError(f"episodes are numbered from 0; got {numbers.min()}")
        elif self._has_episode_numbers and seed is None:
            numbers = self.tables["episode"] + self.modes["stride"]
        else:
            numbers = np.arange(len(self), dtype=np.int64)
        if seed is not None:
            self.modes["key"] = seed_key(seed, self.purpose)
        try:
            self._started, self._has_episode_numbers = False, True
            run_rows(self._start_episodes, (), (self.tables, self.ended, numbers), self.threads, _TABLES_PER_THREAD)
            if set_deals is not None:
                set_deals.lay_out(self.tables)
            self._started = True
        except BaseException:  # such as Ctrl-C: set the numbers back, so that the next reset deals the same episodes
            self.tables["episode"] = numbers - self.modes["stride"]
            raise

    def set_score(self, score: ArrayLike) -> None:
        """Change the score at which the hands in progress are played.

        Parameters
        ----------
        score
            ``(n, sides)`` or ``(sides,)`` integers, as the players announce them.

        Raises
        ------
        EuchreError
            If no cards have been dealt, or a score is impossible in a game that is still being played.
        """
        self.require_dealt()
        write_score(self.rules, self.tables, score)

    def vary_randomness(self, offsets: ArrayLike) -> None:
        """Make agents that sample their moves choose independently at copies of one table.

        An agent's random choices depend on its seed and on the table's nonce, a random number that is set with each
        deal. Copies of a table have the same nonce, so they would all get the same choices. The cards do not change.

        Parameters
        ----------
        offsets
            An integer for each table, which is added to its nonce. Give each copy a different one.

        Raises
        ------
        EuchreError
            If there is not one integer for each table.
        """
        offsets = as_actions(offsets, len(self), "offset")
        self.tables["nonce"] += offsets
        self.tables["episode_nonce"] += offsets.astype(np.uint32)

    def observe(self) -> Step:
        """Observe the tables without moving, for example to start stepping a copy of a batch.

        Returns
        -------
        Step
            The current decision at each table, with zero rewards and ``hand_over`` false.

        Raises
        ------
        EuchreError
            If no cards have been dealt.
        """
        self.require_dealt()
        step = self._empty_step()
        step.player[:] = self.tables["player"]
        step.rewards[:] = step.hand_over[:] = 0
        status = self.tables["status"].copy()  # a contiguous copy, so that the records are read only once
        step.terminated[:], step.truncated[:] = status == TERMINATED, status == TRUNCATED
        relative_suits = bool(self.modes["relative_suits"][0])
        rows = (self.tables, step.player, step.observation, step.action_mask)
        run_rows(observe_tables, (self.games, relative_suits), rows, self.threads, _TABLES_PER_THREAD)
        return step

    def step(self, actions: ArrayLike, out: Step | None = None) -> Step:
        """Take one action at every table.

        If the step raises, because of an illegal action or Ctrl-C, every table is left as it was.

        Parameters
        ----------
        actions
            An action id for each table.
        out
            An earlier `Step` whose arrays are overwritten with the result, instead of allocating new ones.

        Returns
        -------
        Step
            The rewards for these actions, and the next decision at each table.

        Raises
        ------
        IllegalActionError
            If an action is illegal. With ``illegal="forfeit"``, only if an id is neither an action nor -1.
        EuchreError
            If no cards have been dealt, there is not one integer for each table, or ``out`` does not fit this batch.
        """
        self.require_dealt()
        chosen = as_actions(actions, len(self.tables))
        if out is not None:
            self._check_buffers(out)
        step = self._empty_step() if out is None else out
        step.player.fill(_NOT_MOVED)
        try:
            if self.threads == 1 and len(chosen) <= _TABLES_PER_CALL:
                row = step_tables(self.games, self.modes, False, self.tables, self.ended, chosen, *step)
            elif (row := first_refused(self.games, self.modes, self.tables, chosen)) == NONE:
                rows = (self.tables, self.ended, chosen, *step)
                run_rows(step_tables, (self.games, self.modes, True), rows, self.threads, _TABLES_PER_THREAD)
            if row == NONE:
                return step
        except BaseException:  # such as Ctrl-C, which Python raises only after the kernel has changed the tables
            self._defer_undo(step)
            raise
        step.player[:] = self.tables["player"]
        raise self.illegal_action(row, int(chosen[row]))

    def view(self, reveal: bool = False, *, seat: int | None = None, rows: object = slice(None)) -> View:
        """Take a snapshot of what one seat knows at each table, to give to an agent.

        Parameters
        ----------
        reveal
            Whether to keep the hidden cards, for a critic or an agent that sees all hands.
        seat
            The observer. The default is the seat to move at each table.
        rows
            The tables to include, as any numpy index. The default is all.

        Returns
        -------
        View
            A row for each of these tables.

        Raises
        ------
        EuchreError
            If no cards have been dealt, or the seat or a row does not exist.
        """
        self.require_dealt()
        chosen = row_numbers(len(self), rows)
        seats = self.tables["player"][chosen].astype(np.int64)
        if seat is not None:
            seats[:] = whole_number("seat", seat, 0, self.rules.seats - 1)
        return view_of(self.rules, self.tables, seats, chosen, bool(reveal))

    def finished(self, rows: object = slice(None)) -> Finished:
        """Return the hand that ended most recently at some tables.

        Parameters
        ----------
        rows
            The tables, as any numpy index. ``step.hand_over`` selects those whose hand has just ended.

        Returns
        -------
        Finished
            A copy of each hand, with every card visible.

        Raises
        ------
        EuchreError
            If one of the tables has not finished a hand since it was reset.
        """
        ended = take(self.ended, rows)
        if (ended["phase"] != OVER).any():
            table = row_numbers(len(self), rows)[np.argmax(ended["phase"] != OVER)]
            raise EuchreError(f"table {table} has not finished a hand since it was reset")
        return Finished(self.rules, ended)

    def __getitem__(self, rows: object) -> Self:
        """Return an independent copy of some tables, with the same future deals. Rows may repeat."""
        chosen, clone = row_numbers(len(self), rows), object.__new__(type(self))
        with self._room_for(len(chosen)):
            tables, ended = take_numbered(self.tables, chosen), take_numbered(self.ended, chosen)
        vars(clone).update(vars(self), tables=tables, ended=ended, modes=self.modes.copy(), _recycler=Recycler())
        return clone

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
        # Share the immutable members. Copy the records with `take`, since numpy would copy them field by field.
        memo |= {id(fixed): fixed for fixed in (self.rules, self.layout, self.games)}
        memo |= {id(array): take(array, slice(None)) for array in (self.tables, self.ended) if id(array) not in memo}
        clone = memo[id(self)] = object.__new__(type(self))
        vars(clone).update(copy.deepcopy(vars(self), memo))
        return clone

    def __getstate__(self) -> dict[str, Any]:
        tables, ended = self.tables, self.ended  # reading them undoes any interrupted step
        return vars(self) | {"tables": tables, "ended": ended}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Restore the original dtype objects: Numba dispatches slowly on an unpickled dtype that is only equal to them.
        vars(self).update(state, _recycler=Recycler())
        self.games = game_of(self.rules)
        for name, dtype in (("modes", MODE), ("tables", TABLE), ("ended", TABLE)):
            array = state[name].view(dtype)
            setattr(self, name, array if array.flags.carray else take(array, slice(None)))

    def illegal_action(self, row: int, action: int) -> IllegalActionError:
        """Build the error for an illegal action, without raising it.

        Parameters
        ----------
        row
            The index of the table.
        action
            The id of the action that was refused.

        Returns
        -------
        IllegalActionError
            An error whose message names the table, the action and the legal actions.
        """
        names, step = self.action_names, self[row].observe()
        name = names[action] if 0 <= action < len(names) else "no such action"
        legal = ", ".join(f"{names[each]} ({each})" for each in np.flatnonzero(step.action_mask[0]))
        choices = f"the legal ones are {legal}" if legal else f"the ids run from 0 to {len(names) - 1}"
        return IllegalActionError(
            f"table {row}: action {action} ({name}) is illegal for seat {step.player[0]}; {choices}"
        )

    def require_dealt(self) -> None:
        """Check that the batch has been reset.

        Raises
        ------
        EuchreError
            If no cards have been dealt.
        """
        if not self._started:
            raise EuchreError("no cards have been dealt: call reset() first")

    def _start_episodes(self, tables: Array, ended: Array, numbers: Array) -> None:
        start_episodes(self.games, self.modes, tables, numbers)
        ended["phase"] = NONE

    def _defer_undo(self, step: Step) -> None:
        """Arrange for an interrupted step to be undone when the tables are next read, so that Ctrl-C is not delayed."""
        self._pending_undo = self.tables, self.ended, np.where(step.player == _NOT_MOVED, np.int8(NONE), step.hand_over)
        del self.tables, self.ended

    def _undo_step(self) -> tuple[Array, Array]:
        """Undo the step that `_defer_undo` recorded, and restore and return `tables` and `ended`."""
        tables, ended, _ = rows = self._pending_undo
        run_rows(take_back_step, (self.games, self.modes, np.zeros(1, TABLE)), rows, 1, _TABLES_PER_THREAD)
        self.tables, self.ended = tables, ended
        del self._pending_undo
        return tables, ended

    def _room_for(self, size: int) -> AbstractContextManager[None]:
        # Each table has two records (`tables` and `ended`), and a caller holds one Step while the next is made.
        return room_for(size, 2 * (TABLE.itemsize + self._features + _OTHER_STEP_BYTES), MAX_TABLES)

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
