"""`advise`, against sure things, the general beliefs and rollouts, and real tables."""

import numpy as np
import pytest

from euchre_env import PRESETS, Rules, agents, experiments
from euchre_env.agents.search.rollouts import rollouts
from euchre_env.agents.search.weighted_worlds import NOISE, condition
from euchre_env.experiments.common.positions import position
from euchre_env.state.seats import seat_names

from support.commands import euchre, euchre_json, mistake
from support.playing import positions
from support.staging import stage

HAND = "Jh Ah Ad 9c Tc"
WRITABLE = [name for name in PRESETS if not Rules.preset(name).covered]


def advise(*position, **options):
    return experiments.advise(*position, **{"agent": "heuristic", "precision": 0.2, "threads": 1} | options)


def by_actions(advice):
    return {" ".join(option.actions): option for option in advice.options}


def test_a_sure_loner_is_worth_four_and_wins_the_match():
    advice = advise("Jh Jd Ah Kh Qh", "9h", "first", "6-9")
    best = advice.options[0]
    assert (best.actions, best.points.mean, best.outcomes) == (("hearts", "alone"), pytest.approx(4), {4: 1})
    assert best.win_probability.mean == pytest.approx(1)
    assert by_actions(advice)["hearts partner"].points_gain.mean == pytest.approx(-2)
    assert advice.notes == []


def test_options_that_win_alike_are_too_close_to_call():
    assert "Too close to call: hearts alone; hearts partner" in advise("Jh Jd Ah Kh Qh", "9h", "first", "9-0").notes[0]


def test_a_money_game_is_judged_in_money():
    words = ("advise", "--hand", "Jh Ah Qh 9c Ac", "--up", "9h", "--score", "9-5", "--agent", "heuristic", "--rules")
    assert euchre_json(*words, "standard")["options"][0]["actions"] == ["hearts", "partner"]
    printed = euchre_json(*words, "standard:money=true")
    alone, partner, _ = printed["options"]
    assert (printed["ranked_by"], alone["actions"]) == ("money", ["hearts", "alone"])
    assert alone["win_probability"] < partner["win_probability"]
    assert partner["money_gain"] == pytest.approx(-0.19, abs=0.04)
    assert "money" in euchre(*words, "standard:money=true")


def test_a_sure_loner_wins_the_stakes():
    best = advise("Jh Jd Ah Kh Qh", "9h", "first", "9-5", rules="standard:money=true,stake_per_game=2").options[0]
    assert best.money.mean == pytest.approx(2 + 0.25 * (13 - 5))


@pytest.mark.parametrize("rules", ["standard", "standard:trump_lead=true"])  # one table ships, and one does not
def test_precision_narrows_the_gain_that_ranks_the_options(rules):
    for precision in (0.2, 0.04):
        options = advise("9h Qd Td As Kc", "Jh", "first", "9-6", precision=precision, rules=rules).options
        # A loner either way decides this game, so a point is worth an eighth of it.
        assert max(option.win_gain.margin for option in options) <= precision / 8


@pytest.mark.slow
def test_a_close_position_gets_one_verdict_under_every_seed():
    position = ("9h Qd Td As Kc", "Jh", "first", "9-6")
    runs = [advise(*position, agent="champion", precision=0.05, seed=seed) for seed in range(10)]
    assert len({tuple((option.actions, option.close_to_best) for option in run.options) for run in runs}) == 1


def test_every_option_is_listed():
    discards = {f"hearts {how} {card}" for how in ("alone", "partner") for card in HAND.split()}
    assert set(by_actions(advise(HAND, "Kh", "dealer"))) == {"pass"} | discards
    calls = {f"{suit} {how}" for suit in ("clubs", "diamonds", "spades") for how in ("alone", "partner")}
    assert set(by_actions(advise(HAND, "Kh", "dealer", round=2))) == calls
    assert set(by_actions(advise(HAND, "Kh", "first", history="pass,pass,pass,pass"))) == {"pass"} | calls
    assert set(by_actions(advise(HAND, "Kh", "third", rules="openspiel"))) == {"pass", "hearts alone", "hearts partner"}


def test_a_lead_against_a_loner_agrees_with_the_general_rollouts():
    history = "pass pass pass spades alone"
    advice = advise(HAND, "Ks", "first", "4-2", history)
    assert "the dealer took it up, making spades trump, the dealer went alone, the dealer discarded" in advice.position
    assert advice.position.endswith("It is your turn to lead.")
    view = stage("Ks", history + " Qd", score=(4, 2), first=HAND, dealer="Qd").view()
    mean, error = rollouts(view, "heuristic", 1000, pool=30_000, noise=NOISE).means()
    for card, option in by_actions(advice).items():
        action = view.action_names.index(card)
        assert abs(option.points.mean - mean[0, action]) < 2 * option.points.margin + 3 * error[0, action]
        assert sum(points * chance for points, chance in option.outcomes.items()) == pytest.approx(option.points.mean)


def test_conditioning_agrees_with_beliefs():
    view = position(HAND, "Ks", "first", None, "pass spades partner Ad 9d Td Qd", None, Rules(), 0).batch.view()
    heard, belief = (
        condition(view, agents.load("heuristic"), 3000, 0),
        agents.beliefs(view, "heuristic", 60_000, noise=NOISE),
    )
    holds = [heard.weights @ (heard.worlds.hands >> card & 1) for card in range(24)]
    assert np.abs(np.transpose(holds) - belief.holds[0]).max() < 0.08
    assert belief.holds[0, 1, view.action_names.index("Js")] > 0.4  # so the call was heard


