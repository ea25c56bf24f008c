"""Duplicate play and its statistics."""

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env import PRESETS, BatchEnv, EuchreError, Rules, agents
from euchre_env.agents.evaluation.intervals import mean_interval
from euchre_env.agents.evaluation.payoffs import hand_bounds


def figures(result):
    return {key: value for key, value in result.to_dict().items() if key not in ("a", "b")} | {
        "rates": [counts.rates() for counts in result.contest.call_counts]
    }


@pytest.mark.parametrize("rules", PRESETS)
def test_an_agent_ties_with_itself_exactly(rules):
    assert agents.match("random", "random", deals=40, rules=rules).ci95 == (0, 0)
    even = 1 / Rules.of(rules).sides
    assert agents.match("random", "random", matches=4, rules=rules).ci95 == pytest.approx((even, even))


@pytest.mark.parametrize("rules", ["standard", "cutthroat-3", "call-ace-5", "hunsrueck"])
def test_it_equals_a_plain_loop_over_the_seats(rules):
    deals, sides = 30, Rules.of(rules).sides
    a, b, totals = agents.load("heuristic", rules, 3), agents.load("random", rules, 3), np.zeros(deals)
    for side in range(sides):
        batch = BatchEnv(deals, rules, seed=3, autoreset=False, purpose="reporting")
        step = batch.reset()
        while not step.terminated.all():
            step = batch.step(np.where(step.player % sides == side, a.act(batch.view()), b.act(batch.view())))
            totals += step.rewards[:, side] / sides
    result = agents.match("heuristic", "random", deals=deals, rules=rules, seed=3)
    assert result.points_per_hand == pytest.approx(totals.mean(), abs=1e-5)
    assert result.ci95 == pytest.approx(mean_interval(totals, hand_bounds(Rules.of(rules))).ci95, abs=1e-5)


@pytest.mark.parametrize(
    ("a", "rules", "length"),
    [
        ("heuristic", "standard", {"deals": 1500}),
        ("heuristic", "call-ace-4", {"matches": 20}),
        ("champion", "standard", {"deals": 200}),
        ("champion:sample=true", "standard", {"deals": 200}),
    ],
)
def test_batch_size_and_threads_change_nothing(a, rules, length):
    first, *others = (
        figures(agents.match(a, "random", rules=rules, batch_size=size, threads=threads, **length))
        for size, threads in [(4096, 1), (37, 1), (4096, 2)]
    )
    assert others == [first, first]


def test_seeds_and_purposes_have_their_own_deals():
    results = [{}, {"seed": 1}, {"purpose": "tuning"}]
    assert len({agents.match("heuristic", "passer", deals=300, **each).ci95 for each in results}) == 3


def test_each_seat_has_its_own_agent():
    seen = {name: set() for name in "wxyz"}

    def spy(name):
        def bot(situation):
            seen[name].add(situation.seat)
            return situation.legal[0]

        return bot

    agents.match([spy("w"), spy("y")], [spy("x"), spy("z")], deals=8)
    assert seen == {"w": {0, 1}, "x": {1, 0}, "y": {2, 3}, "z": {3, 2}}
    assert agents.match(["heuristic", "random"], ["heuristic", "random"], deals=50).ci95 == (0, 0)


def test_a_list_that_does_not_fit_the_seats_is_a_population():
    members = ["heuristic", "passer", "random"]
    assert figures(agents.match(members, "passer", deals=50)) == figures(
        agents.match(agents.mix(members), "passer", deals=50)
    )
    with pytest.raises(EuchreError, match="population has from 1"):
        agents.match([], "passer")


def test_a_users_agent_ties_with_itself_exactly_only_if_every_replay_was_the_same():
    rng = np.random.default_rng(0)

    def steady(seen):
        return seen.legal[0]

    def careless(seen):
        return rng.choice(seen.legal) if seen.phase == "play" and len(seen.tricks) >= 1 else seen.legal[0]

    assert agents.match(steady, steady, deals=3).ci95 == (0, 0)
    results = [agents.match(careless, careless, deals=3, seed=seed) for seed in range(5)]
    assert any(result.points_per_hand == 0 for result in results)
    assert all(result.ci95[0] < result.ci95[1] for result in results)


def test_truncated_matches_are_counted_as_draws():
    result = agents.match("passer", "passer", matches=3, rules="columbus:max_hands=5")
    assert (result.win_rate, result.to_dict()["truncated"]) == (0.5, 6)


def test_the_result_is_logged(tmp_path):
    result = agents.match("heuristic", "passer", deals=50, logdir=tmp_path)
    events = EventAccumulator(str(tmp_path)).Reload()
    assert events.Scalars("match/points_per_hand")[0].value == pytest.approx(result.points_per_hand)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deals": 1}, "deals must be a whole number from 2"),
        ({"deals": 10**12}, "deals must be a whole number"),
        ({"deals": 5, "matches": 5}, "not both"),
        ({"seed": -1}, "seed must be"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(EuchreError, match=message):
        agents.match("passer", "random", **options)
