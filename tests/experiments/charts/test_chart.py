"""`chart`, against an agent's calls at real tables and a point count that is known."""

import csv

import pytest

from euchre_env import agents, experiments
from euchre_env.agents.rulebased.pointcount import System
from euchre_env.experiments.charts.point_count_fit import fit_system

from support.commands import euchre, euchre_json, mistake
from support.staging import stage


@pytest.mark.parametrize(("seat", "bidding_round", "passes"), [("dealer", 1, 3), ("second", 2, 5)])
def test_each_hand_has_the_call_made_at_a_real_table(seat, bidding_round, passes):
    rows = experiments.chart("Jd", seat, "8-6", round=bidding_round, agent="heuristic", deals=0, worlds=0).rows()
    assert len({row["hand"] for row in rows}) == 33_649
    player = agents.load("heuristic")
    for row in rows[::701]:
        batch, made = stage("Jd", "pass " * passes, score=(6, 8), **{seat: row["hand"]}), []
        while not made or batch.view().situation().phase in ("alone", "discard"):
            made.append(batch.action_names[player.act(batch.view())[0]])
            batch.step([batch.action_names.index(made[-1])])
        assert [row["call"], row["alone"], row["discard"]] == [made[0], "alone" in made, (*made, None, None)[2]]


def test_the_groups_of_a_rule_that_counts_trumps():
    groups = experiments.chart("9h", agent=System.read("three-trumps").agent(), deals=0, worlds=0).groups
    assert sum(group["hands"] for group in groups) == 33_649
    assert all(group["call"] == (group["trumps"] >= 3 or group["bowers"] == "both bowers") for group in groups)


def group(records, **wanted):
    (found,) = (record for record in records if wanted.items() <= record.items())
    return found


def test_a_groups_gain_agrees_with_advice_for_its_hands():
    def in_group(cards, up):
        trumps = {card for card in cards if card[1] == "h" or card == "Jd"}
        side = set(cards) - trumps
        has_aces = any(card[0] == "A" for card in side)
        return len(trumps) == 3 and trumps & {"Jh", "Jd"} == {"Jh"} and not has_aces and len({c[1] for c in side}) == 2

    table = {"agent": "heuristic", "opponents": "cautious"}
    groups = experiments.chart("Kh", "third", deals=0, worlds=1500, **table).groups
    found = group(groups, trumps=3, bowers="right", side_aces=0, side_suits=2)
    advice = experiments.advise(in_group, "Kh", "third", rules="standard:deals=4", **table)
    values = {option.name: option.points.mean for option in advice.options}
    assert found["hands"] == advice.hands
    assert found["gain"] == pytest.approx(values["hearts partner"] - values["pass"], abs=0.15)
    assert found["alone_gain"] == pytest.approx(values["hearts alone"] - values["pass"], abs=0.15)


def test_a_stuck_dealer_is_shown_the_points_of_the_call():
    charted = experiments.chart("9h", "dealer", round=2, agent="heuristic", deals=0, worlds=20)
    best = group(charted.groups, suit="next", trumps=5, bowers="both bowers")
    assert (best["gain"], best["alone_points"] > 3) == (None, True)
    assert "cannot pass" in charted.gain_tables()["values"][1].key


def test_hands_that_may_not_call_have_no_value():
    groups = experiments.chart("9h", "dealer", agent="heuristic", deals=0, worlds=10, rules="michigan").groups
    holds_a_heart = [each["trumps"] > (each["bowers"] in ("left", "both bowers")) for each in groups]
    assert [each["gain"] is not None for each in groups] == holds_a_heart


def test_breakdowns(tmp_path):
    options = {"agent": "heuristic", "deals": 0, "worlds": 100}
    seats = experiments.chart("Jh", by="seat", out=tmp_path, **options).breakdown
    first, dealer = (group(seats, seat=seat, trumps=2, bowers="no bower") for seat in ("first", "dealer"))
    assert first["gain_ci95"][1] < 0 < dealer["gain_ci95"][0]  # the dealer gets the right bower
    assert (tmp_path / "breakdown.png").read_bytes().startswith(b"\x89PNG")
    upcards = experiments.chart("Jh", "dealer", by="upcard", **options).breakdown
    assert {each["upcard"] for each in upcards if each["bowers"] == "right"} == {"9h", "Th", "Qh", "Kh", "Ah"}
    scores = experiments.chart("Jh", by="score", **options)
    assert (scores.measure, scores.breakdown_measure) == ("points", "win_probability")
    assert group(scores.breakdown, score="9 to 8", trumps=0)["gain"] < -0.2  # a euchre loses the game


def test_the_fit_recovers_a_point_count():
    fit = fit_system(System.read("balanced").agent(), 2000, seed=0)
    assert fit.agreement > 0.96
    assert fit.system.trump.right == 10 > fit.system.trump.left > fit.system.trump.nine > fit.system.side.king
    assert fit.system.call.next.first < fit.system.call.green.first
    assert abs(fit.result.points_per_hand) < 0.03


def test_the_command_writes_files_that_can_be_used_and_keeps_them(tmp_path):
    words = ("chart", "--up", "Ah", "--seat", "third", "--agent", "heuristic", "--deals", 500, "--worlds", 20)
    printed = euchre_json(*words, "--out", tmp_path)
    with (tmp_path / "chart.csv").open() as file:
        assert [row["call"] for row in csv.DictReader(file)] == [row["call"] for row in printed["hands"]]
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "values.png").read_bytes().startswith(b"\x89PNG")
    with (tmp_path / "values.csv").open() as file:
        assert [float(row["gain_low"]) for row in csv.DictReader(file)] == [
            g["gain_ci95"][0] for g in printed["groups"]
        ]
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
        (["--worlds", "5"], "from 10"),
        (["--worlds", "0", "--by", "seat"], "worlds of 0 leaves out"),
        (["--by", "score", "--agent", "heuristic", "--rules", "standard:deals=4"], "a number of deals"),
    ],
)
def test_mistakes(words, cause):
    assert cause in mistake("chart", *words)
