"""The two decorators for compiled code, and records whose fields have names and types."""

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

Flag = Annotated[bool, np.bool_]
Small = Annotated[int, np.int8]
Short = Annotated[int, np.int16]
Word = Annotated[int, np.int64]

# Compiled code allocates nothing, which spares it all reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def rule(function: Function) -> Function:
    """Compile a function for use by other compiled code."""
    return cast(Function, register_jitable(**_OPTIONS, no_cfunc_wrapper=True)(function))


def inlined(function: Function) -> Function:
    """A `rule` that is hot enough to copy into each of its callers."""
    return cast(Function, register_jitable(**_OPTIONS, no_cfunc_wrapper=True, forceinline=True)(function))


def kernel(function: Function) -> Function:
    """Compile a function for Python to call. It releases the GIL and is cached on disk."""
    # Numba's cache notices a change only in the kernel's own file. It files the code under the
    # function's name, so a digest there makes it notice a change in any callee too.
    function.__qualname__ += "_" + source_digest(function.__module__)
    with jit_enabled():
        dispatcher = numba.njit(**_OPTIONS, nogil=True, no_cfunc_wrapper=True)(function)
    keep_on_disk(dispatcher)
    return cast(Function, dispatcher)


@cache
def source_digest(module: str) -> str:
    """A hash of a module's source and of every module of ours that it imports from."""
    source = Path(cast(str, sys.modules[module].__file__)).read_bytes()
    imports = re.findall(rb"^from (euchre_env[\w.]+) import", source, re.MULTILINE)
    below = "".join(source_digest(name.decode()) for name in imports)
    return hashlib.sha256(source + below.encode()).hexdigest()[:12]


def record_dtype(record: type) -> np.dtype[np.void]:
    """The numpy dtype of a class whose fields are ``Annotated[type, scalar, *shape]`` or such classes."""
    fields: list[Any] = []
    for name, annotation in record.__annotations__.items():
        origin: object = get_origin(annotation)
        if origin is Annotated:
            _, scalar, *shape = get_args(annotation)
            fields.append((name, scalar, tuple(shape)))
        else:
            fields.append((name, record_dtype(annotation)))
    return np.dtype(fields, align=True)
