"""A sweep ranks only settings that differ, and only by trials that are finished."""

import csv
import signal

import pytest

from euchre_env import EuchreError, experiments
from euchre_env.experiments.common import jobs
from euchre_env.experiments.sweeps.results import label_of

from support.tiny import RUN

STOPS_ONCE = """
import pathlib, signal
def reward(hands, rewards):
    if not (stopped := pathlib.Path(__file__).with_name("stopped")).exists():
        stopped.touch()
        signal.raise_signal(signal.SIGTERM)
    return rewards
"""


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(
        jobs, "_on_this_machine", lambda listed, *_: ((n, jobs.Failure("off")) for n in range(len(listed)))
    )


@pytest.mark.parametrize(
    "grid",
    [
        {"tables": [8, 16, 8]},
        {"optimizer.averaging": [1, 1.0]},
        {"network.hidden": [16, [16]]},
        {"rules": ["standard", "standard:target=10"]},
    ],
)
def test_cells_that_come_to_one_config_are_refused(tmp_path, no_training, grid):
    with pytest.raises(EuchreError, match="are the same config"):
        experiments.sweep({"base": RUN, "grid": grid}, out=tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()


def test_a_random_choice_may_recur(tmp_path, no_training):
    plan = {"seeds": 0, "base": RUN, "random": {"tables": {"choice": [8, 16]}}, "samples": 5}
    assert len(experiments.sweep(plan, out=tmp_path).trials) == 5


def test_a_trial_that_stops_early_is_left_out_and_counted_until_it_is_finished(tmp_path, no_workers):
    (tmp_path / "stop.py").write_text(STOPS_ONCE)
    plan, out = {"seeds": [0, 1], "base": RUN | {"reward": f"{tmp_path}/stop.py:reward"}}, tmp_path / "sweep"
    before = signal.signal(signal.SIGTERM, lambda *_: None)  # as a scheduler's wrapper might
    try:
        result = experiments.sweep(plan, out=out)
    finally:
        signal.signal(signal.SIGTERM, before)
    (stopped, finished), (setting,) = result.rows(), result.settings()
    assert (stopped["points_per_hand"], setting["points_per_hand"]) == (None, finished["points_per_hand"])
    assert "of 2,000 decisions" in stopped["error"]
    assert (setting["runs"], setting["failed"]) == ([finished["run"]], [stopped["run"]])
    assert "1 of 2 seeds failed" in label_of(setting)
    curve = csv.DictReader((out / "curves.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {(row["seeds"], row["failed"]) for row in curve} == {("1", "1")}
    assert all(row["decisions"] >= RUN["decisions"] for row in experiments.sweep(plan, out=out).rows())


def test_a_setting_is_not_ranked_first_by_its_surviving_seeds(tmp_path, no_training):
    result = experiments.sweep({"seeds": [0, 1], "base": RUN, "grid": {"tables": [8, 16]}}, out=tmp_path)
    result.outcomes[1:] = [dict.fromkeys(("points_per_hand", "low", "high"), points) for points in (0.9, 0.1, 0.2)]
    assert [setting["values"]["tables"] for setting in result.settings()] == [16, 8]
