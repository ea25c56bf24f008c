"""The collector for `ppo`, `dmc` and `nfsp`: it plays a hand at every table, and keeps the learner's decisions."""

import numpy as np
import torch

from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.training.algorithms.experience import DecisionBatch, Experience
from euchre_env.agents.training.algorithms.learner import TrajectoryLearner, draw
from euchre_env.agents.training.collectors.base import Collector
from euchre_env.agents.training.collectors.match_rewards import EquityNetwork
from euchre_env.engine.table import PLAY
from euchre_env.state.view import View
from euchre_env.util.types import Array


class TrajectoryCollector(Collector):
    """Collects an `Experience` for a `TrajectoryLearner`."""

    def collect(self, learner: TrajectoryLearner, equity: EquityNetwork | None) -> Experience | None:
        """Play one hand at every table. Return None if the learner had no choice to make at any of them."""
        batch, first_observations = self.batch, self._deal()
        turns, paid, episode_over = self._play(learner)
        self._remember()

        rewards = self._by_side(paid, batch.ended, np.arange(len(batch)))
        outcome = rewards / self.reward_scale
        if equity:  # in a match, a hand's outcome is the change that it makes to the match equity, converted to points
            equity_after = equity.td_target(batch.view(seat=0).observation(), episode_over, rewards)
            equity_before, to_points = equity.learn(first_observations, equity_after, learner.clock.decisions)
            outcome = (equity_after - equity_before) * to_points[:, None]
        outcome = outcome - outcome.mean(axis=1, keepdims=True)
        return Experience.of(turns, outcome, self._thrown_in_rate()) if turns else None

    def _play(self, learner: TrajectoryLearner) -> tuple[list[DecisionBatch], Array, Array]:
        """Return the learner's decisions at each turn, each seat's reward, and whether each episode ended."""
        batch, turns = self.batch, []
        paid, episode_over = np.zeros((len(batch), self.rules.seats), np.float32), np.zeros(len(batch), np.bool_)
        pool_policy = learner.begin()  # a past policy to play against, if the algorithm keeps a pool
        live, table_ids = batch[:], np.arange(len(batch))
        while len(table_ids):
            view = self._revealed(live.tables)
            actions, rows = self._frozen_moves(view)
            if pool_policy is not None:
                pool_to_move = (view.seat[rows] % self.rules.sides != 0) & (table_ids[rows] < self.pool_tables)
                if pool_to_move.any():
                    actions[rows[pool_to_move]] = _sample(learner, pool_policy, view[rows[pool_to_move]])
                rows = rows[~pool_to_move]
            if len(rows):
                turn, actions[rows] = _decide(learner, view if len(rows) == len(view) else view[rows], table_ids[rows])
                turns.append(turn)
            step = live.step(actions)
            if (over := step.hand_over).any():  # these tables wait, with their next hands dealt
                batch[table_ids[over]] = live[over]
                paid[table_ids[over]] = step.rewards[over]
                episode_over[table_ids[over]] = (step.terminated | step.truncated)[over]
                live, table_ids = live[~over], table_ids[~over]
        return turns, paid, episode_over


def _sample(learner: TrajectoryLearner, policy: Policy, view: View) -> Array:
    encoded = policy.encode(view)
    inputs, mask = encoded.to(learner.device)
    return encoded.actions(draw(learner.outputs(policy, inputs), mask).cpu().numpy())


def _decide(learner: TrajectoryLearner, view: View, table_ids: Array) -> tuple[DecisionBatch, Array]:
    """Return the record of the learner's decisions, and the actions to play.

    ``view`` has every card visible, for the critic. The policy's encoder reads only what the mover knows.
    """
    policy, device, seats = learner.policy, learner.device, view.player
    encoded = policy.encode(view)
    inputs, mask = encoded.to(device)
    action, outputs = learner.decide(inputs, mask, table_ids, seats)
    # The critic reads the standard observation. That is the policy's input too, unless the policy has the ranked
    # features or is the user's own network.
    observation = inputs[0]
    if policy.ranked or not policy.built_in:
        observation = torch.from_numpy(view.relative()[0] if policy.ranked else view.observation()).to(device)
    hidden_cards = torch.from_numpy(view.hidden_cards(policy.built_in)).to(device)
    bidding = torch.from_numpy(view.phase != PLAY).to(device)
    turn = DecisionBatch(inputs, mask, action, outputs, observation, hidden_cards, bidding, table_ids, seats)
    return turn, encoded.actions(action.cpu().numpy())
