"""Each command's 95% intervals must cover the true figure 93% of the time or more.

Playing thousands of small contests would take hours. So one long contest is played, and stands for the population: each
repeat of a command is dealt a sample of its results, and their mean is the truth.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

from euchre_env import Rules, agents, experiments
from euchre_env.agents.evaluation.duplicate import Duplicate, line_up
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.match_equity.measure import measured
from euchre_env.agents.rulebased.pointcount import PointCount, System
from euchre_env.agents.search import weighted_worlds as conditioning
from euchre_env.agents.toml_files import shipped
from euchre_env.experiments.advice import options as advice
from euchre_env.experiments.advice import questions
from euchre_env.experiments.bidding_benchmark.results import Difference

pytestmark = pytest.mark.slow

SEEDS = range(1, 101)
REPEATS = range(400)
LONG = {"deals": 100_000, "matches": 3000}
sizes = pytest.mark.parametrize("size", [2, 5, 20, 100])
units = pytest.mark.parametrize("unit", ["deals", "matches"])
kinds = pytest.mark.parametrize("kind", ["ordinary", "rare"])


@cache
def rivals(kind):
    """An agent and `balanced`. The rare one has a lone threshold raised by 1, which changes a few deals in 1,000."""
    if kind == "ordinary":
        return agents.load("heuristic", threads=1), agents.load("balanced", threads=1)
    values = System.read(shipped("bidding")["balanced"]).model_dump()
    values["alone"]["order"]["first"] += 1
    return PointCount(System(**values), "nudged", Rules(), 0, 1), agents.load("balanced", threads=1)


@cache
def population(kind, unit):
    """The rewards and the shares of the wins, by duplicate deal or match."""
    batches = line_up(Schedule.of("standard", **{unit: LONG[unit]}), *rivals(kind)).play()
    return np.concatenate([np.array(batch) for batch in batches], axis=1)


@pytest.fixture
def truth(kind, unit, monkeypatch):
    """The population's mean. Until the test ends, every contest is a sample from that population."""
    results = population(kind, unit)

    def play(contest, progress=None):
        yield np.random.default_rng(contest.schedule.seed).choice(results, contest.schedule.units, axis=1)

    monkeypatch.setattr(Duplicate, "play", play)
    return results[int(unit == "matches")].mean()


def assert_covers(estimates, value):
    coverage = np.mean([each.low <= value <= each.high for each in estimates])
    print(f"coverage {coverage:.3f}")
    assert coverage >= 0.93


def test_the_rare_difference_is_rare_and_real():
    rewards = population("rare", "deals")[0]
    assert 0.0005 < np.mean(rewards != 0) < 0.006
    assert rewards.mean() != 0


@sizes
@kinds
def test_match_on_deals_that_are_really_played(kind, size):
    results = [agents.match(*rivals(kind), seed=seed, deals=size).reward for seed in SEEDS]
    assert_covers(results, population(kind, "deals")[0].mean())


@sizes
@units
@kinds
def test_match(kind, unit, size, truth):
    results = [agents.match(*rivals(kind), seed=seed, **{unit: size}) for seed in REPEATS]
    assert_covers([each.wins or each.reward for each in results], truth)


@sizes
@units
@kinds
def test_league(kind, unit, size, truth):
    tables = [experiments.league(rivals(kind), seed=seed, **{unit: size}) for seed in REPEATS]
    assert_covers([each.results[0, 1] for each in tables], truth)
    assert_covers([each.ratings[0] for each in tables], (truth + tables[0].schedule.even) / 2)


@sizes
@units
@kinds
def test_compare(kind, unit, size, truth):
    groups = dict(zip("ab", rivals(kind), strict=True))
    assert_covers([experiments.compare(groups, seed=seed, **{unit: size}).results["a", "b"] for seed in REPEATS], truth)


@pytest.mark.parametrize("seeds", [(2, 1), (3, 1), (5, 1), (2, 2), (3, 3), (5, 2)], ids=str)
@pytest.mark.parametrize("deals", [20, 2000])
def test_compare_over_seeds(seeds, deals, monkeypatch):
    """Each run is better or worse than its recipe by a normal amount, which outweighs the luck of 2,000 deals."""
    results, rng = population("ordinary", "deals"), np.random.default_rng(0)

    def play(contest, progress=None):
        sample = np.random.default_rng(contest.schedule.seed).choice(results, deals, axis=1)
        yield sample + contest.a[0].luck - contest.b[0].luck

    def runs(count):
        group = [agents.load("passer") for _ in range(count)]
        for run in group:
            run.luck, run.spec = rng.normal(0, 0.1) if count > 1 else 0, None
        return group

    monkeypatch.setattr(Duplicate, "play", play)
    found = [
        experiments.compare(dict(zip("ab", map(runs, seeds), strict=True)), deals=deals, seed=seed) for seed in REPEATS
    ]
    assert_covers([each.results["a", "b"] for each in found], results[0].mean())


