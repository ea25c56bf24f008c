"""A sweep on a real Ray cluster of two hosts."""

import csv
import os
import secrets
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from support.commands import euchre
from support.hosts import two_hosts
from support.manual import PAGES, blocks
from support.paths import ROOT
from support.tiny import TINY, weights

BIN = Path(sys.executable).parent
PORT = 6379
SWEEP = "\n".join(
    [
        "seeds = [0, 1]",
        "[base]",
        "decisions = 1000",
        'reward = "roll_call.py:reward"',
        *(f"{key} = {value!r}" for key, value in TINY.items()),
    ]
)
# Each trial signs in with its host's name, and waits for the other, so that one host cannot run both in turn.
ROLL_CALL = """
import pathlib, socket, time
def reward(hands, rewards):
    present = pathlib.Path("present")
    (present / socket.gethostname()).touch()
    for _ in range(3000):
        if len(list(present.iterdir())) >= 2:
            return rewards
        time.sleep(0.1)
    raise TimeoutError("no trial started on another host")
"""


@pytest.fixture
def variables(tmp_path, monkeypatch):
    """The manual's settings, which stop Ray from reporting its usage and from probing metadata addresses."""
    monkeypatch.chdir(tmp_path)
    (guard,) = (block for block in blocks(PAGES[ROOT / "docs" / "libraries.md"]) if "ray_bootstrap" in block)
    with mock.patch.dict(os.environ):
        exec(guard, {})
        return os.environ | {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": "/dev/shm",  # each host has its own
            "PYTHONUNBUFFERED": "1",
        }


def start_node(host, options, variables):
    common = f"--block --node-ip-address={host.address} --num-cpus=1 --object-store-memory={10**8}"
    command = [BIN / "ray", "start", *options.split(), *common.split(), "--disable-usage-stats"]
    node = host.popen(command, stdout=subprocess.PIPE, text=True, env=variables)
    assert any("Ray runtime started" in line for line in node.stdout)


def results(folder):
    rows = csv.DictReader((folder / "results.csv").read_text(encoding="utf-8-sig").splitlines())
    return [(row["run"], row["error"], row["points_per_hand"], weights(folder / row["run"])) for row in rows]


@pytest.mark.slow
def test_a_sweep_runs_on_both_hosts_and_sends_nothing_elsewhere(variables, no_workers):
    Path("sweep.toml").write_text(SWEEP)
    Path("roll_call.py").write_text(ROLL_CALL)
    Path("present").mkdir()
    with two_hosts() as (head, worker):
        address = f"{head.address}:{PORT}"
        start_node(head, f"--head --port={PORT} --include-dashboard=false", variables)
        # The manual's settings allow only one node, and a node cannot join without this.
        start_node(worker, f"--address={address}", variables | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"})
        head.run([BIN / "euchre", "sweep", "sweep.toml", "--out=cluster", f"--address={address}"], 600, env=variables)
        assert head.sent_elsewhere() == worker.sent_elsewhere() == []
    assert {path.name for path in Path("present").iterdir()} == {head.name, worker.name}
    on_the_cluster = results(Path("cluster"))
    assert [row[:2] for row in on_the_cluster] == [("setting-000/seed-0", ""), ("setting-000/seed-1", "")]
    euchre("sweep", "sweep.toml", "--out=here")
    assert on_the_cluster == results(Path("here"))
