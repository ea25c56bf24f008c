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
_LOGGED_DECISIONS = 128  # the sample on which each iteration's entropy and KL divergence are measured


class VineOptions(Settings):
    """The ``vine`` keys: how much to explore, and which actions to roll out."""

    temperature: Positive = 0.1
    reach: Positive = 0.5
    floor: Share = 0.01
    int8: bool = True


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
    """Fill in ``best``, ``followed`` and ``branches``, as `Vine.fork` returns them. Sampling is by Gumbel-max."""
    for row in range(len(outputs)):
        top = -1
        for output in range(outputs.shape[1]):
            if mask[row, output] and (top < 0 or outputs[row, output] > outputs[row, top]):
                top = output
        best[row] = followed[row] = top
        if row < len(branches):
            row_key, top_score = derive(key, row), -np.inf
            for output in range(outputs.shape[1]):
                if mask[row, output]:
                    gap = outputs[row, output] - outputs[row, top]
                    branches[row, output] = uniform(derive(row_key, 2 * output)) < np.exp(gap / reach) + floor
                    score = gap / temperature + gumbel(derive(row_key, 2 * output + 1))
                    if score > top_score:
                        top_score, followed[row] = score, output
            branches[row, top] = True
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
        return play_branches(tables, self.average, partial(self.fork, thrown_in=tables.thrown_in), self.options.int8)

    def fork(self, turn: LearnerTurn, trunks: int, thrown_in: float) -> tuple[Array, Array, Array]:
        """Choose the action to play in each row, and the alternatives to roll out.

        The first ``trunks`` rows are trunks, which sample their action. The others are branches, which take the best.
        ``thrown_in`` is the fraction of the last iteration's hands in which everyone passed.

        Returns each row's best output, the output that it plays, and a mask of the outputs that each trunk branches on.
        """
        options, key = self.options, int(torch.randint(2**62, ()))
        outputs = turn.outputs.float().cpu().numpy()
        best, followed = np.empty((2, len(outputs)), np.int64)
        branches = np.zeros((trunks, outputs.shape[1]), np.bool_)
        # A policy that always passes would never learn card play, so explore more when many hands are thrown in.
        temperature = options.temperature * (1 + _THROWN_IN_BOOST * thrown_in**2)
        _fork(key, temperature, options.reach, options.floor, outputs, turn.encoded.mask, best, followed, branches)
        return best, followed, branches

    def learn(self, comparisons: Comparisons) -> None:
        """Minimise the pairwise logistic loss."""
        if not len(view := comparisons.view):
            return
        inputs, mask = self.policy.encode(view, torch.get_num_threads()).to(self.device)
        hidden_cards = moved(view.hidden_cards(), self.device)
        best, gains = moved(comparisons.best, self.device), moved(comparisons.gains, self.device)
        for rows in self.minibatches(len(view)):
            with self.precision():
                outputs, extra = self.policy(*(part.index_select(0, rows) for part in inputs))
                auxiliary_loss = self.policy.own_loss(extra, hidden_cards[rows])
            gain, gaps = gains[rows], outputs - outputs.gather(1, best[rows, None])
            policy_loss = (gain.abs() * nn.functional.softplus(-gain.sign() * gaps)).sum() / gain.count_nonzero()
            self.optimizer.descend(policy_loss + auxiliary_loss)
            self.log(policy_loss=policy_loss)

        sample = [part[rows[:_LOGGED_DECISIONS]] for part in inputs]
        acted, now = (
            log_probabilities(self.infer(policy, sample) / self.temperature, mask[rows[:_LOGGED_DECISIONS]])
            for policy in (self.average, self.policy)
        )
        self.log(entropy=-(acted.exp() * acted).sum(dim=1), approx_kl=(acted.exp() * (acted - now)).sum(dim=1))
        self.log("charts", rollouts_a_decision=comparisons.rollouts / comparisons.decisions)
