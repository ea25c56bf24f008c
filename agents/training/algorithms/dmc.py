"""Deep Monte Carlo: regress each action's value on the outcomes that followed it, and play the best action.

The deal decides most of an outcome, so a critic that sees every hand is subtracted as a baseline. It does not depend
on the action, so it reduces variance without changing how the actions rank.
"""

from torch import Tensor

from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.collectors.experience import Experience
from euchre_env.agents.training.collectors.turns import LearnerTurn
from euchre_env.agents.training.common_keys import DecisionCount, Positive, Share
from euchre_env.agents.training.components.critic import Critic
from euchre_env.agents.training.components.sampling import explore, taken
from euchre_env.util.options import Settings


class DmcOptions(Settings):
    """The ``dmc`` keys: how Deep Monte Carlo explores."""

    epsilon: Share = 0.01
    temperature: Positive = 0.15
    temperature_decisions: DecisionCount = 2e6


class Dmc(Algorithm):
    """Deep Monte Carlo. The policy's outputs are action values, relative to the critic's baseline."""

    Options = DmcOptions
    options: DmcOptions

    def setup(self) -> None:
        """Make the critic."""
        self.critic = Critic(self.config)

    @property
    def temperature(self) -> float:  # type: ignore[override]
        """The exploration temperature, which decays with the inverse square root of the decisions trained on."""
        return float(self.options.temperature * (1 + self.age / self.options.temperature_decisions) ** -0.5)

    def decide(self, turn: LearnerTurn) -> Tensor:
        """Sample from the softmax of the action values, with epsilon-uniform exploration."""
        return explore(super().decide(turn), turn.mask, self.options.epsilon)

    def learn(self, experience: Experience) -> None:
        """Fit the critic to the hands' outcomes, and the action values to the outcomes minus the critic."""
        outcomes = experience.returns()
        for rows in self.minibatches(experience):
            values, auxiliary_loss = self.policy_outputs(experience, rows)
            with self.precision():
                baseline = self.critic(*experience.critic_inputs_of(rows))
            advantage = outcomes[rows] - baseline
            q_loss = (taken(values, experience.action[rows]) - advantage[:, 0].detach()).square().mean()
            value_loss = advantage.square().mean()
            self.optimizer.descend(q_loss + value_loss + auxiliary_loss)
            self.log(q_loss=q_loss, value_loss=value_loss)
