"""Recurrent networks, and frozen agents that have memory or are populations."""

from pathlib import Path

import numpy as np
import pytest
import torch

from euchre_env import BatchEnv, EuchreError, agents
from euchre_env.agents.evaluation.playout import deal_episodes, play_out
from euchre_env.agents.memory import Memories
from euchre_env.agents.nn.mlp import seeded
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer

from support.manual import file_shown
from support.paths import ROOT
from support.tiny import TINY, resume, weights

SMALL = {key: value for key, value in TINY.items() if key != "network.hidden"}
RECURRENT = SMALL | {"algorithm": "ppo", "episode": "match", "network.code": "net.py:Recurrent", "precision": "float32"}
WITNESS = f"{ROOT / 'tests' / 'support' / 'remembering.py'}:Witness"
MORE = """

class Believer(Recurrent):
    def __init__(self, rules):
        super().__init__(rules)
        self.belief = nn.Linear(64, layout_of(rules).hidden_size)

    def forward(self, observation, memory):
        logits, memory = super().forward(observation, memory)
        return logits, memory, self.belief(memory)

    def loss(self, guess, hidden_cards):
        return nn.functional.binary_cross_entropy_with_logits(guess, hidden_cards)


class Recaller(Recurrent):
    '''Sees whether it won the last hand only as that hand ends, so only its memory can tell it.'''

    def encode(self, view):
        won = view.points[:, 0] > 0
        return torch.from_numpy(view.in_phase("over")[:, None] * (2.0 * won[:, None] - 1)).expand(-1, 64).float()

    def forward(self, seen, memory):
        memory = self.cell(seen, memory)
        return self.head(torch.cat([seen, memory], dim=1)), memory


class Forgetful(Recurrent):
    def forward(self, observation, memory):
        return super().forward(observation, memory)[0]
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.py").write_text(file_shown("recurrent.py") + MORE, encoding="utf-8")


def collected(trainer):
    with seeded(0):
        return trainer.learner.collect(trainer.games[0])


@pytest.mark.parametrize(
    "keys", [{}, {"episode": "hand"}, {"frozen.bidder": "heuristic"}, {"rules": "cutthroat-3"}], ids=str
)
def test_unrolling_gives_the_outputs_that_acted(keys):
    trainer = Trainer(resolve(RECURRENT, keys))
    for _ in range(3):  # later iterations start from a stored memory, and some matches end within them
        experience, seen = collected(trainer), []
        for rows in trainer.learner.minibatches(experience):
            outputs, _ = trainer.learner.policy_outputs(experience, rows)
            torch.testing.assert_close(outputs, experience.outputs[rows])
            seen += rows.tolist()
        assert sorted(seen) == list(range(len(experience)))


@pytest.mark.parametrize("frozen", [{}, {"bidder": "heuristic"}, {"player": "heuristic"}], ids=str)
def test_the_trained_agent_keeps_the_memory_that_training_did(frozen):
    """Played greedily, the first matches of training are those that the run's agent plays on the same deals."""
    trainer = Trainer(resolve(RECURRENT, {"frozen": frozen, "unroll": 3, "tables": 16, "rules": "standard:target=15"}))
    trainer.games[0].warming_up = 0
    trainer.learner.decide = lambda turn: turn.outputs.argmax(dim=1)
    collected(trainer)
    agent, batch = trainer.side()[0], deal_episodes(trainer.games[0].rules, np.arange(16), 0, "training", 1, "match")
    memories = Memories.in_every_seat(batch, agent)
    for _ in play_out(batch, agent, memories=memories, until=lambda live: live.tables["hand_number"] == 3):
        pass
    values = memories[agent].values
    values = values[values.dtype.names[0]] if frozen else values
    assert np.abs(values).mean() > 0.01
    np.testing.assert_allclose(values, trainer.games[0].recurrent.memory, atol=1e-5)


