"""The loop in which agents play a batch out, against stepping it by hand."""

import numpy as np
import pytest

from euchre_env import BatchEnv, agents
from euchre_env.agents.evaluation.playout import bidding_is_over, finish, play_out


def dealt(rules="standard", episode="hand"):
    batch = BatchEnv(60, rules, episode, autoreset=False)
    batch.deal()
    return batch


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_each_seat_is_played_by_its_own_agent(episode):
    players, batch, by_hand = (
        [agents.load("heuristic"), agents.load("random")],
        dealt(episode=episode),
        dealt(episode=episode),
    )
    seating = np.random.default_rng(0).integers(2, size=(len(batch), 4))
    rewards, expected = sum(turn.play().rewards for turn in play_out(batch, players, seating)), 0
    while by_hand.running.any():
        view = by_hand.view()
        actions = np.choose(seating[np.arange(len(view)), view.player], [agent.act(view) for agent in players])
        expected += by_hand.step(actions).rewards
    assert np.array_equal(rewards, expected)
    assert batch.finished().plays == by_hand.finished().plays


def test_tables_stop_where_asked_and_play_on_as_if_they_had_not():
    agent, batch, unbroken = agents.load("passer"), dealt("standard:stick_the_dealer=true"), dealt()
    finish(batch, agent, until=bidding_is_over)
    assert batch.in_phase("play").all()
    assert not batch.cards_played.any()

    agent, batch = agents.load("random"), dealt()
    finish(batch, agent, until=bidding_is_over)
    assert len(np.unique(batch.moves_made)) > 2  # so they stopped at different turns
    assert not batch.cards_played.any()
    finish(batch, agent)
    finish(unbroken, agent)
    assert batch.finished().plays == unbroken.finished().plays


def test_a_turn_shows_the_tables_before_the_move_and_makes_it_once():
    batch, made = dealt(), np.full((60, 72), -1)
    for number, turn in enumerate(play_out(batch, agents.load("random"), until=bidding_is_over)):
        assert (turn.view.moves_made == number).all()
        assert turn.play() is turn.play()
        made[turn.rows, number] = turn.actions
    assert np.array_equal(batch.history().actions, made)