@pytest.mark.parametrize(("preset", "seat"), [("standard", "dealer"), ("openspiel", "third")])
def test_remembering_a_networks_answers_changes_no_advice(preset, seat):
    network = "champion:transfer=true"  # joined to itself, it is asked every time
    once, always = (
        advise(HAND, "Kh", seat, rules=f"{preset}:deals=4", precision=0.5, agent=agent).rows()
        for agent in (network, f"{network}+{network}")
    )
    assert once == always


@pytest.mark.slow
def test_intervals_reach_the_precision_and_cover():
    truth = by_actions(advise(HAND, "Kh", "second", precision=0.02, rules="standard:deals=4"))["pass"].points.mean
    runs = [advise(HAND, "Kh", "second", precision=0.15, rules="standard:deals=4", seed=seed) for seed in range(1, 61)]
    assert max(max(o.points.margin, o.points_gain.margin) for run in runs for o in run.options) <= 0.15
    assert np.mean([low <= truth <= high for low, high in (by_actions(run)["pass"].points.ci95 for run in runs)]) > 0.85
    assert runs[0].options[0].win_probability is None


def test_a_call_that_the_model_never_makes_is_pointed_out():
    notes = advise(HAND, "Ks", "first", history="pass spades", agent="passer").notes
    assert "passer would almost never have chosen spades as second seat did" in notes[0]


@pytest.mark.parametrize("rules", WRITABLE)
def test_a_written_position_looks_like_the_table_that_it_came_from(rules):
    rules, compared = Rules.of(rules), 0
    for batch, _ in positions(rules, tables=3, steps=26):
        view = batch.view()
        for row, (seats, actions) in enumerate(zip(*view.history(), strict=True)):
            seen, names = view.situation(row), (*view.action_names, "??")
            dealt = batch.tables["deck"][row, seen.seat * rules.hand_size :][: rules.hand_size]
            hand, history = [names[card] for card in dealt], [names[action] for action in actions[seats >= 0]]
            written = position(hand, seen.upcard, seat_names(rules)[seen.position - 1], None, history, None, rules, 0)
            assert np.array_equal(written.batch.view().observation(), view[row].observation())
            compared += 1
    assert compared == 78


@pytest.mark.parametrize("rules", WRITABLE)
def test_every_game_gets_advice(rules):
    batch, _ = next(positions(rules, tables=1, seed=3))
    seen, size = batch.view().situation(), batch.rules.hand_size
    hand = [batch.action_names[card] for card in batch.tables["deck"][0, seen.seat * size :][:size]]
    advice = advise(hand, seen.upcard, seat_names(batch.rules)[seen.position - 1], rules=rules, precision=0.5)
    assert {option.actions[0] for option in advice.options} == set(seen.legal)


def test_the_command_with_the_champion():
    words = (
        "advise",
        "--hand",
        "J♥,AH,ad,9c,10c",
        "--up",
        "Kh",
        "--seat",
        "third",
        "--score",
        "9-8",
        "--precision",
        0.3,
    )
    options = euchre_json(*words, "--threads", 1)["options"]
    assert {tuple(option["actions"]) for option in options} == {("pass",), ("hearts", "alone"), ("hearts", "partner")}
    assert options[0]["win_gain"] == 0 >= options[1]["win_gain"] >= options[2]["win_gain"]
    assert all(o["win_probability_ci95"][0] <= o["win_probability"] <= o["win_probability_ci95"][1] for o in options)
    assert euchre(*words, "--threads", 1).startswith("You are in third seat, holding 9c Tc Jh Ad Ah. The upcard is Kh.")


@pytest.mark.parametrize(
    ("hand", "more", "cause"),
    [
        ("Jh Jh Ad 9c Tc", [], "duplicate card: Jh"),
        ("Jh Kh Ad 9c Tc", [], "duplicate card: Kh"),
        (HAND + " Qs", [], "this one has 6"),
        ("Jh Ah Ad 9c 7c", [], "7c is not in the 24-card pack"),
        (HAND, ["--score", "10-3"], "already over"),
        (HAND, ["--score", "-1-3"], "not a score"),
        (HAND, ["--score", "1-2-3"], "keeps 2 scores"),
        (HAND, ["--seat", "delaer"], "did you mean 'dealer'"),
        (HAND, ["--round", "3"], "from 1 to 2"),
        (HAND, ["--history", "pass"], "second seat's turn"),
        (
            HAND,
            ["--history", "pass spades"],
            "action 2 of the history, spades: second seat must choose from pass, hearts",
        ),
        (HAND, ["--history", "pass pas"], "did you mean 'pass'"),
        (HAND, ["--history", "pass pass hearts alone"], "your partner is alone"),
        (HAND, ["--history", "hearts Ad Tc"], "duplicate card"),
        (HAND, ["--history", "hearts Ad Kh"], "duplicate card"),
        (HAND, ["--history", "hearts Ad 9s Td Qd Jh 9h Th Qh 9c 9d"], "already shown out of diamonds"),
        (HAND, ["--history", "hearts Jh 9h Th 9s"], "no deal of the unseen cards"),
    ],
)
def test_a_mistake_gets_one_message_with_the_cause_and_the_hand(hand, more, cause):
    message = mistake("advise", "--hand", hand, "--up", "Kh", "--agent", "heuristic", *more)
    assert cause in message
    assert "9c" in message.partition("your hand")[2]
    assert message.count("\n") == 1
