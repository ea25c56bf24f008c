"""Policy iteration on paired rollouts: where two actions end differently on the same cards, prefer the better.

The loss is logistic in the gap between the two outputs, weighted by the points between the outcomes. At its
minimum, the gap is the log of what an action wins over what it loses against the best one. So the largest output
has the largest expected reward, and an action that sometimes wins is never ruled out: it needs no entropy bonus.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.nn.policy import Encoded
from euchre_env.agents.training.algorithms.learner import Learner, log_chances, means
from euchre_env.agents.training.algorithms.optimizer import Optimizer
from euchre_env.agents.training.config import TrainConfig
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.rng import derive, gumbel, uniform
from euchre_env.state.view import View
from euchre_env.util.types import Array

_THROWN_IN_BOOST = 30
_WATCHED = 128  # decisions an iteration, for the log


@dataclass(frozen=True)
class Comparisons:
    """The decisions at which some action ended differently from the policy's best."""

    view: View
    best: Tensor
    gains: Tensor  # (n, outputs): the mover's reward over that of the best, or 0 if not tried
    decisions: int  # in all
    rollouts: int

    def __len__(self) -> int:
        return self.decisions


@kernel
def _fork(
    key: int,
    temperature: float,
    reach: float,
    floor: float,
    outputs: Array,
    mask: Array,
    best: Array,
    followed: Array,
    branches: Array,
) -> None:
    for row in range(len(outputs)):
        top = -1
        for output in range(outputs.shape[1]):
            if mask[row, output] and (top < 0 or outputs[row, output] > outputs[row, top]):
                top = output
        best[row] = followed[row] = top
        if row < len(branches):
            row_key, luckiest = derive(key, row), -np.inf
            for output in range(outputs.shape[1]):
                if mask[row, output]:
                    gap = outputs[row, output] - outputs[row, top]
                    branches[row, output] = uniform(derive(row_key, 2 * output)) < np.exp(gap / reach) + floor
                    luck = gap / temperature + gumbel(derive(row_key, 2 * output + 1))
                    if luck > luckiest:
                        luckiest, followed[row] = luck, output
            branches[row, top] = True
            branches[row, followed[row]] = False


class Vine(Learner):
    def __init__(self, config: TrainConfig, device: torch.device) -> None:
        super().__init__(config, device)
        self.optimizer = Optimizer([self.policy], config.optimizer, self.dtype)

    @property
    def temperature(self) -> float:
        return self.config.vine.temperature

    def fork(self, encoded: Encoded, trunks: int, thrown_in: float) -> tuple[Array, Array, Array]:
        """Each row's best output and the one that it takes; and for the first ``trunks`` rows, the others to try."""
        options, key = self.config.vine, int(torch.randint(2**62, ()))
        outputs = self.outputs(self.average, encoded.to(self.device)[0]).float().cpu().numpy()
        best, followed = np.empty((2, len(outputs)), np.int64)
        branches = np.zeros((trunks, outputs.shape[1]), np.bool_)
        # A policy that has stopped calling would never learn to play the cards, so it explores the more.
        temperature = options.temperature * (1 + _THROWN_IN_BOOST * thrown_in**2)
        _fork(key, temperature, options.reach, options.floor, outputs, encoded.mask, best, followed, branches)
        return best, followed, branches

    def learn(self, comparisons: Comparisons) -> dict[str, float]:
        view, figures = comparisons.view, []
        if not len(view):
            return {}
        inputs, mask = self.policy.encode(view).to(self.device)
        hidden_cards = torch.from_numpy(view.hidden_cards()).to(self.device)
        best, gains = comparisons.best.to(self.device), comparisons.gains.to(self.device)
        for rows in self.minibatches(len(view)):
            with self.precision():
                outputs, extra = self.policy(*(part.index_select(0, rows) for part in inputs))
                own_loss = self.policy.own_loss(extra, hidden_cards[rows])
            gain, gaps = gains[rows], outputs - outputs.gather(1, best[rows, None])
            tried = gain.nonzero(as_tuple=True)
            policy_loss = (gain[tried].abs() * nn.functional.softplus(-gain[tried].sign() * gaps[tried])).mean()
            self.optimizer.descend(policy_loss + own_loss)
            figures.append({"policy_loss": policy_loss.detach()})

        sample = [part[rows[:_WATCHED]] for part in inputs]
        acted, now = (
            log_chances(self.outputs(policy, sample) / self.temperature, mask[rows[:_WATCHED]])
            for policy in (self.average, self.policy)
        )
        return means(figures, "losses") | {
            "losses/entropy": -(acted.exp() * acted).sum(dim=1).mean().item(),
            "losses/approx_kl": (acted.exp() * (acted - now)).sum(dim=1).mean().item(),
            "charts/rollouts_a_decision": comparisons.rollouts / comparisons.decisions,
        }
