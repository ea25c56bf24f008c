"""Which code a run's folder may run.

A folder may come from anyone, so nothing inside it can vouch for it. Training notes in the user's own state folder
which code the user named for which run.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from euchre_env.util.files import sha256_of

_CODE = re.compile(r"\.py\b", re.IGNORECASE)


def names_code(spec: str) -> bool:
    return bool(_CODE.search(spec))


def trust(folder: Path, spec: str) -> None:
    """Note that the user named this code for this folder. If the note cannot be written, they must name it again."""
    if names_code(spec):
        with suppress(OSError):
            (note := _note(folder, spec)).parent.mkdir(parents=True, exist_ok=True)
            note.touch()


def is_trusted(folder: Path, spec: str) -> bool:
    """Whether ``spec`` names no code, or only what the user named for this folder."""
    try:
        return not names_code(spec) or _note(folder, spec).is_file()
    except OSError:
        return False


def _note(folder: Path, spec: str) -> Path:
    """Code inside the folder is replaced along with it, so that is known by its content and not only by its path."""
    folder, files = folder.resolve(), _files_in(spec)
    contents = [sha256_of(file) for file in files if file.is_relative_to(folder)]
    key = json.dumps([str(folder), spec, list(map(str, files)), contents])
    return user_state_path("euchre-env") / "trusted" / hashlib.sha256(key.encode()).hexdigest()


def _files_in(spec: str) -> list[Path]:
    """The ``.py`` files that a spec may mean from the working folder. A path can follow a ``+`` or an ``=``."""
    starts = [0, *(found.end() for found in re.finditer(r"(^|[+=])\s*", spec))]
    names = {os.path.expanduser(spec[start : end.end()]) for start in starts for end in _CODE.finditer(spec)}  # noqa: PTH111
    return sorted(Path(name).resolve() for name in names if os.path.isfile(name))  # noqa: PTH113 (long names raise)
