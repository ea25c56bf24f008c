"""Whatever a record leaves out, a player's view and every world drawn for it hold the cards that he really had."""

import contextlib

import numpy as np
import pytest

from euchre_env import BatchEnv, EuchreError, Rules, records
from euchre_env.agents.search.worlds import sample_worlds
from euchre_env.engine.table import HIDDEN
from euchre_env.records.files import from_dict
from euchre_env.state.view import view_of

from support.commands import euchre_json
from support.notation import HANDS, deal, game, saved
from support.playing import OPTION_VALUES, random_rules, scattered, varied_actions

DEALS, WORLDS = 16, 24
every_seed = pytest.mark.parametrize("seed", range(50))


def random_recordable_rules(rng):
    rules = Rules()
    for name in rng.permutation(list(OPTION_VALUES)):
        values = OPTION_VALUES[name]
        with contextlib.suppress(EuchreError):
            rules = records.require_recordable(rules.replace(**{str(name): values[rng.integers(len(values))]}))
    return rules


def played(rules, seed, rng):
    """Random hands, and the tables as they stood before each move."""
    batch = BatchEnv(DEALS, rules, seed=seed, autoreset=False, observations=False)
    step, history = batch.reset(), []
    while not step.terminated.all():
        history.append(batch.tables.copy())
        step = batch.step(varied_actions(batch, step.action_mask, rng))
    return batch.finished(), history


def omit_at_random(recorded, rng):
    """Leave out or mask some of the listed cards, the discard, and the end of the play."""
    state = recorded.initial_state
    shown = rng.choice([0, 0.7, 1], size=(4, 1)) > rng.random((4, 5))
    blank = ["Xx"] * rng.integers(2)
    state.player_cards = [
        [written for card, kept in zip(hand, row, strict=True) for written in ([card] if kept else blank)]
        for hand, row in zip(state.player_cards, shown, strict=True)
    ]
    if recorded.bidding.discard:
        recorded.bidding.discard = [recorded.bidding.discard, "Xx", None, None][rng.integers(4)]
    if recorded.play and rng.random() < 0.3:
        *whole, last = recorded.play.tricks[: rng.integers(1, 6)]
        recorded.play.tricks = [*whole, last[: rng.integers(len(last) + 1)]]


@every_seed
def test_worlds_for_a_record_with_omissions_give_each_player_his_own_cards(seed):
    rng = np.random.default_rng(seed)
    hands, history = played(random_recordable_rules(rng), seed, rng)
    record = records.record_of(hands, [*"ABCD"], separate=True)
    for recorded in record.deals:
        omit_at_random(recorded, rng)

    views = 0
    for row, replayed in enumerate(records.replay(record).deals):
        for decision, tables in zip(replayed.decisions, history, strict=False):
            truth, seat = tables[row], decision.seat
            assert seat == truth["player"]
            if decision.view is None:
                continue
            views += 1
            view, worlds = decision.view.tables[0], sample_worlds(decision.view, WORLDS, seed)[0]
            assert view["hand"][seat] == truth["hand"][seat]
            assert view["discard"] in (truth["discard"], HIDDEN)
            assert (worlds["hand"][:, seat] == truth["hand"][seat]).all()
            assert (worlds["legal"] == truth["legal"]).all()
    assert views > 4 * DEALS


@every_seed
def test_worlds_of_any_game_give_any_seat_its_own_cards_even_if_it_forgets_its_discard(seed):
    rng = np.random.default_rng(seed)
    rules = random_rules(rng)
    tables = scattered(rules, 48, seed).tables
    rows, seats = np.arange(len(tables)), rng.integers(rules.seats, size=len(tables))
    seats[::2] = tables["dealer"][::2]
    view = view_of(rules, tables, seats)
    forgetful = np.flatnonzero((view.tables["discard"] >= 0) & (rng.random(len(view)) < 0.7))
    view.tables["discard"][forgetful] = view.tables["action"][forgetful, tables["discard_move"][forgetful]] = HIDDEN
    worlds = sample_worlds(view, WORLDS, seed)
    assert (worlds["hand"][rows, :, seats] == tables["hand"][rows, seats][:, None]).all()


def test_a_dealer_who_may_discard_the_upcard_is_valued_on_the_cards_that_he_kept(tmp_path):
    path = saved(tmp_path, game(deal()))
    review = euchre_json("review", path, "--rules=standard:may_discard_upcard=true", "--agent=heuristic", "--worlds=16")
    (lead,) = (move for move in review["deals"][0]["moves"] if move["action"] == "Th")
    assert {option["action"] for option in lead["options"]} == {"Th", "Kh", "Qs"}


def test_one_discarded_upcard_does_not_spoil_the_worlds_of_the_records_other_deals():
    upcard_discarded = deal(tricks="As Ts 9s Js, 9c Qc Ac 9h, Th 9d Jh Td, Ad Qd Kd Tc, Ah Kc Qs Ks", hands=HANDS)
    replayed = records.replay(from_dict(game(upcard_discarded, deal())))
    view = next(move.view for move in replayed.deals[1].decisions if move.seat == 3 and move.trick)
    assert set(view.situation().hand) == {"9h", "Th", "Kh", "Js", "Qs"}
    assert (sample_worlds(view, 200, 0)["hand"][0, :, 3] == view.tables["hand"][0, 3]).all()
