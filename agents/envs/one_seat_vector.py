"""`OneSeatVectorEnv`: many one-seat tables as a Gymnasium vector environment, with its seeding and autoresets."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from euchre_env.agents.envs.learner_seat import METADATA, SET_BY_CALLER, Info, LearnerSeat, drawn_seed, row_of
from euchre_env.envs.spaces import (
    RenderMode,
    batch_seed,
    checked_render_mode,
    rendered,
)
from euchre_env.errors import EuchreError, unknown, whole_number
from euchre_env.rules.definition import RulesLike
from euchre_env.state.view import View
from euchre_env.util.types import Array

_RESET_OPTIONS = ("deals", "reset_mask")


class OneSeatVectorEnv(VectorEnv[Any, Any, Array]):
    """The vector form of `OneSeatEnv`: many tables in one `BatchEnv`, with the agents' moves batched too.

    Parameters
    ----------
    num_envs
        The number of tables.
    rules
        The game: a `Rules`, or a preset with any options.
    render_mode
        ``"ansi"``, ``"human"``, ``"rgb_array"`` or None.
    autoreset_mode
        When a finished table is dealt again: a `gymnasium.vector.AutoresetMode`, or its value.
    max_episode_steps
        Truncate an episode after this many of the learner's steps. None and -1 mean no limit.
    **options
        The other keywords of `OneSeatEnv`.

    Raises
    ------
    EuchreError
        If an option's value is invalid, or an agent cannot be loaded for this game.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "standard",
        render_mode: RenderMode = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        modes = [mode.value for mode in AutoresetMode]
        if (mode := getattr(autoreset_mode, "value", autoreset_mode)) not in modes:
            raise EuchreError(f"autoreset_mode must be one of {', '.join(modes)}, not {mode!r}")
        self.autoreset_mode = AutoresetMode(mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.max_episode_steps = None
        if max_episode_steps not in (None, -1):  # `gymnasium.make` takes both for no limit
            self.max_episode_steps = whole_number("max_episode_steps", max_episode_steps, 1, 2**63 - 1)
        self.render_mode: RenderMode = checked_render_mode(render_mode)
        self._seat = LearnerSeat(num_envs, rules, **options)
        self.batch = self._seat.batch
        self.rules, self.action_names, self.num_envs = self.batch.rules, self.batch.action_names, len(self.batch)
        self.single_observation_space = self._seat.space
        self.single_action_space = gymnasium.spaces.Discrete(len(self.action_names))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._needs_reset = np.zeros(self.num_envs, np.bool_)  # the tables whose episode has ended
        self._steps = np.zeros(self.num_envs, np.int64)  # the steps so far in each table's episode

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start new episodes, and play up to the learner's first turn at each table.

        Parameters
        ----------
        seed
            One seed for all the tables, or a list with a seed or None for each.
        options
            ``"reset_mask"``, a bool array of the tables to reset; and ``"deals"``, a first `Deal` for each table.

        Returns
        -------
        tuple
            The batched observations and infos.

        Raises
        ------
        EuchreError
            If a seed, an option or a deal is invalid.
        """
        deals, rows = _reset_options(options, self.num_envs)
        table_seeds = _table_seeds(seed, self.num_envs)
        shared_seed: Any = None if table_seeds else seed
        self._seat.hosted.reset(deals, self._seat.seed_for(self, shared_seed), rows, table_seeds)
        if given := [own for own in table_seeds if own is not None]:
            self.np_random = np.random.default_rng(given)
            self._np_random_seed = tuple(seed)  # type: ignore[arg-type, assignment]  # as `SyncVectorEnv` has it
        super().reset(seed=None if shared_seed is None else int(shared_seed))
        self._needs_reset[rows], self._steps[rows] = False, 0
        return self._observe(rows)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        """Make the learner's move at each table, and the other seats' moves up to its next turn.

        Parameters
        ----------
        actions
            ``(num_envs,)`` indices into ``action_names``.

        Returns
        -------
        tuple
            The batched ``(observations, rewards, terminated, truncated, infos)``.

        Raises
        ------
        IllegalActionError
            If an action is outside the action space, or is illegal and ``illegal="raise"``.
        EuchreError
            If ``actions`` is malformed, or a `reset` is due: at the start, after Ctrl-C during a step, or after an
            episode ends with autoreset disabled.
        """
        if self.autoreset_mode == AutoresetMode.DISABLED and self._needs_reset.any():
            raise EuchreError(
                f"the episode at table {self._needs_reset.argmax()} has ended, and autoreset is disabled: "
                "call reset(options={'reset_mask': terminated | truncated}) first"
            )
        try:
            return self._step(actions)
        except KeyboardInterrupt:  # some tables may have moved, so require a reset: a retry would move them twice
            self._seat.hosted.ready = False
            raise

    def action_masks(self) -> Array:
        """Return the legal actions at each table.

        Returns
        -------
        ndarray
            ``(num_envs, actions)`` bool.

        Raises
        ------
        EuchreError
            Before the first `reset`.
        """
        return self._seat.action_masks()

    def view(self, reveal: bool = False) -> View:
        """Return what the learner knows at each table, for an agent to act on.

        Parameters
        ----------
        reveal
            Whether to include the hidden cards.

        Returns
        -------
        View
            A row for each table.

        Raises
        ------
        EuchreError
            Before the first `reset`.
        """
        return self._seat.view(reveal)

    def render(self) -> tuple[Any, ...] | None:
        """Show each table as the learner sees it.

        Returns
        -------
        tuple or None
            What `OneSeatEnv.render` returns, for each table; or None if there is no render mode.
        """
        if self.render_mode is None:
            return None
        view = self.view()
        return tuple(rendered(view[row], self.render_mode) for row in range(len(view)))

    def _step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        due, final = self._needs_reset, {}
        self._reseed_from_generator(due)
        rewards, terminated, truncated, illegal = self._seat.step(actions, due)
        if self.max_episode_steps is not None:
            self._steps = np.where(due, 0, self._steps + 1)
            truncated |= self._steps >= self.max_episode_steps
        over = terminated | truncated
        if self.autoreset_mode != AutoresetMode.SAME_STEP:
            self._needs_reset = over
        elif over.any():
            final = self._final_infos(over, illegal)
            self._reseed_from_generator(over)
            self._seat.hosted.redeal(over)
            self._steps[over] = 0
        observations, infos = self._observe(np.ones(self.num_envs, np.bool_), illegal)
        return observations, rewards, terminated, truncated, infos | final

    def _reseed_from_generator(self, rows: Array) -> None:
        """If the caller has assigned ``np_random``, draw from it the seed of the tables that are about to autoreset."""
        if self._np_random_seed == SET_BY_CALLER and rows.any():
            self._seat.hosted.seed(drawn_seed(self), rows)

    def _observe(self, rows: Array, illegal: Array | None = None) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._seat.observe(illegal)
        return observations, _with_masks(rows, infos)

    def _final_infos(self, over: Array, illegal: Array) -> Info:
        observations, infos = self._seat.observe(illegal.copy())
        last = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(over).tolist():
            last[row] = row_of(observations, row)
        return _with_masks(over, {"final_obs": last, "final_info": _with_masks(over, infos)})


def _table_seeds(seed: Any, size: int) -> list[int | None]:
    """Return each table's seed if ``seed`` is a list of them, and otherwise an empty list."""
    if not isinstance(seed, list | tuple | range) and np.ndim(seed) == 0:
        return []
    if len(seed) != size:
        raise EuchreError(f"a list of seeds must have one for each of the {size} tables, not {len(seed)}")
    return [None if own is None else batch_seed(own) for own in seed]


def _reset_options(options: Any, size: int) -> tuple[Any, Array]:
    """Validate a vector reset's options. Returns the deals, if any, and the mask of the tables to reset."""
    if not isinstance(options, Mapping | None):
        raise EuchreError(f"options must be a dict such as {{'deals': deals}}, not {type(options).__name__}")
    options = options or {}
    for key in set(options) - set(_RESET_OPTIONS):
        raise unknown("option", key, _RESET_OPTIONS)
    rows = np.array(options.get("reset_mask", np.ones(size, np.bool_)))
    if rows.dtype != np.bool_ or rows.shape != (size,):
        raise EuchreError(f"reset_mask must be a bool array of shape ({size},); got {rows.dtype}, shape {rows.shape}")
    return options.get("deals"), rows


def _with_masks(rows: Array, infos: Info) -> Info:
    """Add Gymnasium's ``_key`` mask for each key of a vector's infos, which says which tables have that key."""
    return infos | {f"_{key}": rows.copy() for key in infos}
