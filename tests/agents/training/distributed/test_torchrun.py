"""One run in the processes that `torchrun` starts, on one host and on two. All run in network namespaces."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import mistake
from support.hosts import two_hosts
from support.tiny import TINY_FLAGS, train, weights

TORCHRUN = [sys.executable, "-m", "torch.distributed.run"]
TRAIN = ["-m", "euchre_env", "train", *TINY_FLAGS, "--decisions=2000", "--out=run", "--json"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def on_both(hosts, folder, commands):
    """Run a command on each host, in a folder of its own. Return each one's exit status, output and errors."""
    runs = []
    for rank, (host, command) in enumerate(zip(hosts, commands, strict=True)):
        (cwd := folder / host.name).mkdir()
        cluster = ["--nnodes=2", f"--node-rank={rank}", f"--master-addr={hosts[0].address}"]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": host.interface}
        runs.append(host.popen([*TORCHRUN, *cluster, *command], cwd=cwd, env=environment, **PIPES))
    printed = [run.communicate(timeout=180) for run in runs]
    return [(run.returncode, *each) for run, each in zip(runs, printed, strict=True)]


@pytest.mark.slow
def test_two_hosts_train_the_same_weights_as_two_processes_on_one(tmp_path):
    train(tmp_path / "here", 2000, processes=2)
    with two_hosts() as hosts:
        first, second = on_both(hosts, tmp_path, [TRAIN, TRAIN])
        assert (first[0], second[0]) == (0, 0), first[2] + second[2]
        assert [host.sent_elsewhere() for host in hosts] == [[], []]
    assert json.loads(first[1])["decisions"] >= 2000
    assert (second[1], list((tmp_path / "second").iterdir())) == ("", [])
    assert weights(tmp_path / "first" / "run") == weights(tmp_path / "here")


@pytest.mark.slow
def test_hosts_with_different_configs_are_refused(tmp_path):
    with two_hosts() as hosts:
        for status, _, errors in on_both(hosts, tmp_path, [TRAIN, [*TRAIN, "--seed=1"]]):
            assert status != 0
            assert "they were given different configs" in errors


@pytest.mark.slow
def test_two_processes_on_one_host_print_one_report(tmp_path):
    with two_hosts() as (host, _):
        printed = host.run([*TORCHRUN, "--nproc-per-node=2", *TRAIN], timeout=180, cwd=tmp_path)
        assert host.sent_elsewhere() == []
    assert json.loads(printed)["decisions"] >= 2000
    assert json.loads(Path(tmp_path, "run", "run.json").read_bytes())["processes"] == 2


@pytest.fixture
def as_rank_1(monkeypatch):
    for name, value in {"TORCHELASTIC_RUN_ID": "none", "WORLD_SIZE": "2", "RANK": "1"}.items():
        monkeypatch.setenv(name, value)


def test_other_commands_refuse_to_run_in_every_process(as_rank_1):
    assert "only train can run under torchrun" in mistake("match", "heuristic", "passer")


def test_a_process_can_have_a_run_of_its_own(as_rank_1, tmp_path):
    assert train(tmp_path, processes=1).strength
