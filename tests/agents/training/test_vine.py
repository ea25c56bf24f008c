"""The vine's comparisons, against playing every hand out plainly."""

import numpy as np
import pytest
import torch

from euchre_env import PRESETS, BatchEnv
from euchre_env.agents.evaluation.playout import finish
from euchre_env.agents.nn.mlp import seeded
from euchre_env.agents.search.rollouts import rewards_of
from euchre_env.agents.training.collectors.branches import Comparisons
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer
from euchre_env.engine.table import PLAY, take

from support.tiny import TINY


def compared(**options):
    """Every action is tried at every decision, and the trunks wander far from the best."""
    exact = {"precision": "float32", "vine.int8": False}
    trainer = Trainer(resolve(TINY, {"tables": 8, "vine.floor": 1.0} | exact, options))
    with seeded(0):
        return trainer.learner.collect(trainer.games[0]), trainer


@pytest.mark.parametrize(
    "options",
    [*({"rules": rules} for rules in PRESETS), {"frozen.player": "heuristic"}, {"network.features": "cards"}],
    ids=str,
)
def test_a_gain_is_what_the_action_changes_when_the_policy_plays_on(options):
    comparisons, trainer = compared(**options)
    view, agent = comparisons.view, trainer.side()[0]
    encoded = trainer.learner.policy.encode(view)
    rows, outputs = np.nonzero(encoded.mask)
    batch = BatchEnv.from_tables(view.rules, take(view.tables, rows), skip_forced=True)
    batch.step(encoded.meaning[rows, outputs])
    rewards = np.zeros(encoded.mask.shape)
    finish(batch, agent)
    rewards[rows, outputs] = rewards_of(batch.points[:, None], view.seat[rows])[:, 0]

    best = comparisons.best.numpy()
    assert len(view)
    assert (encoded.actions(best) == agent.act(view)).all()
    expected = (rewards - rewards[np.arange(len(view)), best, None]) * encoded.mask
    assert comparisons.gains.numpy() * trainer.games[0].reward_scale == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("frozen", "seats", "playing"),
    [
        ({"bidder": "heuristic"}, {0, 1, 2, 3}, {True}),
        ({"player": "heuristic"}, {0, 1, 2, 3}, {False}),
        ({"opponents": "heuristic"}, {0, 2}, {False, True}),
        ({"opponents": "heuristic", "partner": "passer"}, {0}, {False, True}),
    ],
)
def test_only_the_learners_decisions_are_compared(frozen, seats, playing):
    view = compared(frozen=frozen, tables=64)[0].view
    assert (set(view.seat.tolist()), set((view.phase == PLAY).tolist())) == (seats, playing)


def test_the_gap_becomes_the_log_of_winnings_over_losses():
    """An action that gains 4 once for every three times that it loses 1 is the better one."""
    comparisons, trainer = compared()
    view, learner = comparisons.view[[0] * 4], trainer.learner
    encoded = learner.policy.encode(view)
    best, other = np.flatnonzero(encoded.mask[0])[:2]
    gains = torch.zeros(encoded.mask.shape)
    gains[:, other] = torch.tensor([4.0, -1, -1, -1])
    for step in range(200):
        learner.optimizer.schedule(step * 10**7)
        learner.learn(Comparisons(view, torch.full((4,), best), gains, decisions=4, rollouts=4))
    outputs = learner.infer(learner.policy, encoded.inputs)[0]
    assert outputs[other] - outputs[best] == pytest.approx(np.log(4 / 3), abs=0.03)
