"""Saving an algorithm's plain attributes in a checkpoint: numbers, arrays, replay buffers, optimizers and the like.

Pickle would do this, but loading a pickle can run any code, and a run folder may come from anyone. So the attributes
are stored as JSON and tensors. An object that `setup` made is restored in place, so whatever refers to it still does.
Any other is built without its constructor, and only if its class is a container, the user's own, or listed here.
"""

import inspect
import io
import json
import random
import sys
from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.base import Agent
from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.collectors.branches import Comparisons
from euchre_env.agents.training.collectors.experience import Experience
from euchre_env.agents.training.collectors.sequences import Sequences
from euchre_env.agents.training.self_play import PlayedDecisions, SelfPlay
from euchre_env.agents.user_code.loaded_files import is_users
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.layout import Layout
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.options import Settings

PREFIX = "attributes/"  # of the names of their tensors in a checkpoint
_INDEX = f"{PREFIX}index"
_CONTAINERS = (list, tuple, set, frozenset, deque, dict, OrderedDict, Counter, torch.Size)
_RECORDS = (Experience, Sequences, Comparisons, View, SelfPlay, PlayedDecisions)
# Training does not change these, so if `setup` made one, it needs no saving.
_CONSTANT = (
    Agent,
    Settings,
    Layout,
    PurePath,
    Enum,
    partial,
    slice,
    range,
    type,
    ModuleType,
    torch.dtype,
    torch.device,
)
_GIVEN = ("config", "options", "clock", "hardware", "device", "processes", "network_code", "logged", "measuring")
_NOT_THE_USERS = {*vars(nn.Module()), *_GIVEN}

_Node = Any  # a JSON value: a number, string or null, or else [kind, the path at which `setup` made it, content]


