"""What a training run is told. docs/training.md explains each field."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from euchre_env.agents.nn.policy import Architecture, OneOrMore, Widths
from euchre_env.agents.specs import pinned
from euchre_env.agents.toml_files import read_toml
from euchre_env.agents.training.unused_keys import (
    ALGORITHM_GROUPS,
    GROUPS,
    algorithms_reading,
    refuse_lookalikes,
    refuse_unused,
    unused_keys,
)
from euchre_env.errors import EuchreError, unknown
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.util.options import Settings
from euchre_env.util.threads import MAX_THREADS

DEFAULT_MINUTES = 5.0
BUDGETS = ("minutes", "decisions")
_FORMAT_1_DEFAULTS = {
    "algorithm": "ppo",
    "tables": 1024,
    "network.hidden": (256, 256, 256),
    "network.features": ("cards", "table"),
    "optimizer.matrix_rate": 0.02,
}


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _none_as_none(value: Any) -> Any:
    """TOML has no null."""
    return None if isinstance(value, str) and value.strip().lower() in ("", "none") else value


Text = Annotated[str, BeforeValidator(_as_text)]
FrozenSpec = Annotated[Text | None, BeforeValidator(_none_as_none)]
# The limits are far outside what is useful, and keep the arithmetic well within float32.
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
Weight = Annotated[float, Field(ge=0, le=1e6)]
Decisions = Annotated[float, Field(ge=1, le=1e18)]
Deals = Annotated[int, Field(ge=2, le=10**8)]


class OptimizerConfig(Settings):
    learning_rate: float = Field(default=2e-3, ge=1e-12, le=1e6)
    matrix_rate: Weight = 0.025
    decay_decisions: Decisions = 4e6
    minibatch: int = Field(default=4096, ge=1, le=2**20)
    epochs: int = Field(default=1, ge=1, le=100)
    averaging: Weight = 12.0


class CriticConfig(Settings):
    hidden: Widths = (128, 128, 128)


class VineConfig(Settings):
    temperature: Positive = 0.1
    reach: Positive = 0.5
    floor: Share = 0.01


class PpoConfig(Settings):
    clip: Positive = 0.2
    gae_lambda: Share = 0.7
    entropy: Weight = 0.05
    bidding_entropy: Weight = 0.2
    entropy_decisions: Decisions = 2e6
    magnet: Weight = 0.0
    proximity: Weight = 0.0
    pool_share: Share = 0.0
    pool_size: int = Field(default=8, ge=1, le=64)
    pool_every: int = Field(default=25, ge=1, le=10**9)


class DmcConfig(Settings):
    epsilon: Share = 0.01
    temperature: Positive = 0.15
    temperature_decisions: Decisions = 2e6


class NfspConfig(Settings):
    anticipation: Annotated[float, Field(ge=1e-6, le=1)] = 0.25
    epsilon: Share = 0.06
    reservoir: int = Field(default=100_000, ge=1, le=10**7)


class FrozenConfig(Settings):
    """Agents that make some of the decisions, and do not learn."""

    bidder: FrozenSpec = None
    player: FrozenSpec = None
    partner: FrozenSpec = None
    opponents: FrozenSpec = None


class EvaluationConfig(Settings):
    against: Annotated[tuple[Text, ...], OneOrMore] = ("passer", "heuristic")
    every_seconds: float = Field(default=20.0, ge=1e-3, le=1e12)
    deals: Deals = 1000
    final_deals: Deals = 20_000


class TrainConfig(Settings):
    format: Literal[2] = 2
    algorithm: Literal["vine", "ppo", "dmc", "nfsp"] = "vine"
    rules: Annotated[tuple[Any, ...], OneOrMore, Field(min_length=1)] = ("standard",)
    episode: Literal["hand", "match"] = "hand"
    seed: int = Field(default=0, ge=0, lt=2**63)
    minutes: float | None = Field(default=None, ge=1e-6, le=1e12)
    decisions: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    init: Text | None = None
    reward: Text | None = None
    tables: int = Field(default=2048, ge=1, le=2**16)
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS)] | None = None
    checkpoint_seconds: float = Field(default=20.0, ge=0, le=1e12)
    network: Architecture = Architecture()
    optimizer: OptimizerConfig = OptimizerConfig()
    critic: CriticConfig = CriticConfig()
    vine: VineConfig = VineConfig()
    ppo: PpoConfig = PpoConfig()
    dmc: DmcConfig = DmcConfig()
    nfsp: NfspConfig = NfspConfig()
    frozen: FrozenConfig = FrozenConfig()
    evaluation: EvaluationConfig = EvaluationConfig()

    @field_validator("rules")
    @classmethod
    def _share_one_layout(cls, listed: tuple[Any, ...]) -> tuple[str, ...]:
        first, *others = games = [Rules.of(rules) for rules in listed]
        for other in others:
            if layout_of(other) != layout_of(first):
                raise ValueError(f"one network cannot play both {first} and {other}, whose layouts differ")
        return tuple(map(str, games))

    @model_validator(mode="after")
    def _leave_something_to_learn(self) -> Self:
        if self.frozen.bidder and self.frozen.player:
            raise ValueError("frozen.bidder and frozen.player together leave nothing to learn")
        if self.frozen.partner and any(rules.seats == rules.sides for rules in self.games):
            raise ValueError(f"frozen.partner needs fixed partners, which {self.rules[0]} does not have")
        if self.frozen.opponents and self.ppo.pool_share:
            raise ValueError("frozen.opponents and ppo.pool_share both choose the opponents: give only one")
        return self

    @property
    def games(self) -> tuple[Rules, ...]:
        return tuple(map(Rules.of, self.rules))

    @property
    def architecture(self) -> Architecture:
        """The network, reading also the groups of features that vary only in some runs."""
        varying = ["options"] * (len(self.rules) > 1) + ["score"] * (self.episode == "match")
        features = tuple(dict.fromkeys([*self.network.features, *varying]))
        return self.network.model_copy(update={"features": features})

    def stored(self) -> dict[str, Any]:
        """What a run's folder keeps: every key but those of the other algorithms."""
        return self.model_dump(mode="json", exclude_none=True, exclude=ALGORITHM_GROUPS - GROUPS[self.algorithm])


