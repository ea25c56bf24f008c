"""Policy iteration on paired rollouts: where two actions score differently on the same deal, prefer the better.

Each action that was rolled out is compared with the policy's best action. The loss is logistic in the difference of
their outputs, weighted by the difference of their rewards. At its minimum, the difference of the outputs is
log(expected gain / expected loss) of the action against the best one. So the action with the largest output has the
largest expected reward. An action that sometimes gains keeps a finite output, so no entropy bonus is needed.

`collectors/branches.py` plays the rollouts, and defines trunks and branches.
"""

from functools import partial

import numpy as np
import torch
from torch import nn

from euchre_env.agents.nn.mlp import moved
from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.collectors.branches import Comparisons, play_branches
from euchre_env.agents.training.collectors.tables import TrainingTables
from euchre_env.agents.training.collectors.turns import LearnerTurn
from euchre_env.agents.training.common_keys import Positive, Share
from euchre_env.agents.training.components.sampling import log_probabilities
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.rng import derive, gumbel, uniform
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

_THROWN_IN_BOOST = 30
_PER_EARLIER_TRICK = 0.3  # how `endgame` falls off, as rollouts get longer
_LOGGED_DECISIONS = 128  # the sample on which each iteration's entropy and KL divergence are measured


class VineOptions(Settings):
    """The ``vine`` keys: how much to explore, and which actions to roll out."""

    temperature: Positive = 0.1
    reach: Positive = 0.5
    floor: Share = 0.01
    bid_weight: Share = 0.6
    endgame: Share = 0.8
    int8: bool = True


@kernel
def _fork(
    key: int,
    trunks: int,
    temperature: float,
    reach: float,
    weights: Array,
    floors: Array,
    outputs: Array,
    mask: Array,
    best: Array,
    followed: Array,
    branches: Array,
) -> None:
    """Fill in ``best``, ``followed`` and ``branches``, as `Vine.fork` returns them. Sampling is by Gumbel-max.

    An action whose output is ``gap`` below the best is rolled out with the chance ``weight * exp(-gap / reach) +
    floor``. A branch branches at all only with the chance ``weight``, and then has twice the reach.
    """
    for row in range(len(outputs)):
        top = -1
        for output in range(outputs.shape[1]):
            if mask[row, output] and (top < 0 or outputs[row, output] > outputs[row, top]):
                top = output
        best[row] = followed[row] = top
        row_key, top_score = derive(key, row), -np.inf
        if row < trunks:
            for output in range(outputs.shape[1]):
                if mask[row, output]:
                    gap = outputs[row, top] - outputs[row, output]
                    chance = weights[row] * np.exp(-gap / reach) + floors[row]
                    branches[row, output] = uniform(derive(row_key, 2 * output)) < chance
                    score = gumbel(derive(row_key, 2 * output + 1)) - gap / temperature
                    if score > top_score:
                        top_score, followed[row] = score, output
            branches[row, top] = True
        elif uniform(row_key) < weights[row]:
            for output in range(outputs.shape[1]):
                if mask[row, output]:
                    gap = outputs[row, top] - outputs[row, output]
                    chance = np.exp(-gap / (2 * reach)) + floors[row]
                    branches[row, output] = uniform(derive(row_key, 2 * output)) < chance
        branches[row, followed[row]] = False


class Vine(Algorithm):
    """The default algorithm. It needs no critic, since it compares rollouts on the same cards."""

    Options = VineOptions
    options: VineOptions

    def setup(self) -> None:
        """Refuse a recurrent network."""
        self.policy.refuse_memory("vine")

    @property
    def temperature(self) -> float:  # type: ignore[override]
        """The temperature at which the trunks sample their actions."""
        return self.options.temperature

    def collect(self, tables: TrainingTables) -> Comparisons:
        """Play a hand at every table by the averaged policy, and roll out the alternatives that `fork` chooses."""
        return play_branches(tables, self.average, partial(self.fork, tables=tables), self.options.int8)

    def fork(self, turn: LearnerTurn, trunks: int, tables: TrainingTables) -> tuple[Array, Array, Array]:
        """Choose the action to play in each row, and the alternatives to roll out.

        The first ``trunks`` rows are trunks, which sample their action. The others are branches, which take the best.

        Returns each row's best output, the output that it plays, and a mask of the outputs that each row branches on.
        """
        options, key = self.options, int(torch.randint(2**62, ()))
        outputs = turn.outputs.float().cpu().numpy()
        best, followed = np.empty((2, len(outputs)), np.int64)
        branches = np.zeros(outputs.shape, np.bool_)
        # A policy that always passes would never learn card play, so explore more when many hands are thrown in.
        temperature = options.temperature * (1 + _THROWN_IN_BOOST * tables.thrown_in**2)
        chances = self._rollout_chances(turn.trick, trunks, tables)
        _fork(key, trunks, temperature, options.reach, *chances, outputs, turn.encoded.mask, best, followed, branches)
        return best, followed, branches

    def _rollout_chances(self, trick: Array, trunks: int, tables: TrainingTables) -> tuple[Array, Array]:
        """Return the ``weights`` and the ``floors`` for `_fork`, which favour the rollouts that cost least."""
        options, bidding = self.options, trick[:trunks] < 0
        # By trick, and last for a bid, whose trick is -1. Nobody has a choice in a hand's last trick.
        earlier_tricks = np.arange(tables.rules.hand_size - 2, -2, -1).clip(0)
        weights = np.append(options.endgame * _PER_EARLIER_TRICK**earlier_tricks, 0)[trick]
        # A new policy plays its cards so badly that every bold call loses. If such calls were then seldom rolled out,
        # it would be slow to find that they have begun to pay. So at first the trunks roll out every bid.
        floors = np.full(len(trick), options.floor)
        floors[:trunks] += np.where(bidding, tables.warming_up, weights[:trunks])
        weights[:trunks] = np.where(bidding, options.bid_weight, 1)
        return weights, floors

    def learn(self, comparisons: Comparisons) -> None:
        """Minimise the pairwise logistic loss."""
        if not len(view := comparisons.view):
            return
        inputs, mask = self.policy.encode(view, torch.get_num_threads()).to(self.device)
        hidden_cards = moved(view.hidden_cards(), self.device) if self.policy.has_loss else None
        best, gains = moved(comparisons.best, self.device), moved(comparisons.gains, self.device)
        for rows in self.minibatches(len(view)):
            with self.precision():
                outputs, extra = self.policy(*(part.index_select(0, rows) for part in inputs))
                auxiliary_loss = 0.0 if hidden_cards is None else self.policy.own_loss(extra, hidden_cards[rows])
            gain, gaps = gains[rows], outputs - outputs.gather(1, best[rows, None])
            policy_loss = (gain.abs() * nn.functional.softplus(-gain.sign() * gaps)).sum() / gain.count_nonzero()
            self.optimizer.descend(policy_loss + auxiliary_loss)
            self.log(policy_loss=policy_loss)
        self.log("charts", rollouts_a_decision=comparisons.rollouts / comparisons.decisions)
        if not self.measuring:
            return
        sample = [part[rows[:_LOGGED_DECISIONS]] for part in inputs]
        acted, now = (
            log_probabilities(self.infer(policy, sample) / self.temperature, mask[rows[:_LOGGED_DECISIONS]])
            for policy in (self.average, self.policy)
        )
        self.log(entropy=-(acted.exp() * acted).sum(dim=1), approx_kl=(acted.exp() * (acted - now)).sum(dim=1))
