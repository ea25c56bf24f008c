"""The information-set tree search."""

import numpy as np
import pytest

from euchre_env import PRESETS, Deal, agents
from euchre_env.errors import EuchreError

from support.playing import play, positions

UNDER = "standard:going_under=true,under_queens=true,under_repeated=true"


@pytest.mark.parametrize("rules", [*PRESETS, UNDER, f"{UNDER},show_cards=true"])
def test_it_is_legal_and_blind_to_hidden_cards(rules):
    agent = agents.load("ismcts:iterations=30", rules, threads=1)
    for batch, step in positions(rules, tables=12, steps=40):
        actions = agent.act(batch.view())
        assert step.action_mask[np.arange(12), actions].all()

        reshuffled = agents.worlds(batch.view(), 1, threads=1)
        reshuffled.tables["nonce"] = batch.tables["nonce"]
        assert (agent.act(reshuffled.view(reveal=True)) == actions).all()


@pytest.mark.parametrize("rules", ["standard", "two-hand-bid", "cutthroat-3", "call-ace-5", "six-hand", "saarland-20"])
def test_it_beats_passer(rules):
    result = agents.match("ismcts:iterations=150", "passer", deals=100, rules=rules, threads=1)
    assert result.ci95[0] > 0


def test_a_rows_choice_depends_on_nothing_else():
    *_, (batch, _) = positions("standard", tables=60, steps=7)
    view, spec = batch.view(), "ismcts:iterations=2500"  # more than one piece of work
    actions = agents.load(spec, threads=1).act(view)
    assert (agents.load(spec, threads=3).act(view) == actions).all()
    assert (agents.load(spec, threads=1).act(view[::-7]) == actions[::-7]).all()


def test_the_seed_changes_its_choices():
    batch, _ = next(positions("standard", tables=60))
    first, second = (agents.load("ismcts:iterations=5", seed=seed).act(batch.view()) for seed in (0, 1))
    assert (first != second).any()


def test_it_goes_alone_with_the_top_five_trumps():
    deal = Deal(3, ["Jh Jd Ah Kh Qh", "9c Tc Jc Qc Kc", "9s Ts Js Qs Ks", "9d Td Qd Kd Ad"], "9h")
    batch, _ = play("standard", deal, "hearts")
    assert batch.action_names[agents.load("ismcts").act(batch.view())[0]] == "alone"


def test_it_keeps_the_suit_that_the_loner_may_still_hold():
    # Seat 1 has shown out of clubs, so of the two aces only the spade can win the last trick.
    deal = Deal(0, ["Ac As 9d 9c Tc", "Jh Jd Ah Kh 9s", "Jc Qc Kc Td Qd", "Ts Js Qs Kd Ad"], "9h")
    rules = "standard:loner_lead=loner_left"
    batch, _ = play(rules, deal, "hearts alone 9d Jc 9c Jh Jd Qc 9h Ah Kc Tc Kh Td")
    for seed in range(5):
        assert batch.action_names[agents.load("ismcts", rules, seed).act(batch.view())[0]] == "Ac"


def test_a_seat_that_is_not_to_move_gets_no_action():
    batch, _ = next(positions("standard", tables=20))
    waiting = batch.tables["player"] != 2
    for reveal in (False, True):
        actions = agents.load("ismcts:iterations=5").act(batch.view(reveal, seat=2))
        assert ((actions == 0) == waiting).all()


@pytest.mark.parametrize("option", ["iterations=0", "iterations=100001", "exploration=-1", "exploration=nan"])
def test_options_have_limits(option):
    with pytest.raises(EuchreError, match=option.partition("=")[0]):
        agents.load(f"ismcts:{option}")