ConfigLike = TrainConfig | Mapping[str, Any] | str | os.PathLike[str] | None


def read_config(source: ConfigLike) -> dict[str, Any]:
    """The fields that a config sets. ``source`` may be a TOML file, or the name of one that we ship."""
    if isinstance(source, TrainConfig):
        return source.model_dump(exclude_unset=True)
    if source is None or isinstance(source, Mapping):
        return dict(source or {})
    return read_toml(source, "config")


def resolve(*layers: Mapping[str, Any], stored: Sequence[Mapping[str, Any]] = ()) -> TrainConfig:
    """The config made of each layer over the one before. A key may be dotted, as in ``ppo.clip``.

    A key that would have no effect is refused. ``stored`` are layers from a run or a sweep that exists. They go
    under the others, and are taken as they ran.
    """
    fields: dict[str, Any] = {}
    for layer in (
        *(_within_limits(flattened(each)) for each in stored),
        *(_within_limits(flattened(each)) if _lists_every_key(each) else flattened(each) for each in layers),
    ):
        if any(layer.get(budget) is not None for budget in BUDGETS):  # a new budget replaces the old one
            fields |= dict.fromkeys(BUDGETS)
        fields |= {key: value for key, value in layer.items() if value is not None}
    if all(fields.get(budget) is None for budget in BUDGETS):
        fields["minutes"] = DEFAULT_MINUTES
    for key, spec in fields.items():
        if key.partition(".")[0] in ("init", "frozen") and isinstance(spec, str):
            fields[key] = pinned(spec, "champion-v1") if fields.get("format") == 1 else pinned(spec)
    asked, is_first_format = asked_keys(*layers), fields.get("format") == 1
    if "algorithm" not in fields:
        fields["algorithm"] = _algorithm_for(asked, list(fields), "ppo" if is_first_format else "vine")
    if is_first_format:
        fields = _FORMAT_1_DEFAULTS | fields | {"format": 2}

    config = _validated(fields)
    refuse_unused(asked, unused := unused_keys(config))
    if "rules" in asked and not (config.network.code or any("rules" in each for each in stored)):
        refuse_lookalikes(config.games, reads_score="score" in config.architecture.features)
    # Those that were stored are dropped, so that equal runs have equal configs.
    return _validated({key: value for key, value in fields.items() if key not in unused})


