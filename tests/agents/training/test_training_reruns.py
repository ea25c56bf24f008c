"""The same `train` or `exploit` command, run again after it was cut short, finishes the run."""

import errno
import json
import os
from itertools import count

import pytest

from euchre_env import EuchreError
from euchre_env.agents.training.trainer import Trainer

from support.commands import euchre_json, mistake
from support.tiny import TINY_FLAGS, resume, train, weights

COMMANDS = {
    "train": ["train", *TINY_FLAGS, "--frozen.player=heuristic", "--decisions=100"],
    "exploit": [
        "exploit",
        "passer",
        "--tables=8",
        "--threads=1",
        "--evaluation.deals=2",
        "--deals=2",
        "--decisions=60",
    ],
}


class Killed(BaseException):
    """No handler of ours takes it, as with `kill -9`."""


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("train", Killed()),
        pytest.param("train", OSError(errno.ENOSPC, "No space left on device"), marks=pytest.mark.slow),
        pytest.param("exploit", Killed(), marks=pytest.mark.slow),
    ],
    ids=repr,
)
def test_a_command_stopped_at_any_write_ends_as_an_unbroken_one(tmp_path, monkeypatch, command, fault):
    words = [*COMMANDS[command], "--checkpoint_seconds=0", "--out"]
    whole = euchre_json(*words, tmp_path / "whole")
    for stop in count():
        folder, writes = tmp_path / str(stop), count()

        def fsync(_, stop=stop, writes=writes):
            if next(writes) == stop:
                raise fault

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            try:
                euchre_json(*words, folder)
                break
            except (Killed, SystemExit):
                pass
        again = euchre_json(*words, folder)
        assert (again["decisions"], again.get("strength")) == (whole["decisions"], whole.get("strength"))
        assert weights(folder) == weights(tmp_path / "whole")
    assert stop > 10


def test_a_run_whose_report_could_not_be_printed_can_be_run_again(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("euchre_env.experiments.cli.training.train.print_json", full)
        assert "No space" in mistake(*COMMANDS["train"], "--out", tmp_path, "--json")
    assert euchre_json(*COMMANDS["train"], "--out", tmp_path)["decisions"] >= 100
    assert "finished" in mistake(*COMMANDS["train"], "--out", tmp_path)


def cut_short(folder, monkeypatch, **keys):
    """A run of 2,000 decisions that died past half way."""

    def iterate(self, measure, real=Trainer.iterate):
        if self.learner.clock.decisions > 1000:
            raise Killed
        return real(self, measure)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "iterate", iterate)
        with pytest.raises(Killed):
            train(folder, 2000, checkpoint_seconds=0, **keys)


def test_the_work_that_was_done_is_not_done_again(tmp_path, monkeypatch):
    cut_short(tmp_path, monkeypatch)
    done, iterations = json.loads((tmp_path / "run.json").read_text())["iteration"], []
    monkeypatch.setattr(Trainer, "iterate", lambda *given, real=Trainer.iterate: iterations.append(1) or real(*given))
    assert train(tmp_path, 2000).clock.iteration == done + len(iterations) > len(iterations)


def test_another_command_leaves_an_unfinished_run_alone(tmp_path, monkeypatch):
    cut_short(tmp_path, monkeypatch)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert "already holds a run, with seed=0" in mistake(
        "train", *TINY_FLAGS, "--decisions=2000", "--seed=1", "--out", tmp_path
    )
    with pytest.raises(EuchreError, match="already holds a run, with decisions=2000"):
        train(tmp_path, 500)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_config_of_the_users_in_the_folder_is_not_taken_for_a_run(tmp_path):
    (config := tmp_path / "config.toml").write_text(mine := "# my notes\ndecisions = 1\n")
    assert "not an empty folder" in mistake("train", config, "--out", tmp_path)
    assert config.read_text() == mine


def test_a_finished_run_keeps_its_report_if_reading_it_again_is_cut_short(tmp_path, monkeypatch):
    def killed(*_, **__):
        raise Killed

    train(tmp_path, 1)
    report = (tmp_path / "run.json").read_text()
    monkeypatch.setattr("euchre_env.agents.training.running.loop.match", killed)
    with pytest.raises(Killed):
        resume(tmp_path)
    assert (tmp_path / "run.json").read_text() == report
