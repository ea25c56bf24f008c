"""Users' own agents: an object with a batched ``act``, or a function of one `Situation`."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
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
    """Wraps a user's agent and checks each of its moves, so that an error is reported with the hand that caused it."""

    def __init__(self, name: str, rules: Rules, seed: int, policy: Any) -> None:
        super().__init__(name, rules, seed, threads=1)
        self.code = policy if isinstance(policy, Code) else None
        if self.code:
            policy = self.code.value
        if isinstance(policy, type):
            with self.code.files.building() if self.code else nullcontext():
                policy = run_user_code(name, "when it was built", policy)
        if not (hasattr(policy, "act") or callable(policy)):
            raise EuchreError(f"{name} is not an agent: expected a spec, a function or an object with act(view)")
        self.policy = policy
        self.sees_all = bool(getattr(policy, "sees_all", False))

    def choose(self, view: View) -> Array:
        """Ask the user's agent for each row's action, and raise if one is illegal."""
        with self.code.files.watching() if self.code else nullcontext():  # it may load its weights on first use
            return self._choose(self.visible_part(view))

    def _choose(self, view: View) -> Array:
        if not hasattr(self.policy, "act"):
            return np.array([self._ask(view.situation(row)) for row in range(len(view))])
        answer = run_user_code(self.name, "in act()", self.policy.act, view)
        try:
            actions = as_actions(answer, len(view))
        except EuchreError as error:
            raise EuchreError(f"{self.name}: {error}") from None
        legal = (view.action_mask & (actions[:, None] == np.arange(len(view.action_names)))).any(axis=1)
        for row in np.flatnonzero(~legal):
            raise self._illegal(int(actions[row]), view.situation(int(row)))
        return actions

    def probabilities(self, view: View) -> Array:
        """Return the result of the user's own ``probabilities``, or one-hot actions if there is no such method."""
        own = getattr(self.policy, "probabilities", super().probabilities)
        return np.asarray(own(self.visible_part(view)), np.float32)

    def describe(self) -> dict[str, Any]:
        """Add the hashes of the user's files to the description."""
        hashes = self.code.files.describe() if self.code else {"sha256": None}
        return super().describe() | {"play": "user-defined"} | hashes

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
