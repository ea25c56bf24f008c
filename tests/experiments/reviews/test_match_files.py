"""Reading and reviewing the games of a match (EMN)."""

import re

import pytest

from euchre_env import EuchreError, records
from euchre_env.records.files import from_dict

from support.commands import euchre, euchre_json, mistake
from support.notation import HANDS, deal, game, match, saved

QUICK = ("--agent=heuristic", "--worlds=16")
# Seat 0 keeps his partner with a certain lone march.
BLUNDER = deal("Order", "", hands=["Jh Jd Ah Qh Th", "", "", ""])


def evening():
    """Seats 1 and 3 win the first game 10-4 and the second 10-7. Ed comes in for Di, and the third stops early."""
    return match(
        (game(deal(), score=(4, 9)), "abcd"),
        (game(deal(), score=(7, 9)), "bacd"),
        (game(BLUNDER, score=(2, 3)), "eabc"),
        title="Monday",
    )


def test_each_players_totals_follow_him_from_seat_to_seat(tmp_path):
    review = euchre_json("review", saved(tmp_path, evening(), name="club.emn"), *QUICK)
    assert [each["final_score"] for each in review["games"]] == [[4, 10], [7, 10], [2, 3]]
    totals = {each["name"]: (each["games"], each["wins"], each["points"]) for each in review["players"]}
    assert totals == {"Ann": (3, 1, 17), "Bob": (3, 1, 19), "Cy": (3, 0, 14), "Di": (2, 2, 20), "Ed": (1, 0, 2)}
    assert review["players"][4]["grades"]["blunder"] == 1
    for player in review["players"]:
        seats = [seat for each in review["games"] for seat in each["players"] if seat["name"] == player["name"]]
        assert player["valued"] == sum(seat["valued"] for seat in seats) > 0


def test_a_game_gets_the_same_review_in_a_match_as_alone(tmp_path):
    alone = game(deal(), score=(7, 9), players=("Bob", "Ann", "Cy", "Di"))
    review = euchre_json("review", saved(tmp_path, alone), *QUICK)
    assert review.items() <= euchre_json("review", saved(tmp_path, evening()), *QUICK)["games"][1].items()


def test_the_summary_and_the_page_show_every_game(tmp_path):
    value = evening()
    value["metadata"]["teams"] = [{"id": "t", "name": "<Owls>", "playerIds": ["a", "c"]}]
    value["metadata"]["teams"] += [{"id": "u", "name": "Larks", "playerIds": ["b", "d"]}]
    text = euchre("review", saved(tmp_path, value), *QUICK, "--html", path := tmp_path / "page.html")
    finals = ["4-10, <Owls> against Larks", "7-10, Bob & Cy against Ann & Di", "2-3, Ed & Bob against Ann & Cy"]
    assert re.findall("Final score: (.*)", text) == finals
    assert "?? Ed, lone call" in text
    page = path.read_text(encoding="utf-8")
    assert "<Owls>" not in page
    anchors = re.findall(r' id="(.*?)"', page)
    assert sorted(anchors) == sorted(set(re.findall(r'href="#(.*?)"', page)))
    assert len(anchors) == 6


def test_games_go_by_their_index():
    value = evening()
    value["games"].reverse()
    assert [each.final_score for each in records.replay_match(from_dict(value))] == [(4, 10), (7, 10), (2, 3)]


def test_the_first_version_of_the_format_is_brought_up_to_date():
    old = evening() | {"version": "1.0"}
    for each in old["games"]:
        each["players"] = each.pop("playersOverride")
    assert from_dict(old).to_dict() == evening()


def test_a_game_need_not_name_the_players_again():
    value = evening()
    del value["games"][1]["gameData"]["metadata"]["players"]
    assert records.replay_match(from_dict(value))[1].record.names == ("Bob", "Ann", "Cy", "Di")


def test_a_match_with_no_play_yet_is_reviewed(tmp_path):
    for value in (match(), match((game(), "abcd"))):
        path = saved(tmp_path, value)
        assert "Ann" in euchre("review", path, *QUICK, "--html", tmp_path / "page.html", "--overwrite")


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (match((game(), "abcz")), "games[0] seats 'z', who is not in metadata.players"),
        (match((game(), "abca")), "games[0] seats 'a' twice"),
        (match((game(), "abc")), "games[0].playersOverride"),
        (match(names=("Ann", "Al")), "two players with the id 'a'"),
        (match((game(deal(tricks="As Zz")), "abcd")), "games[0].gameData.deals[0].phases[1].tricks[0][1]: 'Zz'"),
        (
            match((game(), "abcd"), (game(deal(tricks="As Ts Kc", hands=HANDS)), "abcd")),
            "game 2 (gameIndex 1): deal 1 (dealNumber 0), trick 1, seat 2: Kc is a revoke",
        ),
    ],
)
def test_a_fault_is_reported_with_its_file_and_place(tmp_path, value, message):
    error = mistake("review", saved(tmp_path, value, name="club.emn"))
    assert "club.emn: " in error
    assert message in error


def test_each_kind_of_record_names_the_function_that_replays_it():
    with pytest.raises(EuchreError, match="use replay_match"):
        records.replay(from_dict(evening()))
    with pytest.raises(EuchreError, match=r"use replay$"):
        records.replay_match(from_dict(game()))
