"""Tracking the files that a user's code loads, such as its weights and modules, so that a result can record them.

Audit events report the files that Python opens. Compiled readers such as safetensors raise no such events. So a file
also counts if a string literal in the code names it, or if the code passes its path to a function while it is being
imported or constructed.
"""

import ast
import hashlib
import os
import sys
import sysconfig
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from platformdirs import user_cache_path

from euchre_env.util.files import sha256_of

_SYSTEM_FOLDERS = ("proc", "sys", "dev", "etc")
_COMPILED = (".pyc", ".nbi", ".nbc")  # Python's and Numba's caches
_watchers: ContextVar[tuple["LoadedFiles", ...]] = ContextVar("watchers", default=())
# The files that each module read as it was imported. Python imports it only once, so later agents look them up here.
_read_on_import: dict[Path, set[Path]] = defaultdict(set)


class LoadedFiles:
    """A user's ``.py`` file and the files that it has loaded, each hashed as it was when first seen."""

    def __init__(self, source: Path) -> None:
        self.source = source.resolve()
        self._hashes: dict[Path, str] = {}
        self._read, self._written = {self.source}, set[Path]()
        _read_on_import.pop(self.source, None)

    def hashes(self) -> dict[str, str]:
        """Return each file's SHA-256 by path, the source first. Files that the code writes (logs) are left out."""
        others = sorted(self._hashes.keys() - self._written - {self.source})
        return {str(path): self._hashes[path] for path in (self.source, *others)}

    def describe(self) -> dict[str, Any]:
        """Return the hashes as ``files``, and one hash of them all as ``sha256``: the source's own if it is alone."""
        first, *others = (hashes := self.hashes()).values()
        whole = hashlib.sha256("".join([first, *others]).encode()).hexdigest() if others else first
        return {"sha256": whole, "files": hashes}

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Record the files that Python opens in this thread during the block."""
        _start_auditing()
        token = _watchers.set((*_watchers.get(), self))
        try:
            yield
        finally:
            _watchers.reset(token)
        self._hash_new_files()

    @contextmanager
    def building(self) -> Iterator[None]:
        """Do as `watching`, and also record paths that the user's code passes to functions.

        This traces every call, which is too slow to use during play.
        """
        previous = sys.gettrace()

        def note_arguments(frame: FrameType, event: Any, value: Any) -> Any:
            if frame.f_back and is_users(frame.f_back.f_code.co_filename):
                for argument in frame.f_locals.values():
                    if isinstance(argument, str) and ("." in argument or os.sep in argument):
                        self._read.update(_users_file(argument))
                    elif isinstance(argument, Path):
                        with suppress(AttributeError):  # a Path whose constructor has not finished
                            self._read.update(_users_file(os.fspath(argument)))
            return previous and previous(frame, event, value)

        with self.watching():
            sys.settrace(note_arguments)
            try:
                yield
            finally:
                if sys.gettrace() is note_arguments:  # otherwise a debugger has taken over tracing
                    sys.settrace(previous)

    def _hash_new_files(self) -> None:
        while self._read:
            if (path := self._read.pop()) not in self._hashes and path not in self._written:
                with suppress(OSError):
                    self._hashes[path] = sha256_of(path)
                    if path.suffix.lower() == ".py":
                        self._read |= _read_on_import[path] | set(_named_in(path))


@cache
def _start_auditing() -> None:
    sys.addaudithook(_note_open)


def _note_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not (watchers := _watchers.get()) or isinstance(arguments[0], int):
        return
    name, _, flags = arguments
    with suppress(OSError, ValueError):  # the caller is about to get this error from `open` itself
        if not is_users(path := os.path.realpath(os.fsdecode(name))):
            return
        writes = flags & (os.O_WRONLY | os.O_CREAT)
        for watcher in watchers:
            (watcher._written if writes else watcher._read).update([Path(path)] if writes else _users_file(path))
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if frame.f_code.co_name == "<module>" and not writes:
                _read_on_import[Path(frame.f_code.co_filename).resolve()].update(_users_file(path))


def _named_in(source: Path) -> Iterator[Path]:
    """Yield the user's modules that a source file imports, and the files that its string literals name."""
    try:
        nodes = list(ast.walk(ast.parse(source.read_bytes())))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _users_file(node.value) or _users_file(f"{source.parent}{os.sep}{node.value}")
        elif isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, source.parent)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if node.module else alias.name
                yield from _module_files(name, source.parents[max(node.level - 1, 0)])


def _module_files(dotted: str, folder: Path) -> Iterator[Path]:
    """Yield the files of a module and its parent packages, whether they are already imported or are in ``folder``."""
    parts = dotted.split(".")
    for end in range(1, len(parts) + 1):
        beside, imported = folder.joinpath(*parts[:end]), sys.modules.get(".".join(parts[:end]))
        for name in (f"{beside}.py", str(beside / "__init__.py"), getattr(imported, "__file__", None) or ""):
            yield from _users_file(name)


def _users_file(name: str) -> list[Path]:
    """Return a list with this file's resolved path if it exists and is the user's, and otherwise an empty list."""
    name = os.path.expanduser(name)  # noqa: PTH111 (pathlib raises on an unknown user or a long name)
    return [Path(name).resolve()] if os.path.isfile(name) and is_users(os.path.realpath(name)) else []  # noqa: PTH113


@cache
def is_users(name: str) -> bool:
    """Return False for files of Python, installed packages and the system, which a result's ``versions`` cover."""
    path = Path(name)
    installed = any(part in ("site-packages", "dist-packages") or part.endswith(".egg-info") for part in path.parts)
    system = name.startswith("<") or (len(path.parts) > 2 and path.parts[1] in _SYSTEM_FOLDERS)
    return not (installed or system or path.suffix in _COMPILED or any(map(path.is_relative_to, _library_folders())))


@cache
def _library_folders() -> list[Path]:
    ours = [Path(folder) for name in ("euchre_env", "euchre_env.agents") for folder in sys.modules[name].__path__]
    beside = [Path(__file__).parents[1].with_name(name) for name in ("configs", "experiments")]
    folders = [*ours, *beside, Path(sysconfig.get_path("stdlib")), user_cache_path("euchre-env")]
    return [*folders, *(folder.resolve() for folder in folders)]
