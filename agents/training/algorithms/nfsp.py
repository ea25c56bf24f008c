"""Neural fictitious self-play: Q-learning finds a best response, and the policy imitates all past best responses.

Playing new hands costs less here than storing old ones, so Q-learning replays only the latest iteration.
"""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import moved
from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.collectors.experience import Experience
from euchre_env.agents.training.collectors.tables import TrainingTables
from euchre_env.agents.training.collectors.trajectories import play_hands
from euchre_env.agents.training.collectors.turns import LearnerTurn
from euchre_env.agents.training.common_keys import Share
from euchre_env.agents.training.components.sampling import draw, masked, taken
from euchre_env.envs.batch import BatchEnv
from euchre_env.util.options import Settings

_TARGET_STEP = 0.25  # the Polyak update: each iteration moves the target network this far towards the Q-network


class NfspOptions(Settings):
    """The ``nfsp`` keys."""

    anticipation: float = Field(default=0.25, ge=1e-6, le=1)
    epsilon: Share = 0.06
    reservoir: int = Field(default=100_000, ge=1, le=10**7)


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
        draws = moved(torch.randint(2**62, (size,)), self.offered.device)
        rows = draws % self.offered.clamp(max=self.capacity)
        return [stored.index_select(0, rows) for stored in self.parts()]


class Nfsp(Algorithm):
    """Neural fictitious self-play. ``responder`` is the Q-network, and ``policy`` is the average strategy."""

    Options = NfspOptions
    options: NfspOptions
    not_saved = ("responding",)

    def setup(self) -> None:
        """Make the Q-network, its target network and the reservoir."""
        self.policy.refuse_memory("nfsp")
        self.responder = self.new_policy()
        self.target = copy.deepcopy(self.responder).requires_grad_(False).eval()
        sample = BatchEnv(1, self.config.games[0])
        sample.deal()
        encoded = self.policy.encode(sample.view())
        like = (torch.zeros(1, dtype=torch.int64), torch.from_numpy(encoded.mask), *encoded.inputs)
        self.reservoir = Reservoir(self.options.reservoir, like)

    def collect(self, tables: TrainingTables) -> Experience | None:
        """Choose, for each seat, whether it plays this hand by the best response or by the average strategy."""
        self.responding = torch.rand(len(tables), tables.rules.seats).numpy() < self.options.anticipation
        return play_hands(tables, self.policy, self.decide)

    def decide(self, turn: LearnerTurn) -> Tensor:
        """Act epsilon-greedily by the Q-network in the responding seats, and sample from the policy in the others."""
        responding, logits = self.responding[turn.table, turn.seat], torch.empty_like(turn.mask, dtype=torch.float32)
        if len(rows := moved(np.flatnonzero(~responding), self.device)):
            logits[rows] = self.infer(self.policy, [part[rows] for part in turn.inputs])
        if len(rows := moved(np.flatnonzero(responding), self.device)):
            mask, epsilon = turn.mask[rows], self.options.epsilon
            values = masked(self.infer(self.responder, [part[rows] for part in turn.inputs]), mask)
            greedy = nn.functional.one_hot(values.argmax(dim=1), mask.shape[1])
            logits[rows] = ((1 - epsilon) * greedy + epsilon / mask.sum(dim=1, keepdim=True)).log()
        turn.outputs = masked(logits, turn.mask)
        return draw(logits, turn.mask)

    def learn(self, experience: Experience) -> None:
        """Train the Q-network on this iteration, and the policy on the reservoir of best-response actions."""
        responses = moved(np.flatnonzero(self.responding[experience.table, experience.seat]), self.device)
        self.reservoir.offer([part[responses] for part in (experience.action, experience.mask, *experience.inputs)])
        # The Q-learning target is the best value at the same seat's next decision, or else the hand's outcome.
        best = masked(self.infer(self.target, experience.inputs), experience.mask).amax(dim=1)
        following = experience.next_rows()
        targets = torch.where(following >= 0, best[following], experience.returns()[:, 0])
        for rows in self.minibatches(experience if self.reservoir.offered else 0):
            action, mask, *inputs = self.reservoir.sample(len(rows))
            values, auxiliary_loss = self.policy_outputs(experience, rows, self.responder)
            with self.precision():
                logits, _ = self.policy(*inputs)
            q_loss = (taken(values, experience.action[rows]) - targets[rows]).square().mean()
            imitation_loss = nn.functional.cross_entropy(masked(logits, mask), action)
            self.optimizer.descend(q_loss + imitation_loss + auxiliary_loss)
            self.log(q_loss=q_loss, imitation_loss=imitation_loss)
        for target, latest in zip(self.target.parameters(), self.responder.parameters(), strict=True):
            target.lerp_(latest.detach(), _TARGET_STEP)
