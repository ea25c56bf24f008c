"""`Settings`, the base class for frozen and validated options, and a parser for options written as ``key=value``."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from euchre_env.errors import EuchreError, unknown


class Settings(BaseModel):
    """A frozen pydantic model that reports mistakes as `EuchreError`.

    The message for an unknown key suggests the nearest valid one, and the message for a bad value names its option.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        fields = type(self).model_fields
        for key, value in values.items():
            if key not in fields:
                raise unknown("option", key, self.option_names())
            # Pydantic would take a bool as 0 or 1.
            if isinstance(value, bool) and "bool" not in str(fields[key].annotation):
                raise EuchreError(f"{key}={value}: this option is not a switch")
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise EuchreError("; ".join(_describe(problem) for problem in error.errors())) from None

    @classmethod
    def option_names(cls) -> list[str]:
        """Return the name of every option, with those of nested `Settings` as ``group.key``."""
        names = []
        for name, field in cls.model_fields.items():
            names.append(name)
            if isinstance(field.default, Settings):
                names += [f"{name}.{inner}" for inner in field.default.option_names()]
        return names


def _describe(problem: Any) -> str:
    """Return one entry of a pydantic `ValidationError` as a short message."""
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "value_error":
        return f"{where}: {problem['ctx']['error']}" if where else str(problem["ctx"]["error"])
    return f"{where}={problem['input']!r}: {problem['msg'][0].lower()}{problem['msg'][1:]}"


def parse_options(pairs: Iterable[str]) -> dict[str, Any]:
    """Do as `split_options`, but read ``none`` as None and digits as an int. `Settings` converts the other values."""
    return {
        key: None if value.lower() == "none" else int(value) if _is_digits(value) else value
        for key, value in split_options(pairs).items()
    }


def split_options(pairs: Iterable[str]) -> dict[str, str]:
    """Return ``key=value`` strings as a dict, skipping blank ones and refusing a malformed or repeated one.

    Hyphens in a key become underscores.
    """
    options: dict[str, str] = {}
    for pair in filter(str.strip, pairs):
        key, equals, value = (part.strip() for part in pair.partition("="))
        key = key.replace("-", "_")
        if not (key and equals and value):
            raise EuchreError(f"expected key=value, not {pair.strip()!r}")
        if key in options:
            raise EuchreError(f"option {key!r} is given twice")
        options[key] = value
    return options


def _is_digits(text: str) -> bool:
    """Return whether ``text`` is an unsigned integer of at most 20 digits, which is enough for any 64-bit seed."""
    return text.isdecimal() and len(text) <= 20
