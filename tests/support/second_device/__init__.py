"""A stand-in for a GPU: PyTorch's PrivateUse1 backend, computing with the CPU's kernels on memory that it hides.

It refuses what CUDA refuses, and counts what makes a program wait for a real GPU. It cannot be unregistered, and it
becomes PyTorch's accelerator, so call `register` only in a subprocess, as `runs.py` does.

It has no streams or pinned memory, and its autocast converts only linear layers. It counts ``tensor[mask] = 0`` as a
wait, which on CUDA it is not.
"""

import sys
from collections import Counter
from functools import partial
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _DummyBackendModule, _setup_privateuseone_for_python_backend

DEVICE = "standin"
synchronisations = Counter()  # by "file:line operation"

aten = torch.ops.aten
_CPU_KERNEL = torch.DispatchKeySet(torch.DispatchKey.CPU)
_METADATA_ONLY = ("as_strided", "view", "_reshape_alias", "unfold", "set_.source_Storage_storage_offset")
_INDEXING = {"index", "index_put_", "_index_put_impl_"}
# The CPU needs their result, or the size of it.
_READ_BACK = {"_local_scalar_dense", "equal", "nonzero", "masked_select", "bincount", "repeat_interleave"}
_READ_BACK |= {"_unique", "_unique2", "unique_dim", "unique_consecutive"}
_generator = torch.Generator()
_libraries = []  # a library's kernels last only as long as it does


class _Module(_DummyBackendModule):
    """`torch.standin`, the counterpart of `torch.cuda`."""

    manual_seed = manual_seed_all = staticmethod(_generator.manual_seed)

    def get_rng_state(self, device=None):
        return _generator.get_state()

    def set_rng_state(self, state, device=None):
        _generator.set_state(state)

    def get_amp_supported_dtype(self):
        return [torch.bfloat16]


def register():
    """Make ``device=DEVICE`` work in this process."""
    _setup_privateuseone_for_python_backend(DEVICE, _Module())
    torch.autograd.set_multithreading_enabled(False)
    _libraries.extend([every := torch.library.Library("_", "IMPL"), own := torch.library.Library("aten", "IMPL")])
    every.fallback(_compute, "PrivateUse1")
    every.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
    own.impl("linear", _autocast_linear, "AutocastPrivateUse1")
    own.impl("_copy_from", _copy, "PrivateUse1")
    own.impl("resize_", _resize, "PrivateUse1")
    own.impl("_thnn_fused_gru_cell", _gru_cell, "AutogradPrivateUse1")
    for name in _METADATA_ONLY:
        packet, _, overload = name.partition(".")
        operation = getattr(getattr(aten, packet), overload or "default")
        own.impl(name, partial(operation.redispatch, _CPU_KERNEL), "PrivateUse1")
    # `deepcopy` clones storages, which needs an allocator, and Python cannot register one.
    clone = torch.UntypedStorage.clone
    torch.UntypedStorage.clone = lambda self: _hidden(clone(self.memory)) if self.device.type == DEVICE else clone(self)


def _hidden(memory):
    storage = torch._C._construct_storage_from_data_pointer(memory.data_ptr(), torch.device(DEVICE, 0), memory.nbytes())
    storage.memory = memory
    return storage


def _as_device(tensor, into=None):
    into = torch._C._acc.create_empty_tensor((0,), tensor.dtype) if into is None else into
    return into.set_(_hidden(tensor.untyped_storage()), tensor.storage_offset(), tensor.shape, tensor.stride())


def _as_cpu(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    if not isinstance(value, torch.Tensor) or value.is_cpu:
        return value
    memory = value.untyped_storage().memory
    return torch.empty(0, dtype=value.dtype).set_(memory, value.storage_offset(), value.shape, value.stride())


def _tensors(values):
    return [value for value in tree_leaves(values) if isinstance(value, torch.Tensor)]


def _synchronise(operation):
    frame = sys._getframe()
    while frame.f_code.co_filename.startswith((__file__, str(Path(torch.__file__).parent))):
        frame = frame.f_back
    synchronisations[f"{frame.f_code.co_filename}:{frame.f_lineno} {operation}"] += 1


def _check(name, arguments, options):
    """Refuse an operation that mixes devices, and count it if it synchronises."""
    if name in _INDEXING:
        indices, arguments = _tensors(arguments[1]), (arguments[0], *arguments[2:])
        # To read, PyTorch has already copied any CPU index and called `nonzero` on any mask, and those were counted.
        if name != "index" and any(index.is_cpu or index.dtype == torch.bool for index in indices):
            _synchronise("assignment by a mask or a CPU index")
    elif name in _READ_BACK and options.get("output_size") is None:
        _synchronise("item" if name == "_local_scalar_dense" else name)
    written = _tensors([options.get("out"), arguments[:1] if name.endswith("_") else None])
    read = [tensor for tensor in _tensors([arguments, options]) if not _is_cpu_scalar(tensor)]
    if any(tensor.is_cpu for tensor in written + read):
        raise RuntimeError(f"Expected all tensors to be on the same device, but {name} found {DEVICE}:0 and cpu")


def _is_cpu_scalar(tensor):
    return tensor.is_cpu and tensor.dim() == 0


def _compute(operation, *arguments, **options):
    _check(operation.overloadpacket.__name__, arguments, options)
    if torch.Tag.nondeterministic_seeded in operation.tags and "generator" in str(operation._schema):
        options = options | {"generator": options.get("generator") or _generator}
    on_cpu = tree_map(_as_cpu, (arguments, options))
    result = operation(*on_cpu[0], **on_cpu[1])
    given = {id(alias): tensor for alias, tensor in zip(_tensors(on_cpu), _tensors((arguments, options)), strict=True)}

    def returned(value):
        if not isinstance(value, torch.Tensor):
            return value
        tensor = given.get(id(value))  # an in-place or `out=` operation returns its argument, which it may resize
        return tensor if tensor is not None and tensor.shape == value.shape else _as_device(value, tensor)

    return tree_map(returned, result)


def _copy(source, target, non_blocking=False):
    if source.device != target.device and not non_blocking:
        _synchronise("copy to the CPU" if target.is_cpu else "copy from the CPU")
    _as_cpu(target).copy_(_as_cpu(source))
    return target


def _resize(tensor, size, memory_format=None):
    return _as_device(_as_cpu(tensor).resize_(size), tensor)


def _autocast_linear(*tensors):
    dtype = torch.get_autocast_dtype(DEVICE)
    with torch.autocast(DEVICE, dtype, enabled=False):
        return aten.linear(*(tensor if tensor is None else tensor.to(dtype) for tensor in tensors))


def _gru_cell(from_input, from_hidden, hidden, input_bias=None, hidden_bias=None):
    """What `nn.GRUCell` calls on an accelerator. The CPU has no such kernel."""
    if input_bias is not None:
        from_input, from_hidden = from_input + input_bias, from_hidden + hidden_bias
    reset, update, _ = (from_input + from_hidden).sigmoid().chunk(3, dim=1)
    new = (from_input.chunk(3, dim=1)[2] + reset * from_hidden.chunk(3, dim=1)[2]).tanh()
    return (hidden - new) * update + new, hidden.new_empty(0)
