"""Progress when standard error is a pipe or a log."""

import json
import re
import time

import pytest

from euchre_env import experiments
from euchre_env.experiments.cli import output
from euchre_env.experiments.common import jobs

from support.commands import euchre_json
from support.tiny import SWEEP


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(output, "_LOG_SECONDS", 0.002, raising=False)
    monkeypatch.setattr(output, "_SILENT_SECONDS", 0.05, raising=False)


def test_a_study_logs_its_progress_and_keeps_it_out_of_the_result(hurried, capsys):
    assert euchre_json("study", "next", "--agent", "heuristic", "--hands", 2000)["ploys"]
    percents = [int(percent) for percent in re.findall(r"^studying (\d+)% after 0:", capsys.readouterr().err, re.M)]
    assert percents == sorted(percents)
    assert any(0 < percent < 100 for percent in percents)


def test_work_that_reports_nothing_for_long_is_still_heard_from(hurried, capsys):
    with output.working("sweeping"):
        time.sleep(0.4)
    assert 2 <= capsys.readouterr().err.count("sweeping 0% after") <= 20


def test_quick_work_logs_nothing(capsys):
    with output.working("playing") as progress:
        progress(0.5)
    assert capsys.readouterr().err == ""


def test_a_sweep_counts_the_trials_that_are_under_way(tmp_path, monkeypatch):
    def halfway(listed, *arguments):
        (folder := tmp_path / "setting-000" / "seed-0").mkdir(parents=True)
        (folder / "run.json").write_text(json.dumps({"decisions": SWEEP["base"]["decisions"] // 2}))
        for _ in on_this_machine([time.time], *arguments):  # far slower to start than the polling
            yield from ((index, jobs.Failure("off")) for index in range(len(listed)))

    on_this_machine, reported = jobs._on_this_machine, []
    monkeypatch.setattr(jobs, "_POLL_SECONDS", 0.001, raising=False)
    monkeypatch.setattr(jobs, "_on_this_machine", halfway)
    experiments.sweep(SWEEP, out=tmp_path, progress=reported.append)
    assert list(dict.fromkeys(reported)) == [0.25, 0.5, 1]
