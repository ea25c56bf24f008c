"""`Schedule`: which duplicate deals or matches to play.

A *unit* is one deal or one match, together with its replays from the other sides.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import SHARE, Bounds
from euchre_env.agents.evaluation.payoffs import hand_bounds
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.specs import AgentLike, load
from euchre_env.envs.batch import MAX_TABLES, Episode, Purpose
from euchre_env.errors import EuchreError, whole_number
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.threads import thread_count

DEFAULT_DEALS = 10_000
DEFAULT_BATCH = 4096
MAX_UNITS = 10**9


@dataclass(frozen=True)
class Schedule:
    """Which duplicate deals or matches to play, and how many ``units``. The batch size and threads change no result."""

    rules: Rules
    episode: Episode
    units: int
    seed: int
    purpose: Purpose
    batch_size: int
    threads: int

    @classmethod
    def of(
        cls,
        rules: RulesLike,
        deals: int | None = None,
        matches: int | None = None,
        seed: int = 0,
        purpose: Purpose = "reporting",
        batch_size: int = DEFAULT_BATCH,
        threads: int | None = None,
    ) -> "Schedule":
        """Validate the arguments of `match`, and build a schedule from them."""
        if deals is not None and matches is not None:
            raise EuchreError("give a number of deals or a number of matches, not both")
        if matches is None:
            units = whole_number("deals", DEFAULT_DEALS if deals is None else deals, 2, MAX_UNITS)
        else:
            units = whole_number("matches", matches, 2, MAX_UNITS)
        batch_size = whole_number("batch_size", batch_size, 1, MAX_TABLES)
        episode: Episode = "hand" if matches is None else "match"
        return cls(Rules.of(rules), episode, units, seed, purpose, batch_size, thread_count(threads))

    def load(self, spec: AgentLike) -> Agent:
        """Load an agent with this schedule's rules, seed and threads."""
        return load(spec, self.rules, self.seed, self.threads)

    def load_each(self, specs: Sequence[AgentLike]) -> list[Agent]:
        """Load several agents. A repeated spec gives the same object, so that self-play can be recognised."""
        keys = [spec if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
        loaded = {key: self.load(spec) for key, spec in dict(zip(keys, specs, strict=True)).items()}
        return [loaded[key] for key in keys]

    def __str__(self) -> str:
        purpose = "" if self.purpose == "reporting" else f"{self.purpose} "
        return f"{self.units:,} duplicate {purpose}{self.unit_name} of {self.rules}, seed {self.seed}"

    @property
    def metric(self) -> str:
        """The name of the main result: ``points_per_hand`` for deals, or ``win_rate`` for matches."""
        return "points_per_hand" if self.episode == "hand" else "win_rate"

    @property
    def bounds(self) -> Bounds:
        """The range of the `metric` for a single deal or match."""
        return hand_bounds(self.rules) if self.episode == "hand" else SHARE

    @property
    def even(self) -> float:
        """The value of the `metric` when an agent plays against itself."""
        return 0.0 if self.episode == "hand" else 1 / self.rules.sides

    @property
    def unit_name(self) -> str:
        """The word for the units: ``deals`` or ``matches``."""
        return "deals" if self.episode == "hand" else "matches"

    def describe(self) -> dict[str, Any]:
        """Return the fields that a result records about the schedule, including its provenance."""
        return {self.unit_name: self.units, "purpose": self.purpose, **provenance(self.rules, self.seed)}
