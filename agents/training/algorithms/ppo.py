"""Proximal policy optimisation, with one policy for every seat and a critic that sees all hands.

Options add magnetic mirror descent, and a pool of past policies to play against.
"""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.training.algorithms.experience import Experience
from euchre_env.agents.training.algorithms.learner import (
    Critic,
    TrajectoryLearner,
    draw,
    log_probabilities,
    means,
    taken,
)
from euchre_env.agents.training.algorithms.optimizer import Optimizer
from euchre_env.agents.training.config import TrainConfig
from euchre_env.util.types import Array

_VALUE_WEIGHT = 0.5
_ENTROPY_POWER = 0.7
_THROWN_IN_BOOST = 4
_CRITIC_WARM_UP = 2e6  # decisions


class Ppo(TrajectoryLearner):
    """PPO with a clipped objective, generalised advantage estimation and a decaying entropy bonus."""

    def __init__(self, config: TrainConfig, device: torch.device) -> None:
        super().__init__(config, device)
        self.critic = Critic(config).to(device)
        self.optimizer = Optimizer([self.policy, self.critic], config.optimizer, self.dtype)
        pool_size = config.ppo.pool_size if config.ppo.pool_share else 0
        self.pool = nn.ModuleList(copy.deepcopy(self.average) for _ in range(pool_size))

    def begin(self) -> Policy | None:
        """Add a snapshot to the pool if one is due, and return a random member as the opponent. None without a pool."""
        if not self.pool:
            return None
        snapshots, since = divmod(self.clock.iteration, self.config.ppo.pool_every)
        if since == 0:
            self.pool[snapshots % len(self.pool)].load_state_dict(self.average.state_dict())
        opponent = self.pool[int(torch.randint(min(snapshots + 1, len(self.pool)), ()))]
        assert isinstance(opponent, Policy)
        return opponent

    def decide(self, inputs: Sequence[Tensor], mask: Tensor, tables: Array, seats: Array) -> tuple[Tensor, Tensor]:
        """Sample actions from the policy."""
        logits = self.outputs(self.policy, inputs)
        return draw(logits, mask), logits

    def learn(self, experience: Experience) -> dict[str, float]:
        """Update the policy and the critic on this iteration's decisions."""
        options, mask = self.config.ppo, experience.mask
        values = self.outputs(self.critic, (experience.observation, experience.hidden_cards))
        # A run from `init` weights has an untrained critic, which gives bad advantages, so anneal λ from 1 while it
        # warms up.
        warmed_up = min(self.clock.decisions / _CRITIC_WARM_UP, 1) if self.head_start else 1
        returns = experience.returns(values, options.gae_lambda**warmed_up)
        advantages = (returns - values)[:, 0]
        before = log_probabilities(experience.outputs, mask)
        magnet = log_probabilities(self.outputs(self.average, experience.inputs), mask) if options.magnet else None
        # A bid that the policy stops trying early, such as going alone, is never learned, so bidding gets a larger
        # entropy bonus than card play. Where hands can be thrown in, the policy may stop calling altogether, so the
        # bonus grows with the fraction thrown in.
        bidding_bonus = options.bidding_entropy * (1 + _THROWN_IN_BOOST * experience.thrown_in)
        bonus = torch.where(experience.bidding, bidding_bonus, options.entropy)
        bonus *= (1 + self.age / options.entropy_decisions) ** -_ENTROPY_POWER

        metrics = []
        for rows in self.minibatches(len(experience)):
            hidden_cards, action = experience.hidden_cards.index_select(0, rows), experience.action[rows]
            with self.precision():
                logits, extra = self.policy(*experience.inputs_of(rows))
                value = self.critic(experience.observation.index_select(0, rows), hidden_cards)
                own_loss = self.policy.own_loss(extra, hidden_cards)
            new, old = log_probabilities(logits, mask.index_select(0, rows)), before.index_select(0, rows)
            probabilities, log_ratio = new.exp(), taken(new, action) - taken(old, action)
            ratio, advantage = log_ratio.exp(), advantages[rows]
            clipped = ratio.clamp(1 - options.clip, 1 + options.clip)
            policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
            value_loss = (value - returns[rows]).square().mean()
            entropy = -(probabilities * new).sum(dim=1)

            loss = policy_loss + _VALUE_WEIGHT * value_loss - (bonus[rows] * entropy).mean() + own_loss
            if magnet is not None:
                loss = loss + options.magnet * (probabilities * (new - magnet[rows])).sum(dim=1).mean()
            if options.proximity:
                loss = loss + options.proximity * (probabilities * (new - old)).sum(dim=1).mean()
            self.optimizer.descend(loss)
            metrics.append(
                {
                    "policy_loss": policy_loss.detach(),
                    "value_loss": value_loss.detach(),
                    "entropy": entropy.detach().mean(),
                    "approx_kl": (ratio - 1 - log_ratio).detach().mean(),
                    "clipfrac": (ratio != clipped).float().mean(),
                }
            )
        unexplained = advantages.var(correction=0) / returns[:, 0].var(correction=0).clamp(min=1e-8)
        return means(metrics, "losses") | {"losses/explained_variance": 1 - unexplained.item()}
