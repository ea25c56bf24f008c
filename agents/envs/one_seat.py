"""The Gymnasium environments: one seat learns, and agents take the others."""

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
    """The learner's seat at each of ``size`` tables. docs/gymnasium.md describes the options."""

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
        illegal: Illegal = "forfeit",  # Gymnasium takes every action in the space to be allowed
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
        """The seed that ``env.reset(seed=seed)`` deals from, or None if it goes on to the next episodes."""
        if seed is not None:
            return batch_seed(seed)
        if env.np_random_seed == _SET_BY_CALLER:
            return _drawn_seed(env)
        # Gymnasium draws this entropy when it is first asked for, so copies made before then deal other cards.
        return None if self.hosted.seeded else batch_seed(env.np_random_seed)

    def step(self, actions: ArrayLike, redeal: Array | None = None) -> tuple[Array, Array, Array, Array]:
        """The rewards, and where the episode was terminated or truncated, or the action was illegal."""
        illegal = self.hosted.step(actions, redeal)
        if illegal.any():
            warnings.warn(_FORFEITED, stacklevel=3)
        status = self.hosted.status if redeal is None else self.hosted.status * ~redeal
        terminated, truncated = status == TERMINATED, status == TRUNCATED
        return np.where(terminated, self.hosted.payouts[:, self.seat], np.float32(0)), terminated, truncated, illegal

    def observe(self, illegal: Array | None = None) -> tuple[Any, Info]:
        """The observations and the infos, batched."""
        features, self._masks = self.hosted.observe(self.seat)
        illegal = np.zeros(len(features), np.bool_) if illegal is None else illegal
        info = {"action_mask": self._masks.copy(), "illegal_action": illegal}
        if self._mask_in_observation:
            return {"observation": features, "action_mask": self._masks.copy()}, info
        return features, info

    def action_masks(self) -> Array:
        self.batch.require_dealt()
        return self._masks.astype(np.bool_)

    def view(self, reveal: bool = False) -> View:
        return self.batch.view(reveal, seat=self.seat)


class OneSeatEnv(gymnasium.Env[Any, Any]):
    """One seat at one table. docs/gymnasium.md lists the options."""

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
        """``options={"deal": deal}`` sets the first hand."""
        self._seat.hosted.reset(deals_in(options), self._seat.seed_for(self, seed))
        super().reset(seed=None if seed is None else int(seed))
        self._over = False
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        if self._over:
            raise EuchreError("no episode is in progress: call reset() first")
        rewards, terminated, truncated, illegal = self._seat.step([as_action(action)])
        self._over = terminated[0] or truncated[0]
        observation, info = self._observe(illegal)
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> Array:
        """Whether each action is legal, as MaskablePPO asks for it."""
        return self._seat.action_masks().ravel()

    def view(self, reveal: bool = False) -> View:
        """The learner's `View`, for an agent: ``env.step(agent.act(env.view())[0])``."""
        return self._seat.view(reveal)

    def render(self) -> Any:
        """The table as the learner sees it."""
        return rendered(self.view(), self.render_mode) if self.render_mode else None

    def _observe(self, illegal: Array | None = None) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._seat.observe(illegal)
        return _row(observations, 0), _row(infos, 0) | {"illegal_action": bool(infos["illegal_action"][0])}


