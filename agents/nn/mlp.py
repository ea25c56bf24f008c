"""The built-in network, and PyTorch's settings for running it: device, precision, threads and seed."""

import ctypes
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import pairwise

import torch
from torch import Tensor, nn

from euchre_env.errors import EuchreError
from euchre_env.layout import Feature
from euchre_env.util.types import Array

_COUNT_SCALE = 0.1  # scales counts, such as the score, to about the range of the 0/1 inputs
_GENERATOR_LOCK = threading.RLock()  # every thread shares PyTorch's global random generator
_MUST_WAIT = ("cpu", "mps")  # an unfinished copy to these devices may be read, or its source freed, too early
_CPU = torch.device("cpu")


class Mlp(nn.Module):
    """A multilayer perceptron. Its inputs are the given ``features`` of an observation, then ``extra`` others."""

    scale: Tensor

    def __init__(self, features: Sequence[Feature], hidden: Sequence[int], outputs: int, extra: int = 0) -> None:
        super().__init__()
        self.features = features
        self.columns: list[slice] = []  # adjacent features share a slice, so they are copied together
        for feature in features:
            joins = self.columns and self.columns[-1].stop == feature.start
            self.columns.append(slice(self.columns.pop().start if joins else feature.start, feature.columns.stop))
        scale = [1.0 if feature.high == 1 else _COUNT_SCALE for feature in features for _ in range(feature.width)]
        self.register_buffer("scale", torch.tensor(scale + [1.0] * extra), persistent=False)
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise((len(self.scale), *hidden)))
        self.head = nn.Linear(hidden[-1], outputs)
        for layer in (*self.layers, self.head):
            assert isinstance(layer, nn.Linear)
            nn.init.kaiming_normal_(layer.weight)
            nn.init.zeros_(layer.bias)
        with torch.no_grad():
            self.head.weight *= 0.01  # so that the initial policy is nearly uniform

    def start_from(self, other: "Mlp", gain: float) -> None:
        """Copy another network's weights, scaling its outputs by ``gain``. Features that it lacks get zero weights."""
        state, first = other.state_dict(), "layers.0.weight"
        state |= {name: gain * state[name] for name in ("head.weight", "head.bias")}
        if self.features:
            names, widths = zip(*((feature.name, feature.width) for feature in other.features), strict=True)
            blocks, rows = dict(zip(names, state[first].split(list(widths), 1), strict=True)), len(state[first])
            state[first] = torch.cat([blocks.get(f.name, torch.zeros(rows, f.width)) for f in self.features], 1)
        self.load_state_dict(state)

    def forward(self, observation: Tensor, *extra: Tensor) -> Tensor:
        """Return the outputs for a batch of whole observations and any extra inputs."""
        pieces = [*(observation[:, columns] for columns in self.columns), *extra]
        inputs = torch.cat(pieces, dim=1) if len(pieces) > 1 else pieces[0]
        device = inputs.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else self.head.weight.dtype
        hidden, first = inputs.to(dtype), self.layers[0]
        assert isinstance(first, nn.Linear)
        hidden = _relu(nn.functional.linear(hidden, first.weight * self.scale, first.bias))
        for layer in self.layers[1:]:
            hidden = _relu(layer(hidden))
        outputs: Tensor = self.head(hidden).to(self.head.weight.dtype)
        return outputs


def _relu(hidden: Tensor) -> Tensor:
    if hidden.dtype != torch.bfloat16 or hidden.requires_grad:
        return hidden.relu_()
    # An int16 has its sign bit where a bfloat16 does, so this is a ReLU too, and on a CPU it is several times faster.
    hidden.view(torch.int16).clamp_min_(0)
    return hidden


def pick_device(name: str) -> torch.device:
    """Return the named device after checking that it works. ``auto`` means a working CUDA GPU, or else the CPU."""
    if name == "auto":
        with suppress(EuchreError):
            return pick_device("cuda") if torch.cuda.is_available() else _CPU
        return _CPU
    try:
        probe = torch.ones(1, device=name)
        probe.add(1).item()  # a GPU that this PyTorch build has no kernels for passes `is_available`, and fails here
        return probe.device
    except (RuntimeError, AssertionError, ImportError, torch.cuda.DeferredCudaCallError) as error:
        raise EuchreError(f"the device {name!r} cannot be used: {str(error).splitlines()[0]}") from None


def moved(values: Tensor | Array, device: torch.device) -> Tensor:
    """Return the values as a tensor on the device. Unlike a plain copy to a GPU, it waits for no earlier work."""
    return torch.as_tensor(values).to(device, non_blocking=device.type not in _MUST_WAIT)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Return whether the device has bfloat16 instructions. Emulated bfloat16 is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    found = torch.cpu.get_capabilities()
    has_instructions = any(found.get(name) for name in ("bf16", "avx512_bf16", "amx_bf16"))
    return device.type == "cpu" and has_instructions and bool(torch.backends.mkldnn.is_available())


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """Set PyTorch's global thread count for the length of the block."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    limit_before = _limit_openmp(threads)
    try:
        yield
    finally:
        _limit_openmp(limit_before)
        torch.set_num_threads(before)


def _limit_openmp(threads: int) -> int:
    """Limit the size of the OpenMP thread teams that this thread starts, and return the previous limit.

    On Arm, PyTorch's matrix library ignores `torch.set_num_threads`, and keeps the thread count that it had on loading.
    """
    if (openmp := _gnu_openmp()) is None:
        return threads
    before: int = openmp.omp_get_thread_limit()
    openmp.GOMP_teams(0, threads)  # what GCC calls for `teams thread_limit(threads)`; OpenMP has no function for it
    return before


@cache
def _gnu_openmp() -> ctypes.CDLL | None:
    linked = ctypes.CDLL(torch._C.__file__)
    return linked if hasattr(linked, "GOMP_teams") else None


@contextmanager
def seeded(seed: int, device: torch.device = _CPU) -> Iterator[None]:
    """Seed PyTorch's generators for the CPU and the device, and restore their state after the block.

    Weight initialisers and dropout draw from these generators.
    """
    gpus = [] if device.type == "cpu" else [device]
    with _GENERATOR_LOCK, torch.random.fork_rng(gpus, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.accelerator.device_index(gpu.index):
                torch.get_device_module(gpu.type).manual_seed(seed)
        yield
