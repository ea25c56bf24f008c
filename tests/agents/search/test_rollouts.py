"""Rollouts, against plain replays and sums worked another way; and the `search` agent."""

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, EuchreError, agents
from euchre_env.agents.evaluation.lineups import lineup
from euchre_env.agents.search.rollouts import Rollouts, pick_worlds, rollouts, weighted_means

from support.playing import positions
from support.staging import stage


def view_after(rules, moves, tables=6):
    batch, _ = list(positions(rules, tables, moves + 1))[-1]
    return batch.view()


def test_equal_weights_give_the_usual_standard_error():
    values = np.random.default_rng(0).normal(size=(3, 40))
    mean, error = weighted_means(values, np.ones(40))
    assert mean == pytest.approx(values.mean(axis=1))
    assert error == pytest.approx(values.std(axis=1, ddof=1) / 40**0.5)


def test_picked_worlds_stand_for_the_pool_and_their_errors_cover():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2000, 400))
    weights = np.exp(values)  # which moves the mean of a standard normal to 1
    places, kept = pick_worlds(weights / rng.random(weights.shape), weights, 100)
    mean, error = weighted_means(np.take_along_axis(values, places, 1), kept)
    assert mean.mean() == pytest.approx(1, abs=0.02)
    assert 0.91 < (np.abs(mean - 1) < 1.96 * error).mean() < 0.98


def test_means_agree_with_playing_every_believed_world_out():
    view, player = stage("Kh", "pass pass", third="Jh Ah 9h Ac Ts").view(), agents.load("heuristic")
    found = rollouts(view, player, 1500, seed=1).means()
    belief = agents.beliefs(view, player, 6000, seed=2)
    for action in np.flatnonzero(view.action_mask[0]):
        batch = belief.worlds[:]
        step = batch.step(np.full(6000, action))
        rewards = step.rewards[:, 2].copy()
        while not step.terminated.all():
            step = batch.step(player.act(batch.view()))
            rewards += step.rewards[:, 2]
        assert found.mean[0, action] == pytest.approx(rewards @ belief.weights[0], abs=4 * found.error[0, action])
        assert found.error[0, action] < 0.06


@pytest.mark.parametrize("rules", PRESETS)
def test_every_legal_action_is_tried_and_a_row_needs_no_others(rules):
    view = view_after(rules, 7)
    together, alone = rollouts(view, "random", 6), rollouts(view[4], "random", 6)
    assert (np.isfinite(together.means().mean) == view.action_mask).all()
    assert np.array_equal(together.points[together.row == 4], alone.points)
    assert np.array_equal(together.weights[4], alone.weights[0])


def test_other_agents_take_the_other_side_and_the_cards():
    view = stage("9h", first="Jh Ah Qh Ac Ks").view()
    passing, hearts = map(view.action_names.index, ("pass", "hearts"))
    only = np.arange(len(view.action_names))[None] == hearts

    def value(**others):
        means = rollouts(view, "heuristic", 600, actions=only, **others).means().mean[0]
        assert np.isnan(means[passing])
        return means[hearts]

    assert value(opponents="passer") > value() + 0.1
    assert (
        value(opponents="passer", play="heuristic") == value(opponents="passer+heuristic") < value(opponents="passer")
    )


def test_noise_is_not_reported_as_regret():
    view = stage("9h").view()[np.zeros(3000, int)]
    legal, rng = np.flatnonzero(view.action_mask[0]), np.random.default_rng(0)
    points = rng.integers(0, 3, (6000, 16, 2)).astype(np.int8)
    played = Rollouts(view, np.arange(6000) // 2, np.tile(legal, 3000), points, np.full((3000, 16), 1 / 16))
    taken = np.full(3000, legal[0])
    assert np.nanmax(played.gains(taken).mean, axis=1).mean() > 0.1
    assert abs(played.regret(taken).mean()) < 0.02
    planted = played.rewards + 3 * (played.action == legal[1])[:, None]
    assert played.regret(taken, planted).mean() == pytest.approx(3, abs=0.05)


def test_bad_requests_are_refused():
    view = view_after("standard", 0)
    with pytest.raises(EuchreError, match="number of worlds"):
        rollouts(view, "random", 1)
    with pytest.raises(EuchreError, match="no legal action"):
        rollouts(view, "random", actions=~view.action_mask)
    with pytest.raises(EuchreError, match="over the limit"):
        rollouts(view[np.zeros(1000, int)], "random", 2**18)


def test_search_is_legal_blind_and_the_same_in_any_batch():
    search = agents.load("search:worlds=16,pool=2,evidence=0", threads=1)
    for moves in (1, 8):
        batch, _ = list(positions("standard", 8, moves + 1))[-1]
        batch.tables["score"][::2, :2] = 9, 8
        view = batch.view()
        actions = search.act(view)
        assert view.action_mask[np.arange(8), actions].all()
        assert [search.act(view[row])[0] for row in (1, 4)] == actions[[1, 4]].tolist()
        assert np.array_equal(
            search.act(agents.worlds(view, 1).view(reveal=True)), search.act(agents.worlds(view, 1).view())
        )


def test_search_overrules_its_policy_only_on_evidence():
    view = stage("9h", "hearts", first="Jh Jd Ah Kh Qh").view()
    for options, choice in (("", "alone"), (",evidence=100", "partner")):
        search = agents.load(f"search:worlds=32{options}", threads=1)
        search.policy = agents.load("passer")
        weaker = view if choice == "alone" else stage("9h", "hearts", first="Jh Jd Ah Ac Ks").view()
        assert view.action_names[search.act(weaker)[0]] == choice


def test_partner_and_opponents_sit_around_each_rows_own_seat():
    batch = BatchEnv(12, seed=3)
    batch.reset()
    view = batch.view()
    together = agents.rollouts(view, "heuristic", 8, partner="passer", opponents="random")
    assert len(set(view.seat)) == 4
    for row, seat in enumerate(view.seat.tolist()):
        alone = agents.rollouts(view[[row]], lineup(agents.load("heuristic"), "passer", "random", seat), 8)
        assert (together.points[together.row == row] == alone.points).all()
