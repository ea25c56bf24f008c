"""Logging to TensorBoard."""

import json
import os
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from euchre_env.agents.intervals import Estimate


class Board:
    """An event file in ``logdir``. With no folder, it writes nothing and imports nothing."""

    def __init__(self, logdir: str | os.PathLike[str] | None, resume_at: int | None = None) -> None:
        self._writer = None
        if logdir is not None:
            from torch.utils.tensorboard import SummaryWriter

            Path(logdir).mkdir(parents=True, exist_ok=True)
            # TensorBoard hides whatever an interrupted run logged from `purge_step` on.
            self._writer = SummaryWriter(str(Path(logdir).resolve()), purge_step=resume_at, flush_secs=10)

    def scalars(self, values: Mapping[str, float], step: int = 0, group: str = "") -> None:
        if self._writer:
            for tag, value in values.items():
                self._writer.add_scalar(f"{group}/{tag}" if group else tag, value, step)

    def estimate(self, tag: str, estimate: Estimate, step: int = 0) -> None:
        self.scalars({tag: estimate.mean, f"{tag}_low": estimate.low, f"{tag}_high": estimate.high}, step)

    def record(self, tag: str, make: Callable[[], object], step: int = 0) -> None:
        """Log a JSON value. The text tab renders Markdown, so it is indented as code to keep names as text."""
        if self._writer:
            self._writer.add_text(tag, textwrap.indent(json.dumps(make(), indent=2), "    "), step)

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._writer:
            self._writer.close()
