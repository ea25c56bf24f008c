"""`match`, which compares two agents by duplicate play, and its result."""

import os
import warnings
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from euchre_env.agents.evaluation.duplicate import Duplicate, Side, line_up
from euchre_env.agents.evaluation.identity import agents_within
from euchre_env.agents.evaluation.intervals import SHARE, Estimate, Tally
from euchre_env.agents.evaluation.payoffs import match_bounds
from euchre_env.agents.evaluation.schedule import DEFAULT_BATCH, Schedule
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.agents.language.agent import TextAgent
from euchre_env.agents.language.counts import ReplyCounts
from euchre_env.agents.user_code.agent import Custom
from euchre_env.envs.batch import Purpose
from euchre_env.errors import EuchreError
from euchre_env.records import require_recordable
from euchre_env.rules.definition import RulesLike
from euchre_env.util.types import Progress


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
