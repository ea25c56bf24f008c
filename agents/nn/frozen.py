"""Saving a run's frozen bidder or card player in its weights file, so that the file holds the whole agent.

A frozen agent makes some of the decisions during training, and does not learn. Networks and bidding systems are copied
into the weights file, since their own files may move or change. A user's code is stored only as its path and hashes.
"""

import os
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed, Role
from euchre_env.agents.nn.agent import NetworkAgent, NetworkOptions
from euchre_env.agents.nn.weights import Frozen, SavedAgent, Weights
from euchre_env.agents.populations import Mix
from euchre_env.agents.rulebased.columbus import Columbus
from euchre_env.agents.rulebased.pointcount import PointCount, System
from euchre_env.agents.user_code.agent import Custom, import_named
from euchre_env.agents.user_code.trust import is_trusted
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.util.files import sha256_of

Loader = Callable[[Role, str, Rules, int, int], Agent]  # the signature of `specs.load_for`

# The weights files whose frozen agents are being loaded, to catch a file that names itself.
_rebuilding: ContextVar[tuple[Path, ...]] = ContextVar("rebuilding", default=())


def freeze(role: Role, agent: Agent) -> Frozen:
    """Return what must be saved to rebuild the part of ``agent`` that has this role."""
    while isinstance(agent, Composed):
        agent = agent.bidder if role == "bidder" else agent.player
    name, options = agent.name, agent.options.model_dump(mode="json")
    if isinstance(agent, Columbus):
        beneath = freeze(role, agent.beneath)
        return Frozen(role, SavedAgent(name=name, options=options, over=beneath.part), beneath.tensors)
    if isinstance(agent, Mix):
        members = [freeze(role, member) for member in agent.members]
        tensors = {f"{at}/{key}": tensor for at, each in enumerate(members) for key, tensor in each.tensors.items()}
        part = SavedAgent(name=name, members=[each.part for each in members], shares=agent.shares.tolist())
        return Frozen(role, part, tensors)
    if isinstance(agent, PointCount):
        return Frozen(role, SavedAgent(name=name, system=agent.system.model_dump(mode="json")))
    code = agent.code if isinstance(agent, Custom | NetworkAgent) else None
    spec, files = (code.name, code.files.hashes()) if code else (None, {})
    if isinstance(agent, NetworkAgent):
        part = SavedAgent(name=name, spec=spec, files=files, options=options, weights=agent.weights.header())
        return Frozen(role, part, agent.weights.policy.network.state_dict())
    if isinstance(agent, Custom) and agent.given:  # an option that names a file must find it from any working folder
        found = {key: path for key, text in agent.given.items() if (path := os.path.realpath(text)) in files}
        spec = f"{spec}:{','.join(map('='.join, (agent.given | found).items()))}"
    return Frozen(role, SavedAgent(name=name, spec=spec or name, files=files))


def with_frozen(network: NetworkAgent, frozen: Frozen, file: Path, load_for: Loader) -> Agent:
    """Rebuild the frozen agent that was saved in the weights ``file``, and compose it with ``network``."""
    if file.resolve() in _rebuilding.get():
        raise EuchreError(f"{network.name} names itself as its own {frozen.role}")
    token = _rebuilding.set((*_rebuilding.get(), file.resolve()))
    try:
        other = _rebuilt(frozen.part, frozen, file, network, load_for)
    except EuchreError as error:
        pair = f"BIDDER+{network.name}" if frozen.role == "bidder" else f"{network.name}+PLAYER"
        remedy = f"To choose its {frozen.role} yourself, load it as {pair}"
        message = f"{network.name} was trained with the frozen {frozen.role} {frozen.part.name}: {error}. {remedy}"
        raise EuchreError(message) from error.__cause__
    finally:
        _rebuilding.reset(token)
    whole = Composed(other, network) if frozen.role == "bidder" else Composed(network, other)
    whole.name = network.name
    return whole


def _rebuilt(part: SavedAgent, frozen: Frozen, file: Path, network: NetworkAgent, load_for: Loader) -> Agent:
    context = (network.rules, network.seed, network.threads)
    if part.over:
        beneath = _rebuilt(part.over, frozen, file, network, load_for)
        return Columbus(part.name, *context, Columbus.Options(**part.options), beneath)
    if part.members:
        members = []
        for index, member in enumerate(part.members):
            prefix = f"{index}/"
            own = {key.removeprefix(prefix): each for key, each in frozen.tensors.items() if key.startswith(prefix)}
            members.append(_rebuilt(member, Frozen(frozen.role, member, own), file, network, load_for))
        return Mix(members, part.shares, name=part.name).for_game(*context)
    if part.system:
        return PointCount(System(**part.system), part.name, *context)
    if part.spec and not is_trusted(file.parent, part.spec):
        raise EuchreError("that would run code which you have not named for this folder")
    for name, sha256 in part.files.items():
        if not os.path.isfile(name) or sha256_of(Path(name)) != sha256:  # noqa: PTH113 (pathlib raises on a long name)
            raise EuchreError(f"{name} has changed or gone since training")
    if part.weights:
        weights = Weights.of(part.weights, frozen.tensors, file, import_named(part.spec) if part.spec else None)
        options = part.options | {"transfer": True} if network.options.transfer else part.options
        return NetworkAgent(weights, part.name, *context, NetworkOptions(**options))
    spec = part.spec or ""
    if network.options.transfer and part.sha256 and ":" not in Path(spec).name:
        spec += ":transfer=true"
    agent = load_for(frozen.role, spec, *context)
    if part.sha256 and isinstance(agent, NetworkAgent) and agent.weights.sha256() != part.sha256:
        raise EuchreError("it has changed since training")
    return agent
