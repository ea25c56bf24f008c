"""Numba's cache of machine code, made fit for processes that start together and for disks that cannot be written."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache, NullCache
from numba.core.compiler_lock import global_compiler_lock

_LONGEST_WAIT = 120  # seconds for another process to compile a kernel
_explained = False


def _explain(kept: str) -> None:
    """Say once why nothing seems to happen."""
    global _explained
    if not _explained and sys.stderr is not None:
        _explained = True
        print(f"euchre-env: compiling to machine code, which takes some seconds. {kept}", file=sys.stderr, flush=True)


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """One process compiles a kernel while the others wait, and then load it.

    Left to race, two that save different signatures can also file one's code under the other's.
    """

    def __init__(self, function: Callable[..., Any], turn: ExitStack) -> None:
        super().__init__(function)
        self._turn, self._lock = turn, Path(self.cache_path, f"{function.__name__}.lock")

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (found := self._load(signature, context)) is not None:
            return found
        from filelock import FileLock  # slow to import

        _explain("Later runs reuse it.")
        with suppress(OSError):  # a timeout too
            self._turn.enter_context(FileLock(self._lock, timeout=_LONGEST_WAIT))
        return self._load(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk need not stop the program
            super().save_overload(signature, compiled)

    def _load(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except (OSError, EOFError, UnpicklingError):  # a file cut short
            with suppress(OSError):
                self.flush()
            return None


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _explain("To keep it for later runs, set NUMBA_CACHE_DIR to a folder that you can write.")


@contextmanager
def jit_enabled() -> Iterator[None]:
    """Set NUMBA_DISABLE_JIT aside. It is for debugging the user's functions, and the engine cannot run uncompiled."""
    with global_compiler_lock:
        disabled, config.DISABLE_JIT = config.DISABLE_JIT, 0
        try:
            yield
        finally:
            config.DISABLE_JIT = disabled


def keep_on_disk(dispatcher: Any) -> None:
    """Do for a compiled function what ``cache=True`` would."""
    turn, compile_signature = ExitStack(), dispatcher.compile
    try:
        dispatcher._cache = _SharedCache(dispatcher.py_func, turn)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        dispatcher._cache = _NoCache()

    def compile_in_turn(signature: Any) -> Any:
        config.reload_config()  # or the compiler would, and read a newly set NUMBA_DISABLE_JIT midway
        with jit_enabled(), turn:
            return compile_signature(signature)

    dispatcher.compile = compile_in_turn
