"""Scoring a system by lookup, against playing the same deals with it."""

import numpy as np
import pytest

from euchre_env import Rules, agents, experiments
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.rulebased.pointcount import System, Thresholds
from euchre_env.agents.tuning.lookup import look_up
from euchre_env.experiments.tuning.book_keeper import BookKeeper

DEALS, STEP, REACH = 300, 0.5, 40


def random_system(rules, seed):
    """Halves tie often. The thresholds are such that every turn is reached."""
    rng, fields, size = np.random.default_rng(seed), System.read("balanced").model_dump(), Rules.of(rules).hand_size
    for group, (low, high) in {"trump": (3, 9), "side": (0, 3), "bonus": (-2, 3)}.items():
        fields[group] = {key: rng.integers(low, high) / 2 for key in fields[group]}
    call, alone = rng.integers(-3, 4, (2, 3, 4)) / 2 + 2 * size + [[[0]], [[1]]]
    return System(
        **fields | {"call": Thresholds.of(call), "alone": Thresholds.of(np.maximum(alone, call)), "score": []}
    )


def book_of(rules, opponents="heuristic", play="heuristic", partner=None):
    schedule = Schedule.of(rules, seed=3, threads=1)
    keeper = BookKeeper(schedule, schedule.load(opponents), schedule.load(play), partner and schedule.load(partner))
    keeper.add(1), keeper.add(DEALS - 1)
    return keeper.book()


def needed(system):
    return np.array([system.call.table, system.alone.table]).reshape(2, -1)


@pytest.mark.parametrize(
    ("rules", "table"),
    [
        *((rules, {}) for rules in ("standard", "openspiel", "michigan", "classic", "two-hand", "six-hand")),
        *((rules, {}) for rules in ("hunsrueck", "cutthroat-3:joker=true", "call-ace-5", "tiny:loners=true")),
        ("british:discard_before_alone=true,defend_alone=always", {}),
        ("standard:going_under=true,no_trump=true", {"opponents": "casual", "play": "casual"}),
        ("columbus", {"opponents": "random"}),
        ("standard", {"opponents": "cautious|casual", "partner": "three-trumps"}),
        ("six-hand", {"partner": "casual"}),
        ("standard", {"opponents": "champion", "play": "champion"}),
    ],
    ids=str,
)
def test_a_lookup_gives_the_points_of_play_on_every_deal(rules, table):
    book, game = book_of(rules, **table), Rules.of(rules)
    systems = [random_system(rules, seed) for seed in range(2)]
    played = experiments.bidding(
        [system.agent(rules) for system in systems],
        **{"opponents": "heuristic", "play": "heuristic"} | table,
        deals=DEALS,
        matches=0,
        lost_deals=0,
        rules=rules,
        seed=3,
        purpose="tuning",
        threads=1,
    )
    for system, policy in zip(systems, played.policies, strict=True):
        rewards = look_up(book, book.counts(system.weights), needed(system), STEP, REACH, 1).rewards
        assert rewards / (game.sides - 1) == pytest.approx(policy.hands["points"].ravel(), abs=1e-5)
        assert len(set(rewards)) > 1


def test_its_mean_is_that_of_a_match():
    book, system = book_of("standard"), random_system("standard", 0)
    rewards = look_up(book, book.counts(system.weights), needed(system), STEP, REACH, 1).rewards
    match = agents.match(system.agent(), "heuristic", deals=DEALS, seed=3, purpose="tuning")
    assert rewards.mean() == pytest.approx(match.points_per_hand)


@pytest.mark.parametrize("rules", ["standard", "british", "cutthroat-3"])
def test_the_gain_of_moving_a_threshold_is_what_scoring_it_again_gives(rules):
    book, system, changes = book_of(rules, "cautious"), random_system(rules, 0), []
    counts = book.counts(system.weights)
    before = look_up(book, counts, needed(system), STEP, REACH, 1)
    for aim, cell in np.ndindex(2, 12):
        for steps in (-5, -1, 1, 3):
            moved = needed(system)
            moved[aim, cell] += steps * STEP
            change = look_up(book, counts, moved, STEP, REACH, 1).rewards - before.rewards
            levels = slice(*sorted([REACH, REACH + steps]))
            assert change.sum() == -np.sign(steps) * before.gains[aim, cell, levels].sum()
            assert np.square(change).sum() == before.squares[aim, cell, levels].sum()
            changes.append(change.any())
    assert sum(changes) > 20
