"""Proximal policy optimisation, with one policy for every seat and a critic that sees all hands.

Magnetic mirror descent and a pool of past selves are options.
"""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.training.algorithms.experience import Experience
from euchre_env.agents.training.algorithms.learner import Critic, TrajectoryLearner, draw, log_chances, means, taken
from euchre_env.agents.training.algorithms.optimizer import Optimizer
from euchre_env.agents.training.config import TrainConfig
from euchre_env.util.types import Array

_VALUE_WEIGHT = 0.5
_ENTROPY_POWER = 0.7
_THROWN_IN_BOOST = 4
_CRITIC_WARM_UP = 2e6  # decisions


class Ppo(TrajectoryLearner):
    def __init__(self, config: TrainConfig, device: torch.device) -> None:
        super().__init__(config, device)
        self.critic = Critic(config).to(device)
        self.optimizer = Optimizer([self.policy, self.critic], config.optimizer, self.dtype)
        past_selves = config.ppo.pool_size if config.ppo.pool_share else 0
        self.pool = nn.ModuleList(copy.deepcopy(self.average) for _ in range(past_selves))

    def begin(self) -> Policy | None:
        if not self.pool:
            return None
        snapshots, since = divmod(self.clock.iteration, self.config.ppo.pool_every)
        if since == 0:
            self.pool[snapshots % len(self.pool)].load_state_dict(self.average.state_dict())
        rival = self.pool[int(torch.randint(min(snapshots + 1, len(self.pool)), ()))]
        assert isinstance(rival, Policy)
        return rival

    def decide(self, inputs: Sequence[Tensor], mask: Tensor, tables: Array, seats: Array) -> tuple[Tensor, Tensor]:
        logits = self.outputs(self.policy, inputs)
        return draw(logits, mask), logits

    def learn(self, experience: Experience) -> dict[str, float]:
        options, mask = self.config.ppo, experience.mask
        values = self.outputs(self.critic, (experience.observation, experience.hidden_cards))
        # Weights come without their critic, and a new one's guesses would undo them, so it earns its say.
        trust = min(self.clock.decisions / _CRITIC_WARM_UP, 1) if self.head_start else 1
        returns = experience.returns(values, options.gae_lambda**trust)
        advantages = (returns - values)[:, 0]
        before = log_chances(experience.outputs, mask)
        magnet = log_chances(self.outputs(self.average, experience.inputs), mask) if options.magnet else None
        # A call that dies out early, such as going alone, is never learned, so bids explore more than cards.
        # Where hands can be thrown in, every call can: the more that happens, the more they explore.
        bidding_bonus = options.bidding_entropy * (1 + _THROWN_IN_BOOST * experience.thrown_in)
        bonus = torch.where(experience.bidding, bidding_bonus, options.entropy)
        bonus *= (1 + self.age / options.entropy_decisions) ** -_ENTROPY_POWER

        figures = []
        for rows in self.minibatches(len(experience)):
            hidden_cards, action = experience.hidden_cards.index_select(0, rows), experience.action[rows]
            with self.precision():
                logits, extra = self.policy(*experience.inputs_of(rows))
                value = self.critic(experience.observation.index_select(0, rows), hidden_cards)
                own_loss = self.policy.own_loss(extra, hidden_cards)
            now, then = log_chances(logits, mask.index_select(0, rows)), before.index_select(0, rows)
            chances, log_ratio = now.exp(), taken(now, action) - taken(then, action)
            ratio, advantage = log_ratio.exp(), advantages[rows]
            clipped = ratio.clamp(1 - options.clip, 1 + options.clip)
            policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
            value_loss = (value - returns[rows]).square().mean()
            entropy = -(chances * now).sum(dim=1)

            loss = policy_loss + _VALUE_WEIGHT * value_loss - (bonus[rows] * entropy).mean() + own_loss
            if magnet is not None:
                loss = loss + options.magnet * (chances * (now - magnet[rows])).sum(dim=1).mean()
            if options.proximity:
                loss = loss + options.proximity * (chances * (now - then)).sum(dim=1).mean()
            self.optimizer.descend(loss)
            figures.append(
                {
                    "policy_loss": policy_loss.detach(),
                    "value_loss": value_loss.detach(),
                    "entropy": entropy.detach().mean(),
                    "approx_kl": (ratio - 1 - log_ratio).detach().mean(),
                    "clipfrac": (ratio != clipped).float().mean(),
                }
            )
        unexplained = advantages.var(correction=0) / returns[:, 0].var(correction=0).clamp(min=1e-8)
        return means(figures, "losses") | {"losses/explained_variance": 1 - unexplained.item()}
