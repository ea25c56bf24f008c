"""Round robins and cross-play, with every pairing on the same deals."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, permutations, product
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.duplicate import Schedule, Side
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.intervals import Bounds, Estimate, Tally
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.agents.specs import AgentLike
from euchre_env.errors import EuchreError
from euchre_env.experiments.contests.pairings import play_pairings
from euchre_env.rules.definition import RulesLike
from euchre_env.util.types import Array, Progress

Pairing = tuple[int, int]


@dataclass(frozen=True)
class Standings:
    """The result of `league` or `cross_play`, in points per hand or in the share of matches won.

    Attributes
    ----------
    schedule
        The rules, the seed, and the number of deals or matches.
    agents
        The agents, in the order given.
    results
        The result for each ``(row, column)`` of indices into ``agents``. In a league it is the row's result against the
        column. In cross-play it is the result of the two as partners.
    ratings
        Each agent's mean result, with an interval that allows for the pairings sharing their deals.
    against
        The fixed opponent in cross-play, or None in a league.
    """

    schedule: Schedule
    agents: list[Agent]
    results: dict[Pairing, Estimate]
    ratings: list[Estimate]
    against: Agent | None = None

    @property
    def names(self) -> list[str]:
        """The agents' labels, in the order given."""
        return [agent.label for agent in self.agents]

    @property
    def ranking(self) -> list[int]:
        """The indices into ``agents``, from the highest rating to the lowest."""
        return sorted(range(len(self.agents)), key=lambda index: -self.ratings[index].mean)

    def rows(self) -> list[dict[str, Any]]:
        """List the pairings' results, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            For each pairing: the two agents, the mean result and its ``"ci95"``.
        """
        metric = self.schedule.metric
        column = "opponent" if self.against is None else "partner"
        return [
            {"agent": self.names[row], column: self.names[other], metric: result.mean, "ci95": list(result.ci95)}
            for (row, other), result in sorted(self.results.items())
        ]

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to what ``euchre league --json`` prints.

        Returns
        -------
        dict
            The ratings from best to worst, the `rows`, and the rules, seed and versions.
        """
        ratings = [
            {
                **self.agents[index].describe(),
                "rating": self.ratings[index].mean,
                "ci95": list(self.ratings[index].ci95),
            }
            for index in self.ranking
        ]
        against = {"against": self.against.describe()} if self.against else {}
        return {"ratings": ratings, "results": self.rows(), **against, **self.schedule.describe()}

    def log(self, board: Board) -> None:
        """Write the ratings and the results to TensorBoard.

        Parameters
        ----------
        board
            The open log.
        """
        group = "league" if self.against is None else "cross_play"
        for name, rating in zip(self.names, self.ratings, strict=True):
            board.estimate(f"{group}_rating/{name}", rating)
        for (row, column), result in self.results.items():
            board.estimate(f"{group}/{self.names[row]}/{self.names[column]}", result)
        board.record(group, self.to_dict)


def league(
    specs: Sequence[AgentLike],
    *,
    against: AgentLike | None = None,
    deals: int | None = None,
    matches: int | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    workers: int = 1,
    address: str | None = None,
    logdir: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Standings:
    """Play every agent against every other on the same duplicate deals, and rate them.

    A rating is an agent's mean result against the whole field, itself included. With two sides, the ratings are
    therefore the least-squares fit whose differences predict the results.

    Parameters
    ----------
    specs
        Two agents or more, as specs, agents or functions.
    against
        If given, play cross-play instead: every partnership of two of the agents, against this opponent.
    deals
        The duplicate deals for each pairing; 10,000 by default.
    matches
        Play this many duplicate matches instead of single deals.
    rules
        The game: a `Rules`, or a preset with any options.
    seed
        Fixes the deals and the agents' random choices.
    threads
        The number of threads; every core by default. It changes no result.
    workers
        The number of processes to share the pairings among.
    address
        The address of a Ray cluster to play the pairings on.
    logdir
        A folder in which to log the result for TensorBoard.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Standings
        Each pairing's result and each agent's rating, with 95% intervals.

    Raises
    ------
    EuchreError
        If there are fewer than two agents, one cannot be loaded, an argument is invalid, or cross-play is asked of a
        game without fixed partners.
    """
    schedule = Schedule.of(rules, deals, matches, seed, threads=threads)
    if isinstance(specs, str) or len(specs) < 2:
        raise EuchreError("a league needs a list of two agents or more")
    field = schedule.load_each([*specs] if against is None else [*specs, against])
    opponent = None if against is None else field.pop()
    line_ups = _round_robin(schedule, specs) if against is None else _partnerships(schedule, specs, against)

    with Board(logdir) as board:
        played = play_pairings(schedule, list(line_ups.values()), progress, workers, address)
        results = np.full((len(field), len(field), schedule.units), schedule.even)
        for (row, column), result in zip(line_ups, played, strict=True):
            results[row, column] = result
            if opponent is None and schedule.rules.sides == 2:
                results[column, row] = 2 * schedule.even - result
        standings = _summarise(schedule, field, results, opponent)
        standings.log(board)
    return standings


def cross_play(specs: Sequence[AgentLike], against: AgentLike = "heuristic", **options: Any) -> Standings:
    """Play every partnership of two of the agents against fixed opponents, to see how well they cooperate.

    Parameters
    ----------
    specs
        Two agents or more, as specs, agents or functions.
    against
        The agent in the opponents' seats.
    **options
        The other keywords of `league`.

    Returns
    -------
    Standings
        The matrix of the partnerships' results, and each agent's mean over its partners.

    Raises
    ------
    EuchreError
        If the game has no fixed partners, or for any reason that `league` does.
    """
    return league(specs, against=against, **options)


def _round_robin(schedule: Schedule, field: Sequence[AgentLike]) -> dict[Pairing, tuple[Side, Side]]:
    # With more than two sides, one A against several Bs differs from one B against several As, so play both.
    pairings = (combinations if schedule.rules.sides == 2 else permutations)(range(len(field)), 2)
    return {(row, column): (field[row], field[column]) for row, column in pairings}


def _partnerships(
    schedule: Schedule, field: Sequence[AgentLike], against: AgentLike
) -> dict[Pairing, tuple[Side, Side]]:
    partners = schedule.rules.seats // schedule.rules.sides - 1
    if not partners:
        raise EuchreError(f"cross-play needs fixed partners, which {schedule.rules} does not have")
    pairings = product(range(len(field)), repeat=2)
    return {(row, column): ([field[row]] + [field[column]] * partners, against) for row, column in pairings}


def _summarise(schedule: Schedule, field: list[Agent], results: Array, against: Agent | None) -> Standings:
    def against_itself(*players: Agent) -> bool:
        return same_player(*players, against or players[0])

    # A league rating includes the agent's result against itself, which is a constant, so its bounds are narrower.
    known = 0 if against else 1 / len(field)
    of_rating = Bounds(*(bound + known * (schedule.even - bound) for bound in schedule.bounds))
    ratings = [Tally(row.mean(axis=0)).estimate(of_rating, against_itself(*field)) for row in results]
    estimates = {
        (row, column): Tally(results[row, column]).estimate(schedule.bounds, against_itself(field[row], field[column]))
        for row, column in product(range(len(field)), repeat=2)
        if against or row != column
    }
    return Standings(schedule, field, estimates, ratings, against)
