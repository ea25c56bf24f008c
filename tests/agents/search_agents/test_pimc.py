"""`pimc` and `oracle`."""

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, Deal, Rules, agents
from euchre_env.agents.search.worlds import sample_worlds
from euchre_env.agents.search_agents import pimc
from euchre_env.errors import EuchreError
from euchre_env.state.view import View

from support.playing import play, positions, random_actions

TWO_SIDED = [name for name in PRESETS if Rules.preset(name).teams == "fixed"]


def mixed_batch(rules, tables, steps):
    """Tables from every stage of a hand."""
    stages = [batch.tables.copy() for batch, _ in positions(rules, tables, steps, seed=5)]
    batch = BatchEnv(tables * steps, rules)
    batch.reset()
    batch.tables[:] = np.concatenate(stages)
    return batch


def named_action(spec, batch):
    agent = agents.load(spec, batch.rules, threads=1)
    return batch.action_names[agent.act(batch.view(agent.sees_all))[0]]


@pytest.mark.parametrize("rules", [*TWO_SIDED, "standard:going_under=true", "six-hand:duplicate_wins=second"])
def test_pimc_takes_an_action_with_the_best_mean_over_its_worlds(rules):
    """That covers the choices that it makes without a search."""
    view, agent = mixed_batch(rules, 3, 30).view(), agents.load("pimc:worlds=4", rules, threads=1)
    worlds = View(view.rules, sample_worlds(view, 4, agent.key).reshape(-1), view.seat.repeat(4), revealed=True)
    means = agents.solve_actions(worlds).reshape(len(view), 4, -1).mean(axis=1)
    np.testing.assert_array_equal(means[np.arange(len(view)), agent.act(view)], np.nanmax(means, axis=1))


def test_pimc_depends_on_its_seed_and_not_on_the_batch_or_the_threads(monkeypatch):
    view = mixed_batch("standard", 6, 20).view()
    agent = agents.load("pimc:worlds=10", threads=1)
    together = agent.act(view)
    assert [agent.act(view[row])[0] for row in range(len(view))] == together.tolist()
    assert (agents.load("pimc:worlds=10", seed=1, threads=1).act(view) != together).any()
    monkeypatch.setattr(pimc, "_WORLDS_AT_ONCE", 70)
    np.testing.assert_array_equal(agents.load("pimc:worlds=10", threads=3).act(view[::-1]), together[::-1])


@pytest.mark.parametrize("rules", ["standard", "british", "saarland-20"])
def test_pimc_is_blind_to_the_hidden_cards(rules):
    batch, agent = mixed_batch(rules, 4, 20), agents.load("pimc:worlds=10", rules, threads=1)
    view = batch.view()
    reshuffled = View(view.rules, sample_worlds(view, 1, key=7).reshape(-1), view.seat, revealed=True)
    assert (reshuffled.tables["hand"] != batch.tables["hand"]).any()
    np.testing.assert_array_equal(agent.act(reshuffled), agent.act(view))
    np.testing.assert_array_equal(agent.act(batch.view(reveal=True)), agent.act(view))


def test_pimc_draws_no_worlds_for_a_forced_card_or_for_equal_ones(monkeypatch):
    monkeypatch.delattr(pimc, "sample_worlds")
    deal = Deal(dealer=3, hands=["Ac Jh Jd Ah Kh", "Kc Qc Jc As Ks", "9c 9s Ts Js Qs", "9d Td Qd Kd Ad"], upcard="9h")
    assert named_action("pimc", play("standard", deal, "hearts partner 9d Ac")[0]) == "Jc"
    assert named_action("pimc", play("standard", deal, "hearts partner 9d Ac Jc")[0]) == "9c"


@pytest.mark.parametrize("spec", ["pimc", "oracle"])
def test_a_lay_down_goes_alone_and_a_lost_trick_gets_the_cheapest_card(spec):
    deal = Deal(dealer=3, hands=["Jh Jd Ah Kh Qh", "Ac Kc Qs 9c Ks", "Tc Jc Ts Js As", "9d Td Qd Kd Ad"], upcard="9h")
    assert named_action(spec, play("standard", deal)[0]) == "hearts"
    assert named_action(spec, play("standard", deal, "hearts")[0]) == "alone"
    assert named_action(spec, play("standard", deal, "hearts alone 9d Jh")[0]) == "9c"


def test_a_tie_on_lead_goes_to_the_highest_plain_card():
    deal = Deal(dealer=3, hands=["9c Qs Tc 9d Td", "Jh Jd Ah Kh Qh", "Kc Jc Ts Js As", "Ac Ks Qd Kd Ad"], upcard="9h")
    assert named_action("oracle", play("standard", deal, "pass hearts alone")[0]) == "Qs"


def test_pimc_beats_passer_and_loses_to_oracle():
    assert agents.match("pimc:worlds=20", "passer", deals=100, threads=1, purpose="tuning").ci95[0] > 0.3
    assert agents.match("pimc:worlds=20", "oracle", deals=100, threads=1, purpose="tuning").ci95[1] < 0


@pytest.mark.parametrize("rules", TWO_SIDED)
def test_oracle_gets_the_value_of_the_deal_against_itself_and_no_less_against_others(rules):
    rng, oracle = np.random.default_rng(6), agents.load("oracle", rules, threads=1)
    batch = BatchEnv(12, rules, autoreset=False)
    step, paid = batch.reset(), np.zeros(12)
    value, both_sides = agents.solve(batch)[:, 0], np.arange(12) < 6
    while not step.terminated.all():
        perfect = both_sides | (step.player % 2 == 0)
        step = batch.step(np.where(perfect, oracle.act(batch.view(True)), random_actions(step.action_mask, rng)))
        paid += step.rewards[:, 0]
    assert (paid == value)[both_sides].all()
    assert (paid >= value).all()


@pytest.mark.parametrize(
    ("spec", "rules", "cause"),
    [
        ("pimc", "cutthroat-3", "two fixed sides"),
        ("oracle", "call-ace-5", "two fixed sides"),
        ("pimc:worlds=0", "standard", "worlds"),
        ("pimc:worlds=10001", "standard", "10000"),
    ],
)
def test_refusals_name_the_cause(spec, rules, cause):
    with pytest.raises(EuchreError, match=cause):
        agents.load(spec, rules)
