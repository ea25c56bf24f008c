"""A league's tables for the terminal, and its files: CSV, LaTeX, a heat map and the JSON result."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.experiments.contests.standings import Standings
from euchre_env.experiments.report.csv import csv_text
from euchre_env.experiments.report.latex import latex_text, tabular
from euchre_env.experiments.report.rows import TextTable
from euchre_env.util.files import printable, write_together

FILES = ("ratings.csv", "results.csv", "differences.csv", "ratings.tex", "results.tex", "heatmap.png", "result.json")


def write_report(standings: Standings, folder: Path) -> None:
    """Write `FILES` into the folder. With a single candidate there are no differences, and no file of them."""
    differences, key = standings.difference_rows(), partner_key(standings)
    contents = (
        _csv(standings.rating_rows()),
        _csv(standings.rows()),
        _csv(differences) if differences else None,
        _latex(ratings_table(standings)),
        _latex(results_table(standings, named=True), key),
        _heat_map(standings),
        json.dumps(standings.to_dict(), indent=2).encode(),
    )
    write_together({folder / name: content for name, content in zip(FILES, contents, strict=True)})


def unit(standings: Standings) -> str:
    """Return what the figures measure, in words."""
    return "points a hand" if standings.schedule.episode == "hand" else "matches won"


def meeting(standings: Standings) -> str:
    """Return how the agent of a row met the agent of a column, in words."""
    if standings.against:
        return f"partnered with the column, against {standings.against.label}"
    return "against the column"


def ratings_table(standings: Standings) -> TextTable:
    """Tabulate the ratings, best first. Candidates also get their paired difference from the best."""
    style, order = _style(standings), standings.ranking
    columns = {"rating": [f"{standings.ratings[row]:{style}}" for row in order]}
    key = f"rating: {printable(_rating_in_words(standings))}. In brackets is its 95% interval."
    if standings.ratings_over_partners:
        key += " over partners: a wider interval, which takes these partners as a sample of those one might meet."
        columns["over partners"] = [_interval(standings.ratings_over_partners[row], style) for row in order]
    if standings.partners and len(order) > 1:
        key += " gap to the best: its rating minus the first's, paired by deal."
        signed = "+" + style.lstrip("+")
        columns["gap to the best"] = ["", *(f"{standings.differences[row, order[0]]:{signed}}" for row in order[1:])]
    rows = [
        [str(place + 1), standings.agents[row].label, *(cells[place] for cells in columns.values())]
        for place, row in enumerate(order)
    ]
    return TextTable(["", "agent", *columns], rows, 2, [key])


def results_table(standings: Standings, named: bool = False) -> TextTable:
    """Tabulate each pairing's result and margin. Agents go by their rank, and with ``named`` also by their name."""
    style, columns = _style(standings), _columns(standings)
    cells = {pair: f"{it.mean:{style}} +/-{it.margin:{style.lstrip('+')}}" for pair, it in standings.results.items()}
    rows = []
    for place, row in enumerate(standings.ranking, 1):
        heading = [str(place), standings.agents[row].label] if named else [str(place)]
        rows.append([*heading, *(cells.get((row, column), "") for column in columns)])
    header = ["", "agent"] if named else [""]
    key = f"The agents are numbered as in the ratings. Each result is in {unit(standings)}, +/- its 95% interval."
    return TextTable([*header, *columns.values()], rows, len(header), [key])


def partner_key(standings: Standings) -> list[str]:
    """Return a line for each held-out partner, which says what its column in `results_table` is called."""
    headings = _columns(standings)
    return [f"{headings[column]}: {partner.label}" for column, partner in enumerate(standings.partners)]


def _rating_in_words(standings: Standings) -> str:
    if standings.against:
        return f"the agent's mean result over its partners, in {unit(standings)} against {standings.against.label}"
    return f"the agent's mean result against the whole field, itself included, in {unit(standings)}"


def _columns(standings: Standings) -> dict[int, str]:
    """Return the short heading of each column of the results, in the order shown."""
    if standings.partners:
        return {column: f"P{column + 1}" for column in range(len(standings.partners))}
    return {column: str(place) for place, column in enumerate(standings.ranking, 1)}


def _style(standings: Standings) -> str:
    return "+.3f" if standings.schedule.episode == "hand" else ".1%"


def _interval(estimate: Estimate, style: str) -> str:
    return f"[{estimate.low:{style}}, {estimate.high:{style}}]"


def _csv(records: Iterable[Mapping[str, Any]]) -> bytes:
    """Return records as CSV, with each ``ci95`` as two columns, ``low`` and ``high``."""
    rows = []
    for record in records:
        row = {}
        for key, value in record.items():
            if key.startswith("ci95"):
                row[key.replace("ci95", "low")], row[key.replace("ci95", "high")] = value
            else:
                row[key] = value
        rows.append(row)
    return csv_text(rows).encode()


def _latex(table: TextTable, notes: Iterable[str] = ()) -> bytes:
    """Return a table as LaTeX, with its names as text and its figures as maths."""

    def maths(figure: str) -> str:
        return "$" + figure.replace(" +/-", r" \pm ").replace(" [", r"\ [").replace("%", r"\%") + "$" if figure else ""

    texts = table.text_columns
    rows = [[*map(latex_text, row[:texts]), *map(maths, row[texts:])] for row in table.rows]
    alignment = "l" * texts + "r" * (len(table.header) - texts)
    return tabular(alignment, list(map(latex_text, table.header)), rows, list(map(latex_text, notes))).encode()


def _heat_map(standings: Standings) -> bytes:
    from euchre_env.experiments.report.heat_map import heat_map  # matplotlib is slow to import

    order, columns = standings.ranking, _columns(standings)
    return heat_map(
        [[standings.results.get((row, column)) for column in columns] for row in order],
        [standings.ratings[row] for row in order],
        row_names=[standings.agents[row].label for row in order],
        column_names=[standings.columns[column].label for column in columns],
        title=f"The row {meeting(standings)}\n{standings.schedule}",
        key=f"Blue is above even, and red below. ± is the 95% interval. The rating is {_rating_in_words(standings)}.",
        unit=unit(standings),
        centre=standings.schedule.even,
        style=_style(standings),
    )
