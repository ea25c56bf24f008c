"""`Policy`: a network, built in or the user's, together with the encoding of a `View` that it reads."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
import torch
from pydantic import BeforeValidator, Field, model_validator
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import Mlp, moved
from euchre_env.agents.nn.ranked_features import encode_ranked, ranked_layout
from euchre_env.agents.user_code.agent import Code, run_user_code
from euchre_env.engine.encode.relative_suits import frame_of, true_action
from euchre_env.engine.game import game_of
from euchre_env.engine.jit.decorators import kernel
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.layout import Feature, layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Group = Literal["ranked", "cards", "table", "order", "options", "score"]
Groups = Annotated[tuple[Group, ...], OneOrMore, Field(min_length=1)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], OneOrMore, Field(min_length=1, max_length=16)]


class Architecture(Settings):
    """The ``network`` keys of a training config, from which a `Policy` can be rebuilt."""

    hidden: Widths = (160, 160, 160, 160)
    features: Groups = ("ranked", "cards", "table")
    # Either `file.py:Net`, the user's own network, or `file.py:encode`, the user's features for the built-in network.
    code: str | None = None

    @model_validator(mode="after")
    def _require_cards_with_ranked(self) -> Self:
        if "ranked" in self.features and "cards" not in self.features:
            raise ValueError("the features `ranked` rearrange the others, so they need `cards` too")
        return self


def features_in(rules: Rules, groups: Groups) -> list[Feature]:
    """Return the observation's features that belong to these groups."""
    return [feature for feature in layout_of(rules).features if feature.group in groups]


@kernel
def _relative_meanings(games: Array, tables: Array, meanings: Array) -> None:
    """Write the action that each output stands for, when outputs name their suits in the mover's relative order."""
    for row in range(len(tables)):
        frame = frame_of(games[0], tables[row], tables[row].player)
        for output in range(meanings.shape[1]):
            meanings[row, output] = true_action(games[0], output, frame)


@dataclass(frozen=True)
class Encoded:
    """A batch of decisions, encoded as a policy's inputs."""

    inputs: tuple[Tensor, ...]
    mask: Array  # which of the policy's outputs are legal
    meaning: Array  # the action that each legal output stands for

    def actions(self, outputs: Array) -> Array:
        """Convert one chosen output per row to the engine's action."""
        return self.meaning[np.arange(len(outputs)), outputs].astype(np.int64)

    def to(self, device: torch.device) -> tuple[tuple[Tensor, ...], Tensor]:
        """Return the inputs and the mask as tensors on the device."""
        return tuple(moved(part, device) for part in self.inputs), moved(self.mask, device)


