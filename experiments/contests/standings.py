"""`Standings`: the result of a round robin, of cross-play, or of candidates with held-out partners."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.experiments.contests.entrants import Unfinished

Pairing = tuple[int, int]


@dataclass(frozen=True)
class Standings:
    """The result of `league`, `cross_play` or `zero_shot`, in points per hand or in the share of matches won.

    Attributes
    ----------
    schedule
        The rules, the seed, and the number of deals or matches.
    agents
        The agents that are rated, in the order given.
    results
        The result for each ``(row, column)`` of indices into ``agents`` and `columns`. In a round robin it is the row's
        result against the column. Otherwise it is the result of the two as partners.
    ratings
        Each agent's mean result, with an interval that allows for the pairings sharing their deals.
    against
        The fixed opponent, or None in a round robin.
    partners
        The held-out partners, if there are any.
    differences
        For each ``(a, b)`` of different indices into ``agents``, a's rating less b's, with an interval paired by deal.
    ratings_over_partners, differences_over_partners
        With two held-out partners or more, the same figures with wider intervals, which take those partners as a sample
        from a larger population. Otherwise they are empty.
    unfinished
        The runs that had not finished training. They are left out of a folder of several runs.
    """

    schedule: Schedule
    agents: list[Agent]
    results: dict[Pairing, Estimate]
    ratings: list[Estimate]
    against: Agent | None = None
    partners: list[Agent] = field(default_factory=list)
    differences: dict[Pairing, Estimate] = field(default_factory=dict)
    ratings_over_partners: list[Estimate] = field(default_factory=list)
    differences_over_partners: dict[Pairing, Estimate] = field(default_factory=dict)
    unfinished: list[Unfinished] = field(default_factory=list)

    @property
    def kind(self) -> str:
        """The name of the function that plays this kind of league: ``league``, ``cross_play`` or ``zero_shot``."""
        if self.partners:
            return "zero_shot"
        return "cross_play" if self.against else "league"

    @property
    def names(self) -> list[str]:
        """The agents' labels, in the order given."""
        return [agent.label for agent in self.agents]

    @property
    def columns(self) -> list[Agent]:
        """The agents that the columns of ``results`` stand for: the held-out partners, or else ``agents``."""
        return self.partners or self.agents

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
        metric, names = self.schedule.metric, self.names
        role = "opponent" if self.against is None else "partner"
        return [
            {"agent": names[row], role: self.columns[column].label, metric: result.mean, "ci95": list(result.ci95)}
            for (row, column), result in sorted(self.results.items())
        ]

    def rating_rows(self) -> list[dict[str, Any]]:
        """List the ratings from best to worst, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            Each agent's ``"name"``, ``"rating"`` and ``"ci95"``, and any ``"ci95_over_partners"``.
        """
        rows = []
        for index in self.ranking:
            rating = self.ratings[index]
            rows.append({"name": self.agents[index].label, "rating": rating.mean, "ci95": list(rating.ci95)})
            if self.ratings_over_partners:
                rows[-1]["ci95_over_partners"] = list(self.ratings_over_partners[index].ci95)
        return rows

    def difference_rows(self) -> list[dict[str, Any]]:
        """List each agent's lead over each one ranked below it, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            The ``"agent"``, the ``"other"``, their ``"difference"`` and its ``"ci95"``, and any
            ``"ci95_over_partners"``.
        """
        rows, names = [], self.names
        for a, b in combinations(self.ranking, 2):
            lead = self.differences[a, b]
            rows.append({"agent": names[a], "other": names[b], "difference": lead.mean, "ci95": list(lead.ci95)})
            if self.differences_over_partners:
                rows[-1]["ci95_over_partners"] = list(self.differences_over_partners[a, b].ci95)
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to what ``euchre league --json`` prints.

        Returns
        -------
        dict
            The ratings from best to worst, the `rows`, the `difference_rows`, any opponent and partners, the unfinished
            runs, and the rules, seed and versions.
        """
        ranked = zip(self.ranking, self.rating_rows(), strict=True)
        fields: dict[str, Any] = {
            "kind": self.kind,
            "ratings": [self.agents[index].describe() | rating for index, rating in ranked],
            "results": self.rows(),
            "differences": self.difference_rows(),
            "unfinished": [run._asdict() for run in self.unfinished],
        }
        if self.against:
            fields["against"] = self.against.describe()
        if self.partners:
            fields["partners"] = [partner.describe() for partner in self.partners]
        return fields | self.schedule.describe()

    def log(self, board: Board) -> None:
        """Write the ratings and the results to TensorBoard.

        Parameters
        ----------
        board
            The open log.
        """
        for name, rating in zip(self.names, self.ratings, strict=True):
            board.estimate(f"{self.kind}_rating/{name}", rating)
        for (row, column), result in self.results.items():
            board.estimate(f"{self.kind}/{self.agents[row].label}/{self.columns[column].label}", result)
        board.record(self.kind, self.to_dict)
