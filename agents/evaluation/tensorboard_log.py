"""Logging to TensorBoard, through PyTorch's `SummaryWriter`."""

import json
import textwrap
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.util.files import PathLike, user_path, writing

if TYPE_CHECKING:
    from torch.utils.tensorboard import SummaryWriter

_EVENT_FILE = "events.out.tfevents"  # followed by the second of its creation, the host name and the process id


class Board:
    """A TensorBoard event file. Every call flushes it, and reports a failed write as an `EuchreError`.

    Parameters
    ----------
    logdir
        The folder for the file. With None, nothing is written and PyTorch is not imported.
    resume_at
        TensorBoard hides whatever earlier files in the folder logged from this step on.
    """

    def __init__(self, logdir: PathLike | None, resume_at: int | None = None) -> None:
        self._writer: SummaryWriter | None = None
        if logdir is None:
            return
        from torch.utils import tensorboard

        _silence_writer_threads()
        self._folder = user_path(logdir)
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        if resume_at is not None:
            _wait_for_a_later_name(self._folder)
        with self._writing():
            self._writer = tensorboard.SummaryWriter(self._folder, purge_step=resume_at)

    def scalars(self, values: Mapping[str, float], step: int = 0, group: str = "") -> None:
        """Log each value under its tag, or under ``group/tag``."""
        if self._writer:
            with self._writing():
                for tag, value in values.items():
                    self._writer.add_scalar(f"{group}/{tag}" if group else tag, float(value), step)

    def estimate(self, tag: str, estimate: Estimate, step: int = 0) -> None:
        """Log the mean under ``tag``, and the ends of its interval under ``tag_low`` and ``tag_high``."""
        self.scalars({tag: estimate.mean, f"{tag}_low": estimate.low, f"{tag}_high": estimate.high}, step)

    def record(self, tag: str, make: Callable[[], object], step: int = 0) -> None:
        """Log the result of ``make()`` as JSON text. It is not called if there is no log."""
        if self._writer:
            text = textwrap.indent(json.dumps(make(), indent=2), "    ")  # a code block, since the tab renders Markdown
            with self._writing():
                self._writer.add_text(tag, text, step)

    def hparams(self, run: str, values: Mapping[str, object], metrics: Mapping[str, float]) -> None:
        """Add a row to the HParams tab. It is stored in the subfolder ``run``."""
        if self._writer:
            plain = {key: value if isinstance(value, int | float) else str(value) for key, value in values.items()}
            with self._writing():
                self._writer.add_hparams(plain, dict(metrics), run_name=run)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with writing(self._folder / f"{_EVENT_FILE}.*"):
            yield
            if self._writer:
                self._writer.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if self._writer:
            # While another error propagates, a failure to close must not replace it.
            with suppress(OSError) if kind else writing(self._folder / f"{_EVENT_FILE}.*"):
                self._writer.close()


def _wait_for_a_later_name(folder: Path) -> None:
    """Wait until a new event file would sort after the others, since TensorBoard reads them in order of name."""
    while any(folder.glob(f"{_EVENT_FILE}.{int(time.time())}.*")):
        time.sleep(0.02)


@cache
def _silence_writer_threads() -> None:
    """Stop TensorBoard's background thread printing a traceback on a full disk. `Board` reports the same error."""
    previous = threading.excepthook

    def hook(failure: threading.ExceptHookArgs) -> None:
        if not (isinstance(failure.exc_value, OSError) and type(failure.thread).__module__.startswith("tensorboard.")):
            previous(failure)

    threading.excepthook = hook
