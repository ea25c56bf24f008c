"""`advise` at every score and with every upcard, and at tables of different players."""

import csv

import pytest

from euchre_env import agents, experiments
from euchre_env.experiments.advice import options

from support.commands import euchre, euchre_json, mistake

WEAK, QUICK = "9h Qd Td As Kc", {"agent": "heuristic", "threads": 1}


def by_name(advice):
    return {option.name: option for option in advice.options}


@pytest.fixture(scope="module")
def scores():
    return experiments.advise(WEAK, "Jh", by="score", **QUICK)


@pytest.mark.parametrize("score", [(0, 0), (9, 6), (6, 9), (9, 9)])
def test_a_cell_agrees_with_asking_at_that_score(scores, score):
    (row,) = (row for row in scores.rows() if (row["us"], row["them"]) == score)
    asked = by_name(experiments.advise(WEAK, "Jh", "first", score, **QUICK))
    gain = asked[row["option"]].win_probability.mean - asked[row["over"]].win_probability.mean
    low, high = row["ci95"]
    assert row["over"] == "pass"
    assert abs(row["gain"] - gain) < high - low
    assert scores.grid.cells[score[0]][score[1]].gain.mean == row["gain"]


def test_giving_up_two_points_is_worst_when_that_loses_the_game(scores):
    gains = {(row["us"], row["them"]): row["gain"] for row in scores.rows()}
    assert len(gains) == 100
    assert gains[9, 8] < -0.2 < gains[9, 7]


def test_the_upcards_are_those_that_the_hand_leaves(tmp_path):
    words = ("advise", "--hand", "Jh Ah Kh Qh As", "--by", "upcard", "--agent", "heuristic", "--precision", 0.2)
    cells = {cell["upcard"]: cell for cell in euchre_json(*words, "--out", tmp_path)["cells"]}
    assert len(cells) == 19
    assert cells["9h"]["best"].startswith("hearts")
    assert cells["9h"]["ci95"][0] > 0 > cells["Js"]["ci95"][1]
    with (tmp_path / "advice.csv").open(encoding="utf-8-sig") as file:
        assert {row["upcard"]: float(row["low"]) for row in csv.DictReader(file)} == {
            name: cell["ci95"][0] for name, cell in cells.items()
        }
    assert (tmp_path / "advice.png").read_bytes().startswith(b"\x89PNG")
    assert "already holds advice.csv" in mistake(*words, "--out", tmp_path)
    assert "what the best bid gains over passing" in euchre(*words)


def test_a_class_by_upcard_agrees_with_the_class_for_one_upcard():
    grid = experiments.advise("Jh ?h A? ?? ??", "?h", by="upcard", precision=0.2, **QUICK)
    assert list(grid.cells) == ["9h", "Th", "Qh", "Kh", "Ah"]
    cell, alone = grid.cells["Ah"], experiments.advise("Jh ?h A? ?? ??", "Ah", precision=0.2, **QUICK)
    assert cell.hands == alone.hands
    for name, option in by_name(alone).items():
        assert abs(option.points.mean - by_name(cell)[name].points.mean) < 2 * by_name(cell)[name].points.margin


def test_a_lead_by_score_shows_the_best_cards_lead():
    grid = experiments.advise(
        WEAK, "Jh", history="pass hearts", by="score", rules="standard:target=3", precision=0.5, **QUICK
    )
    assert all(row["gain"] >= 0 and row["option"] == row["best"] != row["over"] for row in grid.rows())
    assert "lead over the next best" in grid.key


def eager(situation):
    calls = [action for action in situation.legal if action in ("clubs", "diamonds", "hearts", "spades", "partner")]
    return (calls or situation.legal)[0]


def test_each_seat_is_played_by_its_own_agent():
    """The asker holds the top five trumps. So whoever calls them, it takes every trick."""
    question = {"precision": 0.5, "rules": "standard:deals=4"} | QUICK

    def after_passing(**table):
        return by_name(experiments.advise("Jh Jd Ah Kh Qh", "9h", "second", **question | table))["pass"].outcomes

    assert min(after_passing(partner="passer", opponents="passer")) < 0  # the stuck dealer names another suit
    assert after_passing(partner=eager, opponents="passer") == {2: pytest.approx(1)}


def test_inference_uses_each_seats_own_agent():
    question = {"hand": WEAK, "up": "Jh", "history": "pass hearts", "precision": 0.2} | QUICK
    assert "passer would almost never have chosen hearts" in experiments.advise(**question, opponents="passer").notes[0]
    assert experiments.advise(**question, partner="passer").warnings == {}
    eager_call, sound_call = (
        experiments.advise(**question, opponents=agents.compose(bidder, "heuristic")).options[0].points
        for bidder in (eager, "cautious")
    )
    assert eager_call.low > sound_call.high


def test_a_population_is_narrowed_to_the_members_that_make_the_call():
    question = {
        "hand": WEAK,
        "up": "Jh",
        "history": "pass hearts",
        "precision": 0.1,
        "rules": "standard:deals=4",
    } | QUICK
    mixed, known = (
        experiments.advise(**question, opponents=opponents).options[0].points
        for opponents in (["passer+heuristic", "cautious"], "cautious")
    )
    assert abs(mixed.mean - known.mean) < mixed.margin + known.margin


def test_by_default_a_new_equity_table_gets_a_limited_number_of_hands(monkeypatch):
    monkeypatch.setattr(options, "_NEW_EQUITY_HANDS", 5000)
    question = {"hand": "9h Th Qh As 9c", "up": "Kh", "seat": "third", "opponents": "balanced"} | QUICK
    rough, fine = (by_name(experiments.advise(**question, precision=each)) for each in (None, 0.05))
    assert rough["hearts alone"].gain.margin > 2 * fine["hearts alone"].gain.margin  # the interval owns up to it
    assert rough["hearts alone"].gain.low < fine["hearts alone"].gain.mean < rough["hearts alone"].gain.high


def test_the_command_says_who_sat_where():
    words = (
        "advise",
        "--hand",
        WEAK,
        "--up",
        "Jh",
        "--agent",
        "heuristic",
        "--opponents",
        "cautious",
        "--precision",
        0.5,
    )
    printed = euchre_json(*words)
    assert [printed[role]["name"] for role in ("agent", "partner", "opponents")] == [
        "heuristic",
        "heuristic",
        "cautious",
    ]
    assert "cautious against you" in " ".join(euchre(*words).split())


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--by", "score", "--score", "1-1"], "not both"),
        (["--by", "upcard"], "takes a wildcard"),
        (["--by", "score", "--rules", "cutthroat-3"], "it has 3 sides"),
        (["--out", "anywhere"], "breakdown"),
        (["--partner", "passer", "--rules", "two-hand"], "needs fixed partnerships"),
        (["--opponents", "nobody"], "nobody"),
    ],
)
def test_mistakes(more, cause):
    assert cause in mistake("advise", "--hand", WEAK, "--up", "Jh", "--agent", "heuristic", *more)
