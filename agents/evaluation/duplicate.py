"""Duplicate play: every deal is played once with A on each side, so that the cards cancel."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.call_rates import Habits
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.intervals import SHARE, Bounds, Estimate, Tally
from euchre_env.agents.evaluation.payoffs import hand_bounds, match_bounds
from euchre_env.agents.evaluation.playout import deal_episodes, play_out
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.evaluation.recorder import Recorder
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.agents.specs import AgentLike, load
from euchre_env.envs.batch import MAX_TABLES, Episode, Purpose
from euchre_env.errors import EuchreError, whole_number
from euchre_env.records import require_recordable
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.finished import Finished
from euchre_env.util.threads import thread_count
from euchre_env.util.types import Array, Progress

DEFAULT_DEALS = 10_000
DEFAULT_BATCH = 4096
MAX_UNITS = 10**9

Side = AgentLike | Sequence[AgentLike]


@dataclass(frozen=True)
class Schedule:
    """Which duplicate deals or matches to play. Its batch size and threads change no result."""

    rules: Rules
    episode: Episode
    units: int
    seed: int
    purpose: Purpose
    batch_size: int
    threads: int

    @classmethod
    def of(
        cls,
        rules: RulesLike,
        deals: int | None = None,
        matches: int | None = None,
        seed: int = 0,
        purpose: Purpose = "reporting",
        batch_size: int = DEFAULT_BATCH,
        threads: int | None = None,
    ) -> "Schedule":
        if deals is not None and matches is not None:
            raise EuchreError("give a number of deals or a number of matches, not both")
        if matches is None:
            units = whole_number("deals", DEFAULT_DEALS if deals is None else deals, 2, MAX_UNITS)
        else:
            units = whole_number("matches", matches, 2, MAX_UNITS)
        batch_size = whole_number("batch_size", batch_size, 1, MAX_TABLES)
        episode: Episode = "hand" if matches is None else "match"
        return cls(Rules.of(rules), episode, units, seed, purpose, batch_size, thread_count(threads))

    def load(self, spec: AgentLike) -> Agent:
        return load(spec, self.rules, self.seed, self.threads)

    def load_each(self, specs: Sequence[AgentLike]) -> list[Agent]:
        """`load`, with one agent for a spec that is given twice, so that it is known to be playing itself."""
        keys = [spec if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
        loaded = {key: self.load(spec) for key, spec in dict(zip(keys, specs, strict=True)).items()}
        return [loaded[key] for key in keys]

    def __str__(self) -> str:
        return f"{self.units:,} duplicate {self.unit_name} of {self.rules}, seed {self.seed}"

    @property
    def figure(self) -> str:
        return "points_per_hand" if self.episode == "hand" else "win_rate"

    @property
    def bounds(self) -> Bounds:
        """Of the `figure` for one deal or match."""
        return hand_bounds(self.rules) if self.episode == "hand" else SHARE

    @property
    def even(self) -> float:
        """The `figure` of an agent against itself."""
        return 0.0 if self.episode == "hand" else 1 / self.rules.sides

    @property
    def unit_name(self) -> str:
        return "deals" if self.episode == "hand" else "matches"

    def describe(self) -> dict[str, Any]:
        return {self.unit_name: self.units, "purpose": self.purpose, **provenance(self.rules, self.seed)}


@dataclass
class Duplicate:
    """A contest between two line-ups, and what it has counted so far."""

    schedule: Schedule
    a: list[Agent]  # one for each seat of a side
    b: list[Agent]  # for the other seats, clockwise
    habits: tuple[Habits, Habits] = field(default_factory=lambda: (Habits(), Habits()))
    truncated: int = 0
    recorder: Recorder | None = None

    @property
    def against_itself(self) -> bool:
        """Whether every playing of a deal has the same agents in the same seats."""
        players = self.a + self.b
        return all(same_player(*(players[index] for index in seat)) for seat in self._seating(players).T)

    def record(self, folder: str | os.PathLike[str]) -> None:
        """Have the games written there as they are played."""
        plan, players = self.schedule, self.a + self.b
        names = [[players[index].label for index in seats] for seats in self._seating(players)]
        self.recorder = Recorder(folder, plan.rules, plan.episode, plan.units, names)

    def play(self, progress: Progress | None = None) -> Iterator[tuple[Array, Array]]:
        """Batch by batch, A's reward and its share of the wins for each unit, as means over the sides."""
        plan, sides = self.schedule, self.schedule.rules.sides
        per_batch = max(plan.batch_size // sides, 1)
        for first in range(0, plan.units, per_batch):
            units = np.arange(first, min(first + per_batch, plan.units))
            yield self._play_units(units, progress)

    def _play_units(self, units: Array, progress: Progress | None) -> tuple[Array, Array]:
        plan, sides = self.schedule, self.schedule.rules.sides
        batch = deal_episodes(plan.rules, np.repeat(units, sides), plan.seed, plan.purpose, plan.threads, plan.episode)
        rows, side = np.arange(len(batch)), np.tile(np.arange(sides), len(units))
        players = list(dict.fromkeys(self.a + self.b))
        rewards = np.zeros(len(batch))
        for turn in play_out(batch, players, self._seating(players)[side]):
            step = turn.play()
            rewards += step.rewards[rows, side]
            if step.hand_over.any() and (plan.episode == "match" or self.recorder):
                self._count(batch.finished(step.hand_over), side[step.hand_over])
            if progress:
                progress((units[0] + np.sum(step.terminated | step.truncated) / sides) / plan.units)
        self.truncated += int(step.truncated.sum())
        last_hands = batch.finished()
        if self.recorder:
            self.recorder.write(int(units[-1]) + 1)
        elif plan.episode == "hand":  # there are no others, and counting them together is quicker
            self._count(last_hands, side)

        winners = last_hands.winners | ~last_hands.winners.any(axis=1, keepdims=True)  # none: a draw
        shares = winners[rows, side] / winners.sum(axis=1)
        # Rounding clears the float32 residue of thirds and fifths, so that equal agents tie exactly.
        return rewards.reshape(-1, sides).mean(axis=1).round(6) + 0.0, shares.reshape(-1, sides).mean(axis=1).round(12)

    def _count(self, hands: Finished, side: Array) -> None:
        """``side`` is A's in each hand."""
        by_a = hands.maker % self.schedule.rules.sides == side
        self.habits[0].add(hands, by_a)
        self.habits[1].add(hands, ~by_a)
        if self.recorder:
            self.recorder.add(hands, side)

    def _seating(self, players: list[Agent]) -> Array:
        """``[A's side, seat]``: who sits there."""
        if self.schedule.rules.sides == 2:
            pairs = [(players.index(a), players.index(b)) for a, b in zip(self.a, self.b, strict=True)]
            return np.array([np.ravel(pairs), np.ravel(np.fliplr(pairs))])
        line_up = [players.index(agent) for agent in self.a + self.b]
        return np.array([np.roll(line_up, side) for side in range(len(line_up))])


@dataclass(frozen=True)
class MatchResult:
    """A's result against B."""

    contest: Duplicate = field(repr=False)
    reward: Estimate  # points a hand; or over matches +1 and -1, or the money won
    wins: Estimate | None  # A's share of the matches; a draw or a truncated match is shared

    @property
    def points_per_hand(self) -> float | None:
        return None if self.wins else self.reward.mean

    @property
    def win_rate(self) -> float | None:
        return self.wins.mean if self.wins else None

    @property
    def ci95(self) -> tuple[float, float]:
        """The interval of `points_per_hand` or `win_rate`."""
        return (self.wins or self.reward).ci95

    @property
    def names(self) -> tuple[str, str]:
        a, b = (" & ".join(dict.fromkeys(agent.label for agent in side)) for side in (self.contest.a, self.contest.b))
        return a, b

    def to_dict(self) -> dict[str, Any]:
        """Everything, as ``euchre match --json`` prints it."""
        contest = self.contest
        figures: dict[str, Any] = {"points_per_hand": self.reward.mean, "ci95": list(self.ci95)}
        if self.wins:
            figures = {
                "win_rate": self.wins.mean,
                "ci95": list(self.ci95),
                "even_win_rate": contest.schedule.even,
                "reward_per_match": self.reward.mean,
                "reward_ci95": list(self.reward.ci95),
                "truncated": contest.truncated,
            }
        sides = {
            key: {
                "name": name,
                "rates": habits.rates(),
                "counts": asdict(habits),
                "seats": [agent.describe() for agent in agents],
            }
            for key, name, habits, agents in zip("ab", self.names, contest.habits, (contest.a, contest.b), strict=True)
        }
        if contest.recorder:
            figures["records"] = sorted(map(str, contest.recorder.files))
        return figures | sides | contest.schedule.describe()


def line_up(schedule: Schedule, a: Side, b: Side) -> Duplicate:
    """Load the agents for A's seats and for the rest."""
    rules, seated = schedule.rules, []
    a_seats = rules.seats // rules.sides
    for name, side, seats in (("A", a, a_seats), ("B", b, rules.seats - a_seats)):
        specs: list[Any] = list(side) if isinstance(side, list | tuple) else [side]
        if len(specs) not in (1, seats):
            raise EuchreError(f"in {rules} {name} has {seats} seats: give one agent or {seats}, not {len(specs)}")
        seated += specs * (seats // len(specs))
    players = schedule.load_each(seated)
    return Duplicate(schedule, a=players[:a_seats], b=players[a_seats:])


def match(
    a: Side,
    b: Side,
    *,
    deals: int | None = None,
    matches: int | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    purpose: Purpose = "reporting",
    batch_size: int = DEFAULT_BATCH,
    threads: int | None = None,
    logdir: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> MatchResult:
    """Play A against B on duplicate deals, or duplicate matches. A list gives each of a side's seats its agent.

    Without fixed teams A takes each seat in turn, and B all of the others. ``record`` is a folder for EGN files.
    """
    schedule = Schedule.of(rules, deals, matches, seed, purpose, batch_size, threads)
    if record is not None:
        require_recordable(schedule.rules)
    contest = line_up(schedule, a, b)
    if record is not None:
        contest.record(record)
    with Board(logdir) as board:
        rewards, shares = Tally(), Tally()
        for batch_rewards, batch_shares in contest.play(progress):
            rewards.add(batch_rewards)
            shares.add(batch_shares)
        itself, by_deal = contest.against_itself, matches is None
        reward = rewards.estimate(schedule.bounds if by_deal else match_bounds(schedule.rules), itself)
        result = MatchResult(contest, reward, None if by_deal else shares.estimate(SHARE, itself))
        board.estimate("match/win_rate" if result.wins else "match/points_per_hand", result.wins or result.reward)
        for key, habits in zip("ab", contest.habits, strict=True):
            board.scalars(habits.rates(), group=f"rates_{key}")
        board.record("match", result.to_dict)
    return result