class SavedAttributes:
    """Saves and restores an algorithm's attributes, and a list of ``others``. Make it straight after `setup`."""

    def __init__(self, algorithm: Algorithm, others: list[Any]) -> None:
        self._algorithm, self._others = algorithm, others
        self._classes: dict[str, Any] = {
            kind.__qualname__: kind for kind in (*_users_classes(type(algorithm)), *_CONTAINERS, *_RECORDS)
        }
        self._shapes, self._made, self._paths = _shapes(algorithm), dict[str, Any](), dict[int, str]()
        self._is_setup = True
        self._index()
        self._is_setup = False

    def check(self) -> None:
        """Raise if the algorithm holds something that `save` would refuse."""
        self._index()

    def save(self) -> dict[str, Tensor]:
        """Return the attributes as tensors, by name."""
        index, leaves = self._index()
        tensors = {f"{PREFIX}{number}": _as_tensor(leaf) for number, leaf in enumerate(leaves)}
        return tensors | {_INDEX: _from_bytes(json.dumps(index).encode())}

    def restore(self, tensors: dict[str, Tensor], resized: bool = False) -> None:
        """Set the attributes from the result of `save`. With no tensors, they stay as `setup` made them.

        ``resized`` says that this process has another number of tables than the one that saved them. Whatever `setup`
        has made in another size then stays as it is.
        """
        if tensors:
            self._tensors, self._restored, self._resized = tensors, list[Any](), resized
            by_module, others = json.loads(tensors[_INDEX].numpy().tobytes())
            for name, attributes in by_module.items():
                vars(self._algorithm.get_submodule(name)).update(self._values(attributes))
            self._values(others)
            del self._tensors, self._restored

    def _index(self) -> tuple[_Node, list[Any]]:
        """Describe every attribute. Return that, and the arrays and tensors to which it refers by number."""
        shapes = _shapes(self._algorithm)
        for name in (name for name in shapes | self._shapes if shapes.get(name) != self._shapes.get(name)):
            remedy = "make every network and buffer in setup(), or keep copies of the policy in a plain list"
            raise self._unsavable(f"self.{name}", f"it is not as setup() made it: {remedy}")
        self._leaves, self._seen = list[Any](), dict[int, tuple[int, Any]]()
        by_module = {
            name: self._nodes(_plain_attributes(module), ".".join(filter(None, ("self", name))))
            for name, module in self._algorithm.named_modules()
            if not name or (_is_users_class(type(module)) and not self._is_in_policy(name))
        }
        index = [by_module, self._nodes(dict(enumerate(self._others)), "memory")]
        leaves, self._leaves, self._seen = self._leaves, [], {}
        return index, leaves

    def _is_in_policy(self, name: str) -> bool:
        parts = name.split(".")
        return any(
            isinstance(self._algorithm.get_submodule(".".join(parts[:end])), Policy) for end in range(len(parts))
        )

    def _nodes(self, named: dict[Any, Any], path: str) -> dict[str, _Node]:
        return {str(name): self._node(value, f"{path}.{name}") for name, value in named.items()}

    def _values(self, nodes: dict[str, _Node]) -> dict[str, Any]:
        return {name: self._value(node) for name, node in nodes.items()}

    def _node(self, value: Any, path: str) -> _Node:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) in self._seen:
            return ["same", None, self._seen[id(value)][0]]
        self._seen[id(value)] = len(self._seen), value
        if self._is_setup and "state_dict()" not in path:  # what that returns is made anew for each call
            self._made[path], self._paths[id(value)] = value, path
        made_at = self._paths.get(id(value))
        kind, content = self._content(value, path, made_at is not None)
        return [kind, made_at, content]

    def _content(self, value: Any, path: str, made: bool) -> tuple[str, _Node]:
        name = type(value).__qualname__
        can_build = made or self._classes.get(name) is type(value)
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            cells = [self._node(cell, f"{path}[{at}]") for at, cell in enumerate(_cells(value))]
            return "objects", [value.shape, np.lib.format.dtype_to_descr(value.dtype), cells]
        if isinstance(value, Tensor | np.ndarray | np.generic):
            self._leaves.append(value)
            number = len(self._leaves) - 1
            if isinstance(value, Tensor):
                return "tensor", [number, value.device.type == "cpu", value.is_leaf and value.requires_grad]
            return "array" if isinstance(value, np.ndarray) else "scalar", number
        if isinstance(value, Rules):
            return "rules", str(value)
        if isinstance(value, Enum) and self._classes.get(name) is type(value):
            return "member", [name, value.name]
        if made and (isinstance(value, _CONSTANT) or inspect.isroutine(value)):
            return "constant", None
        if isinstance(value, dict) and can_build:
            items = enumerate(value.items())
            return "dict", [
                name,
                [[self._node(part, f"{path}[{at}][{i}]") for i, part in enumerate(pair)] for at, pair in items],
            ]
        if isinstance(value, _CONTAINERS) and can_build:
            nodes = [self._node(each, f"{path}[{at}]") for at, each in enumerate(value)]
            return "sequence", [name, nodes, getattr(value, "maxlen", None)]
        if isinstance(value, Policy) and not made:
            learns = any(each.requires_grad for each in value.parameters())
            return "policy", [self._node(value.state_dict(), f"{path}.state_dict()"), value.training, learns]
        if made and (state := _state_of(value)) is not None:
            own = _plain_attributes(value) if isinstance(value, nn.Module) and _is_users_class(type(value)) else {}
            return "state", [self._node(state, f"{path}.state_dict()"), self._nodes(own, path)]
        if (
            can_build
            and (_is_users_class(type(value)) or isinstance(value, _RECORDS))
            and not isinstance(value, nn.Module)
        ):
            return "object", [name, self._nodes(_fields_of(value), path)]
        remedy = "give it state_dict() and load_state_dict()" if made else "make it in setup()"
        raise self._unsavable(path, f"it is a {name}: {remedy}, or list the attribute in not_saved")

    def _unsavable(self, path: str, reason: str) -> EuchreError:
        return EuchreError(f"{type(self._algorithm).__name__} cannot save {path} in a checkpoint, since {reason}")

    def _value(self, node: _Node) -> Any:
        if not isinstance(node, list):
            return node
        kind, made_at, content = node
        if kind == "same":
            return self._restored[content]
        number, value = len(self._restored), None if made_at is None else self._made[made_at]
        if value is None and kind in ("dict", "object"):  # built first, since its content may refer back to it
            value = (kind_of := self._classes[content[0]]).__new__(kind_of)
        self._restored.append(value)
        self._restored[number] = self._filled(kind, value, content)
        return self._restored[number]

    def _filled(self, kind: str, value: Any, content: _Node) -> Any:
        """Restore ``value`` in place and return it, or if it is None, build it."""
        match kind:
            case "tensor":
                number, on_cpu, learns = content
                tensor = self._tensors[f"{PREFIX}{number}"].to("cpu" if on_cpu else self._algorithm.device)
                if value is None:
                    return tensor.requires_grad_(learns)
                if self._fits(value, tensor) and not torch.equal(value, tensor):  # a constant may be read-only
                    value.data.copy_(tensor)
            case "array" | "scalar":
                array = np.load(io.BytesIO(self._tensors[f"{PREFIX}{content}"].numpy().tobytes()))
                if kind == "scalar" or value is None:
                    return array[()] if kind == "scalar" else array
                if value.flags.writeable and self._fits(value, array):
                    value[...] = array
            case "objects":
                shape, description, cells = content
                saved = np.empty(shape, np.lib.format.descr_to_dtype(description))
                value = saved if value is None else value
                target = value if self._fits(value, saved) else saved
                for at, cell in zip(np.ndindex(target.shape), cells, strict=True):
                    target[at] = self._value(cell)
            case "member":
                return self._classes[content[0]][content[1]]
            case "rules":
                return Rules.of(content)
            case "dict":
                items = [[self._value(part) for part in pair] for pair in content[1]]
                value.clear()
                for key, each in items:
                    value[key] = each
            case "sequence":
                return self._sequence(value, content[0], [self._value(each) for each in content[1]], content[2])
            case "policy":
                value = self._algorithm.new_policy()
                value.load_state_dict(self._value(content[0]))
                value.train(content[1]).requires_grad_(content[2])
            case "state":
                state = self._value(content[0])
                if not isinstance(value, BatchEnv) or self._fits(value.tables, state["tables"]):
                    _set_state(value, state)
                if own := self._values(content[1]):
                    vars(value).update(own)
            case "object":
                for name, each in self._values(content[1]).items():
                    object.__setattr__(value, name, each)
        return value

    def _fits(self, made: Any, saved: Any) -> bool:
        return not self._resized or made.shape == saved.shape

    def _sequence(self, value: Any, name: str, items: list[Any], maxlen: int | None) -> Any:
        if value is None:
            kind = self._classes[name]
            return deque(items, maxlen) if kind is deque else getattr(kind, "_make", kind)(items)
        if isinstance(value, list | deque | set):
            value.clear()
            (value.update if isinstance(value, set) else value.extend)(items)
        return value


