"""Many bidders on the same deals: each auction is held once, and each different one is played out once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.duplicate import Schedule
from euchre_env.agents.evaluation.playout import bidding_is_over, deal_episodes, finish, play_out
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.envs.batch import BatchEnv
from euchre_env.state.finished import Finished
from euchre_env.state.view import View
from euchre_env.util.types import Array


class PolicyBids(NamedTuple):
    """The decisions of the policy under test, at one turn of some auctions."""

    rows: Array  # of the batch
    view: View
    actions: Array


def dealt(schedule: Schedule, deals: Array) -> tuple[BatchEnv, Array]:
    """A table for each deal and side, the dealer's side first, and the side that the policy takes at each."""
    rules = schedule.rules
    batch = deal_episodes(rules, np.repeat(deals, rules.sides), schedule.seed, schedule.purpose, schedule.threads)
    return batch, (batch.dealer + np.arange(len(batch))) % rules.sides


def bid(batch: BatchEnv, side: Array, policy: Agent, opponents: Agent) -> Iterator[PolicyBids]:
    """Take every table to its opening lead, and yield the policy's decisions on the way."""
    seating = _seating(batch, side)
    for turn in play_out(batch, [opponents, policy], seating, until=bidding_is_over):
        if (ours := seating[turn.rows, turn.batch.player] == 1).any():
            yield PolicyBids(turn.rows[ours], turn.batch.view(rows=ours), turn.actions[ours])


def _seating(batch: BatchEnv, side: Array) -> Array:
    """Return 1 for the seats of each table's ``side``, and 0 for the rest."""
    return np.asarray(np.arange(batch.rules.seats) % batch.rules.sides == side[:, None], np.int64)


def play_deals(
    batch: BatchEnv, side: Array, policies: Sequence[Agent], opponents: Agent, players: Sequence[Agent]
) -> Iterator[list[Finished]]:
    """For each card player in turn, yield each policy's finished hands."""
    twins = [batch[:] for _ in policies]
    for twin, policy in zip(twins, policies, strict=True):
        finish(twin, [opponents, policy], _seating(batch, side), until=bidding_is_over)
    at_lead = BatchEnv.concatenate(twins)

    # A Brownstown discard comes after the opening lead, and is still the bidder's to make.
    we_deal = np.tile(batch.dealer % batch.rules.sides == side, len(policies))
    discarder = (at_lead.discard_pending & we_deal) * np.repeat(1 + np.arange(len(policies)), len(batch))
    deals = np.column_stack([at_lead.episode_numbers, discarder]).view(np.uint8)
    different, same_as = distinct_rows(deals, at_lead.history().actions.astype(np.uint8))
    seating = np.repeat(discarder[different, None], batch.rules.seats, axis=1)
    for player in players:
        playing = at_lead[different]
        finish(playing, [Composed(bidder, player) for bidder in (opponents, *policies)], seating)
        yield [playing.finished(rows) for rows in same_as.reshape(len(policies), -1)]
