"""That the trainers learn, and learn only what they are told to."""

import numpy as np
import pytest
import torch

from euchre_env import PRESETS, EuchreError, agents
from euchre_env.agents.nn.mlp import seeded
from euchre_env.agents.training.algorithms.nfsp import Reservoir
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer

from support.paths import ROOT
from support.playing import scattered
from support.tiny import TINY, train

CONFIGS = sorted(path.stem for path in (ROOT / "configs").glob("*.toml"))
FEW_DEALS = {"against": "passer", "deals": 2, "final_deals": 2}
SMALL = {"tables": 256, "network.hidden": [64], "optimizer.minibatch": 512}


def collected(**options):
    trainer = Trainer(resolve(TINY, {"algorithm": "ppo"}, options))
    collector = trainer.games[0]
    with seeded(0):
        return trainer.learner.collect(collector), collector


@pytest.mark.parametrize("rules", PRESETS)
def test_returns_are_the_movers_own_reward(rules):
    experience, collector = collected(rules=rules)
    points, sides = collector.batch.finished().points[experience.table], collector.rules.sides
    own = points[np.arange(len(points)), experience.seat % sides]
    rewards = own - (points.sum(axis=1) - own) / (sides - 1)
    assert experience.returns()[:, 0].numpy() * collector.reward_scale == pytest.approx(rewards, abs=1e-5)


def test_lambda_returns_equal_their_definition_with_three_sides():
    experience, _ = collected(rules="cutthroat-3")
    values, weight = torch.randn(len(experience), 3, generator=torch.Generator().manual_seed(0)), 0.6
    returns = experience.returns(values, weight)
    for row in range(len(experience)):
        seat, table = experience.seat[row], experience.table[row]
        later = [other for other in range(row + 1, len(experience)) if experience.table[other] == table]
        estimates = [values[other, (seat - experience.seat[other]) % 3].item() for other in later]
        expected = sum((1 - weight) * weight**steps * value for steps, value in enumerate(estimates))
        assert returns[row, 0] == pytest.approx(
            expected + weight ** len(later) * experience.outcome[table, seat], abs=1e-5
        )


@pytest.mark.parametrize(
    ("frozen", "seats", "bidding"),
    [
        ({"bidder": "heuristic"}, {0, 1, 2, 3}, {False}),
        ({"player": "heuristic"}, {0, 1, 2, 3}, {True}),
        ({"opponents": "heuristic"}, {0, 2}, {False, True}),
        ({"opponents": "heuristic", "partner": "passer"}, {0}, {False, True}),
    ],
)
def test_frozen_agents_make_their_own_decisions(frozen, seats, bidding):
    experience, _ = collected(frozen=frozen)
    assert (set(experience.seat.tolist()), set(experience.bidding.tolist())) == (seats, bidding)


def test_past_selves_take_the_opposing_seats_at_their_share_of_the_tables():
    experience, _ = collected(ppo={"pool_share": 0.25})
    assert set(experience.table[experience.seat % 2 == 1].tolist()) <= set(range(8, 32))
    assert set(experience.table.tolist()) & set(range(8))


@pytest.mark.parametrize("option", ["magnet", "proximity"])
def test_mirror_descent_holds_the_policy_back(option):
    def drift(weight):
        trainer = Trainer(resolve(TINY, {"algorithm": "ppo", f"ppo.{option}": weight, "optimizer.epochs": 8}))
        return trainer.iterate()["losses/approx_kl"]

    assert drift(50.0) < drift(0.0) / 2


def test_a_run_starts_from_other_weights_and_may_read_more_features(tmp_path):
    first = train(tmp_path)
    trainer = Trainer(resolve(TINY, {"init": first.agent, "episode": "match", "seed": 1}))
    trainer.start_from_init()
    view = scattered("standard").view()
    assert (trainer.side()[0].act(view) == agents.load(first.agent).act(view)).all()
    second = agents.train(init=first.agent, out=tmp_path / "second", decisions=1, tables=8, evaluation=FEW_DEALS)
    assert second.config.network.hidden == (16,)
    with pytest.raises(EuchreError, match=r"needs network.hidden=\[16\]"):
        train(tmp_path / "wider", init=first.agent, network={"hidden": [32]})


