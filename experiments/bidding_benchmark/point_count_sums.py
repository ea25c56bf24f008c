"""The `arithmetic` function, which shows how a point-count system adds up one hand."""

from typing import Any

from euchre_env.agents.rulebased.pointcount import PointCount, System
from euchre_env.agents.specs import AgentLike, load
from euchre_env.cards import JOKER, SUITS, parse_card
from euchre_env.envs.batch import BatchEnv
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
        The bidder's position: ``first``, ``second`` and so on, or ``dealer``. The earlier seats have passed.
    score
        The score with the bidder's side first, such as ``"9-6"``, and a number for each side. By default the game has
        just begun.
    rules
        Any game with an upcard.

    Returns
    -------
    list of dict
        One record per ``round`` and ``trump``, with the ``terms`` that add up to the ``count``, the thresholds
        ``to_call`` and ``to_go_alone``, and whether the system ``called`` that suit and went ``alone``. With the
        joker up, the dealer names trump blind, so there is one round and ``to_call`` is None.

    Raises
    ------
    EuchreError
        If ``system`` is not a point-count system, or the position is invalid, or the count decides nothing in it.
    """
    agent = system.agent(rules) if isinstance(system, System) else load(system, rules)
    if not isinstance(agent, PointCount):
        raise EuchreError(f"{agent.name} is not a point-count system, so it has no arithmetic to show")
    joker_is_up, records = agent.rules.joker and parse_card(up) == JOKER, []
    if joker_is_up and (str(seat).lower() != "dealer" or not agent.rules.loners):
        raise EuchreError(
            "with the joker up, the dealer names trump without looking: the count decides only the dealer's loner, "
            "in a game that has loners"
        )
    for number in (1,) if joker_is_up else (1, 2):
        batch = position(hand, up, seat, score, None, number, agent.rules, seed=0).batch
        chosen = batch.action_names[agent.act(batch.view())[0]]
        for record in _after_each_blind_call(agent, batch) if joker_is_up else agent.explain(batch.view()):
            called = record["trump"] == chosen
            alone = (
                agent.rules.loners and record["to_go_alone"] is not None and record["count"] >= record["to_go_alone"]
            )
            records.append({"round": number, **record, "called": called, "alone": called and alone})
    return records


def _after_each_blind_call(agent: PointCount, table: BatchEnv) -> list[dict[str, Any]]:
    """Itemise the count that decides whether the dealer goes alone, for each suit that he might have named."""
    batch = table[[0] * len(SUITS)]
    batch.step([batch.action_names.index(suit) for suit in SUITS])
    if batch.in_phase("discard").all():  # in some games the discard comes before the lone call
        batch.step(agent.act(batch.view()))
    return [record | {"to_call": None} for row in range(len(batch)) for record in agent.explain(batch.view(), row)]
