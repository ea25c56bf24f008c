"""Neural fictitious self-play: Q-learning finds a best response, and the policy imitates all past best responses.

Playing new hands costs less here than storing old ones, so Q-learning replays only the latest iteration.
"""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.training.algorithms.experience import Experience
from euchre_env.agents.training.algorithms.learner import ILLEGAL, TrajectoryLearner, draw, explore, means, taken
from euchre_env.agents.training.algorithms.optimizer import Optimizer
from euchre_env.agents.training.config import TrainConfig
from euchre_env.envs.batch import BatchEnv
from euchre_env.util.types import Array

_TARGET_STEP = 0.25  # the Polyak update: each iteration moves the target network this far towards the Q-network


class Reservoir(nn.Module):
    """A uniform sample of all the rows ever offered, kept by reservoir sampling."""

    offered: Tensor

    def __init__(self, capacity: int, like: Sequence[Tensor]) -> None:
        super().__init__()
        self.capacity = capacity
        self.register_buffer("offered", torch.tensor(0))
        for index, part in enumerate(like):
            self.register_buffer(f"part_{index}", part.new_zeros(capacity, *part.shape[1:]))

    def parts(self) -> list[Tensor]:
        """Return the stored tensors, in the order that `offer` takes them."""
        return list(self.buffers())[1:]

    def offer(self, rows: Sequence[Tensor]) -> None:
        """Offer a batch of rows, given as one tensor for each part."""
        numbers = int(self.offered) + np.arange(len(rows[0]))
        drawn = (torch.rand(len(numbers), dtype=torch.float64).numpy() * (numbers + 1)).astype(np.int64)
        slots = np.where(numbers < self.capacity, numbers, drawn)
        last = len(slots) - 1 - np.unique(slots[::-1], return_index=True)[1]  # the last row to draw a slot gets it
        kept = last[slots[last] < self.capacity]
        for stored, part in zip(self.parts(), rows, strict=True):
            stored[slots[kept]] = part[kept]
        self.offered += len(numbers)

    def sample(self, size: int) -> list[Tensor]:
        """Draw rows uniformly, with replacement."""
        rows = torch.randint(min(int(self.offered), self.capacity), (size,)).to(self.offered.device)
        return [stored.index_select(0, rows) for stored in self.parts()]


class Nfsp(TrajectoryLearner):
    """Neural fictitious self-play. ``responder`` is the Q-network, and ``policy`` is the average strategy."""

    def __init__(self, config: TrainConfig, device: torch.device) -> None:
        super().__init__(config, device)
        self.responder = self.new_policy()
        self.target = copy.deepcopy(self.responder).requires_grad_(False).eval()
        self.optimizer = Optimizer([self.policy, self.responder], config.optimizer, self.dtype)
        sample = BatchEnv(1, config.games[0])
        sample.deal()
        encoded = self.policy.encode(sample.view())
        like = (torch.zeros(1, dtype=torch.int64), torch.from_numpy(encoded.mask), *encoded.inputs)
        self.reservoir = Reservoir(config.nfsp.reservoir, like).to(device)

    def begin(self) -> None:
        """Choose, for each seat, whether it plays this hand by the best response or by the average strategy."""
        self.responding = (
            torch.rand(self.config.tables, self.config.games[0].seats) < self.config.nfsp.anticipation
        ).numpy()

    def decide(self, inputs: Sequence[Tensor], mask: Tensor, tables: Array, seats: Array) -> tuple[Tensor, Tensor]:
        """Act epsilon-greedily by the Q-network in the responding seats, and sample from the policy in the others."""
        responding = torch.from_numpy(self.responding[tables, seats]).to(self.device)
        outputs = torch.empty_like(mask, dtype=torch.float32)
        for network, rows in ((self.responder, responding), (self.policy, ~responding)):
            if rows.any():
                outputs[rows] = self.outputs(network, [part[rows] for part in inputs])
        response = explore(outputs.masked_fill(~mask, ILLEGAL).argmax(dim=1), mask, self.config.nfsp.epsilon)
        return torch.where(responding, response, draw(outputs, mask)), outputs

    def learn(self, experience: Experience) -> dict[str, float]:
        """Train the Q-network on this iteration, and the policy on the reservoir of best-response actions."""
        responses = torch.from_numpy(self.responding[experience.table, experience.seat]).to(self.device)
        self.reservoir.offer([part[responses] for part in (experience.action, experience.mask, *experience.inputs)])
        targets, metrics = self._targets(experience), []
        for rows in self.minibatches(len(experience) if self.reservoir.offered else 0):
            action, mask, *inputs = self.reservoir.sample(len(rows))
            with self.precision():
                values, extra = self.responder(*experience.inputs_of(rows))
                logits, _ = self.policy(*inputs)
                own_loss = self.responder.own_loss(extra, experience.hidden_cards[rows])
            q_loss = (taken(values, experience.action[rows]) - targets[rows]).square().mean()
            imitation_loss = nn.functional.cross_entropy(logits.masked_fill(~mask, ILLEGAL), action)
            self.optimizer.descend(q_loss + imitation_loss + own_loss)
            metrics.append({"q_loss": q_loss.detach(), "imitation_loss": imitation_loss.detach()})
        for target, latest in zip(self.target.parameters(), self.responder.parameters(), strict=True):
            target.lerp_(latest.detach(), _TARGET_STEP)
        return means(metrics, "losses")

    def _targets(self, experience: Experience) -> Tensor:
        """Return the Q-learning targets: the best value at the same seat's next decision, or the hand's outcome."""
        best = self.outputs(self.target, experience.inputs).masked_fill(~experience.mask, ILLEGAL).amax(dim=1)
        player = experience.table * self.responding.shape[1] + experience.seat
        in_turn = np.argsort(player, kind="stable")
        has_next = player[in_turn[1:]] == player[in_turn[:-1]]
        targets = experience.returns()[:, 0].clone()
        targets[in_turn[:-1][has_next]] = best[in_turn[1:][has_next]]
        return targets
