"""`casual`: its rates against the published ones, and its draws against its own probabilities."""

from collections import Counter

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, EuchreError, agents
from euchre_env.agents.evaluation.playout import finish, play_out
from euchre_env.agents.rulebased.casual.agent import FITTED_CAUTION
from euchre_env.agents.rulebased.casual.fit import fit_caution

from support.playing import RARE_GAMES, random_rules, scattered
from support.staging import stage

PUBLISHED = [5, 17, 5, 30, 18, 11, 14]


def makers(hands):
    """Count the hands by the passes before trump was made, with the last two turns together."""
    passes = (hands.history().actions == hands.action_names.index("pass")).sum(axis=1)
    return Counter(np.minimum(passes, 6).tolist())


def percentages(counts):
    return np.array([100 * counts[turn] / counts.total() for turn in range(7)])


def rates(spec):
    batch = BatchEnv(20_000, seed=1, autoreset=False, purpose="reporting", observations=False)
    batch.deal()
    finish(batch, agents.load(spec))
    return percentages(makers(batch.finished()))


def test_its_seven_rates_are_those_of_people():
    assert rates("casual") == pytest.approx(PUBLISHED, abs=1)
    assert rates("heuristic") != pytest.approx(PUBLISHED, abs=3)


def test_so_are_its_rates_over_whole_matches():
    batch, counts = BatchEnv(1000, episode="match", autoreset=False, purpose="reporting", observations=False), Counter()
    batch.deal()
    for turn in play_out(batch, agents.load("casual")):
        counts += makers(batch.finished(turn.play().hand_over))
    assert percentages(counts) == pytest.approx(PUBLISHED, abs=3)


def test_the_fit_gives_the_shipped_numbers():
    assert fit_caution(deals=20_000) == pytest.approx(np.array(FITTED_CAUTION), abs=0.025)


def test_more_caution_sticks_the_dealer_more_often():
    assert rates("casual:caution=0.3")[-1] > 2 * PUBLISHED[-1]


def test_it_goes_alone_less_often_than_the_heuristic_unless_told_to():
    specs = ["casual", "heuristic", "casual:lone_caution=-0.5"]
    loners = [agents.match(spec, spec, deals=1000).to_dict()["a"]["rates"]["loner"] for spec in specs]
    assert 0.1 < loners[0] < loners[1] < loners[2]


@pytest.mark.parametrize("rules", ["standard", "standard:going_under=true,no_trump=true", "call-ace-5", "two-hand-bid"])
def test_it_draws_by_its_probabilities(rules):
    agent, batch, copies = agents.load("casual:noise=0.4,slips=0.3", rules), scattered(rules, tables=60), 2000
    chances = agent.probabilities(batch.view())
    many = batch[np.repeat(np.arange(len(batch)), copies)]
    many.vary_randomness(np.arange(len(many)))
    drawn = agent.act(many.view()).reshape(len(batch), copies)
    shares = (drawn[..., None] == np.arange(chances.shape[1])).mean(axis=1)
    assert ((chances > 0.1) & (chances < 0.9)).sum() > 20
    assert np.abs(shares - chances).max() < 0.045  # four standard errors
    assert not shares[chances == 0].any()


def test_its_probabilities_are_a_distribution_over_the_legal_actions_in_any_game():
    rng = np.random.default_rng(0)
    for rules in [*PRESETS, *RARE_GAMES, *(random_rules(rng) for _ in range(20))]:
        view = scattered(rules, tables=48).view()
        chances = agents.load("casual", rules).probabilities(view)
        assert chances.sum(axis=1) == pytest.approx(1), rules
        assert not chances[~view.action_mask].any(), rules


def test_no_action_depends_on_the_batch():
    agent, view = agents.load("casual"), scattered("standard", tables=300).view()
    actions = agent.act(view)
    assert [agent.act(view[row])[0] for row in range(len(view))] == actions.tolist()
    assert (agents.load("casual", seed=1).act(view) != actions).any()


def test_a_better_hand_orders_more_often():
    agent, hands = agents.load("casual"), ["9h Th As 9c Td", "Jh Th As 9c Td", "Jh Th Qh As 9c", "Jh Jd Ah As Ac"]
    views = [stage("Kh", first=hand).view() for hand in hands]
    chances = [agent.probabilities(view)[0, view.action_names.index("hearts")] for view in views]
    assert 0 < chances[0] < 0.01
    assert chances == sorted(set(chances))
    assert chances[-1] > 0.95


def test_without_slips_it_plays_the_heuristics_cards():
    view = scattered("standard", tables=2000).view()
    view = view[view.in_phase("play") & (view.choices == 2)]
    sound = agents.load("heuristic").act(view)
    assert (agents.load("casual:slips=0").act(view) == sound).all()
    assert agents.load("casual").probabilities(view)[np.arange(len(view)), sound] == pytest.approx(0.95)


def test_it_is_between_passer_and_heuristic():
    assert agents.match("casual", "heuristic", deals=3000, threads=1).ci95[1] < 0
    for rules in PRESETS:
        assert agents.match("casual", "passer", deals=400, rules=rules, threads=1).ci95[0] > 0, rules


@pytest.mark.parametrize("option", ["noise=0", "slips=1.5", "caution=nan", "timid=1"])
def test_a_bad_option_is_named(option):
    with pytest.raises(EuchreError, match=option.partition("=")[0]):
        agents.load(f"casual:{option}")
