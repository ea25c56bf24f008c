"""A point-count system's arithmetic for one hand."""

from typing import Any

from euchre_env.agents.rulebased.pointcount import PointCount, System
from euchre_env.agents.specs import AgentLike, load
from euchre_env.errors import EuchreError
from euchre_env.experiments.common.positions import Score, Words, position
from euchre_env.rules.definition import RulesLike


def arithmetic(
    system: System | AgentLike,
    hand: Words,
    up: str,
    seat: str = "first",
    score: Score | None = None,
    *,
    rules: RulesLike = "standard",
) -> list[dict[str, Any]]:
    """A record for each suit in each round: the terms, the count, the thresholds, and what the system does."""
    agent = system.agent(rules) if isinstance(system, System) else load(system, rules)
    if not isinstance(agent, PointCount):
        raise EuchreError(f"{agent.name} is not a point-count system, so it has no arithmetic to show")
    records = []
    for number in (1, 2):
        view = position(hand, up, seat, score, None, number, agent.rules, seed=0).batch.view()
        chosen = view.action_names[agent.act(view)[0]]
        for record in agent.explain(view):
            called = record["trump"] == chosen
            alone = (
                agent.rules.loners and record["to_go_alone"] is not None and record["count"] >= record["to_go_alone"]
            )
            records.append({"round": number, **record, "called": called, "alone": called and alone})
    return records
