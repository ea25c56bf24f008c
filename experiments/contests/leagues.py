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
    """A figure for each pair of agents: points a hand, or the share of the matches won."""

    schedule: Schedule
    agents: list[Agent]
    results: dict[Pairing, Estimate]  # by row and column
    ratings: list[Estimate]  # each agent's mean result, with an interval that respects the shared deals
    against: Agent | None = None  # in cross-play, where the row and the column are partners

    @property
    def names(self) -> list[str]:
        return [agent.label for agent in self.agents]

    @property
    def ranking(self) -> list[int]:
        return sorted(range(len(self.agents)), key=lambda index: -self.ratings[index].mean)

    def rows(self) -> list[dict[str, Any]]:
        """One record a pairing, which `pandas.DataFrame` takes as it is."""
        figure = self.schedule.figure
        column = "opponent" if self.against is None else "partner"
        return [
            {"agent": self.names[row], column: self.names[other], figure: result.mean, "ci95": list(result.ci95)}
            for (row, other), result in sorted(self.results.items())
        ]

    def to_dict(self) -> dict[str, Any]:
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
    """Play every agent against every other; or with ``against``, every partnership of two against that.

    A league's rating is an agent's mean result against the whole field, itself included, so with two
    sides the ratings are the least-squares fit whose differences predict the results. With several
    ``workers``, or a Ray ``address``, the pairings are played in other processes.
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
    """The matrix of mixed partnerships against fixed opponents. It takes the options of `league`."""
    return league(specs, against=against, **options)


def _round_robin(schedule: Schedule, field: Sequence[AgentLike]) -> dict[Pairing, tuple[Side, Side]]:
    # With more than two sides, one A among Bs is not the mirror of one B among As.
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

    # In a league an agent's result against itself is known, which narrows what its rating can be.
    known = 0 if against else 1 / len(field)
    of_rating = Bounds(*(bound + known * (schedule.even - bound) for bound in schedule.bounds))
    ratings = [Tally(row.mean(axis=0)).estimate(of_rating, against_itself(*field)) for row in results]
    estimates = {
        (row, column): Tally(results[row, column]).estimate(schedule.bounds, against_itself(field[row], field[column]))
        for row, column in product(range(len(field)), repeat=2)
        if against or row != column
    }
    return Standings(schedule, field, estimates, ratings, against)
