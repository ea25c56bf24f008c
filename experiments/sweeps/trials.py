"""A sweep's config, and its expansion into trials."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from euchre_env.agents.nn.policy import OneOrMore
from euchre_env.agents.training.config import CONFIG_FORMAT, TrainConfig, flattened
from euchre_env.agents.training.own_algorithms import import_algorithm, with_every_option
from euchre_env.agents.training.resolve import read_config, resolve
from euchre_env.errors import EuchreError
from euchre_env.util.options import Settings

MAX_TRIALS = 10_000
_LARGEST = 2**63  # bounds the ends of a range to draw from
_DRAWS = ("choice", "uniform", "log_uniform")


class SweepConfig(Settings):
    """The keys of a sweep's TOML file. docs/experiments.md explains them."""

    format: int = Field(default=CONFIG_FORMAT, ge=1, le=CONFIG_FORMAT)  # also that of the trials' configs
    seeds: Annotated[tuple[int, ...], OneOrMore, Field(min_length=1)] = (0, 1, 2)
    base: dict[str, Any] = Field(default_factory=dict)  # a training config
    grid: dict[str, Any] = Field(default_factory=dict)  # config keys, each with a list of values
    random: dict[str, Any] = Field(default_factory=dict)  # config keys, each with one of `_DRAWS`
    samples: int = Field(default=1, ge=1, le=MAX_TRIALS)  # random draws at each point of the grid
    seed: int = Field(default=0, ge=0)  # seeds those draws
    rank_by: Literal["points_per_hand", "exploitability"] = "points_per_hand"


@dataclass(frozen=True)
class SweepTrial:
    """One training run of a sweep: a setting of the swept keys, with one seed."""

    setting: int  # the setting's number
    values: dict[str, Any]  # the value of each swept key
    config: TrainConfig

    @property
    def folder(self) -> str:
        """The trial's run folder, relative to the sweep's."""
        return f"setting-{self.setting:03}/seed-{self.config.seed}"


def trials_of(sweep: SweepConfig, stored: bool = False) -> list[SweepTrial]:
    """Return a trial for every setting and seed. Every config is validated here, before any trial runs.

    With ``stored``, the sweep comes from an existing folder, so keys that have no effect are dropped and not refused.
    """
    grid, draws, rng = flattened(sweep.grid), _leaves(sweep.random), np.random.default_rng(sweep.seed)
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            raise EuchreError(f"grid.{key} must be a list of values, not {values!r}")
    swept = [*grid, *(path.rpartition(".")[0] for path in draws)]
    if len(set(swept)) < len(swept) or len(set(sweep.seeds)) < len(sweep.seeds):
        raise EuchreError("a sweep may name each key and each seed only once")
    if "seed" in (*swept, *sweep.base):
        raise EuchreError("a sweep's training seeds go in `seeds`, at the top of the file")
    if sweep.samples > 1 and not draws:
        raise EuchreError("samples counts random draws, and this sweep has no [random] table")
    if math.prod(map(len, grid.values())) * sweep.samples * len(sweep.seeds) > MAX_TRIALS:
        raise EuchreError(f"a sweep may have at most {MAX_TRIALS:,} trials")
    settings = [
        dict(zip(swept, (*point, *(_draw(path, given, rng) for path, given in draws.items())), strict=True))
        for point in product(*grid.values())
        for _ in range(sweep.samples)
    ]

    def config(values: dict[str, Any], seed: int) -> TrainConfig:
        measured = {"evaluation.exploitability": True} if sweep.rank_by == "exploitability" else {}
        base, values = dict(sweep.base), dict(values)
        if not isinstance(name := values.pop("config", base.pop("config", None)), str | None):
            raise EuchreError(f"a sweep's config is the name of a training config or its file, not {name!r}")
        layers = ({"format": sweep.format, "threads": 1} | measured, read_config(name), base, values, {"seed": seed})
        return resolve(stored=layers) if stored else resolve(*layers)

    return [
        SweepTrial(number, values, config(values, seed))
        for number, values in enumerate(settings)
        for seed in sweep.seeds
    ]


def require_distinct(sweep: SweepConfig, trials: list[SweepTrial]) -> None:
    """Refuse two settings with the same config, which would be ranked by noise. A repeated random draw is allowed.

    This also validates the options of any algorithm of the user's own, so it runs that algorithm's file.
    """
    first_with: dict[str, SweepTrial] = {}
    codes = {name: import_algorithm(name) for name in {trial.config.algorithm for trial in trials}}
    for trial in trials:
        first = first_with.setdefault(
            with_every_option(trial.config, codes[trial.config.algorithm]).model_dump_json(), trial
        )
        same_point = first.setting // sweep.samples == trial.setting // sweep.samples
        if not same_point or first.values != trial.values:
            raise EuchreError(f"the settings {first.values} and {trial.values} are the same config: leave one out")


def _leaves(table: Mapping[str, Any], above: str = "") -> dict[str, Any]:
    leaves: dict[str, Any] = {}
    for key, value in table.items():
        leaves |= _leaves(value, f"{above}{key}.") if isinstance(value, Mapping) else {f"{above}{key}": value}
    return leaves


def _draw(path: str, given: Any, rng: np.random.Generator) -> Any:
    kind = path.rpartition(".")[2]
    if kind not in _DRAWS or not isinstance(given, list) or not given:
        raise EuchreError(f"random.{path}: write key = {{ choice = [...] }}, or uniform or log_uniform = [low, high]")
    if kind == "choice":
        return given[rng.integers(len(given))]
    numbers = len(given) == 2 and all(isinstance(end, int | float) for end in given)
    if not numbers or not (0 if kind == "log_uniform" else -_LARGEST) < given[0] < given[1] < _LARGEST:
        raise EuchreError(f"random.{path} needs [low, high], and on a log scale both over 0; got {given}")
    drawn = rng.uniform(*given) if kind == "uniform" else math.exp(rng.uniform(*np.log(given)))
    return float(f"{drawn:.4g}")
