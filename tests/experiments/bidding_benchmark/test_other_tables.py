"""The bidding benchmark with a partner of its own, and on tuning deals, against plain duplicate matches."""

import numpy as np
import pytest

from euchre_env import agents, experiments

from support.commands import euchre, euchre_json, mistake

CHEAP = {"play": "heuristic", "matches": 0, "lost_deals": 0, "threads": 1}
FLAGS = ("--play", "heuristic", "--deals", 100, "--matches", 0, "--lost-deals", 0)


@pytest.mark.parametrize(
    ("rules", "partner"), [("standard", "cautious|passer"), ("columbus", "random"), ("six-hand", "passer")]
)
def test_it_scores_as_matches_do_with_the_policy_in_each_seat(rules, partner):
    options = CHEAP | {"partner": partner, "opponents": "random", "rules": rules, "deals": 600, "matches": 6}
    for policy in experiments.bidding("heuristic", "passer", **options).policies:
        own, beside, theirs = (agents.compose(each, "heuristic", rules) for each in (policy.name, partner, "random"))
        seats = range(own.rules.seats // 2)
        sides = [[own if seat == place else beside for seat in seats] for place in seats]
        played = [agents.match(side, theirs, rules=rules, deals=600).points_per_hand for side in sides]
        assert policy.points.mean == pytest.approx(np.mean(played), abs=1e-6)
        assert policy.wins == agents.match(sides[0], theirs, rules=rules, matches=6).wins


def test_only_the_policys_own_decisions_are_counted():
    options = CHEAP | {"opponents": "heuristic", "deals": 200, "lost_deals": 60, "worlds": 16}
    (passer,) = experiments.bidding("passer", partner="random", **options).policies
    assert [row["calls"] for row in passer.rates.rows() if row["round"] == 1] == [0] * 4
    assert passer.rates.rows()[0]["turns"] == 200
    assert {suspect.chose for suspect in passer.losses.suspects if suspect.situation.phase == "order"} == {"pass"}


def test_a_policy_that_is_named_as_its_own_partner_loses_half_of_its_sides_points():
    options = CHEAP | {"opponents": "heuristic", "deals": 40, "lost_deals": 40, "worlds": 8}
    side, seat = (experiments.bidding("passer", partner=each, **options).policies[0] for each in (None, "passer"))
    assert seat.points == side.points
    assert seat.losses.total.mean == pytest.approx(side.losses.total.mean / 2)


def test_the_command_records_who_sat_where(tmp_path):
    words = ("bidding", "balanced", *FLAGS)
    assert euchre_json(*words, "--opponents", "cautious") == euchre_json(*words, "--against", "cautious")
    result = euchre_json(*words, "--opponents", "cautious", "--partner", "passer", "--out", tmp_path)
    assert [result[key]["name"] for key in ("partner", "opponents", "against")] == ["passer", "cautious", "cautious"]
    assert "points as third (balanced)" in (tmp_path / "deals.csv").read_text()
    assert "with passer as partner against cautious" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_tuning_deals_are_those_of_a_match_on_tuning_deals():
    words = ("bidding", "balanced", "--opponents", "heuristic", *FLAGS)
    tuning, reporting = euchre_json(*words, "--purpose", "tuning"), euchre_json(*words)
    played = euchre_json("match", "balanced", "heuristic", "--deals", 100, "--purpose", "tuning")
    assert (tuning["purpose"], reporting["purpose"]) == ("tuning", "reporting")
    assert reporting["policies"][0]["ci95"] != tuning["policies"][0]["ci95"] == played["ci95"]
    assert "tuning deals" in euchre(*words, "--purpose", "tuning")


def test_a_table_that_makes_no_sense_is_refused():
    words = ("bidding", "heuristic", "--opponents", "random", *FLAGS)
    assert "only one" in mistake(*words, "--against", "passer")
    assert "fixed partnerships" in mistake(*words, "--partner", "passer", "--rules", "cutthroat-3")
    assert "--hand takes no" in mistake(*words, "--hand", "Jh Ah Ad 9c Tc", "--up", "Kh")
