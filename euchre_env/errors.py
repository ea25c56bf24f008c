"""The errors that a user's input can cause."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real


class EuchreError(ValueError):
    """A mistake in what the user gave us. The command line prints the message and exits with 2.

    Raise it ``from`` an exception of the user's own code, whose traceback is then printed too; otherwise ``from None``.
    """


class IllegalActionError(EuchreError):
    """An action that the rules do not allow. Nothing was changed."""


def user_traceback(error: BaseException) -> str:
    """The traceback of the exception in the user's code that caused an `EuchreError`. Empty if there was none."""
    if isinstance(error, EuchreError) and error.__cause__:
        return "".join(traceback.format_exception(error.__cause__))
    return ""


def unknown(kind: str, name: object, known: Iterable[str]) -> EuchreError:
    """The error for a name that is not one of ``known``, with the nearest one."""
    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"the choices are: {', '.join(choices) or 'none'}"
    return EuchreError(f"unknown {kind} {name!r}; {hint}")


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """``value`` as an int, refused unless it is a whole number from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise EuchreError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def real_number(name: str, value: object, low: float, high: float) -> float:
    """``value`` as a float, refused unless it is a number from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise EuchreError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)
