"""Sampling actions from a policy's outputs, and reading off their probabilities."""

import torch
from torch import Tensor

from euchre_env.agents.nn.mlp import moved

ILLEGAL = -1e9  # the output for an illegal action; minus infinity would make the entropy's gradient NaN


def masked(outputs: Tensor, mask: Tensor) -> Tensor:
    """Return the outputs with `ILLEGAL` for each action that the mask forbids."""
    return outputs.masked_fill(~mask, ILLEGAL)


def log_probabilities(logits: Tensor, mask: Tensor) -> Tensor:
    """Return the log-softmax over the legal actions."""
    return masked(logits, mask).log_softmax(dim=1)


def draw(logits: Tensor, mask: Tensor) -> Tensor:
    """Sample a legal action for each row from the softmax of its logits."""
    cumulative = masked(logits, mask).softmax(dim=1).cumsum(dim=1)
    # Thresholds lie in (0, total], so an action of probability zero is never drawn.
    thresholds = moved(1 - torch.rand(len(mask), 1), mask.device) * cumulative[:, -1:]
    return (cumulative < thresholds).sum(dim=1)


def explore(chosen: Tensor, mask: Tensor, epsilon: float) -> Tensor:
    """Replace each chosen action, with probability ``epsilon``, by a uniformly random legal one."""
    at_random = moved(torch.rand(len(mask)), mask.device) < epsilon
    return torch.where(at_random, draw(torch.zeros_like(mask, dtype=torch.float32), mask), chosen)


def taken(by_action: Tensor, action: Tensor) -> Tensor:
    """Return each row's entry for the action that was taken."""
    return by_action.gather(1, action[:, None])[:, 0]
