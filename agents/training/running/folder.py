"""The run folder: a training run's config, record, checkpoint and weights, and the lock on them."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import TypeAdapter

from euchre_env.agents.migrations import upgrade_checkpoint
from euchre_env.agents.nn.tensor_files import read_tensors, write_tensors
from euchre_env.agents.nn.weights import Frozen
from euchre_env.agents.run_status import CHECKPOINT_NAME, CONFIG_NAME, RECORD_NAME, WEIGHTS_NAME, Clock, unfinished
from euchre_env.agents.training.config import TrainConfig, flattened
from euchre_env.agents.training.resolve import read_config, resolve
from euchre_env.agents.training.trainer import Trainer
from euchre_env.agents.user_code.trust import is_trusted, trust
from euchre_env.errors import EuchreError
from euchre_env.util.files import PathLike, draft_of, mark_finished, user_path, write_atomically
from euchre_env.util.folder_lock import LOCK_NAMES, locked

CHECKPOINT_FORMAT = 2


class RunFolder:
    """The paths in a run's folder, and the reading, writing and locking of its files."""

    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)
        self.config = self.path / CONFIG_NAME
        self.record = self.path / RECORD_NAME
        self.checkpoint = self.path / CHECKPOINT_NAME
        self.weights = self.path / WEIGHTS_NAME
        self._report_due = self.path / ".report.unfinished"

    @classmethod
    def fresh(cls) -> "RunFolder":
        """Create a new folder under ``runs``, named for the current time."""
        stamp = time.strftime("%Y%m%d-%H%M%S")
        for attempt in count(1):
            path = Path("runs", stamp if attempt == 1 else f"{stamp}-{attempt}")
            try:
                path.mkdir(parents=True)
                break
            except FileExistsError:
                if not path.exists():  # `runs` itself is a file
                    raise
        return cls(path)

    def require_unused(self, first_file: Path | None = None) -> None:
        """Raise unless the folder is missing or empty.

        ``first_file`` is the file whose presence means that a run has started here: by default the config.
        """
        first_file = first_file or self.config
        if first_file.exists():
            raise EuchreError(f"{self.path} already holds a run: add --resume to continue it, or name a new folder")
        leftovers = {*LOCK_NAMES, draft_of(first_file).name}  # from a run killed as it started
        if self.path.exists() and (self.path.is_file() or {file.name for file in self.path.iterdir()} - leftovers):
            raise EuchreError(f"{self.path} is not an empty folder: name a new one for the run")

    def refuse_unnamed_code(self, *asked: Mapping[str, Any]) -> None:
        """Raise if the stored config names code that the user has neither given in ``asked`` nor trusted before.

        The folder may come from anyone, so its config alone must not choose code to run.
        """
        named = {key for layer in asked for key, value in flattened(layer).items() if value is not None}
        for key, spec in _string_values(resolve(stored=[read_config(self.config)])):
            if key not in named and not is_trusted(self.path, spec):
                raise EuchreError(f"{self.config} would run code: if you trust it, give {key}={spec!r} yourself")

    def trust_code(self, config: TrainConfig, frozen: Frozen | None) -> None:
        """Allow this folder, from now on, to run the code that it is being trained with."""
        for _, spec in _string_values(config):
            trust(self.path, spec)
        for spec in frozen.part.specs() if frozen else ():
            trust(self.path, spec)

    def is_finished(self) -> bool:
        """Return whether the run has spent its budget and made its final report."""
        try:
            purposes = {result["purpose"] for result in json.loads(self.record.read_bytes())["strength"].values()}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return False
        return "tuning" not in purposes and unfinished(self.path) is None and not self._report_due.exists()

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """Mark the run as unfinished until its command has printed the report, so an interrupted one can be rerun."""
        if not self.is_finished():
            write_atomically(self._report_due, b"")
        yield
        mark_finished(self._report_due)

    def claimed(self) -> AbstractContextManager[None]:
        """Lock the folder against other runs."""
        return locked(self.path)

    def write_config(self, config: TrainConfig) -> None:
        """Write ``config.toml``."""
        write_atomically(self.config, tomli_w.dumps(config.stored()).encode())

    def write_record(self, record: dict[str, Any]) -> None:
        """Write ``run.json``."""
        write_atomically(self.record, json.dumps(record, indent=2).encode())

    def save(self, trainer: Trainer, clock: Clock) -> None:
        """Write the checkpoint."""
        write_tensors(self.checkpoint, "checkpoint", CHECKPOINT_FORMAT, {"clock": asdict(clock)}, trainer.checkpoint())

    def restore(self, trainer: Trainer) -> Clock | None:
        """Load the checkpoint into ``trainer`` and return its clock, or None if the run never saved a checkpoint."""
        if not self.checkpoint.exists():
            if self.weights.exists():
                raise EuchreError(f"{self.path} has weights but no {self.checkpoint.name}, so it cannot be resumed")
            return None
        header, tensors = read_tensors(self.checkpoint, "checkpoint", CHECKPOINT_FORMAT)
        try:
            trainer.restore(upgrade_checkpoint(header, tensors))
            return TypeAdapter(Clock).validate_python(header["clock"])
        except (AttributeError, RuntimeError, LookupError, TypeError, ValueError, EOFError) as error:
            raise EuchreError(f"{self.checkpoint} does not belong with {self.config}: {error}") from None


def _string_values(config: TrainConfig) -> Iterator[tuple[str, str]]:
    """Yield ``(key, value)`` for every string in a config, including those in lists."""
    for key, value in flattened(config.model_dump()).items():
        yield from ((key, each) for each in _strings_in(value))


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for each in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings_in(each)
