"""The built-in network in 8-bit integers, for passes that need no gradient.

Each neuron's weights are rounded to multiples of their own step, and each row's activations to multiples of theirs. So
nothing needs calibrating, a copy is cheap enough to make after every update, and a row's outputs do not depend on the
rest of its batch. A few rows at a time go through every layer, which keeps their activations in the processor's cache.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import Mlp
from euchre_env.engine.jit.decorators import inlined, kernel
from euchre_env.engine.jit.dot_products import COLUMNS, ROWS, multiply_tile, packed
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

LARGEST = 127  # of an activation or a weight, in steps
_LARGEST_COUNT = 31  # an input such as the score multiplies the rounding errors of its weights
_ROWS_PER_THREAD = 128


@cache
def has_fast_int8() -> bool:
    """Return whether the processor has instructions for dot products of bytes."""
    found = torch.cpu.get_capabilities()
    return bool(found.get("avx2") or found.get("dot"))


class Int8Mlp:
    """A rounded copy of an `Mlp` that is on the CPU, and reads only features of an observation."""

    def __init__(self, network: Mlp) -> None:
        self._network = network
        layers = [layer for layer in (*network.layers, network.head) if isinstance(layer, nn.Linear)]
        matrices = [layer.weight.detach().float().numpy() for layer in layers]
        matrices[0] = matrices[0] * network.scale.float().numpy()
        self._width = -(-max(max(matrix.shape) for matrix in matrices) // COLUMNS) * COLUMNS
        self._steps, self._biases = np.zeros((2, len(layers), self._width), np.float32)
        word, weights = np.int64 if torch.cpu.get_capabilities().get("i8mm") else np.int32, []
        for index, (layer, matrix) in enumerate(zip(layers, matrices, strict=True)):
            steps = self._steps[index, : len(matrix)] = np.abs(matrix).max(axis=1, initial=1e-20) / LARGEST
            self._biases[index, : len(matrix)] = layer.bias.detach().float().numpy()
            weights.append(packed(np.rint(matrix / steps[:, None]).astype(np.int8), word))
        self._weights = tuple(weights)

    def __call__(self, observation: Tensor, threads: int = 1) -> Tensor:
        """Return the outputs for a batch of whole observations. Rows with a large count go through the `Mlp` itself."""
        pieces = [observation.numpy()[:, columns] for columns in self._network.columns]
        inputs = np.ascontiguousarray(np.concatenate(pieces, axis=1) if len(pieces) > 1 else pieces[0])
        outputs = np.empty((len(inputs), self._network.head.out_features), np.float32)

        def run(*rows: Array) -> None:
            shape, values = (ROWS, self._width), np.empty(self._width, np.float32)
            scratch = (np.zeros(shape, np.int8), np.empty(ROWS, np.float32), np.empty(shape, np.int32), values)
            _forward(self._weights, self._steps, self._biases, *scratch, values.view(np.int32), *rows)

        run_rows(run, (), (inputs, outputs), threads, _ROWS_PER_THREAD)
        if inputs.max(initial=0) > _LARGEST_COUNT:
            large = inputs.max(axis=1) > _LARGEST_COUNT
            with torch.no_grad():
                outputs[large] = self._network(observation[torch.from_numpy(large)]).numpy()
        return torch.from_numpy(outputs)


@kernel
def _forward(
    weights: tuple[Array, ...],
    weight_steps: Array,
    biases: Array,
    activations: Array,
    row_steps: Array,
    sums: Array,
    values: Array,
    value_bits: Array,
    inputs: Array,
    outputs: Array,
) -> None:
    """Fill in ``outputs``. The arrays from ``activations`` to ``value_bits`` are working space."""
    for first in range(0, len(inputs), ROWS):
        rows = min(ROWS, len(inputs) - first)
        for row in range(rows):
            source, target, row_steps[row] = inputs[first + row], activations[row], 1
            for column in range(len(source)):
                target[column] = source[column]
        for layer in range(len(weights)):
            matrix, steps, bias = weights[layer], weight_steps[layer], biases[layer]
            for tile in range(len(matrix)):
                multiply_tile(activations, matrix, tile, sums)
            for row in range(rows):
                if layer == len(weights) - 1:
                    _scale(sums[row], row_steps[row], steps, bias, outputs[first + row])
                else:
                    hidden = values[: COLUMNS * len(matrix)]
                    _scale(sums[row], row_steps[row], steps, bias, hidden)
                    row_steps[row] = _relu_and_round(hidden, value_bits, activations[row])


@inlined
def _scale(sums: Array, row_step: float, steps: Array, bias: Array, values: Array) -> None:
    for neuron in range(len(values)):
        values[neuron] = np.float32(sums[neuron]) * row_step * steps[neuron] + bias[neuron]


@inlined
def _relu_and_round(values: Array, value_bits: Array, activations: Array) -> np.float32:
    """Write the positive ``values`` as multiples of a step, with `LARGEST` for the largest, and return that step."""
    # Read as integers, the bits of floats have the same signs and, if positive, the same order. The compiler will use
    # vector instructions for the maximum of integers, but not for that of floats.
    largest = np.int32(0)
    for neuron in range(len(values)):
        largest = max(largest, value_bits[neuron])
    step = (np.int32(largest).view(np.float32) + np.float32(1e-20)) / np.float32(LARGEST)
    per_step = np.float32(1) / step
    for neuron in range(len(values)):
        activations[neuron] = max(np.int32(values[neuron] * per_step + np.float32(0.5)), np.int32(0))
    return step
