"""`Policy`: a network together with the way that it reads a view. It may be built in, or the user's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import BeforeValidator, Field
from torch import Tensor, nn

from euchre_env.agents.custom import import_from_file, run_user_code
from euchre_env.agents.networks import Mlp
from euchre_env.batch import BatchEnv
from euchre_env.engine.compiled import Array
from euchre_env.errors import EuchreError
from euchre_env.layout import Feature, layout_of
from euchre_env.rules import Rules
from euchre_env.settings import Settings
from euchre_env.view import View

OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Groups = Annotated[tuple[Literal["cards", "table", "order", "options", "score"], ...], OneOrMore, Field(min_length=1)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], OneOrMore, Field(min_length=1, max_length=16)]


class Architecture(Settings):
    """What it takes to rebuild a `Policy`."""

    hidden: Widths = (256, 256, 256)
    features: Groups = ("cards", "table")
    code: str | None = None  # the user's `file.py:Net`, a whole network, or `file.py:encode`, features for ours


def features_in(rules: Rules, groups: Groups) -> list[Feature]:
    return [feature for feature in layout_of(rules).features if feature.group in groups]


def import_named(code: str) -> Any:
    """The object that ``file.py:name`` names."""
    file, _, name = code.rpartition(":")
    if not file.endswith(".py") or not Path(file).expanduser().is_file():
        raise EuchreError(f"{code!r} names no code: expected an existing file and a name in it, as in net.py:Net")
    return import_from_file(Path(file).expanduser(), name)


@dataclass(frozen=True)
class Encoded:
    """Some decisions, as a policy reads them. The mask is in the policy's suits."""

    inputs: tuple[Tensor, ...]
    mask: Array

    def to(self, device: torch.device) -> tuple[tuple[Tensor, ...], Tensor]:
        return tuple(part.to(device) for part in self.inputs), torch.from_numpy(self.mask).to(device)


class Policy(nn.Module):
    """One output for each action: logits, or action values. The built-in network works in relative suits."""

    def __init__(self, rules: Rules, architecture: Architecture, code: Any = None) -> None:
        super().__init__()
        self.architecture = architecture
        self.relative_suits = code is None
        self.actions = len(layout_of(rules).action_names)
        self._encoder: Any = None
        if code is None:
            self.network: nn.Module = Mlp(features_in(rules, architecture.features), architecture.hidden, self.actions)
        elif isinstance(code, type) and issubclass(code, nn.Module):
            self.network = run_user_code(str(architecture.code), "when it was built", code, rules)
        elif callable(code):
            self._encoder, sample = code, BatchEnv(2, rules)
            sample.deal()
            width = sum(part.shape[1] for part in self.encode(sample.view()).inputs[1:])
            self.network = Mlp([], architecture.hidden, self.actions, extra=width)
        else:
            raise EuchreError(f"{architecture.code} must be a torch.nn.Module class or an encoding function")

    def encode(self, view: View) -> Encoded:
        """Users' code is shown only the concealed view."""
        if self.relative_suits:
            observation, mask = view.relative()
            return Encoded((torch.from_numpy(observation),), mask)
        encoder = self._encoder or getattr(self.network, "encode", View.observation)
        made = run_user_code(str(self.architecture.code), "while encoding", encoder, view.concealed())
        parts = [torch.as_tensor(part) for part in (made if isinstance(made, tuple) else (made,))]
        if any(part.shape[:1] != (len(view),) for part in parts):
            raise EuchreError(f"{self.architecture.code} must encode a view as arrays with one row for each of its own")
        if self._encoder:  # the built-in network takes an observation first, and reads none of this one
            parts = [torch.empty(len(view), 0), *(part.reshape(len(view), -1).float() for part in parts)]
        return Encoded(tuple(parts), view.action_mask)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Any]:
        """The outputs, and whatever else a user's network returned for its own `loss`."""
        if isinstance(self.network, Mlp):
            return self.network(*inputs), None
        made = run_user_code(str(self.architecture.code), "in forward()", self.network, *inputs)
        outputs, extra = made if isinstance(made, tuple) else (made, None)
        if outputs.shape != (expected := (len(inputs[0]), self.actions)):
            raise EuchreError(f"{self.architecture.code} must return shape {expected}, not {tuple(outputs.shape)}")
        return outputs.to(torch.promote_types(outputs.dtype, torch.float32)), extra

    def own_loss(self, extra: Any, hidden_cards: Tensor) -> Tensor | float:
        """The user's auxiliary loss, if the network has one."""
        loss = getattr(self.network, "loss", None)
        if loss is None:
            return 0.0
        value: Tensor = run_user_code(str(self.architecture.code), "in loss()", loss, extra, hidden_cards.float())
        return value

    def true_actions(self, view: View, chosen: Array) -> Array:
        return view.from_relative(chosen) if self.relative_suits else np.asarray(chosen, np.int64)
