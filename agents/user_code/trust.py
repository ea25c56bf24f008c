"""Which Python files a run folder is allowed to run.

A run folder may come from anyone, so nothing inside it can grant that permission. When the user trains with their own
code, a marker file in their state folder records that this code is trusted for this run folder.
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
    """Return whether a spec mentions a ``.py`` file."""
    return bool(_CODE.search(spec))


def trust(folder: Path, spec: str) -> None:
    """Record that the user named this code for this folder. If that cannot be saved, they must name it again later."""
    if names_code(spec):
        with suppress(OSError):
            (marker := _marker(folder, spec)).parent.mkdir(parents=True, exist_ok=True)
            marker.touch()


def is_trusted(folder: Path, spec: str) -> bool:
    """Return whether ``spec`` names no code, or only code that the user named for this folder."""
    try:
        return not names_code(spec) or _marker(folder, spec).is_file()
    except OSError:
        return False


def _marker(folder: Path, spec: str) -> Path:
    """Return the path of the marker file.

    Whoever replaces the folder also replaces any code inside it, so such code is identified by its content too.
    """
    folder, files = folder.resolve(), _files_in(spec)
    contents = [sha256_of(file) for file in files if file.is_relative_to(folder)]
    key = json.dumps([str(folder), spec, list(map(str, files)), contents])
    return user_state_path("euchre-env") / "trusted" / hashlib.sha256(key.encode()).hexdigest()


def _files_in(spec: str) -> list[Path]:
    """Return the existing ``.py`` files that a spec could refer to. A path may start after any of ``+=|*``."""
    starts = [0, *(found.end() for found in re.finditer(r"(^|[+=|*])\s*", spec))]
    names = {os.path.expanduser(spec[start : end.end()]) for start in starts for end in _CODE.finditer(spec)}  # noqa: PTH111
    return sorted(Path(name).resolve() for name in names if os.path.isfile(name))  # noqa: PTH113 (long names raise)
