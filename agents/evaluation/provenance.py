"""The fields that every result records so that it can be repeated: its format, rules, seed and library versions."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from euchre_env.layout import OBSERVATION_VERSION
from euchre_env.rules.definition import Rules

RESULT_FORMAT = 1


def provenance(
    rules: Rules | Sequence[str] | None = None, seed: int | None = None, *, format: int = RESULT_FORMAT
) -> dict[str, Any]:
    """Return the `format`, `rules`, `seed` and `versions` fields of a result.

    Parameters
    ----------
    rules
        The game that was played, or the list of games that a run trained on. None omits the field.
    seed
        The seed of the deals. None omits the field.
    format
        The version of the result's own layout.
    """
    fields: dict[str, Any] = {"format": format}
    if rules is not None:
        fields["rules"] = str(rules) if isinstance(rules, Rules) else list(rules)
    if seed is not None:
        fields["seed"] = seed
    versions = {name: version(name) for name in ("euchre-env", "numpy", "numba", "torch")}
    fields["versions"] = versions | {"python": platform.python_version(), "observation": str(OBSERVATION_VERSION)}
    return fields
