"""Playing deals for a `CallBook`.

Each auction is followed while the system passes. Wherever it could call instead, a copy of the table plays that call
out, with a partner and alone. The card player sees the true bids, so it infers what it would in a match.
"""

from dataclasses import replace

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.composed import Composed
from euchre_env.agents.evaluation.playout import bidding_is_over, finish, play_out
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.nn.repeated_rows import distinct_rows
from euchre_env.agents.rulebased.pointcount import System, Thresholds
from euchre_env.agents.rulebased.pointcount_terms import (
    CALLS,
    SEATS,
    TERMS,
    after_each_discard,
    call_of,
    cards_held,
    is_blind,
    seat_of,
    term_counts,
)
from euchre_env.agents.tuning.call_book import BOOKED_CALL, BOOKED_TABLE, CallBook
from euchre_env.cards import SUITS
from euchre_env.envs.batch import BatchEnv
from euchre_env.experiments.bidding_benchmark.auctions import POLICY, dealt, roles
from euchre_env.state.view import View
from euchre_env.util.types import Array


class _Numbering:
    """Numbers the different rows that it is shown, in order of appearance."""

    def __init__(self, width: int, dtype: type[np.integer]) -> None:
        self._width, self._dtype = width, dtype
        self._numbers: dict[bytes, int] = {}

    def of(self, rows: Array) -> Array:
        """Return the number of each row."""
        rows = np.ascontiguousarray(rows, self._dtype)
        firsts, groups = distinct_rows(rows.view(np.uint8))
        numbers = [self._numbers.setdefault(row.tobytes(), len(self._numbers)) for row in rows[firsts]]
        return np.asarray(np.take(numbers, groups))

    def rows(self) -> Array:
        """Return the different rows, by number."""
        return np.frombuffer(b"".join(self._numbers), self._dtype).reshape(-1, self._width)


