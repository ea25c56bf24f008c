"""Training on a device other than the CPU. A stand-in plays the GPU, so a tensor in the wrong place is an error."""

import json

import pytest
import torch
from safetensors.torch import load_file

from euchre_env import agents

from support.manual import file_shown
from support.second_device import DEVICE
from support.second_device.runs import run_with_device
from support.tiny import OWN, TINY, weights

TENSORS = f"""
import torch
here, there = torch.ones(3), torch.ones(3, device={DEVICE!r})
rows = torch.tensor([0, 2])
rows_there = torch.arange(2, device={DEVICE!r})
"""
REFUSED = {
    "there + here": "same device",
    "here.mul_(there)": "same device",
    "there @ here": "same device",
    "torch.cat([there, here])": "same device",
    "torch.where(here > 0, there, there)": "same device",
    "there.index_select(0, rows)": "same device",
    "here[rows_there]": "same device",
    "torch.nn.Linear(3, 1)(there)": "same device",
    "there.numpy()": "to numpy",
}
SYNCHRONISATIONS = {
    "there * torch.tensor(2.0) + there[rows_there].sum()": 0,
    "there.masked_fill_(there > 0, 0)": 0,
    "here.to(there.device, non_blocking=True)": 0,
    "here.to(there.device)": 1,
    "there.cpu()": 1,
    "bool(there.sum())": 1,
    "there.nonzero()": 1,
    "there[there > 0]": 1,
    "there[rows]": 1,
    "there[rows] = there[:2].clone()": 1,
    "there[there > 0] = there.clone()": 1,
}

BASE = {key: value for key, value in TINY.items() if key != "network.hidden"} | {"tables": 8, "precision": "float32"}
VINE = BASE | {"network.hidden": [16]}
PPO, DMC, NFSP = (VINE | OWN[name] | {"algorithm": name} for name in ("ppo", "dmc", "nfsp"))
RECURRENT = BASE | OWN["ppo"] | {"algorithm": "ppo", "network.code": "recurrent.py:Recurrent"}
RUNS = {
    "vine": VINE,
    "ppo": PPO,
    "dmc": DMC,
    "nfsp": NFSP,
    "own-algorithm": PPO | {"algorithm": "reinforce.py:Reinforce"},
    "own-network": BASE | {"network.code": "net.py:Net"},
    "recurrent": RECURRENT,
    "recurrent-matches": RECURRENT | {"episode": "match", "unroll": 2, "tables": 4},
    "vine-matches": VINE | {"episode": "match"},
    "ppo-matches": PPO | {"episode": "match"},
    "vine-frozen": VINE | {"frozen.bidder": "heuristic", "frozen.partner": "heuristic"},
    "ppo-frozen": PPO | {"frozen.opponents": "dmc", "frozen.player": "vine"},
    "pool": PPO | {"ppo.pool_share": 0.5, "ppo.pool_every": 1, "ppo.pool_size": 2, "ppo.magnet": 0.1},
    "init": PPO | {"init": "vine"},
    "vine-bfloat16": VINE | {"precision": "bfloat16"},
    "ppo-bfloat16": PPO | {"precision": "bfloat16"},
}
# One iteration, and then a few more from its checkpoint.
TRAIN = """
import shutil
from euchre_env import agents
first = agents.train({config!r}, out={name!r}, decisions=1, device={device!r})
shutil.copytree({name!r}, {name!r} + "-at-first")
agents.train(out={name!r}, resume=True, decisions=2 * first.decisions + 1)
"""
UNBROKEN = """
from euchre_env import agents
from euchre_env.agents.training.resolve import read_config
agents.train(read_config("nfsp/config.toml"), out="unbroken")
"""
MOVED = f"""
from euchre_env import agents
first = agents.train({PPO!r}, out="moved", decisions=1)
agents.train(out="moved", resume=True, decisions=first.decisions + 1, device={DEVICE!r})
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name in ("reinforce.py", "net.py", "recurrent.py"):
        (folder / name).write_text(file_shown(name), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def outcomes(folder):
    lines = {line: TENSORS + line for line in REFUSED | SYNCHRONISATIONS}
    runs = {name: TRAIN.format(config=config, name=name, device=DEVICE) for name, config in RUNS.items()}
    return run_with_device(lines | runs | {"unbroken": UNBROKEN, "moved": MOVED}, folder)


def record(run):
    return json.loads((run / "run.json").read_text())


@pytest.mark.parametrize(("line", "message"), REFUSED.items())
def test_the_stand_in_refuses_mixed_devices(outcomes, line, message):
    assert message in outcomes[line].error


@pytest.mark.parametrize(("line", "count"), SYNCHRONISATIONS.items())
def test_the_stand_in_counts_what_would_wait_for_a_gpu(outcomes, line, count):
    assert not outcomes[line].error, outcomes[line].error
    assert sum(outcomes[line].synchronisations.values()) == count


@pytest.mark.parametrize("name", RUNS)
def test_a_run_trains_and_resumes_on_the_device_and_plays_on_the_cpu(folder, outcomes, monkeypatch, name):
    assert not outcomes[name].error, outcomes[name].error
    assert record(folder / name)["device"] == f"{DEVICE}:0"
    before, after = (load_file(folder / run / "weights.safetensors") for run in (f"{name}-at-first", name))
    assert all(tensor.isfinite().all() for tensor in after.values())
    assert not all(torch.equal(before[key], after[key]) for key in after)
    monkeypatch.chdir(folder)
    side = [name, RUNS[name].get("frozen.partner", name)]
    played = agents.match(side, "passer", deals=TINY["evaluation.final_deals"])
    assert played.points_per_hand == record(folder / name)["strength"]["passer"]["points_per_hand"]


def test_a_run_that_resumes_on_the_device_equals_an_unbroken_one(folder, outcomes):
    assert not outcomes["unbroken"].error, outcomes["unbroken"].error
    assert weights(folder / "unbroken") == weights(folder / "nfsp")


def test_a_checkpoint_moves_to_the_device_and_back(folder, outcomes):
    assert not outcomes["moved"].error, outcomes["moved"].error
    there = record(folder / "moved")
    agents.train(out=folder / "moved", resume=True, decisions=there["decisions"] + 1, device="cpu")
    back = record(folder / "moved")
    assert (there["device"], back["device"]) == (f"{DEVICE}:0", "cpu")
    assert back["decisions"] > there["decisions"]
