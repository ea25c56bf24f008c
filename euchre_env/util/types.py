"""Type aliases that every layer uses."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Progress = Callable[[float], None]  # called with the share of the work that is done, from 0 to 1
