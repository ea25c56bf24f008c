"""How many deals or matches to play at once. An interruption loses the batch in progress, so slow agents get few."""

from collections.abc import Iterator, Sequence

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.identity import agents_within
from euchre_env.agents.language.agent import TextAgent
from euchre_env.util.types import Array

_GROWTH = 0.25  # the size of a slow agent's next batch, as a fraction of what it has finished


def batches(units: int, most: int, players: Sequence[Agent]) -> Iterator[Array]:
    """Yield the numbers of the units in each batch, up to ``most`` at a time.

    A text agent gets one unit for each of its workers, and another slow agent gets batches that grow from one unit.
    The sizes never depend on a clock, so an agent with a seeded generator of its own repeats its result.
    """
    within = agents_within(players)
    workers = max((agent.workers for agent in within if isinstance(agent, TextAgent)), default=0)
    is_slow, first = any(agent.is_slow for agent in within), 0
    while first < units:
        size = workers or (max(int(first * _GROWTH), 1) if is_slow else most)
        yield (batch := np.arange(first, min(first + min(size, most), units)))
        first += len(batch)
