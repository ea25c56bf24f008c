"""Point-count systems, against the same count done card by card from a `Situation`."""

import itertools

import numpy as np
import pytest

from euchre_env import BatchEnv, EuchreError, agents, experiments
from euchre_env.agents.rulebased.pointcount import System
from euchre_env.agents.toml_files import shipped
from euchre_env.cards import SUITS

from support.commands import euchre, euchre_json, mistake

RANKS = {"7": "seven", "8": "eight", "9": "nine", "T": "ten", "J": "jack", "Q": "queen", "K": "king", "A": "ace"}
SEATS = ("first", "second", "third", "dealer")
BALANCED = shipped("bidding")["balanced"].read_text(encoding="utf-8")


def random_system():
    """Quarters add up exactly, and tie often."""
    rng, fields = np.random.default_rng(0), System.read("balanced").model_dump()
    for group, (low, high) in {"trump": (4, 16), "side": (0, 6), "bonus": (-4, 5)}.items():
        fields[group] = {key: rng.integers(low, high) / 4 for key in fields[group]}
    for group, low in (("call", 36), ("alone", 44)):
        fields[group] = {call: {seat: rng.integers(low, low + 12) / 4 for seat in SEATS} for call in fields[group]}
    fields["score"] = [
        {"us": [1, 2, 3], "call": 1, "alone": -1},
        {"us": [3, 4], "them": [0, 1, 2, 3], "seats": ["first", "dealer"], "calls": ["order"], "call": -2},
    ]
    return System(**fields)


def surplus(system, seen, trump, to):
    ordered = sum(move.action == "pass" for move in seen.bids) < 4
    hands = [seen.hand]
    if ordered and seen.position == 4:
        hands = [(*kept, seen.upcard) for kept in itertools.combinations(set(seen.hand) - {seen.upcard}, 4)]
    same_colour = (trump in ("hearts", "diamonds")) == (seen.upcard[1] in "hd")
    call, seat = "order" if ordered else "next" if same_colour else "green", SEATS[seen.position - 1]
    needed = getattr(getattr(getattr(system, to), call), seat)
    for rule in system.score:
        at_score = seen.our_score in rule.us and seen.their_score in (rule.them or range(99))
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
    if ordered and seen.position == 2:
        total += bonus.upcard_to_partner
    if ordered and seen.position in (1, 3):
        total += bonus.upcard_to_opponent + bonus.bower_to_opponent * (seen.upcard[0] == "J")
    return total


@pytest.mark.parametrize("rules", ["standard", "openspiel", "michigan", "british:deck=32"])
def test_it_bids_as_the_count_says(rules):
    system, batch, met = random_system(), BatchEnv(40, rules, episode="match"), set()
    agent = system.agent(rules)
    batch.reset()
    for _ in range(100):
        view = batch.view()
        actions = agent.act(view)
        for row in np.flatnonzero(view.phase < 3):
            seen, action = view.situation(int(row)), view.action_names[actions[row]]
            if seen.upcard == "Jk":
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
    assert len(met) == 6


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
    with pytest.raises(EuchreError, match="not for cutthroat-3"):
        agents.load("balanced", "cutthroat-3")
    assert "not a point-count" in mistake("bidding", "heuristic", "--hand", "Jh Jd Ac 9c Ts", "--up", "Kh")
