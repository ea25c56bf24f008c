"""The suites that time training to a given strength. No test here depends on how long anything takes."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.agents.training.resolve import resolve
from euchre_env.experiments.speed import time_to_strength, training
from euchre_env.experiments.speed.learning_curve import seconds_to_reach

from support.commands import euchre, euchre_json, mistake


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([(1, -3), (2, -1), (8, 1), (16, 5)], 4),  # halfway from 2 to 8, in log time
        ([(1, -3), (2, 0.5), (4, -2), (8, -1), (32, 1)], 16),  # the lucky score at 2 does not count
        ([(1, -3), (4, 3), (8, -0.5), (16, 4)], 2),  # nor the unlucky one at 8
        ([(100, -3), (110, 0), (121, -1), (133.1, 4)], 100 * 1.1**1.5),  # their mean is 0, at the middle log time
        ([(80, -70), (100, -9), (121, 9), (140, 10)], 110),  # a steep curve is read between its two nearest scores
        ([(3, 1), (6, 2)], 3),
        ([(1, -3), (2, -2), (4, -1)], None),
        ([(100, -3), (110, -3), (121, -3), (133.1, 0.1)], None),  # the line is still below at the end
        ([(5, -1)], None),
    ],
)
def test_the_time_to_reach_zero_in_worked_examples(curve, expected):
    """The scores are in hundredths of a point."""
    assert seconds_to_reach([(seconds, score / 100) for seconds, score in curve], 0) == pytest.approx(expected)


def test_noise_makes_the_first_crossing_early_but_not_the_estimate():
    seconds, rng = np.geomspace(30, 1200, 44), np.random.default_rng(0)
    curves = 0.04 * (1 - (seconds / 300) ** -0.5) + rng.normal(0, 0.004, (400, len(seconds)))  # zero at 300 s
    assert np.median(seconds[(curves > 0).argmax(axis=1)]) < 285
    estimates = [seconds_to_reach(list(zip(seconds, points, strict=True)), 0) for points in curves]
    assert np.mean(estimates) == pytest.approx(300, rel=0.03)


@pytest.fixture
def scripted_runs(monkeypatch):
    """Replace training and matches by a script, in which a run reaches -0.023 at a time that depends on its config."""

    def train(config, out, resume=False, progress=None, decisions=None):
        if decisions:
            return
        out.mkdir(exist_ok=resume)
        record, needed = out / "run.json", (100 if "tables" in config else 20) * (1 + (config["precision"] != "auto"))
        start = json.loads(record.read_text())["seconds"] if resume else 0
        for seconds in np.arange(start, 60 * config["minutes"] + 1e-6, config["checkpoint_seconds"]):
            (out / "weights.safetensors").write_text(str(0.01 * np.log(max(seconds, 1) / needed) - 0.023))
            record.write_text(json.dumps({"seconds": seconds}))
            progress(None)

    def match(weights, opponent, purpose="reporting", **options):
        points = float(Path(weights).read_text()) + (purpose == "reporting")
        return SimpleNamespace(reward=Estimate(points, points, points))

    monkeypatch.setattr(time_to_strength, "agents", SimpleNamespace(train=train, match=match))


def test_each_recipe_is_timed_on_tuning_deals_checked_on_reporting_deals_and_stopped(scripted_runs):
    races = euchre_json("bench", "training")["races"]
    runs = [race[side] for race in races for side in ("ours", "peer")]
    assert [run["seconds"] for run in runs] == pytest.approx([20, 100, 40, 200])
    assert [race["ratio"] for race in races] == pytest.approx([5, 5])
    assert [run["curve"][-1][0] for run in runs] == [30, 240, 60, 480]
    assert runs[1]["checked_at"] == 105
    assert runs[1]["checked"]["mean"] == pytest.approx(1 + 0.01 * np.log(1.05) - 0.023)


def test_a_goal_that_is_not_reached_in_the_time_limit_has_no_time_and_no_ratio(scripted_runs):
    reached, missed = euchre_json("bench", "training", "--minutes", 2.5)["races"]
    assert reached["ratio"] == pytest.approx(5)
    assert (missed["peer"]["seconds"], missed["ratio"]) == (None, None)
    assert missed["peer"]["checked_at"] <= 150
    printed = euchre("bench", "training", "--minutes", 2.5)
    assert (printed.count(" not reached  "), printed.count("5 times")) == (1, 1)


def test_a_suite_is_skipped_without_its_peer(monkeypatch):
    suite = replace(training.TRAINING_SUITES["maskable-ppo"], needs=("no_such_peer",))
    monkeypatch.setitem(training.TRAINING_SUITES, "maskable-ppo", suite)
    assert "[peers,libraries]" in euchre("bench", "maskable-ppo")


@pytest.mark.parametrize("minutes", [0, -1, "nan", 601])
def test_a_time_limit_out_of_range_is_refused(minutes):
    assert "minutes" in mistake("bench", "training", f"--minutes={minutes}")


def test_the_old_recipe_is_still_a_valid_config():
    assert resolve(training.RELEASE_0_2).network.hidden == (160,) * 4


@pytest.mark.slow
@pytest.mark.parametrize("name", training.TRAINING_SUITES)
def test_each_suite_runs_with_real_training(name, monkeypatch):
    for package in training.TRAINING_SUITES[name].needs:
        pytest.importorskip(package)
    for goal in ("_NEAR_CHAMPION", "_AGAINST_HEURISTIC"):
        monkeypatch.setattr(training, goal, replace(getattr(training, goal), deals=50, snapshot_deals=50))
    races = euchre_json("bench", name, "--minutes", 0.01)["races"]
    assert len(races) == training.TRAINING_SUITES[name].races
    assert all(race["ours"]["curve"] and race["ours"]["goal"] == race["peer"]["goal"] for race in races)
