"""Numba's disk cache of machine code, extended to cope with concurrent processes and with unwritable or full disks.

Numba's own ``cache=True`` has no locking, and raises an error if it finds no folder to write to or a truncated file.
There is no public way to change that, so `keep_on_disk` replaces two members of a compiled function: ``_cache`` and
``compile``. Check this module when upgrading Numba.

In Numba's terms, a *dispatcher* is the object that ``numba.njit`` returns, a *signature* is the types of a call's
arguments, and an *overload* is the machine code for one signature. On meeting a new signature, the dispatcher's
``compile`` calls its cache's ``load_overload``. If that returns None, it compiles and calls ``save_overload``.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache, NullCache
from numba.core.compiler_lock import global_compiler_lock

_LONGEST_WAIT = 120  # seconds to wait while another process compiles a kernel, before compiling it here too
_announced = False


def _announce_compiling(advice: str) -> None:
    """Tell the user, once in each process, that the pause is due to compiling. ``advice`` ends the message."""
    global _announced
    if not _announced and sys.stderr is not None:
        _announced = True
        print(f"euchre-env: compiling to machine code, which takes some seconds. {advice}", file=sys.stderr, flush=True)


class _SharedCache(FunctionCache):  # type: ignore[misc]
    """A cache with a lock file, so that one process compiles a kernel while the others wait and then load its code.

    This saves work, and also prevents corruption: without the lock, two processes that save different signatures at
    the same time can leave one signature's code stored under the other. The lock is put on the stack ``held_lock``,
    which `keep_on_disk` closes once the code is saved.
    """

    def __init__(self, function: Callable[..., Any], held_lock: ExitStack) -> None:
        super().__init__(function)
        self._held_lock, self._lock_file = held_lock, Path(self.cache_path, f"{function.__name__}.lock")

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the cached code, or None if this process must compile it. A cache miss takes the lock."""
        if (found := self._load(signature, context)) is not None:
            return found
        from filelock import FileLock  # imported here because that is slow, and a cache hit does not need it

        _announce_compiling("Later runs reuse it.")
        with suppress(OSError):  # go on without the lock if it cannot be made, or on a timeout (also an OSError)
            self._held_lock.enter_context(FileLock(self._lock_file, timeout=_LONGEST_WAIT))
        return self._load(signature, context)  # another process may have saved the code while this one waited

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Save newly compiled code, if the disk allows."""
        with suppress(OSError):  # a full disk need not stop the program
            super().save_overload(signature, compiled)

    def _load(self, signature: Any, context: Any) -> Any:
        """Return the cached code, or None if it is missing or unreadable."""
        try:
            return super().load_overload(signature, context)
        except (OSError, EOFError, UnpicklingError):  # such as a truncated file
            with suppress(OSError):
                self.flush()  # empties this kernel's cache index, so that it can be saved afresh
            return None


class _NoCache(NullCache):  # type: ignore[misc]
    """The stand-in for a cache when no folder can be written. Every run then compiles."""

    def load_overload(self, signature: Any, context: Any) -> None:
        """Find nothing, and tell the user how to get a cache."""
        _announce_compiling("To keep it for later runs, set NUMBA_CACHE_DIR to a folder that you can write.")


@contextmanager
def jit_enabled() -> Iterator[None]:
    """Ignore the NUMBA_DISABLE_JIT setting inside this block.

    Users set it to debug their own Numba functions as plain Python. The engine must be compiled all the same, because
    the functions of `intrinsics` exist only as machine code. The setting is global, so this holds Numba's compiler
    lock while it is changed.
    """
    with global_compiler_lock:
        disabled, config.DISABLE_JIT = config.DISABLE_JIT, 0
        try:
            yield
        finally:
            config.DISABLE_JIT = disabled


def keep_on_disk(dispatcher: Any) -> None:
    """Give a dispatcher a disk cache, as ``cache=True`` would, but with locking and a tolerance of disk errors."""
    held_lock, compile_signature = ExitStack(), dispatcher.compile
    try:
        dispatcher._cache = _SharedCache(dispatcher.py_func, held_lock)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        dispatcher._cache = _NoCache()

    def compile_and_unlock(signature: Any) -> Any:
        # The compiler rereads Numba's environment variables if they have changed. Reread them first, or a newly set
        # NUMBA_DISABLE_JIT would take effect inside `jit_enabled`.
        config.reload_config()
        with jit_enabled(), held_lock:  # leaving this block releases the lock, if `load_overload` took it
            return compile_signature(signature)

    dispatcher.compile = compile_and_unlock
