"""Windows, GPUs and a user's own Ray connection, each played by a mock."""

import os
import sys
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import pytest

from euchre_env import EuchreError, experiments
from euchre_env.experiments.common.jobs import run_jobs
from euchre_env.util.files import write_atomically

from support.tiny import TINY, train, weights

# Windows serializes the calls on a pipe, and NumPy's libraries ask about standard input as they load. So the import
# waits for as long as another thread is reading that pipe.
AS_ON_WINDOWS = """
import os, sys, time
being_read, read = [], os.read

def noted_read(descriptor, size):
    being_read.append(os.fstat(descriptor))
    return read(descriptor, size)

def audit(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        time.sleep(0.2)
        if any(os.path.samestat(pipe, os.fstat(0)) for pipe in being_read):
            os._exit(77)

os.read = noted_read
sys.addaudithook(audit)
"""
IMPORTS_NUMPY = "__import__('numpy') and len(__import__('sitecustomize').being_read) > 0"


def test_a_worker_imports_numpy_while_it_watches_for_its_parents_death(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(AS_ON_WINDOWS)
    monkeypatch.syspath_prepend(tmp_path)
    assert list(run_jobs([partial(eval, IMPORTS_NUMPY)], 1, 1, None)) == [(0, True)]


def test_training_waits_for_a_reader_of_each_file_that_it_replaces(tmp_path, monkeypatch):
    replace, attempts = os.replace, Counter()

    def held_at_first(source, target):
        if Path(target).exists():
            attempts[Path(target).name] += 1
            if attempts[Path(target).name] <= 2:
                raise PermissionError(13, "Access is denied")
        replace(source, target)

    unhindered = train(tmp_path / "unhindered").folder
    monkeypatch.setattr(os, "replace", held_at_first)
    assert weights(train(tmp_path / "read").folder) == weights(unhindered)
    assert {"checkpoint.safetensors", "weights.safetensors", "run.json"} <= set(attempts)


def test_a_file_that_is_never_let_go_is_named_and_kept(tmp_path, monkeypatch):
    def held(source, target):
        raise PermissionError(13, "Access is denied")

    (file := tmp_path / "results.csv").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", held)
    monkeypatch.setattr(time, "monotonic", partial(next, iter(range(0, 10**6, 10))))
    with pytest.raises(EuchreError, match=r"results\.csv: Access is denied"):
        write_atomically(file, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


# In a worker, stands for a trial: it waits until four are under way, and fails with the GPUs that it can see.
TELLS_ITS_GPU = """
import os, time
def trial(path):
    (path.parents[1] / f"{os.getpid()}.started").touch()
    while len(list(path.parents[1].glob("*.started"))) < 4:
        time.sleep(0.01)
    raise LookupError(os.environ.get("CUDA_VISIBLE_DEVICES"))
"""


class Trial:
    """Pickles as that function, so that no worker need import PyTorch."""

    def __init__(self, _function, _trial, path):
        self.path = path

    def __reduce__(self):
        return partial, (exec, f"{TELLS_ITS_GPU}\ntrial(path)", {"path": self.path})


@pytest.mark.parametrize(
    ("device", "gpus", "chosen", "seen"),
    [
        ("auto", 2, None, "0 0 1 1"),
        ("cuda", 4, None, "0 1 2 3"),
        ("auto", 2, "5,GPU-7e", "5 5 GPU-7e GPU-7e"),
        ("cuda:1", 2, None, "None None None None"),
        ("auto", 0, None, "None None None None"),
    ],
)
def test_a_sweep_spreads_its_workers_over_the_gpus(tmp_path, monkeypatch, device, gpus, chosen, seen):
    monkeypatch.setattr("torch.cuda.device_count", lambda: gpus)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if chosen:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    monkeypatch.setattr("euchre_env.experiments.sweeps.run.partial", Trial)
    result = experiments.sweep({"seeds": [0, 1, 2, 3], "base": TINY | {"device": device}}, out=tmp_path, workers=4)
    assert sorted(row["error"].removeprefix("LookupError: ") for row in result.rows()) == seen.split()


class Ray:
    """The part of Ray that we call. It opens no socket, and runs a task when its result is asked for."""

    __spec__ = ModuleSpec("ray", None)
    exceptions = SimpleNamespace(RayError=ChildProcessError)

    def __init__(self):
        self.connected, self.lost, self.resources, self.tasks, self.cancelled = False, False, {"CPU": 8.0}, [], []

    def is_initialized(self):
        return self.connected

    @contextmanager
    def init(self, address, **_):
        if self.connected:
            raise RuntimeError("ray.init was called twice")
        self.connected = True
        try:
            yield
        finally:
            self.connected = False

    def cluster_resources(self):
        return self.resources

    def remote(self, **options):
        def submit(function, *arguments):
            self.tasks.append(SimpleNamespace(run=partial(function, *arguments), gpus=options.get("num_gpus", 0)))
            return len(self.tasks) - 1

        return lambda function: SimpleNamespace(
            remote=partial(submit, function), options=lambda **more: self.remote(**options | more)(function)
        )

    def wait(self, references, timeout=None):
        return references[:1], references[1:]

    def get(self, reference):
        if self.lost:
            raise self.exceptions.RayError
        return self.tasks[reference].run()

    def cancel(self, reference, force):
        self.cancelled.append(reference)


@pytest.fixture
def ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", mock := Ray())
    return mock


@pytest.mark.parametrize(
    ("device", "trials", "gpus", "asked"),
    [
        ("auto", 2, 2, 1),
        ("cuda", 4, 2, 1 / 2),
        ("auto", 20, 2, 1 / 4),  # the eight cores allow four on each
        ("cuda:0", 2, 2, 1),
        ("cpu", 2, 2, 0),
        ("auto", 2, 0, 0),  # or no task would ever start
    ],
)
def test_a_ray_task_asks_for_its_share_of_the_gpus(tmp_path, ray, device, trials, gpus, asked):
    ray.lost = True
    if gpus:
        ray.resources["GPU"] = float(gpus)
    experiments.sweep({"seeds": list(range(trials)), "base": TINY | {"device": device}}, out=tmp_path, address="mock")
    assert [task.gpus for task in ray.tasks] == [asked] * trials


@pytest.mark.parametrize("connected", [True, False])
def test_ray_is_left_as_the_user_had_it(ray, connected):
    ray.connected, field = connected, ["heuristic", "passer"]
    assert experiments.league(field, deals=20, address="mock").rows() == experiments.league(field, deals=20).rows()
    assert (len(ray.tasks), ray.connected) == (1, connected)


def test_no_task_is_left_running_on_the_users_connection(ray):
    ray.connected = ray.lost = True
    with pytest.raises(EuchreError, match="worker was lost"):
        experiments.league(["heuristic", "passer", "random"], deals=20, address="mock")
    assert ray.cancelled == [1, 2]
