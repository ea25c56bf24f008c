"""Reading, replaying and writing EGN."""

import json

import numpy as np
import pytest

from euchre_env import BatchEnv, EuchreError, IllegalActionError, Rules, records
from euchre_env.records.files import MAX_BYTES, from_dict

from support.notation import HANDS, LONE_TRICKS, TRICKS, deal, game, saved
from support.playing import random_actions


def replayed(value, rules=None):
    return records.replay(from_dict(value), rules)


def moves(value):
    return [(move.seat, move.action) for move in replayed(value).deals[0].decisions]


def test_the_engine_says_who_played_each_card_and_scores_the_game():
    thrown_in = deal("Pass " * 8, "")
    found = replayed(game(deal(), thrown_in, deal(tricks=LONE_TRICKS, isAlone=True), score=(4, 7), std=False))
    assert [each.score for each in found.deals] == [(4, 7), (4, 8), (4, 8)]
    assert found.final_score == (4, 9)
    assert [set(hand) for hand in found.deals[0].hands[:3]] == [set(hand.split()) for hand in HANDS[:3]]
    assert found.deals[0].result.tricks.tolist() == [[1, 3, 0, 1]]
    assert "pass_hand" in found.deals[1].labels
    assert found.deals[2].hands[3] == ()


def test_a_record_may_stop_anywhere():
    cards = TRICKS.replace(",", "").split()
    for stop in range(len(cards)):
        tricks = ",".join(" ".join(cards[at : min(at + 4, stop)]) for at in range(0, stop, 4))
        found = replayed(game(deal(), deal(tricks=tricks)))
        assert (found.final_score, found.deals[1].result) == ((0, 1), None)
        assert sum(bool(move.trick) for move in found.deals[1].decisions) == stop
    assert moves(game(deal("Pass", ""))) == [(0, "pass")]
    assert moves(game(deal() | {"phases": []})) == []


def test_a_player_has_a_view_only_where_the_record_shows_his_cards():
    decisions = replayed(game(deal())).deals[0].decisions
    assert [(move.seat, move.phase, move.action) for move in decisions if not move.view] == [(3, "discard", None)]
    dealers = next(move for move in decisions if move.seat == 3 and move.trick).view.situation()
    assert set(dealers.hand) == {"9h", "Th", "Kh", "Js", "Qs"}
    assert dealers.bids[-1] == (3, "??")
    assert not any(move.view for move in replayed(game(deal(tricks="As Ts 9s Js"))).deals[0].decisions)


def test_the_discard_is_deduced_from_the_dealers_listed_hand():
    assert (3, "Kd") in moves(game(deal(hands=["", "", "", HANDS[3]])))


def test_a_dealer_may_have_discarded_the_upcard():
    tricks = "As Ts 9s Js, 9c Qc Ac 9h, Th 9d Jh Td, Ad Qd Kd Tc, Ah Kc Qs Ks"
    assert replayed(game(deal(tricks=tricks))).rules == Rules(may_discard_upcard=True)
    with pytest.raises(IllegalActionError, match="the discard, seat 3: Kh"):
        replayed(game(deal(tricks=tricks)), "standard")


@pytest.mark.parametrize(
    ("upcard", "tricks"),
    [
        ("KH", "AS TS NS JS, Nc Qc Ac Nh, Th Nd R Td, Ad Qd Qs Tc, Ah Kc Kh Ks"),
        ("Kh", "As Ts 9s Js, 9c Qc Ac 9t, Tt 9n Jt Tn, An Qn Qs Tc, At Kc Kt Ks"),
        ("k♥", "as 10s 9s js, 9c Qc Ac 9h, 10h 9d J♥ Td, Ad Qd Qs Tc, Ah Kc Kh Ks"),
    ],
)
def test_every_spelling_names_the_same_cards(upcard, tricks):
    assert moves(game(deal(upcard=upcard, tricks=tricks))) == moves(game(deal()))


def test_a_deal_may_name_no_suit_at_all():
    roles = str.maketrans("hdcs", "tngh")
    found = replayed(game(deal(upcard="Kt", tricks=TRICKS.translate(roles).replace("Jt", "R"))))
    assert found.deals[0].result.tricks.tolist() == [[1, 3, 0, 1]]
    assert moves(game(deal(tricks="L")))[-1] == (0, "Jd")


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (deal(tricks="As Ts Kc Js, 9c Qc Ac 9h, Th 9d Jh Td, Ad Qd Qs Tc, Ah 9s Kh Ks"), "trick 1, seat 2: Kc .* 9s"),
        (deal(tricks="As Ts Kc", hands=HANDS), "trick 1, seat 2: Kc is a revoke"),
        (deal(tricks="9h Qc Ac Th, Kh As Jd 9c"), "trick 1, seat 1: Qc .* Jd"),  # the left bower is a trump
        (deal(tricks="As Ts 9s Js, As"), "trick 2, seat 0: As was already played"),
        (deal(tricks="Kh"), "trick 1, seat 0: Kh is the upcard"),
        (deal("Pass Pass Pass Pass s", "As Ts 9s Kh"), "trick 1, seat 3: Kh is the upcard"),
        (deal(tricks="Ad", hands=HANDS), "trick 1, seat 0: Ad was dealt to seat 1"),
        (deal(tricks="Jc", hands=HANDS), "trick 1, seat 0: Jc is not among"),
        (deal(discard="Js"), "trick 1, seat 3: Js was discarded"),
        (deal("Pass Pass Pass Pass h", ""), "call 5, seat 0: hearts is illegal"),
        (deal("Pass " * 8, ""), "call 8, seat 3: pass is illegal"),
        (deal("Order Pass", ""), "call 2: pass comes after"),
        (deal("Pass"), "nobody has made trump"),
    ],
)
def test_an_illegal_move_is_reported_with_its_place(faulty, message):
    with pytest.raises(IllegalActionError, match=rf"deal 2 \(dealNumber 1\), .*{message}"):
        replayed(game(deal(), faulty))


