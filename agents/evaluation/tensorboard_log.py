"""Logging to TensorBoard."""

import io
import json
import os
import textwrap
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, BinaryIO, Self

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.util.files import PathLike, user_path, writing


class Board:
    """An event file in ``logdir``, or in a buffer. With neither, it writes nothing and imports nothing.

    `SummaryWriter` would need PyTorch, and on a full disk its thread dies with a traceback.
    """

    def __init__(self, logdir: PathLike | io.BytesIO | None, resume_at: int | None = None) -> None:
        self._file: BinaryIO | None = None
        if logdir is None:
            return
        if isinstance(logdir, io.BytesIO):
            self._file, self._name = logdir, "the log"
        else:
            path = user_path(logdir) / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"  # read in order of name
            with writing(path.parent):
                path.parent.mkdir(parents=True, exist_ok=True)
                self._file, self._name = path.open("ab"), str(path)
        self._write(file_version="brain.Event:2")
        if resume_at is not None:  # TensorBoard hides whatever an interrupted run logged from this step on
            self._write(step=resume_at, session_log={"status": "START"})

    def scalars(self, values: Mapping[str, float], step: int = 0, group: str = "") -> None:
        listed = [{"tag": f"{group}/{tag}" if group else tag, "simple_value": float(values[tag])} for tag in values]
        self._write(step=step, summary={"value": listed})

    def estimate(self, tag: str, estimate: Estimate, step: int = 0) -> None:
        self.scalars({tag: estimate.mean, f"{tag}_low": estimate.low, f"{tag}_high": estimate.high}, step)

    def record(self, tag: str, make: Callable[[], object], step: int = 0) -> None:
        """Log a JSON value. The text tab renders Markdown, so it is indented as code to keep names as text."""
        if self._file:
            from tensorboard.plugins.text.summary_v2 import text_pb

            text = textwrap.indent(json.dumps(make(), indent=2), "    ")
            self._write(step=step, summary=text_pb(f"{tag}/text_summary", text))

    def hparams(self, values: Mapping[str, object]) -> None:
        """Make this folder a row of the HParams tab, with its scalars as the metrics."""
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb

        plain = {key: value if isinstance(value, int | float) else str(value) for key, value in values.items()}
        self._write(summary=hparams_pb(plain))

    def flush(self) -> None:
        if self._file:
            self._file.flush()

    def _write(self, **fields: Any) -> None:
        if self._file:
            from tensorboard.compat.proto.event_pb2 import Event
            from tensorboard.summary.writer.record_writer import RecordWriter

            with writing(self._name):
                RecordWriter(self._file).write(Event(wall_time=time.time(), **fields).SerializeToString())
                self.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._file:
            with suppress(OSError):  # only the rest of a write that has already been reported
                self._file.close()
