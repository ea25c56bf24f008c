"""The heuristic's strength and habits, and the mistakes that neither rule-based player may make."""

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, Deal, Rules, agents

from support.playing import RARE_GAMES, play, positions, random_rules
from support.staging import decision, stage

both_players = pytest.mark.parametrize("player", ["heuristic", "columbus"])
AROUND = "pass pass pass pass"


def test_it_beats_passer_and_so_does_each_half():
    assert agents.match("heuristic", "passer", deals=3000, threads=1).ci95[0] > 1.1
    for half in ("heuristic+passer", "passer+heuristic"):
        assert agents.match(half, "passer", deals=1000, threads=1).ci95[0] > 0.2


@pytest.mark.parametrize("preset", PRESETS)
def test_it_beats_passer_in_every_game(preset):
    assert agents.match("heuristic", "passer", deals=300, rules=preset, threads=1).ci95[0] > 0
    matches = agents.match("heuristic", "passer", matches=12, rules=f"{preset}:max_hands=40", threads=1)
    assert matches.ci95[0] > 1 / Rules.of(preset).sides


def test_under_any_rules_it_acts_legally_and_ignores_hidden_cards():
    rng = np.random.default_rng(0)
    for rules in [*PRESETS, *RARE_GAMES, *(random_rules(rng) for _ in range(40))]:
        agent = agents.load("heuristic", rules)
        for batch, step in positions(rules, tables=24, steps=50):
            actions = agent.act(batch.view())
            assert step.action_mask[np.arange(len(batch)), actions].all(), rules
            assert (agent.act(batch.view(reveal=True)) == actions).all(), rules


@both_players
@pytest.mark.parametrize(
    ("rules", "ours", "expected"),
    [
        ("standard", 7, "alone"),
        ("standard", 8, "partner"),
        ("standard", 9, "partner"),
        ("standard:money=true", 9, "alone"),
    ],
)
def test_no_loner_for_nothing(player, rules, ours, expected):
    assert decision(player, stage("9h", "hearts", rules, (ours, 0), first="Jh Jd Ah Kh Qh")) == expected


@both_players
@pytest.mark.parametrize(("upcard", "expected"), [("9h", "alone"), ("Jh", "partner")])
def test_no_loner_into_a_right_bower(player, upcard, expected):
    assert decision(player, stage(upcard, "hearts", first="Jd Ah Kh Qh As")) == expected


@both_players
def test_it_calls_more_freely_when_the_opponents_have_nine(player):
    """A euchre then costs no more than letting them make it."""
    agent, calls = agents.load(player), []
    for theirs in (0, 9):
        batch = BatchEnv(2000, observations=False)
        batch.reset()
        batch.step(np.full(len(batch), batch.action_names.index("pass")))
        batch.tables["score"][np.arange(len(batch)), 1 - batch.view().player % 2] = theirs
        calls.append(agent.act(batch.view()) != batch.action_names.index("pass"))
    assert (calls[1] >= calls[0]).all()
    assert calls[1].sum() > 1.1 * calls[0].sum()


@both_players
@pytest.mark.parametrize(("trumps", "expected"), [("Jd 9h", "Jd"), ("Jh 9h", "9h"), ("Jd Qh 9h", "9h")])
def test_a_ruff_does_not_bare_the_left_bower(player, trumps, expected):
    hand = " ".join(f"{trumps} 9s Ts Qs".split()[:5])
    assert decision(player, stage("Th", "hearts partner 9d Ac", first="Ac", second=hand, dealer="9d")) == expected


@both_players
def test_no_trump_lead_once_the_defenders_are_out(player):
    moves = f"{AROUND} hearts partner Jh 9c Th Tc"
    batch = stage("9s", moves, first="Jh Jd Ah As Td", second="9c", third="Th", dealer="Tc")
    assert decision(player, batch) in ("As", "Td")


