"""The versions that a result or a run records."""

import platform
from importlib.metadata import version

from euchre_env.layout import OBSERVATION_VERSION


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("euchre-env", "numpy", "numba", "torch")}
    return {**packages, "python": platform.python_version(), "observation": str(OBSERVATION_VERSION)}