class Policy(nn.Module):
    """A network with one output per action: a logit or an action value, depending on the algorithm.

    The built-in network's outputs are in the order of `ranked_features` if it reads those, and otherwise in relative
    suits. `Encoded.meaning` maps them to actions.
    """

    def __init__(self, rules: Rules, architecture: Architecture, code: Code | None = None) -> None:
        super().__init__()
        self.architecture, self.code = architecture, code
        self.built_in = code is None
        self.ranked = self.built_in and "ranked" in architecture.features
        self.actions = len(layout_of(rules).action_names)
        self._encoder: Any = None
        if self.ranked:
            _, features, self.actions = ranked_layout(rules, architecture.features)
            self.network: nn.Module = Mlp(features, architecture.hidden, self.actions)
        elif code is None:
            self.network = Mlp(features_in(rules, architecture.features), architecture.hidden, self.actions)
        else:
            sample = BatchEnv(2, rules)
            sample.deal()
            with code.files.building():
                self._build_from_user_code(code.value, rules, sample.view(reveal=True))

    @property
    def recurrent(self) -> bool:
        """Whether the network has a memory. If so, it is run by `step`."""
        return not self.built_in and hasattr(self.network, "initial_memory")

    @property
    def has_loss(self) -> bool:
        """Whether the network has an auxiliary loss."""
        return getattr(self.network, "loss", None) is not None

    def _build_from_user_code(self, definition: Any, rules: Rules, sample: View) -> None:
        name = str(self.architecture.code)
        if isinstance(definition, type) and issubclass(definition, nn.Module):
            self.network = run_user_code(name, "when it was built", definition, rules)
            self._check_user_network(name, sample)
        elif callable(definition):
            self._encoder = definition
            width = sum(part.shape[1] for part in self.encode(sample).inputs[1:])
            self.network = Mlp([], self.architecture.hidden, self.actions, extra=width)
        else:
            raise EuchreError(f"{name} must be a torch.nn.Module class or an encoding function")

    def _check_user_network(self, name: str, sample: View) -> None:
        """Run the network once to initialise lazy layers, and refuse it if it cannot be trained, copied or saved."""
        inputs, modes = self.encode(sample).inputs, {part: part.training for part in self.modules()}

        def run_for_extra() -> Any:
            return self.step(inputs, self.initial_memory(len(sample)))[2] if self.recurrent else self(*inputs)[1]

        with torch.no_grad():
            self.eval()
            run_for_extra()
            for part, training in modes.items():
                part.training = training
            if self._lazy_parameters():  # those left may be used only by the auxiliary loss
                self.own_loss(run_for_extra(), torch.from_numpy(sample.hidden_cards()))
        if lazy := self._lazy_parameters():
            raise EuchreError(f"{name} has a lazy layer that neither forward() nor loss() uses: {lazy[0]}")
        for key, value in self.network.state_dict().items():
            if not isinstance(value, Tensor) or value.layout != torch.strided:
                raise EuchreError(f"{name} cannot be saved: {key} in its state_dict is not a dense tensor")
        if not any(parameter.requires_grad for parameter in self.parameters()):
            raise EuchreError(f"{name} has no parameters to train")
        run_user_code(name, "when it was copied", copy.deepcopy, self.network)

    def _lazy_parameters(self) -> list[str]:
        return [key for key, value in self.network.state_dict(keep_vars=True).items() if nn.parameter.is_lazy(value)]

    def encode(self, view: View, threads: int = 1) -> Encoded:
        """Encode a view as the network's inputs. A user's encoder gets the view with its hidden cards erased."""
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
            raise EuchreError(
                f"{self.architecture.code} must encode a view as arrays with one row for each row of the view"
            )
        if self._encoder:  # `Mlp` takes an observation first, so pass an empty one, and the features as extra inputs
            parts = [torch.empty(len(view), 0), *(part.reshape(len(view), -1).float() for part in parts)]
        return Encoded(tuple(parts), view.action_mask, meaning)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Any]:
        """Return the outputs, and the extra value that a user's network returns for its auxiliary ``loss``, or None."""
        if isinstance(self.network, Mlp):
            return self.network(*inputs), None
        self.refuse_memory("a call that does not pass that memory")
        made = run_user_code(str(self.architecture.code), "in forward()", self.network, *inputs)
        outputs, extra = made if isinstance(made, tuple) else (made, None)
        return self._checked(outputs, len(inputs[0])), extra

    def initial_memory(self, n: int) -> Tensor:
        """Return the memory with which a recurrent network starts an episode, for ``n`` seats."""
        name, network = str(self.architecture.code), cast(Any, self.network)
        memory = run_user_code(name, "in initial_memory()", network.initial_memory, n)
        if not isinstance(memory, Tensor) or memory.shape[:1] != (n,) or not memory.is_floating_point():
            raise EuchreError(f"{name}: initial_memory({n}) must return one tensor of floats, with {n} rows")
        return memory

    def step(self, inputs: Sequence[Tensor], memory: Tensor) -> tuple[Tensor, Tensor, Any]:
        """Run a recurrent network. Return the outputs, the new memory, and the extra value as `forward` does."""
        name = str(self.architecture.code)
        made = run_user_code(name, "in forward()", self.network, *inputs, memory)
        outputs, after, extra = (*made, None)[:3] if isinstance(made, tuple) and len(made) in (2, 3) else [None] * 3
        if not isinstance(after, Tensor) or after.shape != memory.shape:
            raise EuchreError(f"{name} has memory, so forward() must return logits and a memory of the same shape")
        return self._checked(outputs, len(memory)), after.to(memory.dtype), extra

    def refuse_memory(self, user: str) -> None:
        """Raise if the network is recurrent. ``user`` names what cannot keep its memory."""
        if self.recurrent:
            remedy = "train it with ppo or dmc, and no pool"
            raise EuchreError(f"{self.architecture.code} has memory, so it cannot be used with {user}: {remedy}")

    def _checked(self, outputs: Any, rows: int) -> Tensor:
        found = tuple(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__
        if found != (expected := (rows, self.actions)):
            raise EuchreError(f"{self.architecture.code} must return shape {expected}, not {found}")
        return cast(Tensor, outputs.to(torch.promote_types(outputs.dtype, torch.float32)))

    def own_loss(self, extra: Any, hidden_cards: Tensor) -> Tensor | float:
        """Return the auxiliary loss of a user's network, or 0 if it defines none."""
        loss = getattr(self.network, "loss", None)
        if loss is None:
            return 0.0
        value: Tensor = run_user_code(str(self.architecture.code), "in loss()", loss, extra, hidden_cards.float())
        return value
