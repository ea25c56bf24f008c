"""Keeping two processes from working in the same folder."""

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLease, Timeout

from euchre_env.errors import EuchreError
from euchre_env.util.files import writing

LOCK_NAMES = _LOCK, _LEASE = "run.lock", "run.lease"
_LEASE_SECONDS = 10.0


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create the folder, and lock it against other runs. The lock is released even if the process is killed."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            held = _acquire(folder)
        except Timeout:
            raise EuchreError(f"{folder} is in use by another run") from None
    with held:
        yield


def _acquire(folder: Path) -> AbstractContextManager[object]:
    try:
        return FileLock(folder / _LOCK, fallback_to_soft=False).acquire(timeout=0)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
    # Some network file systems have no locks. Use a lease, which expires when its holder stops renewing it.
    return SoftFileLease(folder / _LEASE, lease_duration=_LEASE_SECONDS).acquire(timeout=1.5 * _LEASE_SECONDS)