class OneSeatVectorEnv(VectorEnv[Any, Any, Array]):
    """`OneSeatEnv` at ``num_envs`` tables of one `BatchEnv`, with the agents' moves batched too."""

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
        self._due = np.zeros(self.num_envs, np.bool_)  # the tables whose episode has ended
        self._steps = np.zeros(self.num_envs, np.int64)  # in each table's episode

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """One ``seed`` serves every table, or a list has one for each.

        The ``options`` are ``"reset_mask"``, the tables to reset, and ``"deals"``, the first hand at each table.
        """
        deals, rows = _reset_options(options, self.num_envs)
        own_seeds = _own_seeds(seed, self.num_envs)
        shared_seed: Any = None if own_seeds else seed
        self._seat.hosted.reset(deals, self._seat.seed_for(self, shared_seed), rows, own_seeds)
        if given := [own for own in own_seeds if own is not None]:
            self.np_random = np.random.default_rng(given)
            self._np_random_seed = tuple(seed)  # type: ignore[arg-type, assignment]  # as `SyncVectorEnv` has it
        super().reset(seed=None if shared_seed is None else int(shared_seed))
        self._due[rows], self._steps[rows] = False, 0
        return self._observe(rows)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        if self.autoreset_mode == AutoresetMode.DISABLED and self._due.any():
            raise EuchreError(
                f"the episode at table {self._due.argmax()} has ended, and autoreset is disabled: "
                "call reset(options={'reset_mask': terminated | truncated}) first"
            )
        try:
            return self._step(actions)
        except KeyboardInterrupt:  # tables may have moved unreported, and the same step would move them again
            self._seat.hosted.ready = False
            raise

    def action_masks(self) -> Array:
        """``(num_envs, actions)``: whether each action is legal."""
        return self._seat.action_masks()

    def view(self, reveal: bool = False) -> View:
        """The learner's `View` of each table."""
        return self._seat.view(reveal)

    def render(self) -> tuple[Any, ...] | None:
        """Each table as the learner sees it."""
        if self.render_mode is None:
            return None
        view = self.view()
        return tuple(rendered(view[row], self.render_mode) for row in range(len(view)))

    def _step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        due, final = self._due, {}
        self._heed_generator(due)
        rewards, terminated, truncated, illegal = self._seat.step(actions, due)
        if self.max_episode_steps is not None:
            self._steps = np.where(due, 0, self._steps + 1)
            truncated |= self._steps >= self.max_episode_steps
        over = terminated | truncated
        if self.autoreset_mode != AutoresetMode.SAME_STEP:
            self._due = over
        elif over.any():
            final = self._final(over, illegal)
            self._heed_generator(over)
            self._seat.hosted.redeal(over)
            self._steps[over] = 0
        observations, infos = self._observe(np.ones(self.num_envs, np.bool_), illegal)
        return observations, rewards, terminated, truncated, infos | final

    def _heed_generator(self, rows: Array) -> None:
        """A generator that the caller has set deals the autoresets too."""
        if self._np_random_seed == _SET_BY_CALLER and rows.any():
            self._seat.hosted.seed(_drawn_seed(self), rows)

    def _observe(self, rows: Array, illegal: Array | None = None) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._seat.observe(illegal)
        return observations, _held_by(rows, infos)

    def _final(self, over: Array, illegal: Array) -> Info:
        observations, infos = self._seat.observe(illegal.copy())
        last = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(over).tolist():
            last[row] = _row(observations, row)
        return _held_by(over, {"final_obs": last, "final_info": _held_by(over, infos)})


def _drawn_seed(env: AnyEnv) -> int:
    return int(env.np_random.integers(2**63))


def _own_seeds(seed: Any, size: int) -> list[int | None]:
    """Each table's seed if ``seed`` is a list of them, and otherwise nothing."""
    if not isinstance(seed, list | tuple | range) and np.ndim(seed) == 0:
        return []
    if len(seed) != size:
        raise EuchreError(f"a list of seeds must have one for each of the {size} tables, not {len(seed)}")
    return [None if own is None else batch_seed(own) for own in seed]


def _reset_options(options: Any, size: int) -> tuple[Any, Array]:
    """The deals, if any, and whether each table is reset."""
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
    """Who takes each seat. A list of agents goes clockwise from the learner."""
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


def _held_by(rows: Array, infos: Info) -> Info:
    """Beside each key of a vector's infos, ``_key`` says which tables have it."""
    return infos | {f"_{key}": rows.copy() for key in infos}
