"""A trained network as an agent."""

import copy
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any, cast

import numpy as np
import torch
from pydantic import Field

from euchre_env.agents.base import Agent
from euchre_env.agents.baselines import Random
from euchre_env.agents.nn.int8 import Int8Mlp, has_fast_int8
from euchre_env.agents.nn.mlp import Mlp, has_fast_bfloat16, torch_threads
from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.agents.nn.weights import Weights
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.rng import decision_key, derive, gumbel
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

_CHUNK_ROWS = 4096  # rows per forward pass, which bounds the memory for activations
_MANY_ROWS = 64  # in a smaller batch, neither bfloat16 nor removing duplicate rows saves time
# A row is a near tie if its two best scores differ by less than margin * (1 + its largest absolute output).
_FLOAT32_MARGIN = 1e-4
_CALIBRATION_MOVES = 16
# The margin of bfloat16 or int8 is this times the 99th percentile of its errors. The worst error in 100,000 positions
# is about five times that percentile.
_SAFETY_FACTOR = 10

_Compute = Callable[[Sequence[torch.Tensor]], Array]  # from a policy's inputs to its outputs


@kernel
def _gumbel_noise(key: int, tables: Array, noise: Array) -> None:
    for row in range(len(tables)):
        row_key = decision_key(key, tables[row])
        for action in range(noise.shape[1]):
            noise[row, action] = gumbel(derive(row_key, action))


@kernel
def _pick_best(outputs: Array, offset: Array, margin: float, rows: Array, chosen: Array, close: Array) -> None:
    """Write to ``chosen`` the action with the largest output plus offset, and flag near ties in ``close``.

    ``offset`` and ``chosen`` cover the whole batch, and ``outputs`` and ``close`` only its ``rows``. An illegal
    action's offset is minus infinity.
    """
    for index, row in enumerate(rows):
        best, second, largest = -np.inf, -np.inf, 0.0
        for action in range(outputs.shape[1]):
            if offset[row, action] > -np.inf:
                score, largest = outputs[index, action] + offset[row, action], max(largest, abs(outputs[index, action]))
                second = max(second, min(best, score))
                if not score <= best:  # unlike `>`, this is true for NaN, so a legal action is always chosen
                    best, chosen[row] = score, action
        close[index] = best - second < margin * (1 + largest)


# Whether to play by a copy in 8-bit integers, which is faster, and now and then takes another action. An agent's
# description, which stored results are matched against, has it only if it is on.
Int8Switch = Annotated[bool, Field(exclude_if=operator.not_)]


class NetworkOptions(Settings):
    """The options in the spec of a network agent."""

    sample: bool = False  # sample from the policy instead of taking its most likely action
    transfer: bool = False  # allow rules that it was not trained on
    int8: Int8Switch = False


