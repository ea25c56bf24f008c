"""Groups of runs against each other, with intervals that allow for the luck of the seeds as well as of the deals."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.duplicate import Schedule
from euchre_env.agents.intervals import Estimate
from euchre_env.agents.specs import AgentLike
from euchre_env.agents.tables import Progress
from euchre_env.engine.compiled import Array
from euchre_env.errors import EuchreError
from euchre_env.experiments.pairings import play_pairings
from euchre_env.outputs import user_path
from euchre_env.rules import RulesLike

_RESAMPLES = 2000
_AT_ONCE = 10**7  # resampled deals
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}

Group = AgentLike | Sequence[AgentLike]


@dataclass(frozen=True)
class Comparison:
    schedule: Schedule
    groups: dict[str, list[Agent]]
    results: dict[tuple[str, str], Estimate]  # the first group's mean result against the second

    def rows(self) -> list[dict[str, Any]]:
        """One record for each two groups, which `pandas.DataFrame` takes as it is."""
        return [
            {
                "group": a,
                "against": b,
                "runs": len(self.groups[a]),
                "against_runs": len(self.groups[b]),
                self.schedule.figure: result.mean,
                "low": result.low,
                "high": result.high,
            }
            for (a, b), result in self.results.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        groups = {name: [agent.describe() for agent in group] for name, group in self.groups.items()}
        return {"results": self.rows(), "groups": groups, **self.schedule.describe()}

    def latex(self) -> str:
        """A `tabular` that needs no package."""
        lines = [
            rf"Group & Against & Runs & {_as_latex(self.schedule.figure.replace('_', ' '))} & 95\% interval \\ \hline"
        ]
        for (a, b), result in self.results.items():
            runs = rf"${len(self.groups[a])} \times {len(self.groups[b])}$"
            figures = f"${result.mean:+.3f}$ & $[{result.low:+.3f}, {result.high:+.3f}]$"
            lines.append(rf"{_as_latex(a)} & {_as_latex(b)} & {runs} & {figures} \\")
        return "\n".join([r"\begin{tabular}{llrrr}", *lines, r"\end{tabular}", ""])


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
    """Play every run of each group against every run of each later group, all on the same deals.

    A group is a folder of runs, a list of specs, or one spec. A dict names the groups.
    """
    schedule = Schedule.of(rules, deals, matches, seed, threads=threads)
    named = groups if isinstance(groups, Mapping) else {str(group): group for group in groups}
    if isinstance(groups, str) or len(named) < 2:
        raise EuchreError("compare needs two different groups or more")
    members = {name: [schedule.load(spec) for spec in _members(group)] for name, group in named.items()}
    pairs = list(combinations(members, 2))
    line_ups = [([one], [other]) for a, b in pairs for one, other in product(members[a], members[b])]
    played, rng, results = iter(play_pairings(schedule, line_ups, progress)), np.random.default_rng(seed), {}
    for a, b in pairs:
        results[a, b] = resampled(np.array([[next(played) for _ in members[b]] for _ in members[a]]), rng)
    return Comparison(schedule, members, results)


def resampled(results: Array, rng: np.random.Generator) -> Estimate:
    """The mean of ``results[run, opposing run, deal]``, with a bootstrap interval over all three."""
    units = results.shape[2]

    def weights(size: int, count: int) -> Array:
        draws = max(size - 1, 1)  # one fewer than there are, or few seeds would look too alike
        return rng.multinomial(draws, np.full(size, 1 / size), count) / draws

    means: list[float] = []
    while len(means) < _RESAMPLES:
        count = min(max(_AT_ONCE // units, 1), _RESAMPLES)
        ours, theirs, deals = (weights(size, count) for size in results.shape)
        means += np.einsum("abr,ra,rb->r", results @ deals.T, ours, theirs).tolist()
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return Estimate(float(results.mean()), low, high)


def _members(group: Group) -> Sequence[Any]:
    if isinstance(group, list | tuple):
        if not group:
            raise EuchreError("a group needs at least one run")
        return group
    if isinstance(group, str | os.PathLike) and os.path.isdir(user_path(group)):  # noqa: PTH112 (long names raise)
        return sorted(file.parent for file in user_path(group).glob("*/weights.safetensors")) or [group]
    return [group]


def _as_latex(text: str) -> str:
    return re.sub(r"[\\~^<>|\[*&%$#_{}]", lambda found: _LATEX.get(found[0], "\\" + found[0]), text)
