"""A review's copy of a record holds all that the record did."""

import json

import pytest

from euchre_env import agents

from support.commands import euchre, euchre_json
from support.notation import HANDS, deal, game, match, saved

QUICK = ("--agent=heuristic", "--worlds=8")


def with_foreign_fields(value, key=None):
    """With entries that no schema has, in each object but those whose keys are data."""
    if isinstance(value, list):
        return [with_foreign_fields(item) for item in value]
    if not isinstance(value, dict) or key in ("ruleset", "callAnnotations", "playAnnotations"):
        return value
    foreign = {"x-club": {"table": 3, "seen": [None, 1.5, "é"]}, "video_time": None, "names": ""}
    return {name: with_foreign_fields(item, name) for name, item in value.items()} | foreign


def without_our_notes(value):
    if isinstance(value, list):
        return [without_our_notes(item) for item in value if not str(item).endswith("(euchre review)")]
    if not isinstance(value, dict):
        return value
    kept = {name: without_our_notes(item) for name, item in value.items()}
    ours = [name for name in value if (name.isdigit() or name.endswith("Annotations")) and not kept[name]]
    return {name: item for name, item in kept.items() if name not in ours}


def full_game():
    line = {"branchIndex": 1, "phases": deal("p p", "")["phases"]}
    first = deal("p o", hands=HANDS, discard="Kd", callAnnotations={"16": ["mine"]}) | {"alternativeLines": [line]}
    zoe = {"name": "Zoë", "playerIds": [{"id": "7", "source": "club"}]}
    value = game(first, deal(), players=(zoe, "B", "C", "D"), score=(3, 8), std=False)
    value["metadata"] |= {"teamNames": ["Owls", "Larks"], "date": "2026-07-06", "finalScore": [3, 10]}
    return value


def full_match():
    teams = [{"id": "t1", "name": "Owls", "playerIds": ["a", "c"], "color": "#00f"}]
    value = match((full_game(), "abcd"), (game(deal()), "ebcd"), teams=teams, date="", matchId="m")
    value["metadata"] |= {"matchFormat": {"type": "DUPLICATE", "target": 3, "parameters": {"unit": "TEAM"}}}
    value["metadata"] |= {"result": {"status": "COMPLETED", "winner": ["b"], "scores": {"b": 1.5, "a": 1}}}
    value["games"].reverse()
    return value


@pytest.mark.parametrize("record", [full_game, full_match])
def test_a_record_reviewed_in_place_gains_notes_and_loses_nothing(tmp_path, record):
    path = saved(tmp_path, value := with_foreign_fields(record()))
    euchre("review", path, *QUICK, "--egn", path, "--overwrite")
    assert "(euchre review)" in path.read_text(encoding="utf-8")
    assert without_our_notes(json.loads(path.read_bytes())) == value


@pytest.mark.parametrize("date", ["2026-07-06", "", "2026-07-06 19:30", "7/6/2026", "last Monday", 20260706])
def test_a_date_stays_as_it_was_typed(tmp_path, date):
    value = game(deal("Pass", ""))
    value["metadata"]["date"] = date
    euchre("review", path := saved(tmp_path, value), *QUICK, "--egn", path, "--overwrite")
    assert json.loads(path.read_bytes()) == value


def test_the_sides_go_by_their_team_names(tmp_path):
    value = game(deal())
    value["metadata"]["teamNames"] = ["<Owls>", " "]
    text = euchre("review", path := saved(tmp_path, value), *QUICK, "--html", page := tmp_path / "page.html")
    assert text.count("<Owls> against East & West") == 2
    assert "&lt;Owls&gt; against East &amp; West" in page.read_text(encoding="utf-8")
    assert euchre_json("review", path, *QUICK)["sides"] == ["<Owls>", "East & West"]


def test_a_note_on_the_discard_goes_under_the_key_kept_for_it(tmp_path):
    path = saved(tmp_path, game(deal("p p p o", "", hands=["", "", "", "Jh Jd Ah Qh 9c"], discard="Jh", isAlone=True)))
    euchre("review", path, "--agent=heuristic", "--worlds=64", "--egn", path, "--overwrite")
    notes = json.loads(path.read_bytes())["deals"][0]["phases"][0]["callAnnotations"]
    assert [key for key, texts in notes.items() if "discard, Jh" in " ".join(texts)] == ["16"]


def test_new_records_are_in_the_newest_version(tmp_path):
    agents.match("passer", "passer", deals=2, record=tmp_path)
    assert {json.loads(path.read_bytes())["version"] for path in tmp_path.iterdir()} == {"1.6"}
