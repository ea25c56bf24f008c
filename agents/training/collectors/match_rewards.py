"""Training on whole matches: a hand is worth what it does to the chances of winning."""

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import Mlp
from euchre_env.agents.nn.policy import features_in
from euchre_env.agents.training.algorithms.optimizer import Optimizer
from euchre_env.agents.training.config import OptimizerConfig, TrainConfig
from euchre_env.layout import layout_of
from euchre_env.util.types import Array

_LEAD_FOR_CERTAINTY = 0.6  # of the target; shapes only the first guess, which the network corrects
_USUAL_POINTS = 1.5  # that a hand moves the score by
_STEPS = 4
_SMALLEST_SWING = 0.03


class EquityNetwork(nn.Module):
    """Learns each side's expected match reward between hands, from the score and the dealer, by TD(0).

    A hand's outcome is the change in it, over the usual size of that change at this score. No best
    action depends on that scale, and with it 9-9 does not drown out the other scores.
    """

    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        rules = config.games[0]
        features = [*features_in(rules, ("score", "options")), layout_of(rules)["dealer"]]
        self.network = Mlp(features, (64, 64), rules.sides + 1)
        self.optimizer = Optimizer([self.network], OptimizerConfig(matrix_rate=0), torch.float32)
        self.needed = layout_of(rules)["needed"].columns
        self.lead = _LEAD_FOR_CERTAINTY * (rules.target or 10)

    def forward(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """From seat 0's observation as a hand starts: the values by side, and the expected size of their change."""
        needed, outputs = observation[:, self.needed].float(), self.network(observation)
        guess = torch.tanh(2 * (needed.mean(dim=1, keepdim=True) - needed) / self.lead)
        return guess + outputs[:, 1:], (outputs[:, 0] - 1).exp()

    def reached(self, after: Array, ended: Array, paid: Array) -> Array:
        """Each side's equity once a hand is over. ``after`` is seat 0's observation of the next."""
        with torch.no_grad():
            to_come: Array = self(torch.from_numpy(after))[0].numpy()
        return np.asarray(paid + to_come * ~ended[:, None])

    def learn(self, before: Array, reached: Array, decisions: int) -> tuple[Array, Array]:
        """From one hand at each table. Returns the equity that each began with, and what turns equity into points."""
        start, target = torch.from_numpy(before), torch.from_numpy(reached)
        with torch.no_grad():
            began, usual_swing = self(start)
        change = (target - began).abs().mean(dim=1)
        self.optimizer.schedule(decisions)
        for _ in range(_STEPS):
            value, swing = self(start)
            self.optimizer.descend((value - target).square().mean() + (swing - change).square().mean())
        return began.numpy(), (_USUAL_POINTS / usual_swing.clamp(min=_SMALLEST_SWING)).numpy()
