"""Who gives the hints and values the moves: `champion`, wherever it can play the rules."""

from typing import NamedTuple

from euchre_env.agents.base import Agent
from euchre_env.agents.specs import AgentLike, load, weights_of
from euchre_env.errors import EuchreError
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules


class Adviser(NamedTuple):
    agent: Agent
    note: str | None = None  # why it is not plain `champion`, for the user to read
    is_search: bool = False


def adviser_for(
    rules: Rules, seed: int, threads: int | None, chosen: AgentLike | None = None, search: str = "ismcts"
) -> Adviser:
    """The ``chosen`` agent, or else the best that can play the rules. ``search`` is the last resort."""
    if chosen is not None:
        agent = load(chosen, rules, seed, threads)
        if agent.sees_all:
            raise EuchreError(f"{agent.name} sees all hands, so it cannot judge from what a player knows")
        return Adviser(agent)
    if layout_of(rules) != layout_of(Rules()):
        return Adviser(
            load(search, rules, seed, threads), f"{DEFAULT_AGENT} cannot play {rules}, so {search} stands in", True
        )
    if rules in weights_of(DEFAULT_AGENT).rules:
        return Adviser(load(DEFAULT_AGENT, rules, seed, threads))
    transferred = f"{DEFAULT_AGENT}:transfer=true"
    note = f"{DEFAULT_AGENT} was not trained on {rules}, and plays it as {transferred}"
    return Adviser(load(transferred, rules, seed, threads), note)
