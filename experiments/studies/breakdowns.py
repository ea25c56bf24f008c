"""`Breakdown`: grouping a study's situations by the seat, the upcard's rank or the score."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from euchre_env.cards import JOKER, SUITS
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import unknown
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.seats import seat_names
from euchre_env.util.types import Array

By = Literal["seat", "upcard", "score"]


@dataclass(frozen=True)
class Breakdown:
    """A way to group situations. The groups are numbered in the order in which they are shown."""

    by: By
    rules: Rules

    def __post_init__(self) -> None:
        if self.by not in get_args(By):
            raise unknown("breakdown", self.by, get_args(By))

    def groups(self, batch: BatchEnv) -> Array:
        """Return ``(n, seats)``: the group of a decision by each seat at each table."""
        seats = np.arange(self.rules.seats)
        if self.by == "seat":
            return np.asarray((seats - batch.dealer[:, None] - 1) % len(seats))
        if self.by == "upcard":
            return np.repeat(batch.upcard[:, None] // len(SUITS), len(seats), axis=1)
        return np.asarray(batch.score[:, seats % 2] * self._target + batch.score[:, 1 - seats % 2])

    def fields(self, group: int) -> dict[str, Any]:
        """Return a group's name under the key `by`. A score also has its two numbers, as ``us`` and ``them``."""
        if self.by == "seat":
            return {"seat": seat_names(self.rules)[group]}
        if self.by == "upcard":
            card = layout_of(self.rules).action_names[group * len(SUITS)]
            return {"upcard": "joker" if card == JOKER else card[0]}
        us, them = divmod(group, self._target)
        return {"score": f"{us}-{them}", "us": us, "them": them}

    @property
    def _target(self) -> int:
        return self.rules.target or 0
