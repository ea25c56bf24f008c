"""Reading and writing game and match files."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import from_json

from euchre_env.errors import EuchreError
from euchre_env.records.egn import FILE_TYPE, Record
from euchre_env.records.emn import MATCH_FILE_TYPE, MatchRecord
from euchre_env.util.files import PathLike, new_file, printable, user_path

MAX_BYTES = 8 * 2**20  # the specification's own limit on its binary files

_BINARY_MARKS = (b"\x00", b"\x01", b"\x02")  # the first byte of a packed binary file
# A JSON list of cards, calls or numbers, which is written on one line.
_ROW_OF_WORDS = re.compile(r'\[\n(?: *"?\w+"?,?\n)+ *\]')
_LONGEST_QUOTE = 200  # the most characters of a file to quote in an error message

AnyRecord = TypeVar("AnyRecord", Record, MatchRecord)


def read(path: PathLike) -> Record | MatchRecord:
    """Read a game or a match from a file, and validate its structure. `replay` checks that the moves are legal.

    Parameters
    ----------
    path
        An EGN or EMN file. Its ``fileType``, not its suffix, says which.

    Returns
    -------
    Record or MatchRecord
        The contents, upgraded to the newest version of the format.

    Raises
    ------
    EuchreError
        If the file cannot be read, is over 8 MiB, is packed binary, or is not a valid record.
    """
    try:
        with user_path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise EuchreError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise EuchreError(f"{path} is too large: a record may have at most {MAX_BYTES // 2**20} MiB")
    if not content.strip():
        raise EuchreError(f"{path} is empty")
    if content.startswith(_BINARY_MARKS):
        raise EuchreError(
            f"{path} is packed binary (.egnb or .emnb), which is not supported: "
            "convert it with egn-convert or emn-match-convert"
        )
    try:
        text = content.decode("utf-8-sig")
        from_json(text, allow_inf_nan=False)  # stricter than `json` about nesting, NaN and broken escapes
    except UnicodeDecodeError:
        raise EuchreError(f"{path} is not UTF-8 text: save it again with that encoding") from None
    except ValueError as error:
        problem = "is nested too deeply" if "recursion" in str(error) else "is not valid JSON"
        raise EuchreError(f"{path} {problem}: {error}") from None
    with errors_in(path):
        return from_dict(json.loads(text, object_pairs_hook=_without_repeats))


@contextmanager
def errors_in(place: object) -> Iterator[None]:
    """Prefix the message of any `EuchreError` raised in the block with ``place``, unless that is None."""
    try:
        yield
    except EuchreError as error:
        raise type(error)(error if place is None else f"{place}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if entries.setdefault(key, value) != value:
            raise EuchreError(f"one object gives {key[:_LONGEST_QUOTE]!r} two different values: keep one")
    return entries


def from_dict(value: Any) -> Record | MatchRecord:
    """Validate a file's JSON value as a game or a match, according to its ``fileType``."""
    if not isinstance(value, dict):
        raise EuchreError(f"a record is a JSON object whose fileType is {FILE_TYPE!r} or {MATCH_FILE_TYPE!r}")
    return validated(MatchRecord, value) if value.get("fileType") == MATCH_FILE_TYPE else validated(Record, value)


def validated(kind: type[AnyRecord], value: dict[str, Any]) -> AnyRecord:
    """Validate ``value`` as that kind of record, or raise `EuchreError` with the path of its first error."""
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        problem = error.errors(include_url=False)[0]
    steps = (step for step in problem["loc"] if str(step).strip() and not str(step).isupper())
    where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    what = problem["msg"].removeprefix("Value error, ")
    if problem["type"] != "value_error" and isinstance(problem["input"], str | int | float):
        what += f" (it is {problem['input']!r})"
    what = what[0].lower() + what[1 : 2 * _LONGEST_QUOTE]
    raise EuchreError(printable(f"{where[:_LONGEST_QUOTE]}: {what}" if where else what))


def write(record: Record | MatchRecord, path: PathLike, overwrite: bool = False) -> None:
    """Save a game or a match, in the newest version of its format.

    Parameters
    ----------
    record
        The game or match. It is validated again, in case it has been edited.
    path
        The file to write.
    overwrite
        Whether to replace an existing file.

    Raises
    ------
    EuchreError
        If the record is invalid or over 8 MiB, or the file exists without ``overwrite`` or cannot be written.
    """
    content = encode(record)
    with new_file(path, overwrite) as file:
        file.write(content)


def encode(record: Record | MatchRecord) -> bytes:
    """Return the bytes of a record's file. The record is validated again, in case it has been edited."""
    value = from_dict(record.to_dict()).to_dict()
    try:
        text = json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise EuchreError(f"the record cannot be written as JSON: {error}") from None
    content = (_ROW_OF_WORDS.sub(lambda row: f"[{' '.join(row[0][1:-1].split())}]", text) + "\n").encode()
    if len(content) > MAX_BYTES:
        content = json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()
    if len(content) > MAX_BYTES:
        raise EuchreError(f"the record cannot be written: a file may have at most {MAX_BYTES // 2**20} MiB")
    return content