def asked_keys(*layers: Mapping[str, Any]) -> set[str]:
    """The keys that the user chose. Where a whole group is spelled out, as in a file of defaults, those changed."""
    asked = set()
    for layer in (flattened(each) for each in layers if not _lists_every_key(each)):
        for key, value in layer.items():
            group = [other for other in _defaults() if other.partition(".")[0] == key.partition(".")[0]]
            is_listed = "." in key and all(other in layer or _defaults()[other] is None for other in group)
            usual = (_defaults().get(key), _FORMAT_1_DEFAULTS.get(key))
            if value is not None and not (is_listed and (tuple(value) if isinstance(value, list) else value) in usual):
                asked.add(key)
    return asked


def _algorithm_for(asked: set[str], given: list[str], default: str) -> str:
    """The one whose keys are given, when none is named."""
    fitting = algorithms_reading(given) or algorithms_reading(asked)
    if not fitting:
        keys = sorted(key for key in asked if key.partition(".")[0] in ALGORITHM_GROUPS)
        _validated({key: _defaults().get(key) for key in keys})  # a misspelt key is the likelier mistake
        raise EuchreError(f"no one algorithm reads all of {', '.join(keys)}")
    return default if default in fitting else fitting[0]


def is_stored(layer: Mapping[str, Any]) -> bool:
    """Whether it is the config in some run's folder. Those list all the common keys, and always a `frozen` table."""
    missing = {key for key, value in _defaults().items() if value is not None} - flattened(layer).keys()
    return "frozen" in layer and all(key.partition(".")[0] in ALGORITHM_GROUPS for key in missing)


def _lists_every_key(layer: Mapping[str, Any]) -> bool:
    """Whether it is a config as releases up to 0.2 stored it, with the keys that its run ignored."""
    return is_stored(layer) and layer.keys() >= ALGORITHM_GROUPS


def _within_limits(stored: dict[str, Any]) -> dict[str, Any]:
    """Releases up to 0.2 took any positive number, such as 1e300 for "never". The nearest limit does the same."""
    limited = dict(stored)
    for key, value in stored.items():
        if key in _defaults() and isinstance(value, float) and 0 < value < math.inf:
            group, _, name = key.rpartition(".")
            model = type(TrainConfig.model_fields[group].default) if group else TrainConfig
            for limit in model.model_fields[name].metadata:
                limited[key] = min(max(limited[key], getattr(limit, "ge", 0)), getattr(limit, "le", math.inf))
    return limited


@cache
def _defaults() -> dict[str, Any]:
    return flattened(TrainConfig().model_dump())


def _validated(fields: Mapping[str, Any]) -> TrainConfig:
    known = TrainConfig.option_names()
    nested: dict[str, Any] = {}
    for key, value in fields.items():
        if key not in known:
            raise unknown("config key", key, known)
        group, _, name = key.rpartition(".")
        if any(other.startswith(f"{key}.") for other in known):
            raise EuchreError(f"{key} is a group of keys, such as {known[known.index(key) + 1]}, not {value!r}")
        (nested.setdefault(group, {}) if group else nested)[name] = value
    return TrainConfig(**nested)


def flattened(layer: Mapping[str, Any]) -> dict[str, Any]:
    """A config's fields under dotted keys."""
    fields: dict[str, Any] = {}
    for key, value in layer.items():
        inner = value.model_dump(exclude_unset=True) if isinstance(value, Settings) and key != "rules" else value
        if isinstance(inner, Mapping) and key != "rules":
            fields |= {f"{key}.{name}".replace("-", "_"): each for name, each in inner.items()}
        else:
            fields[key.replace("-", "_")] = value
    return fields
