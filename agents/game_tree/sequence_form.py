"""The passes over a `Subgame` that a best response and CFR share.

Their arrays have an entry for each sequence of one role. In a *plan* (a realization plan), it is the probability that
the role takes all the sequence's actions, given the chance. In *weights*, the entries of an information set's actions
are in proportion to their probabilities, and all zeros mean a uniform choice.
"""

import numpy as np

from euchre_env.agents.game_tree.records import EMPTY_SEQUENCE, Infoset, Subgame
from euchre_env.engine.jit.decorators import inlined, kernel, rule
from euchre_env.util.types import Array


@inlined
def total_weight(infoset: Infoset, weights: Array) -> float:
    """The sum of the weights of an information set's actions."""
    total = 0.0
    for sequence in range(infoset.first, infoset.first + infoset.actions):
        total += weights[sequence]
    return total


@inlined
def share(infoset: Infoset, weight: float, total: float) -> float:
    """The probability of an action with this weight, where ``total`` is the `total_weight`."""
    return weight / total if total > 0 else 1 / infoset.actions


@rule
def fill_plan(infosets: Array, weights: Array, plan: Array) -> None:
    """Write the plan of the strategy with these weights."""
    plan[:] = 0
    plan[EMPTY_SEQUENCE] = 1
    for infoset in infosets:
        reach = plan[infoset.parent]
        if reach > 0:
            total = total_weight(infoset, weights)
            for sequence in range(infoset.first, infoset.first + infoset.actions):
                plan[sequence] = reach * share(infoset, weights[sequence], total)


@rule
def fill_values(subgame: Subgame, role: int, opponent_plan: Array, values: Array) -> None:
    """Write each sequence's counterfactual value from the terminals that follow it with no further choice by the role.

    The values are summed over deals, so dividing by ``subgame.deals`` gives points a hand.
    """
    values[:] = 0
    opponent, own_start, their_start = 1 - role, 0, 0
    own_leaves, their_leaves = subgame.leaves[role], subgame.leaves[opponent]
    for terminal in subgame.terminals:
        for theirs in their_leaves[their_start : terminal.stop[opponent]]:
            reach = opponent_plan[theirs.sequence]
            if reach > 0:  # rare once a strategy is nearly pure, which saves most of the work
                ways, rewards = subgame.ways[theirs.holding], subgame.payoffs[terminal.payoff, role, theirs.card]
                for own in own_leaves[own_start : terminal.stop[role]]:
                    values[np.uint32(own.sequence)] += (
                        reach * ways[np.uint16(own.holding)] * rewards[np.uint8(own.card)]
                    )
        own_start, their_start = terminal.stop[role], terminal.stop[opponent]


@kernel
def _plan_of(infosets: Array, weights: Array, plan: Array) -> None:
    fill_plan(infosets, weights, plan)


@kernel
def _respond(subgame: Subgame, role: int, opponent_plan: Array, values: Array, chosen: Array) -> None:
    fill_values(subgame, role, opponent_plan, values)
    for infoset in subgame.infosets[role][::-1]:
        best = infoset.first
        for sequence in range(infoset.first + 1, infoset.first + infoset.actions):
            if values[sequence] > values[best]:
                best = sequence
        chosen[best] = 1
        values[infoset.parent] += values[best]


def plan_of(subgame: Subgame, role: int, weights: Array) -> Array:
    """Return the plan of the role's strategy with these weights."""
    plan = np.empty(subgame.sequences[role])
    _plan_of(subgame.infosets[role], weights, plan)
    return plan


def best_response(subgame: Subgame, role: int, opponent_plan: Array) -> tuple[float, Array]:
    """Return the most points a hand that a role can expect against a plan, and the weights of a pure best response."""
    values, chosen = np.empty(subgame.sequences[role]), np.zeros(subgame.sequences[role], np.uint8)
    _respond(subgame, role, opponent_plan, values, chosen)
    return float(values[EMPTY_SEQUENCE]) / subgame.deals, chosen


@kernel
def _expected_total(subgame: Subgame, role: int, plan: Array, opponent_plan: Array, values: Array) -> float:
    fill_values(subgame, role, opponent_plan, values)
    total = 0.0
    for sequence in range(len(values)):
        total += plan[sequence] * values[sequence]
    return total


def expected_reward(subgame: Subgame, role: int, plan: Array, opponent_plan: Array) -> float:
    """Return the points a hand that a role expects when both follow their plans."""
    return _expected_total(subgame, role, plan, opponent_plan, np.empty(len(plan))) / subgame.deals
