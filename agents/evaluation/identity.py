"""Recognising that agents are the same player. Only then may a comparison report an interval of zero width."""

from collections.abc import Hashable, Sequence

from euchre_env.agents.base import Agent
from euchre_env.agents.built_ins import pinned
from euchre_env.agents.composed import Composed
from euchre_env.agents.language.agent import TextAgent
from euchre_env.agents.populations import Mix


def agents_within(agents: Sequence[Agent]) -> list[Agent]:
    """List the agents and all those that they hold, at any depth, once each."""
    found = list(dict.fromkeys(agents))
    for agent in found:  # the list grows as it is read
        found += [inner for inner in dict.fromkeys(agent.delegates()) if inner not in found]
    return found


def _identity(agent: Agent) -> Hashable:
    """Return a key that is equal for the same object, for one spec loaded twice, and for ``X+X`` and ``X``."""
    if isinstance(agent, Composed):
        bidder, player = _identity(agent.bidder), _identity(agent.player)
        return bidder if bidder == player else (bidder, player)
    # The description has the hashes of any files, which may have changed between two loadings.
    return (pinned(agent.spec), agent.seed, repr(agent.describe() | {"name": None})) if agent.spec else agent


def same_agent(*agents: Agent) -> bool:
    """Return whether the agents are all one object, or copies of one."""
    return len(set(map(_identity, agents))) == 1


def same_player(*agents: Agent) -> bool:
    """Return whether all the agents are known to play identically. A language model is not, even with itself."""
    return same_agent(*agents) and not any(isinstance(agent, TextAgent) for agent in agents_within(agents))


def members_of(agents: Sequence[Agent]) -> list[Agent]:
    """Return the different agents in a list, with each population replaced by its members, however deeply nested."""
    nested = (members_of(agent.members) if isinstance(agent, Mix) else [agent] for agent in agents)
    return list(dict.fromkeys(member for members in nested for member in members))
