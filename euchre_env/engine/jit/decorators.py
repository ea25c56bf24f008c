"""The decorators that compile the engine with Numba, and a way to declare the records that it works on.

Numba translates a Python function into machine code when it is first called. There are three decorators:

* `kernel` is for a function that Python calls, usually a loop over the tables of a batch.
* `rule` is for a function that compiled code calls.
* `inlined` is a `rule` whose body is copied into its callers, for speed.

Compiled code keeps its state in *records*: the elements of a numpy structured array, whose fields it can read and
write as attributes. A class such as `Table` only declares those fields, for `record_dtype` and for the type checker.
It is never instantiated.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin

import numba
import numpy as np
from numba.extending import register_jitable

from euchre_env.engine.jit.cache import jit_enabled, keep_on_disk

Function = TypeVar("Function", bound=Callable[..., Any])

# The types of a record's fields: the Python type that the type checker sees, and the numpy type that is stored.
Flag = Annotated[bool, np.bool_]
Small = Annotated[int, np.int8]
Short = Annotated[int, np.int16]
Word = Annotated[int, np.int64]

# `_nrt=False` turns off Numba's runtime, so compiled code cannot allocate arrays or lists, and in return spends no time
# on reference counting. numpy's error model leaves out the test for division by zero. The decorators also pass
# `no_cfunc_wrapper`, which saves compiling an entry point for callers in C.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def rule(function: Function) -> Function:
    """Let compiled code call a function. A call from Python still runs it as plain, uncompiled Python."""
    return cast(Function, register_jitable(**_OPTIONS, no_cfunc_wrapper=True)(function))


def inlined(function: Function) -> Function:
    """Make a `rule` whose body is copied into each caller, which saves the cost of a call but compiles more slowly."""
    return cast(Function, register_jitable(**_OPTIONS, no_cfunc_wrapper=True, forceinline=True)(function))


def kernel(function: Function) -> Function:
    """Compile a function for Python to call. It releases the GIL, and its machine code is cached on disk."""
    # Numba recompiles only when the kernel's own file changes, so an edit to a function that it calls from another
    # file would be ignored. Cache files are named after `__qualname__`, so adding a hash of all that source to the name
    # makes any such edit miss the cache.
    function.__qualname__ += "_" + source_digest(function.__module__)
    with jit_enabled():
        dispatcher = numba.njit(**_OPTIONS, nogil=True, no_cfunc_wrapper=True)(function)
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)


@cache
def source_digest(module: str) -> str:
    """Return a hash of a module's source and, recursively, of the modules of ours that it imports from.

    Only unindented imports of the form ``from euchre_env.x import name`` are followed.
    """
    source = Path(cast(str, sys.modules[module].__file__)).read_bytes()
    imports = re.findall(rb"^from (euchre_env[\w.]+) import", source, re.MULTILINE)
    below = "".join(source_digest(name.decode()) for name in imports)
    return hashlib.sha256(source + below.encode()).hexdigest()[:12]


def record_dtype(record: type) -> np.dtype[np.void]:
    """Return the numpy structured dtype that a class declares, with its fields in the same order.

    Each annotation is either ``Annotated[python_type, numpy_type, *shape]``, or another such class for a nested
    record.
    """
    fields: list[Any] = []
    for name, annotation in record.__annotations__.items():
        origin: object = get_origin(annotation)
        if origin is Annotated:
            _, scalar, *shape = get_args(annotation)
            fields.append((name, scalar, tuple(shape)))
        else:
            fields.append((name, record_dtype(annotation)))
    return np.dtype(fields, align=True)
