"""Point-count systems, against the same count done card by card from a `Situation`."""

import itertools
from collections import Counter

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, EuchreError, Rules, agents, experiments
from euchre_env.agents.rulebased.pointcount import System
from euchre_env.agents.toml_files import shipped
from euchre_env.cards import SUITS

from support.commands import euchre, euchre_json, mistake
from support.playing import positions, random_rules
from support.staging import decision, stage

RANKS = {"7": "seven", "8": "eight", "9": "nine", "T": "ten", "J": "jack", "Q": "queen", "K": "king", "A": "ace"}
SEATS = ("first", "second", "third", "dealer")
WITH_UPCARD = [name for name in PRESETS if Rules.of(name).bidding == "upcard"]
BALANCED = shipped("bidding")["balanced"].read_text(encoding="utf-8")


def random_system(hand_size=5):
    """Quarters add up exactly, and tie often."""
    rng, fields = np.random.default_rng(0), System.read("balanced").model_dump()
    for group, (low, high) in {"trump": (4, 16), "side": (0, 6), "bonus": (-4, 5)}.items():
        fields[group] = {key: rng.integers(low, high) / 4 for key in fields[group]}
    for group, low in (("call", 7 * hand_size + 1), ("alone", 7 * hand_size + 9)):
        fields[group] = {call: {seat: rng.integers(low, low + 12) / 4 for seat in SEATS} for call in fields[group]}
    fields["score"] = [
        {"us": [1, 2, 3], "call": 1, "alone": -1},
        {"us": [3, 4], "them": [0, 1, 2, 3], "seats": ["first", "dealer"], "calls": ["order"], "call": -2},
    ]
    return System(**fields)


def surplus(system, seen, trump, to):
    rules, hands = seen.rules, [seen.hand]
    ordered, deals = sum(move.action == "pass" for move in seen.bids) < rules.seats, seen.seat == seen.dealer
    if ordered and deals:
        others = seen.hand if seen.phase == "order" else (Counter(seen.hand) - Counter([seen.upcard])).elements()
        hands = [(*kept, seen.upcard) for kept in itertools.combinations(others, rules.hand_size - 1)]
    same_colour = (trump in ("hearts", "diamonds")) == (seen.upcard[1] in "hd")
    call = "order" if ordered else "next" if same_colour else "green"
    seat = "dealer" if deals else "first" if seen.position == 1 else "third" if seen.position % 2 else "second"
    theirs = [points for side, points in enumerate(seen.score) if side != seen.seat % rules.sides]
    leading = min(theirs) if rules.countdown else max(theirs)
    needed = getattr(getattr(getattr(system, to), call), seat)
    for rule in system.score:
        at_score = seen.our_score in rule.us and leading in (rule.them or range(99))
        needed += getattr(rule, to) * (at_score and seat in rule.seats and call in rule.calls)
    return max(count(system, seen, hand, trump, ordered) for hand in hands) - needed


def count(system, seen, hand, trump, ordered):
    suits, total, bonus = [seen.suit(card, trump) for card in hand], 0, system.bonus
    for card, suit in zip(hand, suits, strict=True):
        bower = "joker" if card == "Jk" else "right" if card[1] == trump[0] else "left"
        rank = bower if suit == trump and card[0] == "J" else RANKS[card[0]]
        total += getattr(system.trump if suit == trump else system.side, rank)
    if trump in suits:
        total += sum({0: bonus.void, 1: bonus.singleton}.get(suits.count(suit), 0) for suit in set(SUITS) - {trump})
    total += bonus.long_trump * max(suits.count(trump) - 2, 0)
    if ordered and seen.seat != seen.dealer:
        if seen.rules.teams == "fixed" and seen.position % 2 == 0:
            total += bonus.upcard_to_partner
        else:
            total += bonus.upcard_to_opponent + bonus.bower_to_opponent * (seen.upcard[0] == "J")
    return total


@pytest.mark.parametrize(
    "rules",
    [
        *("standard", "openspiel", "michigan", "british:deck=32", "two-hand", "mini", "hunsrueck", "six-hand"),
        *("cutthroat-3:joker=true,hand_size=7", "cutthroat-5:countdown=true,target=4", "call-ace-4", "call-ace-6"),
        "standard:deck=48,hand_size=8",
    ],
)
def test_it_bids_as_the_count_says(rules):
    batch, met = BatchEnv(40, rules, episode="match"), set()
    system = random_system(batch.rules.hand_size)
    agent = system.agent(rules)
    batch.reset()
    for _ in range(100):
        view = batch.view()
        actions = agent.act(view)
        for row in np.flatnonzero(view.phase < 3):
            seen, action = view.situation(int(row)), view.action_names[actions[row]]
            if seen.upcard == "Jk" and seen.phase == "name":
                continue
            if seen.phase == "alone":
                expected = "alone" if surplus(system, seen, seen.trump, "alone") >= 0 else "partner"
            else:
                over = {suit: surplus(system, seen, suit, "call") for suit in SUITS if suit in seen.legal}
                passes = "pass" in seen.legal and max(over.values(), default=-1) < 0
                expected = "pass" if passes else max(over, key=over.get)
            assert action == expected
            met.add((seen.phase, action in SUITS or action))
        batch.step(actions)
    assert len(met) == (6 if batch.rules.loners else 4)


def test_it_acts_legally_in_any_game_with_an_upcard():
    rng = np.random.default_rng(0)
    games = [rules for rules in (random_rules(rng) for _ in range(60)) if rules.bidding == "upcard"]
    assert len(games) > 20
    for rules in [*WITH_UPCARD, *games]:
        agent = agents.load("balanced", rules)
        for batch, step in positions(rules, tables=24, steps=12):
            assert step.action_mask[np.arange(len(batch)), agent.act(batch.view())].all(), rules


