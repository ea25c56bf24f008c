"""The file in which an equilibrium's folder keeps its strategy, and all that the solver needs to go on.

It is a numpy archive. ``header`` is JSON text. ``average-N-R`` and ``regrets-N-R`` have a float32 for each sequence of
role R in subgame N. The tree itself is not stored, since building it takes less time than reading it would.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from euchre_env.agents.game_tree.records import ROLES, Subgame
from euchre_env.agents.run_status import STRATEGY_NAME
from euchre_env.errors import EuchreError
from euchre_env.util.files import new_file
from euchre_env.util.types import Array

STRATEGY_FORMAT = 1

ByRole = tuple[Array, Array]


class StrategyHeader(BaseModel):
    """What a stored strategy is for, how far the solver has got, and when it is to stop."""

    format: int = STRATEGY_FORMAT
    rules: str
    trees: list[str]  # each subgame's `Subgame.fingerprint`
    iterations: NonNegativeInt
    exploitability: float
    target: float
    most_iterations: int


class StoredStrategy(NamedTuple):
    """A strategy file's header, and those of its arrays that were asked for, by kind, subgame and role."""

    path: Path
    header: StrategyHeader
    arrays: dict[str, list[ByRole]]

    def require_fit(self, number: int, subgame: Subgame) -> None:
        """Raise unless the arrays were made for this tree. Compiled code reads them with no check on its indices."""
        sizes = {tuple(map(len, arrays[number])) for arrays in self.arrays.values() if number < len(arrays)}
        if sizes != {subgame.sequences} or self.header.trees[number] != subgame.fingerprint():
            raise EuchreError(f"{self.path} does not fit the tree of {self.header.rules}: solve the game again")


def write_strategy(folder: Path, header: StrategyHeader, arrays: Mapping[str, Sequence[ByRole]]) -> None:
    """Write the folder's strategy file, replacing any earlier one in a single step."""
    named: dict[str, Any] = {
        f"{kind}-{number}-{role}": arrays[kind][number][role]
        for kind, number, role in product(arrays, range(len(header.trees)), ROLES)
    }
    with new_file(folder / STRATEGY_NAME, overwrite=True) as file:
        np.savez(file, header=header.model_dump_json(), **named)


def read_strategy(folder: Path, *kinds: str) -> StoredStrategy:
    """Read the header of the folder's strategy file, and its arrays of these kinds."""
    path = folder / STRATEGY_NAME
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            fields = json.loads(str(archive["header"]))
            if fields["format"] > STRATEGY_FORMAT:
                raise EuchreError(f"{path} has strategy format {fields['format']}: it needs a newer euchre-env")
            header = StrategyHeader.model_validate(fields)
            numbers = range(len(header.trees))
            arrays = {
                kind: [(_weights(archive[f"{kind}-{n}-0"]), _weights(archive[f"{kind}-{n}-1"])) for n in numbers]
                for kind in kinds
            }
    except EuchreError:
        raise
    except (OSError, EOFError, BadZipFile, LookupError, TypeError, ValueError, RuntimeError) as error:
        raise EuchreError(f"{path} is not a whole strategy file: {error}") from None
    return StoredStrategy(path, header, arrays)


def _weights(array: Array) -> Array:
    if np.ndim(array) != 1 or array.dtype != np.float32 or not 0 <= array.min() <= array.max() < np.inf:
        raise ValueError("its weights must be float32 numbers, finite and not negative")
    return array
