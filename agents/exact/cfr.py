"""Discounted CFR+.

It is counterfactual regret minimization with alternating updates. As in CFR+, a regret never falls below zero. As in
discounted CFR, old regrets shrink, and later iterations count for more in the average strategy.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from euchre_env.agents.game_tree.records import DEALER, NON_DEALER, ROLES, Subgame
from euchre_env.agents.game_tree.sequence_form import (
    best_response,
    expected_reward,
    fill_plan,
    fill_values,
    plan_of,
    share,
    total_weight,
)
from euchre_env.engine.jit.decorators import inlined, kernel
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

_REGRET_POWER = 1.5  # iteration t multiplies the regrets so far by t ** this / (t ** this + 1)
_AVERAGE_POWER = 4  # iteration t has weight t ** this in the average strategy


class CfrState(NamedTuple):
    """What CFR keeps for a subgame from one iteration to the next. Pairs are indexed by role, and then by sequence."""

    regrets: tuple[Array, Array]  # also the weights of the current strategy
    average: tuple[Array, Array]  # the weighted sum of the plans so far, and so the weights of the average strategy


class Cfr:
    """The solver of some subgames, which arise with these ``chances``.

    Each subgame is solved apart from the others, by one thread at a time, so the threads change no result.
    """

    def __init__(self, subgames: Sequence[Subgame], chances: Sequence[float], threads: int) -> None:
        self.subgames, self.chances, self.threads = subgames, chances, threads
        self.states = [CfrState(_zeros(subgame), _zeros(subgame)) for subgame in subgames]
        self.iterations = 0
        self._scratch = [np.empty((2, max(subgame.sequences))) for subgame in subgames]

    def run_to(self, iterations: int) -> None:
        """Iterate until so many iterations have been run in all. If it is interrupted, the solver is of no more use."""

        def step(numbers: Array, done: Array) -> int:
            number, done[0] = numbers[0], done[0] + 1
            _iterate(self.subgames[number], self.states[number], float(done[0]), self._scratch[number])
            return int(done[0] >= iterations)

        rows = np.arange(len(self.subgames)), np.full(len(self.subgames), self.iterations)
        run_rows(step, (), rows, self.threads, grain=1, uneven=True)
        self.iterations = iterations

    def dealer_values(self) -> tuple[float, tuple[float, float]]:
        """Return the dealer's reward under the average strategy, and its range if one seat plays a best response."""

        def measure(numbers: Array, values: Array) -> int:
            subgame, average = self.subgames[numbers[0]], self.states[numbers[0]].average
            non_dealers, dealers = (plan_of(subgame, role, average[role]) for role in ROLES)
            values[0] = (
                expected_reward(subgame, DEALER, dealers, non_dealers),
                -best_response(subgame, NON_DEALER, dealers)[0],
                best_response(subgame, DEALER, non_dealers)[0],
            )
            return 1

        values = np.empty((len(self.subgames), 3))
        run_rows(measure, (), (np.arange(len(values)), values), self.threads, grain=1, uneven=True)
        value, low, high = np.average(values, axis=0, weights=self.chances).tolist()
        return value, (low, high)


def _zeros(subgame: Subgame) -> tuple[Array, Array]:
    return np.zeros(subgame.sequences[NON_DEALER], np.float32), np.zeros(subgame.sequences[DEALER], np.float32)


@kernel
def _iterate(subgame: Subgame, state: CfrState, iteration: float, scratch: Array) -> None:
    """Update the non-dealer's regrets, and then the dealer's against the non-dealer's new strategy."""
    discount = 1 - 1 / (iteration**_REGRET_POWER + 1)
    for role in ROLES:
        opponent = 1 - role
        plan, values = scratch[0, : subgame.sequences[opponent]], scratch[1, : subgame.sequences[role]]
        fill_plan(subgame.infosets[opponent], state.regrets[opponent], plan)
        _add_to_average(state.average[opponent], plan, iteration**_AVERAGE_POWER)
        fill_values(subgame, role, plan, values)
        _update_regrets(subgame.infosets[role], values, state.regrets[role], discount)


@inlined
def _add_to_average(average: Array, plan: Array, weight: float) -> None:
    for sequence in range(len(plan)):
        average[sequence] += weight * plan[sequence]


@inlined
def _update_regrets(infosets: Array, values: Array, regrets: Array, discount: float) -> None:
    """Pass the values up the tree under the current strategy, and add to each action's regret what it would gain."""
    for infoset in infosets[::-1]:
        total, expected = total_weight(infoset, regrets), 0.0
        for sequence in range(infoset.first, infoset.first + infoset.actions):
            expected += share(infoset, regrets[sequence], total) * values[sequence]
        for sequence in range(infoset.first, infoset.first + infoset.actions):
            regrets[sequence] = max(discount * regrets[sequence] + values[sequence] - expected, 0.0)
        values[infoset.parent] += expected
