"""`Hardware`: the device and the precision at which a run's networks are computed."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from euchre_env.agents.nn.mlp import has_fast_bfloat16, pick_device
from euchre_env.agents.training.common_keys import CommonConfig

_CHUNK_ROWS = 16_384  # rows per forward pass, when no gradient is needed


@dataclass(frozen=True)
class Hardware:
    """A device, and the type in which networks multiply on it."""

    device: torch.device
    dtype: torch.dtype

    @classmethod
    def of(cls, config: CommonConfig) -> "Hardware":
        """Resolve a config's ``device`` and ``precision``."""
        device = pick_device(config.device)
        half = has_fast_bfloat16(device) if config.precision == "auto" else config.precision == "bfloat16"
        return cls(device, torch.bfloat16 if half else torch.float32)

    def precision(self) -> torch.autocast:
        """Return a context in which networks run at this precision."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def infer(self, network: nn.Module, inputs: Sequence[Tensor]) -> Tensor:
        """Return a policy's or a critic's outputs, without gradients."""
        with torch.no_grad(), self.precision():
            made = [network(*piece) for piece in zip(*(part.split(_CHUNK_ROWS) for part in inputs), strict=True)]
        return torch.cat([piece[0] if isinstance(piece, tuple) else piece for piece in made])
