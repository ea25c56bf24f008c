"""The files that ``league --out`` writes."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest

from euchre_env import agents, experiments
from euchre_env.experiments.report import heat_map

from support.commands import euchre, mistake

FIELD = ["passer", "heuristic", "random"]
KINDS = {"league": {}, "cross_play": {"against": "cautious"}, "zero_shot": {"partners": ["balanced", "cautious"]}}
AWKWARD = [r"=1+$\frac$ 100% #a_b & {c}", "[x]~^<y>|--z\n\\input{a}"]


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines(keepends=True)))


def named(name, spec):
    agent = agents.load(spec)
    agent.name = name
    return agent


@pytest.fixture
def figures(monkeypatch):
    drawn, png = [], heat_map.png
    monkeypatch.setattr(heat_map, "png", lambda figure: drawn.append(figure) or png(figure))
    return drawn


@pytest.mark.parametrize("length", [{"deals": 30}, {"matches": 5}])
@pytest.mark.parametrize("kind", KINDS)
def test_every_file_has_the_results_figures(tmp_path, figures, kind, length):
    standings = experiments.league(FIELD, out=tmp_path, **length, **KINDS[kind])
    result, metric = standings.to_dict(), standings.schedule.metric
    assert json.loads((tmp_path / "result.json").read_text()) == result
    assert result["kind"] == kind
    for name, key in (("results", metric), ("ratings", "rating"), ("differences", "difference")):
        written = [[float(row[each]) for each in (key, "low", "high")] for row in table(tmp_path / f"{name}.csv")]
        assert written == [[row[key], *row["ci95"]] for row in result[name]]

    (matrix, margin, _), columns = figures[0].axes, [agent.label for agent in standings.columns]
    down = [FIELD.index(label.get_text()) for label in matrix.get_yticklabels()]
    across = [columns.index(label.get_text()) for label in matrix.get_xticklabels()]
    means = [[getattr(standings.results.get((row, column)), "mean", np.nan) for column in across] for row in down]
    np.testing.assert_allclose(matrix.images[0].get_array().filled(np.nan), means)
    np.testing.assert_allclose(margin.images[0].get_array()[:, 0], [row["rating"] for row in result["ratings"]])
    assert matrix.images[0].norm(standings.schedule.even) == pytest.approx(0.5)
    assert (tmp_path / "heatmap.png").read_bytes().startswith(b"\x89PNG")

    style = "+.3f" if "deals" in length else ".1%"
    lines = (tmp_path / "results.tex").read_text().replace(r"\%", "%").splitlines()[2:5]
    for line, row, cells in zip(lines, down, means, strict=True):
        _, name, *shown = line.removesuffix(r" \\").split(" & ")
        assert name == FIELD[row]
        assert [cell[1:].partition(" ")[0] for cell in shown] == [
            "" if np.isnan(it) else f"{it:{style}}" for it in cells
        ]


def test_names_stay_text(tmp_path, figures):
    experiments.zero_shot(named(AWKWARD[0], "passer"), named(AWKWARD[1], "random"), deals=2, out=tmp_path)
    (row,) = table(tmp_path / "results.csv")
    assert (row["agent"], row["partner"]) == ("'" + AWKWARD[0], AWKWARD[1])
    latex = (tmp_path / "results.tex").read_text()
    assert r"=1+\$\textbackslash{}frac\$ 100\% \#a\_b \& \{c\}" in latex
    assert r"\input" not in latex
    (label,) = figures[0].axes[0].get_yticklabels()
    assert (label.get_text(), label.get_parse_math()) == (AWKWARD[0], False)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs a TeX engine")
def test_the_latex_compiles_with_no_package(tmp_path):
    field = [named(name, spec) for name, spec in zip(AWKWARD, ("passer", "random"), strict=True)]
    experiments.league(field, matches=2, out=tmp_path / "a")
    experiments.zero_shot(FIELD[1:2], field, deals=2, out=tmp_path / "b")
    tables = "\n\n".join(rf"\input{{{folder}/{name}}}" for folder in "ab" for name in ("ratings", "results"))
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_an_earlier_result_is_refused_before_any_play(tmp_path, monkeypatch):
    euchre("league", "passer", "random", "--deals=2", "--out", tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.delattr("euchre_env.experiments.contests.leagues.play_pairings")
    assert "already holds ratings.csv" in mistake("league", "passer", "heuristic", "--out", tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
