"""OpenSpiel's euchre as a self-play environment for Stable-Baselines3, and the rollout buffer that goes with it."""

import random
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
import pyspiel
from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer  # type: ignore[import-not-found, unused-ignore]
from stable_baselines3.common.vec_env import VecEnv

from euchre_env.util.types import Array

SEATS = 4
DEALER = 0  # the same in every hand, so that a network need not learn the game once for each dealer
_CARDS, _DEALT = 24, 21  # the four hands and the upcard are dealt


class Encoder:
    """Makes the network's input: the mover's information-state tensor, then its seat, which that tensor leaves out."""

    def __init__(self, game: Any) -> None:
        self._observer = make_observation(game, INFO_STATE_OBS_TYPE)  # quicker than a list of floats
        self.size: int = game.information_state_tensor_size() + SEATS

    def write(self, state: Any, row: Array) -> None:
        """Encode ``state`` into ``row``, which must be all zeros."""
        seat = state.current_player()
        self._observer.set_from(state, seat)
        row[:-SEATS] = self._observer.tensor
        row[seat - SEATS] = 1


class SelfPlayTables(VecEnv):  # type: ignore[misc]
    """Tables at which one policy plays every seat. A step is any seat's decision, and forced moves are skipped.

    An episode is a hand. Its last step's reward is seat 0's return, which `SeatRolloutBuffer` shares out.
    """

    render_mode = None

    def __init__(self, tables: int, seed: int) -> None:
        self.game, self._chance = pyspiel.load_game("euchre"), random.Random(seed)
        self.encoder, actions = Encoder(self.game), self.game.num_distinct_actions()
        self.states: list[Any] = []
        self._masks = np.zeros((tables, actions), np.bool_)
        super().__init__(tables, gymnasium.spaces.Box(0, 1, (self.encoder.size,)), gymnasium.spaces.Discrete(actions))

    def reset(self) -> Array:
        """Deal at every table, and return the observations."""
        self.states = [self._deal() for _ in range(self.num_envs)]
        return self._observe()

    def step_async(self, actions: Array) -> None:
        """Take the actions for `step_wait` to play."""
        self._actions = actions.tolist()

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        """Play the actions, and deal again where a hand has ended."""
        rewards, ended = np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, np.bool_)
        for table, (state, action) in enumerate(zip(self.states, self._actions, strict=True)):
            state.apply_action(action)
            while len(legal := state.legal_actions()) == 1:
                state.apply_action(legal[0])
            if not legal:
                rewards[table], ended[table], self.states[table] = state.returns()[0], True, self._deal()
        return self._observe(), rewards, ended, [{} for _ in self.states]

    def env_method(self, method_name: str, *arguments: Any, **options: Any) -> Array:
        """Return the action masks, which are all that MaskablePPO asks for in this way."""
        return self._masks

    def has_attr(self, attr_name: str) -> bool:
        """Tell MaskablePPO that there are action masks."""
        return attr_name == "action_masks"

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Return an attribute, which is the same for every table."""
        return [getattr(self, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set an attribute for every table."""
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> Sequence[bool]:
        """Report that no table is wrapped."""
        return [False] * self.num_envs

    def close(self) -> None:
        """Do nothing, since the tables hold no resources."""

    def _deal(self) -> Any:
        state = self.game.new_initial_state()
        for outcome in (DEALER, *self._chance.sample(range(_CARDS), _DEALT)):
            state.apply_action(outcome)
        return state

    def _observe(self) -> Array:
        observations = np.zeros((self.num_envs, self.encoder.size), np.float32)
        self._masks = np.zeros_like(self._masks)
        for state, row, mask in zip(self.states, observations, self._masks, strict=True):
            self.encoder.write(state, row)
            mask[state.legal_actions()] = True
        return observations


def seat_advantages(seats: Array, values: Array, rewards: Array, ended: Array, gae_lambda: float) -> Array:
    """Return undiscounted GAE along each seat's own decisions, towards the return of that seat's side.

    Every array is ``(steps, tables)``, and ``rewards`` has seat 0's return where a hand ``ended``. Another seat's value
    is never bootstrapped from, since it does not know the mover's cards. So a seat's last decision in a hand that the
    rollout cuts short has no advantage.
    """
    advantages, tables = np.zeros_like(values), np.arange(values.shape[1])
    signs = np.where(np.arange(SEATS) % 2, -1, 1)
    lambda_returns = np.full((len(tables), SEATS), np.nan)
    for step in reversed(range(len(values))):
        lambda_returns[ended[step]] = rewards[step, ended[step], None] * signs
        advantages[step] = np.nan_to_num(lambda_returns[tables, seats[step]] - values[step])
        lambda_returns[tables, seats[step]] = values[step] + gae_lambda * advantages[step]
    return advantages


class SeatRolloutBuffer(MaskableRolloutBuffer):  # type: ignore[misc, unused-ignore]
    """A rollout buffer for `SelfPlayTables`, which credits each decision by `seat_advantages`."""

    def compute_returns_and_advantage(self, last_values: Any, dones: Array) -> None:
        """Fill in the advantages and the critic's targets."""
        seats = self.observations[..., -SEATS:].argmax(axis=-1)
        ended = np.vstack([self.episode_starts[1:], dones]).astype(np.bool_)
        self.advantages = seat_advantages(seats, self.values, self.rewards, ended, self.gae_lambda)
        self.returns = self.advantages + self.values
