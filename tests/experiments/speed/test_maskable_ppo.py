"""The self-play setup that MaskablePPO is given in `euchre bench`. It needs the `libraries` extra."""

import numpy as np
import pytest

pytest.importorskip("sb3_contrib")

import torch

from euchre_env.experiments.speed.maskable_ppo import GreedyBot, Recipe, train_maskable_ppo
from euchre_env.experiments.speed.openspiel_tables import SelfPlayTables, seat_advantages


@pytest.mark.parametrize(
    ("gae_lambda", "expected"),
    [
        (1, [2 - 0.5, -2 - 0.25, 2 - 1, -2 + 1, 0, 0, 0]),
        (0, [1 - 0.5, -2 - 0.25, 2 - 1, -2 + 1, 0, 0, 0]),
        (0.5, [0.5 + 0.5 * 1, -2 - 0.25, 2 - 1, -2 + 1, 0, 0, 0]),
    ],
)
def test_advantages_follow_each_seats_own_decisions_in_a_worked_example(gae_lambda, expected):
    """Seats 0 and 2 win two points in four decisions. The next hand is cut short, with seat 1's value unchanged."""
    seats, values = np.array([0, 1, 0, 3, 1, 2, 1]), np.array([0.5, 0.25, 1, -1, 3, 7, 3])
    rewards = np.array([0, 0, 0, 2.0, 0, 0, 0])
    columns = (each[:, None] for each in (seats, values, rewards, rewards != 0))
    assert seat_advantages(*columns, gae_lambda)[:, 0].tolist() == expected


def test_the_tables_ask_only_for_choices_and_pay_openspiels_returns():
    tables, rng, paid = SelfPlayTables(8, seed=0), np.random.default_rng(0), set()
    tables.reset()
    for _ in range(60):
        masks, states = tables.env_method("action_masks"), list(tables.states)
        assert (masks.sum(axis=1) > 1).all()
        observations, rewards, ended, _ = tables.step((rng.random(masks.shape) + masks).argmax(axis=1))
        assert ended.tolist() == [state.is_terminal() for state in states]
        assert rewards.tolist() == [state.returns()[0] for state in states]
        assert observations[:, :-4].tolist() == [state.information_state_tensor() for state in tables.states]
        assert observations[:, -4:].argmax(axis=1).tolist() == [state.current_player() for state in tables.states]
        paid |= set(rewards)
    assert paid >= {-2, 2}


def test_the_bot_plays_as_the_model_predicts_whoever_deals():
    model, _ = train_maskable_ppo(1e-9, seed=0, recipe=Recipe(envs=2, steps=8, minibatch=16, hidden=(16,)))
    torch.nn.init.normal_(model.policy.action_net.weight)
    tables, bot = SelfPlayTables(1, seed=1), GreedyBot(model)
    observations = tables.reset()
    for step in range(80):
        actions, _ = model.predict(observations, action_masks=tables.env_method("action_masks"), deterministic=True)
        state = tables.game.new_initial_state()
        for action in (step % 4, *tables.states[0].history()[1:]):
            state.apply_action(action)
        assert bot.step(state) == actions[0]
        observations, *_ = tables.step(actions)
