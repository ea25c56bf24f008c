"""Reading a TOML file that a user names: their own, or one that ships with the package."""

import os
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from euchre_env.errors import EuchreError, unknown
from euchre_env.util.files import PathLike, user_path

_LARGEST_FILE = 1 << 20  # bytes


def shipped(folder: str = "") -> dict[str, Path]:
    """Return the paths of the TOML files in a folder of ``configs``, by name without the suffix."""
    return {file.stem: file for file in sorted(Path(str(files("euchre_env.configs")), folder).glob("*.toml"))}


def read_toml(source: PathLike, kind: str, folder: str = "") -> dict[str, Any]:
    """Read a TOML file, given by its path or by its name in ``shipped(folder)``. Error messages call it a ``kind``."""
    path = user_path(source)
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises on a long name)
        if path.parent != Path() or path.suffix:
            raise EuchreError(f"no such {kind} file: {path}")
        if path.name not in shipped(folder):
            raise unknown(kind, path.name, shipped(folder))
        path = shipped(folder)[path.name]
    if path.stat().st_size > _LARGEST_FILE:
        raise EuchreError(f"{path} is too large for a {kind}: the limit is {_LARGEST_FILE:,} bytes")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise EuchreError(f"{path} is not UTF-8 text: save it as UTF-8, which TOML requires") from None
    except (ValueError, RecursionError) as error:
        raise EuchreError(f"{path} is not valid TOML: {error}") from None
