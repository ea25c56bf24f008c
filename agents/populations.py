"""`Mix`: a population of agents, from which each seat draws one member for the episode."""

import math
import os
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Delegator
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.rng import derive, seed_key, uniform
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Array

MAX_MEMBERS = 1000

Loader = Callable[[Any, Rules, int, int], Agent]  # the signature of `specs.load`


@kernel
def _draws(key: int, tables: Array, seats: Array, draws: Array) -> None:
    """Write a uniform number for each seat, which stays the same for the whole episode."""
    for row in range(len(tables)):
        draws[row] = uniform(derive(derive(key, tables[row].episode_nonce), seats[row]))


class Mix(Delegator):
    """A population. Once its game is known, ``load`` makes the ``specs`` into agents, unless they are agents already.

    A seat's member depends only on the seed, the seat and the episode's nonce, so the population needs no memory.

    Attributes
    ----------
    shares
        The probability that a seat draws each member.
    """

    def __init__(
        self, specs: Sequence[Any], weights: Sequence[float] | None, load: Loader | None = None, name: str | None = None
    ) -> None:
        if not 1 <= len(specs) <= MAX_MEMBERS:
            raise EuchreError(f"a population has from 1 to {MAX_MEMBERS:,} members, not {len(specs):,}")
        given = [1] * len(specs) if weights is None else list(np.ravel(np.array(weights, object)))
        if len(given) != len(specs):
            raise EuchreError(f"a population of {len(specs)} needs {len(specs)} weights, not {len(given)}")
        if not (all(isinstance(each, Real) and float(each) >= 0 for each in given) and 0 < sum(given) < math.inf):
            raise EuchreError(f"a population's weights must be numbers, none negative and not all 0; got {given}")
        factors = ("" if weight == 1 else f"{float(weight):g}*" for weight in given)
        super().__init__(name or "|".join(factor + _name_of(spec) for factor, spec in zip(factors, specs, strict=True)))
        self.shares = np.array(given, np.float64) / sum(given)
        self._specs, self._load = tuple(specs), load

    def as_spec(self) -> str:
        """Return the population as text, such as ``2*heuristic|passer``. Raise unless its members are specs."""
        if not all(isinstance(spec, str | os.PathLike) and "|" not in str(spec) for spec in self._specs):
            raise EuchreError(f"the population {self.name} must be stored as text, so give each member as one spec")
        return self.name if len(self._specs) > 1 else _name_of(self._specs[0])

    def prepare(self) -> None:
        """Load the members."""
        game = self.rules, self.seed, self.threads
        self.use([self._load(spec, *game) if self._load else spec for spec in self._specs])
        self.sampled, self.repeatable = True, False
        # A population inside another must not repeat the draw that chose it.
        self.key = seed_key(self.seed, f"population {_depth(self)}")

    def initial_memory(self, n: int) -> Array:
        """Return the members' initial memories, side by side."""
        if not self.parts:
            raise EuchreError(f"the population {self.name} has no game yet: pass it to agents.load first")
        return super().initial_memory(n)

    @property
    def members(self) -> tuple[Agent, ...]:
        """The agents of the population, once it has been loaded."""
        return self.parts

    @property
    def ends(self) -> Array:
        """The cumulative `shares`. A seat gets the first member whose end is not below its uniform number."""
        ends = self.shares.cumsum()
        return np.asarray(ends / ends[-1])

    def member_of(self, view: View) -> Array:
        """Return the index of the member that plays in each row's seat."""
        self._check_game(view)
        draws = np.empty(len(view))
        _draws(self.key, view.tables, view.seat, draws)
        return np.searchsorted(self.ends, draws)

    def part_deciding(self, view: View) -> Array:
        """Return `member_of`."""
        return self.member_of(view)

    def describe(self) -> dict[str, Any]:
        """Return the usual description, plus each member's, with its share."""
        shares = zip(self.members, self.shares.tolist(), strict=True)
        return super().describe() | {"members": [member.describe() | {"share": share} for member, share in shares]}


def _depth(agent: Agent) -> int:
    """Return how deeply populations are nested in an agent, counting itself."""
    return isinstance(agent, Mix) + max(map(_depth, agent.delegates()), default=0)


def _name_of(spec: Any) -> str:
    if isinstance(spec, str | os.PathLike):
        return str(os.fspath(spec)).strip()
    if isinstance(spec, list | tuple):
        return f"({'|'.join(map(_name_of, spec))})"
    return spec.name if isinstance(spec, Agent) else getattr(spec, "__name__", type(spec).__name__)
