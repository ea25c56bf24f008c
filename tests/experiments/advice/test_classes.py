"""`advise` for a class of hands, against its members' own answers."""

import numpy as np
import pytest

from euchre_env import PRESETS, EuchreError, Rules, experiments
from euchre_env.cards import card_names
from euchre_env.state.seats import seat_names

from support.commands import euchre, euchre_json, mistake
from support.playing import positions

QUICK = {"agent": "heuristic", "threads": 1}


def points(advice):
    return {option.name: option.points for option in advice.options}


def assert_is_the_mean(advice, members, renamed=lambda name, member: name):
    for name, value in points(advice).items():
        own = [points(member)[renamed(name, member)] for member in members]
        margin = np.hypot(value.margin, np.mean([each.margin for each in own]))  # the members share their seed
        assert abs(value.mean - np.mean([each.mean for each in own])) < 1.5 * margin, name


@pytest.fixture(scope="module")
def one_card_open():
    fixed = ["9h", "Th", "As", "9c"]
    others = [card for card in card_names(24) if card not in (*fixed, "Kh")]
    members = [experiments.advise([*fixed, card], "Kh", "third", **QUICK) for card in others]
    return experiments.advise([*fixed, "??"], "Kh", "third", **QUICK), members


def test_a_class_is_worth_the_mean_of_its_members(one_card_open):
    advice, members = one_card_open
    assert advice.hands == len(members) == 19
    assert_is_the_mean(advice, members)
    assert max(option.points.margin for option in advice.options) <= 0.05


def test_the_share_of_hands_for_which_an_option_is_best(one_card_open):
    advice, members = one_card_open
    assert sum(option.best_share.mean for option in advice.options) == pytest.approx(1)
    for option in advice.options:
        share = np.mean([member.options[0].name == option.name for member in members])
        assert option.best_share.low <= share <= option.best_share.high
        assert option.best_share.high - option.best_share.low < 0.35


def against_a_loner(hands):
    """The advice for the class of just these hands, and for each of them."""
    question = {"up": "Kh", "seat": "first", "history": "pass hearts alone", "rules": "standard:defend_alone=vs_loner"}
    sets = [set(hand.split()) for hand in hands]
    advice = experiments.advise(lambda cards, up: set(cards) in sets, **question, **QUICK)
    return advice, [experiments.advise(hand, **question, **QUICK) for hand in hands]


def test_a_hand_that_makes_the_history_unlikely_counts_as_much_as_another():
    """With three trumps in this hand, the loner that was heard is far rarer than with none."""
    advice, members = against_a_loner(["Ah Qh 9h 9c Tc", "9s Ts Qs 9c Tc"])
    assert points(members[0])["partner"].mean - points(members[1])["partner"].mean > 1
    assert_is_the_mean(advice, members)


def test_a_hand_with_which_the_history_hardly_happens_is_reported():
    advice, _ = against_a_loner(["Jh Jd Ah 9c Tc", "9s Ts Qs 9c Tc"])
    assert advice.hands == 2
    assert "missing" in advice.warnings


def test_the_answer_turns_on_the_feature_that_matters():
    advice = experiments.advise("9h Th J? 9s 9c", "Kh", "second", **QUICK)
    kinds = {kind.value: kind for kind in advice.turns_on["bowers"]}
    assert kinds["no bower"].share == pytest.approx(0.5, abs=0.02)
    assert (kinds["no bower"].best[0], kinds["right"].best[0]) == ("pass", "hearts")
    assert "side aces" not in advice.turns_on
    assert experiments.advise("Jh Jd Ah ?h ?h", "9h", precision=0.2, **QUICK).turns_on == {}


def test_with_any_suit_up_the_options_are_named_from_the_upcard():
    hand, suits = "Jh Ah Kc Qc 9s", {"c": ("spades", "hearts"), "d": ("hearts", "clubs")}
    suits |= {"h": ("diamonds", "clubs"), "s": ("clubs", "hearts")}  # next, and the stronger green suit
    advice = experiments.advise(hand, "T?", round=2, **QUICK)
    members = [experiments.advise(hand, "T" + suit, round=2, **QUICK) for suit in suits]
    assert set(points(advice)) == {"pass", "next alone", "next partner", "green alone", "green partner"}

    def renamed(name, member):
        next_suit, green = suits[member.situation.upcard[1]]
        return name.replace("next", next_suit).replace("green", green)

    assert_is_the_mean(advice, members, renamed)


