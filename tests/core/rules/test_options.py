"""Each option of `Rules`: what happens without it, what happens with it, and that `explain` mentions it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

from euchre_env import BatchEnv, Deal, Rules
from euchre_env.outcomes import outcome_labels
from euchre_env.rules.explain import explain

from support.playing import finish, play, sweep_deal
from support.worked import DEAL, FOUR, NINE_TRICKS, PINOCHLE, TWELVE, WORKED, follow

UNDER = Deal(3, ["9c Tc 9d Td Ah", "9s Ts 9h Ac As", "Qc Qd Qs Kc Kd", "Jc Jd Js Ks Ad"], "Kh")  # stock: Th Jh Qh
BURIED_ACE = next(hand for hand in WORKED.values() if hand.preset == "call-ace-5")
FOUR_TRICKS_ALONE = WORKED["canadian: four tricks alone score one"].script
ROUND_ONE = "pass pass pass pass"
SWAP = "under 9c Tc 9d"


class Case(NamedTuple):
    base: str
    value: Any
    probe: Callable[[Rules], Any]
    without: Any
    with_it: Any


def turn(deal, moves=""):
    """The seat to move and its legal actions."""

    def probe(rules):
        seen = play(rules, deal, moves)[0].view().situation()
        return f"{seen.seat}: {' '.join(seen.legal)}"

    return probe


def sweep(bids, score=None, episode="hand"):
    """The first two seats' rewards, when seat 0 takes every trick."""
    return lambda rules: finish(play(rules, sweep_deal(rules, score), bids, episode=episode)[0]).rewards[0, :2].tolist()


def score_after_sweep(bids, score=None):
    def probe(rules):
        batch, _ = play(rules, sweep_deal(rules, score), bids, episode="match")
        step = finish(batch)
        return "ended" if step.terminated[0] else "cut short" if step.truncated[0] else batch.view().score[0].tolist()

    return probe


def first_reward(deal, script):
    return lambda rules: follow(rules, deal, script)[1].rewards[0, 0]


def dealt(rules):
    """The different cards held in many deals."""
    batch = BatchEnv(64, rules)
    batch.reset()
    return {card for row in range(64) for card in batch.view().situation(row).hand}


def opening(rules):
    batch = BatchEnv(1, rules)
    batch.reset()
    return batch.view().situation()


def last_bid_seen_by_seat_1(rules):
    return play(rules, UNDER, SWAP)[0].view(seat=1).situation().bids[-1].action


def winner_of_first_trick(trump):
    def probe(rules):
        if trump not in BatchEnv(1, rules).action_names:
            return None
        return play(rules, Deal(3, FOUR, "Kh"), f"{ROUND_ONE} {trump} partner Jd Ad Kd 9d")[1].player[0]

    return probe


