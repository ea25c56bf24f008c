"""Match equity, against whole matches and against a recursion written here."""

from functools import cache

import numpy as np
import pytest
from commands import euchre, euchre_json, mistake
from staging import stage

from euchre_env import BatchEnv, EuchreError, agents, experiments
from euchre_env.agents.search.winning import solve_equity
from euchre_env.experiments.equities import quick_equity


def test_the_programme_agrees_with_a_recursion_over_hands():
    shares = {4: 0.05, 2: 0.14, 1: 0.4, 0: 0.1, -1: 0.15, -2: 0.12, -4: 0.04}

    @cache
    def wins(us, them, hands_left):
        if max(us, them) >= 6 or not hands_left:
            return float(us >= 6)
        return sum(p * (1 - wins(them + max(-m, 0), us + max(m, 0), hands_left - 1)) for m, p in shares.items())

    scores = np.argwhere(np.ones((6, 6)))
    table = solve_equity(6, scores, np.tile([shares.get(margin, 0) for margin in range(-4, 5)], (1, 36, 1)))[0]
    assert table.ravel() == pytest.approx([wins(us, them, 40) for us, them in scores.tolist()])


@pytest.mark.parametrize("rules", ["standard", "columbus:target=5"])
def test_the_table_predicts_whole_matches(rules):
    table, player = experiments.equity("heuristic", hands=1500, rules=rules), agents.load("heuristic", rules)
    batch = BatchEnv(4000, rules, episode="match", autoreset=False, seed=5, observations=False, skip_forced=True)
    step = batch.reset()
    batch.tables["score"][:, :2] = 3, 1
    dealing, won = batch.tables["dealer"] % 2 == 0, np.zeros(4000)
    while not step.terminated.all():
        step = batch.step(player.act(batch.view()))
        won += step.rewards[:, 0] > 0
    for deals in (True, False):
        assert won[dealing == deals].mean() == pytest.approx(table.before(3, 1, deals), abs=0.03)
    rough = quick_equity("heuristic", score=(3, 1), rules=rules)
    assert rough.before(3, 1, True) == pytest.approx(table.before(3, 1, True), abs=0.03)
    assert np.isnan(rough.before(0, 0, True))


@pytest.mark.slow
def test_intervals_cover_a_longer_run():
    rules, covered = "standard:target=3", []
    truth = experiments.equity("heuristic", hands=20_000, rules=rules).before(0, 1, True)
    for seed in range(1, 101):
        low, high = experiments.equity("heuristic", hands=100, rules=rules, seed=seed).estimate(0, 1).ci95
        covered.append(low <= truth <= high)
    assert 0.87 <= np.mean(covered) < 1


def test_the_lookup_adds_the_points_and_passes_the_deal():
    table = experiments.equity("heuristic", hands=50)
    assert experiments.equity("heuristic", hands=50) is table
    points = [[1, 0], [0, 2], [0, 4], [0, 0]]
    ours = table.after(points, [9, 6], dealer=3, seat=2)
    assert ours.tolist() == [1, table.dealing[9, 8], 0, table.dealing[9, 6]]
    assert table.after(points, [9, 6], dealer=3, seat=1) == pytest.approx(1 - ours)
    with pytest.raises(EuchreError, match="negative"):
        table.before(-1, 0, True)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("cutthroat-3", "3 sides"),
        ("saarland-20", "can fall"),
        ("two-hand-bid", "can fall"),
        ("standard:deals=8", "number of deals"),
        ("standard:games_to_win=2", "series"),
        ("standard:target=200", "over 30"),
    ],
)
def test_other_kinds_of_match_are_refused(rules, cause):
    assert cause in mistake("equity", "--rules", rules)


def test_the_command():
    words = ("equity", "--agent", "heuristic", "--hands", 50)
    scores = {(row["us"], row["them"], row["dealing"]): row for row in euchre_json(*words)["scores"]}
    assert len(scores) == 200
    assert scores[9, 2, True]["win_probability"] == pytest.approx(1 - scores[2, 9, False]["win_probability"])
    assert f"{100 * scores[9, 9, True]['win_probability']:.1f}" in euchre(*words)


@pytest.mark.parametrize(
    ("hand", "moves", "score", "labelled"),
    [
        ("Jh Qh 9h Kc Ts", "hearts alone", (9, 8), True),
        ("Jh Qh 9h Kc Ts", "hearts alone", (8, 9), False),
        ("Jh Qh 9h Kc Ts", "hearts partner", (9, 8), False),
        ("Jh Jd Ah Kh Ac", "hearts alone", (6, 6), False),
    ],
)
def test_the_arkansas_loner(hand, moves, score, labelled):
    batch, player = stage("Th", moves, score=score, first=hand), agents.load("heuristic")
    while not batch.step(player.act(batch.view())).hand_over[0]:
        pass
    assert experiments.arkansas_loners(batch.finished(), "heuristic").tolist() == [labelled]
