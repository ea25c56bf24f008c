"""The weights file: a policy network, with the rules that it was trained on."""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import BaseModel, Field, TypeAdapter
from torch import Tensor

from euchre_env.agents.composed import Role
from euchre_env.agents.migrations import upgrade_weights_header
from euchre_env.agents.nn.mlp import seeded
from euchre_env.agents.nn.policy import Architecture, Policy
from euchre_env.agents.nn.tensor_files import read_tensors, write_tensors
from euchre_env.agents.run_status import WEIGHTS_NAME
from euchre_env.agents.user_code.agent import Code, import_named
from euchre_env.agents.user_code.trust import is_trusted
from euchre_env.errors import EuchreError
from euchre_env.layout import OBSERVATION_VERSION, layout_of
from euchre_env.rules.definition import Rules

WEIGHTS_FORMAT = 3
_FROZEN_PREFIX = "frozen/"  # of the names of a frozen network's tensors
_POSITIVE: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(gt=0, allow_inf_nan=False)])


class SavedAgent(BaseModel, defer_build=True):
    """A frozen agent, as the header of a weights file describes it. `frozen.py` converts these to and from agents."""

    name: str
    spec: str | None = None  # names a built-in agent, or the user's code
    files: dict[str, str] = {}  # by path, the hashes of that code and of the files that it loaded
    sha256: str | None = None  # the hash of a network that `spec` names, and that is not copied in
    options: dict[str, Any] = {}
    weights: dict[str, Any] | None = None  # for a network: its `Weights.header`
    system: dict[str, Any] | None = None  # for a point-count bidder: its `System`
    over: "SavedAgent | None" = None  # for `columbus`: the agent that it wraps
    members: list["SavedAgent"] = []  # for a population; member ``i``'s tensors have names that start with ``i/``
    shares: list[float] = []  # for a population: each member's probability

    def specs(self) -> list[str]:
        """Return the specs of this agent and of those inside it."""
        inside = [*filter(None, [self.over]), *self.members]
        return [*filter(None, [self.spec]), *(spec for part in inside for spec in part.specs())]


@dataclass(frozen=True)
class Frozen:
    """The agent that did the bidding, or played the cards, while the network learned the rest."""

    role: Role
    part: SavedAgent
    tensors: dict[str, Tensor] = field(default_factory=dict)


def weights_file(path: Path) -> Path:
    """Return the weights file in a run folder, or the path itself if it is not a folder."""
    return path / WEIGHTS_NAME if path.is_dir() else path


@dataclass(frozen=True)
class Weights:
    """The contents of a weights file."""

    policy: Policy
    rules: tuple[Rules, ...]  # the games that it was trained on
    decisions: int  # how many it was trained on
    temperature: float = 1.0  # the outputs divided by this are logits
    frozen: Frozen | None = None

    def header(self) -> dict[str, Any]:
        """Return the header fields that describe the network, without any frozen agent."""
        return {
            "observation_version": OBSERVATION_VERSION,
            "rules": [rules.model_dump() for rules in self.rules],
            "network": self.policy.architecture.model_dump(),
            "decisions": self.decisions,
            "temperature": self.temperature,
        }

    def save(self, path: Path) -> None:
        """Write the weights file."""
        header, tensors = self.header(), self.policy.network.state_dict()
        if self.frozen:
            header["frozen"] = {"role": self.frozen.role, "part": self.frozen.part.model_dump(exclude_defaults=True)}
            tensors |= {_FROZEN_PREFIX + name: tensor for name, tensor in self.frozen.tensors.items()}
        write_tensors(path, "weights", WEIGHTS_FORMAT, header, tensors)

    @classmethod
    def load(cls, path: Path, code: Code | None = None) -> "Weights":
        """Read a weights file or a run folder.

        A user's own network needs ``code``. Code that only the file names is run only if the user has trusted it for
        that folder.
        """
        file = weights_file(path)
        if not file.exists():
            raise EuchreError(f"{path} is not a run folder: it has no {WEIGHTS_NAME}")
        header, tensors = read_tensors(file, "weights", WEIGHTS_FORMAT)
        header = upgrade_weights_header(header, file)
        frozen_names = [name for name in tensors if name.startswith(_FROZEN_PREFIX)]
        frozen_tensors = {name.removeprefix(_FROZEN_PREFIX): tensors.pop(name) for name in frozen_names}
        weights = cls.of(header, tensors, path, code)
        if not (frozen := header.get("frozen")):
            return weights
        try:
            role, part = TypeAdapter(tuple[Role, SavedAgent]).validate_python((frozen["role"], frozen["part"]))
        except (LookupError, TypeError, ValueError) as error:
            raise EuchreError(f"{file} is damaged: its frozen part cannot be read ({error})") from None
        return replace(weights, frozen=Frozen(role, part, frozen_tensors))

    @classmethod
    def of(cls, header: dict[str, Any], tensors: dict[str, Tensor], path: Path, code: Code | None) -> "Weights":
        """Validate a `header` and its tensors, and build their network. ``path`` is where they were read from."""
        file = weights_file(path)
        if (version := header.get("observation_version")) != OBSERVATION_VERSION:
            raise EuchreError(f"{file} reads observation version {version}, not {OBSERVATION_VERSION}")
        try:
            rules = tuple(Rules(**options) for options in header["rules"])
            first, architecture, decisions = rules[0], Architecture(**header["network"]), int(header["decisions"])
            temperature = _POSITIVE.validate_python(header["temperature"])
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise EuchreError(f"{file} is damaged: its header cannot be read ({error})") from None
        if architecture.code and code is None:
            if not is_trusted(file.parent, architecture.code):
                remedy = f"load it as {architecture.code}:weights={path}"
                raise EuchreError(f"{path} was trained with your own code: {remedy}")
            code = import_named(architecture.code)
        if code is not None and not architecture.code:
            raise EuchreError(f"{path} holds the built-in network: load it by its path alone")
        with seeded(0):
            policy = Policy(first, architecture, code)
        try:
            policy.network.load_state_dict(tensors)
        except RuntimeError as error:
            raise EuchreError(f"{file} does not fit its network: {' '.join(str(error).split())}") from None
        if not all(torch.isfinite(tensor).all() for tensor in tensors.values()):
            raise EuchreError(f"{file} is damaged: some of its weights are not finite")
        return cls(policy, rules, decisions, temperature)

    def require_fit(self, name: str, rules: Rules, transfer: bool) -> None:
        """Raise if the rules have another observation layout or, without ``transfer``, were not trained on."""
        trained = " and ".join(map(str, self.rules))
        if layout_of(rules) != layout_of(self.rules[0]):
            raise EuchreError(f"{name} was trained on {trained} and cannot play {rules}, which has another layout")
        if rules not in self.rules and not transfer:
            raise EuchreError(f"{name} was trained on {trained}, not {rules}; to play it anyway, add :transfer=true")

    def sha256(self) -> str:
        """Return a hash of the network's tensors, which ignores the header."""
        digest = hashlib.sha256()
        for _, tensor in sorted(self.policy.network.state_dict().items()):
            digest.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().tobytes())
        return digest.hexdigest()
