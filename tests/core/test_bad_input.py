"""A mistake is refused in Python, with its cause, before it can reach compiled code."""

import pickle

import numpy as np
import pytest

import euchre_env
from euchre_env import BatchEnv, Deal, EuchreError

from support.playing import play, sweep_deal
from support.worked import DEAL, FOUR, PINOCHLE, TWELVE


@pytest.fixture
def batch():
    """Four tables, which the test must leave as they are."""
    batch = BatchEnv(4)
    batch.reset()
    before = pickle.dumps(batch)
    yield batch
    assert pickle.dumps(batch) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(({"size": size}, "number of tables") for size in (0, -1, 2.5, "4", True, None, 10**12)),
        *(({"seed": seed}, "seed") for seed in (-1, 2**64, 1.0, "0", None)),
        *(({"threads": threads}, "threads") for threads in (0, -1, 1.5, 10**6)),
        ({"rules": "standrad"}, "did you mean 'standard'"),
        ({"rules": None}, "rules must be"),
        ({"episode": "game"}, "unknown episode"),
        ({"purpose": "test"}, "unknown purpose"),
        ({"illegal": True}, "unknown illegal"),
        ({"autoreset": "false"}, "autoreset must be True or False"),
        ({"skip_forced": [1, 0]}, "skip_forced must be True or False"),
    ],
)
def test_bad_settings(options, cause):
    with pytest.raises(EuchreError, match=cause):
        BatchEnv(**{"size": 1} | options)


@pytest.mark.parametrize(
    "actions",
    [24, None, [], [24] * 3, [[24]] * 4, [24, [24], 24, 24], [24.0] * 4, ["pass"] * 4, [True] * 4, [10**30] * 4],
    ids=repr,
)
def test_bad_actions(batch, actions):
    for use in (batch.step, batch.view().from_relative):
        with pytest.raises(EuchreError, match=r"one integer action for each table, shape \(4,\)"):
            use(actions)


@pytest.mark.parametrize("actions", [[-1] * 4, [31] * 4, np.full(4, 2**64 - 1, np.uint64)], ids=repr)
def test_actions_out_of_range(batch, actions):
    with pytest.raises(EuchreError, match="no such action"):
        batch.step(actions)
    with pytest.raises(EuchreError, match="from 0 to 30"):
        batch.view().from_relative(actions)


@pytest.mark.parametrize("actions", [(24,) * 4, np.full(4, 24, np.uint8), np.full(8, 24)[::2], np.full(4, 24, ">i8")])
def test_integers_of_any_kind_serve_as_actions(batch, actions):
    assert batch[:].step(actions).player.tolist() == ((batch.view().player + 1) % 4).tolist()


def test_bad_buffers(batch):
    step = batch.observe()
    locked = step.rewards.copy()
    locked.flags.writeable = False
    for name, array in [
        ("observation", step.observation[:3]),
        ("observation", np.asfortranarray(step.observation)),
        ("action_mask", step.action_mask.astype(np.int8)),
        ("rewards", locked),
        ("player", [0] * 4),
    ]:
        with pytest.raises(EuchreError, match=f"out.{name} must be"):
            batch.step([24] * 4, out=step._replace(**{name: array}))
    with pytest.raises(EuchreError, match="out must be a Step"):
        batch.step([24] * 4, out=tuple(step))


@pytest.mark.parametrize("rows", [4, -5, [0, 4], [True, False], 1.5, "0"], ids=repr)
def test_bad_rows(batch, rows):
    for select in (batch.__getitem__, batch.view().__getitem__, batch.finished, lambda rows: batch.view(rows=rows)):
        with pytest.raises(IndexError, match=r"out of bounds|did not match|valid indices"):
            select(rows)


