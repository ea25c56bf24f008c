"""Agent specs: from the text that a user types to an agent."""

import os
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.custom import Custom, import_from_file
from euchre_env.errors import EuchreError, unknown
from euchre_env.rules import Rules, RulesLike
from euchre_env.settings import parse_options
from euchre_env.situation import Situation
from euchre_env.threads import thread_count
from euchre_env.view import View

# Imported on demand, so that nobody waits for an agent that they do not use.
BUILT_INS = {
    "random": "chance:Random",
    "passer": "chance:Passer",
    "heuristic": "rulebased.heuristic:Heuristic",
    "heuristic-v1": "rulebased.heuristic:Heuristic",
    "columbus": "rulebased.columbus:Columbus",
    "pimc": "search.pimc:Pimc",
    "ismcts": "search.ismcts:Ismcts",
    "oracle": "search.oracle:Oracle",
}
_LONGEST_SPEC = 4096


class Acts(Protocol):
    def act(self, view: View) -> Any: ...


AgentLike = str | os.PathLike[str] | Acts | Callable[[Situation], str]
_Builder = Callable[[Rules, int, int], Agent]


def load(spec: AgentLike, rules: RulesLike = "standard", seed: int = 0, threads: int | None = None) -> Agent:
    """The agent for a spec; docs/agents.md lists the forms. ``threads`` defaults to every core."""
    rules = Rules.of(rules)
    if isinstance(spec, Agent):
        if spec.rules != rules:
            raise EuchreError(f"{spec.name} was loaded for {spec.rules}, not for {rules}")
        return spec
    if not isinstance(spec, str | os.PathLike):
        return Custom(getattr(spec, "__name__", type(spec).__name__), rules, seed, spec)
    text = os.fspath(spec)
    if len(text) > _LONGEST_SPEC:
        raise EuchreError(f"an agent spec may have at most {_LONGEST_SPEC} characters")
    whole = _file(text) if not isinstance(spec, str) else _single(text) or _pair(text)
    if whole is None:
        raise _not_found(text)
    return whole(rules, seed, thread_count(threads))


def compose(bidder: AgentLike, player: AgentLike, rules: RulesLike = "standard", seed: int = 0) -> Agent:
    """``BIDDER+PLAYER`` for agents and functions as well as specs."""
    return Composed(load(bidder, rules, seed), load(player, rules, seed))


def _single(text: str) -> _Builder | None:
    """A built-in name wins over a file of that name, which can be written ``./name``."""
    name, _, options = text.strip().partition(":")
    if name.lower() in BUILT_INS and "+" not in options:
        return partial(_built_in, text.strip(), name.lower(), options)
    return _file(text) or _file(text.strip())


def _pair(text: str) -> _Builder | None:
    for at in (at for at, character in enumerate(text) if character == "+"):
        bidder, player = _single(text[:at]), _single(text[at + 1 :])
        if bidder and player:
            return lambda *context: Composed(bidder(*context), player(*context))
    return None


def _file(text: str) -> _Builder | None:
    """The longest start of the text that is a path; what follows its colon is a name or options."""
    for end in reversed([at for at, character in enumerate(text + ":") if character == ":" and at]):
        path, rest = Path(os.path.expanduser(text[:end])), text[end + 1 :]  # noqa: PTH111
        if os.path.exists(path) and "+" not in rest:  # noqa: PTH110 (pathlib raises on an overlong name)
            return partial(_user_code if path.suffix == ".py" else _network, text, path, rest)
    return None


def _built_in(text: str, name: str, options: str, rules: Rules, seed: int, threads: int) -> Agent:
    module, kind = BUILT_INS[name].split(":")
    agent: type[Agent] = getattr(import_module(f"euchre_env.agents.{module}"), kind)
    return agent(text, rules, seed, threads, _options(agent, text, options))


def _user_code(text: str, path: Path, name: str, rules: Rules, seed: int, threads: int) -> Agent:
    if not name:
        raise EuchreError(f"say which function or class of {path} plays, as in {path}:my_bot")
    return Custom(text, rules, seed, import_from_file(path, name), source=path)


def _network(text: str, path: Path, options: str, rules: Rules, seed: int, threads: int) -> Agent:
    from euchre_env.agents.neural import NetworkAgent  # imports torch

    return NetworkAgent.from_file(path, text, rules, seed, threads, _options(NetworkAgent, text, options))


def _options(agent: type[Agent], text: str, options: str) -> Any:
    try:
        return agent.Options(**parse_options(options.split(",")))
    except EuchreError as error:
        raise EuchreError(f"in the agent {text!r}: {error}") from None


def _not_found(text: str) -> EuchreError:
    missing = [part.strip() for part in text.split("+") if not _single(part)]
    if not missing:
        return EuchreError(f"{text!r} has too many parts: BIDDER+PLAYER joins two agents")
    if any(mark in missing[0] for mark in "/\\."):
        return EuchreError(f"no such file or run folder for the agent {text!r}")
    return unknown("agent", missing[0].partition(":")[0], BUILT_INS)
