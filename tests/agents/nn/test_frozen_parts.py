"""A run's folder means the agent that was trained, with its frozen bidder or card player."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tomli_w
import torch

from euchre_env import EuchreError, agents, experiments
from euchre_env.agents.nn.tensor_files import read_tensors, write_tensors
from euchre_env.agents.toml_files import shipped
from euchre_env.agents.training.config import TrainConfig
from euchre_env.agents.training.resolve import read_config
from euchre_env.layout import PHASES

from support.paths import STORED
from support.playing import scattered
from support.tiny import TINY, resume, train

BOT = "open('ran', 'w').close()\ndef bot(situation):\n    return situation.legal[-1]\n"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def view():
    return scattered("standard", tables=300).view()


def moves(spec, view, role):
    """Its bids, or its cards."""
    return agents.load(spec, view.rules).act(view)[(view.phase == PHASES.index("play")) == (role == "player")].tolist()


def as_released(folder):
    """Rewrite a run as release 0.2 stored it: only its config names the frozen agent."""
    header, tensors = read_tensors(file := Path(folder, "weights.safetensors"), "weights", 99)
    kept = {key: value for key, value in header.items() if key not in ("frozen", "format")}
    write_tensors(file, "weights", 2, kept, {name: each for name, each in tensors.items() if "/" not in name})
    config = TrainConfig(**read_config(Path(folder, "config.toml"))).model_dump(mode="json", exclude_none=True)
    Path(folder, "config.toml").write_text(tomli_w.dumps(config))


@pytest.mark.parametrize("role", ["bidder", "player"])
def test_the_folder_scores_what_training_reported(role):
    run = train("group/r", 300, frozen={role: "heuristic"}, evaluation={"final_deals": 200})
    reported, alone = run.strength["passer"].points_per_hand, shutil.copy("group/r/weights.safetensors", "alone")
    for spec in ("group/r", Path("group/r"), alone, run.agent):
        assert agents.match(spec, "passer", deals=200).points_per_hand == reported
    assert experiments.compare(["group", "passer"], deals=200).rows()[0]["points_per_hand"] == pytest.approx(reported)


@pytest.mark.parametrize(
    "spec", ["first", "first:sample=true", "my.toml", "columbus:over=first", "first+passer", "champion-v1"]
)
def test_the_weights_keep_a_frozen_agent_whose_own_files_are_gone(view, spec):
    train("first", 300, seed=1)
    shutil.copy(shipped("bidding")["cautious"], "my.toml")
    expected = moves(spec, view, "bidder")
    train("second", 1, frozen={"bidder": spec})
    shutil.rmtree("first")
    Path("my.toml").unlink()
    assert moves("second", view, "bidder") == expected


def test_a_run_is_whole_as_half_of_a_pair_or_as_a_frozen_agent(view):
    train("cards", 300, frozen={"bidder": "heuristic"})
    train("again", 1, frozen={"bidder": "cards"})
    for spec in ("cards+passer", "again"):
        assert moves(spec, view, "bidder") == moves("heuristic", view, "bidder")
    assert moves("passer+cards", view, "bidder") == moves("passer", view, "bidder")
    assert moves("passer+cards", view, "player") == moves("cards", view, "player")


def test_a_transfer_takes_the_frozen_network_along():
    train("first", 300)
    train("second", 1, frozen={"bidder": "first"}, seed=1)
    view = scattered("columbus", tables=100).view()
    assert moves("second:transfer=true", view, "bidder") == moves("first:transfer=true", view, "bidder")


@pytest.mark.parametrize("bidder", ["heuristic", "cautious"])
def test_a_run_that_starts_from_another_has_its_frozen_part_unless_it_says_otherwise(view, bidder):
    train("cards", 300, frozen={"bidder": bidder})
    train("more", 1, init="cards")
    response = experiments.exploit("passer", init="cards", out="response", decisions=1, **TINY)
    for spec in ("more", response.run.agent):
        assert moves(spec, view, "bidder") == moves(bidder, view, "bidder")
    assert train("whole", 1, init="cards", frozen={"bidder": "none"}).config.frozen.bidder is None
    assert agents.train("whole/config.toml", out="repeat").config.frozen.bidder is None
    assert train("bids", 1, init="cards", frozen={"player": "cards"}).config.frozen.bidder is None


def test_frozen_code_runs_from_your_own_folder_and_from_a_copy_only_once_named(view):
    Path("my.py").write_text(BOT)
    train("mine", 1, frozen={"bidder": "my.py:bot"})
    expected = moves("my.py:bot", view, "bidder")
    assert moves("mine", view, "bidder") == expected
    shutil.copytree("mine", "copy")
    Path("ran").unlink()
    with pytest.raises(EuchreError, match=r"would run code.*BIDDER\+copy"):
        agents.load("copy")
    assert not Path("ran").exists()
    assert moves("my.py:bot+copy", view, "bidder") == expected
    Path("my.py").write_text(BOT.replace("-1", "0"))
    with pytest.raises(EuchreError, match=r"my\.py has changed"):
        agents.load("mine")


def test_a_released_folder_plays_with_its_frozen_bidder():
    stored = json.loads((STORED / "format-2-dmc" / "run.json").read_text())["strength"]["passer"]
    for spec in (STORED / "format-2-dmc", STORED / "format-2-dmc" / "weights.safetensors"):
        assert agents.match(spec, "passer", deals=stored["deals"]).points_per_hand == stored["points_per_hand"]


def test_a_released_folder_finds_its_frozen_run_from_anywhere_and_notices_a_change(view, monkeypatch):
    train("runs/first", 300, seed=1)
    train("runs/second", 1, frozen={"bidder": "runs/first"})
    as_released("runs/second")
    monkeypatch.chdir("runs")
    assert moves("second", view, "bidder") == moves("first", view, "bidder")
    resume("first", decisions=1000)
    with pytest.raises(EuchreError, match="frozen bidder runs/first: it has changed"):
        agents.load("second")


def test_a_released_folder_that_names_itself_is_refused():
    config = shutil.copytree(STORED / "format-2-dmc", Path("loop")) / "config.toml"
    config.write_text(config.read_text().replace('"heuristic"', '"loop"'))
    with pytest.raises(EuchreError, match="names itself"):
        agents.load("loop")


@pytest.mark.parametrize("released", [False, True])
def test_dmc_samples_at_the_temperature_that_it_played_by(view, released):
    options = {"algorithm": "dmc", "dmc.temperature_decisions": 200}
    agent = agents.load(f"{STORED / 'format-2-dmc' if released else train('r', 600, **options).folder}:sample=true")
    network, playing = getattr(agent, "player", agent), view[view.phase == PHASES.index("play")]
    temperature = 0.15 / np.sqrt(1 + network.weights.decisions / 200)
    expected = torch.from_numpy(network.outputs(playing) / temperature).softmax(dim=1).numpy()
    assert agent.probabilities(playing) == pytest.approx(expected, abs=1e-6)
