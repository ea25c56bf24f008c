"""The book's names for finished hands, on hands worked out on paper. The dealer is seat 3."""

import numpy as np
import pytest

from euchre_env import PRESETS, Deal
from euchre_env.experiments.reviews.label_meanings import LABELS

from support.paths import ROOT
from support.playing import play, positions
from support.staging import SEATS, stage

AROUND = "pass pass pass pass"
LOW_CLUBS, DIAMONDS, SPADES = "9c Tc Jc Qc Kc", "9d Td Qd Kd Ad", "Ts Js Qs Ks As"


def earned(finished):
    return {name for name, marks in finished.labels.items() if marks[0]}


def labels(upcard, bids, hands, leaders, rules="standard", score=None):
    """Each seat plays its cards in the order written; ``leaders`` has the seat that leads each trick."""
    cards = [hand.lstrip("-").split() for hand in hands]
    order = [(int(leader) + turn) % 4 for leader in leaders for turn in range(4)]
    moves = [cards[seat][place // 4] for place, seat in enumerate(order) if not hands[seat].startswith("-")]
    dealt = {seat: " ".join(hand).replace(upcard, bids.split()[-1]) for seat, hand in zip(SEATS, cards, strict=True)}
    if rules == "columbus":  # the discard follows the lead
        *bids, discard = bids.split()
        bids, moves = " ".join(bids), [moves[0], discard, *moves[1:]]
    return earned(stage(upcard, f"{bids} {' '.join(moves)}", rules, score, **dealt).finished())


def test_a_sweep_with_an_idle_partner():
    hands = ["Jh Jd Ah Kh Qh", LOW_CLUBS, DIAMONDS, SPADES]
    expected = {"march", "hoosier_loner", "pennsylvania_loner", "going_green"}
    assert labels("9s", f"{AROUND} hearts partner", hands, "00000") == expected


def test_drawing_partners_bare_bower():
    hands = ["Jh Ah Kh Qh 9c", "Tc Jc Qc Kc Ac", "Jd 9d Td Qd Kd", SPADES]
    assert labels("Ad", f"{AROUND} hearts partner", hands, "00000") == {"hoosier_loner", "kentucky_loner"}
    hands[2] = "Jd 9h Td Qd Kd"
    assert labels("Ad", f"{AROUND} hearts partner", hands, "00000") == {"hoosier_loner"}


def test_ruffing_partners_winner():
    hands = [LOW_CLUBS, "Ac 9d Td Qd Kd", SPADES, "9h Jh Jd Ah Kh"]
    expected = {"march", "hoosier_loner", "pennsylvania_loner", "kentucky_loner"}
    assert labels("9s", f"{AROUND} pass pass pass hearts partner", hands, "03333") == expected


def test_a_loner_without_bowers_that_is_euchred():
    hands = ["Kh Qh Th Ac 9h", "Jh Jd Ah 9c Tc", f"-{DIAMONDS}", SPADES]
    assert labels("9s", f"{AROUND} hearts alone", hands, "01110") == {
        *("ohio_loner", "missouri_loner", "euchre", "going_green", "chris_trick")
    }


@pytest.mark.parametrize(("score", "more"), [((9, 6), {"at_the_bridge"}), ((6, 5), {"bubinski"})])
def test_a_coup_that_is_euchred(score, more):
    hands = [LOW_CLUBS, DIAMONDS, SPADES, "Jh Jd Ah Kh Qh"]
    expected = {"coup", "euchre", "hoosier_loner", "louisiana_loner"} | more
    assert labels("Jh", "hearts partner 9s", hands, "03333", score=score) == expected


@pytest.mark.parametrize(
    ("rules", "score", "bids"),
    [("standard", (3, 8), "hearts partner 9s"), ("standard:loners=false", (3, 6), "hearts 9s")],
)
def test_it_is_no_coup_if_a_euchre_loses_the_game_or_nobody_can_go_alone(rules, score, bids):
    hands = [LOW_CLUBS, DIAMONDS, SPADES, "Jh Jd Ah Kh Qh"]
    assert labels("Jh", bids, hands, "03333", rules, score) == {"euchre", "hoosier_loner", "louisiana_loner"}


@pytest.mark.parametrize(
    ("rules", "us", "missed"), [("standard", 7, True), ("standard", 8, False), ("standard:money=true", 8, True)]
)
def test_no_loner_was_missed_when_a_march_is_worth_as_much(rules, us, missed):
    hands = ["Jh Jd Ah Kh Qh", LOW_CLUBS, DIAMONDS, SPADES]
    assert ("pennsylvania_loner" in labels("9s", f"{AROUND} hearts partner", hands, "00000", rules, (us, 0))) == missed


def test_the_last_trick_is_not_chriss_when_it_decides_a_march():
    hands = ["Kh Qh Th Ac 9h", "Jh Jd Ah 9c Tc", f"-{DIAMONDS}", SPADES]
    assert "chris_trick" not in labels("9s", f"{AROUND} hearts alone", hands, "01110", "standard:march_tricks=4")


def test_a_coup_that_scores():
    hands = [LOW_CLUBS, DIAMONDS, "Qh Jh Jd Ah Kh", "Ts 9h Js Qs Ks"]
    assert labels("9h", "hearts partner 9s", hands, "02222", score=(0, 7)) == {"coup", "rushville_stroke", "march"}


def test_the_same_order_from_the_second_seat_is_a_gaffe_even_when_it_scores():
    hands = [LOW_CLUBS, DIAMONDS, SPADES, "Jh Jd Ah Kh Qh"]
    assert labels("Jh", "pass hearts partner 9s", hands, "03333") == {"gnawbone_gaffe", "march"}


def test_the_second_seat_goes_green_by_naming_next():
    hands = [LOW_CLUBS, "Qh Jh Jd Ah Kh", "9d Td Qd Kd 9s", SPADES]
    assert "going_green" in labels("Ad", f"{AROUND} pass hearts partner", hands, "01111")
    assert "going_green" not in labels("Ac", f"{AROUND} pass hearts partner", hands, "01111")


@pytest.mark.parametrize(("rules", "more"), [("columbus", {"brownstown_maneuver"}), ("standard", set())])
def test_a_third_seat_loner(rules, more):
    hands = [f"-{LOW_CLUBS}", DIAMONDS, "Qh Jh Jd Ah Kh", "Ts 9h Js Qs Ks"]
    assert labels("9h", "pass pass hearts alone 9s", hands, "12222", rules) == {"march"} | more


def test_a_hand_thrown_in():
    batch = stage("Ah", f"{AROUND} {AROUND}", "columbus", third="9c Tc 9d Td 9s")
    assert earned(batch.finished()) == {"pass_hand", "farmers_hand"}


def test_shooting_the_moon():
    hands = ["Jh Jd Ah Kh Qh Th 9h Ac Kc Qc As Ad", "9c Tc Jc 9d Td Qd Kd 9s Ts Js Qs Ks"]
    for bid, more in (("bid-12", {"shoot_the_moon"}), ("bid-11", set())):
        batch, step = play("two-hand-bid", Deal(1, hands), f"{bid} pass hearts")
        while not step.terminated[0]:
            step = batch.step(step.action_mask.argmax(axis=1))
        assert earned(batch.finished()) == {"march"} | more


def test_a_forfeited_hand_has_no_outcome():
    deal = Deal(3, ["Jh Jd Ah Kh Qh", LOW_CLUBS, DIAMONDS, SPADES], "9s")
    batch, _ = play("standard", deal, f"{AROUND} hearts alone Jh As", illegal="forfeit")
    assert earned(batch.finished()) == set()


@pytest.mark.parametrize("preset", PRESETS)
def test_labels_agree_with_the_record_of_play(preset):
    checked = 0
    for batch, step in positions(preset, tables=48, steps=50):
        hands = batch.finished(step.hand_over)
        marks = hands.labels
        assert all(mark.shape == (len(hands),) and mark.dtype == bool for mark in marks.values())
        for row, tricks in enumerate(hands.plays):
            # The winner of one trick leads the next.
            taken = sum(hands.makers[row, trick[0].seat] for trick in tricks[1:])
            assert marks["chris_trick"][row] == (len(tricks) == 5 and taken in (1, 3))
            assert marks["pass_hand"][row] == (not tricks)
            checked += 1
    assert checked > 20


def test_the_manual_and_the_review_define_every_label():
    manual = (ROOT / "docs" / "ploys.md").read_text(encoding="utf-8")
    names = stage("Ah", f"{AROUND} {AROUND}", "columbus").finished(np.arange(0)).labels
    assert len(names) > 10
    assert [name for name in names if f"| `{name}` |" not in manual] == []
    assert set(LABELS) == {*names, "arkansas_loner"}
