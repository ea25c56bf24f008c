"""`chart`, against an agent's calls at real tables and a point count that is known."""

import csv

import pytest

from euchre_env import agents, experiments
from euchre_env.agents.rulebased.pointcount import System
from euchre_env.experiments.advice.point_count_fit import fit_system

from support.commands import euchre, euchre_json, mistake
from support.staging import stage


@pytest.mark.parametrize(("seat", "bidding_round", "passes"), [("dealer", 1, 3), ("second", 2, 5)])
def test_each_hand_has_the_call_made_at_a_real_table(seat, bidding_round, passes):
    rows = experiments.chart("Jd", seat, "8-6", round=bidding_round, agent="heuristic", deals=0).rows()
    assert len({row["hand"] for row in rows}) == 33_649
    player = agents.load("heuristic")
    for row in rows[::701]:
        batch, made = stage("Jd", "pass " * passes, score=(6, 8), **{seat: row["hand"]}), []
        while not made or batch.view().situation().phase in ("alone", "discard"):
            made.append(batch.action_names[player.act(batch.view())[0]])
            batch.step([batch.action_names.index(made[-1])])
        assert [row["call"], row["alone"], row["discard"]] == [made[0], "alone" in made, (*made, None, None)[2]]


def test_the_groups_of_a_rule_that_counts_trumps():
    groups = experiments.chart("9h", agent=System.read("three-trumps").agent(), deals=0).groups
    assert sum(group["hands"] for group in groups) == 33_649
    assert all(group["call"] == (group["trumps"] >= 3 or group["bowers"] == "both bowers") for group in groups)


def test_the_fit_recovers_a_point_count():
    fit = fit_system(System.read("balanced").agent(), 2000, seed=0)
    assert fit.agreement > 0.96
    assert fit.system.trump.right == 10 > fit.system.trump.left > fit.system.trump.nine > fit.system.side.king
    assert fit.system.call.next.first < fit.system.call.green.first
    assert abs(fit.result.points_per_hand) < 0.03


def test_the_command_writes_files_that_can_be_used_and_keeps_them(tmp_path):
    words = ("chart", "--up", "Ah", "--seat", "third", "--agent", "heuristic", "--deals", 500)
    printed = euchre_json(*words, "--out", tmp_path)
    with (tmp_path / "chart.csv").open() as file:
        assert [row["call"] for row in csv.DictReader(file)] == [row["call"] for row in printed["hands"]]
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    again = agents.match(f"{tmp_path / 'system.toml'}+heuristic", "heuristic", deals=500)
    assert again.points_per_hand == printed["system"]["points_per_hand"]
    assert "already holds chart.csv" in mistake(*words, "--out", tmp_path)
    assert f"{again.reward} points a hand" in euchre(*words)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--rules", "six-hand"], "two pairs"),
        (["--up", "7h"], "not in the 24-card pack"),
        (["--score", "3-12"], "already over"),
        (["--agent", "oracle"], "sees all hands"),
        (["--deals", "5"], "from 200"),
    ],
)
def test_mistakes(words, cause):
    assert cause in mistake("chart", *words)
