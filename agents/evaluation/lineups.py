"""`Lineup`: who sits where, from one player's point of view, as a single agent that plays every seat."""

from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Delegator
from euchre_env.agents.evaluation.identity import same_agent
from euchre_env.agents.specs import AgentLike, load
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Array


class Lineup(Delegator):
    """One agent in ``seat``, another in the other seats of that side, and a third in the seats of the other sides.

    Attributes
    ----------
    seating
        For each seat, the index in ``parts`` of its agent. An agent that has several roles is in ``parts`` once.
    """

    def __init__(self, own: Agent, partner: Agent, opponents: Agent, seat: int = 0) -> None:
        with_partner = "" if partner is own else f" with {partner.name}"
        super().__init__(f"{own.name}{with_partner} against {opponents.name}", own.rules, own.seed, own.threads)
        self.seat, sides = seat, own.rules.sides
        seated = [partner if other % sides == seat % sides else opponents for other in range(own.rules.seats)]
        seated[seat] = own
        self.use(list(dict.fromkeys(seated)))
        self.seating = np.array([self.parts.index(agent) for agent in seated])

    @property
    def own(self) -> Agent:
        """The agent in ``seat``."""
        return self.in_seat(self.seat)

    @property
    def partner(self) -> Agent:
        """The agent in the other seats of that side, or `own` in a game with no fixed partners."""
        return self.in_seat(self.seat + self.rules.sides)

    @property
    def opponents(self) -> Agent:
        """The agent in the seats of the other sides."""
        return self.in_seat(self.seat + 1)

    def in_seat(self, seat: int) -> Agent:
        """Return the agent in a seat, which may be counted on past the last."""
        return self.parts[int(self.seating[seat % self.rules.seats])]

    def part_deciding(self, view: View) -> Array:
        """Return the index of the agent in each row's seat."""
        return np.asarray(self.seating[view.seat])

    def describe(self) -> dict[str, Any]:
        """Return the usual description, plus that of the agent in each role."""
        return super().describe() | {role: getattr(self, role).describe() for role in ("own", "partner", "opponents")}


def require_partners(rules: Rules) -> None:
    """Raise `EuchreError` unless the game has a partner's seat in which to put an agent."""
    if rules.seats == rules.sides:
        raise EuchreError(f"a partner needs fixed partnerships, which {rules} does not have")


def lineup(own: Agent, partner: AgentLike | None = None, opponents: AgentLike | None = None, seat: int = 0) -> Agent:
    """Return an agent for the whole table: a `Lineup`, or ``own`` itself if it has every seat.

    ``partner`` and ``opponents`` are loaded for the game of ``own``, and each is ``own`` by default.
    """
    rules, loaded = own.rules, [own]
    if partner is not None:
        require_partners(rules)
    for spec in (partner, opponents):
        agent = own if spec is None else load(spec, rules, own.seed, own.threads)
        loaded.append(next((earlier for earlier in loaded if same_agent(earlier, agent)), agent))
    return own if all(agent is own for agent in loaded) else Lineup(own, loaded[1], loaded[2], seat)


def agents_in_words(table: Agent) -> str:
    """Say who plays, as in "champion in every seat", for an agent from `lineup`."""
    if not isinstance(table, Lineup):
        return f"{table.label} in every seat"
    partner = f", {table.partner.label} as your partner" if table.rules.seats > table.rules.sides else ""
    return f"{table.own.label} in your seat{partner} and {table.opponents.label} against you"


def agents_described(table: Agent) -> dict[str, Any]:
    """Return the ``agent``, ``partner`` and ``opponents`` of a result's JSON, for an agent from `lineup`."""
    roles = (table.own, table.partner, table.opponents) if isinstance(table, Lineup) else (table,) * 3
    return {key: agent.describe() for key, agent in zip(("agent", "partner", "opponents"), roles, strict=True)}