@both_players
@pytest.mark.parametrize(("rules", "leads_trump"), [("standard", False), ("columbus", True)])
def test_no_trump_lead_to_a_partner_who_was_stuck(player, rules, leads_trump):
    moves = f"{AROUND} pass pass pass hearts partner 9c Ac Tc Qc"
    batch = stage("9s", moves, rules, first="9c", second="Ac Qh Kd Td Ts", third="Tc", dealer="Qc")
    assert (decision(player, batch) == "Qh") == leads_trump


@both_players
@pytest.mark.parametrize(("last_cards", "winner"), [("Ah 9c", "Ah"), ("Ac 9d", "Ac"), ("Ah Kc 9c", "Ah")])
def test_a_loner_leads_its_last_winner_before_a_loser(player, last_cards, winner):
    tricks = ["Jh 9h Th", "Jd Qh Kh", "As Ts Qs"][: 5 - len(last_cards.split())]
    first, second, dealer = (" ".join(cards) for cards in zip(*map(str.split, tricks), strict=True))
    moves = f"{AROUND} hearts alone {' '.join(tricks)}"
    batch = stage("9s", moves, first=f"{first} {last_cards}", second=second, dealer=dealer)
    assert decision(player, batch) == winner


@both_players
@pytest.mark.parametrize("passes", range(4))
@pytest.mark.parametrize("side_cards", ["9c 9s", "9c Tc", "Ac Qs"])
def test_right_king_and_ten_of_next_are_called(player, passes, side_cards):
    seat = ("first", "second", "third", "dealer")[passes]
    batch = stage("9h", AROUND + " pass" * passes, "columbus", **{seat: f"Jd Kd Td {side_cards}"})
    assert decision(player, batch) == "diamonds"


@pytest.mark.parametrize(
    ("rules", "moves", "hands", "expected"),
    [
        ("standard:no_trump=true,low_trump=true", AROUND, {"first": "Ac Ad As Ah Kc"}, "no-trump"),
        ("standard:no_trump=true,low_trump=true", AROUND, {"first": "9c 9d 9s 9h Tc"}, "low-trump"),
        ("standard:going_under=true", "", {"first": "9c Tc 9s Kd Qs"}, "under"),
        ("standard:going_under=true", "under 9c Tc", {"first": "9c Tc 9s 9h Qs"}, "9s"),
        ("standard:defend_alone=always", f"{AROUND} clubs partner", {"second": "Jc Js Ac 9d 9s"}, "alone"),
        ("standard:defend_alone=always", f"{AROUND} clubs partner", {"second": "Jc Ad As 9d 9s"}, "partner"),
        ("standard", "pass", {"second": "Ah Kh Th 9c 9s"}, "hearts"),
        ("canadian", "pass", {"second": "Ah Kh Th 9c 9s"}, "pass"),
        ("call-ace-4", f"{AROUND} clubs partner", {"first": "Jc Js Ad As 9h"}, "hearts"),
    ],
)
def test_calls_under_house_rules(rules, moves, hands, expected):
    assert decision("heuristic", stage("Qh", moves, rules, **hands)) == expected


@pytest.mark.parametrize(("diamond", "takes_it"), [("Ad", False), ("9d", True)])
def test_in_call_ace_the_called_card_makes_it_the_makers_partner(diamond, takes_it):
    moves = f"{AROUND} clubs partner diamonds As 9s Ts"
    batch = stage("Qh", moves, "call-ace-4", first="As", second="9s", third="Ts", dealer=f"{diamond} 9c Tc 9h Th")
    assert (decision("heuristic", batch) == "9c") == takes_it


@pytest.mark.parametrize(("strong_seat", "expected"), [(0, "bid-8"), (1, "pass")])
def test_in_an_auction_it_raises_only_on_strength(strong_seat, expected):
    hands = ["Jh Jd Ah Kh Qh As Ac Ad 9c 9d 9s 9h", "Tc Td Ts Th Qc Qd Qs Jc Js Kc Kd Ks"]
    batch, _ = play("two-hand-bid", Deal(1, hands[:: -1 if strong_seat else 1]), "bid-1 bid-7")
    assert decision("heuristic", batch) == expected