def test_the_first_fault_is_the_one_reported():
    with pytest.raises(IllegalActionError, match="trick 1, seat 2: Kc"):
        replayed(game(deal(tricks="As Ts Kc Js, Kh Jh 9s 9h")))


@pytest.mark.parametrize(
    ("value", "named"),
    [
        *(
            (game(**{rule: True}), rule)
            for rule in ("farmers", "partners_best", "go_under", "fast_break", "four_trick_tokens", "misdeals")
        ),
        (game(num_players=3), "num_players=3"),
        (game(min_rank=6), "min_rank=6"),
        (game(winning_score=0), "num_deals"),
        (game() | {"deals": ["AbC-12"]}, "bit-packed"),
        (game() | {"version": "2.0"}, "2.0"),
        (game() | {"fileType": "Hearts Game Notation"}, "Hearts Game Notation"),
        (game() | {"deals": [deal()] * 101}, "100"),
        (game(deal(tricks="As Xx")), "unknown card Xx"),
        (game(deal(upcard="Jx")), "unknown card Jx"),
        (game(deal("Pass x", "")), "unknown call"),
        (game(deal(tricks="As Tg")), "Tg is ambiguous"),
        (game(deal(tricks="7s")), "7s is not in the 24-card pack"),
        (game(deal(tricks="As Zz")), r"deals\[0\].phases\[1\].tricks\[0\]\[1\]: 'Zz'"),
        (game(deal(cardExchanges=[{"receiver": 0, "cards": []}])), "cardExchanges"),
        (game(deal(isAlone=True)), "4 cards, and 3 are playing"),
        (game(deal(hands=["As", "As"])), "As is listed twice"),
        (game(deal(), deal(), score=(0, 9)), "already over, at 0-10"),
        (game(deal(), deal(), num_deals=1), "num_deals is 1"),
        (game(score=(3,)), "initialScore"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(value, named):
    with pytest.raises(EuchreError, match=named):
        replayed(value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" " * (MAX_BYTES + 1), "at most 8 MiB"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"deals": ', "not valid JSON"),
        (b"", "is empty"),
        (b"[]", "JSON object"),
        (b"\x01\x0a\x14", "egnb"),
        ("{}".encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_record_is_refused(tmp_path, content, cause):
    (path := tmp_path / "bad.egn").write_bytes(content)
    with pytest.raises(EuchreError, match=f"bad.egn.*{cause}"):
        records.read(path)


def test_what_we_do_not_interpret_is_written_back(tmp_path):
    zoe = {"name": "Zoë Müller", "playerIds": [{"id": "7", "source": "club"}]}
    line = {"branchIndex": 1, "phases": deal("Pass Pass", "Xx L")["phases"]}
    annotated = deal(discard="Xx", callAnnotations={"1": ["[!] «bien»"]}) | {"alternativeLines": [line]}
    value = game(annotated, players=(zoe, "José", "李", "D"), std=True, farmers=False)
    value["metadata"] |= {"gameId": "g1", "date": "2026-05-30T03:51", "title": "[\n 1,\n 2\n]"}
    record = records.read(saved(tmp_path, value, "utf-8-sig"))
    assert record.names == ("Zoë Müller", "José", "李", "D")
    assert records.replay(record).final_score == (0, 1)

    records.write(record, copy := tmp_path / "copy.egn")
    assert json.loads(copy.read_bytes()) == value
    assert records.read(copy) == record
    with pytest.raises(EuchreError, match="already exists"):
        records.write(from_dict(game()), copy)


def test_an_old_record_is_brought_up_to_date():
    old = game(deal(calls_annotations={"0": "timid"})) | {"version": "1.0.0", "videoUrl": "clip"}
    old["metadata"] |= {"matchId": "m1", "date": "1/2/2026", "initialScore": [0.0, 0.0]}
    old["deals"][0]["initialState"] |= {"kitty": ["", "", ""], "player_cards": [[], [], [], []]}
    old["deals"][0]["phases"][1]["initialLead"] = 0
    new = game(deal(callAnnotations={"0": ["timid"]}, hands=[""] * 4))
    new["metadata"] |= {"gameId": "m1", "date": "1/2/2026"}
    assert from_dict(old).to_dict() == new | {"videoUrl": "clip"}
    assert from_dict(old).foreign_fields == ["videoUrl"]


def test_a_retired_field_that_says_something_is_kept():
    value = game(deal())
    value["deals"][0]["initialState"]["kitty"] = ["Jc", "Jd", "Qh"]
    assert from_dict(value).to_dict() == value


def test_a_later_version_keeps_its_number_and_its_rules():
    value = game(deal(), misdeals={"after": 2}) | {"version": "1.10"}
    assert from_dict(value).to_dict() == value


@pytest.mark.parametrize("calls", ["p o", "Pass o", "P O", "p p p p p s"])
def test_calls_may_be_written_short(calls):
    spelled_out = calls.lower().replace("pass", "p").replace("p", "Pass").replace("o", "Order")
    assert moves(game(deal(calls, ""))) == moves(game(deal(spelled_out, "")))
    assert moves(game(deal(calls, "")))[0] == (0, "pass")


def test_short_calls_settle_the_suit_of_the_bowers():
    assert moves(game(deal("p o", "L")))[-1] == (0, "Jd")


def test_phases_need_no_number():
    value = game(deal())
    for phase in value["deals"][0]["phases"]:
        del phase["phaseNumber"]
    assert replayed(value).final_score == (0, 1)
    assert from_dict(value).to_dict() == value


def test_no_file_is_written_that_could_not_be_read(tmp_path, monkeypatch):
    record, path = from_dict(game(deal())), tmp_path / "game.egn"
    with pytest.raises(EuchreError, match="cannot be written as JSON"):
        records.write(from_dict(game() | {"rating": 1e999}), path)
    room = len(json.dumps(record.to_dict()))  # too little for indented text
    monkeypatch.setattr("euchre_env.records.files.MAX_BYTES", room)
    records.write(record, path)
    with pytest.raises(EuchreError, match="at most"):
        records.write(from_dict(game(deal(), deal())), path, overwrite=True)
    assert records.read(path) == record


def test_a_field_given_twice_is_refused_rather_than_halved(tmp_path):
    (path := tmp_path / "game.egn").write_text(json.dumps(game(deal()))[:-1] + ', "deals": []}')
    with pytest.raises(EuchreError, match="'deals' two different values"):
        records.read(path)


RECORDABLE = [
    *("standard", "columbus", "classic", "michigan", "canadian", "british", "openspiel"),
    "standard:loner_lead=loner_left,no_trump=true,deck=28,lone_march_points=5,euchred_loner_points=3",
    "standard:may_discard_upcard=true,money=true",
]


def random_hands(rules, count):
    batch, rng = BatchEnv(count, rules, seed=3, autoreset=False), np.random.default_rng(0)
    step = batch.reset()
    while not step.terminated.all():
        mask = step.action_mask.copy()
        passes = mask[:, batch.action_names.index("pass")] & (rng.random(count) < 0.6)
        step = batch.step(np.where(passes, batch.action_names.index("pass"), random_actions(mask, rng)))
    return batch.finished()


@pytest.mark.parametrize("rules", RECORDABLE)
def test_hands_come_back_move_for_move_and_score_the_same_with_their_hidden_cards_left_out(rules):
    hands = random_hands(rules, 60)
    record = records.record_of(hands, [*"ABCD"], separate=True)
    found = records.replay(record)
    assert found.rules == Rules.of(rules).replace(deals=60)
    assert [each.result.bids[0] for each in found.deals] == hands.bids
    assert [each.result.plays[0] for each in found.deals] == hands.plays

    for recorded in record.deals:
        recorded.initial_state.player_cards = recorded.bidding.discard = None
    assert [list(each.points) for each in records.replay(record).deals] == hands.points.tolist()

    for number, recorded in enumerate(record.deals):
        if recorded.play:
            del recorded.play.tricks[number % 5 :]
    for each, cards in zip(records.replay(record).deals, hands.cards, strict=True):
        dealt = [{BatchEnv(1, rules).action_names[card] for card in hand} for hand in cards]
        assert all(set(known) <= hand for known, hand in zip(each.hands, dealt, strict=True))


def test_no_label_rests_on_a_card_that_the_record_does_not_show():
    # The eight cards unaccounted for are all nines and tens, so any stand-in hand would be a farmer's.
    tricks = "Ac Kc Qc, As Ks Qs, Ad Kd Qd, Jc Jh Js, Ah Qh Jd"
    found = replayed(game(deal(tricks=tricks, isAlone=True))).deals[0]
    assert found.result.labels["farmers_hand"][0]
    assert "farmers_hand" not in found.labels


def test_a_scoring_rule_that_egn_lacks_is_neither_written_nor_dropped_on_reading():
    rules = Rules(alone_must_march=True)
    with pytest.raises(EuchreError, match="because of alone_must_march=true"):
        records.require_recordable(rules)
    noted = game(deal("Pass Pass Pass Order"))
    noted["metadata"]["description"] = f"euchre-env rules: {rules}"
    with pytest.raises(EuchreError, match="because of alone_must_march=true"):
        replayed(noted)
