"""Agent specs: from the text that a user types to an agent."""

import os
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed, Role
from euchre_env.agents.toml_files import shipped
from euchre_env.agents.user_code.agent import Code, Custom, import_from_file
from euchre_env.errors import EuchreError, unknown
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.situation import Situation
from euchre_env.state.view import View
from euchre_env.util.files import user_path
from euchre_env.util.options import parse_options
from euchre_env.util.threads import thread_count

if TYPE_CHECKING:
    from euchre_env.agents.nn.weights import Weights

# Imported on demand, so that nobody waits for an agent that they do not use.
BUILT_INS = {
    "random": "baselines:Random",
    "passer": "baselines:Passer",
    "heuristic": "rulebased.heuristic.agent:Heuristic",
    "heuristic-v1": "rulebased.heuristic.agent:Heuristic",
    "columbus": "rulebased.columbus:Columbus",
    "pimc": "search_agents.pimc:Pimc",
    "ismcts": "search_agents.ismcts:Ismcts",
    "oracle": "search_agents.oracle:Oracle",
    "champion": "nn.champion:Champion",
    "champion-v1": "nn.champion:FirstChampion",
    "champion-v2": "nn.champion:SecondChampion",
    "search": "search_agents.rollout_search:RolloutSearch",
}
CHAMPION = "champion-v2"
_LONGEST_SPEC, _MOST_PLUSES = 4096, 32  # each plus is tried as the split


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
    is_path = not isinstance(spec, str)
    as_text = str(Path(text).absolute()) if is_path else text  # a path is never a built-in's name
    return _built(as_text, _builder(text, is_path=is_path), rules, seed, thread_count(threads))


def load_for(role: Role, spec: str, rules: Rules, seed: int, threads: int) -> Agent:
    """An agent that will only bid, or only play the cards. A run's frozen part for the other role is left out."""
    return _builder(spec, role)(rules, seed, threads)


def compose(bidder: AgentLike, player: AgentLike, rules: RulesLike = "standard", seed: int = 0) -> Agent:
    """``BIDDER+PLAYER`` for agents and functions as well as specs."""
    return Composed(load(bidder, rules, seed), load(player, rules, seed))


def pinned(spec: str, champion: str = CHAMPION) -> str:
    """``spec`` with a version in place of the bare ``champion``, which a later release will move."""
    return re.sub(r"(^|\+)\s*champion\s*(?=$|[:+])", rf"\1{champion}", spec, flags=re.IGNORECASE)


def weights_of(spec: str, code: Code | None = None) -> "Weights":
    """The weights in a run folder or a file, or a champion's."""
    from euchre_env.agents.nn.champion import CHAMPIONS  # these import torch
    from euchre_env.agents.nn.weights import Weights

    path = CHAMPIONS.get(spec) or user_path(spec)
    if not path.exists():
        raise EuchreError(f"no such weights file or run folder: {spec}")
    return Weights.load(path, code)


def _builder(text: str, role: Role | None = None, is_path: bool = False) -> _Builder:
    if len(text) > _LONGEST_SPEC or text.count("+") > _MOST_PLUSES:
        raise EuchreError(f"an agent spec may have at most {_LONGEST_SPEC} characters and {_MOST_PLUSES} plus signs")
    whole = _file(text, role) if is_path else _single(text, role) or _pair(text)
    if whole is None:
        raise _not_found(text)
    return whole


def _single(text: str, role: Role | None = None) -> _Builder | None:
    """A built-in name wins over a file of that name, which can be written ``./name``."""
    name, _, options = text.strip().partition(":")
    if name.lower() in BUILT_INS and "+" not in options:
        return partial(_built_in, text.strip(), name.lower(), options)
    if system := shipped("bidding").get(text.strip().lower()):
        return partial(_point_count, text.strip(), system, "")
    return _file(text, role) or _file(text.strip(), role)


def _pair(text: str) -> _Builder | None:
    for at in (at for at, character in enumerate(text) if character == "+"):
        bidder, player = _single(text[:at], "bidder"), _single(text[at + 1 :], "player")
        if bidder and player:
            return partial(_joined, partial(_built, text[:at], bidder), partial(_built, text[at + 1 :], player))
    return None


def _joined(bidder: _Builder, player: _Builder, rules: Rules, seed: int, threads: int) -> Agent:
    return Composed(bidder(rules, seed, threads), player(rules, seed, threads))


def _built(spec: str, builder: _Builder, rules: Rules, seed: int, threads: int) -> Agent:
    agent = builder(rules, seed, threads)
    agent.spec = spec.strip()
    return agent


def _file(text: str, role: Role | None) -> _Builder | None:
    path, rest = _split_path(text) or (None, "")
    if path is None or ("+" in rest and not _split_path(rest.partition(":weights=")[2])):
        return None
    if path.suffix.lower() == ".toml":
        return partial(_point_count, text, path, rest)
    return partial(_user_code if path.suffix.lower() == ".py" else _network, text, role, path, rest)


def _split_path(text: str) -> tuple[Path, str] | None:
    """The longest start of the text that is a path, and what follows its colon."""
    for end in reversed([at for at, character in enumerate(text + ":") if character == ":" and at]):
        path = os.path.expanduser(text[:end])  # noqa: PTH111 (pathlib raises on an unknown user or a long name)
        if os.path.exists(path):  # noqa: PTH110
            return Path(path), text[end + 1 :]
    return None


def _built_in(text: str, name: str, options: str, rules: Rules, seed: int, threads: int) -> Agent:
    module, kind = BUILT_INS[name].split(":")
    agent: type[Agent] = getattr(import_module(f"euchre_env.agents.{module}"), kind)
    return agent(text, rules, seed, threads, _options(agent, text, options))


def _user_code(text: str, role: Role | None, path: Path, rest: str, rules: Rules, seed: int, threads: int) -> Agent:
    name, _, options = rest.partition(":")
    if not name:
        raise EuchreError(f"say which function or class of {path} plays, as in {path}:my_bot")
    code = import_from_file(path, name)
    if not options:
        return Custom(text, rules, seed, code)
    weights = _split_path(options.removeprefix("weights="))
    if not options.startswith("weights=") or weights is None:
        raise EuchreError(f"in the agent {text!r}: expected weights= and an existing run folder or weights file")
    return _network(text, role, *weights, rules, seed, threads, code)


def _point_count(text: str, path: Path, options: str, rules: Rules, seed: int, threads: int) -> Agent:
    from euchre_env.agents.rulebased.pointcount import PointCount, System

    _options(PointCount, text, options)
    return PointCount(System.read(path), text, rules, seed, threads)


def _network(
    text: str,
    role: Role | None,
    path: Path,
    options: str,
    rules: Rules,
    seed: int,
    threads: int,
    code: Code | None = None,
) -> Agent:
    from euchre_env.agents.nn.agent import NetworkAgent  # these import torch
    from euchre_env.agents.nn.weights import weights_file

    weights = weights_of(str(path.absolute()), code)
    network = NetworkAgent(weights, text, rules, seed, threads, _options(NetworkAgent, text, options))
    if weights.frozen is None or role not in (None, weights.frozen.role):
        return network
    from euchre_env.agents.nn.frozen import with_frozen

    return with_frozen(network, weights.frozen, weights_file(path))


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
    return unknown("agent", missing[0].partition(":")[0], [*BUILT_INS, *shipped("bidding")])
