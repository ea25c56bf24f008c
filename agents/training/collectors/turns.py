"""`LearnerTurn`: the decisions that the learner must make now, one at each of several tables."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from euchre_env.agents.nn.int8 import Int8Mlp
from euchre_env.agents.nn.mlp import moved
from euchre_env.agents.nn.policy import Policy
from euchre_env.agents.training.components.hardware import Hardware
from euchre_env.agents.training.components.sampling import masked
from euchre_env.engine.table import PLAY
from euchre_env.state.view import View
from euchre_env.util.types import Array


class LearnerTurn:
    """The decisions that the learner must make now. The tensors are on the learner's device.

    Attributes
    ----------
    inputs
        The policy's inputs.
    mask
        Which of the policy's outputs are legal.
    encoded
        The same on the CPU. Its ``meaning`` has the action that each legal output stands for.
    table, seat
        Where each decision is made.
    keep
        Tensors with a row for each decision, by name. Whatever is put here at every turn is in `Experience.kept`.
    """

    def __init__(
        self,
        policy: Policy,
        hardware: Hardware,
        revealed: View,
        table: Array,
        threads: int = 1,
        memory: Tensor | None = None,
        rounded: Int8Mlp | None = None,
    ) -> None:
        self._rounded, self._threads = rounded, threads
        self._policy, self._hardware, self._revealed, self._memory = policy, hardware, revealed, memory
        self.table, self.seat, self.keep = table, revealed.seat, dict[str, Tensor]()
        self.encoded = policy.encode(revealed, threads)  # the encoder reads only what the mover knows
        self.inputs, self.mask = self.encoded.to(hardware.device)

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def view(self) -> View:
        """What each mover knows."""
        return self._revealed.concealed()

    @cached_property
    def trick(self) -> Array:
        """How many tricks are complete at each card play, and -1 at every other decision."""
        tables = self._revealed.tables
        return np.where(tables["phase"] == PLAY, tables["trick"], -1)

    @cached_property
    def bidding(self) -> Tensor:
        """Whether each decision comes before the card play."""
        return moved(self.trick < 0, self.mask.device)

    @cached_property
    def outputs(self) -> Tensor:
        """The policy's outputs, with `ILLEGAL` for illegal actions. To act by another network, assign its outputs."""
        if self._rounded:
            return masked(self._rounded(self.inputs[0], self._threads), self.mask)
        outputs = self._hardware.infer(self._policy, self.inputs) if self._memory is None else self.stepped[0]
        return masked(outputs, self.mask)

    @cached_property
    def stepped(self) -> tuple[Tensor, Tensor]:
        """A recurrent policy's outputs, and its memory after this turn."""
        assert self._memory is not None
        with torch.no_grad(), self._hardware.precision():
            return self._policy.step(self.inputs, self._memory)[:2]
