"""What we write for users: files that are whole or absent, and their own text kept harmless."""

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
_MARKERS: ContextVar[set[Path] | None] = ContextVar("markers", default=None)  # that the command has yet to remove


def user_path(path: PathLike) -> Path:
    """With ``~`` as the home folder, since no shell expands it in a notebook or after ``--out=``."""
    if "\0" in os.fspath(path):
        raise EuchreError(f"no file can have the name {path!r}")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on an unknown user)


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Report a full disk or the like with the file's name, which the system's own error lacks."""
    try:
        yield
    except OSError as error:
        raise EuchreError(f"could not write {path}: {error.strerror}") from None


@contextmanager
def new_file(path: PathLike, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A file to write, which takes its name only once it is whole. Until then an older one is unharmed.

    A file that already holds exactly these bytes is no clash, so a command that was cut short can be run again.
    """
    path = user_path(path)
    require_free(path, overwrite=True)
    with _draft_removed(path):
        with _open_draft(path) as file:
            yield file
        _require_same_or_free(path, overwrite)
        _publish(path)


def write_together(contents: Mapping[Path, Content | None], overwrite: bool = False) -> None:
    """Write the files of one result, so that a rerun works wherever this stops. ``None`` leaves a file out.

    All are drafted first, so a full disk leaves none. While they take their names a journal lists their hashes, by
    which a rerun tells them from a finished result and from the user's own files. Give the paths in the same order
    as to `require_all_free`, since the journal lies beside the first.
    """
    if not (paths := [user_path(path) for path in contents]):
        return
    wanted = {path: content for path, content in zip(paths, contents.values(), strict=True) if content is not None}
    with ExitStack() as drafts:
        for path in paths:
            require_free(path, overwrite=True)
            drafts.enter_context(_draft_removed(path))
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
            _publish(path)
        mark_finished(_journal_of(paths))


def mark_finished(marker: Path) -> None:
    """Remove the file that says a result is unfinished: at once, or at the end of `one_command`."""
    if (markers := _MARKERS.get()) is None:
        marker.unlink(missing_ok=True)
    else:
        markers.add(marker)


@contextmanager
def one_command() -> Iterator[None]:
    """Results written inside stay unfinished until it ends, so a command killed while it prints can be run again."""
    markers: set[Path] = set()
    token = _MARKERS.set(markers)
    try:
        yield
    except (Exception, KeyboardInterrupt):
        markers.clear()
        raise
    finally:
        _MARKERS.reset(token)
        for marker in markers:
            mark_finished(marker)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file of our own."""
    with new_file(path, overwrite=True) as file:
        file.write(content)


def claim_folder(path: PathLike, names: Sequence[str]) -> Path:
    """Make a folder before the work is done, and refuse one where `write_together` would overwrite any of ``names``."""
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
    """`require_free` before the work is done, for files that `write_together` will write."""
    files = [user_path(path) for path in paths]
    leftovers = _leftovers(files)
    for path in files:
        require_free(path, overwrite or path in leftovers)


def require_free(path: PathLike, overwrite: bool = False) -> None:
    """Refuse a place where a file cannot go, or where it would replace another."""
    path = user_path(path)
    if path.exists() and not path.is_file():
        raise EuchreError(f"{path} is a folder or a device: name a file")
    if path.exists() and not overwrite:
        raise EuchreError(f"{path} already exists: choose another name")
    if not path.parent.is_dir():
        raise EuchreError(f"cannot write {path}: there is no folder {path.parent}")


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


@contextmanager
def _open_draft(path: Path) -> Iterator[BinaryIO]:
    with writing(path):
        draft_of(path).unlink(missing_ok=True)  # in someone else's folder it may be a link to any file
        with draft_of(path).open("xb") as file:
            with suppress(OSError):  # a private file stays private when it is replaced
                shutil.copymode(path, draft_of(path))
            yield file
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def _draft_removed(path: Path) -> Iterator[None]:
    with writing(path):
        try:
            yield
        finally:
            draft_of(path).unlink(missing_ok=True)


def _require_same_or_free(path: Path, overwrite: bool) -> None:
    require_free(path, overwrite or (path.is_file() and sha256_of(path) == sha256_of(draft_of(path))))


def _publish(path: Path) -> None:
    """Windows refuses to replace a file that a reader or a virus scanner has open, so wait for it."""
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
    """The files that an interrupted `write_together` made, and that nobody has changed since."""
    if not paths or not _journal_of(paths).is_file():
        return []
    hashes = _journal_of(paths).read_text(encoding="ascii", errors="replace").split()
    return [path for path in paths if path.is_file() and sha256_of(path) in hashes]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def printable(text: str) -> str:
    """A user's text with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