@pytest.mark.parametrize("rules", ["standard", "openspiel"])  # the discard comes after the lone call, and before it
def test_the_agent_makes_a_dealers_discard(rules):
    values = points(experiments.advise("Jh Jd Ah Kh ?c", "Qh", "dealer", precision=0.5, rules=rules, **QUICK))
    assert set(values) == {"pass", "hearts alone", "hearts partner"}
    assert (values["hearts alone"].mean, values["hearts partner"].mean) == pytest.approx((4, 2))


def test_a_bid_that_only_some_hands_may_make():
    advice = experiments.advise("9c Tc Qc Kc A?", "9h", "dealer", precision=0.1, rules="michigan", **QUICK)
    assert {option.actions[0] for option in advice.options} == {"pass", "hearts"}
    assert "do not allow hearts with 7" in advice.warnings["hearts"]


def test_a_history_that_names_a_suit_keeps_the_upcards_that_allow_it():
    advice = experiments.advise("Jh Jd Ah Kh 9c", "??", "first", history="hearts", precision=0.5, **QUICK)
    assert (advice.hands, set(points(advice))) == (3, {"alone", "partner"})


@pytest.mark.parametrize("rules", [name for name in PRESETS if not Rules.preset(name).covered])
def test_every_game_takes_a_class(rules):
    batch, _ = next(positions(rules, tables=1, seed=3))
    seen, size = batch.view().situation(), batch.rules.hand_size
    seat = seat_names(batch.rules)[seen.position - 1]
    advice = experiments.advise(["A?", *["??"] * (size - 1)], seen.upcard, seat, rules=rules, precision=0.5, **QUICK)
    assert {option.actions[0] for option in advice.options} >= set(seen.legal) - {"under"}


def test_cards_not_yet_picked_up_are_not_fixed():
    question = {"rules": "saarland-20", "precision": 0.2} | QUICK
    advice = experiments.advise("Jh Jd A? ?? ??", **question)
    assert advice.hands == 4
    assert_is_the_mean(advice, [experiments.advise(f"Jh Jd A{suit} Tc Ts", **question) for suit in "cdhs"])


def test_the_command_repeats_with_any_threads():
    words = ("advise", "--hand", "9h Th Qh A? ??", "--up", "Kh", "--seat", "third", "--agent", "heuristic")
    printed = euchre_json(*words, "--threads", 1)
    assert printed == euchre_json(*words, "--threads", 2)
    assert printed["hands"] == 6 + 4 * 16
    text = " ".join(euchre(*words).split())
    assert "holding any hand that matches 9h Th Qh A? ??" in text
    assert "share of the 70 hands" in text


@pytest.mark.parametrize(
    ("hand", "more", "cause"),
    [
        ("A? A? A? A? A?", [], "no hand matches 'A? A? A? A? A?': no card is left for A?"),
        ("Jh Jh ?? ?? ??", [], "no card is left for Jh"),
        ("K? K? K? K? ??", [], "the upcard would be in the hand"),
        ("7? ?? ?? ?? ??", [], "no card of the 24-card pack of standard matches 7?"),
        ("X? ?? ?? ?? ??", [], "'X?' is not a wildcard"),
        ("??? ?? ?? ?? ??", [], "'???' is not a wildcard"),
        ("?? ??", [], "this one has 2"),
        ("Jh ?? ?? ?? ??", ["--history", "pass hearts"], "a class of hands is for a bid"),
        ("Jh ?? ?? ?? ??", ["--history", "spades"], "must choose from pass, hearts"),
        ("Jh ?? ?? ?? ??", ["--seat", "delaer"], "did you mean 'dealer'"),
        ("Jh ?? ?? ?? ??", ["--rules", "saarland-20"], "turns no upcard"),
    ],
)
def test_mistakes(hand, more, cause):
    assert cause in mistake("advise", "--hand", hand, "--up", "Kh", "--agent", "heuristic", *more)


def test_a_predicate_that_accepts_nothing():
    with pytest.raises(EuchreError, match="the predicate is false for every one"):
        experiments.advise(lambda cards, up: up in cards, "Kh", **QUICK)
