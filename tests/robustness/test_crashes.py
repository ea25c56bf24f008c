"""Runs and sweeps that are killed at any moment, or whose disk fills."""

import os
import random
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
from filelock import FileLock
from safetensors import safe_open
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env import EuchreError, agents, experiments
from euchre_env.agents.nn.tensor_files import read_tensors
from euchre_env.agents.training.running.folder import CHECKPOINT_FORMAT, RunFolder
from euchre_env.experiments.common import jobs

from support.commands import mistake
from support.crashes import FORK, fill_the_disk, in_a_child
from support.tiny import RUN, SWEEP, TINY_FLAGS, resume, train, weights


def moments(work, kills):
    """A random time in each of ``kills`` equal parts of the work's length."""
    work("warm")
    started = time.perf_counter()
    work("whole")
    length, rng = time.perf_counter() - started, random.Random(kills)
    return [length * (part + rng.random()) / kills for part in range(kills)]


def was_killed(work, after):
    (child := FORK.Process(target=work)).start()
    child.join(after)
    child.kill()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return child.exitcode != 0


def checkpointed(folder):
    """The decisions in a run's checkpoint. All of its tensor files must be whole."""
    for file in folder.glob("*.safetensors"):
        safe_open(file, "pt")
    file = RunFolder(folder).checkpoint
    return read_tensors(file, "checkpoint", CHECKPOINT_FORMAT)[0]["clock"]["decisions"] if file.exists() else 0


@pytest.mark.parametrize("kills", [4, pytest.param(50, marks=pytest.mark.slow)])
def test_a_run_killed_at_any_moment_resumes_to_the_same_weights(tmp_path, kills):
    reported, killed = FORK.RawValue("q"), 0

    def work(name):
        agents.train(RUN, out=tmp_path / name, progress=lambda run: setattr(reported, "value", run.decisions))

    for number, after in enumerate(moments(work, kills)):
        reported.value, folder, redone = 0, tmp_path / str(number), []
        killed += was_killed(partial(work, folder.name), after)
        kept, finished = checkpointed(folder), RunFolder(folder).is_finished()
        assert kept >= reported.value
        agents.train(RUN, out=folder, resume=finished, progress=lambda run, to=redone: to.append(run.decisions))
        assert all(decisions > kept for decisions in redone)
        assert weights(folder) == weights(tmp_path / "whole")
        assert not list(folder.glob(".*.part"))
    assert killed >= kills / 4


def assert_the_sweep_resumes(folder, whole):
    result = experiments.sweep(SWEEP, out=folder, resume=(folder / "sweep.json").exists())
    assert [row["error"] for row in result.rows()] == [None, None]
    assert all(weights(folder / row["run"]) == weights(whole / row["run"]) for row in result.rows())
    assert len({weights(folder / row["run"]) for row in result.rows()}) == 2  # or swapped trials would pass
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("kills", [2, pytest.param(50, marks=pytest.mark.slow)])
def test_a_sweep_killed_at_any_moment_resumes_to_the_same_weights(tmp_path, no_workers, kills):
    def work(name):
        experiments.sweep(SWEEP, out=tmp_path / name)

    killed = 0
    for number, after in enumerate(moments(work, kills)):
        killed += was_killed(partial(work, str(number)), after)
        assert_the_sweep_resumes(tmp_path / str(number), tmp_path / "whole")
    assert killed >= kills / 4