@pytest.mark.parametrize("rows", [[], slice(0, 0), np.zeros(4, bool)], ids=repr)
def test_an_empty_selection_works(batch, rows):
    view, finished = batch.view(reveal=True)[rows], batch.finished(rows)
    arrays = [*batch[rows].step([]), *batch[rows].reset(), *batch[rows].reset([]), *view.history(), *view.relative()]
    arrays += [view.observation(), view.action_mask, view.hidden_cards(), view.from_relative([]), view.concealed()]
    arrays += [finished.cards, finished.euchred, finished.points, finished.bids, finished.winners]
    assert {len(array) for array in arrays} == {0}


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda batch: BatchEnv(1).step([24]), "call reset"),
        (lambda batch: BatchEnv(1).view(), "call reset"),
        (lambda batch: batch.finished([2]), "table 2 has not finished a hand"),
        (lambda batch: batch.view(seat=4), "seat must be"),
        (lambda batch: batch.view().hidden_cards(), "reveal=True"),
        (lambda batch: batch.view().situation([0, 1]), "row must be"),
        (lambda batch: batch.view().situation(4), "row must be"),
        (lambda batch: batch.view().situation().suit("pass"), "not a card"),
        (lambda batch: batch.view().situation().suit("7h"), "not in the pack"),
        (lambda batch: batch.view().situation().power("Jh", "heart"), "did you mean 'hearts'"),
        (lambda batch: batch.reset(seed=-1), "seed must be"),
        (lambda batch: batch.reset(episodes=[0]), "episode number"),
        (lambda batch: batch.reset(episodes=[0, 1, 2, -3]), "numbered from 0"),
        (lambda batch: batch.reset(DEAL), "one Deal for each of the 4 tables"),
        (lambda batch: batch.reset([DEAL] * 3), "one Deal for each of the 4 tables"),
        (lambda batch: batch.reset([DEAL] * 3 + [TWELVE], seed=5), "table 3: .* 4 seats"),
    ],
)
def test_misuse_of_a_batch(batch, mistake, cause):
    with pytest.raises(EuchreError, match=cause):
        mistake(batch)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda env: euchre_env.env(render_mode="video"), "unknown render_mode"),
        (lambda env: euchre_env.env().step(24), "call reset"),
        (lambda env: euchre_env.env().observe("player_0"), "call reset"),
        (lambda env: env.observe("player_4"), "unknown agent"),
        (lambda env: env.step("pass"), "an action is an integer"),
        (lambda env: env.step(None), "an action is an integer"),
        (lambda env: env.step(24.0), "an action is an integer"),
        (lambda env: env.reset(seed=-1), "seed must be"),
        (lambda env: env.reset(options=DEAL), "options must be a dict"),
        (lambda env: env.reset(options={"deal": FOUR}), "must be a Deal"),
    ],
)
def test_misuse_of_the_pettingzoo_environment(mistake, cause):
    env = euchre_env.env()
    env.reset(seed=0)
    with pytest.raises(EuchreError, match=cause):
        mistake(env)


@pytest.mark.parametrize(
    "hand",
    ["JH AH AD 9C TC", "jh,ah, ad ,9c,10c", "J♥ A♥️ A♦ 9♣ 10♧", " Jh\tAh Ad\n9c Tc ", ["JH", " ah", "Ad", "9c", "10C"]],
)
def test_cards_as_people_type_them(hand):
    assert Deal(0, [hand], "joker") == Deal(0, ["Jh Ah Ad 9c Tc"], "Jk")


def test_a_situation_takes_cards_as_people_type_them():
    assert play("standard", DEAL, "hearts")[0].view().situation().suit("J♦") == "hearts"


@pytest.mark.parametrize(
    ("rules", "changes", "cause"),
    [
        ("standard", {"hands": FOUR[0]}, "one hand for each seat"),
        ("standard", {"hands": FOUR[:3]}, "4 seats, and the deal has 3"),
        ("standard", {"hands": [None] * 4}, "not a list of cards"),
        ("standard", {"hands": ["Ac Kc Jd 9s", *FOUR[1:]]}, "seat 0 has 4 cards"),
        ("standard", {"hands": ["Ac Kc Jd 9s 1s", *FOUR[1:]]}, "'1s' is not a card"),
        ("standard", {"hands": [[0, 1, 2, 3, 4], *FOUR[1:]]}, "0 is not a card"),
        ("standard", {"upcard": "Ac"}, "Ac is dealt 2 times"),
        ("standard", {"upcard": "7h"}, "7h is not in the 24-card pack"),
        ("standard", {"upcard": "Jk"}, "Jk is not in the 24-card pack"),
        ("standard", {"upcard": None}, "needs an upcard"),
        ("standard:bidding=call", {}, "turns no upcard"),
        ("six-hand", {"hands": PINOCHLE, "upcard": "Ac"}, "Ac is dealt 3 times"),
        *(("standard", {"dealer": dealer}, "dealer must be") for dealer in (4, -1, "3", None)),
        ("standard", {"score": "9-6"}, "one number for each side"),
        ("standard", {"score": (9, 6, 9, 6)}, "keeps 2 scores"),
        ("standard", {"score": (9.5, 6)}, "whole number"),
        ("standard", {"score": (10, 6)}, "already over"),
        ("standard", {"score": (-1, 6)}, "cannot be negative"),
    ],
)
def test_an_impossible_deal_is_refused_with_the_reason(rules, changes, cause):
    with pytest.raises(EuchreError, match=cause):
        BatchEnv(1, rules).reset([Deal(**{"dealer": 3, "hands": FOUR, "upcard": "Kh"} | changes)])


@pytest.mark.parametrize(("score", "cause"), [((0, 4), "already over"), ((9, 8), "never sums to over 16")])
def test_an_impossible_countdown_score_is_refused(score, cause):
    with pytest.raises(EuchreError, match=cause):
        play("saarland-20", sweep_deal("saarland-20", score))
