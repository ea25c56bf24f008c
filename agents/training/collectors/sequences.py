"""A recurrent policy's memory at the training tables, and backpropagation through the steps that it took.

The policy takes a *step* at each unforced move of a learner's seat, and at the end of each hand of a match. Each seat
of each table has a *slot*: the number ``table * seats + seat``.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import moved
from euchre_env.agents.nn.policy import Policy
from euchre_env.util.types import Array


@dataclass(frozen=True)
class Sequences:
    """The steps of an iteration, from which any slot's can be taken again with gradients."""

    start: Tensor  # each slot's memory before the iteration
    inputs: tuple[Tensor, ...]  # the policy's inputs at each step
    fresh: Tensor  # whether each step is its slot's first in an episode
    decision: Array  # each step's row in the experience, or -1 if the learner chose nothing there
    steps: Array  # (slots, longest): each slot's steps in order, padded with -1
    slot: Array  # the slot of each row of the experience

    def shuffled(self, parts: int) -> list[Tensor]:
        """Split the rows of the experience into this many parts at random, keeping each slot's together."""
        used, owner = np.unique(self.slot, return_inverse=True)
        part = (torch.randperm(len(used)).numpy() % parts)[owner]
        rows = torch.from_numpy(np.argsort(part, kind="stable"))
        return list(rows.split(np.bincount(part).tolist()))

    def unroll(self, policy: Policy, rows: Tensor, hidden_cards: Tensor) -> tuple[Tensor, Tensor | float]:
        """Return the policy's outputs at these rows, and its mean auxiliary loss over all their slots' steps."""
        device, wanted = self.start.device, rows.cpu().numpy()
        slots = np.unique(self.slot[wanted])
        slots = slots[np.argsort(-(self.steps[slots] >= 0).sum(axis=1), kind="stable")]  # longest first
        memory, outputs, decisions, losses = self.start[moved(slots, device)], [], [], []
        for column in self.steps[slots].T:
            if not len(steps := column[column >= 0]):
                break
            at = moved(steps, device)
            memory = _restarted(policy, memory[: len(steps)], self.fresh[at])
            made, memory, extra = policy.step([part.index_select(0, at) for part in self.inputs], memory)
            outputs.append(made)
            decisions.append(self.decision[steps])
            if policy.has_loss and len(decided := np.flatnonzero(decisions[-1] >= 0)):
                own = extra[decided] if isinstance(extra, Tensor) else extra and tuple(part[decided] for part in extra)
                losses.append((len(decided), policy.own_loss(own, hidden_cards[decisions[-1][decided]])))
        order, place = np.concatenate(decisions), np.empty(len(self.slot) + 1, np.int64)
        place[order] = np.arange(len(order))  # steps that are not decisions land in the spare last entry
        loss = sum(count * each for count, each in losses) / max(sum(count for count, _ in losses), 1)
        return torch.cat(outputs).index_select(0, moved(place[wanted], device)), loss


def _restarted(policy: Policy, memory: Tensor, fresh: Tensor) -> Tensor:
    """Return the memory, with the policy's initial memory in the ``fresh`` rows."""
    initial = moved(policy.initial_memory(len(memory)), memory.device)
    return torch.where(fresh.view(-1, *[1] * (memory.dim() - 1)), initial, memory)


class RecurrentState(nn.Module):
    """A recurrent policy's memory in every slot, and a log of its steps since `take_sequences` was last called."""

    memory: Tensor
    fresh: Tensor  # whether the slot has taken no step in its episode

    def __init__(self, policy: Policy, slots: int, device: torch.device) -> None:
        super().__init__()
        self.register_buffer("memory", policy.initial_memory(slots).detach().to(device, copy=True).contiguous())
        self.register_buffer("fresh", torch.ones(slots, dtype=torch.bool, device=device))
        self._start: Tensor | None = None
        self._log: list[tuple[Sequence[Tensor], Tensor, Array, bool]] = []

    def of(self, policy: Policy, slots: Array) -> Tensor:
        """Return the memory with which these slots take their next step."""
        at = moved(slots, self.memory.device)
        with torch.no_grad():
            return _restarted(policy, self.memory[at], self.fresh[at])

    def advance(self, slots: Array, inputs: Sequence[Tensor], memory: Tensor, decided: bool) -> None:
        """Record a step in each of these slots, and the memory that it left. ``decided`` marks the learner's moves."""
        if self._start is None:
            self._start = self.memory.clone()
        at = moved(slots, self.memory.device)
        self._log.append((inputs, self.fresh[at], slots, decided))
        self.memory[at] = memory
        self.fresh.index_fill_(0, at, False)

    def take_sequences(self) -> Sequences | None:
        """Return the logged steps, or None if there are none, and start a new log."""
        log, start, self._log, self._start = self._log, self._start, [], None
        if start is None:
            return None
        inputs, fresh, slots, decided = zip(*log, strict=True)
        slot, is_decision = np.concatenate(slots), np.repeat(decided, list(map(len, slots)))
        lengths = np.bincount(slot, minlength=len(start))
        steps = np.full((len(start), lengths.max()), -1)
        steps[np.arange(lengths.max()) < lengths[:, None]] = np.argsort(slot, kind="stable")
        decision = np.where(is_decision, is_decision.cumsum() - 1, -1)
        joined = tuple(map(torch.cat, zip(*inputs, strict=True)))
        return Sequences(start, joined, torch.cat(fresh), decision, steps, slot[is_decision])
