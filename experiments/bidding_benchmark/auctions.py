"""Many bidders on the same deals: each auction is held once, and each different one is played out once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.duplicate import Schedule
from euchre_env.agents.evaluation.playout import deal_episodes, play_out
from euchre_env.agents.search.worlds import resume
from euchre_env.engine.table import OVER, PLAY, TABLE, take
from euchre_env.envs.batch import BatchEnv
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Array


class Decisions(NamedTuple):
    rows: Array  # of the batch
    view: View
    actions: Array


def place_of(rules: Rules, tables: Array, seats: Array) -> Array:
    """Seats as places in the order of bidding."""
    return np.asarray((seats - tables["dealer"] - 1) % rules.seats)


def dealt(schedule: Schedule, deals: Array) -> tuple[BatchEnv, Array]:
    """A table for each deal and side, the dealer's side first, and the side that the policy takes at each."""
    rules = schedule.rules
    batch = deal_episodes(rules, np.repeat(deals, rules.sides), schedule.seed, schedule.purpose, schedule.threads)
    return batch, (batch.tables["dealer"] + np.arange(len(batch))) % rules.sides


def bid(batch: BatchEnv, side: Array, policy: Agent, opponents: Agent) -> Iterator[Decisions]:
    """Take every table to its opening lead, and yield the policy's decisions on the way."""
    while len(rows := np.flatnonzero(~np.isin(batch.tables["phase"], (PLAY, OVER)))):
        bidding, actions = batch[rows], np.zeros(len(rows), np.int64)
        ours = bidding.tables["player"] % batch.rules.sides == side[rows]
        for agent, turn in ((policy, ours), (opponents, ~ours)):
            if turn.any():
                actions[turn] = agent.act(bidding.view(agent.sees_all, rows=turn))
        if ours.any():
            yield Decisions(rows[ours], bidding.view(rows=ours), actions[ours])
        bidding.step(actions)
        batch.tables[rows] = bidding.tables


def play_deals(
    batch: BatchEnv, side: Array, policies: Sequence[Agent], opponents: Agent, players: Sequence[Agent]
) -> Iterator[Array]:
    """For each card player in turn, the finished tables: ``(policies, len(batch))``."""
    bid_out = np.empty((len(policies), len(batch)), TABLE)
    for index, policy in enumerate(policies):
        twin = batch[:]
        for _ in bid(twin, side, policy, opponents):
            pass
        bid_out[index] = twin.tables

    # A Brownstown discard comes after the opening lead, and is still the bidder's to make.
    we_deal = batch.tables["dealer"] % batch.rules.sides == side
    discarder = ((bid_out["pending"] != 0) * we_deal * (1 + np.arange(len(policies))[:, None])).reshape(-1)
    tables = bid_out.reshape(-1)
    auction = np.column_stack(
        [tables["episode"], discarder, tables["moves"], tables["action"][:, : tables["moves"].max()]]
    )
    _, different, same_as = np.unique(auction, axis=0, return_index=True, return_inverse=True)
    seating = np.repeat(discarder[different, None], batch.rules.seats, axis=1)
    for player in players:
        playing = resume(batch.rules, take(tables, different), batch.threads)
        for _ in play_out(playing, [Composed(bidder, player) for bidder in (opponents, *policies)], seating):
            pass
        yield take(playing.tables, same_as.reshape(-1)).reshape(bid_out.shape)
