"""`LearnerSeat`: what the single and the vector Gymnasium environments share."""

import warnings
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import ArrayLike

from euchre_env.agents.envs.hosted_tables import Hosted
from euchre_env.agents.evaluation.duplicate import Side
from euchre_env.agents.specs import AgentLike, other_seats
from euchre_env.engine.table import TERMINATED, TRUNCATED
from euchre_env.envs.batch import BatchEnv, Episode, Illegal, Purpose
from euchre_env.envs.spaces import (
    RENDER_FPS,
    RENDER_MODES,
    batch_seed,
    feature_space,
    masked_space,
)
from euchre_env.errors import EuchreError, require_switches, whole_number
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.view import View
from euchre_env.util.types import Array

Info = dict[str, Any]
AnyEnv = gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Array]

METADATA = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}
SET_BY_CALLER = -1  # Gymnasium's `np_random_seed` once `np_random` has been assigned
_FORFEITED = "an illegal action forfeited a hand: choose from action_masks(), or pass illegal='raise' to find it"


class LearnerSeat:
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
        if env.np_random_seed == SET_BY_CALLER:
            return drawn_seed(env)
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


def drawn_seed(env: AnyEnv) -> int:
    """Draw a seed for the deals from the environment's ``np_random``."""
    return int(env.np_random.integers(2**63))


def row_of(batched: Any, row: int) -> Any:
    """Return one table's part of a batched array, or of a dict of them."""
    return {key: values[row] for key, values in batched.items()} if isinstance(batched, dict) else batched[row]


def _line_up(rules: Rules, seat: int, partner: Side, opponents: Side) -> list[AgentLike | None]:
    for name, side in (("partner", partner), ("opponents", opponents)):
        if side is None or (isinstance(side, list | tuple) and (not side or None in side)):
            raise EuchreError(f"{name} takes an agent or a list of agents, not {side!r}")
    return other_seats(rules, seat, partner, opponents)
