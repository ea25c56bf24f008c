"""Weights files: what they record, and what is refused."""

import copy
import json
import pickle
import shutil

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from euchre_env import EuchreError, agents

from support.paths import STORED
from support.playing import scattered
from support.tiny import resume, train


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return train(tmp_path_factory.mktemp("run")).folder / "weights.safetensors"


def rewritten(file, path, **changes):
    with safe_open(file, "pt") as opened:
        header = json.loads(opened.metadata()["euchre-env"])
    save_file(load_file(file), path, {"euchre-env": json.dumps(header | changes)})
    return path


def test_other_rules_need_a_transfer_and_another_layout_is_refused(file):
    with pytest.raises(EuchreError, match=r"trained on standard, not columbus.*transfer=true"):
        agents.load(file, "columbus")
    assert agents.match(f"{file}:transfer=true", "passer", rules="columbus", deals=4).contest.call_counts[0].hands == 8
    with pytest.raises(EuchreError, match=r"not standard:alone_must_march=true.*transfer=true"):
        agents.load(file, "standard:alone_must_march=true")
    assert agents.load(f"{file}:transfer=true", "standard:alone_must_march=true").rules.alone_must_march
    with pytest.raises(EuchreError, match="cannot play classic, which has another layout"):
        agents.load(f"{file}:transfer=true", "classic")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"temperature": 0}, "damaged"),
        ({"format": 4}, "needs a newer euchre-env"),
        ({"observation_version": 2}, "observation version 2"),
        ({"kind": "checkpoint"}, "not a euchre-env weights file"),
        ({"rules": []}, "damaged"),
        ({"network": {"hidden": [17]}}, "does not fit its network"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(file, tmp_path, changes, message):
    with pytest.raises(EuchreError, match=message):
        agents.load(rewritten(file, tmp_path / "weights", **changes))


def test_foreign_and_truncated_files_are_refused_by_name(file, tmp_path):
    (tmp_path / "cut").write_bytes(file.read_bytes()[:-10])
    (tmp_path / "pickled").write_bytes(pickle.dumps({"weights": 1}))
    (tmp_path / "empty").mkdir()
    save_file({"x": torch.zeros(1)}, tmp_path / "foreign")
    for name in ("cut", "pickled", "empty", "foreign"):
        with pytest.raises(EuchreError, match=f"{name} is"):
            agents.load(tmp_path / name)


def test_a_weights_file_runs_no_code(file, tmp_path):
    (tmp_path / "net.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(EuchreError, match=r"load it as .*net.py:Net:weights="):
        agents.load(rewritten(file, tmp_path / "weights", network={"code": f"{tmp_path / 'net.py'}:Net"}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("old", sorted(STORED.glob("format-*")), ids=lambda path: path.name)
def test_a_stored_run_still_opens(tmp_path, old):
    """The files are never rewritten: a new format adds a folder of its own."""
    record, folder = json.loads((old / "run.json").read_text()), shutil.copytree(old, tmp_path / "run")
    stored = record["strength"]["passer"]
    assert agents.match(folder, "passer", deals=stored["deals"]).points_per_hand == stored["points_per_hand"]
    assert resume(folder, decisions=record["decisions"] + 1).clock.iteration == record["iteration"] + 1


@pytest.mark.parametrize("spec", ["champion", "champion-v1", "{file}"])
def test_a_network_chooses_as_it_would_in_float64(file, spec):
    agent, view = agents.load(spec.format(file=file)), scattered("standard", tables=5000).view()
    encoded = agent.weights.policy.encode(view)
    logits = copy.deepcopy(agent.weights.policy).double()(*encoded.inputs)[0].detach().numpy()
    assert (agent.act(view) == encoded.actions(np.where(encoded.mask, logits, -np.inf).argmax(axis=1))).all()


@pytest.mark.parametrize(
    ("name", "digest"),
    [("champion-v1", "62e0c4464a68e789a54d8966ea47fea5"), ("champion-v2", "fac20a888e6ea3d5f0c981b3ab4f8997")],
)
def test_a_released_champion_never_changes(name, digest):
    assert agents.load(name).describe()["sha256"].startswith(digest)


def test_the_champion_plays_every_game_that_the_first_did():
    assert set(agents.load("champion-v1").weights.rules) <= set(agents.load("champion").weights.rules)
