"""Playing the same deals with several bidding policies. Where their auctions agree, the cards are played only once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.playout import bidding_is_over, deal_episodes, finish, play_out
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.agents.specs import AgentLike
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.rules.definition import Rules
from euchre_env.state.finished import Finished
from euchre_env.state.view import View
from euchre_env.util.types import Array

OPPONENT, POLICY, PARTNER = range(3)


class PolicyBids(NamedTuple):
    """The decisions that the policy under test made at one step of a batch of auctions."""

    rows: Array  # the tables of the batch at which it was the policy's turn
    view: View
    actions: Array


def opponents_named(opponents: AgentLike | None, against: AgentLike | None) -> AgentLike:
    """Return the opponents, given the two options that can name them."""
    if opponents is None:
        return DEFAULT_AGENT if against is None else against
    if against is not None and against != opponents:
        raise EuchreError("opponents and against are two names for one option: give only one of them")
    return opponents


def places_taken(rules: Rules, partner: Agent | None) -> int:
    """Return how often each deal is played: with the policy on each side, or with a partner in each seat."""
    return rules.sides if partner is None else rules.seats


def dealt(schedule: Schedule, deals: Array, partner: Agent | None = None) -> tuple[BatchEnv, Array]:
    """Deal one table for each deal and place, and return the batch and the policy's place at each table.

    A *place* is a side, or with a ``partner`` a seat. Of each deal's tables, the first has the policy dealing.
    """
    rules, places = schedule.rules, places_taken(schedule.rules, partner)
    batch = deal_episodes(rules, np.repeat(deals, places), schedule.seed, schedule.purpose, schedule.threads)
    return batch, (batch.dealer + np.arange(len(batch))) % places


def roles(rules: Rules, place: Array, partner: Agent | None) -> Array:
    """Return ``(n, seats)``: who bids in each seat, as `OPPONENT`, `POLICY` or `PARTNER`."""
    from_policy = np.arange(rules.seats) - place[:, None]
    ours = np.where(from_policy % places_taken(rules, partner) == 0, POLICY, PARTNER)
    return np.where(from_policy % rules.sides == 0, ours, OPPONENT)


def bid(
    batch: BatchEnv, place: Array, policy: Agent, opponents: Agent, partner: Agent | None = None
) -> Iterator[PolicyBids]:
    """Play every table up to its opening lead, and yield the policy's decisions on the way."""
    seating = roles(batch.rules, place, partner)
    for turn in play_out(batch, [opponents, policy, partner or policy], seating, until=bidding_is_over):
        if (ours := seating[turn.rows, turn.batch.player] == POLICY).any():
            yield PolicyBids(turn.rows[ours], turn.batch.view(rows=ours), turn.actions[ours])


def play_deals(
    batch: BatchEnv,
    place: Array,
    policies: Sequence[Agent],
    opponents: Agent,
    players: Sequence[Agent],
    partner: Agent | None = None,
) -> Iterator[list[Finished]]:
    """Bid the batch with each policy, then yield for each card player a list of each policy's finished hands."""
    copies, bidders = [batch[:] for _ in policies], roles(batch.rules, place, partner)
    for copy, policy in zip(copies, policies, strict=True):
        finish(copy, [opponents, policy, partner or policy], bidders, until=bidding_is_over)
    at_lead = BatchEnv.concatenate(copies)

    # A Brownstown discard comes after the opening lead, but the bidding policy still makes it. So tables where one
    # is pending count as identical only if the same agent will discard.
    discarders, dealing = [opponents, *policies, *filter(None, [partner])], bidders[np.arange(len(batch)), batch.dealer]
    by_policy = [np.choose(dealing, (0, 1 + index, len(discarders) - 1)) for index in range(len(policies))]
    discarder = at_lead.discard_pending * np.concatenate(by_policy)
    deals = np.column_stack([at_lead.episode_numbers, discarder]).view(np.uint8)
    different, same_as = distinct_rows(deals, at_lead.history().actions.astype(np.uint8))
    seating = np.repeat(discarder[different, None], batch.rules.seats, axis=1)
    for player in players:
        playing = at_lead[different]
        finish(playing, [Composed(bidder, player) for bidder in discarders], seating)
        yield [playing.finished(rows) for rows in same_as.reshape(len(policies), -1)]