@cache
def benchmark(kind):
    options = {"against": "heuristic", "play": "heuristic", "lost_deals": 0}
    return experiments.bidding(
        rivals(kind)[::-1], deals=LONG["deals"] // 2, matches=LONG["matches"], **options
    ).policies


def figures(ours, theirs):
    pair = Difference.of(ours, theirs)
    return ours.points, ours.wins, pair.points, pair.wins


@sizes
@kinds
def test_bidding(kind, size):
    policies, rng, repeats = benchmark(kind), np.random.default_rng(0), []
    for _ in REPEATS:
        deals, matches = (rng.choice(len(each), size) for each in (policies[0].hands, policies[0].match_shares))
        samples = [replace(each, hands=each.hands[deals], match_shares=each.match_shares[matches]) for each in policies]
        repeats.append(figures(*samples))
    for estimates, value in zip(zip(*repeats, strict=True), figures(*policies), strict=True):
        assert_covers(estimates, value.mean)


# Ordering up against passing; and two leads that differ only when another player holds the card between them.
POSITIONS = {
    "ordinary": (("Jh Ah Ad 9c Tc", "Kh", "second", "6-7"), ("hearts", "partner"), ("pass",)),
    "rare": (("Qs Ts Ad 9c Tc", "Kh", "first", "6-7", "pass pass pass hearts"), ("Qs",), ("Ts",)),
}


def advised(kind, monkeypatch, **options):
    """The first action's values, and its gains over the second."""
    position, *actions = POSITIONS[kind]
    option = advice._option
    with monkeypatch.context() as patch:
        patch.setattr(questions, "plans_at", lambda batch: [tuple(map(batch.action_names.index, a)) for a in actions])
        patch.setattr(advice, "_option", lambda playouts, *_: option(playouts, 0, 1))
        found = experiments.advise(*position, agent="heuristic", threads=1, **options).options[0]
    return found.points, found.win_probability, found.points_gain, found.win_gain


@kinds
def test_advise(kind, monkeypatch):
    long = advised(kind, monkeypatch, precision=0.02)
    for worlds in (2, 5, 20, 100):  # as few as a rare history can leave

        def few(view, model, wanted, seed, worlds=worlds):
            return conditioning.condition(view, model, worlds, seed)

        monkeypatch.setattr(questions, "condition", few)
        repeats = zip(*(advised(kind, monkeypatch, precision=0.5, seed=seed) for seed in SEEDS), strict=True)
        for estimates, value in zip(repeats, long, strict=True):
            assert_covers(estimates, value.mean)


def test_advise_with_a_table_measured_on_the_spot(monkeypatch):
    long, repeats = advised("ordinary", monkeypatch, precision=0.02), []
    for seed in SEEDS:
        monkeypatch.setattr(advice, "equity_of", lambda agent, seed=seed: measured(agent, 40, seed))
        repeats.append(advised("ordinary", monkeypatch, precision=0.15, seed=seed))
    for estimates, value in zip(zip(*repeats, strict=True), long, strict=True):
        assert_covers(estimates, value.mean)


def test_advise_for_a_class():
    question = {"hand": "9h Th Qh A? ??", "up": "Kh", "seat": "third", "agent": "heuristic", "threads": 1}

    def values(**options):
        return {option.name: option.points for option in experiments.advise(**question, **options).options}

    truth, repeats = values(precision=0.02), [values(precision=0.5, seed=seed) for seed in SEEDS]
    for name, value in truth.items():
        assert_covers([each[name] for each in repeats], value.mean)


def test_advise_by_score_although_it_stops_early_where_the_gap_is_wide():
    def gains(**options):
        grid = experiments.advise("9h Qd Td As Kc", "Jh", by="score", agent="heuristic", threads=1, **options)
        return {score: {option.name: option for option in cell.options} for score, cell in grid.cells.items()}

    truth = {
        score: {
            option.name: option.win_probability.mean
            for option in experiments.advise(
                "9h Qd Td As Kc", "Jh", "first", score, agent="heuristic", precision=0.02
            ).options
        }
        for score in [(0, 0), (5, 3), (9, 6), (8, 6), (6, 8), (9, 9)]
    }
    covered = []
    for seed in range(1, 41):
        found = gains(seed=seed)
        for score, values in truth.items():
            best, *others = found[score].values()
            covered += [o.gain.low <= values[o.name] - values[best.name] <= o.gain.high for o in others]
    assert np.mean(covered) >= 0.92


def test_many_deals_give_nearly_students_interval():
    options = {"against": "heuristic", "play": "heuristic", "lost_deals": 0, "matches": 0}
    found = experiments.bidding(["balanced", "cautious"], deals=20_000, **options)
    ours, theirs = (policy.by_deal() for policy in found.policies)
    for estimate, values in ((found.policies[0].points, ours), (found.pairs[0].points, ours - theirs)):
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        assert estimate.high - estimate.low == pytest.approx(high - low, rel=0.1)
