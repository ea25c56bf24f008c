"""Users' own agents: an object with a batched ``act``, or a function of one `Situation`."""

import hashlib
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.cards import parse_card
from euchre_env.engine.compiled import Array
from euchre_env.errors import EuchreError, IllegalActionError, unknown, user_line
from euchre_env.render import render_text
from euchre_env.rules import Rules
from euchre_env.situation import Situation
from euchre_env.view import View, as_actions


class Custom(Agent):
    """Checks a user's agent at each move, so that a slip is reported with the hand that it happened on."""

    def __init__(self, name: str, rules: Rules, seed: int, policy: Any, source: Path | None = None) -> None:
        super().__init__(name, rules, seed, threads=1)
        if isinstance(policy, type):
            policy = run_user_code(name, "when it was built", policy)
        if not (hasattr(policy, "act") or callable(policy)):
            raise EuchreError(f"{name} is not an agent: expected a spec, a function or an object with act(view)")
        self.policy = policy
        self.sees_all = bool(getattr(policy, "sees_all", False))
        self.sha256 = source and hashlib.sha256(source.read_bytes()).hexdigest()

    def choose(self, view: View) -> Array:
        view = self.shown(view)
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
        own = getattr(self.policy, "probabilities", super().probabilities)
        return np.asarray(own(self.shown(view)), np.float32)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"play": "user-defined", "sha256": self.sha256}

    def _ask(self, situation: Situation) -> int:
        try:
            answer = self.policy(situation)
        except Exception as error:
            raise _failure(self.name, f"at this hand:\n{render_text(situation)}", error) from error
        name = answer if isinstance(answer, str) and answer in situation.legal else _respelled(answer)
        if name not in situation.legal:
            raise self._illegal(answer, situation)
        return self.action_names.index(name)

    def _illegal(self, answer: object, situation: Situation) -> IllegalActionError:
        return IllegalActionError(f"{self.name} chose {answer!r}, which is illegal here:\n{render_text(situation)}")


def _respelled(answer: Any) -> str:
    try:
        return parse_card(answer)
    except EuchreError:
        return str(answer).strip().lower()


def _failure(name: str, where: str, error: Exception) -> EuchreError:
    place = f" ({line})" if (line := user_line(error)) else ""
    return EuchreError(f"{name} raised {type(error).__name__}: {error}{place} {where}")


def run_user_code(name: str, where: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call it, and report what it raises as one message that says where."""
    try:
        return function(*arguments)
    except Exception as error:
        raise _failure(name, where, error) from error


def import_from_file(path: Path, name: str) -> Any:
    """Run a user's ``.py`` file and take one name from it."""
    # Named after the whole path, so that a bot called random.py shadows nothing.
    module_name = f"euchre_user_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    module = sys.modules[module_name] = ModuleType(module_name)
    module.__file__ = str(path.absolute())
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # for the files beside it
    # Not `importlib`, which may run a .pyc in its place: one that came with it, or that an edit has outdated.
    run = partial(run_user_code, str(path), "when it was imported")
    run(exec, run(compile, path.read_bytes(), module.__file__, "exec"), vars(module))
    if not hasattr(module, name):
        raise unknown(f"name in {path}:", name, [key for key in vars(module) if not key.startswith("_")])
    return getattr(module, name)
