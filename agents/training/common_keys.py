"""The keys of a training config that belong to no one algorithm. docs/training.md explains each key."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from euchre_env.agents.nn.policy import Architecture, OneOrMore, Widths
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.util.options import Settings
from euchre_env.util.threads import MAX_THREADS


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _parse_none(value: Any) -> Any:
    """Read "" and "none" as None, since TOML has no null."""
    return None if isinstance(value, str) and value.strip().lower() in ("", "none") else value


def _as_plays(value: Any) -> Any:
    """Read true as greedy play, which is how a run's agent plays, and false as no measurement."""
    if isinstance(value, bool):
        return ["greedy"] if value else []
    return value.split(",") if isinstance(value, str) else value


PathOrText = Annotated[str, BeforeValidator(_as_text)]
FrozenSpec = Annotated[PathOrText | None, BeforeValidator(_parse_none)]
# The limits are far outside what is useful, and keep the arithmetic well within float32.
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
NonNegative = Annotated[float, Field(ge=0, le=1e6)]
DecisionCount = Annotated[float, Field(ge=1, le=1e18)]
Deals = Annotated[int, Field(ge=2, le=10**8)]


class OptimizerConfig(Settings):
    """The ``optimizer`` keys: learning rates, minibatches and weight averaging."""

    learning_rate: float = Field(default=2e-3, ge=1e-12, le=1e6)
    matrix_rate: NonNegative = 0.025
    decay_decisions: DecisionCount = 4e6
    minibatch: int = Field(default=4096, ge=1, le=2**20)
    epochs: int = Field(default=1, ge=1, le=100)
    averaging: NonNegative = 12.0


class CriticConfig(Settings):
    """The ``critic`` keys, for the algorithms that train a value network."""

    hidden: Widths = (128, 128, 128)


class FrozenConfig(Settings):
    """The ``frozen`` keys: agents that make some of the decisions, and do not learn."""

    bidder: FrozenSpec = None
    player: FrozenSpec = None
    partner: FrozenSpec = None
    opponents: FrozenSpec = None


class EvaluationConfig(Settings):
    """The ``evaluation`` keys: what to measure during a run, how often, and on how many deals."""

    against: Annotated[tuple[PathOrText, ...], OneOrMore] = ("passer", "heuristic")
    every_seconds: float = Field(default=20.0, ge=1e-3, le=1e12)
    deals: Deals = 1000
    final_deals: Deals = 20_000
    # The ways of playing whose exact exploitability is measured.
    exploitability: Annotated[tuple[Literal["greedy", "sampled"], ...] | bool | None, BeforeValidator(_as_plays)] = None

    @property
    def exploited_plays(self) -> tuple[str, ...]:
        """The ``exploitability`` key, as a tuple."""
        return self.exploitability if isinstance(self.exploitability, tuple) else ()


class CommonConfig(Settings):
    """The keys that an algorithm finds in its ``config``. `TrainConfig` adds each algorithm's own options."""

    format: Literal[2] = 2
    algorithm: str = "vine"
    rules: Annotated[tuple[Any, ...], OneOrMore, Field(min_length=1)] = ("standard",)
    episode: Literal["hand", "match"] = "hand"
    seed: int = Field(default=0, ge=0, lt=2**63)
    minutes: float | None = Field(default=None, ge=1e-6, le=1e12)
    decisions: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    init: PathOrText | None = None
    reward: PathOrText | None = None
    bidding_warm_up: float = Field(default=1.5e6, ge=0, le=1e18)
    tables: int = Field(default=2048, ge=1, le=2**16)
    unroll: Annotated[int, Field(ge=2, le=64)] | None = None
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: Annotated[int, Field(ge=1, le=MAX_THREADS)] | None = None
    processes: Annotated[int, Field(ge=1, le=MAX_THREADS)] | None = None
    checkpoint_seconds: float = Field(default=20.0, ge=0, le=1e12)
    network: Architecture = Architecture()
    optimizer: OptimizerConfig = OptimizerConfig()
    critic: CriticConfig = CriticConfig()
    frozen: FrozenConfig = FrozenConfig()
    evaluation: EvaluationConfig = EvaluationConfig()

    @field_validator("rules")
    @classmethod
    def _require_one_layout(cls, listed: tuple[Any, ...]) -> tuple[str, ...]:
        first, *others = games = [Rules.of(rules) for rules in listed]
        for other in others:
            if layout_of(other) != layout_of(first):
                raise ValueError(f"one network cannot play both {first} and {other}, whose layouts differ")
        return tuple(map(str, games))

    @model_validator(mode="after")
    def _check_frozen_agents(self) -> Self:
        if self.frozen.bidder and self.frozen.player:
            raise ValueError("frozen.bidder and frozen.player together leave nothing to learn")
        if self.frozen.partner and any(rules.seats == rules.sides for rules in self.games):
            raise ValueError(f"frozen.partner needs fixed partners, which {self.rules[0]} does not have")
        return self

    @property
    def games(self) -> tuple[Rules, ...]:
        """The ``rules`` key, as `Rules` objects."""
        return tuple(map(Rules.of, self.rules))

    @property
    def architecture(self) -> Architecture:
        """The ``network`` keys, with the ``options`` features added for a mix of games and ``score`` for matches."""
        varying = ["options"] if len(self.rules) > 1 else []
        if self.episode == "match":
            varying.append("score")
        features = tuple(dict.fromkeys([*self.network.features, *varying]))
        return self.network.model_copy(update={"features": features})
