"""Rewards for training on whole matches: a hand's reward is the change that it makes to a side's match equity."""

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import Mlp
from euchre_env.agents.nn.policy import features_in
from euchre_env.agents.training.common_keys import CommonConfig, OptimizerConfig
from euchre_env.agents.training.components.optimizer import Optimizer
from euchre_env.layout import layout_of
from euchre_env.util.types import Array

_DECISIVE_LEAD = 0.6  # as a fraction of the target score; it sets only the prior, which the network corrects
_USUAL_POINTS = 1.5  # the points that a typical hand scores
_STEPS = 4  # gradient steps per iteration
_SMALLEST_SWING = 0.03


class EquityNetwork(nn.Module):
    """Learns each side's equity (its expected match reward) between hands, from the score and the dealer, by TD(0).

    A hand's outcome is the change in equity, divided by the *swing*: the typical size of that change at this score.
    The division changes no best action, and it keeps the gradients at scores like 9-9 from dominating the others.
    """

    def __init__(self, config: CommonConfig) -> None:
        super().__init__()
        rules = config.games[0]
        features = [*features_in(rules, ("score", "options")), layout_of(rules)["dealer"]]
        self.network = Mlp(features, (64, 64), rules.sides + 1)
        self.optimizer = Optimizer([self.network], OptimizerConfig(matrix_rate=0), torch.float32)
        self.needed = layout_of(rules)["needed"].columns
        self.lead = _DECISIVE_LEAD * (rules.target or 10)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """Return each side's equity and the swing, given seat 0's observation at the start of a hand."""
        needed, outputs = observation[:, self.needed].float(), self.network(observation)
        guess = torch.tanh(2 * (needed.mean(dim=1, keepdim=True) - needed) / self.lead)
        return guess + outputs[:, 1:], (outputs[:, 0] - 1).exp()

    def td_target(self, after: Array, ended: Array, paid: Array) -> Array:
        """Return the TD target: the reward ``paid``, plus the next hand's equity unless the match has ``ended``.

        ``after`` is seat 0's observation at the start of that next hand.
        """
        with torch.no_grad():
            to_come: Array = self(torch.from_numpy(after))[0].numpy()
        return np.asarray(paid + to_come * ~ended[:, None])

    def learn(self, observations: Array, td_targets: Array) -> tuple[Array, Array]:
        """Train on one hand at each table, given seat 0's observation at its start and its `td_target`.

        Returns each side's equity at the start of the hand, and the factor that converts a change in it to points.
        """
        start, target = torch.from_numpy(observations), torch.from_numpy(td_targets)
        with torch.no_grad():
            equity_before, usual_swing = self(start)
        change = (target - equity_before).abs().mean(dim=1)
        for _ in range(_STEPS):
            value, swing = self(start)
            self.optimizer.descend((value - target).square().mean() + (swing - change).square().mean())
        return equity_before.numpy(), (_USUAL_POINTS / usual_swing.clamp(min=_SMALLEST_SWING)).numpy()
