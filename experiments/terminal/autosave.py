"""Saving the record of a person's match after every hand, so that a crash loses no finished hand."""

import os
from itertools import count
from pathlib import Path

from euchre_env import records
from euchre_env.errors import EuchreError
from euchre_env.util.files import PathLike, require_free, user_path


class Saver:
    """Saves a match under a temporary name while it is played, and under its real name when it ends.

    The temporary name for ``mine.egn`` is ``mine.unfinished-1.egn``, or the first such name that is free. So after a
    crash the same command can be run again, and the interrupted match is kept.
    """

    def __init__(self, path: PathLike) -> None:
        require_free(path)
        self.path = user_path(path)
        self._unfinished: Path | None = None
        self._saved: records.Record | None = None

    def interrupted(self) -> list[Path]:
        """Return the unfinished files that earlier matches left, up to the first free number."""
        free = next(number for number in count(1) if not os.path.lexists(self._numbered(number)))
        return [self._numbered(number) for number in range(1, free)]

    def save_so_far(self, record: records.Record) -> None:
        """Write the record under the temporary name, replacing this match's previous save."""
        path = self._unfinished or self._numbered(len(self.interrupted()) + 1)
        records.write(record, path, overwrite=self._unfinished is not None)
        self._unfinished, self._saved = path, record

    def holds(self, record: records.Record) -> bool:
        """Whether this whole record is already on disk, under the temporary name."""
        return record == self._saved

    def finish(self, record: records.Record) -> None:
        """Write the record under its real name, and delete the temporary file."""
        try:
            records.write(record, self.path)
        except EuchreError as error:
            if self._unfinished is None:
                raise
            raise EuchreError(f"{error}; the hands that were saved are in {self._unfinished}") from None
        if self._unfinished:
            self._unfinished.unlink(missing_ok=True)

    def _numbered(self, number: int) -> Path:
        return self.path.with_name(f"{self.path.stem}.unfinished-{number}{self.path.suffix}")