def test_weights_keep_their_chances_under_another_algorithm(tmp_path):
    first = agents.load(f"{train(tmp_path, 5000).agent}:sample=true")
    trainer = Trainer(resolve(TINY, {"init": str(tmp_path), "algorithm": "ppo"}))
    trainer.start_from_init()
    trainer.learner.weights().save(tmp_path / "ppo")
    view = scattered("standard").view()
    chances = first.probabilities(view)
    assert agents.load(f"{tmp_path / 'ppo'}:sample=true").probabilities(view) == pytest.approx(chances, abs=1e-4)
    assert chances.sum(axis=1, where=view.action_mask) == pytest.approx(1)


def test_a_shaped_reward_steers_learning_and_not_evaluation(tmp_path):
    (tmp_path / "shape.py").write_text("def lose(hands, rewards):\n    return -rewards\n")
    options = SMALL | {"evaluation.final_deals": 500, "reward": f"{tmp_path / 'shape.py'}:lose"}
    assert train(tmp_path / "run", 40_000, **options).strength["passer"].ci95[1] < -1


def test_an_encoder_of_the_users_is_trained_and_reloaded(tmp_path):
    (tmp_path / "mine.py").write_text("def encode(view):\n    assert not view.revealed\n    return view.action_mask\n")
    result = train(tmp_path / "run", network={"code": f"{tmp_path / 'mine.py'}:encode"})
    assert agents.load(result.agent).weights.policy.network.layers[0].in_features == 31
    assert agents.match(result.agent, "passer", deals=4).ci95 == result.strength["passer"].ci95


def test_the_reservoir_keeps_early_and_late_rows_alike():
    reservoir = Reservoir(2000, [torch.zeros(1)])
    with seeded(0):
        for rows in torch.arange(20_000.0).split(3000):
            reservoir.offer([rows])
    (kept,) = reservoir.parts()
    assert len(kept.unique()) == 2000
    assert kept.histc(4, 0, 20_000).tolist() == pytest.approx([500] * 4, abs=70)


@pytest.mark.parametrize(
    ("options", "decisions"),
    [
        ({}, 60_000),
        ({"rules": "cutthroat-3"}, 300_000),
        ({"episode": "match"}, 60_000),
        ({"algorithm": "ppo"}, 100_000),
        ({"algorithm": "ppo", "rules": "cutthroat-3"}, 300_000),
        ({"algorithm": "ppo", "episode": "match"}, 150_000),
        ({"algorithm": "dmc"}, 150_000),
        pytest.param({"algorithm": "nfsp", "nfsp.reservoir": 20_000}, 500_000, marks=pytest.mark.slow),
    ],
)
def test_a_short_run_beats_passer(tmp_path, options, decisions):
    critic = {"critic.hidden": [64]} if options.get("algorithm") in ("ppo", "dmc") else {}
    result = train(tmp_path, decisions, **SMALL | critic | options | {"evaluation.final_deals": 1000})
    assert result.strength["passer"].ci95[0] > 0


@pytest.mark.slow
@pytest.mark.parametrize("name", CONFIGS)
def test_each_shipped_config_beats_passer_well_within_its_budget(tmp_path, name):
    evaluation = {"against": "passer", "final_deals": 1000}
    keys = {"decisions": 1_000_000 if name == "nfsp" else 300_000, "evaluation": evaluation}
    result = agents.train(name, out=tmp_path, **keys | ({"device": "cpu", "tables": 1024} if name == "gpu" else {}))
    assert result.strength["passer"].ci95[0] > 0
