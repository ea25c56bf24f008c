"""Comparing groups of training runs, with intervals that allow for the variation of both seeds and deals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice, product
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.intervals import Bounds, Estimate, Tally, over_seeds
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.run_status import runs_in
from euchre_env.agents.specs import AgentLike
from euchre_env.errors import EuchreError
from euchre_env.experiments.contests.entrants import Unfinished, finished_runs, folder_of
from euchre_env.experiments.contests.pairings import play_pairings
from euchre_env.experiments.report.latex import latex_text, tabular
from euchre_env.rules.definition import RulesLike
from euchre_env.util.types import Array, Progress

Group = AgentLike | Sequence[AgentLike]


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`, in points per hand or in the share of matches won.

    Attributes
    ----------
    schedule
        The rules, the seed, and the number of deals or matches.
    groups
        The agents that played, by the name of their group.
    results
        For each pair of group names, the first group's mean result against the second.
    unfinished
        The runs that had not finished training.
    """

    schedule: Schedule
    groups: dict[str, list[Agent]]
    results: dict[tuple[str, str], Estimate]
    unfinished: list[Unfinished] = field(default_factory=list)

    def rows(self) -> list[dict[str, Any]]:
        """List the results, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            For each pair of groups: their names and sizes, the mean result, and the ends of its 95% interval.
        """
        return [
            {
                "group": a,
                "against": b,
                "runs": len(self.groups[a]),
                "against_runs": len(self.groups[b]),
                self.schedule.metric: result.mean,
                "low": result.low,
                "high": result.high,
            }
            for (a, b), result in self.results.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to what ``euchre compare --json`` prints.

        Returns
        -------
        dict
            The `rows`, each group's agents, the unfinished runs, and the rules, seed and versions.
        """
        groups = {name: [agent.describe() for agent in group] for name, group in self.groups.items()}
        runs = [run._asdict() for run in self.unfinished]
        return {"results": self.rows(), "groups": groups, "unfinished": runs, **self.schedule.describe()}

    def latex(self) -> str:
        """Format the results as a LaTeX table.

        Returns
        -------
        str
            A ``tabular`` environment that needs no extra package.
        """
        header = ["Group", "Against", "Runs", self.schedule.metric.replace("_", " "), r"95\% interval"]
        rows = [
            [
                latex_text(a),
                latex_text(b),
                rf"${len(self.groups[a])} \times {len(self.groups[b])}$",
                f"${result.mean:+.3f}$",
                f"$[{result.low:+.3f}, {result.high:+.3f}]$",
            ]
            for (a, b), result in self.results.items()
        ]
        return tabular("llrrr", header, rows)


def compare(
    groups: Mapping[str, Group] | Sequence[AgentLike],
    *,
    deals: int | None = None,
    matches: int | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play every run of each group against every run of each later group, all on the same duplicate deals.

    Unfinished runs are listed in the result, and left out of any group of several runs.

    Parameters
    ----------
    groups
        Two groups or more, as a list, or as a dict that names them. A group is a folder of runs, a list of specs, or
        one spec.
    deals
        The duplicate deals for each pair of runs; 10,000 by default.
    matches
        Play this many duplicate matches instead of single deals.
    rules
        The game: a `Rules`, or a preset with any options.
    seed
        Fixes the deals and the agents' random choices.
    threads
        The number of threads; every core by default. It changes no result.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Comparison
        The mean result for each pair of groups, with a 95% interval over seeds and deals.

    Raises
    ------
    EuchreError
        If there are fewer than two groups, a group is empty or has several runs and none finished, an agent cannot be
        loaded, or an argument is invalid.
    """
    schedule = Schedule.of(rules, deals, matches, seed, threads=threads)
    named = groups if isinstance(groups, Mapping) else {str(group): group for group in groups}
    if isinstance(groups, str) or len(named) < 2:
        raise EuchreError("compare needs two different groups or more")
    runs, stopped = {}, []
    for name, group in named.items():
        runs[name], incomplete = finished_runs(name, _members(group))
        stopped += incomplete
    loaded = iter(schedule.load_each([spec for specs in runs.values() for spec in specs]))
    members = {name: list(islice(loaded, len(specs))) for name, specs in runs.items()}
    pairs = list(combinations(members, 2))
    line_ups = [([one], [other]) for a, b in pairs for one, other in product(members[a], members[b])]
    played, results = iter(play_pairings(schedule, line_ups, progress)), {}
    for a, b in pairs:
        by_deal = np.array([[next(played) for _ in members[b]] for _ in members[a]])
        results[a, b] = between_groups(by_deal, schedule.bounds, same_player(*members[a], *members[b]))
    return Comparison(schedule, members, results, stopped)


def between_groups(results: Array, bounds: Bounds, against_itself: bool = False) -> Estimate:
    """Estimate the mean of ``results[run, opposing run, deal]``, allowing for the variation along all three axes."""
    over_deals = Tally(results.mean(axis=(0, 1))).estimate(bounds, against_itself)
    return over_seeds(over_deals, bounds, results.mean(axis=(1, 2)), results.mean(axis=(0, 2)))


def _members(group: Group) -> Sequence[Any]:
    if isinstance(group, list | tuple):
        if not group:
            raise EuchreError("a group needs at least one run")
        return group
    return (runs_in(folder) if (folder := folder_of(group)) else []) or [group]
