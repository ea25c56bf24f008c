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
        batch, before = self.batch, self._deal()
        turns, paid, ended = self._play(learner)
        self._remember()

        rewards = self._by_side(paid, batch.ended, np.arange(len(batch)))
        outcome = rewards / self.unit
        if equity:
            reached = equity.reached(batch.view(seat=0).observation(), ended, rewards)
            began, scale = equity.learn(before, reached, learner.clock.decisions)
            outcome = (reached - began) * scale[:, None]
        outcome = outcome - outcome.mean(axis=1, keepdims=True)
        return Experience.of(turns, outcome, self._thrown_in()) if turns else None

    def _play(self, learner: TrajectoryLearner) -> tuple[list[DecisionBatch], Array, Array]:
        """Return the learner's decisions at each turn, each seat's reward, and whether each episode ended."""
        batch, turns = self.batch, []
        paid, ended = np.zeros((len(batch), self.rules.seats), np.float32), np.zeros(len(batch), np.bool_)
        rival = learner.begin()
        live, tables = batch[:], np.arange(len(batch))
        while len(tables):
            view = self._revealed(live.tables)
            actions, rows = self._frozen_moves(view)
            if rival is not None:
                facing = (view.seat[rows] % self.rules.sides != 0) & (tables[rows] < self.pool_tables)
                if facing.any():
                    actions[rows[facing]] = _sample(learner, rival, view[rows[facing]])
                rows = rows[~facing]
            if len(rows):
                turn, actions[rows] = _decide(learner, view if len(rows) == len(view) else view[rows], tables[rows])
                turns.append(turn)
            step = live.step(actions)
            if (over := step.hand_over).any():  # these tables wait, with their next hands dealt
                done = live[over]
                batch.tables[tables[over]], batch.ended[tables[over]] = done.tables, done.ended
                paid[tables[over]], ended[tables[over]] = step.rewards[over], (step.terminated | step.truncated)[over]
                live, tables = live[~over], tables[~over]
        return turns, paid, ended


def _sample(learner: TrajectoryLearner, policy: Policy, view: View) -> Array:
    encoded = policy.encode(view)
    inputs, mask = encoded.to(learner.device)
    return encoded.actions(draw(learner.outputs(policy, inputs), mask).cpu().numpy())


def _decide(learner: TrajectoryLearner, view: View, tables: Array) -> tuple[DecisionBatch, Array]:
    """Return the record of the learner's decisions, and the actions to play.

    ``view`` has every card visible, for the critic. The policy's encoder reads only what the mover knows.
    """
    policy, device, seats = learner.policy, learner.device, view.player
    encoded = policy.encode(view)
    inputs, mask = encoded.to(device)
    action, outputs = learner.decide(inputs, mask, tables, seats)
    observation = inputs[0]
    if policy.ranked or not policy.built_in:
        observation = torch.from_numpy(view.relative()[0] if policy.ranked else view.observation()).to(device)
    hidden_cards = torch.from_numpy(view.hidden_cards(policy.built_in)).to(device)
    bidding = torch.from_numpy(view.phase != PLAY).to(device)
    turn = DecisionBatch(inputs, mask, action, outputs, observation, hidden_cards, bidding, tables, seats)
    return turn, encoded.actions(action.cpu().numpy())