LONE_MARCH = ("hearts alone", (9, 0))
CASES = {
    "seats": Case("hunsrueck", 4, lambda rules: len(opening(rules).tricks_won), 6, 4),
    "teams": Case("classic", "cutthroat", sweep("pass pass hearts"), [2, -2], pytest.approx([2 / 3, 2 / 3])),
    "deck": Case("standard", 32, lambda rules: len(dealt(rules)), 24, 32),
    "joker": Case("standard", True, lambda rules: "Jk" in dealt(rules), False, True),
    "hand_size": Case("standard", 4, lambda rules: len(opening(rules).hand), 5, 4),
    "covered": Case("two-hand-call:covered=false", True, lambda rules: len(opening(rules).hand), 12, 8),
    "bidding": Case("standard", "call", lambda rules: len(opening(rules).legal), 2, 5),
    "first_packet": Case("saarland-20", 2, lambda rules: len(opening(rules).hand), 3, 2),
    "min_bid": Case("two-hand-bid", 7, lambda rules: opening(rules).legal[1], "bid-1", "bid-7"),
    "stick_the_dealer": Case(
        "columbus", True, turn(DEAL, "pass " * 7), "3: pass clubs diamonds spades", "3: clubs diamonds spades"
    ),
    "no_trump": Case("standard", True, winner_of_first_trick("no-trump"), None, 1),
    "low_trump": Case("standard", True, winner_of_first_trick("low-trump"), None, 3),
    "dealer_needs_trump": Case("standard", True, turn(Deal(0, FOUR, "Kh"), "pass " * 3), "0: pass hearts", "0: pass"),
    "may_discard_upcard": Case(
        "standard", True, turn(DEAL, "hearts partner"), "3: 9c 9d Tc Js Qh", "3: 9c 9d Tc Js Qh Kh"
    ),
    "discard_before_alone": Case("standard", True, turn(DEAL, "hearts"), "0: alone partner", "3: 9c 9d Tc Js Qh"),
    "going_under": Case("standard", True, turn(UNDER), "0: pass hearts", "0: pass hearts under"),
    "under_queens": Case(
        "standard:going_under=true", True, turn(UNDER, "pass pass"), "2: pass hearts", "2: pass hearts under"
    ),
    "under_repeated": Case(
        "standard:going_under=true", True, turn(UNDER, f"{SWAP} pass"), "1: pass hearts", "1: pass hearts under"
    ),
    "show_cards": Case("standard:going_under=true", True, last_bid_seen_by_seat_1, "??", "9d"),
    "ace_only": Case("call-ace-5", True, first_reward(BURIED_ACE.deal, BURIED_ACE.script), 2.25, -0.25),
    "loners": Case("classic", True, turn(DEAL, "hearts"), "3: 9c 9d Tc Js Qh", "0: alone partner"),
    "loner_lead": Case(
        "standard", "loner_left", turn(DEAL, "hearts alone 9d"), "0: 9s Ts Jd Kc Ac", "1: Jh Qc Ad Ah As"
    ),
    "canadian_loner": Case("standard", True, turn(DEAL, "pass hearts"), "1: alone partner", "1: alone"),
    "brownstown": Case(
        "standard", True, turn(DEAL, "pass pass hearts alone"), "3: 9c 9d Tc Js Qh", "1: Jh Qc Ad Ah As"
    ),
    "defend_alone": Case(
        "standard", "always", turn(DEAL, "hearts partner 9d"), "0: 9s Ts Jd Kc Ac", "1: alone partner"
    ),
    "trump_lead": Case("standard", True, turn(DEAL, "hearts partner 9d"), "0: 9s Ts Jd Kc Ac", "0: Jd"),
    "duplicate_wins": Case(
        "six-hand",
        "second",
        turn(Deal(5, PINOCHLE, "Kh"), "hearts partner Kh Ac Ac 9c Tc Qc 9c"),
        "0: 9d 9s Ts Jh",
        "1: Td Jh Qs",
    ),
    "made_points": Case("standard", 3, first_reward(DEAL, WORKED["standard"].script), -1, -3),
    "march_points": Case("standard", 3, sweep("hearts partner"), [2, -2], [3, -3]),
    "march_tricks": Case(
        "two-hand-call", 9, first_reward(TWELVE, f"0:pass 1:diamonds 1:partner {NINE_TRICKS}"), -1, -2
    ),
    "lone_march_points": Case("standard", 5, sweep("hearts alone"), [4, -4], [5, -5]),
    "euchre_points": Case("standard", 3, sweep("pass hearts partner"), [2, -2], [3, -3]),
    "euchred_loner_points": Case("standard", 4, sweep("pass hearts alone"), [2, -2], [4, -4]),
    "alone_must_march": Case("canadian", True, first_reward(DEAL, FOUR_TRICKS_ALONE), -1, 2),
    "lone_defender_points": Case("british", 6, sweep("pass hearts alone alone"), [4, -4], [6, -6]),
    "target": Case("standard", 4, score_after_sweep("hearts alone"), [4, 0], "ended"),
    "deals": Case("standard", 1, score_after_sweep("hearts alone"), [4, 0], "ended"),
    "countdown": Case("standard", True, score_after_sweep("pass hearts partner"), [2, 0], [8, 11]),
    "games_to_win": Case("standard", 2, score_after_sweep(*LONE_MARCH), "ended", [0, 0]),
    "lapping": Case("standard:games_to_win=2", True, score_after_sweep(*LONE_MARCH), [0, 0], [3, 0]),
    "money": Case("standard", True, sweep(*LONE_MARCH, "match"), [1, -1], [4.25, -4.25]),
    "stake_per_game": Case("standard:money=true", 5, sweep(*LONE_MARCH, "match"), [4.25, -4.25], [8.25, -8.25]),
    "stake_per_point": Case("standard:money=true", 1, sweep(*LONE_MARCH, "match"), [4.25, -4.25], [14, -14]),
    "max_hands": Case("standard", 1, score_after_sweep("hearts alone"), [4, 0], "cut short"),
}


def test_every_option_has_a_case():
    assert CASES.keys() == Rules.model_fields.keys()


@pytest.mark.parametrize("option", CASES)
def test_option(option):
    base, value, probe, without, with_it = CASES[option]
    assert without != with_it
    assert probe(Rules.preset(base)) == without
    assert probe(Rules.preset(base, **{option: value})) == with_it


@pytest.mark.parametrize("option", CASES)
def test_the_option_shows_in_the_explanation(option):
    base, value, *_ = CASES[option]
    assert explain(base) != explain(Rules.preset(base, **{option: value}))


@pytest.mark.parametrize(
    ("rules", "script", "points", "labels"),
    [
        ("canadian", FOUR_TRICKS_ALONE, [0, 1], set()),
        ("canadian:alone_must_march=true", FOUR_TRICKS_ALONE, [2, 0], {"euchre", "ohio_loner"}),
        ("canadian:alone_must_march=true,euchred_loner_points=4", FOUR_TRICKS_ALONE, [4, 0], {"euchre", "ohio_loner"}),
        ("openspiel:alone_must_march=true", WORKED["openspiel: a lone march"].script, [0, 4], {"march"}),
        ("standard:alone_must_march=true", WORKED["standard"].script, [0, 1], set()),
    ],
    ids=["off", "four tricks alone", "with its own penalty", "a lone march", "four tricks with a partner"],
)
def test_a_loner_who_must_march_is_euchred_by_one_lost_trick(rules, script, points, labels):
    hand = follow(rules, DEAL, script)[0].finished()
    assert hand.points.tolist() == [points]
    assert hand.euchred.tolist() == ["euchre" in labels]
    assert {name for name in ("march", "euchre", "ohio_loner") if outcome_labels(hand)[name][0]} == labels


def test_going_under_twice_hands_on_the_first_swap():
    batch, _ = follow(
        "standard:going_under=true,under_repeated=true,under_queens=true",
        UNDER,
        """0:under 0:9c[9c Tc 9d Td] 0:Tc 0:9d[9d Td] 0:pass[pass hearts]
        1:under 1:9s 1:Ts 1:9h[9h] 1:pass[pass hearts] 2:under 2:Qc[Qc Qd Qs] 2:Qd 2:Qs""",
    )
    hands = [" ".join(batch.view(seat=seat).situation().hand) for seat in range(3)]
    assert hands == ["Td Th Jh Qh Ah", "9c 9d Tc Ac As", "9h 9s Ts Kc Kd"]