class BookKeeper:
    """Plays the tuning deals of a schedule's game and seed, at the same tables as `bidding` would.

    Attributes
    ----------
    deals
        The number of deals played so far.
    """

    def __init__(self, schedule: Schedule, opponents: Agent, play: Agent, partner: Agent | None) -> None:
        self.schedule, self.rules, self.deals = replace(schedule, purpose="tuning"), schedule.rules, 0
        # This system counts every hand as 0, so it calls only when it must. It discards as every system does.
        passer = System(call=Thresholds.of(np.ones((len(CALLS), len(SEATS))))).agent(self.rules)
        self._bidders, self._play, self._partner = [opponents, passer, partner or passer], play, partner
        self._terms, self._hands = _Numbering(len(TERMS), np.int8), _Numbering(self.rules.hand_size, np.int32)
        self._tables: list[Array] = []
        self._calls: list[Array] = []

    @property
    def agents(self) -> list[Agent]:
        """Every agent at the table."""
        return [*self._bidders, self._play]

    def add(self, deals: int) -> None:
        """Play the next deals, all in one batch."""
        passed, place = dealt(self.schedule, self.deals + np.arange(deals), self._partner)
        called, table, calls = self._pass_throughout(passed, place)
        alone, may_choose = self._branch_alone(called, place[table], calls)

        hands = BatchEnv.concatenate([passed, called, alone])
        rewards = self._rewards(hands, np.concatenate([place, place[table], place[table[may_choose]]]))
        tables = np.zeros(len(passed), BOOKED_TABLE)
        tables["reward"], calls["reward"], lone_rewards = np.split(rewards, np.cumsum([len(passed), len(called)]))
        calls["lone_reward"] = calls["reward"]
        calls["lone_reward"][may_choose] = lone_rewards

        sizes = np.bincount(table, minlength=len(passed))
        tables["stop"] = sum(map(len, self._calls)) + sizes.cumsum()
        tables["start"] = tables["stop"] - sizes
        self._tables.append(tables)
        self._calls.append(calls[np.argsort(table, kind="stable")])
        self.deals += deals

    def book(self) -> CallBook:
        """Return the book of all the deals so far."""
        self._tables = [np.concatenate(self._tables, dtype=BOOKED_TABLE)]
        self._calls = [np.concatenate(self._calls, dtype=BOOKED_CALL)]
        return CallBook(self._tables[0], self._calls[0], self._terms.rows(), self._hands.rows())

    def _pass_throughout(self, batch: BatchEnv, place: Array) -> tuple[BatchEnv, Array, Array]:
        """Bid until trump is made, with the system passing.

        Returns a copy of the table just after each call that it could have made instead, the row of ``batch`` that
        each is a copy of, and their `BookedCall` records.
        """
        seating, suits = roles(self.rules, place, self._partner), np.array([*map(batch.action_names.index, SUITS)])
        copies, origins, records = [batch[:0]], [np.zeros(0, np.int64)], [np.zeros(0, BOOKED_CALL)]
        for turn in play_out(batch, self._bidders, seating, until=lambda tables: tables.maker >= 0):
            view, blind = turn.view, is_blind(turn.view)  # every system names the same suit blind
            is_ours = view.in_phase("order", "name") & (seating[turn.rows, view.player] == POLICY)
            may_call = np.where(blind[:, None], turn.actions[:, None] == suits, view.action_mask[:, suits])
            rows, trump = np.nonzero(may_call & is_ours[:, None])
            if len(rows):
                callers, calls = view[rows], np.zeros(len(rows), BOOKED_CALL)
                kind = np.where(blind[rows], CALLS.index("order"), call_of(callers, trump))
                calls["hand"] = calls["lone_hand"] = self._number_hands(callers, trump)
                calls["cell"] = kind * len(SEATS) + seat_of(callers)
                calls["is_forced"] = ~callers.action_mask[:, batch.action_names.index("pass")]
                calls["ends_turn"] = np.diff(rows, append=-1) != 0
                copies.append(turn.batch[rows])
                copies[-1].step(suits[trump])
                origins.append(turn.rows[rows])
                records.append(calls)
        return BatchEnv.concatenate(copies), np.concatenate(origins), np.concatenate(records, dtype=BOOKED_CALL)

    def _branch_alone(self, called: BatchEnv, place: Array, calls: Array) -> tuple[BatchEnv, Array]:
        """Bid on to the lone call. Where there is one, return a copy of the table that goes alone, and its row."""
        seating = roles(self.rules, place, self._partner)
        finish(called, self._bidders, seating, until=lambda tables: tables.in_phase("alone", "play", "over"))
        alone = called[rows := np.flatnonzero(called.in_phase("alone"))]
        if len(rows):
            calls["lone_hand"][rows] = self._number_hands(alone.view(), alone.trump)
            alone.step(np.full(len(rows), alone.action_names.index("alone")))
        return alone, rows

    def _rewards(self, hands: BatchEnv, place: Array) -> Array:
        """Finish the hands, and return the reward of the system's side in each, times the number of other sides."""
        seating, sides = roles(self.rules, place, self._partner), self.rules.sides
        finish(hands, self._bidders, seating, until=bidding_is_over)
        # Only a Brownstown discard is left for a bidder. One agent for all the other tables makes larger batches.
        players = [self._play, *(Composed(bidder, self._play) for bidder in self._bidders)]
        finish(hands, players, (1 + seating) * hands.discard_pending[:, None])
        points = hands.finished().points
        return np.asarray(sides * points[np.arange(len(hands)), place % sides] - points.sum(axis=1))

    def _number_hands(self, view: View, trump: Array) -> Array:
        """Return the index into `CallBook.hands` of each mover's hand."""
        held, size = cards_held(view), self.rules.hand_size
        kept = np.tile(self._terms.of(term_counts(view, trump, held))[:, None], size)
        if len(rows := np.flatnonzero(np.bitwise_count(held) > size)):
            dealers = view[rows]
            for discard, hands in enumerate(after_each_discard(dealers)):
                kept[rows, discard] = self._terms.of(term_counts(dealers, trump[rows], hands))
        return self._hands.of(np.sort(kept, axis=1))
