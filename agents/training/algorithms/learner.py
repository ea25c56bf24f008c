"""What the algorithms share: a policy, its running average, and the passes over an iteration's decisions."""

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

ILLEGAL = -1e9  # as a logit; minus infinity would turn the entropy's gradient into NaN
_ROWS = 16_384  # at a time, when no gradient is wanted


class Learner(nn.Module):
    """An algorithm. Everything that it must remember is in its `state_dict`, which is the checkpoint."""

    optimizer: Optimizer
    head_start: Tensor

    def __init__(self, config: TrainConfig, device: torch.device) -> None:
        super().__init__()
        self.config, self.device, self.clock = config, device, Clock()
        half = has_fast_bfloat16(device) if config.precision == "auto" else config.precision == "bfloat16"
        self.dtype = torch.bfloat16 if half else torch.float32
        self.code = import_named(config.network.code) if config.network.code else None
        self.register_buffer("head_start", torch.tensor(0))
        self.policy = self.new_policy()
        # The mean of the recent policies is stronger than the last one. It is what a run exports.
        self.average = copy.deepcopy(self.policy).requires_grad_(False).eval()

    @property
    def age(self) -> int:
        """The decisions behind the policy, those of the weights that it started from included. Schedules follow it."""
        return int(self.head_start) + self.clock.decisions

    @property
    def temperature(self) -> float:
        """The policy's outputs over this are the logits that it plays by."""
        return 1.0

    def new_policy(self) -> Policy:
        return Policy(self.config.games[0], self.config.architecture, self.code).to(self.device)

    def start_from(self, weights: Weights) -> None:
        name, ours, theirs = str(self.config.init), self.policy.architecture, weights.policy.architecture
        weights.require_fit(name, self.config.games[0], transfer=True)
        self.head_start.fill_(weights.decisions)  # first, since the temperature may follow the age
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
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def outputs(self, network: nn.Module, inputs: Sequence[Tensor]) -> Tensor:
        """A policy's or a critic's outputs, with no gradient."""
        with torch.no_grad(), self.precision():
            made = [network(*piece) for piece in zip(*(part.split(_ROWS) for part in inputs), strict=True)]
        return torch.cat([piece[0] if isinstance(piece, tuple) else piece for piece in made])

    def minibatches(self, size: int) -> Iterator[Tensor]:
        options = self.config.optimizer
        for _ in range(options.epochs if size else 0):
            yield from torch.randperm(size).to(self.device).tensor_split(max(round(size / options.minibatch), 1))

    def update_average(self) -> None:
        """Weigh iteration ``t`` by about ``t ** averaging``, so that the window grows with the run."""
        power = self.config.optimizer.averaging
        means, lasts = (policy.state_dict(keep_vars=True).values() for policy in (self.average, self.policy))
        for mean, last in dict(zip(means, lasts, strict=True)).items():  # tied weights are listed twice
            if mean.is_floating_point():
                mean.lerp_(last, (power + 1) / (self.clock.iteration + power + 1))
            else:
                mean.copy_(last)

    def weights(self) -> Weights:
        return Weights(self.average, tuple(dict.fromkeys(self.config.games)), self.age, self.temperature)


class TrajectoryLearner(Learner, ABC):
    """An algorithm that learns from the hands that it played, and from no other choices."""

    @abstractmethod
    def decide(self, inputs: Sequence[Tensor], mask: Tensor, tables: Array, seats: Array) -> tuple[Tensor, Tensor]:
        """Actions to explore with, and the network outputs behind them."""

    @abstractmethod
    def learn(self, experience: Experience) -> dict[str, float]:
        """Improve the policy. Returns figures to log, by tag."""

    def begin(self) -> Policy | None:
        """Prepare an iteration. May return a policy for the opponents at `ppo.pool_share` of the tables."""
        return None


class Critic(nn.Module):
    """Each side's expected outcome, the mover's first, given every hand. It is used in training only."""

    def __init__(self, config: TrainConfig) -> None:
        super().__init__()
        rules = config.games[0]
        # The mover's own cards are in the observation, unless some are still unseen.
        unseen = rules.covered or rules.joker or rules.bidding == "forced"
        self.others = slice(0 if unseen else rules.cards, rules.seats * rules.cards)
        features = features_in(rules, config.architecture.features)
        self.network = Mlp(features, config.critic.hidden, rules.sides, extra=self.others.stop - self.others.start)

    def forward(self, observation: Tensor, hidden_cards: Tensor) -> Tensor:
        values: Tensor = self.network(observation, hidden_cards[:, self.others])
        return values - values.mean(dim=1, keepdim=True)  # outcomes are centred too


def log_chances(logits: Tensor, mask: Tensor) -> Tensor:
    return logits.masked_fill(~mask, ILLEGAL).log_softmax(dim=1)


def draw(logits: Tensor, mask: Tensor) -> Tensor:
    """A legal action for each row, from the softmax of its logits."""
    cumulative = logits.masked_fill(~mask, ILLEGAL).softmax(dim=1).cumsum(dim=1)
    # Over zero and up to the total, so that an action with no chance is never reached.
    thresholds = (1 - torch.rand(len(mask), 1)).to(mask.device) * cumulative[:, -1:]
    return (cumulative < thresholds).sum(dim=1)


def explore(chosen: Tensor, mask: Tensor, epsilon: float) -> Tensor:
    """``chosen``, with a share of the actions replaced by uniformly random ones."""
    at_random = torch.rand(len(mask)).to(mask.device) < epsilon
    return torch.where(at_random, draw(torch.zeros_like(mask, dtype=torch.float32), mask), chosen)


def taken(by_action: Tensor, action: Tensor) -> Tensor:
    return by_action.gather(1, action[:, None])[:, 0]


def means(figures: list[dict[str, Tensor]], group: str) -> dict[str, float]:
    """Each minibatch's figures, averaged."""
    names = figures[0] if figures else ()
    return {f"{group}/{name}": float(np.mean([each[name].item() for each in figures])) for name in names}
