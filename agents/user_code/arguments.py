"""Turning the options in a spec, as in ``my.py:Mine:path=seed3.pt,depth=2``, into arguments for the user's code."""

import inspect
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from euchre_env.agents.base import Agent
from euchre_env.errors import EuchreError, unknown
from euchre_env.util.options import Settings, parse_options

_STANDARD = ("name", "rules", "seed", "threads", "options")  # the parameters of `Agent` itself
_WORDS = {"true": True, "false": False, "none": None}
_NUMBER = re.compile(r"[-+]?(\d{1,20}|\d{0,20}\.\d+|\d{1,20}\.)([eE][-+]?\d{1,3})?", re.ASCII)
_TYPES = {int: "a whole number", float: "a number", bool: "true or false", str: "text", Path: "a path"}


def takes_option(definition: Any, key: str) -> bool:
    """Return whether a user's class or function has an option of this name."""
    declared = definition.Options.model_fields if _declares_options(definition) else {}
    return key in declared or key in _parameters(definition)


def keyword_arguments(name: str, definition: Any, given: Mapping[str, str]) -> dict[str, Any]:
    """Return the options as keyword arguments for a class or a function, or raise if it does not take one of them."""
    if not given:
        return {}
    if hasattr(definition, "act") and not isinstance(definition, type):
        raise EuchreError(f"in the agent {name!r}: only a class or a function takes options, and this is an object")
    parameters = _parameters(definition)
    named = {key: each for key, each in parameters.items() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    for key in given:
        if key not in named and not takes_any:
            raise EuchreError(f"in the agent {name!r}: {unknown('option', key, named)}")
    return {key: _value(name, key, text, named.get(key)) for key, text in given.items()}


def agent_arguments(name: str, agent: Agent, given: Mapping[str, str]) -> dict[str, Any]:
    """Do as `keyword_arguments` for an `Agent` that is yet to be initialised. If it declares `Options`, set those."""
    if not _declares_options(type(agent)):
        if taken := [key for key in given if key in _STANDARD]:
            raise EuchreError(f"in the agent {name!r}: {taken[0]} is not an option, since every agent is given its own")
        return keyword_arguments(name, type(agent), given)
    try:
        agent.options = agent.Options(**parse_options(map("=".join, given.items())))
    except EuchreError as error:
        raise EuchreError(f"in the agent {name!r}: {error}") from None
    return {}


def standard_arguments(agent: Agent) -> dict[str, Any]:
    """Return whichever of its name, rules, seed, threads and options an agent's constructor asks for."""
    return {key: getattr(agent, key) for key in _STANDARD if key in _parameters(type(agent))}


def _declares_options(definition: Any) -> bool:
    return isinstance(definition, type) and issubclass(definition, Agent) and definition.Options is not Settings


def _parameters(definition: Any) -> dict[str, inspect.Parameter]:
    """Return the parameters of a constructor or a function, without the first, which is ``self`` or the situation."""
    with suppress(TypeError, ValueError):  # it has no signature
        function = definition.__init__ if isinstance(definition, type) else definition  # type: ignore[misc]
        if function is not object.__init__:
            return dict(list(inspect.signature(function).parameters.items())[1:])
    return {}


def _value(name: str, key: str, text: str, parameter: inspect.Parameter | None) -> Any:
    """Convert an option to its parameter's annotated type, or else to the number, switch or text that it looks like."""
    annotation = parameter and parameter.annotation
    if kind := next((kind for kind in _TYPES if annotation in (kind, kind.__name__)), None):
        try:
            return TypeAdapter(kind).validate_python(text)
        except ValidationError:
            raise EuchreError(f"in the agent {name!r}: {key} takes {_TYPES[kind]}, not {text!r}") from None
    if parameter and isinstance(parameter.default, str):
        return text
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return _WORDS.get(text.lower(), text)
