"""Training on other hardware. We have no GPU and no network disk, so those are mocked."""

import errno
import json
import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import nullcontext

import pytest
import torch

from euchre_env import EuchreError, agents
from euchre_env.agents.nn.mlp import pick_device
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer

from support.tiny import TINY, train, weights

OTHER_THREADS = """
import time
from euchre_env import agents
config = {"threads": 1, "tables": 512, "decisions": 30_000, "evaluation": {"against": "champion", "final_deals": 500}}
marks = []
agents.train(config, out="run", progress=lambda _: marks.append((time.process_time(), time.thread_time())))
process, thread = (last - first for first, last in zip(marks[0], marks[-1]))
print(process / thread - 1)
"""


@pytest.mark.slow
def test_one_thread_in_a_config_is_one_thread(tmp_path):
    variables = os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "PASSIVE"}
    command = [sys.executable, "-c", OTHER_THREADS]
    assert float(subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, check=True).stdout) < 0.02


@pytest.fixture
def card_without_kernels(monkeypatch):
    """Memory can be allocated on it, and every operation fails."""

    class OnCard:
        device = torch.device("cuda", 0)

        def __getattr__(self, name):
            raise torch.AcceleratorError("CUDA error: no kernel image is available for execution on the device")

    def allocating(real):
        return lambda *size, **options: OnCard() if options.get("device") == "cuda" else real(*size, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    for name in ("empty", "ones"):
        monkeypatch.setattr(torch, name, allocating(getattr(torch, name)))


def test_auto_passes_over_a_card_without_kernels(tmp_path, card_without_kernels):
    train(tmp_path, 1, device="auto")
    assert json.loads((tmp_path / "run.json").read_text())["device"] == "cpu"


def test_asking_for_a_card_without_kernels_is_refused(card_without_kernels):
    with pytest.raises(EuchreError, match="'cuda' cannot be used: CUDA error: no kernel image"):
        pick_device("cuda")


def test_each_iteration_seeds_the_gpus_generator_and_puts_it_back(monkeypatch):
    generator = torch.Generator()
    monkeypatch.setattr(torch.cuda, "manual_seed", generator.manual_seed)
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: generator.get_state())
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, device: generator.set_state(state))
    monkeypatch.setattr(torch.accelerator, "device_index", nullcontext)

    def draws(users_seed):
        trainer, drawn = Trainer(resolve(TINY)), []
        trainer.learner.collect = lambda _: drawn.append(torch.rand((), generator=generator).item()) or [0]
        trainer.learner.learn, trainer.learner.not_saved = lambda _: None, ("collect", "learn")
        trainer.learner.device = torch.device("cuda", 1)
        generator.manual_seed(users_seed)
        trainer.iterate(), trainer.iterate()
        assert generator.get_state().equal(torch.Generator().manual_seed(users_seed).get_state())
        return drawn

    assert draws(1) == draws(2)
    assert len(set(draws(1))) == 2


@pytest.fixture
def no_locks(monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", flock)
    monkeypatch.setattr("euchre_env.util.folder_lock._LEASE_SECONDS", 1.0)


def test_a_disk_without_locks_holds_one_run_at_a_time(tmp_path, no_locks):
    refusals = []

    def meanwhile(_):
        if not refusals:
            with pytest.raises(EuchreError, match="in use by another run") as refusal:
                train(tmp_path, 500)
            refusals.append(refusal)

    assert agents.train(TINY, out=tmp_path, decisions=500, progress=meanwhile).done == 1
    assert refusals


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_run_killed_on_a_disk_without_locks_goes_on(tmp_path, no_locks, elsewhere):
    def killed():
        agents.train(
            TINY, out=tmp_path / "run", decisions=1000, progress=lambda _: os.kill(os.getpid(), signal.SIGKILL)
        )

    train(tmp_path / "whole")
    (child := multiprocessing.get_context("fork").Process(target=killed)).start()
    child.join()
    if elsewhere:  # so its process cannot be looked up
        lease = tmp_path / "run" / "run.lease"
        lease.write_text((held := lease.read_text()).replace(os.uname().nodename, "another-machine"))
        assert lease.read_text() != held
    train(tmp_path / "run")
    assert weights(tmp_path / "run") == weights(tmp_path / "whole")
