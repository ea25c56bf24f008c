"""Writing output files safely: none is left half written, and none of the user's is overwritten by accident.

A file is first written as a *draft*, ``.NAME.part``, and is renamed once it is complete. A *marker* is a file whose
presence says that a result is unfinished, so that running the same command again may replace or complete the result.
Problems are raised as `EuchreError`. `printable`, which escapes a user's text for the terminal, is here too.
"""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from euchre_env.errors import EuchreError

PathLike = str | os.PathLike[str]
Content = bytes | Iterable[bytes]

_READER_SECONDS = 30.0  # how long to wait for a reader to close a file
# Inside `one_command`, the markers to remove when it ends. Outside it, None.
_PENDING_MARKERS: ContextVar[set[Path] | None] = ContextVar("markers", default=None)


def user_path(path: PathLike) -> Path:
    """Return a user's path with ``~`` expanded, since no shell does that in a notebook or after ``--out=``."""
    if "\0" in os.fspath(path):
        raise EuchreError(f"no file can have the name {path!r}")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on an unknown user)


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn an OSError in the block, such as a full disk, into an `EuchreError` that names the file."""
    try:
        yield
    except OSError as error:
        raise EuchreError(f"could not write {path}: {error.strerror}") from None


@contextmanager
def new_file(path: PathLike, overwrite: bool = False) -> Iterator[BinaryIO]:
    """Yield a draft to write to, and rename it to ``path`` if the block succeeds.

    Until then, any existing file is untouched. Without ``overwrite``, an existing file is an error unless it holds
    exactly the new bytes. That exception lets a command that was interrupted be run again.
    """
    path = user_path(path)
    require_free(path, overwrite=True)  # an existing file can be judged only once the new bytes are known
    with _cleaning_up_draft(path):
        with _open_draft(path) as file:
            yield file
        _require_same_or_free(path, overwrite)
        _rename_draft(path)


def write_together(contents: Mapping[Path, Content | None], overwrite: bool = False) -> None:
    """Write the files of one result, in such a way that it can be run again wherever it is interrupted.

    ``contents`` maps each path to its bytes, or to None for a file that this result does not have. All the drafts are
    written before any is renamed, so a full disk leaves no files. Before the renaming, their hashes are saved in a
    marker called the *journal*. From it, a rerun can tell the files of an interrupted run, which it may replace, from
    a finished result and from the user's own files.

    The journal is named after the first path, so give the paths in the same order as to `require_all_free`.
    """
    if not (paths := [user_path(path) for path in contents]):
        return
    wanted = {path: content for path, content in zip(paths, contents.values(), strict=True) if content is not None}
    with ExitStack() as drafts:
        for path in paths:
            require_free(path, overwrite=True)
            drafts.enter_context(_cleaning_up_draft(path))
        for path, content in wanted.items():
            with _open_draft(path) as file:
                file.writelines([content] if isinstance(content, bytes) else content)
        leftovers = _leftovers(paths)
        for path in wanted:
            _require_same_or_free(path, overwrite or path in leftovers)
        for path in leftovers:
            with writing(path):
                path.unlink()
        hashes = [sha256_of(draft_of(path)) for path in wanted if not path.exists()]
        write_atomically(_journal_of(paths), "\n".join(hashes).encode())
        for path in wanted:
            _rename_draft(path)
        mark_finished(_journal_of(paths))


def mark_finished(marker: Path) -> None:
    """Remove the marker of an unfinished result: now, or inside `one_command`, when that block ends."""
    if (markers := _PENDING_MARKERS.get()) is None:
        marker.unlink(missing_ok=True)
    else:
        markers.add(marker)


def keep_result() -> None:
    """Inside `one_command`, remove the markers so far at once, so that a rerun cannot replace what has been written."""
    for marker in _PENDING_MARKERS.get() or ():
        marker.unlink(missing_ok=True)


@contextmanager
def one_command() -> Iterator[None]:
    """Delay every `mark_finished` until this block ends, and keep the markers if it fails or is interrupted.

    So a command that is killed after it has written its files, but before it has printed its result, can be run
    again.
    """
    markers: set[Path] = set()
    token = _PENDING_MARKERS.set(markers)
    try:
        yield
    except (Exception, KeyboardInterrupt):
        markers.clear()
        raise
    finally:
        _PENDING_MARKERS.reset(token)
        for marker in markers:
            mark_finished(marker)


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file in one step, replacing any that exists. Use it only for files that this package owns."""
    with new_file(path, overwrite=True) as file:
        file.write(content)


