"""The run folder: its config, its versions, its checkpoint and its weights."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w
from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from torch import nn

from euchre_env.agents.storage import read_tensors, write_tensors
from euchre_env.agents.training.config import TrainConfig, flattened, read_config, resolve
from euchre_env.agents.training.status import CONFIG_NAME, RECORD_NAME, WEIGHTS_NAME, Clock
from euchre_env.errors import EuchreError
from euchre_env.outputs import PathLike, draft_of, user_path, write_atomically, writing

CHECKPOINT_FORMAT = 1


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = user_path(path)
        self.config = self.path / CONFIG_NAME
        self.record = self.path / RECORD_NAME
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.weights = self.path / WEIGHTS_NAME
        self._lock = self.path / "run.lock"

    @classmethod
    def fresh(cls) -> "RunFolder":
        """A new folder under ``runs``, named for the time."""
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
        """``first_file`` is the one that marks the folder as started: by default the config."""
        first_file = first_file or self.config
        if first_file.exists():
            raise EuchreError(f"{self.path} already holds a run: add --resume to go on with it, or name a new folder")
        leftovers = {self._lock.name, draft_of(first_file).name}  # of a run killed as it started
        if self.path.exists() and (self.path.is_file() or {file.name for file in self.path.iterdir()} - leftovers):
            raise EuchreError(f"{self.path} is not an empty folder: name a new one for the run")

    def refuse_unnamed_code(self, *asked: Mapping[str, Any]) -> None:
        """A folder may come from anyone, so a key of its config that names a ``.py`` file must be in ``asked``."""
        named = {key for layer in asked for key, value in flattened(layer).items() if value is not None}
        for key, value in flattened(resolve(read_config(self.config)).model_dump(mode="json")).items():
            if key not in named and re.search(r"\.py\b", str(value).lower()):
                raise EuchreError(f"{self.config} would run code: if you trust it, give {key}={value!r} yourself")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder. The system releases the lock however the process ends."""
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                held = FileLock(self._lock).acquire(timeout=0)
            except Timeout:
                raise EuchreError(f"{self.path} is in use by another run") from None
        with held:
            yield

    def write_config(self, config: TrainConfig) -> None:
        write_atomically(self.config, tomli_w.dumps(config.model_dump(mode="json", exclude_none=True)).encode())

    def write_record(self, record: dict[str, Any]) -> None:
        write_atomically(self.record, json.dumps(record, indent=2).encode())

    def recorded_agent(self) -> object:
        """The spec in ``run.json``, which has the whole path that the folder had when it was last trained."""
        try:
            return json.loads(self.record.read_bytes())["agent"]
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def save(self, trainer: nn.Module, clock: Clock) -> None:
        write_tensors(self.checkpoint, "checkpoint", CHECKPOINT_FORMAT, {"clock": asdict(clock)}, trainer.state_dict())

    def restore(self, trainer: nn.Module) -> Clock | None:
        """Load the checkpoint into ``trainer``. None if the run was killed before its first."""
        if not self.checkpoint.exists():
            if self.weights.exists():
                raise EuchreError(f"{self.path} has weights but no {self.checkpoint.name}, so it cannot be resumed")
            return None
        header, tensors = read_tensors(self.checkpoint, "checkpoint", CHECKPOINT_FORMAT)
        try:
            trainer.load_state_dict(tensors)
            return TypeAdapter(Clock).validate_python(header["clock"])
        except (RuntimeError, KeyError, TypeError, ValueError) as error:
            raise EuchreError(f"{self.checkpoint} does not belong with {self.config}: {error}") from None
