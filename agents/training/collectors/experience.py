"""`Experience`: the learner's decisions in an iteration, and the outcomes of their hands."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from torch import Tensor

from euchre_env.agents.nn.mlp import moved
from euchre_env.agents.training.collectors.sequences import Sequences
from euchre_env.engine.jit.decorators import kernel
from euchre_env.errors import EuchreError
from euchre_env.util.types import Array


@kernel
def _lambda_returns(weight: float, hands: Array, sides: Array, values: Array, following: Array, returns: Array) -> None:
    """Compute λ-returns backwards, with λ = ``weight``. ``following`` starts as each hand's outcome by side."""
    count = following.shape[1]
    for row in range(len(hands) - 1, -1, -1):
        for step in range(count):
            hand, side = hands[row], (sides[row] + step) % count
            returns[row, step] = following[hand, side]
            following[hand, side] = weight * returns[row, step] + (1 - weight) * values[row, step]


def next_decisions(episode: Array, seat: Array) -> Array:
    """Return the index of the same seat's next decision in the same episode, or -1. Decisions are in order of play."""
    player = episode * (seat.max(initial=0) + 1) + seat
    in_turn, following = np.argsort(player, kind="stable"), np.full(len(player), -1)
    has_next = player[in_turn[1:]] == player[in_turn[:-1]]
    following[in_turn[:-1][has_next]] = in_turn[1:][has_next]
    return following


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
    hand: Array  # the row of `Experience.outcome`
    kept: dict[str, Tensor]  # what `decide` put in `LearnerTurn.keep`


@dataclass(frozen=True)
class Experience(DecisionBatch):
    """An iteration's decisions in the order that they were made, with each hand's outcome."""

    outcome: Array  # (hands, sides)
    thrown_in: float  # the fraction of the hands in which everyone passed
    sequences: Sequences | None  # the steps of a recurrent policy

    @classmethod
    def of(
        cls, turns: list[DecisionBatch], outcome: Array, thrown_in: float, sequences: Sequences | None
    ) -> "Experience":
        """Concatenate the decisions of successive turns."""
        parts = {field.name: [getattr(turn, field.name) for turn in turns] for field in fields(DecisionBatch)}
        inputs = tuple(map(torch.cat, zip(*parts.pop("inputs"), strict=True)))
        keeps = parts.pop("kept")
        kept = {name: torch.cat([keep[name] for keep in keeps if name in keep]) for name in sorted(set().union(*keeps))}
        joined: dict[str, Any] = {name: np.concatenate(parts.pop(name)) for name in ("table", "seat", "hand")}
        joined |= {name: torch.cat(pieces) for name, pieces in parts.items()}
        if wrong := [name for name, tensor in kept.items() if len(tensor) != len(joined["table"])]:
            raise EuchreError(f"turn.keep[{wrong[0]!r}] needs a row for each decision, at every turn")
        outcome = np.ascontiguousarray(outcome, np.float32)
        return cls(inputs, kept=kept, outcome=outcome, thrown_in=thrown_in, sequences=sequences, **joined)

    def __len__(self) -> int:
        return len(self.table)

    def inputs_of(self, rows: Tensor) -> list[Tensor]:
        """Return the policy's inputs for these rows."""
        return [part.index_select(0, rows) for part in self.inputs]

    def critic_inputs_of(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Return a `Critic`'s inputs for these rows."""
        return self.observation.index_select(0, rows), self.hidden_cards.index_select(0, rows)

    def next_rows(self) -> Tensor:
        """Return the row of the same seat's next decision in the same hand, or -1 after its last."""
        return moved(next_decisions(self.hand, self.seat), self.mask.device)

    def returns(self, values: Tensor | None = None, weight: float = 1.0) -> Tensor:
        """Return the λ-returns for λ = ``weight``, with a column for each side, the mover's first.

        A hand's decisions form one trajectory, whichever seat made them. ``values`` are the critic's estimates, with
        their columns in the same order. With the default arguments, the returns are the hands' outcomes.
        """
        returns = np.empty((len(self), self.outcome.shape[1]), np.float32)
        estimates = np.zeros_like(returns) if values is None else values.detach().float().cpu().numpy()
        if estimates.shape != returns.shape:
            raise EuchreError(
                f"returns() needs a value for each decision and side: {returns.shape}, not {estimates.shape}"
            )
        _lambda_returns(weight, self.hand, self.seat % returns.shape[1], estimates, self.outcome.copy(), returns)
        return moved(returns, self.mask.device)
