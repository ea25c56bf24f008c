"""Proximal policy optimisation, with one policy for every seat and a critic that sees all hands.

Options add magnetic mirror descent, and a pool of past policies to play against.
"""

import copy

import torch
from pydantic import Field
from torch import nn

from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.collectors.experience import Experience
from euchre_env.agents.training.collectors.tables import TrainingTables
from euchre_env.agents.training.collectors.trajectories import play_hands
from euchre_env.agents.training.common_keys import DecisionCount, NonNegative, Positive, Share
from euchre_env.agents.training.components.critic import Critic
from euchre_env.agents.training.components.sampling import taken
from euchre_env.util.options import Settings

_VALUE_WEIGHT = 0.5
_ENTROPY_POWER = 0.7
_THROWN_IN_BOOST = 4
_CRITIC_WARM_UP = 2e6  # decisions


class PpoOptions(Settings):
    """The ``ppo`` keys, including those of magnetic mirror descent and of the pool of past policies."""

    clip: Positive = 0.2
    gae_lambda: Share = 0.7
    entropy: NonNegative = 0.05
    bidding_entropy: NonNegative = 0.2
    entropy_decisions: DecisionCount = 2e6
    magnet: NonNegative = 0.0
    proximity: NonNegative = 0.0
    pool_share: Share = 0.0
    pool_size: int = Field(default=8, ge=1, le=64)
    pool_every: int = Field(default=25, ge=1, le=10**9)


class Ppo(Algorithm):
    """PPO with a clipped objective, generalised advantage estimation and a decaying entropy bonus."""

    Options = PpoOptions
    options: PpoOptions

    def setup(self) -> None:
        """Make the critic, and any pool of past policies."""
        self.critic, self.pool = Critic(self.config), nn.ModuleList()
        if self.options.pool_share:
            self.policy.refuse_memory("a pool of past policies")
            self.pool.extend(copy.deepcopy(self.average) for _ in range(self.options.pool_size))

    def collect(self, tables: TrainingTables) -> Experience | None:
        """Play by self-play, except at ``pool_share`` of the tables, where a random past policy is the opponent."""
        if not self.pool:
            return play_hands(tables, self.policy, self.decide)
        snapshots, since = divmod(self.clock.iteration, self.options.pool_every)
        if since == 0:
            self.pool[snapshots % len(self.pool)].load_state_dict(self.average.state_dict())
        opponent = self.pool[int(torch.randint(min(snapshots + 1, len(self.pool)), ()))]
        return play_hands(tables, self.policy, self.decide, opponent, self.options.pool_share)

    def learn(self, experience: Experience) -> None:
        """Update the policy and the critic on this iteration's decisions."""
        options = self.options
        values = self.infer(self.critic, (experience.observation, experience.hidden_cards))
        # A run from `init` weights has an untrained critic, which gives bad advantages, so anneal λ from 1 while it
        # warms up.
        warmed_up = min(self.clock.decisions / _CRITIC_WARM_UP, 1) if self.head_start else 1
        returns = experience.returns(values, options.gae_lambda**warmed_up)
        advantages = (returns - values)[:, 0]
        before = experience.outputs.log_softmax(dim=1)
        # A bid that the policy stops trying early, such as going alone, is never learned, so bidding gets a larger
        # entropy bonus than card play. Where hands can be thrown in, the policy may stop calling altogether, so the
        # bonus grows with the fraction thrown in.
        bidding_bonus = options.bidding_entropy * (1 + _THROWN_IN_BOOST * experience.thrown_in)
        bonus = torch.where(experience.bidding, bidding_bonus, options.entropy)
        bonus *= (1 + self.age / options.entropy_decisions) ** -_ENTROPY_POWER

        for rows in self.minibatches(experience):
            logits, auxiliary_loss = self.policy_outputs(experience, rows)
            with self.precision():
                value = self.critic(*experience.critic_inputs_of(rows))
            new, old, action = logits.log_softmax(dim=1), before.index_select(0, rows), experience.action[rows]
            probabilities, log_ratio = new.exp(), taken(new, action) - taken(old, action)
            ratio, advantage = log_ratio.exp(), advantages[rows]
            clipped = ratio.clamp(1 - options.clip, 1 + options.clip)
            policy_loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
            value_loss = (value - returns[rows]).square().mean()
            entropy = -(probabilities * new).sum(dim=1)

            loss = policy_loss + _VALUE_WEIGHT * value_loss - (bonus[rows] * entropy).mean() + auxiliary_loss
            if options.magnet:
                magnet = self.policy_outputs(experience, rows, self.average)[0].log_softmax(dim=1)
                loss = loss + options.magnet * (probabilities * (new - magnet)).sum(dim=1).mean()
            if options.proximity:
                loss = loss + options.proximity * (probabilities * (new - old)).sum(dim=1).mean()
            self.optimizer.descend(loss)
            self.log(policy_loss=policy_loss, value_loss=value_loss, entropy=entropy)
            self.log(approx_kl=ratio - 1 - log_ratio, clipfrac=ratio != clipped)
        unexplained = advantages.var(correction=0) / returns[:, 0].var(correction=0).clamp(min=1e-8)
        self.log(explained_variance=1 - unexplained)
