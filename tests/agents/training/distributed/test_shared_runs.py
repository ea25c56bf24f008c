"""One run in several processes, which `train` starts."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from functools import partial
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from euchre_env import EuchreError

from support.manual import file_shown
from support.tiny import TINY_FLAGS, resume, train, weights


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(body):
    imports = "import os, pathlib, signal\nimport numpy as np, torch"
    parts = [
        imports,
        file_shown("reinforce.py"),
        "class Mine(Reinforce):",
        textwrap.indent(textwrap.dedent(body), "  "),
    ]
    Path("mine.py").write_text("\n".join(parts), encoding="utf-8")
    return "mine.py:Mine"


def checkpoint(folder):
    return load_file(Path(folder, "checkpoint.safetensors"))


def record(folder):
    return json.loads(Path(folder, "run.json").read_bytes())


def test_the_processes_divide_the_deals_of_one_and_end_with_the_same_weights():
    alone, shared = train("alone", 1), train("shared", 1, processes=3)
    assert (record("shared")["processes"], shared.clock.hands) == (3, alone.clock.hands)
    tensors = checkpoint("shared")
    assert torch.equal(tensors["tables.0.episode"], checkpoint("alone")["tables.0.episode"])
    assert [name for name in tensors if name.startswith("ranks/") and "/learner." in name] == []


@pytest.mark.parametrize(
    "keys", [{}, pytest.param({"algorithm": "nfsp", "episode": "match"}, marks=pytest.mark.slow)], ids=str
)
def test_a_shared_run_resumes_bit_for_bit(keys):
    train("whole", 2500, processes=2, **keys)
    train("parts", 700, processes=2, **keys)
    resume("parts", decisions=2500)
    assert weights(Path("whole")) == weights(Path("parts"))


@pytest.mark.slow
def test_a_run_resumes_with_another_number_of_processes():
    name = written("""
        def setup(self):
            super().setup()
            self.by_table, self.iterations = np.zeros(self.config.tables), 0
            self.register_buffer("also_by_table", torch.zeros(self.config.tables))
        def learn(self, experience):
            self.by_table[experience.table] += 1
            self.also_by_table[experience.table] += 1
            assert self.iterations == self.clock.iteration
            self.iterations += 1
            super().learn(experience)
    """)
    train("run", 700, algorithm=name, processes=2)
    for count, decisions in ((3, 1500), (1, 2300), (2, 3100)):
        run = resume("run", decisions=decisions, processes=count)
        assert record("run")["processes"] == count
        # Every table has gone on to its next deal at each iteration, so none is repeated.
        assert checkpoint("run")["tables.0.episode"].tolist() == [32 * run.clock.iteration + n for n in range(32)]


def test_a_users_optimizer_steps_on_the_mean_gradient_even_if_the_steps_are_uneven():
    name = written("""
        def setup(self):
            self.place = torch.nn.Parameter(torch.zeros(()))
            self.optimizer = torch.optim.SGD([self.place], lr=1)
        def learn(self, experience):
            for step in range(1 + self.processes.rank):
                self.optimizer.zero_grad()
                (-self.place * (2, 4)[self.processes.rank]).backward()
                self.optimizer.step()
                assert self.place == (3, 7)[step]
            assert self.config.tables == 16
    """)
    train("run", 1, algorithm=name, processes=2)
    assert checkpoint("run")["learner.place"] == 5
    assert "ranks/1/learner.place" not in checkpoint("run")


def test_a_mistake_in_one_process_is_reported_with_its_line():
    name = written("""
        def learn(self, experience):
            1 / (1 - self.processes.rank)
            super().learn(experience)
    """)
    with pytest.raises(EuchreError, match=r"rank 1 stopped the run: mine.py:Mine raised ZeroDivisionError.*line \d+"):
        train("run", algorithm=name, processes=2)


def test_a_killed_process_ends_the_run_and_the_checkpoint_is_kept():
    name = written("""
        def learn(self, experience):
            if (self.processes.rank, self.clock.iteration) == (1, 3):
                os.kill(os.getpid(), signal.SIGKILL)
            super().learn(experience)
    """)
    with pytest.raises(EuchreError, match=r"lost contact with another process.*--resume"):
        train("run", 3000, algorithm=name, processes=2, checkpoint_seconds=0)
    assert record("run")["iteration"] == 3
    assert resume("run", processes=1).decisions >= 3000


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_rank_0(number):
    name = written("""
        def learn(self, experience):
            if (self.processes.rank, self.clock.iteration) == (1, 2):
                print(flush=True, file=open("started", "w"))
            super().learn(experience)
    """)
    command = [sys.executable, "-m", "euchre_env", "train", *TINY_FLAGS, "--processes=2", "--algorithm", name]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores Ctrl-C
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True, "preexec_fn": heeding}
    with subprocess.Popen([*command, "--out=run", "--minutes=1"], **options) as run:
        while not Path("started").exists() and run.poll() is None:
            time.sleep(0.05)
        os.killpg(run.pid, number)
        errors = run.communicate(timeout=30)[1]  # the pipe closes only once every process that has it has ended
    assert "Traceback" not in errors
    if number == signal.SIGINT:
        assert (run.returncode, record("run")["iteration"] > 2) == (130, True)


def test_more_processes_than_tables_are_refused():
    with pytest.raises(EuchreError, match="tables=32 is too few for 200 processes"):
        train("run", processes=200)
