"""Learning curves, from logs in which strength is a known function of the decisions."""

import csv

import numpy as np
import pytest

from euchre_env import experiments
from euchre_env.agents.evaluation.intervals import Bounds, Estimate
from euchre_env.agents.evaluation.tensorboard_log import Board
from euchre_env.experiments.sweeps.curves import learning_curves

from support.tiny import RUN


def test_runs_of_different_speeds_agree_by_decisions_and_not_by_seconds(tmp_path):
    for run, (per_second, steps) in enumerate([(1000, [0, 3000, 8000]), (4000, [0, 5000, 6000, 10_000])]):
        with Board(tmp_path / str(run)) as board:
            for step in steps:
                board.estimate("strength/passer", Estimate(*(step / 10_000 + np.array([0, -0.1, 0.1]))), step)
                board.scalars({"strength/seconds": step / per_second}, step)
    curves = learning_curves([tmp_path / "0", tmp_path / "1"], "passer", Bounds(-4, 4))
    assert (curves["decisions"][-1]["decisions"], curves["seconds"][-1]["seconds"]) == (8000, 2.5)
    for row in curves["decisions"]:
        mean = row["decisions"] / 10_000
        assert [row["points_per_hand"], row["low"], row["high"]] == pytest.approx(
            [mean, mean - 0.1, mean + 0.1], abs=1e-5
        )
    for row in curves["seconds"]:
        assert row["points_per_hand"] == pytest.approx(0.25 * row["seconds"], abs=1e-5)
    assert curves["seconds"][-1]["high"] - curves["seconds"][-1]["low"] > 1


def test_a_sweep_writes_both_curves(tmp_path, no_workers):
    (trial,) = experiments.sweep({"seeds": 0, "base": RUN}, out=tmp_path).rows()
    for axis, name in (("seconds", "curves.csv"), ("decisions", "curves_by_decisions.csv")):
        *_, last = csv.DictReader((tmp_path / name).read_text(encoding="utf-8-sig").splitlines())
        assert list(last) == ["setting", axis, "points_per_hand", "low", "high", "seeds", "failed"]
        assert float(last[axis]) == pytest.approx(trial[axis], rel=1e-5)