def test_gradients_flow_from_one_hand_to_the_next():
    """The task is to say who won the hand before, which the network saw only as that hand ended."""
    Path("task.py").write_text(
        "import numpy as np\n"
        "from euchre_env import agents\n"
        "from torch.nn.functional import binary_cross_entropy_with_logits as loss\n"
        "class Recall(agents.Algorithm):\n"
        "    def learn(self, experience):\n"
        "        hand, tables = experience.hand, self.config.tables\n"
        "        later = np.flatnonzero(hand >= tables)\n"
        "        label = experience.action.new_tensor(experience.outcome[hand[later] - tables, 0] > 0).float()\n"
        "        rows = experience.action.new_tensor(later)\n"
        "        outputs = experience.sequences.unroll(self.policy, rows, experience.hidden_cards)[0][:, 0]\n"
        "        self.optimizer.descend(loss(outputs, label))\n"
        "        self.log(right=(outputs > 0) == (label > 0))\n"
    )
    keys = {"algorithm": "task.py:Recall", "network.code": "net.py:Recaller", "optimizer.learning_rate": 0.01}
    trainer = Trainer(resolve(RECURRENT, keys))
    assert [trainer.iterate()["losses/right"] for _ in range(30)][-1] > 0.8


@pytest.mark.parametrize(
    "keys",
    [
        RECURRENT | {"frozen.opponents": ["heuristic", "passer"], "ppo.magnet": 0.1, "tables": 8},
        RECURRENT | {"algorithm": "dmc", "network.code": "net.py:Believer", "tables": 8},
        TINY | {"algorithm": "ppo", "episode": "match", "frozen.opponents": WITNESS, "frozen.bidder": WITNESS},
        TINY | {"algorithm": "vine", "episode": "match", "frozen.partner": f"{WITNESS}|heuristic"},
        TINY | {"algorithm": "vine", "episode": "match", "frozen.player": WITNESS},
        TINY | {"algorithm": "vine", "frozen.opponents": WITNESS},
    ],
)
def test_memories_are_kept_and_resume_bit_for_bit(keys):
    """`Witness` asserts at every call that it has its own seat's memory, with nothing missed."""
    keys |= {"rules": "standard:target=4"}
    agents.train(keys, out="whole", decisions=2000)
    agents.train(keys, out="parts", decisions=400)
    resume("parts", decisions=2000)
    assert weights(Path("whole")) == weights(Path("parts"))


def test_a_recurrent_run_is_an_agent_with_memory():
    agents.train(RECURRENT, out="run", decisions=1)
    results = [agents.match("run:sample=true", "passer", matches=6, batch_size=size).reward for size in (2, 100)]
    assert results[0] == results[1]
    agent, batch = agents.load("run:sample=true"), BatchEnv(4)
    batch.deal()
    chances = [agent.probabilities(batch.view(), agent.initial_memory(4) + shift) for shift in (0, 1)]
    assert chances[0].sum(axis=1, where=batch.view().action_mask) == pytest.approx(1)
    assert not np.allclose(*chances)
    assert len(agents.rollouts(batch.view(), agent, 4).action)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"algorithm": "vine"}, "has memory, so it cannot be used with vine"),
        ({"algorithm": "nfsp"}, "cannot be used with nfsp"),
        ({"ppo.pool_share": 0.5}, "a pool of past policies"),
        ({"network.code": "net.py:Forgetful"}, "must return logits and a memory"),
        ({"episode": "hand", "unroll": 2}, "each episode is one hand"),
        ({"network.code": None, "unroll": 2}, "has no memory"),
        ({"frozen.opponents": ["passer", len]}, "give each member as one spec"),
    ],
    ids=str,
)
def test_what_cannot_keep_a_memory_refuses(keys, message):
    with pytest.raises(EuchreError, match=message):
        agents.train(RECURRENT | keys, out="run", decisions=1)
    assert not Path("run").exists()


def test_a_list_or_a_mix_is_a_frozen_population():
    given = ["champion", "passer"], agents.mix(["champion", "passer"], [3, 1]), ["passer"]
    specs = [resolve({"frozen.opponents": each}).frozen.opponents for each in given]
    assert specs == ["champion-v2|passer", "3*champion-v2|passer", "passer"]


@pytest.mark.slow
def test_a_recurrent_network_learns_under_ppo():
    keys = {"tables": 128, "optimizer.minibatch": 512, "evaluation.final_deals": 1000}
    assert agents.train(RECURRENT | keys, out="run", decisions=400_000).strength["passer"].ci95[0] > 0
