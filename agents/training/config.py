"""`TrainConfig`: every key of a training config, including each algorithm's options."""

import inspect
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from euchre_env.agents.training.algorithm import Algorithm
from euchre_env.agents.training.algorithms.dmc import Dmc, DmcOptions
from euchre_env.agents.training.algorithms.nfsp import Nfsp, NfspOptions
from euchre_env.agents.training.algorithms.ppo import Ppo, PpoOptions
from euchre_env.agents.training.algorithms.vine import Vine, VineOptions
from euchre_env.agents.training.common_keys import CommonConfig
from euchre_env.agents.user_code.trust import names_code
from euchre_env.errors import EuchreError, unknown
from euchre_env.util.options import Settings, parse_options

CONFIG_FORMAT = 2
DEFAULT_MINUTES = 5.0
BUDGETS = ("minutes", "decisions")
ALGORITHMS: dict[str, type[Algorithm]] = {"vine": Vine, "ppo": Ppo, "dmc": Dmc, "nfsp": Nfsp}
OWN_ALGORITHM = "an algorithm of your own"
# The groups of keys that each algorithm reads, besides the groups that every algorithm reads.
GROUPS = {
    "vine": {"vine"},
    "ppo": {"ppo", "critic"},
    "dmc": {"dmc", "critic"},
    "nfsp": {"nfsp"},
    OWN_ALGORITHM: {"options", "critic"},
}
ALGORITHM_GROUPS = set().union(*GROUPS.values())


class TrainConfig(CommonConfig):
    """A complete, validated training config."""

    vine: VineOptions = VineOptions()
    ppo: PpoOptions = PpoOptions()
    dmc: DmcOptions = DmcOptions()
    nfsp: NfspOptions = NfspOptions()
    options: dict[str, Any] = Field(default_factory=dict)  # of a user's algorithm, whose own class validates them

    @field_validator("algorithm")
    @classmethod
    def _require_known_algorithm(cls, name: str) -> str:
        if name not in ALGORITHMS and not names_code(name):
            raise ValueError(f"{unknown('algorithm', name, ALGORITHMS)} (one of your own is named as file.py:Name)")
        return name

    @model_validator(mode="after")
    def _check_opponents(self) -> Self:
        if self.frozen.opponents and self.ppo.pool_share:
            raise ValueError("frozen.opponents and ppo.pool_share both choose the opponents: give only one")
        return self

    @property
    def groups(self) -> set[str]:
        """Those of `ALGORITHM_GROUPS` that this run's algorithm reads."""
        return GROUPS[self.algorithm if self.algorithm in ALGORITHMS else OWN_ALGORITHM]

    def stored(self) -> dict[str, Any]:
        """Return the keys to save in the run folder: all except those that only other algorithms read."""
        return self.model_dump(mode="json", exclude_none=True, exclude=ALGORITHM_GROUPS - self.groups)


def flattened(layer: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten nested config tables to dotted keys such as ``ppo.clip``, and replace hyphens with underscores."""
    fields: dict[str, Any] = {}
    for key, value in layer.items():
        inner = value.model_dump(exclude_unset=True) if isinstance(value, Settings) and key != "rules" else value
        if isinstance(inner, Mapping) and key != "rules":
            fields |= {f"{key}.{name}".replace("-", "_"): each for name, each in inner.items()}
        else:
            fields[key.replace("-", "_")] = value
    if isinstance(fields.get("algorithm"), str | type):
        fields |= _algorithm_keys(fields["algorithm"])
    return fields


def _algorithm_keys(algorithm: str | type) -> dict[str, Any]:
    """Convert a class, or ``file.py:Name:key=value``, to the keys ``algorithm`` and ``options.key``."""
    if isinstance(algorithm, type):
        if algorithm.__module__ == "__main__" or algorithm.__qualname__ != algorithm.__name__:
            raise EuchreError(
                f"a run finds its algorithm again by its file: put {algorithm.__name__} at the top level of a file "
                f"of its own, and name it as file.py:{algorithm.__name__}"
            )
        return {"algorithm": f"{inspect.getfile(algorithm)}:{algorithm.__name__}"}
    file, suffix, rest = algorithm.partition(".py:")
    name, _, options = rest.partition(":")
    given = parse_options(options.split(","))
    own = {f"options.{key}": "none" if value is None else value for key, value in given.items()}
    return {"algorithm": file + suffix + name} | own
