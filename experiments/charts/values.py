"""What calling gains over passing, for each group of hands."""

from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.match_equity.table import Equity
from euchre_env.agents.search.weighted_worlds import random_stream
from euchre_env.cards import SUITS
from euchre_env.experiments.advice.plans import NO_ACTION, PASS, Plans
from euchre_env.experiments.advice.playouts import WORLDS_IN_MEMORY, Playouts, play, precision_of
from euchre_env.experiments.charts.calls import AllHands, HandGroup
from euchre_env.experiments.hand_classes.worlds import worlds_holding
from euchre_env.experiments.report.rows import Stages, figures
from euchre_env.util.types import Array, Progress

_CALL, _ALONE = ("call", "partner"), ("call", "alone")


def valued_groups(
    hands: AllHands, features: tuple[str, ...], table: Agent, equity: Equity | None, worlds: int, progress: Progress
) -> list[dict[str, Any]]:
    """Return the records of `Chart.groups`, each valued on so many worlds. Without ``equity``, gains are in points."""
    groups = hands.groups(features)
    if not worlds:
        return [group.record for group in groups]
    random = random_stream(table.seed, "chart")
    stages, at_once, records = Stages(progress, len(groups)), max(WORLDS_IN_MEMORY // worlds, 1), []
    for first in range(0, len(groups), at_once):
        some = groups[first : first + at_once]
        played = _prepare(hands, some, table, worlds, random)
        if positions := [each for each in played if each]:
            play(positions, table, equity, precision_of(worlds), stages.next(len(some)))
            equity = positions[0].equity  # it has gained hands
        records += [group.record | _values(each) for group, each in zip(some, played, strict=True)]
    return records


def _prepare(
    hands: AllHands, groups: list[HandGroup], table: Agent, worlds: int, random: np.random.Generator
) -> list[Playouts | None]:
    """Draw each group's worlds. A group has none if the rules bar its hands from calling."""
    (batch, seen), picks = hands.start, [random.integers(len(group.rows), size=worlds) for group in groups]
    rows = np.concatenate([group.rows[pick] for group, pick in zip(groups, picks, strict=True)])
    suits = np.concatenate([group.suits[pick] for group, pick in zip(groups, picks, strict=True)])
    pool, found = worlds_holding(batch, hands.held.at(rows), table, random)
    ids = batch.action_names.index
    calls = ids(SUITS[0]) + suits[found]
    may_call = pool.worlds.view().action_mask[np.arange(len(calls)), calls]
    plans: dict[tuple[str, ...], tuple[Array, int]] = {_CALL: (calls, ids("partner"))}
    if batch.rules.loners:
        plans[_ALONE] = (calls, ids("alone"))
    if "pass" in seen.legal:
        plans[PASS] = (np.full_like(calls, ids("pass")), NO_ACTION)
    actions = np.array([np.column_stack(np.broadcast_arrays(*steps)) for steps in plans.values()])
    parts = (np.flatnonzero(may_call & (found // worlds == number)) for number in range(len(groups)))
    return [
        Playouts(seen, Plans(list(plans), actions[:, part]), pool.worlds[part], pool.weights[part], "all")
        if len(part)
        else None
        for part in parts
    ]


def _values(played: Playouts | None) -> dict[str, Any]:
    """Return the points of each way of calling, and its gain over passing. What does not apply is None."""
    record: dict[str, Any] = {}
    plans = played.plans if played else []
    for prefix, plan in (("", _CALL), ("alone_", _ALONE)):
        points = gain = None
        if played and plan in plans:
            points = played.estimate(plans.index(plan), None)
            gain = played.estimate(plans.index(plan), played.equity, plans.index(PASS)) if PASS in plans else None
        record |= figures(f"{prefix}points", f"{prefix}points_ci95", points)
        record |= figures(f"{prefix}gain", f"{prefix}gain_ci95", gain)
    return record
