"""What we write for users: files that are whole or absent, and their own text kept harmless."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from euchre_env.errors import EuchreError

PathLike = str | os.PathLike[str]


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
    """A file to write, which takes its name only once it is whole. Until then an older one is unharmed."""
    require_free(path, overwrite)
    draft = draft_of(user_path(path))
    with writing(path):
        draft.unlink(missing_ok=True)  # in someone else's folder it may be a link to any file
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(user_path(path))
        finally:
            draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file of our own."""
    with new_file(path, overwrite=True) as file:
        file.write(content)


def claim_folder(path: PathLike, names: Sequence[str]) -> Path:
    """Make a folder before the work is done, and refuse one where any of ``names`` would be overwritten."""
    folder = user_path(path)
    if folder.is_file():
        raise EuchreError(f"{folder} is a file: name a folder for the results")
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise EuchreError(f"{folder} already holds {taken[0]}: name a new folder for the results")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def require_free(path: PathLike, overwrite: bool = False) -> None:
    """Refuse a place where a file cannot go, or where it would replace another."""
    path = user_path(path)
    if path.exists() and not path.is_file():
        raise EuchreError(f"{path} is a folder or a device: name a file")
    if path.exists() and not overwrite:
        raise EuchreError(f"{path} already exists: choose another name")
    if not path.parent.is_dir():
        raise EuchreError(f"cannot write {path}: there is no folder {path.parent}")


def printable(text: str) -> str:
    """A user's text with its control characters spelled out, so that it cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
