"""A run's folder: resuming, interruptions, and never losing work."""

import json
import signal
import subprocess
import sys
import time
from functools import partial

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env import EuchreError, agents

from support.tiny import TINY, TINY_FLAGS, resume, train, weights

RECIPES = {
    "vine": {},
    "ppo": {"algorithm": "ppo"},
    "dmc": {"algorithm": "dmc"},
    "nfsp": {"algorithm": "nfsp"},
    "pool and magnet": {
        "algorithm": "ppo",
        "ppo": {"pool_share": 0.5, "pool_size": 2, "pool_every": 2, "magnet": 0.1, "proximity": 0.1},
    },
    "matches of a mix": {"episode": "match", "rules": ["standard:target=3", "columbus:target=3"]},
    "ppo on matches": {"algorithm": "ppo", "episode": "match", "rules": "standard:target=3"},
    "frozen": {"frozen": {"partner": "random", "bidder": "heuristic"}},
    "no teams": {"rules": "call-ace-5", "episode": "match", "precision": "float32"},
}


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, recipe):
    whole = train(tmp_path / "whole", 3000, **recipe)
    train(tmp_path / "halves", 1500, **recipe)
    halfway = weights(tmp_path / "halves")
    torch.manual_seed(1)
    assert resume(tmp_path / "halves", decisions=3000).decisions == whole.decisions
    assert halfway != weights(tmp_path / "halves") == weights(tmp_path / "whole")


def test_the_seed_chooses_the_run(tmp_path):
    train(tmp_path / "0"), train(tmp_path / "1", seed=1)
    assert weights(tmp_path / "0") != weights(tmp_path / "1")


def test_every_algorithms_run_loads_in_a_fresh_process(tmp_path):
    specs = [train(tmp_path / name, algorithm=name).agent for name in ("vine", "ppo", "dmc", "nfsp")]
    script = """
import sys
from euchre_env import agents
for spec in sys.argv[1:]:
    agents.train(out=spec, resume=True)
    print(agents.match(spec, "passer", deals=50).points_per_hand)
"""
    printed = subprocess.run([sys.executable, "-c", script, *specs], capture_output=True, text=True, check=True).stdout
    assert printed.split() == [str(agents.match(spec, "passer", deals=50).points_per_hand) for spec in specs]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_as_if_it_had_never_stopped(tmp_path, number):
    folder, every = tmp_path / "stopped", 0 if number == signal.SIGKILL else 1000
    command = [sys.executable, "-m", "euchre_env", "train", "--out", folder, "--minutes=5", *TINY_FLAGS]
    command.append(f"--checkpoint_seconds={every}")
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits ignoring it
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as run:
        assert any("training in" in line for line in run.stderr)
        with pytest.raises(EuchreError, match="in use by another run"):
            resume(folder)
        time.sleep(0.2)
        run.send_signal(number)
        assert "Traceback" not in run.stderr.read()
    assert run.returncode == (130 if number == signal.SIGINT else -number)
    reached = json.loads((folder / "run.json").read_text())["decisions"]
    assert reached > 0
    resume(folder, decisions=reached + 2000)
    train(tmp_path / "whole", reached + 2000)
    assert weights(folder) == weights(tmp_path / "whole")


def test_nothing_is_overwritten(tmp_path):
    train(tmp_path / "run")
    before = weights(tmp_path / "run")
    for out, message in [
        ("run", "already holds a run"),
        (".", "not an empty folder"),
        ("run/run.json", "not an empty"),
    ]:
        with pytest.raises(EuchreError, match=message):
            train(tmp_path / out)
    with pytest.raises(EuchreError, match="started with seed=0, and cannot resume with 1"):
        resume(tmp_path / "run", seed=1)
    with pytest.raises(EuchreError, match="no run to resume"):
        resume(tmp_path / "other")
    (tmp_path / "run" / "checkpoint.safetensors").write_bytes(b"cut short")
    with pytest.raises(EuchreError, match="not a whole checkpoint"):
        resume(tmp_path / "run")
    (tmp_path / "run" / "checkpoint.safetensors").unlink()
    with pytest.raises(EuchreError, match="cannot be resumed"):
        resume(tmp_path / "run")
    assert weights(tmp_path / "run") == before


def test_runs_without_a_name_get_folders_of_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert train(None, 1).folder != train(None, 1).folder


def test_a_mistake_leaves_no_folder(tmp_path):
    with pytest.raises(EuchreError, match="did you mean 'heuristic'"):
        train(tmp_path / "run", evaluation={"against": "heurstic"})
    assert not (tmp_path / "run").exists()


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    train(tmp_path)
    before = {file.name: file.read_bytes() for file in tmp_path.glob("*.safetensors")}
    with pytest.raises(EuchreError, match="No space left"), monkeypatch.context() as patch:
        resume(tmp_path, decisions=2000, progress=lambda _: patch.setattr("os.fsync", full))
    assert {file.name: file.read_bytes() for file in tmp_path.glob("*.safetensors*")} == before


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path):
    (tmp_path / "bad.py").write_text("def reward(hands, rewards):\n    return rewards * float('nan')\n")
    with pytest.raises(EuchreError, match="the loss became nan"):
        train(tmp_path / "run", reward=f"{tmp_path / 'bad.py'}:reward")
    assert agents.load(tmp_path / "run").describe()["decisions"] == 0


@pytest.mark.parametrize(("algorithm", "own"), [("vine", "charts/rollouts_a_decision"), ("ppo", "losses/value_loss")])
def test_the_folder_says_what_was_done(tmp_path, algorithm, own):
    result = agents.train(TINY, out=tmp_path, minutes=0.002, seed=5, algorithm=algorithm)
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["seed"], record["decisions"], record["versions"]["torch"]) == (
        5,
        result.decisions,
        torch.__version__,
    )
    assert record["strength"]["passer"]["purpose"] == "reporting"
    assert set(EventAccumulator(str(tmp_path)).Reload().Tags()["scalars"]) >= {
        *("losses/policy_loss", own, "losses/entropy", "losses/approx_kl", "charts/SPS"),
        *("strength/passer", "final/passer", "rates/call", "rates/loner", "rates/euchre"),
    }
