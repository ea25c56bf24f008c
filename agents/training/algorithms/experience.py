"""`Experience`: the learner's decisions in one hand at each table, and what came of them."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from euchre_env.engine.jit.decorators import kernel
from euchre_env.util.types import Array


@kernel
def _blend_returns(weight: float, tables: Array, sides: Array, values: Array, following: Array, returns: Array) -> None:
    """Walk backwards through the decisions. ``following`` starts as each table's outcome, by side."""
    count = following.shape[1]
    for row in range(len(tables) - 1, -1, -1):
        for step in range(count):
            table, side = tables[row], (sides[row] + step) % count
            returns[row, step] = following[table, side]
            following[table, side] = weight * returns[row, step] + (1 - weight) * values[row, step]


@dataclass(frozen=True)
class Decisions:
    """One row a decision. Tensors are on the learner's device."""

    inputs: tuple[Tensor, ...]  # for the policy
    mask: Tensor
    action: Tensor
    outputs: Tensor  # of the network that acted
    observation: Tensor  # this and the next, for the critic
    hidden_cards: Tensor
    bidding: Tensor
    table: Array
    seat: Array


@dataclass(frozen=True)
class Experience(Decisions):
    """Decisions in the order that they were made."""

    outcome: Array  # (tables, sides)
    thrown_in: float  # the share of the hands

    @classmethod
    def of(cls, turns: list[Decisions], outcome: Array, thrown_in: float) -> "Experience":
        parts = {field.name: [getattr(turn, field.name) for turn in turns] for field in fields(Decisions)}
        inputs = tuple(map(torch.cat, zip(*parts.pop("inputs"), strict=True)))
        table, seat = (np.concatenate(parts.pop(name)) for name in ("table", "seat"))
        tensors = {name: torch.cat(pieces) for name, pieces in parts.items()}
        outcome = np.ascontiguousarray(outcome, np.float32)
        return cls(inputs, table=table, seat=seat, outcome=outcome, thrown_in=thrown_in, **tensors)

    def __len__(self) -> int:
        return len(self.table)

    def inputs_of(self, rows: Tensor) -> list[Tensor]:
        return [part.index_select(0, rows) for part in self.inputs]

    def returns(self, values: Tensor | None = None, weight: float = 1.0) -> Tensor:
        """Lambda-returns for every side, the mover's first, along each table's decisions whoever made them.

        ``values`` are counted from the mover too. Without them, these are the hands' outcomes.
        """
        returns = np.empty((len(self), self.outcome.shape[1]), np.float32)
        estimates = np.zeros_like(returns) if values is None else values.cpu().numpy()
        _blend_returns(weight, self.table, self.seat % returns.shape[1], estimates, self.outcome.copy(), returns)
        return torch.from_numpy(returns).to(self.mask.device)
