"""A trained network as an agent."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from euchre_env.agents.base import Agent
from euchre_env.agents.networks import Mlp, has_fast_bfloat16, torch_threads
from euchre_env.agents.policy import Policy
from euchre_env.agents.weights import Weights
from euchre_env.engine.compiled import Array, kernel
from euchre_env.engine.rng import decision_key, derive, uniform
from euchre_env.rules import Rules
from euchre_env.settings import Settings
from euchre_env.view import View

_ROWS = 4096  # at a time, which bounds the activations' memory
# Gaps between outputs that are well above each precision's error, as shares of one plus the largest output.
_TOO_CLOSE = {torch.bfloat16: 0.2, torch.float32: 1e-4, torch.float64: 0.0}


@kernel
def _gumbel_noise(key: int, tables: Array, noise: Array) -> None:
    for row in range(len(tables)):
        row_key = decision_key(key, tables[row])
        for action in range(noise.shape[1]):
            noise[row, action] = -np.log(-np.log(uniform(derive(row_key, action))))


@kernel
def _pick_best(outputs: Array, offset: Array, margin: float, rows: Array, chosen: Array, close: Array) -> None:
    """``outputs`` and ``close`` are for some ``rows`` of the others. An illegal action's offset is minus infinity."""
    for index, row in enumerate(rows):
        best, second, largest = -np.inf, -np.inf, 0.0
        for action in range(outputs.shape[1]):
            if offset[row, action] > -np.inf:
                score, largest = outputs[index, action] + offset[row, action], max(largest, abs(outputs[index, action]))
                second = max(second, min(best, score))
                if not score <= best:  # also takes a legal action from a network that gives NaN
                    best, chosen[row] = score, action
        close[index] = best - second < margin * (1 + largest)


class NetworkOptions(Settings):
    sample: bool = False  # draw from the policy, rather than take its likeliest action
    transfer: bool = False  # play rules that it was not trained on


class NetworkAgent(Agent):
    """Plays on the CPU, and with the built-in network makes the same choices in any batch."""

    Options = NetworkOptions
    options: NetworkOptions

    def __init__(self, weights: Weights, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        super().__init__(name, rules, seed, threads, options)
        weights.require_fit(name, rules, self.options.transfer)
        self.sampled = self.options.sample
        self.weights = replace(weights, policy=copy.deepcopy(weights.policy).cpu().eval())
        policy = self.weights.policy
        self._passes = [(policy, 0.0)]
        if isinstance(policy.network, Mlp):
            precisions = list(_TOO_CLOSE.items())[0 if has_fast_bfloat16(torch.device("cpu")) else 1 :]
            self._passes = [(copy.deepcopy(policy).to(dtype), margin) for dtype, margin in precisions]

    def choose(self, view: View) -> Array:
        encoded = self.weights.policy.encode(view, self.threads)
        offset = np.zeros(encoded.mask.shape)
        if self.sampled:
            _gumbel_noise(self.key, view.tables, offset)
            offset *= self.weights.temperature
        offset[~encoded.mask] = -np.inf
        # Rounding differs with the batch and the hardware, so each precision leaves its near ties to the next.
        chosen, rows, inputs = np.zeros(len(view), np.int64), np.arange(len(view)), encoded.inputs
        for policy, margin in self._passes:
            close = np.empty(len(rows), np.bool_)
            _pick_best(self._outputs(policy, inputs), offset, margin, rows, chosen, close)
            if not close.any():
                break
            rows, inputs = rows[close], tuple(part[torch.from_numpy(close)] for part in inputs)
        return encoded.actions(chosen)

    def probabilities(self, view: View) -> Array:
        if not self.sampled:
            return super().probabilities(view)
        self._check(view)
        policy = self.weights.policy
        encoded = policy.encode(view)
        logits = torch.from_numpy(np.where(encoded.mask, self._outputs(policy, encoded.inputs), -np.inf))
        chances, legal = np.zeros((len(view), len(self.action_names)), np.float32), np.nonzero(encoded.mask)
        chances[legal[0], encoded.meaning[legal]] = (logits / self.weights.temperature).softmax(dim=1).numpy()[legal]
        return chances

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"sha256": self.weights.sha256(), "decisions": self.weights.decisions}

    def _outputs(self, policy: Policy, inputs: Sequence[torch.Tensor]) -> Array:
        pieces = zip(*(part.split(_ROWS) for part in inputs), strict=True)
        with torch.inference_mode(), torch.autocast("cpu", enabled=False), torch_threads(self.threads):
            outputs = torch.cat([policy(*piece)[0] for piece in pieces])
        return outputs.double().numpy()
