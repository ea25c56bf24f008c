"""Duplicate play: every deal is played once with agent A on each side, so that the luck of the cards cancels out.

The deals or matches are the units of a `Schedule`.
"""

import os
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.call_rates import CallCounts
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.pacing import batches
from euchre_env.agents.evaluation.playout import deal_episodes, play_out
from euchre_env.agents.evaluation.recorder import Recorder
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.language.counts import ReplyCounts, counting_replies
from euchre_env.agents.specs import AgentLike, for_each_seat
from euchre_env.state.finished import Finished
from euchre_env.util.types import Array, Progress

Side = AgentLike | Sequence[AgentLike]
_BothCounts = tuple[CallCounts, CallCounts]  # A's and B's


@dataclass
class Duplicate:
    """A duplicate contest between A's agents and B's, with the counts gathered so far."""

    schedule: Schedule
    a: list[Agent]  # one for each seat of a side
    b: list[Agent]  # for the other seats, clockwise
    call_counts: _BothCounts = field(default_factory=lambda: (CallCounts(), CallCounts()))
    truncated: int = 0  # the matches that reached `max_hands`
    recorder: Recorder | None = None
    replies: dict[Agent, ReplyCounts] = field(default_factory=dict)  # of each text agent
    steady: bool = False  # whether slow agents play small batches, so that an interruption loses little
    replays_agree: bool = True  # whether all the replays of each unit have had the same moves

    @property
    def against_itself(self) -> bool:
        """Whether A and B are the same agents, and every replay was identical. A user's agent may play at random."""
        players = self.a + self.b
        return self.replays_agree and all(
            same_player(*(players[index] for index in seat)) for seat in self._seating(players).T
        )

    def record(self, folder: str | os.PathLike[str]) -> None:
        """Arrange for the games to be written to ``folder`` as EGN files while they are played."""
        plan, players = self.schedule, self.a + self.b
        names = [[players[index].label for index in seats] for seats in self._seating(players)]
        self.recorder = Recorder(folder, plan.rules, plan.episode, plan.units, names)

    def play(self, progress: Progress | None = None) -> Iterator[tuple[Array, Array]]:
        """Play the schedule, and yield two arrays for each batch: A's reward in each unit, and its share of the win.

        Both are averaged over the sides from which A played the unit.
        """
        plan = self.schedule
        most = max(plan.batch_size // plan.rules.sides, 1)
        for units in batches(plan.units, most, self.a + self.b if self.steady else []):
            counts = deepcopy(self.call_counts)  # a batch that is cut short must not be counted
            with counting_replies() as replies:
                outcome = self._play_units(units, counts, progress)
            self.call_counts = counts
            for agent, more in replies.items():
                self.replies.setdefault(agent, ReplyCounts()).add(more)
            yield outcome
            if self.recorder:
                self.recorder.write()

    def _play_units(self, units: Array, counts: _BothCounts, progress: Progress | None) -> tuple[Array, Array]:
        plan, sides = self.schedule, self.schedule.rules.sides
        batch = deal_episodes(plan.rules, np.repeat(units, sides), plan.seed, plan.purpose, plan.threads, plan.episode)
        rows, side = np.arange(len(batch)), np.tile(np.arange(sides), len(units))
        players = list(dict.fromkeys(self.a + self.b))
        rewards = np.zeros(len(batch))
        for turn in play_out(batch, players, self._seating(players)[side]):
            step = turn.play()
            rewards += step.rewards[rows, side]
            ended = step.terminated | step.truncated
            if self.replays_agree:
                self.replays_agree = not np.ptp(turn.actions.reshape(-1, sides), axis=1).any()
            if (over := step.hand_over).any() and (plan.episode == "match" or self.recorder):
                self._count(hands := batch.finished(over), side[over], counts)
                if self.recorder:
                    self.recorder.add(hands, side[over], ended[over])
            if progress:
                progress((units[0] + np.sum(ended) / sides) / plan.units)
        self.truncated += int(step.truncated.sum())
        last_hands = batch.finished()
        if plan.episode == "hand" and not self.recorder:  # counting the tables' single hands all at once is quicker
            self._count(last_hands, side, counts)

        winners = last_hands.winners | ~last_hands.winners.any(axis=1, keepdims=True)  # no winner counts as a draw
        shares = winners[rows, side] / winners.sum(axis=1)
        # Round away the float32 error in rewards such as 1/3 and 1/5, so that identical agents tie exactly.
        return rewards.reshape(-1, sides).mean(axis=1).round(6) + 0.0, shares.reshape(-1, sides).mean(axis=1).round(12)

    def _count(self, hands: Finished, side: Array, counts: _BothCounts) -> None:
        """Add finished hands to the call counts. ``side`` is the side that A played in each."""
        by_a = hands.maker % self.schedule.rules.sides == side
        counts[0].add(hands, by_a)
        counts[1].add(hands, ~by_a)

    def _seating(self, players: list[Agent]) -> Array:
        """Return ``[A's side, seat]``: the index in ``players`` of the agent in that seat when A plays that side."""
        if self.schedule.rules.sides == 2:
            pairs = [(players.index(a), players.index(b)) for a, b in zip(self.a, self.b, strict=True)]
            return np.array([np.ravel(pairs), np.ravel(np.fliplr(pairs))])
        line_up = [players.index(agent) for agent in self.a + self.b]
        return np.array([np.roll(line_up, side) for side in range(len(line_up))])


def line_up(schedule: Schedule, a: Side, b: Side) -> Duplicate:
    """Load the agents for A's seats and B's, and return a contest that is ready to play."""
    rules = schedule.rules
    a_seats = rules.seats // rules.sides
    players = schedule.load_each([*for_each_seat(a, a_seats), *for_each_seat(b, rules.seats - a_seats)])
    return Duplicate(schedule, a=players[:a_seats], b=players[a_seats:])
