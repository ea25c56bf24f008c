"""Deep Monte Carlo: regress each action's value on the outcomes that followed it, and play the best action.

The deal decides most of an outcome, so a critic that sees every hand is subtracted as a baseline. It does not depend
on the action, so it reduces variance without changing how the actions rank.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from euchre_env.agents.training.algorithms.experience import Experience
from euchre_env.agents.training.algorithms.learner import Critic, TrajectoryLearner, draw, explore, means, taken
from euchre_env.agents.training.algorithms.optimizer import Optimizer
from euchre_env.agents.training.config import TrainConfig
from euchre_env.util.types import Array


class Dmc(TrajectoryLearner):
    """Deep Monte Carlo. The policy's outputs are action values, relative to the critic's baseline."""

    def __init__(self, config: TrainConfig, device: torch.device) -> None:
        super().__init__(config, device)
        self.critic = Critic(config).to(device)
        self.optimizer = Optimizer([self.policy, self.critic], config.optimizer, self.dtype)

    @property
    def temperature(self) -> float:
        """The exploration temperature, which decays with the inverse square root of the decisions trained on."""
        options = self.config.dmc
        return float(options.temperature * (1 + self.age / options.temperature_decisions) ** -0.5)

    def decide(self, inputs: Sequence[Tensor], mask: Tensor, tables: Array, seats: Array) -> tuple[Tensor, Tensor]:
        """Sample from the softmax of the action values, with epsilon-uniform exploration."""
        values = self.outputs(self.policy, inputs)
        return explore(draw(values / self.temperature, mask), mask, self.config.dmc.epsilon), values

    def learn(self, experience: Experience) -> dict[str, float]:
        """Fit the critic to the hands' outcomes, and the action values to the outcomes minus the critic."""
        outcomes, metrics = experience.returns(), []
        for rows in self.minibatches(len(experience)):
            hidden_cards = experience.hidden_cards.index_select(0, rows)
            with self.precision():
                values, extra = self.policy(*experience.inputs_of(rows))
                baseline = self.critic(experience.observation.index_select(0, rows), hidden_cards)
                own_loss = self.policy.own_loss(extra, hidden_cards)
            advantage = outcomes[rows] - baseline
            q_loss = (taken(values, experience.action[rows]) - advantage[:, 0].detach()).square().mean()
            value_loss = advantage.square().mean()
            self.optimizer.descend(q_loss + value_loss + own_loss)
            metrics.append({"q_loss": q_loss.detach(), "value_loss": value_loss.detach()})
        return means(metrics, "losses")
