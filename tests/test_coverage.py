"""Each command's 95% intervals, repeated under many seeds, must cover a long run's figure 93% of the time or more."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from euchre_env import Rules, agents, experiments
from euchre_env.agents.match_equity.measuring import measured
from euchre_env.agents.rulebased.pointcount import PointCount, System
from euchre_env.agents.tomlfiles import shipped
from euchre_env.experiments.advising import advice, conditioning

pytestmark = pytest.mark.slow

SEEDS = range(1, 101)
LONG = {"deals": 300_000, "matches": 20_000}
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
def truth(kind, unit):
    result = agents.match(*rivals(kind), **{unit: LONG[unit]})
    return (result.wins or result.reward).mean


def assert_covers(estimates, value):
    coverage = np.mean([each.low <= value <= each.high for each in estimates])
    print(f"coverage {coverage:.2f}")
    assert coverage >= 0.93


def test_the_rare_difference_is_rare_and_real():
    differences = experiments.bidding(rivals("rare"), against="heuristic", play="heuristic", lost_deals=0, matches=0)
    ours, theirs = (policy.by_deal() for policy in differences.policies)
    assert 0.0005 < np.mean(ours != theirs) < 0.006
    assert truth("rare", "deals") != 0


@sizes
@units
@kinds
def test_match(kind, unit, size):
    results = [agents.match(*rivals(kind), seed=seed, **{unit: size}) for seed in SEEDS]
    assert_covers([each.wins or each.reward for each in results], truth(kind, unit))


@sizes
@units
@kinds
def test_league(kind, unit, size):
    tables = [experiments.league(rivals(kind), seed=seed, **{unit: size}) for seed in SEEDS]
    assert_covers([each.results[0, 1] for each in tables], truth(kind, unit))
    assert_covers([each.ratings[0] for each in tables], (truth(kind, unit) + tables[0].schedule.even) / 2)


@sizes
@units
@kinds
def test_compare(kind, unit, size):
    groups = dict(zip("ab", rivals(kind), strict=True))
    found = [experiments.compare(groups, seed=seed, **{unit: size}).results["a", "b"] for seed in SEEDS]
    assert_covers(found, truth(kind, unit))


class Careless:
    """Stands for one run of a recipe: `heuristic`, but for a share of its moves, which are random."""

    def __init__(self, share):
        self.share, self.agents = share, [agents.load(name, threads=1) for name in ("heuristic", "random")]

    def act(self, view):
        careless = (view.tables["nonce"] // 7 + 997 * view.tables["moves"].astype(np.int64)) % 1009 < 1009 * self.share
        return np.choose(careless, [agent.act(view) for agent in self.agents])


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize("deals", [20, 1000])
def test_compare_over_seeds(seeds, deals):
    shares = stats.norm(0.3, 0.1)
    recipe = [Careless(share) for share in shares.ppf(np.arange(0.01, 1, 0.02))]
    value = np.mean([agents.match(run, "heuristic", deals=4000, seed=at).reward.mean for at, run in enumerate(recipe)])
    groups = [{"a": list(map(Careless, shares.rvs(seeds, random_state=seed))), "b": "heuristic"} for seed in SEEDS]
    found = [experiments.compare(each, deals=deals, seed=seed) for seed, each in zip(SEEDS, groups, strict=True)]
    assert_covers([each.results["a", "b"] for each in found], value)


@cache
def benchmark(kind, deals, matches, seed):
    """The first policy's figures, and its paired differences from the second."""
    options = {"against": "heuristic", "play": "heuristic", "lost_deals": 0, "threads": 1}
    found = experiments.bidding(rivals(kind)[::-1], deals=deals, matches=matches, seed=seed, **options)
    pair = type(found.pairs[0]).of(*found.policies)
    return found.policies[0].points, found.policies[0].wins, pair.points, pair.wins


@sizes
@kinds
def test_bidding(kind, size):
    repeats = zip(*(benchmark(kind, size, size, seed) for seed in SEEDS), strict=True)
    for estimates, long in zip(repeats, benchmark(kind, LONG["deals"], LONG["matches"], 0), strict=True):
        assert_covers(estimates, long.mean)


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
        patch.setattr(advice, "_plans", lambda batch: [tuple(map(batch.action_names.index, a)) for a in actions])
        patch.setattr(advice, "_option", lambda playouts, *_: option(playouts, 0, 1))
        found = experiments.advise(*position, agent="heuristic", threads=1, **options).options[0]
    return found.points, found.win_probability, found.points_gain, found.win_gain


@kinds
def test_advise(kind, monkeypatch):
    long = advised(kind, monkeypatch, precision=0.02)
    for worlds in (2, 5, 20, 100):  # as few as a rare history can leave

        def few(*arguments, worlds=worlds):
            tables, weights, chances = conditioning.condition(*arguments)
            return conditioning.Heard(tables[:worlds], weights[:worlds] / weights[:worlds].sum(), chances)

        monkeypatch.setattr(advice, "condition", few)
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


def test_many_deals_give_nearly_students_interval():
    options = {"against": "heuristic", "play": "heuristic", "lost_deals": 0, "matches": 0}
    found = experiments.bidding(["balanced", "cautious"], deals=20_000, **options)
    ours, theirs = (policy.by_deal() for policy in found.policies)
    for estimate, values in ((found.policies[0].points, ours), (found.pairs[0].points, ours - theirs)):
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        assert estimate.high - estimate.low == pytest.approx(high - low, rel=0.1)
