"""Training on whole matches: a hand is worth what it does to the chances of winning."""

import torch
from torch import Tensor, nn

from euchre_env.agents.networks import Mlp
from euchre_env.agents.policy import features_in
from euchre_env.agents.training.config import OptimizerConfig, TrainConfig
from euchre_env.agents.training.optimizer import Optimizer
from euchre_env.engine.compiled import Array
from euchre_env.layout import layout_of

_LEAD_FOR_CERTAINTY = 0.6  # of the target; shapes only the first guess, which the network corrects
_USUAL_POINTS = 1.5  # that a hand moves the score by
_STEPS = 4
_SMALLEST_SWING = 0.03


class Equity(nn.Module):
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

    def outcomes(self, before: Array, after: Array, ended: Array, paid: Array, decisions: int) -> Array:
        """Learn from one hand at each table, and return what each was worth, by side, in about points."""
        start = torch.from_numpy(before)
        with torch.no_grad():
            value, usual_swing = self(start)
            to_come = self(torch.from_numpy(after))[0] * torch.from_numpy(~ended)[:, None]
        reached = torch.from_numpy(paid) + to_come
        change = reached - value
        self.optimizer.schedule(decisions)
        for _ in range(_STEPS):
            value, swing = self(start)
            self.optimizer.descend(
                (value - reached).square().mean() + (swing - change.abs().mean(dim=1)).square().mean()
            )
        worth: Tensor = _USUAL_POINTS * change / usual_swing.clamp(min=_SMALLEST_SWING)[:, None]
        return worth.numpy()
