"""A result's hash of a user's agent covers the files that the agent loads."""

import hashlib
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from euchre_env import agents

from support.tiny import train

AGENT = """
from pathlib import Path
import numpy, safetensors, safetensors.numpy
from euchre_env import agents
NAME = "weights"
{imported}
class Agent:
    def __init__(self):
        {built}
    def act(self, view):
        {played}
        return view.action_mask.argmax(axis=1)
"""


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_helper", None)


def write_agent(**lines):
    Path("my.py").write_text(AGENT.format(**{"imported": "", "built": "pass", "played": "pass"} | lines))


def write_weights(value):
    np.save("weights.npy", [value])
    save_file({"x": np.array([value])}, "weights.safetensors")


def recorded():
    return agents.match("my.py:Agent", "passer", deals=2).to_dict()["a"]["seats"][0]["sha256"]


@pytest.mark.parametrize(
    "lines",
    [
        {"imported": "numpy.load(NAME + '.npy')"},
        {"built": "numpy.load(NAME + '.npy')"},
        {"played": "numpy.load(NAME + '.npy')"},
        {"built": "safetensors.numpy.load_file(NAME + '.safetensors')"},
        {"built": "safetensors.safe_open(Path(__file__).with_name(NAME + '.safetensors'), 'np')"},
        {"played": "safetensors.safe_open('weights.safetensors', 'np')"},
        {"imported": "import my_helper"},
    ],
    ids=str,
)
def test_the_hash_follows_the_weights(lines):
    Path("my_helper.py").write_text("import numpy\nnumpy.load('weights'.lower() + '.npy')")
    write_agent(**lines)
    hashes = []
    for value in (1, 2, 1):
        write_weights(value)
        hashes.append(recorded())
    assert hashes[0] == hashes[2] != hashes[1]


def test_the_hash_follows_an_imported_module_and_a_run_that_the_agent_loads():
    write_agent(imported="from my_helper import DEPTH", built="agents.load('run')")
    Path("my_helper.py").write_text("DEPTH = 1")
    train("run", 1)
    first = recorded()
    Path("my_helper.py").write_text("DEPTH = 22")
    second = recorded()
    agents.train(out="run", resume=True, decisions=1000)
    assert len({first, second, recorded()}) == 3


def test_an_agent_is_described_as_it_was_loaded():
    write_agent(built="numpy.load('weights.npy')")
    write_weights(1)
    agent, expected = agents.load("my.py:Agent"), hashlib.sha256(Path("weights.npy").read_bytes()).hexdigest()
    write_weights(2)
    assert agent.describe()["files"][str(Path("weights.npy").resolve())] == expected


def test_libraries_and_the_agents_own_log_are_left_out():
    write_agent(imported="import wave, scipy.fft", played="with open('log.txt', 'a') as log: log.write('move')")
    assert recorded() == recorded() == hashlib.sha256(Path("my.py").read_bytes()).hexdigest()


def test_a_network_is_described_with_its_code():
    Path("mine.py").write_text("def encode(view): return view.action_mask")
    spec = train("run", 1, network={"code": "mine.py:encode"}).agent
    before = agents.load(spec).describe()
    Path("mine.py").write_text("def encode(view): return ~view.action_mask")
    assert agents.load(spec).describe() != before
