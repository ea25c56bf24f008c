"""An exception in a user's code is reported at the user's own line, with its traceback."""

import re
from pathlib import Path

import pytest
import tomli_w

from support.commands import euchre, mistake
from support.tiny import SWEEP, TINY_FLAGS

MINE = """\
import random, euchre_env, numpy
def helper():
    return {fault}
def bot(*_):
    return helper()
"""
NETWORK = """\
import torch
class Net(torch.nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.layer = torch.nn.Linear(2, 2)
    def forward(self, observation):
        return helper()
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := Path("mine.py")).write_text(MINE.format(fault="1 / 0"))
    return file


def frames(message):
    return [(Path(file).name, int(line)) for file, line in re.findall(r'File "(.*)", line (\d+)', message)]


@pytest.mark.parametrize(
    "words",
    [
        ["match", "mine.py:bot", "passer"],
        ["league", "mine.py:bot", "passer", "--workers", 2],
        ["study", "mine.py:bot", "--agent", "heuristic", "--hands", 100],
        ["train", "--reward", "mine.py:bot", *TINY_FLAGS],
    ],
    ids=lambda words: words[0],
)
def test_the_message_ends_with_the_users_frames_and_none_of_ours(words):
    message = mistake(*words)
    assert "(mine.py, line 3)" in message.splitlines()[0]
    assert frames(message) == [("mine.py", 5), ("mine.py", 3)]
    assert message.endswith("ZeroDivisionError: division by zero\n")


def test_a_networks_frames_are_shown(mine):
    mine.write_text(mine.read_text() + NETWORK)
    assert frames(mistake("train", "--network.code", "mine.py:Net", *TINY_FLAGS))[-2:] == [
        ("mine.py", 12),
        ("mine.py", 3),
    ]


@pytest.mark.parametrize(
    "fault", ["random.choice([])", "euchre_env.Rules.of('nonsense')", "numpy.random.default_rng(0).choice([])"]
)
def test_a_fault_inside_a_library_is_placed_at_the_users_call(mine, fault):
    mine.write_text(MINE.format(fault=fault))
    message = mistake("match", "mine.py:bot", "passer")
    assert "(mine.py, line 3)" in message.splitlines()[0]
    assert len(frames(message)) > 2


def test_a_sweep_shows_one_traceback_for_trials_that_fail_alike(no_workers):
    Path("sweep.toml").write_text(tomli_w.dumps({"seeds": [0, 1], "base": SWEEP["base"] | {"reward": "mine.py:bot"}}))
    with pytest.raises(SystemExit, match="setting-000/seed-0, setting-000/seed-1 failed") as exited:
        euchre("sweep", "sweep.toml", "--out", "out")
    assert frames(exited.value.code) == [("mine.py", 5), ("mine.py", 3)]
    assert not frames(Path("out/results.csv").read_text())


def test_a_mistake_outside_the_users_code_is_one_line():
    assert mistake("match", "mine.py:nobody", "passer").count("\n") == 1
