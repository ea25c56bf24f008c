"""Duplicate play: every deal is played once with agent A on each side, so that the luck of the cards cancels out.

A *unit* is one deal or one match, together with its replays from the other sides.
"""

import os
import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.call_rates import CallCounts
from euchre_env.agents.evaluation.identity import agents_within, same_player
from euchre_env.agents.evaluation.intervals import SHARE, Bounds, Estimate, Tally
from euchre_env.agents.evaluation.pacing import batches
from euchre_env.agents.evaluation.payoffs import hand_bounds, match_bounds
from euchre_env.agents.evaluation.playout import deal_episodes, play_out
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.evaluation.recorder import Recorder
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.agents.language.agent import TextAgent
from euchre_env.agents.language.counts import ReplyCounts, counting_replies
from euchre_env.agents.specs import AgentLike, for_each_seat, load
from euchre_env.agents.user_code.agent import Custom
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
_BothCounts = tuple[CallCounts, CallCounts]  # A's and B's


@dataclass(frozen=True)
class Schedule:
    """Which duplicate deals or matches to play, and how many ``units``. The batch size and threads change no result."""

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
        """Validate the arguments of `match`, and build a schedule from them."""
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
        """Load an agent with this schedule's rules, seed and threads."""
        return load(spec, self.rules, self.seed, self.threads)

    def load_each(self, specs: Sequence[AgentLike]) -> list[Agent]:
        """Load several agents. A repeated spec gives the same object, so that self-play can be recognised."""
        keys = [spec if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
        loaded = {key: self.load(spec) for key, spec in dict(zip(keys, specs, strict=True)).items()}
        return [loaded[key] for key in keys]

    def __str__(self) -> str:
        purpose = "" if self.purpose == "reporting" else f"{self.purpose} "
        return f"{self.units:,} duplicate {purpose}{self.unit_name} of {self.rules}, seed {self.seed}"

    @property
    def metric(self) -> str:
        """The name of the main result: ``points_per_hand`` for deals, or ``win_rate`` for matches."""
        return "points_per_hand" if self.episode == "hand" else "win_rate"

    @property
    def bounds(self) -> Bounds:
        """The range of the `metric` for a single deal or match."""
        return hand_bounds(self.rules) if self.episode == "hand" else SHARE

    @property
    def even(self) -> float:
        """The value of the `metric` when an agent plays against itself."""
        return 0.0 if self.episode == "hand" else 1 / self.rules.sides

    @property
    def unit_name(self) -> str:
        """The word for the units: ``deals`` or ``matches``."""
        return "deals" if self.episode == "hand" else "matches"

    def describe(self) -> dict[str, Any]:
        """Return the fields that a result records about the schedule, including its provenance."""
        return {self.unit_name: self.units, "purpose": self.purpose, **provenance(self.rules, self.seed)}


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


@dataclass(frozen=True)
class MatchResult:
    """A's result against B. `match` returns this.

    Attributes
    ----------
    contest
        The schedule, the agents, and the counts of each side's calls.
    reward
        A's mean reward, with its 95% interval. For deals it is in points per hand. For matches it is +1 for a win and
        -1 for a loss, or the money won in a game with stakes.
    wins
        A's win rate with its 95% interval, or None if single deals were played. A draw or a truncated match counts as a
        win shared among the sides.
    played
        The number of duplicate deals or matches. It is less than was asked for only in a partial result.
    """

    contest: Duplicate = field(repr=False)
    reward: Estimate
    wins: Estimate | None
    played: int

    @property
    def points_per_hand(self) -> float | None:
        """A's mean net points per hand, or None if matches were played."""
        return None if self.wins else self.reward.mean

    @property
    def win_rate(self) -> float | None:
        """The fraction of the matches that A won, or None if single deals were played."""
        return self.wins.mean if self.wins else None

    @property
    def ci95(self) -> tuple[float, float]:
        """The 95% confidence interval of `points_per_hand` or `win_rate`."""
        return (self.wins or self.reward).ci95

    @property
    def names(self) -> tuple[str, str]:
        """The names of A and B. A side's different agents are joined by ``&``."""
        a, b = (" & ".join(dict.fromkeys(agent.label for agent in side)) for side in (self.contest.a, self.contest.b))
        return a, b

    @property
    def replies(self) -> dict[str, ReplyCounts]:
        """The counts of calls, bad replies and fallbacks for each `TextAgent` that played, by its name."""
        return {name: self.contest.replies.get(agent, ReplyCounts()) for name, agent in self.text_agents.items()}

    @property
    def text_agents(self) -> dict[str, TextAgent]:
        """Each `TextAgent` that played, by its name. If a name repeats, a number follows it."""
        agents = agents_within([*self.contest.a, *self.contest.b, *self.contest.replies])
        found: dict[str, TextAgent] = {}
        specs = {id(agent.policy): agent.name for agent in agents if isinstance(agent, Custom)}
        for agent in agents:
            if isinstance(agent, TextAgent) and (agent.has_fixed_rules or agent in self.contest.replies):
                name = specs.get(id(agent), agent.name)
                found[f"{name} ({len(found) + 1})" if name in found else name] = agent
        return found

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to plain data.

        Returns
        -------
        dict
            What ``euchre match --json`` prints: the metrics, each side's agents and call rates, and the provenance.
        """
        contest = self.contest
        metrics: dict[str, Any] = {"points_per_hand": self.reward.mean, "ci95": list(self.ci95)}
        if self.wins:
            metrics = {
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
                "rates": counts.rates(),
                "counts": asdict(counts),
                "seats": [agent.describe() for agent in agents],
            }
            for key, name, counts, agents in zip(
                "ab", self.names, contest.call_counts, (contest.a, contest.b), strict=True
            )
        }
        if contest.recorder:
            metrics["records"] = sorted(map(str, contest.recorder.files))
        if text_agents := self.text_agents:
            metrics["replies"] = {
                name: counts.to_dict() | {"fallback": text_agents[name].fallback.label}
                for name, counts in self.replies.items()
            }
        if self.played < contest.schedule.units:
            metrics["planned"] = contest.schedule.units
        return metrics | sides | replace(contest.schedule, units=self.played).describe()


def line_up(schedule: Schedule, a: Side, b: Side) -> Duplicate:
    """Load the agents for A's seats and B's, and return a contest that is ready to play."""
    rules = schedule.rules
    a_seats = rules.seats // rules.sides
    players = schedule.load_each([*for_each_seat(a, a_seats), *for_each_seat(b, rules.seats - a_seats)])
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
    """Compare two agents by duplicate play, in which each deal or match is played once with A on each side.

    In a game without fixed teams, A takes each seat in turn and B takes all the others.

    Parameters
    ----------
    a, b
        An agent in any form that `load` accepts, or a list with one for each of that side's seats. A list of another
        length is a population.
    deals
        The number of single deals. The default is 10,000, unless ``matches`` is given.
    matches
        The number of whole matches to play instead.
    rules
        A `Rules`, or the name of a preset with any options.
    seed
        The seed of the deals and of the agents' random choices.
    purpose
        ``"training"``, ``"tuning"`` or ``"reporting"``. For the same seed, each purpose has independent deals.
    batch_size
        The most tables to play at once. It changes no result. Slow agents play fewer, to finish games steadily.
    threads
        The most threads to use; None is every core. It changes no result.
    logdir
        A folder in which to log the result for TensorBoard.
    record
        A folder in which to write the games as EGN files.
    progress
        A function that is called with the fraction of the work done.

    Returns
    -------
    MatchResult
        A's points per hand or win rate, with its 95% confidence interval.

    Raises
    ------
    EuchreError
        If both ``deals`` and ``matches`` are given, an argument is invalid, an agent cannot be loaded, or ``record`` is
        given for a game that EGN cannot describe.

    Notes
    -----
    If an exception or Ctrl-C stops the play, the games that have ended are written to ``record``, and the exception
    has an attribute ``partial``: the `MatchResult` of the batches that were finished, or None if there were none.
    """
    schedule = Schedule.of(rules, deals, matches, seed, purpose, batch_size, threads)
    if record is not None:
        require_recordable(schedule.rules)
    contest = replace(line_up(schedule, a, b), steady=True)
    if record is not None:
        contest.record(record)
    with Board(logdir) as board:
        result = _play_to_result(contest, progress)
        board.estimate("match/win_rate" if result.wins else "match/points_per_hand", result.wins or result.reward)
        for key, counts in zip("ab", contest.call_counts, strict=True):
            board.scalars(counts.rates(), group=f"rates_{key}")
        board.record("match", result.to_dict)
    return result


def _play_to_result(contest: Duplicate, progress: Progress | None) -> MatchResult:
    """Play the contest. If it is cut short, save its finished games, and attach their result to the exception."""
    schedule, rewards, shares, played = contest.schedule, Tally(), Tally(), 0

    def so_far() -> MatchResult:
        itself, by_deal = contest.against_itself, schedule.episode == "hand"
        reward = rewards.estimate(schedule.bounds if by_deal else match_bounds(schedule.rules), itself)
        return MatchResult(contest, reward, None if by_deal else shares.estimate(SHARE, itself), played)

    try:
        for batch_rewards, batch_shares in contest.play(progress):
            rewards.add(batch_rewards)
            shares.add(batch_shares)
            played += len(batch_rewards)
    except BaseException as error:
        vars(error)["partial"] = so_far() if played else None
        if played:
            error.add_note(f"This exception's .partial has the result of the first {played:,} {schedule.unit_name}.")
        if contest.recorder:
            try:
                contest.recorder.keep()
            except EuchreError as problem:
                warnings.warn(f"not every finished game could be recorded: {problem}", stacklevel=3)
        raise
    return so_far()
