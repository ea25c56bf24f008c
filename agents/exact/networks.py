"""Asking a network about many positions that it may not tell apart."""

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.nn.agent import NetworkAgent
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.state.view import View
from euchre_env.util.types import Array


def probabilities_without_repeats(agent: Agent, view: View) -> Array:
    """Return the agent's probabilities, running a built-in network only once for the rows that it encodes alike.

    Most positions that differ only in their suits or seats are such rows, but not all, so the inputs are compared.
    """
    if type(agent) is not NetworkAgent or not agent.weights.policy.built_in:
        return agent.probabilities(view)
    encoded = agent.weights.policy.encode(view, agent.threads)
    firsts, groups = distinct_rows(encoded.inputs[0].numpy(), encoded.mask)
    rows, outputs = np.divmod(np.flatnonzero(encoded.mask), encoded.mask.shape[1])
    distinct, group = agent.probabilities(view[firsts]), groups[rows]
    chances = np.zeros((len(view), distinct.shape[1]), distinct.dtype)
    chances[rows, encoded.meaning[rows, outputs]] = distinct[group, encoded.meaning[firsts[group], outputs]]
    return chances