@pytest.mark.parametrize(
    ("score", "expected"), [((0, 0, 9, 0), "hearts"), ((0, 0, 0, 9), "hearts"), ((9, 0, 8, 0), "pass")]
)
def test_them_is_the_opponent_nearest_to_winning(score, expected):
    """The count is 7.5, and `balanced` needs 8, or 7 when they have 9."""
    assert decision("balanced", stage("Kh", "", "call-ace-4", score, first="Jh Ah As 9c Td")) == expected


def test_a_system_is_written_back_as_it_was_read(tmp_path):
    system, path = random_system(), tmp_path / "my: sys+tem.toml"
    system.write(path)
    assert agents.load(str(path)).system == agents.load(f"{path}+random").bidder.system == system
    with pytest.raises(EuchreError, match="already exists"):
        system.write(path)


@pytest.mark.parametrize("name", shipped("bidding"))
def test_the_shipped_systems_outbid_passer(name):
    assert agents.match(name, "passer+heuristic", deals=1000).ci95[0] > 0


def test_the_arithmetic_of_a_hand():
    asked = ("bidding", "balanced", "--hand", "Jh Jd Ac 9c Ts", "--up", "Kh", "--seat", "dealer")
    order, *second_round = euchre_json(*asked)["policies"][0]["arithmetic"]
    # Right 4, left 3, king 2, an ace 1.5, and with the ten thrown two voids.
    assert (order["count"], order["to_call"], order["alone"], "Ts" in order["cards"]) == (11.5, 7, True, False)
    assert sum(term["points"] for term in order["terms"]) == 11.5
    assert [(each["trump"], each["call"]) for each in second_round if each["called"]] == [("diamonds", "next")]
    assert "void +1" in euchre(*asked)
    assert not experiments.arithmetic("balanced", "Jh Jd Ac 9c Ts", "Kh", "dealer", "8-0")[0]["alone"]


def test_the_arithmetic_counts_both_copies_of_a_card():
    order = experiments.arithmetic("balanced", "Jh Kh As As 9c", "Jh", "dealer", rules="six-hand")[0]
    # Two right bowers 8, the king 2, two aces 3, and with the nine thrown two voids.
    assert (order["count"], order["cards"]) == (14, ["Jh", "Jh", "Kh", "As", "As"])
    assert [term["cards"] for term in order["terms"] if term["term"] == "trump.right"] == [["Jh", "Jh"]]


@pytest.mark.parametrize(
    ("rules", "seat", "total", "needed"),
    [
        ("six-hand", "fourth", 10, 7.5),
        ("six-hand", "fifth", 8, 9),
        ("call-ace-4", "second", 8, 7.5),
        ("two-hand", "first", 8, 8),
    ],
)
def test_the_arithmetic_at_other_tables(rules, seat, total, needed):
    """The cards and a void are 8.5. The upcard adds 1.5 if a partner would get it, and otherwise costs 0.5."""
    order = experiments.arithmetic("balanced", "Jh Ah Ad 9c Tc", "Kh", seat, rules=rules)[0]
    assert (order["count"], order["to_call"], order["called"]) == (total, needed, total >= needed)


@pytest.mark.parametrize("rules", ["british", "british:discard_before_alone=true"])
def test_the_arithmetic_with_the_joker_up(rules):
    asked = ("bidding", "balanced", "--hand", "Jh Jd Ah Ac 9s", "--up", "Jk", "--rules", rules, "--seat")
    sums = euchre_json(*asked, "dealer")["policies"][0]["arithmetic"]
    assert [(each["trump"], each["to_call"]) for each in sums] == [(suit, None) for suit in SUITS]
    assert sums[SUITS.index("hearts")]["count"] == 16  # joker 4, right 4, left 3, ace 2.5, a side ace 1.5, two voids
    assert "without looking" in mistake(*asked, "first")


@pytest.mark.parametrize(
    ("policy", "hand", "score", "cause"),
    [
        ("balanced", "Jh Jh Ac 9c Ts", "0-0", "duplicate card: Jh"),
        ("balanced", "Jh Jd Ac 9c Ts 9s", "0-0", "this one has 6"),
        ("balanced", "Jh Jd Ac 9c Ts", "10-3", "score"),
    ],
)
def test_a_bad_hand_is_named(policy, hand, score, cause):
    message = mistake("bidding", policy, "--hand", hand, "--up", "Kh", "--score", score)
    assert cause in message
    assert hand in message


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("right = 4", "rihgt = 4", "did you mean 'right'"),
        ("right = 4", "right = nan", "right=nan"),
        ("right = 4", 'right = "many"', "right='many'"),
        ("right = 4", "right = 4,5", "not valid TOML"),
        ("first = 8, second = 7.5", "second = 7.5", "first.*required"),
        ("format = 1", "format = 2", "newer"),
        ("us = [8, 9]", 'seats = ["fifth"]', "fifth"),
        (BALANCED, "minutes = 1", "not a bidding system"),
    ],
    ids=range(8),
)
def test_a_faulty_file_is_refused_by_name(old, new, cause, tmp_path):
    (path := tmp_path / "mine.toml").write_text(BALANCED.replace(old, new), encoding="utf-8")
    with pytest.raises(EuchreError, match=f"mine.toml.*{cause}"):
        agents.load(path)


def test_a_game_that_it_does_not_fit_is_refused():
    with pytest.raises(EuchreError, match="with an upcard, not for two-hand-call"):
        agents.load("balanced", "two-hand-call")
    assert "not a point-count" in mistake("bidding", "heuristic", "--hand", "Jh Jd Ac 9c Ts", "--up", "Kh")
