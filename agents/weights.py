"""The weights file: a policy network, with the rules that it was trained on."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import Field, TypeAdapter

from euchre_env.agents.networks import seeded
from euchre_env.agents.policy import Architecture, Policy
from euchre_env.agents.storage import read_tensors, write_tensors
from euchre_env.agents.training.status import WEIGHTS_NAME
from euchre_env.errors import EuchreError
from euchre_env.layout import OBSERVATION_VERSION, layout_of
from euchre_env.rules import Rules

WEIGHTS_FORMAT = 2
_POSITIVE: TypeAdapter[float] = TypeAdapter(Annotated[float, Field(gt=0, allow_inf_nan=False)])


@dataclass(frozen=True)
class Weights:
    policy: Policy
    rules: tuple[Rules, ...]
    decisions: int
    temperature: float = 1.0  # the outputs over this are logits

    def save(self, path: Path) -> None:
        header = {
            "observation_version": OBSERVATION_VERSION,
            "rules": [rules.model_dump() for rules in self.rules],
            "network": self.policy.architecture.model_dump(),
            "decisions": self.decisions,
            "temperature": self.temperature,
        }
        write_tensors(path, "weights", WEIGHTS_FORMAT, header, self.policy.network.state_dict())

    @classmethod
    def load(cls, path: Path, code: Any = None) -> "Weights":
        """From a weights file or a run folder. A file never chooses ``code`` to run: only the user does."""
        file = path / WEIGHTS_NAME if path.is_dir() else path
        if not file.exists():
            raise EuchreError(f"{path} is not a run folder: it has no {WEIGHTS_NAME}")
        header, tensors = read_tensors(file, "weights", WEIGHTS_FORMAT)
        if (version := header.get("observation_version")) != OBSERVATION_VERSION:
            raise EuchreError(f"{file} reads observation version {version}, not {OBSERVATION_VERSION}")
        try:
            rules = tuple(Rules(**options) for options in header["rules"])
            first, architecture, decisions = rules[0], Architecture(**header["network"]), int(header["decisions"])
            temperature = _POSITIVE.validate_python(header["temperature"] if header["format"] > 1 else 1)
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise EuchreError(f"{file} is damaged: its header cannot be read ({error})") from None
        if architecture.code and code is None:
            raise EuchreError(f"{path} was trained with your own code: load it as {architecture.code}:weights={path}")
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
        """Refuse another layout, and other rules unless the user asked for a transfer."""
        trained = " and ".join(map(str, self.rules))
        if layout_of(rules) != layout_of(self.rules[0]):
            raise EuchreError(f"{name} was trained on {trained} and cannot play {rules}, which has another layout")
        if rules not in self.rules and not transfer:
            raise EuchreError(f"{name} was trained on {trained}, not {rules}; to play it anyway, add :transfer=true")

    def sha256(self) -> str:
        """A hash of the parameters alone."""
        digest = hashlib.sha256()
        for _, tensor in sorted(self.policy.network.state_dict().items()):
            digest.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().tobytes())
        return digest.hexdigest()
