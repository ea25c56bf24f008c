"""Users' networks train, save and resume, or are refused before a folder is made."""

from pathlib import Path

import pytest
import torch

from euchre_env import EuchreError, agents
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer

from support.tiny import TINY, resume, weights

NETWORKS = """
import torch
from torch import nn

class Tied(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.first, self.second = nn.Linear(31, 31), nn.Linear(31, 31)
        self.second.weight = self.first.weight
    def encode(self, view):
        return view.action_mask.astype("float32")
    def forward(self, mask):
        return self.second(self.first(mask).relu())

class Lazy(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(8), nn.Dropout(0.1))
        self.head, self.belief = nn.LazyLinear(31), nn.LazyLinear(1)
    def forward(self, observation):
        return self.head(hidden := self.body(observation.float())), hidden
    def loss(self, hidden, hidden_cards):
        return self.belief(hidden).float().square().mean()

class Unused(Tied):
    def __init__(self, rules):
        super().__init__(rules)
        self.spare = nn.LazyLinear(3)

class Extra(Tied):
    def get_extra_state(self):
        return {"steps": 1}

class Misshapen(Tied):
    def forward(self, mask):
        return super().forward(mask)[:, :5]
"""


@pytest.fixture(autouse=True)
def _networks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.py").write_text(NETWORKS)


def config(name):
    return {key: TINY[key] for key in TINY if key != "network.hidden"} | {"network.code": f"net.py:{name}"}


@pytest.mark.parametrize("algorithm", ["vine", "ppo"])
@pytest.mark.parametrize("name", ["Tied", "Lazy"])
def test_tied_weights_and_lazy_layers_train_resume_and_load(name, algorithm):
    whole = agents.train(config(name), out="whole", decisions=1500, algorithm=algorithm)
    agents.train(config(name), out="halves", decisions=700, algorithm=algorithm)
    resume("halves", decisions=1500)
    assert weights(Path("halves")) == weights(Path("whole"))
    for spec in (whole.agent, "whole"):
        assert agents.match(spec, "passer", deals=4).points_per_hand == whole.strength["passer"].points_per_hand


def test_tied_weights_are_averaged_once():
    trainer = Trainer(resolve(config("Tied"), {"optimizer.averaging": 0}))
    trainer.iterate()
    first = trainer.learner.policy.network.first.weight.detach().clone()
    trainer.iterate()
    mean = (first + trainer.learner.policy.network.first.weight) / 2
    assert torch.allclose(trainer.learner.average.network.first.weight, mean, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "message"),
    [("Unused", "lazy layer.*spare.weight"), ("Extra", "cannot be saved"), ("Misshapen", "must return shape")],
)
def test_a_network_that_cannot_be_trained_leaves_no_folder(name, message):
    with pytest.raises(EuchreError, match=message):
        agents.train(config(name), out="run", decisions=1)
    assert not Path("run").exists()
