"""``euchre play``, with a script in the person's place."""

import io
import itertools
import json
import re

import pytest
from rich.console import Console

from euchre_env import PRESETS, EuchreError, Rules, experiments, records
from euchre_env.experiments.terminal.answers import understand

from support.commands import euchre, mistake
from support.staging import stage


def sit(lines, *specs, **options):
    screen, lines = io.StringIO(), iter(lines)
    options = {"hints": "passer", "seed": 1} | options

    def ask():
        line = next(lines, EOFError)
        if not isinstance(line, str):
            raise line
        return line

    sitting = experiments.play(*specs, ask=ask, console=Console(file=screen, width=200), **options)
    return sitting, screen.getvalue()


def first_choices():
    return itertools.cycle(["1", "p"])


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_can_be_played_to_its_end(preset):
    sitting, screen = sit(first_choices(), "random", rules=Rules.preset(preset, max_hands=4))
    assert sitting.result != "left"
    assert len(re.findall(r"^Hand \d+", screen, re.MULTILINE)) == len(sitting.hands)


def test_the_only_cards_on_the_screen_are_those_that_the_person_may_see():
    sitting, screen = sit(first_choices(), "heuristic", rules="standard:going_under=true")
    screens = re.split(r"^Hand \d+", screen, flags=re.MULTILINE)[1:]
    assert "discarded a card" in screen
    for row, text in enumerate(screens):
        start, bids, plays = sitting.hands.deal(row), sitting.hands.bids[row], sitting.hands.plays[row]
        seen = {start.upcard, *start.hands[0], *(card for trick in plays for _, card in trick)}
        cards = re.findall(r"(?:10|[9JQKA])[♣♦♥♠]", text)
        shown = {card.replace("10", "T").translate(str.maketrans("♣♦♥♠", "cdhs")) for card in cards}
        assert shown <= seen or (0, "under") in bids
        assert start.upcard in shown


def test_mistyped_moves_and_hints_change_nothing():
    fumbling, screen = sit(itertools.cycle(["xyzzy", "", "?", "99", "help", "1"]), "heuristic")
    clean, _ = sit(itertools.cycle(["1"]), "heuristic")
    assert fumbling.hands.plays == clean.hands.plays
    assert fumbling.result in ("won", "lost")
    assert "'xyzzy' is not one of your choices" in screen
    assert "Hint from passer" in screen


@pytest.mark.parametrize(
    ("moves", "typed", "meant"),
    [
        *(("", text, "hearts") for text in ("hearts", "H", " order up ", "y", "2")),
        *(("", text, "pass") for text in ("p", "PASS", "no", "1")),
        ("hearts", "y", "alone"),
        ("hearts", "n", "partner"),
        *(("pass pass pass pass spades partner", text, "Tc") for text in ("tc", "10C", "10 ♣")),
    ],
)
def test_moves_are_understood_as_people_type_them(moves, typed, meant):
    assert understand(typed, stage("Kh", moves, first="Tc").view().situation()) == meant


def test_an_illegal_card_is_explained():
    seen = stage("9s", "pass pass pass pass hearts partner Ad", first="Ad", second="Jd 9d Ac Kc Qc").view().situation()
    with pytest.raises(EuchreError, match="must follow diamonds, and Jd is a trump"):
        understand("jd", seen)
    with pytest.raises(EuchreError, match="do not hold Ah"):
        understand("ah", seen)


def test_a_finished_match_is_recorded(tmp_path):
    sitting, screen = sit(first_choices(), "heuristic", partner="passer", record=tmp_path / "mine.egn")
    found = records.replay(tmp_path / "mine.egn")
    assert list(found.final_score) == sitting.score
    assert found.record.names == ("You", "Left (heuristic)", "Partner (passer)", "Right (heuristic)")
    assert ("You won:" in screen) == (sitting.score[0] >= 10)


def test_ctrl_c_keeps_the_hands_played(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        sit(["1"] * 12 + [KeyboardInterrupt], "passer", record=tmp_path / "mine.egn")
    assert records.replay(tmp_path / "mine.egn").deals


def test_the_command_leaves_at_the_end_of_input_and_says_who_gives_the_hints(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n"))
    result = json.loads(euchre("play", "passer", "--rules=two-hand", "--seed=0", "--json"))
    assert (result["result"], result["hints"]["name"]) == ("left", "ismcts")
    screen = capsys.readouterr().err
    assert "champion cannot play two-hand" in screen
    assert "Hint from ismcts" in screen


def test_a_stand_in_for_the_champion_is_noted_whoever_gives_the_hints():
    assert "champion cannot play two-hand" in sit([], hints="passer", rules="two-hand")[1]
    assert "champion" not in sit([], "passer", hints="passer", rules="two-hand")[1]


def test_a_table_that_cannot_be_set_is_refused(tmp_path):
    assert "not 2" in mistake("play", "passer", "passer")
    assert "no fixed partner" in mistake("play", "--partner=passer", "--rules=cutthroat-3")
    assert "seats=2" in mistake("play", "--rules=two-hand", "--record", tmp_path / "mine.egn")
