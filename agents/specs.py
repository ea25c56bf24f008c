"""Agent specs: turning the text that a user types, such as ``champion:sample=true``, into an agent."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from euchre_env.agents.base import Agent
from euchre_env.agents.built_ins import BUILT_INS
from euchre_env.agents.composed import Composed, Role
from euchre_env.agents.populations import Mix
from euchre_env.agents.run_status import STRATEGY_NAME, runs_in
from euchre_env.agents.toml_files import shipped
from euchre_env.agents.user_code.agent import Code, Custom, import_from_file
from euchre_env.agents.user_code.arguments import takes_option
from euchre_env.errors import EuchreError, unknown
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.situation import Situation
from euchre_env.util.files import user_path
from euchre_env.util.options import parse_options, split_options
from euchre_env.util.threads import thread_count

if TYPE_CHECKING:
    from euchre_env.agents.nn.weights import Weights

# These bound the parsing time: a path may contain "+", so every "+" is tried as the split of BIDDER+PLAYER.
_LONGEST_SPEC, _MOST_PLUSES = 4096, 32
_WEIGHTED = re.compile(r"\s*(?:([-+.\deE]+)\s*\*)?\s*(.*?)\s*", re.DOTALL)  # a member of a population, as in 2*passer


class Acts(Protocol):
    """Any object that chooses actions for a batch of decisions."""

    @property
    def act(self) -> Callable[..., Any]:
        """``act(view)``, which returns an action for each row, or ``act(view, memory)``."""


AgentLike = str | os.PathLike[str] | Acts | Callable[[Situation], str] | Sequence[Any]
_Builder = Callable[[Rules, int, int], Agent]  # takes the rules, the seed and the thread count


def load(spec: AgentLike, rules: RulesLike = "standard", seed: int = 0, threads: int | None = None) -> Agent:
    """Load an agent.

    Parameters
    ----------
    spec
        A built-in name such as ``"champion:sample=true"``, a run folder or weights file, a bidding system's TOML file,
        ``"file.py:name"``, or two of these as ``"BIDDER+PLAYER"``; docs/agents.md lists the forms. It may also be an
        object with ``act(view)``, or a function from a `Situation` to an action's name. A list, ``"A|B"`` or a
        folder of runs is a population, as from `mix`. An agent that is already loaded is returned as is.
    rules
        The game that the agent will play.
    seed
        The seed of the agent's random choices.
    threads
        How many threads the agent may use. Every core by default.

    Returns
    -------
    Agent
        The agent, ready to play under these rules.

    Raises
    ------
    EuchreError
        If the spec names nothing, has an invalid option, or names an agent that cannot play these rules.
    """
    rules = Rules.of(rules)
    if isinstance(spec, list | tuple):
        spec = mix(spec)
    if isinstance(spec, Agent):
        if spec.has_fixed_rules and spec.rules != rules:
            raise EuchreError(f"{spec.name} was loaded for {spec.rules}, not for {rules}")
        if spec.has_fixed_rules and (type(spec).act is Agent.act or type(spec).choose is not Agent.choose):
            return spec
        if not spec.has_fixed_rules and type(spec).__module__.startswith("euchre_env."):
            return spec.for_game(rules, seed, thread_count(threads))
    if not isinstance(spec, str | os.PathLike):
        name = spec.name if isinstance(spec, Agent) else getattr(spec, "__name__", type(spec).__name__)
        return Custom(name, rules, seed, thread_count(threads), spec)
    text = os.fspath(spec)
    is_path = not isinstance(spec, str)
    as_text = str(Path(text).absolute()) if is_path else text  # a path is never a built-in's name
    return _built(as_text, _builder(text, is_path=is_path), rules, seed, thread_count(threads))


def load_for(role: Role, spec: str, rules: Rules, seed: int, threads: int) -> Agent:
    """Load an agent that will only bid, or only play the cards.

    If ``spec`` is a run that was trained with a frozen agent in the other role, that frozen agent is not loaded.
    """
    return _builder(spec, role)(rules, seed, threads)


def compose(bidder: AgentLike, player: AgentLike, rules: RulesLike = "standard", seed: int = 0) -> Agent:
    """Combine one agent's bidding with another's card play, as the spec ``BIDDER+PLAYER`` does.

    Parameters
    ----------
    bidder
        Makes every decision before the card play. Anything that `load` accepts.
    player
        Plays the cards. Anything that `load` accepts.
    rules
        The game that the agent will play.
    seed
        The seed of both agents' random choices.

    Returns
    -------
    Agent
        The combined agent.

    Raises
    ------
    EuchreError
        If either agent cannot be loaded for these rules.
    """
    return Composed(load(bidder, rules, seed), load(player, rules, seed))


def mix(members: Sequence[AgentLike], weights: Sequence[float] | None = None) -> Agent:
    """Make a population, from which each seat draws one member and keeps it for the episode.

    The population plays whichever game it is used in, and its members are loaded then.

    Parameters
    ----------
    members
        Agents in any form that `load` accepts. A folder of runs counts as one member, which is itself a population.
    weights
        A relative weight for each member. They are equal by default.

    Returns
    -------
    Agent
        The population, which serves wherever an agent does.

    Raises
    ------
    EuchreError
        If there are no members, or there is not one valid weight for each.
    """
    return Mix([members] if isinstance(members, str | os.PathLike) else list(members), weights, load)


def for_each_seat(side: AgentLike, seats: int) -> list[AgentLike]:
    """Return an agent for each of a side's seats. A list of that length is one for each; any other is a population."""
    if isinstance(side, list | tuple) and len(side) in (1, seats):
        return list(side) * (seats // len(side))
    return [side] * seats


def other_seats(
    rules: Rules, seat: int, partner: AgentLike | None, opponents: AgentLike | None
) -> list[AgentLike | None]:
    """Return each seat's agent, with None for ``seat`` and for a side given as None. Lists go clockwise from it."""
    clockwise = [(seat + step) % rules.seats for step in range(1, rules.seats)]
    seated: dict[int, AgentLike] = {}
    for side, ours in ((partner, True), (opponents, False)):
        if side is not None:
            seats = [other for other in clockwise if (other % rules.sides == seat % rules.sides) == ours]
            seated.update(zip(seats, for_each_seat(side, len(seats)), strict=True))
    return [seated.get(each) for each in range(rules.seats)]


def weights_of(spec: str, code: Code | None = None) -> "Weights":
    """Load the weights of a run folder, a weights file or a champion. ``code`` is the user's own network, if any."""
    from euchre_env.agents.nn.champion import CHAMPIONS  # these import torch
    from euchre_env.agents.nn.weights import Weights

    path = CHAMPIONS.get(spec) or user_path(spec)
    if not path.exists():
        raise EuchreError(f"no such weights file or run folder: {spec}")
    return Weights.load(path, code)


def _builder(text: str, role: Role | None = None, is_path: bool = False) -> _Builder:
    if len(text) > _LONGEST_SPEC or text.count("+") > _MOST_PLUSES:
        raise EuchreError(f"an agent spec may have at most {_LONGEST_SPEC} characters and {_MOST_PLUSES} plus signs")
    whole = _file(text, role) if is_path else _population(text, role) or _single(text, role) or _pair(text)
    if whole is None:
        raise _not_found(text)
    return whole


def _population(text: str, role: Role | None) -> _Builder | None:
    """Parse ``A|B`` or ``2*A|B``, or return None. A path that has a bar in its own name is left whole."""
    if "|" not in text or any("|" in str(path) for path, _ in filter(None, [_split_path(text.strip())])):
        return None
    members = [found.groups() for found in map(_WEIGHTED.fullmatch, text.split("|")) if found]
    try:
        weights = [float(weight or 1) for weight, _ in members]
    except ValueError:
        raise EuchreError(f"in the population {text!r}: a weight is a number, as in 2*heuristic|passer") from None
    specs = [spec for _, spec in members]
    return partial(_mixed, text.strip(), [partial(_built, spec, _builder(spec, role)) for spec in specs], weights)


def _mixed(
    name: str, members: Sequence[_Builder], weights: list[float] | None, rules: Rules, seed: int, threads: int
) -> Agent:
    return Mix([member(rules, seed, threads) for member in members], weights, name=name).for_game(rules, seed, threads)


def _single(text: str, role: Role | None = None) -> _Builder | None:
    """Parse a spec of one agent, or return None. A built-in name wins over a file, which can be written ``./name``."""
    name, _, options = text.strip().partition(":")
    if name.lower() in BUILT_INS and "+" not in options:
        return partial(_built_in, text.strip(), name.lower(), options)
    if system := shipped("bidding").get(text.strip().lower()):
        return partial(_point_count, text.strip(), system, "")
    return _file(text, role) or _file(text.strip(), role)


def _pair(text: str) -> _Builder | None:
    """Parse ``BIDDER+PLAYER``, or return None."""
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
    """Parse a spec that starts with an existing path, or return None."""
    path, rest = _split_path(text) or (None, "")
    if path is None or ("+" in rest and not _split_path(rest.partition(":weights=")[2])):
        return None
    if path.suffix.lower() == ".toml":
        return partial(_point_count, text, path, rest)
    if (path / STRATEGY_NAME).is_file():
        return partial(_equilibrium, text, path, rest)
    return partial(_user_code if path.suffix.lower() == ".py" else _network, text, role, path, rest)


def _split_path(text: str) -> tuple[Path, str] | None:
    """Split ``PATH:REST`` at the last colon that leaves an existing path, or return None. The colon is optional."""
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
    if options.startswith("weights=") and not takes_option(code.value, "weights"):
        if (weights := _split_path(options.removeprefix("weights="))) is None:
            raise EuchreError(f"in the agent {text!r}: expected weights= and an existing run folder or weights file")
        return _network(text, role, *weights, rules, seed, threads, code)
    try:
        given = split_options(options.split(","))
    except EuchreError as error:
        raise EuchreError(f"in the agent {text!r}: {error}") from None
    return Custom(text, rules, seed, threads, code, given)


def _point_count(text: str, path: Path, options: str, rules: Rules, seed: int, threads: int) -> Agent:
    from euchre_env.agents.rulebased.pointcount import PointCount, System

    _options(PointCount, text, options)
    return PointCount(System.read(path), text, rules, seed, threads)


def _equilibrium(text: str, path: Path, options: str, rules: Rules, seed: int, threads: int) -> Agent:
    from euchre_env.agents.game_tree.stored_agent import stored_agent
    from euchre_env.agents.game_tree.tabular import TabularAgent

    return stored_agent(path, text, rules, seed, _options(TabularAgent, text, options))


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

    if runs := runs_in(path):
        members = [partial(_network, str(run), role, run, options, code=code) for run in runs]
        return _mixed(text, members, None, rules, seed, threads)
    weights = weights_of(str(path.absolute()), code)
    network = NetworkAgent(weights, text, rules, seed, threads, _options(NetworkAgent, text, options))
    if weights.frozen is None or role not in (None, weights.frozen.role):
        return network
    from euchre_env.agents.nn.frozen import with_frozen

    return with_frozen(network, weights.frozen, weights_file(path), load_for)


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
