"""The peer in training: sb3-contrib's MaskablePPO, trained by self-play on OpenSpiel's euchre."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pyspiel
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from euchre_env import agents
from euchre_env.agents.nn.mlp import torch_threads
from euchre_env.experiments.speed.openspiel_tables import DEALER, Encoder, SeatRolloutBuffer, SelfPlayTables
from euchre_env.util.threads import thread_count


@dataclass(frozen=True)
class Recipe:
    """MaskablePPO's settings, the best in short pilots. The policy and the critic each have the ``hidden`` layers."""

    envs: int = 128
    steps: int = 64
    minibatch: int = 1024
    epochs: int = 3
    learning_rate: float = 3e-3  # at the start; it falls linearly to 0 as the time runs out
    entropy: float = 0.06
    gae_lambda: float = 0.95
    hidden: tuple[int, ...] = (64, 64)


RECIPE = Recipe()


def train_maskable_ppo(seconds: float, seed: int, recipe: Recipe = RECIPE) -> tuple[Any, float]:
    """Train for whole iterations until ``seconds`` have passed. Return the model, and the time that it took."""
    spent = 0.0
    with torch_threads(thread_count(None)):
        model = MaskablePPO(
            "MlpPolicy",
            SelfPlayTables(recipe.envs, seed),
            learning_rate=lambda _: recipe.learning_rate * (1 - spent / seconds),
            n_steps=recipe.steps,
            batch_size=recipe.minibatch,
            n_epochs=recipe.epochs,
            gae_lambda=recipe.gae_lambda,
            ent_coef=recipe.entropy,
            rollout_buffer_class=SeatRolloutBuffer,
            policy_kwargs={"net_arch": list(recipe.hidden), "activation_fn": torch.nn.ReLU},
            seed=seed % 2**32,
            device="cpu",
        )
        model.set_logger(Logger(None, []))
        started = perf_counter()
        while spent < seconds:
            model.learn(recipe.envs * recipe.steps, reset_num_timesteps=False)
            spent = perf_counter() - started
    return model, spent


class GreedyBot(pyspiel.Bot):  # type: ignore[misc]
    """An OpenSpiel bot that plays a trained model's likeliest legal action, in any seat."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.policy, self.encoder = model.policy, Encoder(pyspiel.load_game("euchre"))

    def step(self, state: Any) -> int:
        """Choose an action, with the table turned so that the dealer sits where it did in training."""
        turned, observation = state.get_game().new_initial_state(), np.zeros(self.encoder.size, np.float32)
        for action in (DEALER, *state.history()[1:]):
            turned.apply_action(action)
        self.encoder.write(turned, observation)
        with torch.no_grad():
            logits = self.policy.action_net(self.policy.mlp_extractor.forward_actor(torch.from_numpy(observation)))
        return int(max(state.legal_actions(), key=logits.tolist().__getitem__))

    def restart(self) -> None:
        """Do nothing, since the bot keeps no record of the hand."""


def as_agent(model: Any) -> agents.Agent:
    """Return a trained model as one of our agents, under the ``openspiel`` rules."""
    bot = GreedyBot(model)
    return agents.OpenSpielAgent(lambda game, player, seed: bot, name="MaskablePPO")
