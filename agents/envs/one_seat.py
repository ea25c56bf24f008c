"""The Gymnasium environments, in which the learner takes one seat and fixed agents take the others."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from euchre_env.agents.envs.hosted_tables import Hosted
from euchre_env.agents.evaluation.duplicate import Side
from euchre_env.agents.specs import AgentLike
from euchre_env.engine.table import TERMINATED, TRUNCATED
from euchre_env.envs.batch import BatchEnv, Episode, Illegal, Purpose, require_switches
from euchre_env.envs.spaces import (
    RENDER_FPS,
    RENDER_MODES,
    RenderMode,
    as_action,
    batch_seed,
    checked_render_mode,
    deals_in,
    feature_space,
    masked_space,
    rendered,
)
from euchre_env.errors import EuchreError, unknown, whole_number
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.view import View
from euchre_env.util.types import Array

Info = dict[str, Any]
AnyEnv = gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Array]

_METADATA = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}
_SET_BY_CALLER = -1  # Gymnasium's `np_random_seed` once `np_random` has been assigned
_RESET_OPTIONS = ("deals", "reset_mask")
_FORFEITED = "an illegal action forfeited a hand: choose from action_masks(), or pass illegal='raise' to find it"


class _Seat:
    """The learner's seat at each of ``size`` tables, shared by both environments. `OneSeatEnv` lists the options."""

    def __init__(
        self,
        size: int,
        rules: RulesLike,
        *,
        episode: Episode = "hand",
        seat: int = 0,
        partner: Side = "heuristic",
        opponents: Side = "heuristic",
        bidder: AgentLike | None = None,
        player: AgentLike | None = None,
        illegal: Illegal = "forfeit",  # Gymnasium assumes that every action in the space is allowed
        skip_forced: bool = False,
        relative_suits: bool = False,
        mask_in_observation: bool = False,
        purpose: Purpose = "training",
        threads: int | None = 1,
    ) -> None:
        require_switches(skip_forced=skip_forced, mask_in_observation=mask_in_observation)
        self.batch = batch = BatchEnv(
            size,
            rules,
            episode,
            threads=threads,
            autoreset=False,
            purpose=purpose,
            illegal=illegal,
            relative_suits=relative_suits,
        )
        self.seat = whole_number("seat", seat, 0, batch.rules.seats - 1)
        self.hosted = Hosted(batch, _line_up(batch.rules, self.seat, partner, opponents), bidder, player, skip_forced)
        self.space = masked_space(batch.layout) if mask_in_observation else feature_space(batch.layout)
        self._mask_in_observation = mask_in_observation
        self._masks = np.zeros((size, len(batch.action_names)), np.int8)

    def seed_for(self, env: AnyEnv, seed: int | None) -> int | None:
        """Return the seed that ``env.reset(seed=seed)`` deals from, or None to continue with the next episodes."""
        if seed is not None:
            return batch_seed(seed)
        if env.np_random_seed == _SET_BY_CALLER:
            return _drawn_seed(env)
        # Gymnasium draws `np_random_seed` on first use, so copies made before then deal different cards.
        return None if self.hosted.seeded else batch_seed(env.np_random_seed)

    def step(self, actions: ArrayLike, redeal: Array | None = None) -> tuple[Array, Array, Array, Array]:
        """Move at each table, or deal again where ``redeal``. Returns rewards, terminated, truncated and illegal."""
        illegal = self.hosted.step(actions, redeal)
        if illegal.any():
            warnings.warn(_FORFEITED, stacklevel=3)
        status = self.hosted.status if redeal is None else self.hosted.status * ~redeal
        terminated, truncated = status == TERMINATED, status == TRUNCATED
        return np.where(terminated, self.hosted.payouts[:, self.seat], np.float32(0)), terminated, truncated, illegal

    def observe(self, illegal: Array | None = None) -> tuple[Any, Info]:
        """Return the batched observations and infos."""
        features, self._masks = self.hosted.observe(self.seat)
        illegal = np.zeros(len(features), np.bool_) if illegal is None else illegal
        info = {"action_mask": self._masks.copy(), "illegal_action": illegal}
        if self._mask_in_observation:
            return {"observation": features, "action_mask": self._masks.copy()}, info
        return features, info

    def action_masks(self) -> Array:
        """Return the legal actions of the latest observation, as bools."""
        self.batch.require_dealt()
        return self._masks.astype(np.bool_)

    def view(self, reveal: bool = False) -> View:
        """Return the learner's `View` of each table."""
        return self.batch.view(reveal, seat=self.seat)


class OneSeatEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium environment in which the learner takes one seat at one table, and fixed agents take the others.

    A step is the learner's move and everyone else's up to the learner's next turn. docs/gymnasium.md has examples.

    Parameters
    ----------
    rules
        The game: a `Rules`, or a preset with any options.
    render_mode
        ``"ansi"``, ``"human"``, ``"rgb_array"`` or None.
    **options
        Any of the keywords under Other Parameters.

    Other Parameters
    ----------------
    episode
        ``"hand"`` (the default) or ``"match"``.
    seat
        The learner's seat; 0 by default.
    partner, opponents
        An agent, or a list with one for each such seat, clockwise from the learner; ``"heuristic"`` by default.
    bidder
        An agent that makes every seat's decisions before the card play, including the learner's.
    player
        An agent, or ``"solver"``, that plays every seat's cards, including the learner's.
    illegal
        ``"forfeit"`` (the default) ends the hand at the worst score on an illegal action; ``"raise"`` refuses it.
    skip_forced
        Whether to move for the learner when only one action is legal.
    relative_suits
        Whether observations and action ids number the suits relative to trump.
    mask_in_observation
        Whether an observation is the dict ``{"observation", "action_mask"}`` instead of the features alone.
    purpose
        Which stream of deals to use: ``"training"`` (the default), ``"tuning"`` or ``"reporting"``.
    threads
        The number of threads for the agents; 1 by default.

    Raises
    ------
    EuchreError
        If an option's value is invalid, or an agent cannot be loaded for this game.
    """

    metadata = _METADATA

    def __init__(self, rules: RulesLike = "standard", render_mode: RenderMode = None, **options: Any) -> None:
        self.render_mode: RenderMode = checked_render_mode(render_mode)
        self._seat = _Seat(1, rules, **options)
        self.batch = self._seat.batch
        self.rules, self.action_names = self.batch.rules, self.batch.action_names
        self.observation_space = self._seat.space
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))
        self._over = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """Start an episode, and play up to the learner's first turn.

        Parameters
        ----------
        seed
            Fixes the deals and the agents' random choices. With None, a seeded environment deals its next episode.
        options
            ``{"deal": deal}`` sets the first hand to a `Deal`.

        Returns
        -------
        tuple
            The observation, and an info dict with ``"action_mask"`` and ``"illegal_action"``.

        Raises
        ------
        EuchreError
            If the seed or the deal is invalid.
        """
        self._seat.hosted.reset(deals_in(options), self._seat.seed_for(self, seed))
        super().reset(seed=None if seed is None else int(seed))
        self._over = False
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Make the learner's move, and the other seats' moves up to its next turn.

        Parameters
        ----------
        action
            An index into ``action_names``.

        Returns
        -------
        tuple
            ``(observation, reward, terminated, truncated, info)``. The reward is 0 until the episode terminates.

        Raises
        ------
        IllegalActionError
            If the action is outside the action space, or is illegal and ``illegal="raise"``.
        EuchreError
            If no episode is in progress, or the action is not an integer.
        """
        if self._over:
            raise EuchreError("no episode is in progress: call reset() first")
        rewards, terminated, truncated, illegal = self._seat.step([as_action(action)])
        self._over = terminated[0] or truncated[0]
        observation, info = self._observe(illegal)
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> Array:
        """Return the legal actions, in the form that MaskablePPO expects.

        Returns
        -------
        ndarray
            ``(actions,)`` bool.

        Raises
        ------
        EuchreError
            Before the first `reset`.
        """
        return self._seat.action_masks().ravel()

    def view(self, reveal: bool = False) -> View:
        """Return what the learner knows, so that an agent can take its seat: ``env.step(agent.act(env.view())[0])``.

        Parameters
        ----------
        reveal
            Whether to include the hidden cards.

        Returns
        -------
        View
            One row.

        Raises
        ------
        EuchreError
            Before the first `reset`.
        """
        return self._seat.view(reveal)

    def render(self) -> Any:
        """Show the table as the learner sees it.

        Returns
        -------
        str, ndarray or None
            Text in ``"ansi"`` mode, an image in ``"rgb_array"`` mode, and otherwise None. ``"human"`` mode prints.
        """
        return rendered(self.view(), self.render_mode) if self.render_mode else None

    def _observe(self, illegal: Array | None = None) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._seat.observe(illegal)
        return _row(observations, 0), _row(infos, 0) | {"illegal_action": bool(infos["illegal_action"][0])}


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

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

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
        self._seat = _Seat(num_envs, rules, **options)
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
        if self._np_random_seed == _SET_BY_CALLER and rows.any():
            self._seat.hosted.seed(_drawn_seed(self), rows)

    def _observe(self, rows: Array, illegal: Array | None = None) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._seat.observe(illegal)
        return observations, _with_masks(rows, infos)

    def _final_infos(self, over: Array, illegal: Array) -> Info:
        observations, infos = self._seat.observe(illegal.copy())
        last = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(over).tolist():
            last[row] = _row(observations, row)
        return _with_masks(over, {"final_obs": last, "final_info": _with_masks(over, infos)})


def _drawn_seed(env: AnyEnv) -> int:
    return int(env.np_random.integers(2**63))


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


def _line_up(rules: Rules, seat: int, partner: Side, opponents: Side) -> list[AgentLike | None]:
    """Return each seat's agent, with None for the learner. A list of agents is seated clockwise from the learner."""
    clockwise = [(seat + step) % rules.seats for step in range(1, rules.seats)]
    seated: dict[int, AgentLike] = {}
    for name, side, ours in (("partner", partner, True), ("opponents", opponents, False)):
        seats = [other for other in clockwise if (other % rules.sides == seat % rules.sides) == ours]
        specs: list[Any] = list(side) if isinstance(side, list | tuple) else [side] * len(seats)
        if len(specs) != len(seats) or None in specs:
            raise EuchreError(f"in {rules}, {name} takes one agent or a list of {len(seats)}, not {side!r}")
        seated.update(zip(seats, specs, strict=True))
    return [seated.get(each) for each in range(rules.seats)]


def _row(batched: Any, row: int) -> Any:
    return {key: values[row] for key, values in batched.items()} if isinstance(batched, dict) else batched[row]


def _with_masks(rows: Array, infos: Info) -> Info:
    """Add Gymnasium's ``_key`` mask for each key of a vector's infos, which says which tables have that key."""
    return infos | {f"_{key}": rows.copy() for key in infos}
