"""Studies at tables of unlike players, and broken down by seat, upcard or score."""

import json

import numpy as np
import pytest

from euchre_env import agents, experiments
from euchre_env.agents.evaluation.lineups import lineup
from euchre_env.experiments.studies.deals import Dealing

from support.commands import euchre, euchre_json, mistake


def study(*names, **options):
    return experiments.study(names, **{"agent": "heuristic", "threads": 1, "bidding_only": True} | options)


def orders(seen):
    """Always order up."""
    return seen.legal[-1] if seen.phase == "order" else None


def third_seat_orders(seen):
    return orders(seen) if seen.position == 3 else None


def test_a_maxims_cost_is_what_one_player_who_obeys_it_loses_at_that_table():
    heuristic = agents.load("heuristic")

    class Obeys:
        def act(self, view):
            third = view.in_phase("order") & ((view.player - view.dealer) % 4 == 3)
            return np.where(third, view.action_names.index("clubs") + view.upcard % 4, heuristic.act(view))

    (row,) = study(third_seat_orders, partner="passer", opponents="passer", hands=8000).rows()
    assert row["frequency"] == pytest.approx(1 / 4, abs=0.02)  # the others pass, so the turn always comes
    obeying, judging = (agents.match([own, "passer"], "passer", deals=8000) for own in (Obeys(), heuristic))
    # `points` is against always passing, which the heuristic does nearly always from third seat.
    assert row["agrees"] < 0.1
    assert obeying.points_per_hand - judging.points_per_hand == pytest.approx(row["points"] / 4, rel=0.2)


def test_donating_pays_less_against_opponents_who_never_go_alone():
    usual, timid = (study("strict_coup", opponents=other, hands=30_000).ploys[0].points for other in (None, "passer"))
    assert timid.high < usual.low


def test_the_stronger_side_leads_whoever_deals():
    table = lineup(agents.load("heuristic"), opponents="random")
    (batch,) = Dealing.as_in_matches_of(table, 100, 0).batches(table, 2000)
    for dealer in range(4):
        ours, theirs = batch.score[batch.dealer == dealer].mean(axis=0)
        assert ours > theirs + 2


def test_the_whole_book_runs_with_a_population_and_records_who_sat_where():
    words = ("--agent", "heuristic", "--partner", "balanced", "--opponents", "cautious|heuristic", "--hands", 600)
    result = euchre_json("study", "all", *words, "--rules", "columbus:target=5")
    assert [result[role]["name"] for role in ("agent", "partner", "opponents")] == list(words[1:6:2])
    assert sum(row["situations"] > 0 for row in result["ploys"]) > 25


@pytest.mark.parametrize(
    ("by", "group", "applies"),
    [
        ("seat", "third", lambda seen: seen.position == 3),
        ("upcard", "J", lambda seen: seen.upcard[0] == "J"),
        ("score", "0-1", lambda seen: (seen.our_score, seen.score[1 - seen.seat % 2]) == (0, 1)),
    ],
)
def test_a_group_is_the_maxim_confined_to_it(by, group, applies):
    whole, *groups = study(orders, by=by, hands=1500).rows()
    (confined,) = study(lambda seen: orders(seen) if applies(seen) else None, hands=1500).rows()
    (found,) = (row for row in groups if row[by] == group)
    for key in ("situations", "points", "agrees", "gain"):
        assert found[key] == pytest.approx(confined[key])
    assert found["joint_ci95"][0] < confined["joint_ci95"][0]
    assert (whole[by], whole["points"]) == ("all", study(orders, hands=1500).rows()[0]["points"])


@pytest.mark.slow
def test_the_groups_intervals_hold_together():
    def gains(**options):
        result = study("two_sure_tricks", by="score", situations=10**6, **options)
        return {each.group["score"]: each.points for each in result.ploys[0].groups if each.points}

    truth = gains(hands=1_500_000)
    samples = [gains(hands=8000, seed=seed) for seed in range(1, 61)]
    jointly, singly = (
        np.mean(
            [
                all(interval(gain).low <= truth[score].mean <= interval(gain).high for score, gain in each.items())
                for each in samples
            ]
        )
        for interval in (lambda gain: gain.joint, lambda gain: gain)
    )
    print(f"all the joint intervals cover in {jointly:.0%} of studies, and all the single ones in {singly:.0%}")
    assert jointly >= 0.92 > singly


@pytest.mark.parametrize("by", ["upcard", "score"])
def test_the_command_shows_and_writes_the_breakdown(tmp_path, by):
    words = ("study", "next", "finesse_beats_evens", "--agent", "heuristic", "--hands", 4000, "--by", by)
    text, result = euchre(*words, "--out", tmp_path), json.loads((tmp_path / "result.json").read_text())
    assert result["comparisons"] == 59 + sum(row["situations"] > 1 for row in result["breakdown"])
    assert sum(row["situations"] for row in result["breakdown"]) == result["ploys"][0]["situations"]
    first = result["breakdown"][0]
    assert first[by] == {"upcard": "9", "score": "0-0"}[by]
    shown = f"{first[by]} {first['verdict']} {first['situations']} {100 * first['gain']:+.2f}"
    for written in (text, (tmp_path / "verdicts.md").read_text().replace("|", "")):
        assert shown in " ".join(written.split())
    assert (tmp_path / "breakdown.png").read_bytes().startswith(b"\x89PNG")


def test_a_breakdown_that_makes_no_sense_is_refused():
    assert "only ploys and maxims" in mistake("study", "claims", "--by", "seat")
    assert "upcard" in mistake("study", "next", "--by", "suit")
