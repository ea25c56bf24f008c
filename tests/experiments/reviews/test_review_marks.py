"""A review's marks late in a game, where the equity table decides, against a far larger reference."""

import numpy as np
import pytest

from euchre_env import BatchEnv, View, agents, records
from euchre_env.agents.match_equity.measure import equity_of
from euchre_env.engine.table import DISCARD, PLAY, TABLE
from euchre_env.experiments.reviews import appraisals
from euchre_env.experiments.reviews.appraisals import DEFAULT_WORLDS, GRADES, appraise

pytestmark = pytest.mark.slow


def late_bids(agent, count):
    """Choices in the bidding of self-play, once a side has 7 points."""
    batch, tables = BatchEnv(count // 5, episode="match", autoreset=False, observations=False, purpose="reporting"), []
    step = batch.reset()
    while not step.terminated.all():
        view = batch.view()
        is_bid = ~np.isin(view.phase, (DISCARD, PLAY)) & (view.action_mask.sum(axis=1) > 1)
        tables.append(view[is_bid & (view.score.max(axis=1) >= 7)].tables)
        step = batch.step(agent.act(view))
    tables = np.concatenate(tables, dtype=TABLE)
    chosen = np.random.default_rng(0).permutation(len(tables))[:count]
    return View(agent.rules, tables, tables["player"].astype(np.int64), revealed=False)[chosen]


def reference(view, taken, better, agent, worlds):
    """What one action gains over another in the chance of winning, on fresh worlds."""
    tried = np.isin(np.arange(len(view.action_names)), [taken, better])[None]
    played = agents.rollouts(view, agent, worlds, actions=tried, pool=2 * worlds, noise=appraisals._NOISE, seed=1000)
    return equity_of(agent).gains(played, np.array([taken])).mean[0, better]


def marks(name, view, taken, seed):
    agent = agents.load(name, seed=seed)
    found = appraise(view, taken, agent, equity_of(agent), DEFAULT_WORLDS)
    return {row: each for row, each in enumerate(found) if each.grade}


def confirmed(name, view, taken, found):
    """Whether each mark costs at least what its grade says, with 30 times the worlds on which it rested."""
    agent = agents.load(name)
    point, names = equity_of(agent).usual_point, view.action_names
    return [
        reference(view[row], taken[row], names.index(mark.best), agent, 30 * mark.worlds) >= GRADES[mark.grade] * point
        for row, mark in found.items()
    ]


def test_marks_are_confirmed():
    """`heuristic` errs often enough to count its marks, and plays quickly enough to check them all."""
    agent = agents.load("heuristic")
    view = late_bids(agent, 500)
    taken = agent.act(view)
    checks = [
        each
        for seed in (0, 2, 4)
        for each in confirmed("heuristic", view, taken, marks("heuristic", view, taken, seed))
    ]
    assert len(checks) >= 20
    assert np.mean(checks) >= 0.95


def test_a_sound_late_pass_is_not_marked_under_any_seed(tmp_path):
    agents.match("champion", "champion", matches=20, record=tmp_path)
    record = records.read(tmp_path / "match-16-a.egn")
    bids = [move for move in records.replay(record).deals[9].decisions if move.action == "pass"]
    view = View.concatenate([bid.view for bid in bids])
    for seed in range(5):
        assert not marks("champion", view, np.full(len(view), view.action_names.index("pass")), seed)


def test_planted_blunders_are_found():
    agent = agents.load("champion")
    view = late_bids(agent, 40)
    values = equity_of(agent).gains(agents.rollouts(view, agent, 512, noise=appraisals._NOISE, seed=9), agent.act(view))
    planted = np.nanmin(values.mean, axis=1) < -0.08
    found = marks("champion", view[planted], np.nanargmin(values.mean, axis=1)[planted], seed=0)
    assert len(found) == planted.sum() >= 5
    assert np.mean([mark.grade == "blunder" for mark in found.values()]) >= 0.8
