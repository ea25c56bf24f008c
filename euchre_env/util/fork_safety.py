"""Importing this lets a process fork after PyTorch has run on several threads.

GNU OpenMP's threads do not survive a fork, and the child would wait for them for ever at its first network.
"""

import os
import sys

_OMP_PAUSE_SOFT = 1


def _dismiss_openmp_threads() -> None:
    """They start again when they are next needed."""
    if torch := sys.modules.get("torch._C"):
        import ctypes

        if pause := getattr(ctypes.CDLL(torch.__file__), "omp_pause_resource_all", None):
            pause(_OMP_PAUSE_SOFT)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_dismiss_openmp_threads)
