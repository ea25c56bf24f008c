"""Reviews at a table of unlike players."""

import pytest

from euchre_env import experiments
from euchre_env.records.files import from_dict

from support.commands import euchre, euchre_json, mistake
from support.notation import deal, game, match, saved

QUICK = ("--agent=heuristic", "--worlds=16")
# Seat 0 orders up and keeps his partner, with a certain march.
CERTAIN_MARCH = deal("Order", "", hands=["Jh Jd Ah Qh Th", "", "", ""])


@pytest.mark.parametrize(("player", "side"), [(None, 0), ("south", 0), (1, 1), ("West", 1)])
def test_a_score_is_valued_by_the_equity_of_the_players_table(player, side):
    record, table = from_dict(game(CERTAIN_MARCH, score=(6, 8))), {"partner": "balanced", "opponents": "random"}
    found = experiments.review(record, agent="heuristic", worlds=16, player=player, **table)
    seat = {None: 0, "south": 2, 1: 1, "West": 3}[player]
    next_dealer = (found.deals[0].deal.dealer + 1 - seat) % 4
    chance = experiments.equity("heuristic", hands=300, **table).before(8, 8, dealer=next_dealer)
    kept = found.deals[0].moves[1].appraisal.options["partner"]
    assert kept.win_probability == pytest.approx(1 - chance if side else chance, abs=0.07)
    assert found.to_dict()["seats"] == [["heuristic", "random", "balanced", "random"][each - seat] for each in range(4)]


def test_the_table_follows_a_player_through_a_match(tmp_path):
    path = saved(tmp_path, match(*((game(CERTAIN_MARCH, score=(8, 8)), ids) for ids in ("abcd", "bacd", "bcde"))))
    games = euchre_json("review", path, *QUICK, "--opponents", "cautious|balanced", "--player", "Ann")["games"]
    sides = ["heuristic", "cautious|balanced"]
    assert [each["seats"] for each in games] == [sides * 2, sides[::-1] * 2, ["heuristic"] * 4]
    assert ["sat this game out" in " ".join(each["notes"]) for each in games] == [False, False, True]


def test_the_text_says_who_stood_for_whom_and_what_a_label_means(tmp_path):
    text = euchre("review", saved(tmp_path, game(deal(), score=(9, 8))), *QUICK, "--opponents", "cautious")
    assert "heuristic for North and South, cautious for East and West" in text
    assert "at the bridge (a side needed one point to win)" in " ".join(text.split())


def test_a_table_that_makes_no_sense_is_refused(tmp_path):
    words = ("review", saved(tmp_path, game(deal(), players=("Ann", "Bob", "Ann", "Di"))), *QUICK)
    assert "sees all hands" in mistake(*words, "--partner", "oracle")
    assert "did you mean 'Bob'" in mistake(*words, "--partner", "passer", "--player", "Bobby")
    assert "0 or 2" in mistake(*words, "--partner", "passer", "--player", "Ann")
    assert "give one of those" in mistake(*words, "--player", "Bob")
