"""The `arithmetic` function, which shows how a point-count system adds up one hand."""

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
    """Show how a point-count system counts one hand for each suit that it could call, in both rounds.

    Parameters
    ----------
    system
        A `System`, or the spec of one, such as ``"balanced"`` or the path of a TOML file.
    hand
        The cards, such as ``"Jh Ah Ad 9c Tc"``.
    up
        The upcard.
    seat
        The bidder's position: ``first``, ``second``, ``third`` or ``dealer``. The earlier seats have passed.
    score
        The score with the bidder's side first, such as ``"9-6"``. By default 0-0.
    rules
        The game.

    Returns
    -------
    list of dict
        One record per ``round`` and ``trump``, with the ``terms`` that add up to the ``count``, the thresholds
        ``to_call`` and ``to_go_alone``, and whether the system ``called`` that suit and went ``alone``.

    Raises
    ------
    EuchreError
        If ``system`` is not a point-count system, or the position is invalid.
    """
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
