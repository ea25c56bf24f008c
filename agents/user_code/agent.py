"""Users' own agents: an object with a batched ``act``, or a function of one `Situation`."""

import hashlib
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from euchre_env.agents.base import Agent
from euchre_env.agents.user_code.arguments import agent_arguments, keyword_arguments, standard_arguments
from euchre_env.agents.user_code.loaded_files import LoadedFiles
from euchre_env.cards import parse_card
from euchre_env.errors import EuchreError, IllegalActionError, unknown, user_line
from euchre_env.render import render_text
from euchre_env.rules.definition import Rules
from euchre_env.state.situation import Situation
from euchre_env.state.view import View, as_actions
from euchre_env.util.files import user_path
from euchre_env.util.types import Array


@dataclass(frozen=True)
class Code:
    """A function, class or object imported from a user's ``.py`` file."""

    name: str  # as ``file.py:name``, with an absolute path
    value: Any
    files: LoadedFiles


class Custom(Agent):
    """Wraps a user's agent and checks each of its moves, so that an error is reported with the hand that caused it.

    ``given`` has the options that followed its name in a spec, as they were typed.
    """

    def __init__(
        self, name: str, rules: Rules, seed: int, threads: int, policy: Any, given: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(name, rules, seed, threads)
        self.code, self.given = policy if isinstance(policy, Code) else None, dict(given or {})
        with self.code.files.building() if self.code else nullcontext():
            self.policy = self._built(self.code.value if self.code else policy)
        if not (hasattr(self.policy, "act") or callable(self.policy)):
            raise EuchreError(f"{name} is not an agent: expected a spec, a function or an object with act(view)")
        self.sees_all = bool(getattr(self.policy, "sees_all", False))
        self.is_slow = bool(getattr(self.policy, "is_slow", not hasattr(self.policy, "act")))
        if isinstance(self.policy, Agent):
            self.sampled, self.repeatable = self.policy.sampled, self.policy.repeatable
        if self.has_memory and not hasattr(self.policy, "act"):
            raise EuchreError(f"{name} has initial_memory(n), so it must define act(view, memory)")
        if hasattr(self.policy, "hand_over") and not (self.has_memory or isinstance(self.policy, Agent)):
            raise EuchreError(f"{name} has hand_over(), which is called only if it also has initial_memory(n)")

    def _built(self, definition: Any) -> Any:
        """Build a class or apply a function with the options, and give an `Agent` its rules, seed and threads."""
        build, game = partial(run_user_code, self.name, "when it was built"), (self.rules, self.seed, self.threads)
        if isinstance(definition, type) and issubclass(definition, Agent):
            agent = Agent.__new__(definition)
            self.arguments = agent_arguments(self.name, agent, self.given)
            agent.name = self.name
            agent.bind(*game)  # first, so that its constructor can use them
            build(partial(agent.__init__, **standard_arguments(agent), **self.arguments))  # type: ignore[misc]
            build(agent.prepare)
            return agent
        self.arguments = keyword_arguments(self.name, definition, self.given)
        if isinstance(definition, Agent):
            return definition if definition.has_fixed_rules else build(definition.for_game, *game)
        with_options = partial(definition, **self.arguments) if self.arguments else definition
        return build(with_options) if isinstance(definition, type) else with_options

    def choose(self, view: View) -> Array:
        """Ask the user's agent for each row's action, and raise if one is illegal."""
        view = self.visible_part(view)
        if hasattr(self.policy, "act"):
            return self._legal(self._call("act", view), view)
        with self._watching():
            return np.array([self._ask(view.situation(row)) for row in range(len(view))])

    @cached_property
    def has_memory(self) -> bool:
        """Whether the user's agent defines ``initial_memory``."""
        return self.policy.has_memory if isinstance(self.policy, Agent) else hasattr(self.policy, "initial_memory")

    def initial_memory(self, n: int) -> Array:
        """Return a copy of the user's initial memory, after checking its shape."""
        memory = self._call("initial_memory", n)
        if not isinstance(memory, np.ndarray) or memory.shape[:1] != (n,):
            raise EuchreError(f"{self.name}: initial_memory({n}) must return a numpy array with {n} rows")
        return memory.copy()

    def choose_with_memory(self, view: View, memory: Array) -> tuple[Array, Array]:
        """Ask the user's agent for each row's action and new memory, and check both."""
        actions, memory = self._answer(view := self.visible_part(view), memory)
        return self._legal(actions, view), memory

    def follow(self, view: View, memory: Array) -> Array:
        """Ask the user's agent, and keep only its memory."""
        return self._answer(self.visible_part(view), memory)[1]

    def _answer(self, view: View, memory: Array) -> tuple[Any, Array]:
        answer = self._call("act", view, memory)
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise EuchreError(f"{self.name} has memory, so act(view, memory) must return a pair: (actions, memory)")
        return answer[0], self._like(memory, answer[1], "act")

    def hand_over(self, view: View, memory: Array) -> Array:
        """Return the result of the user's own ``hand_over``, or the same memory if there is no such method."""
        if not hasattr(self.policy, "hand_over"):
            return memory
        return self._like(memory, self._call("hand_over", self.visible_part(view), memory), "hand_over")

    def probabilities(self, view: View, memory: Array | None = None) -> Array:
        """Return the result of the user's own ``probabilities``, or one-hot actions if there is no such method."""
        self._check(view, memory)
        if not hasattr(self.policy, "probabilities"):
            return super().probabilities(view, memory)
        arguments = [self.visible_part(view), *([] if memory is None else [memory])]
        return np.asarray(self._call("probabilities", *arguments), np.float32)

    def describe(self) -> dict[str, Any]:
        """Add the options, the hashes of the user's files, and whatever an `Agent` says of itself."""
        hashes = self.code.files.describe() if self.code else {"sha256": None}
        own = self.policy.describe() if isinstance(self.policy, Agent) else super().describe()
        options = own.get("options", {}) | to_jsonable_python(self.arguments, fallback=repr)
        return own | {"name": self.label, "play": "user-defined", "options": options} | hashes

    def _watching(self) -> AbstractContextManager[None]:
        return self.code.files.watching() if self.code else nullcontext()  # it may load its weights on first use

    def _call(self, method: str, *arguments: Any) -> Any:
        with self._watching():
            return run_user_code(self.name, f"in {method}()", getattr(self.policy, method), *arguments)

    def _legal(self, answer: Any, view: View) -> Array:
        """Return the answer as an array of actions, or raise unless each is legal."""
        try:
            actions = as_actions(answer, len(view))
        except EuchreError as error:
            raise EuchreError(f"{self.name}: {error}") from None
        for row in np.flatnonzero((actions < 0) | (view.tables["legal"] >> actions & 1 == 0)):
            raise self._illegal(int(actions[row]), view.situation(int(row)))
        return actions

    def _like(self, memory: Array, answer: Any, method: str) -> Array:
        """Return the answer as a new memory, or raise if storing it in place of the old one would lose anything."""
        if not isinstance(answer, np.ndarray) or answer.shape != memory.shape:
            found = f"one of shape {answer.shape}" if isinstance(answer, np.ndarray) else type(answer).__name__
            raise EuchreError(f"{self.name}: {method}() must return a memory of shape {memory.shape}, not {found}")
        if answer.dtype == memory.dtype or memory.dtype.kind == answer.dtype.kind == "f":
            return answer
        with suppress(TypeError, ValueError), np.errstate(invalid="ignore"):
            if np.array_equal(stored := answer.astype(memory.dtype), answer):
                return stored
        raise EuchreError(
            f"{self.name}: {method}() returned a memory of {answer.dtype} values, "
            f"which do not fit the {memory.dtype} array that initial_memory() made"
        )

    def _ask(self, situation: Situation) -> int:
        try:
            answer = self.policy(situation)
        except Exception as error:
            raise _failure(self.name, f"at this hand:\n{render_text(situation)}", error) from error
        name = answer if isinstance(answer, str) and answer in situation.legal else _normalised_name(answer)
        if name not in situation.legal:
            raise self._illegal(answer, situation)
        return self.action_names.index(name)

    def _illegal(self, answer: object, situation: Situation) -> IllegalActionError:
        return IllegalActionError(f"{self.name} chose {answer!r}, which is illegal here:\n{render_text(situation)}")


def _normalised_name(answer: Any) -> str:
    try:
        return parse_card(answer)
    except EuchreError:
        return str(answer).strip().lower()


def _failure(name: str, where: str, error: Exception) -> EuchreError:
    place = f" ({line})" if (line := user_line(error)) else ""
    return EuchreError(f"{name} raised {type(error).__name__}: {error}{place} {where}")


def run_user_code(name: str, where: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function, and turn any exception into an `EuchreError` with its file and line.

    The message starts with ``name`` and ends with ``where``, such as "in act()".
    """
    try:
        return function(*arguments)
    except Exception as error:
        raise _failure(name, where, error) from error


def import_named(code: str) -> Code:
    """Import the object that ``file.py:name`` names."""
    file, _, name = code.rpartition(":")
    if not file.lower().endswith(".py") or not user_path(file).is_file():
        raise EuchreError(f"{code!r} names no code: expected an existing file and a name in it, as in net.py:Net")
    return import_from_file(user_path(file), name)


def import_from_file(path: Path, name: str) -> Code:
    """Run a user's ``.py`` file and take one name from it."""
    # Named after the whole path, so that a bot called random.py shadows nothing.
    module_name = f"euchre_user_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = str(path.absolute())
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import the modules beside it
    # Compile the source, since `importlib` might run a .pyc instead, which could be stale or come from someone else.
    run, files = partial(run_user_code, str(path), "when it was imported"), LoadedFiles(path)
    with files.building():
        run(exec, run(compile, path.read_bytes(), module.__file__, "exec"), vars(module))
    if not hasattr(module, name):
        raise unknown(f"name in {path}:", name, [key for key in vars(module) if not key.startswith("_")])
    return Code(f"{path.absolute()}:{name}", getattr(module, name), files)
