"""Stacked deals, and the calls that they keep alive."""

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, agents
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer

from support.tiny import TINY


def dealt(rules, age, **keys):
    tables = Trainer(resolve(TINY, {"rules": rules, "tables": 2000}, keys)).games[0]
    tables.start_iteration(age)
    tables.deal()
    return tables.batch


def fair_decks(rules):
    batch = BatchEnv(2000, rules)
    batch.deal()
    return batch.tables["deck"]


@pytest.mark.parametrize("rules", PRESETS)
def test_a_stacked_deal_has_the_whole_pack_and_two_hand_games_have_none(rules):
    batch, fair = dealt(rules, 0), fair_decks(rules)
    assert (np.sort(batch.tables["deck"]) == np.sort(fair)).all()
    stacked = (batch.tables["deck"] != fair).any(axis=1).mean()
    assert stacked == pytest.approx((batch.rules.seats - 2) / 4, abs=0.1 * (batch.rules.seats > 2))


@pytest.mark.parametrize(
    ("age", "keys"), [(1_500_000, {}), (0, {"bidding_warm_up": 0}), (0, {"frozen.bidder": "heuristic"})], ids=str
)
def test_outside_the_warm_up_every_deal_is_fair(age, keys):
    assert (dealt("standard", age, **keys).tables["deck"] == fair_decks("standard")).all()


def test_stacking_makes_hands_with_both_bowers_commoner():
    def with_both_bowers(decks):
        jacks = np.where(decks[:, :20] // 4 == 2, 1 << decks[:, :20] % 4, 0).reshape(-1, 4, 5).sum(axis=2)
        return ((jacks & 0b1001 == 0b1001) | (jacks & 0b0110 == 0b0110)).any(axis=1).mean()

    fair = with_both_bowers(fair_decks("standard"))
    assert fair == pytest.approx(1 - (1 - 4 * 5 * 4 / (24 * 23)) ** 2, abs=0.03)
    assert with_both_bowers(dealt("standard", 0).tables["deck"]) > fair + 0.08


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "loners"), [("standard", 0.05), ("call-ace-6", 0.01)])
def test_after_a_million_decisions_the_default_calls_and_goes_alone(tmp_path, rules, loners):
    run = agents.train(out=tmp_path, rules=rules, decisions=10**6, threads=1, evaluation={"final_deals": 2000})
    assert run.strength["passer"].to_dict()["a"]["rates"]["loner"] > loners
    margin = agents.match("heuristic", "passer", rules=rules, deals=2000).reward.mean
    assert run.strength["passer"].reward.mean > margin / 2
