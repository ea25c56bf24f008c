"""Importing this module makes it safe to fork a process after PyTorch has run on several threads.

PyTorch's threads belong to GNU OpenMP. A forked child does not inherit them, but OpenMP behaves as if it had, so the
child would hang the first time that it ran a network. Stopping the threads just before each fork prevents that.
"""

import os
import sys

_OMP_PAUSE_SOFT = 1  # OpenMP's `omp_pause_soft`: release the threads, but keep the settings


def _stop_openmp_threads() -> None:
    """Stop OpenMP's worker threads, if PyTorch is loaded. OpenMP starts them again when it next needs them."""
    if torch := sys.modules.get("torch._C"):
        import ctypes

        # Looking the function up through PyTorch's extension module finds the copy of OpenMP that PyTorch uses.
        if pause := getattr(ctypes.CDLL(torch.__file__), "omp_pause_resource_all", None):
            pause(_OMP_PAUSE_SOFT)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_stop_openmp_threads)
