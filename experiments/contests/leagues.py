"""Round robins, cross-play and held-out partners, with every pairing on the same deals."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, permutations, product
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.duplicate import Side
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.intervals import Bounds, Estimate, Tally, over_seeds
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.agents.specs import AgentLike
from euchre_env.errors import EuchreError
from euchre_env.experiments.contests.entrants import entrants, require_held_out
from euchre_env.experiments.contests.league_report import FILES, write_report
from euchre_env.experiments.contests.pairings import play_pairings
from euchre_env.experiments.contests.standings import Pairing, Standings
from euchre_env.rules.definition import RulesLike
from euchre_env.util.files import PathLike, claim_folder
from euchre_env.util.types import Array, Progress

LineUps = dict[Pairing, tuple[Side, Side]]

DEFAULT_OPPONENT = "heuristic"


def league(
    specs: AgentLike,
    *,
    against: AgentLike | None = None,
    partners: AgentLike | None = None,
    deals: int | None = None,
    matches: int | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    workers: int = 1,
    address: str | None = None,
    out: PathLike | None = None,
    logdir: PathLike | None = None,
    progress: Progress | None = None,
) -> Standings:
    """Play every agent against every other on the same duplicate deals, and rate them.

    A rating is an agent's mean result against the whole field, itself included. With two sides, the ratings are
    therefore the least-squares fit whose differences predict the results.

    Parameters
    ----------
    specs
        Two agents or more, as specs, agents or functions. A folder of runs enters each of its finished runs.
    against
        If given, play cross-play instead: every partnership of two of the agents, against this opponent.
    partners
        If given, partner each agent with each of these instead, as `zero_shot` does.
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
    out
        A folder in which to write the tables as CSV and LaTeX, a heat map, and the JSON result.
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
        If there are too few agents, one cannot be loaded, an argument is invalid, ``out`` already holds a result, a
        partner is also a candidate, or partnerships are asked of a game without fixed partners.
    """
    schedule = Schedule.of(rules, deals, matches, seed, threads=threads)
    entered, stopped = entrants(specs)
    held_out, stopped_partners = entrants([] if partners is None else partners)
    if partners is None and len(entered) < 2:
        raise EuchreError("a league needs a list of two agents or more, or a folder of two runs or more")
    if partners is not None and not (entered and held_out):
        raise EuchreError("a league with held-out partners needs at least one candidate and one partner")
    if against is None and held_out:
        against = DEFAULT_OPPONENT
    if against is None:
        line_ups = _round_robin(schedule, entered)
    else:
        line_ups = _partnerships(schedule, entered, held_out or entered, against)

    loaded = schedule.load_each([*entered, *held_out] if against is None else [*entered, *held_out, against])
    opponent = None if against is None else loaded.pop()
    field, strangers = loaded[: len(entered)], loaded[len(entered) :]
    require_held_out(field, strangers)
    folder = None if out is None else claim_folder(out, FILES)
    with Board(logdir) as board:
        played = play_pairings(schedule, list(line_ups.values()), progress, workers, address)
        results = np.full((len(field), len(strangers or field), schedule.units), schedule.even)
        for (row, column), result in zip(line_ups, played, strict=True):
            results[row, column] = result
            if opponent is None and schedule.rules.sides == 2:
                results[column, row] = 2 * schedule.even - result
        standings = _summarise(schedule, field, strangers, results, opponent)
        standings = replace(standings, unfinished=stopped + stopped_partners)
        standings.log(board)
    if folder:
        write_report(standings, folder)
    return standings


def cross_play(specs: AgentLike, against: AgentLike = DEFAULT_OPPONENT, **options: Any) -> Standings:
    """Play every partnership of two of the agents against fixed opponents, to see how well they cooperate.

    Parameters
    ----------
    specs
        Two agents or more, as specs, agents or functions. A folder of runs enters each of its finished runs.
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


def zero_shot(
    candidates: AgentLike, partners: AgentLike, against: AgentLike = DEFAULT_OPPONENT, **options: Any
) -> Standings:
    """Partner each candidate with each held-out partner against fixed opponents, to measure zero-shot coordination.

    Parameters
    ----------
    candidates
        The agents to rate, as specs, agents or functions. A folder of runs enters each of its finished runs.
    partners
        Their partners, in the same forms. None may be a candidate.
    against
        The agent in the opponents' seats.
    **options
        The other keywords of `league`.

    Returns
    -------
    Standings
        Each candidate's result with each partner, its mean over them, and the paired differences between those means.

    Raises
    ------
    EuchreError
        If a partner is also a candidate, the game has no fixed partners, or for any reason that `league` does.
    """
    return league(candidates, partners=partners, against=against, **options)


# Each side is given as a list of seats, so that an entrant that is itself a list is taken as a population.
def _round_robin(schedule: Schedule, field: Sequence[AgentLike]) -> LineUps:
    # With more than two sides, one A against several Bs differs from one B against several As, so play both.
    pairings = (combinations if schedule.rules.sides == 2 else permutations)(range(len(field)), 2)
    return {(row, column): ([field[row]], [field[column]]) for row, column in pairings}


def _partnerships(
    schedule: Schedule, field: Sequence[AgentLike], partners: Sequence[AgentLike], against: AgentLike
) -> LineUps:
    seats = schedule.rules.seats // schedule.rules.sides - 1
    if not seats:
        raise EuchreError(f"a league of partnerships needs fixed partners, which {schedule.rules} does not have")
    pairings = product(range(len(field)), range(len(partners)))
    return {(row, column): ([field[row]] + [partners[column]] * seats, [against]) for row, column in pairings}


def _summarise(
    schedule: Schedule, field: list[Agent], partners: list[Agent], results: Array, against: Agent | None
) -> Standings:
    """Estimate every figure from ``results[row, column, deal]``."""
    columns = partners or field

    def against_itself(*players: Agent) -> bool:
        return same_player(*players, against or players[0])

    estimates = {}
    for row, column in np.ndindex(len(field), len(columns)):
        if against or row != column:
            is_exact = against_itself(field[row], columns[column])
            estimates[row, column] = Tally(results[row, column]).estimate(schedule.bounds, is_exact)

    # A league rating includes the agent's result against itself, which is a constant, so its bounds are narrower.
    known = 0 if against else 1 / len(field)
    of_rating = Bounds(*(bound + known * (schedule.even - bound) for bound in schedule.bounds))
    of_lead = of_rating.of_difference
    by_deal, by_column = results.mean(axis=1), results.mean(axis=2)
    ratings = [Tally(row).estimate(of_rating, against_itself(*field, *partners)) for row in by_deal]
    differences: dict[Pairing, Estimate] = {
        (a, b): Tally(by_deal[a] - by_deal[b]).estimate(of_lead, same_player(field[a], field[b]))
        for a, b in permutations(range(len(field)), 2)
    }
    standings = Standings(schedule, field, estimates, ratings, against, partners, differences)
    if len(partners) < 2:
        return standings
    return replace(
        standings,
        ratings_over_partners=[over_seeds(rating, of_rating, by_column[row]) for row, rating in enumerate(ratings)],
        differences_over_partners={
            (a, b): over_seeds(lead, of_lead, by_column[a] - by_column[b]) for (a, b), lead in differences.items()
        },
    )
