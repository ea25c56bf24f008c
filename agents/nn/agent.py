"""A trained network as an agent."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from euchre_env.agents.base import Agent
from euchre_env.agents.baselines import Random
from euchre_env.agents.nn.mlp import Mlp, has_fast_bfloat16, torch_threads
from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.agents.nn.weights import Weights
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.rng import decision_key, derive, gumbel
from euchre_env.envs.batch import BatchEnv
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

_ROWS = 4096  # at a time, which bounds the activations' memory
_MANY_ROWS = 64  # with fewer, neither bfloat16 nor looking for repeats pays
# Margins are gaps between outputs, as shares of one plus the largest.
_TOO_CLOSE = 1e-4  # for float32
_TRIAL_MOVES = 16
_SAFETY = 10  # times the 99th percentile of bfloat16's errors; the worst in 200,000 is some five times that percentile


@kernel
def _gumbel_noise(key: int, tables: Array, noise: Array) -> None:
    for row in range(len(tables)):
        row_key = decision_key(key, tables[row])
        for action in range(noise.shape[1]):
            noise[row, action] = gumbel(derive(row_key, action))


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
    repeatable = True
    is_network = True

    def __init__(self, weights: Weights, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        super().__init__(name, rules, seed, threads, options)
        weights.require_fit(name, rules, self.options.transfer)
        self.sampled, self.code = self.options.sample, weights.policy.code
        self.weights = replace(weights, policy=copy.deepcopy(weights.policy).cpu().eval())

    def choose(self, view: View) -> Array:
        encoded = self.weights.policy.encode(view, self.threads)
        if self.weights.policy.built_in and not self.sampled and len(view) >= _MANY_ROWS:
            firsts, kinds = distinct_rows(encoded.inputs[0].numpy(), encoded.mask)
            mask = encoded.mask[firsts]
            chosen = mask.argmax(axis=1)
            if len(open_choices := np.flatnonzero(mask.sum(axis=1) > 1)):  # equivalent cards are offered as one
                inputs = [encoded.inputs[0].index_select(0, torch.from_numpy(firsts[open_choices]))]
                chosen[open_choices] = self._best(inputs, np.where(mask[open_choices], 0.0, -np.inf))
            return encoded.actions(chosen[kinds])
        offset = np.zeros(encoded.mask.shape)
        if self.sampled:
            _gumbel_noise(self.key, view.tables, offset)
        return encoded.actions(
            self._best(encoded.inputs, np.where(encoded.mask, offset * self.weights.temperature, -np.inf))
        )

    def probabilities(self, view: View) -> Array:
        if not self.sampled:
            return super().probabilities(view)
        logits = torch.from_numpy(self.outputs(view) / self.weights.temperature)
        return logits.softmax(dim=1).nan_to_num().float().numpy()

    def outputs(self, view: View) -> Array:
        """``(n, actions)``: the network's output for each action, or minus infinity for one that it never takes."""
        self._check(view)
        encoded = self._exact.encode(view)
        outputs, legal = np.full((len(view), len(self.action_names)), -np.inf), np.nonzero(encoded.mask)
        outputs[legal[0], encoded.meaning[legal]] = self._outputs(self._exact, encoded.inputs)[legal]
        return outputs

    def _best(self, inputs: Sequence[torch.Tensor], offset: Array) -> Array:
        """Rounding differs with the batch and the hardware, so each precision leaves its near ties to the next."""
        chosen, rows = np.zeros(len(offset), np.int64), np.arange(len(offset))
        passes = [(self._exact, 0.0)]
        if self._exact is not self.weights.policy:
            passes[:0] = [(self.weights.policy, _TOO_CLOSE)]
            if len(rows) >= _MANY_ROWS and has_fast_bfloat16(torch.device("cpu")):
                passes[:0] = [self._rough]
        for policy, margin in passes:
            close = np.empty(len(rows), np.bool_)
            _pick_best(self._outputs(policy, inputs), offset, margin, rows, chosen, close)
            if not close.any():
                break
            rows, inputs = rows[close], tuple(part[torch.from_numpy(close)] for part in inputs)
        return chosen

    @cached_property
    def _exact(self) -> Policy:
        policy = self.weights.policy
        return copy.deepcopy(policy).double() if isinstance(policy.network, Mlp) else policy

    @cached_property
    def _rough(self) -> tuple[Policy, float]:
        """The network in bfloat16, and a margin far above the error that it makes in some random positions."""
        policy, batch, errors = self.weights.policy, BatchEnv(_MANY_ROWS, self.rules, skip_forced=True), []
        rough, chance = copy.deepcopy(policy).bfloat16(), Random("random", self.rules, 0, 1)
        batch.deal()
        for _ in range(_TRIAL_MOVES):
            encoded = policy.encode(view := batch.view())
            fine, coarse = (self._outputs(each, encoded.inputs) * encoded.mask for each in (policy, rough))
            errors.append(np.ptp(coarse - fine, axis=1) / (1 + np.abs(fine).max(axis=1)))
            batch.step(chance.act(view))
        return rough, _SAFETY * float(np.quantile(errors, 0.99))

    def describe(self) -> dict[str, Any]:
        figures: dict[str, Any] = {"sha256": self.weights.sha256(), "decisions": self.weights.decisions}
        if self.sampled:
            figures["temperature"] = self.weights.temperature
        if self.code:
            figures["code"] = self.code.files.describe()
        return super().describe() | figures

    def _outputs(self, policy: Policy, inputs: Sequence[torch.Tensor]) -> Array:
        pieces = zip(*(part.split(_ROWS) for part in inputs), strict=True)
        with torch.inference_mode(), torch.autocast("cpu", enabled=False), torch_threads(self.threads):
            outputs = torch.cat([policy(*piece)[0] for piece in pieces])
        return outputs.double().numpy()