def claim_folder(path: PathLike, names: Sequence[str]) -> Path:
    """Create a folder for results and return its path. Call this before the work, so that a mistake shows early.

    Refuse a folder that already holds any of the files ``names``, unless an interrupted `write_together` left them
    there.
    """
    folder = user_path(path)
    if folder.is_file():
        raise EuchreError(f"{folder} is a file: name a folder for the results")
    leftovers = _leftovers([folder / name for name in names])
    if taken := [name for name in names if os.path.lexists(folder / name) and folder / name not in leftovers]:
        raise EuchreError(f"{folder} already holds {taken[0]}: name a new folder for the results")
    with writing(folder):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder


def require_all_free(paths: Sequence[PathLike], overwrite: bool = False) -> None:
    """Check each path by `require_free` before the work, allowing files left by an interrupted `write_together`."""
    files = [user_path(path) for path in paths]
    leftovers = _leftovers(files)
    for path in files:
        require_free(path, overwrite or path in leftovers)


def require_free(path: PathLike, overwrite: bool = False) -> None:
    """Refuse a path that is a folder or a device, whose folder is missing, or (without ``overwrite``) that exists."""
    path = user_path(path)
    if path.exists() and not path.is_file():
        raise EuchreError(f"{path} is a folder or a device: name a file")
    if path.exists() and not overwrite:
        raise EuchreError(f"{path} already exists: choose another name")
    if not path.parent.is_dir():
        raise EuchreError(f"cannot write {path}: there is no folder {path.parent}")


def draft_of(path: Path) -> Path:
    """Return the path of the hidden file in which ``path`` is written before it is renamed."""
    return path.with_name(f".{path.name}.part")


@contextmanager
def _open_draft(path: Path) -> Iterator[BinaryIO]:
    """Yield a new draft of ``path``, open for writing, and flush it to the disk at the end."""
    with writing(path):
        # Never write through an existing draft: in a folder from someone else, it could be a link to any file.
        draft_of(path).unlink(missing_ok=True)
        with draft_of(path).open("xb") as file:
            with suppress(OSError):  # a private file stays private when it is replaced
                shutil.copymode(path, draft_of(path))
            yield file
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def _cleaning_up_draft(path: Path) -> Iterator[None]:
    """Delete the draft of ``path``, if it is still there, however the block ends."""
    with writing(path):
        try:
            yield
        finally:
            draft_of(path).unlink(missing_ok=True)


def _require_same_or_free(path: Path, overwrite: bool) -> None:
    """Check ``path`` by `require_free`, but allow an existing file that is identical to the draft."""
    require_free(path, overwrite or (path.is_file() and sha256_of(path) == sha256_of(draft_of(path))))


def _rename_draft(path: Path) -> None:
    """Rename the draft to ``path``, replacing any file there.

    Windows refuses to replace a file that a reader or a virus scanner has open, so this retries for a while.
    """
    deadline = time.monotonic() + _READER_SECONDS
    with writing(path):
        while True:
            try:
                draft_of(path).replace(path)
                return
            except PermissionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)


def _journal_of(paths: Sequence[Path]) -> Path:
    return paths[0].parent / f".{paths[0].name}.unfinished"


def _leftovers(paths: Sequence[Path]) -> list[Path]:
    """Return the files that an interrupted `write_together` made, and that nobody has changed since."""
    if not paths or not _journal_of(paths).is_file():
        return []
    hashes = _journal_of(paths).read_text(encoding="ascii", errors="replace").split()
    return [path for path in paths if path.is_file() and sha256_of(path) in hashes]


def sha256_of(path: Path) -> str:
    """Return the SHA-256 hash of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def printable(text: str) -> str:
    """Return a user's text with its control characters escaped, so that a terminal cannot act on them."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
