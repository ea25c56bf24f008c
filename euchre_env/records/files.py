"""Records to and from files."""

import json
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from euchre_env.errors import EuchreError
from euchre_env.outputs import PathLike, new_file, printable, user_path
from euchre_env.records.schema import FILE_TYPE, Record

MAX_BYTES = 8 * 2**20  # the specification's own limit on its binary files

_BINARY_MARKS = (b"\x00", b"\x01", b"\x02")
_ROW_OF_WORDS = re.compile(r'\[\n(?: *"?\w+"?,?\n)+ *\]')
_LONGEST_QUOTE = 200


def read(path: PathLike) -> Record:
    """The record in a file, checked for its form. `replay` checks the play."""
    try:
        with user_path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise EuchreError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise EuchreError(f"{path} is too large: a record may have at most {MAX_BYTES // 2**20} MiB")
    if content.startswith(_BINARY_MARKS):
        raise EuchreError(f"{path} is packed binary (.egnb), which is not supported: convert it with egn-convert")
    try:
        value = from_json(content.decode("utf-8-sig"), allow_inf_nan=False)
    except UnicodeDecodeError:
        raise EuchreError(f"{path} is not UTF-8 text: save it again with that encoding") from None
    except ValueError as error:
        problem = "is nested too deeply" if "recursion" in str(error) else "is not valid JSON"
        raise EuchreError(f"{path} {problem}: {error}") from None
    try:
        return from_dict(value)
    except EuchreError as error:
        raise EuchreError(f"{path}: {error}") from None


def from_dict(value: Any) -> Record:
    """The record in a file's JSON value."""
    if not isinstance(value, dict):
        raise EuchreError(f"a record is a JSON object whose fileType is {FILE_TYPE!r}")
    try:
        return Record.model_validate(value)
    except ValidationError as error:
        problem = error.errors(include_url=False)[0]
    steps = (step for step in problem["loc"] if str(step).strip() and not str(step).isupper())
    where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    what = problem["msg"].removeprefix("Value error, ")
    if problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
        what += f" (it is {problem['input']!r})"
    raise EuchreError(printable(f"{where[:_LONGEST_QUOTE]}: {what[0].lower()}{what[1 : 2 * _LONGEST_QUOTE]}"))


def write(record: Record, path: PathLike, overwrite: bool = False) -> None:
    """Save a record in a form that the schema admits."""
    text = json.dumps(from_dict(record.to_dict()).to_dict(), indent=2, ensure_ascii=False)
    compact = _ROW_OF_WORDS.sub(lambda row: f"[{' '.join(row[0][1:-1].split())}]", text)
    with new_file(path, overwrite) as file:
        file.write(f"{compact}\n".encode())
