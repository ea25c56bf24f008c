"""Playing the same deals with several bidding policies. Where their auctions agree, the cards are played only once."""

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
    """The decisions that the policy under test made at one step of a batch of auctions."""

    rows: Array  # the tables of the batch at which it was the policy's turn
    view: View
    actions: Array


def dealt(schedule: Schedule, deals: Array) -> tuple[BatchEnv, Array]:
    """Deal one table for each deal and side, and return the batch and the side that the policy takes at each table.

    Of each deal's tables, the first has the policy on the dealer's side.
    """
    rules = schedule.rules
    batch = deal_episodes(rules, np.repeat(deals, rules.sides), schedule.seed, schedule.purpose, schedule.threads)
    return batch, (batch.dealer + np.arange(len(batch))) % rules.sides


def bid(batch: BatchEnv, side: Array, policy: Agent, opponents: Agent) -> Iterator[PolicyBids]:
    """Play every table up to its opening lead, and yield the policy's decisions on the way."""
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
    """Bid the batch with each policy, then yield for each card player a list of each policy's finished hands."""
    copies, bidders = [batch[:] for _ in policies], _seating(batch, side)
    for copy, policy in zip(copies, policies, strict=True):
        finish(copy, [opponents, policy], bidders, until=bidding_is_over)
    at_lead = BatchEnv.concatenate(copies)

    # A Brownstown discard comes after the opening lead, but the bidding policy still makes it. So tables where one
    # is pending count as identical only if the same agent will discard.
    we_deal = np.tile(batch.dealer % batch.rules.sides == side, len(policies))
    discarder = (at_lead.discard_pending & we_deal) * np.repeat(1 + np.arange(len(policies)), len(batch))
    deals = np.column_stack([at_lead.episode_numbers, discarder]).view(np.uint8)
    different, same_as = distinct_rows(deals, at_lead.history().actions.astype(np.uint8))
    seating = np.repeat(discarder[different, None], batch.rules.seats, axis=1)
    for player in players:
        playing = at_lead[different]
        finish(playing, [Composed(bidder, player) for bidder in (opponents, *policies)], seating)
        yield [playing.finished(rows) for rows in same_as.reshape(len(policies), -1)]
