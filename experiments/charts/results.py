"""`Chart`: an agent's call with every possible hand, and what calling gains with each kind of hand."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.lineups import agents_described, agents_in_words
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.experiments.advice.plans import NO_ACTION
from euchre_env.experiments.charts.gain_tables import GainTables, breakdown_tables, group_tables
from euchre_env.experiments.charts.point_count_fit import Fit
from euchre_env.experiments.report.csv import csv_text
from euchre_env.experiments.report.gain_grid import draw_grids
from euchre_env.experiments.report.rows import flat
from euchre_env.state.seats import seat_phrase
from euchre_env.util.files import claim_folder, write_together
from euchre_env.util.types import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("chart.csv", "chart.png", "system.toml", "values.csv", "values.png", "breakdown.csv", "breakdown.png")


@dataclass(frozen=True)
class Chart:
    """An agent's call with every possible hand in one position, as `chart` returns it.

    Attributes
    ----------
    agent
        The agent whose calls are charted.
    up
        The upcard.
    seat
        The bidder's position, such as ``first`` or ``dealer``.
    round
        The round of bidding, 1 or 2.
    score
        The score, with the bidder's side first.
    seed
        The seed that the chart was made with.
    hands
        The cards of each hand as action ids, with shape ``(n, hand_size)``.
    calls
        Three action ids for each hand, with shape ``(n, 3)``: the call, the choice of whether to go alone, and the
        bidder's own discard. An action that was not taken is -1.
    fit
        The point-count system fitted to the agent, or None if the fit was skipped.
    groups
        The hands grouped by ``suit``, ``trumps``, ``bowers``, ``side_aces`` and ``side_suits``, with the number of
        ``hands`` and the shares that ``call`` and go ``alone``. A hand that calls a different suit is left out of a
        suit's groups. In the second round the suits are ``next`` and ``green``, and the two green suits are pooled.
        With ``worlds``, each also has the ``points`` of calling and its ``gain`` over passing, and the same for a lone
        call under ``alone_``. Each figure has its interval under ``_ci95``, and is None if the rules bar that choice.
    worlds
        The number of worlds on which each group was valued.
    table
        One agent that plays every seat as was assumed in valuing the groups, with the bidder in seat 0.
    measure
        What the groups' gains are in: ``points``, ``win_probability`` or ``money``.
    by
        ``"seat"``, ``"upcard"``, ``"score"`` or None.
    breakdown
        Records like those of ``groups``, but by trumps and bowers alone, for each value of ``by``.
    breakdown_measure
        What their gains are in.
    """

    agent: Agent = field(repr=False)
    up: str
    seat: str
    round: int
    score: tuple[int, ...]
    seed: int
    hands: Array = field(repr=False)
    calls: Array = field(repr=False)
    fit: Fit | None
    groups: list[dict[str, Any]] = field(repr=False)
    worlds: int
    table: Agent = field(repr=False)
    measure: str
    by: str | None = None
    breakdown: list[dict[str, Any]] = field(default_factory=list, repr=False)
    breakdown_measure: str | None = None

    @property
    def title(self) -> str:
        """A heading that names the seat, the upcard, the score and the agent."""
        return f"{self._position()}: the calls of {self.agent.label}"

    def rows(self) -> list[dict[str, Any]]:
        """List the call for every hand, in a form that `pandas.DataFrame` accepts.

        Returns
        -------
        list of dict
            One record per hand, with the keys ``hand``, ``call``, ``alone`` and ``discard``.
        """
        names = self.agent.action_names
        return [
            {
                "hand": " ".join(names[card] for card in reversed(hand)),
                "call": names[call],
                "alone": alone != NO_ACTION and names[alone] == "alone",
                "discard": None if discard == NO_ACTION else names[discard],
            }
            for hand, (call, alone, discard) in zip(self.hands.tolist(), self.calls.tolist(), strict=True)
        ]

    def gain_tables(self) -> dict[str, tuple[str, GainTables]]:
        """Lay out the gains that were measured.

        Returns
        -------
        dict
            A title and the grids of the groups' ``values``, and of any ``breakdown``.
        """
        found, players = {}, agents_in_words(self.table)
        if self.worlds:
            found["values"] = f"{self._position()}, with {players}", group_tables(self.groups, self.measure)
        if self.by and self.breakdown_measure:
            tables = breakdown_tables(self.breakdown, self.by, self.breakdown_measure)
            found["breakdown"] = f"{self._position(self.by)}, with {players}", tables
        return found

    def figure(self) -> "Figure":
        """Draw the chart's groups as a coloured grid.

        Returns
        -------
        matplotlib.figure.Figure
            The picture that `write` saves as ``chart.png``.
        """
        from euchre_env.experiments.charts.plot import draw_chart  # matplotlib is slow to import

        return draw_chart(self.title, self.groups)

    def write(self, out: str | os.PathLike[str]) -> None:
        """Save the calls, the values and any breakdown, each as a CSV file and a picture, and any fitted system.

        Parameters
        ----------
        out
            The folder to write to. It is created if necessary.

        Raises
        ------
        EuchreError
            If the folder already holds any of those files, or cannot be written.
        """
        folder, contents = claim_folder(out, FILES), dict.fromkeys(FILES, None) | self._contents()
        write_together({folder / name: content for name, content in contents.items()})

    def to_dict(self) -> dict[str, Any]:
        """Convert the chart to JSON values, as ``euchre chart --json`` prints it.

        Returns
        -------
        dict
            The position, the groups, every hand's call, the system, any breakdown, the agents and the provenance.
        """
        return {
            **{key: getattr(self, key) for key in ("up", "seat", "round", "groups", "worlds", "measure")},
            "score": list(self.score),
            "hands": self.rows(),
            "system": self.fit and self.fit.to_dict(),
            "breakdown": self.by and {"by": self.by, "measure": self.breakdown_measure, "groups": self.breakdown},
            **agents_described(self.table),
            **provenance(self.agent.rules, self.seed),
        }

    def _contents(self) -> dict[str, bytes]:
        from euchre_env.experiments.report.html import png  # matplotlib is slow to import

        contents = {"chart.csv": csv_text(self.rows()).encode(), "chart.png": png(self.figure())}
        if self.fit:
            contents["system.toml"] = self.fit.system.to_toml().encode()
        for name, (title, tables) in self.gain_tables().items():
            records = self.groups if name == "values" else self.breakdown
            contents[f"{name}.csv"] = csv_text(map(flat, records)).encode()
            contents[f"{name}.png"] = png(draw_grids(title, *tables))
        return contents

    def _position(self, by: str | None = None) -> str:
        """Name the seat, the upcard and the score, except for the one that varies."""
        seat = "Each seat" if by == "seat" else seat_phrase(self.seat).capitalize()
        upcard = f"{'each upcard' if by == 'upcard' else self.up} {'up' if self.round == 1 else 'turned down'}"
        return f"{seat}, {upcard}, at {'each score' if by == 'score' else '-'.join(map(str, self.score))}"
