"""`Policy`: a network together with the way that it reads a view. It may be built in, or the user's."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import BeforeValidator, Field, model_validator
from torch import Tensor, nn

from euchre_env.agents.custom import import_from_file, run_user_code
from euchre_env.agents.networks import Mlp
from euchre_env.agents.ranked import encode_ranked, ranked_layout
from euchre_env.batch import BatchEnv
from euchre_env.engine.compiled import Array, kernel
from euchre_env.engine.frames import frame_of, true_action
from euchre_env.engine.game import game_of
from euchre_env.errors import EuchreError
from euchre_env.layout import Feature, layout_of
from euchre_env.outputs import user_path
from euchre_env.rules import Rules
from euchre_env.settings import Settings
from euchre_env.view import View

OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Group = Literal["ranked", "cards", "table", "order", "options", "score"]
Groups = Annotated[tuple[Group, ...], OneOrMore, Field(min_length=1)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], OneOrMore, Field(min_length=1, max_length=16)]


class Architecture(Settings):
    """What it takes to rebuild a `Policy`."""

    hidden: Widths = (160, 160, 160, 160)
    features: Groups = ("ranked", "cards", "table")
    code: str | None = None  # the user's `file.py:Net`, a whole network, or `file.py:encode`, features for ours

    @model_validator(mode="after")
    def _have_cards_to_rank(self) -> Self:
        if "ranked" in self.features and "cards" not in self.features:
            raise ValueError("the features `ranked` rearrange the others, so they need `cards` too")
        return self


def features_in(rules: Rules, groups: Groups) -> list[Feature]:
    return [feature for feature in layout_of(rules).features if feature.group in groups]


def import_named(code: str) -> Any:
    """The object that ``file.py:name`` names."""
    file, _, name = code.rpartition(":")
    if not file.endswith(".py") or not user_path(file).is_file():
        raise EuchreError(f"{code!r} names no code: expected an existing file and a name in it, as in net.py:Net")
    return import_from_file(user_path(file), name)


@kernel
def _relative_meanings(games: Array, tables: Array, meanings: Array) -> None:
    for row in range(len(tables)):
        frame = frame_of(games[0], tables[row], tables[row].player)
        for output in range(meanings.shape[1]):
            meanings[row, output] = true_action(games[0], output, frame)


@dataclass(frozen=True)
class Encoded:
    """Some decisions, as a policy reads them."""

    inputs: tuple[Tensor, ...]
    mask: Array  # of the policy's outputs
    meaning: Array  # the action that each legal output stands for

    def actions(self, outputs: Array) -> Array:
        """The actions for one output of each row."""
        return self.meaning[np.arange(len(outputs)), outputs].astype(np.int64)

    def to(self, device: torch.device) -> tuple[tuple[Tensor, ...], Tensor]:
        return tuple(part.to(device) for part in self.inputs), torch.from_numpy(self.mask).to(device)


class Policy(nn.Module):
    """Logits or action values. The built-in network has them in ranked order or else in relative suits."""

    def __init__(self, rules: Rules, architecture: Architecture, code: Any = None) -> None:
        super().__init__()
        self.architecture = architecture
        self.built_in = code is None
        self.ranked = self.built_in and "ranked" in architecture.features
        self.actions = len(layout_of(rules).action_names)
        self._encoder: Any = None
        if self.ranked:
            _, features, self.actions = ranked_layout(rules, architecture.features)
            self.network: nn.Module = Mlp(features, architecture.hidden, self.actions)
        elif self.built_in:
            self.network = Mlp(features_in(rules, architecture.features), architecture.hidden, self.actions)
        elif isinstance(code, type) and issubclass(code, nn.Module):
            self.network = run_user_code(str(architecture.code), "when it was built", code, rules)
        elif callable(code):
            self._encoder, sample = code, BatchEnv(2, rules)
            sample.deal()
            width = sum(part.shape[1] for part in self.encode(sample.view()).inputs[1:])
            self.network = Mlp([], architecture.hidden, self.actions, extra=width)
        else:
            raise EuchreError(f"{architecture.code} must be a torch.nn.Module class or an encoding function")

    def encode(self, view: View, threads: int = 1) -> Encoded:
        """Users' code is shown only the concealed view."""
        if self.ranked:
            features, mask, meaning = encode_ranked(view, self.architecture.features, threads)
            return Encoded((torch.from_numpy(features),), mask, meaning)
        meaning = np.tile(np.arange(self.actions, dtype=np.int8), (len(view), 1))
        if self.built_in:
            observation, mask = view.relative()
            _relative_meanings(game_of(view.rules), view.tables, meaning)
            return Encoded((torch.from_numpy(observation),), mask, meaning)
        encoder = self._encoder or getattr(self.network, "encode", View.observation)
        made = run_user_code(str(self.architecture.code), "while encoding", encoder, view.concealed())
        parts = [torch.as_tensor(part) for part in (made if isinstance(made, tuple) else (made,))]
        if any(part.shape[:1] != (len(view),) for part in parts):
            raise EuchreError(f"{self.architecture.code} must encode a view as arrays with one row for each of its own")
        if self._encoder:  # the built-in network takes an observation first, and reads none of this one
            parts = [torch.empty(len(view), 0), *(part.reshape(len(view), -1).float() for part in parts)]
        return Encoded(tuple(parts), view.action_mask, meaning)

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