class NetworkAgent(Agent):
    """An agent that plays by a policy network, on the CPU.

    With the built-in network, its choice in a position does not depend on the rest of the batch.
    """

    Options = NetworkOptions
    options: NetworkOptions
    repeatable = True
    is_network = True

    def __init__(self, weights: Weights, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        super().__init__(name, rules, seed, threads, options)
        weights.require_fit(name, rules, self.options.transfer)
        self.sampled, self.code = self.options.sample, weights.policy.code
        self.weights = replace(weights, policy=copy.deepcopy(weights.policy).cpu().eval())
        if self.options.int8 and not weights.policy.built_in:
            raise EuchreError(f"{name}: int8 is only for the built-in network and features")
        if self.options.int8 and not has_fast_int8():
            raise EuchreError(f"{name}: int8 needs a processor with AVX2, or with Arm's dot products")
        if self.has_memory:  # a view alone does not determine its outputs
            self.repeatable = self.is_network = False

    def choose(self, view: View) -> Array:
        """Return each row's best action, or with ``sample`` one drawn by the Gumbel-max trick."""
        encoded = self.weights.policy.encode(view, self.threads)
        if self.weights.policy.built_in and not self.sampled and len(view) >= _MANY_ROWS:
            firsts, groups = distinct_rows(encoded.inputs[0].numpy(), encoded.mask)
            mask = encoded.mask[firsts]
            chosen = mask.argmax(axis=1)
            if len(open_choices := np.flatnonzero(mask.sum(axis=1) > 1)):  # the mask has one of any equivalent cards
                inputs = [encoded.inputs[0].index_select(0, torch.from_numpy(firsts[open_choices]))]
                chosen[open_choices] = self._best(inputs, np.where(mask[open_choices], 0.0, -np.inf))
            return encoded.actions(chosen[groups])
        return encoded.actions(self._best(encoded.inputs, self._offset(view, encoded.mask)))

    def _offset(self, view: View, mask: Array) -> Array:
        """Return what to add to the outputs before taking the largest: any noise, or minus infinity if illegal."""
        noise = np.zeros(mask.shape)
        if self.sampled:
            _gumbel_noise(self.key, view.tables, noise)
        return np.where(mask, noise * self.weights.temperature, -np.inf)

    @property
    def has_memory(self) -> bool:
        """Whether the network is recurrent."""
        return self.weights.policy.recurrent

    def initial_memory(self, n: int) -> Array:
        """Return the network's initial memory."""
        return self.weights.policy.initial_memory(n).detach().numpy().copy()

    def choose_with_memory(self, view: View, memory: Array) -> tuple[Array, Array]:
        """Step the network wherever there is a choice. A forced move leaves the memory as it is, as in training."""
        actions, memory = view.action_mask.argmax(axis=1), memory.copy()
        if len(rows := np.flatnonzero(view.choices > 1)):
            outputs, memory[rows] = self._step(choosing := view[rows], memory[rows])
            actions[rows] = (np.nan_to_num(outputs) + self._offset(choosing, choosing.action_mask)).argmax(axis=1)
        return actions, memory

    def hand_over(self, view: View, memory: Array) -> Array:
        """Step the network on the finished hands."""
        return self._step(view, memory)[1]

    def _step(self, view: View, memory: Array) -> tuple[Array, Array]:
        policy = self.weights.policy
        parts = (*policy.encode(view).inputs, torch.tensor(memory))
        pieces = zip(*(part.split(_CHUNK_ROWS) for part in parts), strict=True)
        with self._inference():
            outputs, after, _ = zip(*(policy.step(piece[:-1], piece[-1]) for piece in pieces), strict=True)
        return torch.cat(outputs).double().numpy(), torch.cat(after).numpy()

    def probabilities(self, view: View, memory: Array | None = None) -> Array:
        """Return the probability of each action: the policy's softmax with ``sample``, and otherwise one-hot."""
        if not self.sampled:
            return super().probabilities(view, memory)
        self._check(view, memory)
        outputs = (
            self.outputs(view) if memory is None else np.where(view.action_mask, self._step(view, memory)[0], -np.inf)
        )
        logits = torch.from_numpy(outputs / self.weights.temperature)
        return logits.softmax(dim=1).nan_to_num().float().numpy()

    def outputs(self, view: View) -> Array:
        """Return the network's outputs, shaped ``(n, actions)``, with minus infinity for actions it never takes."""
        self._check(view)
        encoded = self._float64_policy.encode(view)
        outputs, legal = np.full((len(view), len(self.action_names)), -np.inf), np.nonzero(encoded.mask)
        outputs[legal[0], encoded.meaning[legal]] = self._passes(many_rows=False)[-1][0](encoded.inputs)[legal]
        return outputs

    def _best(self, inputs: Sequence[torch.Tensor], offset: Array) -> Array:
        """Return each row's argmax of output plus offset, as the last of the `_passes` would compute it."""
        chosen, rows = np.zeros(len(offset), np.int64), np.arange(len(offset))
        for compute, margin in self._passes(len(rows) >= _MANY_ROWS):
            close = np.empty(len(rows), np.bool_)
            _pick_best(compute(inputs), offset, margin, rows, chosen, close)
            if not close.any():
                break
            rows, inputs = rows[close], tuple(part[torch.from_numpy(close)] for part in inputs)
        return chosen

    def _passes(self, many_rows: bool) -> list[tuple[_Compute, float]]:
        """Return the ways to compute the outputs, each with the margin of its near ties, which go on to the next.

        Rounding errors depend on the batch and the hardware. So the fastest precision goes first: bfloat16 or int8,
        then float32, then float64. The ``int8`` option needs only one, since integers give the same sums in any batch.
        """
        if self.options.int8:
            return [(self._int8_outputs, 0.0)]
        passes: list[tuple[_Compute, float]] = [(partial(self._outputs, self._float64_policy), 0.0)]
        if self._float64_policy is not self.weights.policy:
            passes[:0] = [(partial(self._outputs, self.weights.policy), _FLOAT32_MARGIN)]
            if many_rows:
                passes[:0] = self._coarse_passes
        return passes

    @cached_property
    def _float64_policy(self) -> Policy:
        """A float64 copy of the built-in network. A user's own network keeps its precision."""
        policy = self.weights.policy
        return copy.deepcopy(policy).double() if isinstance(policy.network, Mlp) else policy

    @cached_property
    def _int8_network(self) -> Int8Mlp:
        return Int8Mlp(cast(Mlp, self._float64_policy.network))

    def _int8_outputs(self, inputs: Sequence[torch.Tensor]) -> Array:
        return self._int8_network(inputs[0], self.threads).numpy().astype(np.float64)

    @cached_property
    def _coarse_passes(self) -> list[tuple[_Compute, float]]:
        """Any pass that is faster than float32, with a margin far above its errors in some random positions."""
        policy, compute = self.weights.policy, cast(_Compute, self._int8_outputs)
        if has_fast_bfloat16(torch.device("cpu")):  # slower than int8, but it leaves far fewer near ties
            compute = partial(self._outputs, copy.deepcopy(policy).bfloat16())
        elif not (policy.built_in and has_fast_int8()):
            return []
        batch, errors = BatchEnv(_MANY_ROWS, self.rules, skip_forced=True), []
        random_agent = Random("random", self.rules, 0, 1)
        batch.deal()
        for _ in range(_CALIBRATION_MOVES):
            encoded = policy.encode(view := batch.view())
            fine, coarse = self._outputs(policy, encoded.inputs) * encoded.mask, compute(encoded.inputs) * encoded.mask
            errors.append(np.ptp(coarse - fine, axis=1) / (1 + np.abs(fine).max(axis=1)))
            batch.step(random_agent.act(view))
        return [(compute, _SAFETY_FACTOR * float(np.quantile(errors, 0.99)))]

    def describe(self) -> dict[str, Any]:
        """Add the weights' hash, their training decisions, and any temperature and user's code to the description."""
        details: dict[str, Any] = {"sha256": self.weights.sha256(), "decisions": self.weights.decisions}
        if self.sampled:
            details["temperature"] = self.weights.temperature
        if self.code:
            details["code"] = self.code.files.describe()
        return super().describe() | details

    def _outputs(self, policy: Policy, inputs: Sequence[torch.Tensor]) -> Array:
        pieces = zip(*(part.split(_CHUNK_ROWS) for part in inputs), strict=True)
        with self._inference():
            outputs = torch.cat([policy(*piece)[0] for piece in pieces])
        return outputs.double().numpy()

    @contextmanager
    def _inference(self) -> Iterator[None]:
        with torch.inference_mode(), torch.autocast("cpu", enabled=False), torch_threads(self.threads):
            yield