HOLDS_A_LOCK = """
import signal, time, filelock
def job(name):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with filelock.FileLock(name):
        print("holding", flush=True)
        time.sleep(60)
"""
RUNS_JOBS = """
import functools, signal, holder
from euchre_env.experiments.common.jobs import run_jobs
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    list(run_jobs([functools.partial(holder.job, name) for name in "abcd"], 2, 1, None))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGKILL), (os.kill, signal.SIGINT), (os.killpg, signal.SIGINT)]
)
def test_no_worker_outlives_its_parent_or_holds_its_folder(tmp_path, send, number):
    (tmp_path / "holder.py").write_text(HOLDS_A_LOCK)
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", RUNS_JOBS], **options) as parent:
        assert "".join(parent.stderr.readline() for _ in "ab").count("holding") == 2
        send(parent.pid, number)
        assert parent.communicate(timeout=5)[1] == ""  # the workers share this pipe, so they have all ended
    for name in "ab":
        FileLock(tmp_path / name).acquire(timeout=1).lock.release()


def test_two_sweeps_cannot_share_a_folder(tmp_path, no_workers):
    def meanwhile(_):
        with pytest.raises(EuchreError, match="in use by another run"):
            experiments.sweep(SWEEP, out=tmp_path, resume=True)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        experiments.sweep(SWEEP, out=tmp_path, progress=meanwhile)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train(tmp_path_factory.mktemp("whole"), RUN["decisions"]).folder


@pytest.mark.parametrize(("room", "file"), [(0, "config.toml"), (1200, "tfevents"), (20_000, "checkpoint")])
def test_a_run_on_a_full_disk_names_the_file_and_can_be_taken_up_again(tmp_path, whole, room, file):
    def work():
        fill_the_disk(room)
        return mistake("train", "--out", tmp_path, "--decisions", RUN["decisions"], *TINY_FLAGS)

    (message,) = in_a_child(work).splitlines()
    assert message.startswith(f"error: could not write {tmp_path}")
    assert file in message
    agents.train(RUN, out=tmp_path)
    assert weights(tmp_path) == weights(whole)
    assert EventAccumulator(str(tmp_path)).Reload().Scalars("final/passer")


def test_a_disk_that_fills_in_mid_run_keeps_the_checkpoint(tmp_path, whole):
    work = partial(agents.train, RUN, out=tmp_path, progress=lambda run: run.decisions > 1000 and fill_the_disk())
    assert in_a_child(work).startswith(f"EuchreError('could not write {tmp_path}")
    assert 1000 < checkpointed(tmp_path) < RUN["decisions"]
    resume(tmp_path)
    assert weights(tmp_path) == weights(whole)


def test_a_sweep_on_a_full_disk_says_so_and_resumes(tmp_path, no_workers):
    experiments.sweep(SWEEP, out=tmp_path / "whole")
    work = partial(experiments.sweep, SWEEP, out=tmp_path / "full", progress=lambda _: fill_the_disk())
    assert in_a_child(work).startswith("EuchreError('could not write")
    assert_the_sweep_resumes(tmp_path / "full", tmp_path / "whole")


def test_a_loss_that_turns_nan_in_mid_run_keeps_the_last_good_weights(tmp_path):
    (tmp_path / "bad.py").write_text("left = [1] * 40\nreward = lambda _, paid: paid * (left or [float('nan')]).pop()")
    with pytest.raises(EuchreError, match="last checkpoint is kept"):
        agents.train(RUN, out=tmp_path / "run", reward=f"{tmp_path}/bad.py:reward")
    assert agents.load(tmp_path / "run").describe()["decisions"] == checkpointed(tmp_path / "run") > 0


def test_a_sweep_with_its_keys_reordered_is_not_resumed_under_the_wrong_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "_on_this_machine", lambda *_: ((index, jobs.Failure("off")) for index in range(4)))
    grid = {"ppo.clip": [0.1, 0.2], "tables": [8, 16]}
    experiments.sweep(SWEEP | {"grid": grid}, out=tmp_path)
    experiments.sweep(SWEEP | {"grid": grid, "base": dict(reversed(SWEEP["base"].items()))}, out=tmp_path, resume=True)
    with pytest.raises(EuchreError, match="no sweep of this config"):
        experiments.sweep(SWEEP | {"grid": dict(reversed(grid.items()))}, out=tmp_path, resume=True)
