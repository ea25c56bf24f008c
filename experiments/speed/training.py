"""Workloads that time PPO training: ours, and MaskablePPO on OpenSpiel with the same networks, batch and epochs.

Both play every seat, skip forced moves, and count only the decisions that go through the network.
"""

import random
from typing import Any

import gymnasium
import numpy as np
import torch

from euchre_env.agents.nn.mlp import torch_threads
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer
from euchre_env.experiments.speed.measures import Workload, timed
from euchre_env.util.threads import thread_count
from euchre_env.util.types import Array

_PEER_TABLES, _PEER_STEPS = 256, 112  # as many decisions as one of our iterations


def ppo_decisions(keys: dict[str, Any]) -> Workload:
    """Time iterations of our PPO with these training config ``keys``, counted in decisions."""
    trainer = Trainer(resolve({"algorithm": "ppo", "device": "cpu"}, keys))

    def work() -> int:
        before = trainer.learner.clock.decisions
        with torch_threads(trainer.threads):
            trainer.iterate()
        return int(trainer.learner.clock.decisions - before)

    return timed(work)


def maskable_ppo_decisions(keys: dict[str, Any]) -> Workload:
    """Time MaskablePPO on OpenSpiel, with the network sizes, minibatch and epochs that the config ``keys`` give."""
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import DummyVecEnv

    config = resolve(keys)
    sizes = {"pi": list(config.network.hidden), "vf": list(config.critic.hidden)}
    model = MaskablePPO(
        "MlpPolicy",
        DummyVecEnv([_OpenSpielSelfPlay] * _PEER_TABLES),
        n_steps=_PEER_STEPS,
        batch_size=config.optimizer.minibatch,
        n_epochs=config.optimizer.epochs,
        policy_kwargs={"net_arch": sizes, "activation_fn": torch.nn.ReLU},
        seed=config.seed,
        device="cpu",
    )
    model.set_logger(Logger(None, []))

    def work() -> int:
        with torch_threads(thread_count(None)):
            model.learn(_PEER_TABLES * _PEER_STEPS, reset_num_timesteps=False)
        return _PEER_TABLES * _PEER_STEPS

    return timed(work)


class _OpenSpielSelfPlay(gymnasium.Env[Array, int]):
    """OpenSpiel's euchre as a Gymnasium environment. A step is any seat's decision; the last mover gets its return."""

    def __init__(self) -> None:
        import pyspiel

        self.game, self.chance = pyspiel.load_game("euchre"), random.Random(0)
        self.observation_space = gymnasium.spaces.Box(0, 1, (self.game.information_state_tensor_size(),))
        self.action_space = gymnasium.spaces.Discrete(self.game.num_distinct_actions())

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self.chance.seed(seed)
        self.state = self.game.new_initial_state()
        return self._next_decision(), {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        mover = self.state.current_player()
        self.state.apply_action(int(action))
        observation, over = self._next_decision(), self.state.is_terminal()
        return observation, self.state.returns()[mover] if over else 0.0, over, False, {}

    def action_masks(self) -> Array:
        return np.array(self.state.legal_actions_mask(), np.bool_)

    def _next_decision(self) -> Array:
        while not self.state.is_terminal():
            legal = self.state.legal_actions()
            if len(legal) > 1 and not self.state.is_chance_node():
                return np.array(self.state.information_state_tensor(), np.float32)
            self.state.apply_action(self.chance.choice(legal))
        return np.zeros(self.game.information_state_tensor_size(), np.float32)
