"""What a training run is told. docs/training.md explains each field."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from euchre_env.agents.policy import Architecture, OneOrMore, Widths
from euchre_env.agents.specs import pinned
from euchre_env.agents.tomlfiles import read_toml
from euchre_env.errors import EuchreError, unknown
from euchre_env.layout import layout_of
from euchre_env.rules import Rules
from euchre_env.settings import Settings
from euchre_env.threads import MAX_THREADS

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


Text = Annotated[str, BeforeValidator(_as_text)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Deals = Annotated[int, Field(ge=2, le=10**8)]


class OptimizerConfig(Settings):
    learning_rate: Positive = 2e-3
    matrix_rate: Weight = 0.025
    decay_decisions: Positive = 4e6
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
    entropy_decisions: Positive = 2e6
    magnet: Weight = 0.0
    proximity: Weight = 0.0
    pool_share: Share = 0.0
    pool_size: int = Field(default=8, ge=1, le=64)
    pool_every: int = Field(default=25, ge=1)


class DmcConfig(Settings):
    epsilon: Share = 0.01
    temperature: Positive = 0.15
    temperature_decisions: Positive = 2e6


class NfspConfig(Settings):
    anticipation: Annotated[float, Field(gt=0, le=1)] = 0.25
    epsilon: Share = 0.06
    reservoir: int = Field(default=100_000, ge=1, le=10**7)


class FrozenConfig(Settings):
    """Agents that make some of the decisions, and do not learn."""

    bidder: Text | None = None
    player: Text | None = None
    partner: Text | None = None
    opponents: Text | None = None


class EvaluationConfig(Settings):
    against: Annotated[tuple[Text, ...], OneOrMore] = ("passer", "heuristic")
    every_seconds: Positive = 20.0
    deals: Deals = 1000
    final_deals: Deals = 20_000


class TrainConfig(Settings):
    format: Literal[2] = 2
    algorithm: Literal["vine", "ppo", "dmc", "nfsp"] = "vine"
    rules: Annotated[tuple[Any, ...], OneOrMore, Field(min_length=1)] = ("standard",)
    episode: Literal["hand", "match"] = "hand"
    seed: int = Field(default=0, ge=0, lt=2**63)
    minutes: Positive | None = None
    decisions: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    init: Text | None = None
    reward: Text | None = None
    tables: int = Field(default=2048, ge=1, le=2**16)
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS)] | None = None
    checkpoint_seconds: Weight = 20.0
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


ConfigLike = TrainConfig | Mapping[str, Any] | str | os.PathLike[str] | None


def read_config(source: ConfigLike) -> dict[str, Any]:
    """The fields that a config sets. ``source`` may be a TOML file, or the name of one that we ship."""
    if isinstance(source, TrainConfig):
        return source.model_dump(exclude_unset=True)
    if source is None or isinstance(source, Mapping):
        return dict(source or {})
    return read_toml(source, "config")


def resolve(*layers: Mapping[str, Any]) -> TrainConfig:
    """The config made of each layer over the one before. A key may be dotted, as in ``ppo.clip``."""
    fields: dict[str, Any] = {}
    for layer in map(flattened, layers):
        if any(layer.get(budget) is not None for budget in BUDGETS):  # a new budget replaces the old one
            fields |= dict.fromkeys(BUDGETS)
        fields |= {key: value for key, value in layer.items() if value is not None}
    if all(fields.get(budget) is None for budget in BUDGETS):
        fields["minutes"] = DEFAULT_MINUTES
    for key, spec in fields.items():
        if key.partition(".")[0] in ("init", "frozen") and isinstance(spec, str):
            fields[key] = pinned(spec, "champion-v1") if fields.get("format") == 1 else pinned(spec)
    if fields.get("format") == 1:
        fields = _FORMAT_1_DEFAULTS | fields | {"format": 2}
    if any(key.startswith(("ppo.", "critic.")) for key in fields):  # rather than ignore them
        fields.setdefault("algorithm", "ppo")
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
