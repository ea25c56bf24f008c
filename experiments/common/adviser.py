"""Choosing the agent that gives hints and values moves: `champion`, wherever it can play the rules."""

from typing import NamedTuple

from euchre_env.agents.base import Agent
from euchre_env.agents.specs import AgentLike, load, weights_of
from euchre_env.errors import EuchreError
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules


class Adviser(NamedTuple):
    """The agent that gives hints or values moves, and how it was chosen."""

    agent: Agent
    note: str | None = None  # tells the user why the agent is not plain `champion`
    is_search: bool = False  # it is the fallback search agent, which is much slower than a network


def require_fair(agent: Agent) -> None:
    """Raise `EuchreError` if the agent sees all hands."""
    if agent.sees_all:
        raise EuchreError(f"{agent.name} sees all hands, so it cannot judge from what a player knows")


def adviser_for(
    rules: Rules, seed: int, threads: int | None, chosen: AgentLike | None = None, search: str = "ismcts"
) -> Adviser:
    """Load the ``chosen`` agent. The default is `champion`, or the ``search`` spec for rules that it cannot play."""
    if chosen is not None:
        agent = load(chosen, rules, seed, threads)
        require_fair(agent)
        return Adviser(agent)
    if layout_of(rules) != layout_of(Rules()):
        return Adviser(
            load(search, rules, seed, threads),
            f"{DEFAULT_AGENT} cannot play {rules}, so {search} is used instead",
            True,
        )
    if rules in weights_of(DEFAULT_AGENT).rules:
        return Adviser(load(DEFAULT_AGENT, rules, seed, threads))
    transferred = f"{DEFAULT_AGENT}:transfer=true"
    note = f"{DEFAULT_AGENT} was not trained on {rules}, and plays it as {transferred}"
    return Adviser(load(transferred, rules, seed, threads), note)
