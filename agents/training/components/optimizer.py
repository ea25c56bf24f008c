"""The optimizer. Its learning rate depends on the decisions so far and not on the budget, so a run can be extended."""

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import Mlp
from euchre_env.agents.training.common_keys import OptimizerConfig
from euchre_env.agents.training.distributed.processes import Processes
from euchre_env.errors import EuchreError

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # the quintic that Muon uses to push singular values towards 1
_NEWTON_SCHULZ_STEPS = 4


class Optimizer(nn.Module):
    """Muon for the hidden layers of built-in networks, and Adam for the rest.

    Its state is registered as buffers, so that a checkpoint includes it.
    """

    def __init__(self, networks: Sequence[nn.Module], config: OptimizerConfig, dtype: torch.dtype) -> None:
        super().__init__()
        self.config, self.dtype, self.processes = config, dtype, Processes()
        self.decay: float = 1.0
        self._total_loss: Tensor | float = 0.0
        perceptrons = [part for network in networks for part in network.modules() if isinstance(part, Mlp)]
        layers = [layer for mlp in perceptrons for layer in mlp.layers if config.matrix_rate]
        self._matrices = [matrix for layer in layers if (matrix := layer.get_parameter("weight")).requires_grad]
        learned = [each for network in networks for each in network.parameters() if each.requires_grad]
        self._learned = learned
        self.gradient_norm: Tensor | None = None  # at the latest step, before any clipping
        others = [each for each in learned if not any(each is matrix for matrix in self._matrices)]
        self._adam = torch.optim.Adam(others, betas=(_MOMENTUM, 0.99), fused=True)
        vars(self._adam)["averages_gradients"] = True
        for index, matrix in enumerate(self._matrices):
            self.register_buffer(f"momentum_{index}", torch.zeros_like(matrix))
        for index, parameter in enumerate(others):
            zeros = torch.zeros_like(parameter)
            self._adam.state[parameter] = {"step": zeros.new_zeros(()), "exp_avg": zeros, "exp_avg_sq": zeros.clone()}
            for name, tensor in self._adam.state[parameter].items():
                self.register_buffer(f"{name}_{index}", tensor)

    def schedule(self, decisions: int) -> float:
        """Set the learning rates for a policy that has trained on this many decisions, and return Adam's."""
        self.decay = (1 + decisions / self.config.decay_decisions) ** -0.5
        rate: float = self.config.learning_rate * self.decay
        self._adam.param_groups[0]["lr"] = rate
        return rate

    def require_finite_losses(self) -> None:
        """Raise if a loss since the last call was not finite. Looking at each one would wait for a GPU at each step."""
        total, self._total_loss = float(self._total_loss), 0.0
        if not math.isfinite(total):
            raise EuchreError(f"the loss became {total}, so training stopped; the last checkpoint is kept")

    def descend(self, loss: Tensor, max_norm: float | None = None) -> None:
        """Take one gradient step on the loss, clipping the gradient to any ``max_norm``."""
        self._total_loss = self._total_loss + loss.detach()
        loss.backward()
        is_shared = self.processes.average(each.grad for each in self._learned)
        self.gradient_norm = nn.utils.get_total_norm([each.grad for each in self._learned if each.grad is not None])
        if max_norm is not None:
            nn.utils.clip_grads_with_norm_(self._learned, max_norm, self.gradient_norm)
        self._adam.step()
        self._adam.zero_grad()
        self._muon_step(self.processes if is_shared else Processes())

    @torch.no_grad()
    def _muon_step(self, processes: Processes) -> None:
        """Update the matrices that had a part in the loss. The processes, whose gradients are equal, take some each."""
        matrices, directions = [], []
        for index, matrix in enumerate(self._matrices):
            if matrix.grad is not None:
                momentum = self.get_buffer(f"momentum_{index}").lerp_(matrix.grad, 1 - _MOMENTUM)
                matrices.append(matrix)
                directions.append(matrix.grad.lerp_(momentum, _MOMENTUM))
                matrix.grad = None
        directions = processes.map_shared(partial(_orthogonalised, dtype=self.dtype), directions, self.dtype)
        for matrix, direction in zip(matrices, directions, strict=True):
            matrix.sub_(direction, alpha=self.config.matrix_rate * self.decay)


def _orthogonalised(matrix: Tensor, dtype: torch.dtype) -> Tensor:
    """Approximate the nearest orthogonal matrix by Newton-Schulz iteration."""
    # `torch.optim.Muon` always uses a bfloat16 `addmm`, which on a CPU is a hundred times slower than this.
    linear, cubic, quintic = _NEWTON_SCHULZ
    tall = matrix.shape[0] > matrix.shape[1]
    wide: Tensor = ((matrix.T if tall else matrix) / (matrix.norm() + 1e-12)).to(dtype)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = wide @ wide.T
        wide = ((gram @ gram).mul_(quintic).add_(gram, alpha=cubic) @ wide).add_(wide, alpha=linear)
    return wide.T if tall else wide
