"""What the algorithms share: the `Learner` base classes, the critic, and functions for sampling actions."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import Mlp, has_fast_bfloat16
from euchre_env.agents.nn.policy import Policy, features_in
from euchre_env.agents.nn.weights import Weights
from euchre_env.agents.run_status import Clock
from euchre_env.agents.training.algorithms.experience import Experience
from euchre_env.agents.training.algorithms.optimizer import Optimizer
from euchre_env.agents.training.config import TrainConfig
from euchre_env.agents.user_code.agent import import_named
from euchre_env.errors import EuchreError
from euchre_env.util.types import Array

ILLEGAL = -1e9  # the logit of an illegal action; minus infinity would make the entropy's gradient NaN
_CHUNK_ROWS = 16_384  # rows per forward pass, when no gradient is needed


class Learner(nn.Module):
    """The base class of the algorithms. All its state must be in its `state_dict`, which is the checkpoint."""

    optimizer: Optimizer
    head_start: Tensor  # the decisions that the `init` weights had been trained on

    def __init__(self, config: TrainConfig, device: torch.device) -> None:
        super().__init__()
        self.config, self.device, self.clock = config, device, Clock()
        half = has_fast_bfloat16(device) if config.precision == "auto" else config.precision == "bfloat16"
        self.dtype = torch.bfloat16 if half else torch.float32
        self.code = import_named(config.network.code) if config.network.code else None
        self.register_buffer("head_start", torch.tensor(0))
        self.policy = self.new_policy()
        # A running average of the policy's weights plays better than the latest weights, so a run saves the average.
        self.average = copy.deepcopy(self.policy).requires_grad_(False).eval()

    @property
    def age(self) -> int:
        """The decisions that the policy has trained on, including those of ``init``. The schedules depend on it."""
        return int(self.head_start) + self.clock.decisions

    @property
    def temperature(self) -> float:
        """The number by which the policy's outputs are divided to give logits."""
        return 1.0

    def new_policy(self) -> Policy:
        """Return a newly initialised policy on the learner's device."""
        return Policy(self.config.games[0], self.config.architecture, self.code).to(self.device)

    def start_from(self, weights: Weights) -> None:
        """Initialise the policy and its average from trained weights. Raise if the architectures do not fit."""
        name, ours, theirs = str(self.config.init), self.policy.architecture, weights.policy.architecture
        weights.require_fit(name, self.config.games[0], transfer=True)
        self.head_start.fill_(weights.decisions)  # first, since `temperature` may depend on `age`
        if isinstance(self.policy.network, Mlp) and isinstance(weights.policy.network, Mlp):
            added = set(ours.features) - set(theirs.features)
            if ours.hidden != theirs.hidden or not set(theirs.features) <= set(ours.features) or "ranked" in added:
                needs = f"network.hidden={list(theirs.hidden)} and network.features with {list(theirs.features)}"
                if "ranked" in added:
                    needs += ", and not ranked"
                raise EuchreError(f"to start from {name}, a run needs {needs}")
            self.policy.network.start_from(weights.policy.network, self.temperature / weights.temperature)
        else:
            self.policy.load_state_dict(weights.policy.state_dict())
        self.average.load_state_dict(self.policy.state_dict())

    def precision(self) -> torch.autocast:
        """Return a context in which networks run at the configured precision."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def outputs(self, network: nn.Module, inputs: Sequence[Tensor]) -> Tensor:
        """Return a policy's or a critic's outputs, without gradients."""
        with torch.no_grad(), self.precision():
            made = [network(*piece) for piece in zip(*(part.split(_CHUNK_ROWS) for part in inputs), strict=True)]
        return torch.cat([piece[0] if isinstance(piece, tuple) else piece for piece in made])

    def minibatches(self, size: int) -> Iterator[Tensor]:
        """Yield the row indices of shuffled minibatches over ``size`` rows, for each epoch."""
        options = self.config.optimizer
        for _ in range(options.epochs if size else 0):
            yield from torch.randperm(size).to(self.device).tensor_split(max(round(size / options.minibatch), 1))

    def update_average(self) -> None:
        """Update the averaged policy. Iteration ``t`` has a weight of about ``t ** averaging``, so the window grows."""
        power = self.config.optimizer.averaging
        means, lasts = (policy.state_dict(keep_vars=True).values() for policy in (self.average, self.policy))
        for mean, last in dict(zip(means, lasts, strict=True)).items():  # tied weights are listed twice
            if mean.is_floating_point():
                mean.lerp_(last, (power + 1) / (self.clock.iteration + power + 1))
            else:
                mean.copy_(last)

    def weights(self) -> Weights:
        """Return the averaged policy, with what a weights file records about it."""
        return Weights(self.average, tuple(dict.fromkeys(self.config.games)), self.age, self.temperature)


class TrajectoryLearner(Learner, ABC):
    """An algorithm that learns only from the actions that it played, with no rollouts of the alternatives."""

    @abstractmethod
    def decide(self, inputs: Sequence[Tensor], mask: Tensor, tables: Array, seats: Array) -> tuple[Tensor, Tensor]:
        """Return the actions to play during training, as indices of outputs, and the outputs of the acting network."""

    @abstractmethod
    def learn(self, experience: Experience) -> dict[str, float]:
        """Update the policy, and return metrics to log, by tag."""

    def begin(self) -> Policy | None:
        """Prepare an iteration. May return a policy for the opponents at `ppo.pool_share` of the tables."""
        return None


class Critic(nn.Module):
    """A value network that sees every hand. It is used only in training."""

    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        rules = config.games[0]
        # Skip the mover's hand, which is in the observation, unless these rules can hide some of it from the mover.
        unseen = rules.covered or rules.joker or rules.bidding == "forced"
        self.others = slice(0 if unseen else rules.cards, rules.seats * rules.cards)
        features = features_in(rules, config.architecture.features)
        self.network = Mlp(features, config.critic.hidden, rules.sides, extra=self.others.stop - self.others.start)

    def forward(self, observation: Tensor, hidden_cards: Tensor) -> Tensor:
        """Return each side's expected outcome, the mover's first."""
        values: Tensor = self.network(observation, hidden_cards[:, self.others])
        return values - values.mean(dim=1, keepdim=True)  # zero-sum, like the outcomes that it is trained on


def log_probabilities(logits: Tensor, mask: Tensor) -> Tensor:
    """Return the log-softmax over the legal actions."""
    return logits.masked_fill(~mask, ILLEGAL).log_softmax(dim=1)


def draw(logits: Tensor, mask: Tensor) -> Tensor:
    """Sample a legal action for each row from the softmax of its logits."""
    cumulative = logits.masked_fill(~mask, ILLEGAL).softmax(dim=1).cumsum(dim=1)
    # Thresholds lie in (0, total], so an action of probability zero is never drawn.
    thresholds = (1 - torch.rand(len(mask), 1)).to(mask.device) * cumulative[:, -1:]
    return (cumulative < thresholds).sum(dim=1)


def explore(chosen: Tensor, mask: Tensor, epsilon: float) -> Tensor:
    """Replace each chosen action, with probability ``epsilon``, by a uniformly random legal one."""
    at_random = torch.rand(len(mask)).to(mask.device) < epsilon
    return torch.where(at_random, draw(torch.zeros_like(mask, dtype=torch.float32), mask), chosen)


def taken(by_action: Tensor, action: Tensor) -> Tensor:
    """Return each row's entry for the action that was taken."""
    return by_action.gather(1, action[:, None])[:, 0]


def means(metrics: list[dict[str, Tensor]], group: str) -> dict[str, float]:
    """Average each metric over the minibatches, and tag it ``group/name``."""
    names = metrics[0] if metrics else ()
    return {f"{group}/{name}": float(np.mean([each[name].item() for each in metrics])) for name in names}