def _state_of(value: Any) -> Any:
    """Return the state of an object that has a way to set it again, or else None."""
    if hasattr(value, "state_dict") and hasattr(value, "load_state_dict"):
        return value.state_dict()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, torch.Generator | np.random.RandomState):
        return value.get_state()
    if isinstance(value, BatchEnv):
        return {
            name: each for name, each in vars(value).items() if isinstance(each, np.ndarray | bool) and name != "games"
        }
    return value.getstate() if isinstance(value, random.Random) else None


def _set_state(value: Any, state: Any) -> None:
    if isinstance(value, np.random.Generator):
        value.bit_generator.state = state
    elif isinstance(value, BatchEnv):
        vars(value).update(state)
    else:
        next(getattr(value, name) for name in ("load_state_dict", "set_state", "setstate") if hasattr(value, name))(
            state
        )


def _plain_attributes(module: nn.Module) -> dict[str, Any]:
    """Return the attributes of a module that its `state_dict` leaves out."""
    ours = _NOT_THE_USERS if isinstance(module, Algorithm) else vars(nn.Module()).keys()
    left_out = getattr(module, "not_saved", ())
    left_out = {*ours, *([left_out] if isinstance(left_out, str) else left_out)}
    return {name: value for name, value in vars(module).items() if name not in left_out}


def _fields_of(value: Any) -> dict[str, Any]:
    slots = (name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()) if name[:2] != "__")
    return {name: getattr(value, name) for name in slots if hasattr(value, name)} | getattr(value, "__dict__", {})


def _cells(array: Any) -> Iterator[Any]:
    return (array[at].item() if array.dtype.names else array[at] for at in np.ndindex(array.shape))


def _shapes(module: nn.Module) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in module.state_dict().items()}


def _is_users_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return bool(file and is_users(file))


def _users_classes(algorithm: type) -> Iterator[type]:
    """Yield the user's classes in an algorithm's file, and in the user's modules that it imports."""
    spaces: list[Any] = [
        space for kind in algorithm.__mro__ if _is_users_class(kind) for space in (kind, sys.modules[kind.__module__])
    ]
    spaces += [
        each
        for space in spaces
        for each in vars(space).values()
        if is_users(getattr(each, "__file__", None) or "<none>")
    ]
    return (
        each for space in spaces for each in vars(space).values() if isinstance(each, type) and _is_users_class(each)
    )


def _as_tensor(leaf: Any) -> Tensor:
    if isinstance(leaf, Tensor):
        return leaf
    np.save(file := io.BytesIO(), leaf)
    return _from_bytes(file.getvalue())


def _from_bytes(data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)
