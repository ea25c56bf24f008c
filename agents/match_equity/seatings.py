"""`Seatings`: the ways in which a table's populations can fill its seats for a whole match."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.lineups import Lineup
from euchre_env.agents.populations import Mix
from euchre_env.util.types import Array

MOST_SEATINGS = 64  # if there are more, this many are drawn at random


@dataclass(frozen=True, eq=False)
class Seatings:
    """Who may sit where. Seats are counted from that of a `Lineup`'s own agent.

    Attributes
    ----------
    players
        The agents that can have a seat. None is a population.
    seated
        ``[seating, seat]``: an index into ``players``.
    shares
        The probability of each seating.
    is_sample
        Whether these are a random sample of the seatings, since there are too many to list.
    """

    players: list[Agent]
    seated: Array
    shares: Array
    is_sample: bool

    @classmethod
    def of(cls, table: Agent, seed: int) -> "Seatings":
        """List the seatings of a `Lineup`, or of an agent that has every seat. A sample is drawn from ``seed``."""
        seats = range(table.rules.seats)
        agents = [table.in_seat(table.seat + seat) if isinstance(table, Lineup) else table for seat in seats]
        members = {agent: _members(agent) for agent in dict.fromkeys(agents)}
        players = list(dict.fromkeys(player for shares in members.values() for player in shares))
        choices = [[players.index(player) for player in members[agent]] for agent in agents]
        chances = [list(members[agent].values()) for agent in agents]
        if prod(map(len, choices)) <= MOST_SEATINGS:
            shares = np.prod(list(product(*chances)), axis=1)
            return cls(players, np.array(list(product(*choices))), shares, is_sample=False)
        rng = np.random.default_rng(seed)
        drawn = [rng.choice(choices[seat], MOST_SEATINGS, p=chances[seat]) for seat in seats]
        return cls(players, np.column_stack(drawn), np.full(MOST_SEATINGS, 1 / MOST_SEATINGS), is_sample=True)

    @property
    def period(self) -> int:
        """The fewest places by which the deal must move on for every seating to look the same from the dealer."""
        places = range(1, self.seated.shape[1] + 1)
        return next(step for step in places if (np.roll(self.seated, step, axis=1) == self.seated).all())


def _members(agent: Agent) -> dict[Agent, float]:
    """Return each player that an agent can turn out to be in one seat, with its probability.

    A population picks its member by a uniform number, and populations with the same key share that number. So the
    numbers are cut into the intervals within which no population changes its pick.
    """
    cuts: dict[int, set[float]] = defaultdict(lambda: {0.0})
    for population in _populations(agent):
        cuts[population.key] |= set(population.ends.tolist())
    intervals = [list(zip(ends := sorted(each), ends[1:], strict=False)) for each in cuts.values()]
    pairs: dict[tuple[Agent, Agent], Agent] = {}

    def picked(agent: Agent, draws: Mapping[int, float]) -> Agent:
        if isinstance(agent, Mix):
            return picked(agent.members[int(np.searchsorted(agent.ends, draws[agent.key]))], draws)
        if not isinstance(agent, Composed):
            return agent
        parts = picked(agent.bidder, draws), picked(agent.player, draws)
        return agent if parts == agent.parts else pairs.setdefault(parts, Composed(*parts))

    shares: dict[Agent, float] = defaultdict(float)
    for cell in product(*intervals):
        draws = {key: high for key, (_, high) in zip(cuts, cell, strict=True)}
        shares[picked(agent, draws)] += prod(high - low for low, high in cell)
    return shares


def _populations(agent: Agent) -> Iterator[Mix]:
    if isinstance(agent, Mix):
        yield agent
    if isinstance(agent, Mix | Composed):
        for part in agent.parts:
            yield from _populations(part)
