"""``euchre play``, with a script in the person's place."""

import io
import itertools
import json
import re

import numpy as np
import pytest
from rich.console import Console

from euchre_env import PRESETS, EuchreError, Rules, agents, experiments, records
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


def test_without_hints_none_is_given():
    sitting, screen = sit(["?", "help", "1"], "passer", hints="none")
    assert "no hints in this match" in screen
    assert "Hint" not in screen
    assert "for a hint" not in screen
    assert sitting.to_dict()["hints"] is None


def test_a_blind_match_names_the_agents_only_in_the_record(tmp_path):
    options = {"hints": "heuristic", "seed": 98765, "rules": "standard:deals=2", "record": tmp_path / "mine.egn"}
    sitting, screen = sit(itertools.cycle(["?", "1"]), "passer|random", blind=True, **options)
    assert "Hint: " in screen
    assert not re.search("passer|random|heuristic|98765", screen.replace(str(tmp_path), ""))
    record = records.read(tmp_path / "mine.egn")
    assert record.metadata.title == "euchre play, seed 98765, blind"
    seated = sitting.to_dict()["seated"]
    assert record.names[1] == f"Left ({seated[0]})"
    again, _ = sit(itertools.cycle(["1"]), *seated, **options | {"record": None})
    assert again.hands.plays == sitting.hands.plays


def test_the_command_takes_blind_and_no_hints(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    result = json.loads(euchre("play", "--rules=two-hand", "--blind", "--hints", "none", "--json"))
    assert (result["blind"], result["hints"], result["seated"]) == (True, None, ["ismcts"])
    assert "ismcts" not in capsys.readouterr().err


@pytest.mark.parametrize("rules", ["standard:deals=4", "british:deals=12", "standard:deals=4,defend_alone=vs_loner"])
def test_the_record_has_each_moves_time_and_hint(tmp_path, monkeypatch, rules):
    clock = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])

    def slowly():
        for line in itertools.cycle(["?", "1", "1"]):
            clock[0] += 1.5
            yield line

    sitting, screen = sit(slowly(), "heuristic", rules=rules, record=tmp_path / "mine.egn")
    asked = [move for move in sitting.moves if move.seat == 0 and not move.forced]
    expected = itertools.cycle([(3.0, True), (1.5, False)])
    assert [(move.seconds, bool(move.hint)) for move in asked] == list(itertools.islice(expected, len(asked)))
    shown = re.findall(r"Hint from passer: (.+)", screen.translate(str.maketrans("♣♦♥♠", "cdhs")).replace("10", "T"))
    assert [move.hint for move in asked if move.hint] == [hint.replace("Joker", "Jk") for hint in shown]

    replay, moves = records.replay(tmp_path / "mine.egn"), iter(sitting.moves)
    for recorded, deal in zip(replay.record.deals, replay.deals, strict=True):
        for made in deal.decisions:
            move = next(moves)
            notes = recorded.play.play_annotations if made.trick else recorded.bidding.call_annotations
            told = (
                "forced" if move.forced else f"{move.seconds} s" + (f", after the hint {move.hint}" * bool(move.hint))
            )
            assert any(note.endswith(f", {made.action}: {told} (euchre play)") for note in notes[str(made.place)])
    assert next(moves, None) is None


class Counting:
    """Remembers how many moves its seat has made, and how many hands have ended."""

    def __init__(self):
        self.asked = []

    def initial_memory(self, n):
        return np.zeros((n, 2), int)

    def act(self, view, memory):
        self.asked.append((int(view.seat[0]), *memory[0].tolist()))
        return view.action_mask.argmax(axis=1), memory + np.array([1, 0])

    def hand_over(self, view, memory):
        return memory + np.array([0, 1])


@pytest.mark.parametrize("shared", [False, True], ids=["apart", "one agent"])
def test_opponents_and_the_adviser_remember_their_own_seats(shared):
    other = Counting()
    adviser = other if shared else Counting()
    loaded = {each: agents.load(each, "standard:deals=3") for each in (other, adviser)}
    lines = itertools.cycle(["1", "?", "?", "1"])
    sitting, _ = sit(lines, loaded[other], hints=loaded[adviser], rules="standard:deals=3")
    for seat, agent in enumerate([adviser, other, other, other]):
        own = [move for move in sitting.moves if move.seat == seat]
        assert {asked for asked in agent.asked if asked[0] == seat} >= {
            (seat, made, move.hand - 1) for made, move in enumerate(own) if seat or move.hint
        }
        assert all(own[made].hand - 1 == hands for at, made, hands in agent.asked if at == seat)
    assert any(move.hint and move.hand == 3 for move in sitting.moves)


def test_a_list_of_partners_fills_their_seats_or_is_a_population():
    sitting, _ = sit([], "heuristic", partner=["passer", "random"], rules="six-hand")
    assert [agent.name for agent in sitting.agents[1::2]] == ["passer", "random"]
    drawn = {sit([], "heuristic", partner=["passer", "random"], seed=seed)[0].seated[1].name for seed in range(8)}
    assert drawn == {"passer", "random"}
