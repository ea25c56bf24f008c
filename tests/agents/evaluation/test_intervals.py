"""The statistics, against exact intervals and simulation. test_coverage.py checks them through each command."""

import numpy as np
import pytest
from scipy import stats

from euchre_env import PRESETS, BatchEnv, Rules, agents, experiments
from euchre_env.agents.evaluation.intervals import SHARE, Bounds, Estimate, mean_interval, over_seeds, share_interval
from euchre_env.agents.evaluation.payoffs import hand_bounds, match_bounds

from support.commands import euchre, euchre_json


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (1, 2), (3, 20), (50, 50), (2, 1000), (480, 1000)])
def test_a_share_has_nearly_the_clopper_pearson_interval(successes, trials):
    exact = stats.binomtest(successes, trials).proportion_ci()
    assert share_interval(successes, trials).ci95 == pytest.approx(exact, abs=0.06 * (exact.high - exact.low))


@pytest.mark.parametrize("size", [3, 10, 200])
def test_the_ends_are_those_of_the_bayesian_bootstrap_with_one_extreme_value_added(size):
    rng = np.random.default_rng(size)
    values = rng.choice([-2, -1, 0, 0, 0, 1, 4], size)
    weights = rng.dirichlet(np.ones(size + 1), 20_000)
    ends = [np.quantile(weights @ np.append(values, end), level) for end, level in ((-4, 0.025), (4, 0.975))]
    assert mean_interval(values, Bounds(-4, 4)).ci95 == pytest.approx(ends, abs=0.04 * (ends[1] - ends[0]))


def test_a_large_sample_has_students_interval():
    values = np.random.default_rng(0).choice([-2, -1, 0, 1, 2], 20_000)
    student = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values, Bounds(-4, 4)).ci95 == pytest.approx(student, abs=0.001)


@pytest.mark.parametrize("size", [2, 20, 500, 3000])
def test_a_difference_on_one_deal_in_a_thousand_is_covered(size):
    seen = np.arange(min(size, 30) + 1)
    found = [mean_interval([4, 0], Bounds(-4, 4), counts=[times, size - times]) for times in seen]
    covers = [each.low <= 0.004 <= each.high for each in found]
    assert stats.binom.pmf(seen, size, 0.001) @ covers >= 0.95


def test_importance_weights_are_covered():
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        drawn = rng.random(40)  # weighted by 4x^3, under which x is over a half 15 times in 16
        found = mean_interval(drawn > 0.5, SHARE, weights=drawn**3)
        covered.append(found.low <= 15 / 16 <= found.high)
    assert np.mean(covered) >= 0.95


def test_seeds_alone_have_students_interval():
    means = np.array([0.1, 0.25, 0.18])
    exact = Estimate(*[means.mean()] * 3)
    assert over_seeds(exact, Bounds(-4, 4), means).ci95 == pytest.approx(
        stats.ttest_1samp(means, 0).confidence_interval()
    )


@pytest.mark.parametrize("rules", [*PRESETS, "standard:money=true,stake_per_point=3", "cutthroat-3:money=true"])
def test_every_reward_is_within_the_bounds_that_intervals_rely_on(rules):
    rules, player = Rules.of(rules), agents.load("random", rules)
    for episode, bounds in (("hand", hand_bounds(rules)), ("match", match_bounds(rules))):
        batch = BatchEnv(200, rules, episode=episode, observations=False)
        batch.reset()
        rewards = [batch.step(player.act(batch.view())).rewards.copy() for _ in range(300)]
        assert bounds.least - 1e-6 <= np.min(rewards) <= np.max(rewards) <= bounds.most + 1e-6


def test_five_tied_matches_between_different_agents_say_little():
    printed = euchre_json("match", "champion", "heuristic", "--matches", 5, "--seed", 11)
    assert printed["win_rate"] == 0.5
    assert printed["ci95"][1] - printed["ci95"][0] > 0.4


def test_a_clean_sweep_has_width_in_every_command():
    (row,) = experiments.compare(["heuristic", "random"], matches=5).rows()
    assert (row["win_rate"], row["high"]) == (1, 1)
    assert row["low"] < 0.6
    standings = experiments.league(["heuristic", "passer"], matches=50)
    assert min(each.margin for each in [*standings.ratings, *standings.results.values()]) > 0.03


def test_only_an_agent_that_is_known_to_play_itself_has_no_width():
    assert agents.match("heuristic", "heuristic-v1", deals=20).reward.margin > 0.3
    assert agents.match("heuristic+heuristic", agents.load("heuristic"), deals=20).reward.margin == 0
    assert experiments.league(["heuristic", "heuristic"], deals=20).results[0, 1].margin == 0
    assert experiments.compare({"a": "heuristic", "b": "heuristic"}, deals=20).results["a", "b"].margin == 0
    options = {"against": "heuristic", "play": "heuristic", "deals": 20, "matches": 4, "lost_deals": 0}
    found = experiments.bidding(["heuristic", "heuristic", "heuristic-v1"], **options)
    assert [each.points.margin == 0 for each in found.policies] == [True, True, False]
    assert [(pair.points.margin == 0, pair.wins.margin == 0) for pair in found.pairs] == [
        (True, True),
        *[(False, False)] * 2,
    ]


def test_a_rate_of_no_calls_is_not_shown_as_zero():
    lines = euchre("match", "passer", "random", "--deals", 5, "--rules", "columbus").splitlines()
    assert ["passer", "0.0%", "(0)", "-", "-", "-"] in map(str.split, lines)
