"""`Experience`: the learner's decisions in one hand at each table, and the outcomes of those hands."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from euchre_env.engine.jit.decorators import kernel
from euchre_env.util.types import Array


@kernel
def _lambda_returns(
    weight: float, tables: Array, sides: Array, values: Array, following: Array, returns: Array
) -> None:
    """Compute λ-returns backwards, with λ = ``weight``. ``following`` starts as each table's outcome by side."""
    count = following.shape[1]
    for row in range(len(tables) - 1, -1, -1):
        for step in range(count):
            table, side = tables[row], (sides[row] + step) % count
            returns[row, step] = following[table, side]
            following[table, side] = weight * returns[row, step] + (1 - weight) * values[row, step]


@dataclass(frozen=True)
class DecisionBatch:
    """The learner's decisions, one per row. The tensors are on the learner's device."""

    inputs: tuple[Tensor, ...]  # the policy's inputs
    mask: Tensor
    action: Tensor
    outputs: Tensor  # of the network that acted
    observation: Tensor  # for the critic
    hidden_cards: Tensor  # for the critic, and for any auxiliary loss
    bidding: Tensor  # whether the decision came before the card play
    table: Array
    seat: Array


@dataclass(frozen=True)
class Experience(DecisionBatch):
    """An iteration's decisions in the order that they were made, with each hand's outcome."""

    outcome: Array  # (tables, sides)
    thrown_in: float  # the fraction of the hands in which everyone passed

    @classmethod
    def of(cls, turns: list[DecisionBatch], outcome: Array, thrown_in: float) -> "Experience":
        """Concatenate the decisions of successive turns."""
        parts = {field.name: [getattr(turn, field.name) for turn in turns] for field in fields(DecisionBatch)}
        inputs = tuple(map(torch.cat, zip(*parts.pop("inputs"), strict=True)))
        table, seat = (np.concatenate(parts.pop(name)) for name in ("table", "seat"))
        tensors = {name: torch.cat(pieces) for name, pieces in parts.items()}
        outcome = np.ascontiguousarray(outcome, np.float32)
        return cls(inputs, table=table, seat=seat, outcome=outcome, thrown_in=thrown_in, **tensors)

    def __len__(self) -> int:
        return len(self.table)

    def inputs_of(self, rows: Tensor) -> list[Tensor]:
        """Return the policy's inputs for these rows."""
        return [part.index_select(0, rows) for part in self.inputs]

    def returns(self, values: Tensor | None = None, weight: float = 1.0) -> Tensor:
        """Return the λ-returns for λ = ``weight``, with a column for each side, the mover's first.

        A table's decisions form one trajectory, whichever seat made them. ``values`` are the critic's estimates, with
        their columns in the same order. With the default arguments, the returns are the hands' outcomes.
        """
        returns = np.empty((len(self), self.outcome.shape[1]), np.float32)
        estimates = np.zeros_like(returns) if values is None else values.cpu().numpy()
        _lambda_returns(weight, self.table, self.seat % returns.shape[1], estimates, self.outcome.copy(), returns)
        return torch.from_numpy(returns).to(self.mask.device)
