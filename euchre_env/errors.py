"""The exceptions that a user's input can cause, and helpers that check input and describe what went wrong."""

import sys
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import PurePath

import numpy as np


class EuchreError(ValueError):
    """A mistake in the user's input, such as an unknown option or a malformed file.

    It is a `ValueError`. The command line prints its message and exits with status 2.

    Notes
    -----
    If the cause is an exception in the user's own code, raise this ``from`` that exception, and the command line
    prints its traceback too. When handling any other exception, raise this ``from None``.
    """


class IllegalActionError(EuchreError):
    """An action that the rules do not allow. The step that raises it leaves every table unchanged."""


def user_traceback(error: BaseException) -> str:
    """Return the traceback of the exception in the user's code that caused an `EuchreError`, or "" if none did."""
    if not isinstance(error, EuchreError) or (cause := error.__cause__) is None:
        return ""
    below_our_call = cause.__traceback__ and cause.__traceback__.tb_next
    text = "".join(traceback.format_exception(type(cause), cause, below_our_call))
    # Change the heading, since an ordinary traceback would look like a crash in this package.
    return text.replace("Traceback (most", "Your code's traceback (most")


def user_line(error: BaseException) -> str | None:
    """Return the last place in a traceback that is in the user's own code, such as ``bot.py, line 3``, or None.

    This package, installed libraries, the standard library and Cython files do not count as the user's code.
    """
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package, file = frame.f_globals.get("__name__", "").partition(".")[0], PurePath(frame.f_code.co_filename)
        installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
        if not installed and package not in {"euchre_env", *sys.stdlib_module_names} and file.suffix != ".pyx":
            return f"{file.name}, line {line}"
    return None


def unknown(kind: str, name: object, known: Iterable[str]) -> EuchreError:
    """Return the error for a ``name`` that is not in ``known``. It suggests the nearest name, or else lists them."""
    choices = list(known)
    nearest = get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"the choices are: {', '.join(choices) or 'none'}"
    return EuchreError(f"unknown {kind} {name!r}; {hint}")


def require_switches(**switches: object) -> None:
    """Raise `EuchreError` unless every keyword argument is a boolean."""
    for name, switch in switches.items():
        if not isinstance(switch, bool | np.bool_):
            raise EuchreError(f"{name} must be True or False, not {switch!r}")


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Return ``value`` as an int. Raise `EuchreError` unless it is an integer from ``low`` to ``high`` inclusive."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise EuchreError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def real_number(name: str, value: object, low: float, high: float) -> float:
    """Return ``value`` as a float. Raise `EuchreError` unless it is a number from ``low`` to ``high`` inclusive."""
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise EuchreError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)
