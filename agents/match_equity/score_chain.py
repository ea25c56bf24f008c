"""`ScoreChain`: a match as a Markov chain from score to score, solved by backward induction."""

from functools import cached_property
from math import lcm

import numpy as np
from scipy import sparse

from euchre_env.util.types import Array


class ScoreChain:
    """The chain of each seating. A *state* is a seating, a dealer, the score of the dealer's side and the other's.

    Values are *advantages* of the dealer's side: what one side gains, the other loses. So a state's value is minus the
    mean value of the next, in which the other side deals.

    Parameters
    ----------
    counts
        ``[seating, dealer, dealers, others, most + margin]``: the hands in which the dealer's side won a net
        ``margin``. After the last dealer comes the first again.
    final
        ``[dealers, others]``: the advantage at each score that can end the game, and 0 at the others.
    """

    def __init__(self, counts: Array, final: Array) -> None:
        *self._shape, width = counts.shape
        most, states = width // 2, np.arange(counts[..., 0].size)
        seating, dealer, dealers, others = (axis[:, None] for axis in np.unravel_index(states, self._shape))
        margins, target = np.arange(-most, most + 1), self._shape[-1]
        scores = others + np.maximum(-margins, 0), dealers + np.maximum(margins, 0)
        # Each of these is indexed by [state, margin].
        self._final, self._goes_on = final[scores], np.maximum(*scores) < target
        self._next = np.ravel_multi_index((seating, dealer + 1, *scores), self._shape, mode="wrap")
        self._shares = (counts / counts.sum(axis=-1, keepdims=True)).reshape(-1, width)

        self._redeals = self._through_redeals(self._moves(margins == 0))
        # A hand that scores raises the sum of the scores, so the states can be solved one such level at a time.
        scoring = self._redeals @ self._moves(margins != 0)
        levels = [np.flatnonzero(dealers + others == total) for total in range(2 * target - 1)]
        arriving = scoring.T.tocsr()
        self._backward = [(level, scoring[level]) for level in reversed(levels)]
        self._forward = [(level, arriving[level]) for level in levels]

    @cached_property
    def values(self) -> Array:
        """The value of each state."""
        values = self._redeals @ -(self._shares * self._final).sum(axis=1)
        for level, moves in self._backward:
            values[level] += moves @ values
        return np.asarray(values)

    @cached_property
    def outcomes(self) -> Array:
        """``[state, margin]``: the advantage of the dealer's side after a hand with that margin."""
        return -np.where(self._goes_on, self.values[self._next], self._final)

    def visits(self, starts: Array) -> Array:
        """Return the expected visits to each state, negative where the other side deals.

        ``starts`` and the result are ``[state, match]``, and ``starts`` has the weight with which a match starts there.
        """
        arrivals = starts.astype(np.float64)
        for level, moves in self._forward:
            arrivals[level] += moves @ arrivals
        return np.asarray(self._redeals.T @ arrivals)

    def _moves(self, margins: Array) -> sparse.csr_array:
        """Return ``[state, next state]``: minus the probability of that step, by a hand with one of these margins."""
        taken = self._goes_on & margins
        steps = np.nonzero(taken)[0], self._next[taken]
        return sparse.csr_array((-self._shares[taken], steps), shape=(len(taken), len(taken)))

    def _through_redeals(self, redeal: sparse.csr_array) -> sparse.csr_array:
        """Return the `visits` that are made before anyone scores.

        Thrown-in hands pass the deal at the same score, until the state comes round again: a geometric series.
        """
        step = sparse.eye_array(redeal.shape[0], format="csr")
        one_round = 0 * step
        for _ in range(lcm(self._shape[1], 2)):
            one_round, step = one_round + step, step @ redeal
        leaves = 1 - step.diagonal()
        return sparse.csr_array(sparse.diags_array(1 / np.where(leaves, leaves, 1)) @ one_round)
