"""`SelfPlay`, against replaying its decisions on a plain `BatchEnv`."""

import numpy as np
import pytest
import torch

from euchre_env import BatchEnv, EuchreError, agents

from support.playing import random_actions
from support.remembering import Witness


def random_policy(seed=0):
    rng = np.random.default_rng(seed)
    return lambda view: random_actions(view.action_mask, rng)


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("rules", ["standard", "cutthroat-3", "call-ace-5", "six-hand", "two-hand"])
def test_decisions_and_returns_are_those_of_the_game(rules, episode):
    games = agents.SelfPlay(4, rules, episode, seed=3)
    games.collect(random_policy())
    played = games.collect(random_policy(1))
    for table in range(4):
        batch = BatchEnv(1, rules, episode, seed=3, autoreset=False, skip_forced=True)
        batch.deal(episodes=[4 + table])
        rows, paid, points = np.flatnonzero(played.table == table), 0, []
        for row in rows:
            assert (played.seat[row], played.hand_number[row]) == (batch.player[0], len(points))
            np.testing.assert_array_equal(played.view[[row]].observation(), batch.view().observation())
            step = batch.step([played.action[row]])
            paid = paid + step.rewards[0]
            if step.hand_over[0]:
                points.append(batch.finished().points[0])
        assert not batch.running[0]
        np.testing.assert_allclose(played.returns[rows], paid[played.seat[rows]])
        for row in rows:
            scored, side = points[played.hand_number[row]], played.seat[row] % batch.rules.sides
            assert played.hand_returns[row] == pytest.approx(scored[side] - np.delete(scored, side).mean())
            later = rows[(rows > row) & (played.seat[rows] == played.seat[row])]
            assert played.next_row[row] == (later[0] if len(later) else -1)


def test_the_policy_sees_no_hidden_card_and_its_extras_line_up():
    def policy(view):
        assert not view.revealed
        assert not torch.is_grad_enabled()
        mask = torch.from_numpy(view.action_mask)
        return mask.int().argmax(dim=1), {"mask": mask, "seat": view.seat}

    played = agents.SelfPlay(20, opponents=["heuristic", "random", "passer"]).collect(policy)
    assert set(played.seat) == {0, 2}
    np.testing.assert_array_equal(played.kept["mask"].numpy(), played.view.action_mask)
    np.testing.assert_array_equal(played.kept["seat"], played.seat)
    assert not played.view.hands[np.arange(len(played)), (played.seat + 1) % 4].any()


def test_agents_with_memory_play_in_any_seat():
    played = agents.SelfPlay(6, episode="match", partner=Witness(), opponents=Witness()).collect(Witness())
    assert set(played.seat) == {0}
    assert played.hand_number.max() > 2


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: agents.SelfPlay(0), "tables must be"),
        (lambda: agents.SelfPlay(2, episode="game"), "episode"),
        (lambda: agents.SelfPlay(2, "cutthroat-3", partner="passer"), "needs fixed partners"),
        (lambda: agents.SelfPlay(2).collect(lambda view: view.action_mask.argmin(axis=1)), "illegal here"),
        (lambda: agents.SelfPlay(2).collect(lambda view: (view.action_mask.argmax(axis=1), 1)), "dict of arrays"),
        (
            lambda: agents.SelfPlay(2).collect(lambda view: (view.action_mask.argmax(axis=1), {"x": 1})),
            "a row for each",
        ),
    ],
)
def test_a_mistake_is_named(attempt, message):
    with pytest.raises(EuchreError, match=message):
        attempt()
