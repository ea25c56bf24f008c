"""``euchre review``. Most of it is tested with `heuristic` as the judge, whose play never changes."""

import json
from html.parser import HTMLParser

import pytest

from euchre_env import agents, experiments, records
from euchre_env.records.files import from_dict

from support.commands import euchre, euchre_json, mistake
from support.notation import HANDS, deal, game, saved

# With Kh turned up, no lie of the other cards can take a trick from this hand.
LAY_DOWN = ["Jh Jd Ah Qh Th", "", "", ""]
QUICK = ("--agent=heuristic", "--worlds=16")


def reviewed(value, **options):
    return experiments.review(from_dict(value), **{"agent": "heuristic", "worlds": 16} | options)


def lone_call(**options):
    return reviewed(game(deal("Order", "", hands=LAY_DOWN), **options)).deals[0].moves[1]


def test_keeping_a_partner_with_a_certain_lone_march_costs_two_points():
    move = lone_call()
    assert (move.decision.action, move.appraisal.best, move.grade) == ("partner", "alone", "blunder")
    assert move.appraisal.cost.points == pytest.approx(2)
    assert 0.05 < move.appraisal.cost.win_probability < 0.2


def test_it_costs_nothing_when_two_points_win_the_game():
    move = lone_call(score=(8, 3))
    assert (move.appraisal.best, move.grade) == ("partner", None)
    assert move.appraisal.options["partner"].win_probability == pytest.approx(1)


def test_in_a_money_game_it_costs_the_stakes_on_two_points(tmp_path):
    path = saved(tmp_path, game(deal("Order", "", hands=LAY_DOWN), score=(8, 3)))
    words = ("review", path, *QUICK, "--rules", "standard:money=true")
    result = euchre_json(*words)
    move = result["deals"][0]["moves"][1]
    assert (result["judged_by"], move["best"], move["grade"]) == ("money", "alone", "blunder")
    assert move["cost"] == pytest.approx({"points": 2, "win_probability": 0, "money": 0.5})
    assert "alone was better, by $0.50" in euchre(*words, "--html", tmp_path / "page.html")
    assert "in money" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_game_of_so_many_deals_is_judged_by_points():
    move = lone_call(score=(40, 3), num_deals=30)
    assert (move.grade, move.appraisal.cost.win_probability) == ("blunder", None)


@pytest.mark.parametrize(
    ("hand", "options", "labelled"),
    [
        ("Jh Qh 9h Kc Ts", {"score": (9, 8)}, True),
        ("Jh Qh 9h Kc Ts", {"score": (8, 9)}, False),
        ("Jh Qh 9h Kc Ts", {"score": (9, 8), "num_deals": 30}, False),
        (LAY_DOWN[0], {"score": (6, 6)}, False),
    ],
)
def test_a_rash_loner_called_level_or_ahead_is_an_arkansas_loner(hand, options, labelled):
    called = deal("Order", "", hands=[hand, "", "", ""], isAlone=True)
    assert ("arkansas_loner" in reviewed(game(called, **options), worlds=64).deals[0].labels) == labelled


def test_noise_is_not_marked():
    # A random judge makes every estimate noisy, and there is little to choose among five low cards.
    leads = [deal(tricks="9c", hands=["9c Tc 9s Ts 9d", "", "", ""])] * 60
    moves = [each.moves[-1] for each in reviewed(game(*leads, num_deals=60), agent="random").deals]
    assert sum(move.appraisal.worlds > 16 for move in moves) > 20  # these seemed beaten at first
    assert sum(bool(move.grade) for move in moves) == 0


def test_no_value_depends_on_cards_that_the_player_could_not_see():
    others = [HANDS[0], HANDS[2], HANDS[3], HANDS[1]]
    first, second = (
        [
            move.appraisal
            for move in reviewed(game(deal(tricks="As", hands=hands))).deals[0].moves
            if move.decision.seat == 0
        ]
        for hands in (HANDS, others)
    )
    assert first == second
    assert len(first) == 2
    assert None not in first


def test_a_decision_on_unrecorded_cards_is_not_valued():
    moves = reviewed(game(deal("Pass Pass Pass Order"))).deals[0].moves
    unknown = [(move.decision.seat, move.decision.phase) for move in moves if move.status == "unknown"]
    assert unknown == [(3, "order"), (3, "alone"), (3, "discard")]
    dealers_cards = [move.status for move in moves if move.decision.seat == 3 and move.decision.trick]
    assert dealers_cards == ["valued"] * 4 + ["forced"]


def test_the_judge_is_named_when_it_is_not_plain_champion():
    opening = deal("Pass", "")  # with nothing to value, so that it is quick
    standard, longer, british = (
        reviewed(game(opening, **ruleset), agent=None, worlds=8)
        for ruleset in ({}, {"winning_score": 11}, {"joker": True})
    )
    assert standard.agent.name == "champion"
    assert "champion" not in standard.notes[0]
    assert longer.agent.name == "champion:transfer=true"
    assert "transfer=true" in longer.notes[0]
    assert british.agent.name.startswith("ismcts")
    assert "champion cannot play" in british.notes[0]


def test_the_command_prints_a_summary_or_json(tmp_path):
    path = saved(tmp_path, game(deal(), deal("Order", "", hands=LAY_DOWN), score=(2, 3)))
    result = euchre_json("review", path, *QUICK)
    assert (result["final_score"], [each["finished"] for each in result["deals"]]) == ([2, 4], [True, False])
    assert result["deals"][1]["moves"][1]["grade"] == "blunder"
    text = euchre("review", path, *QUICK)
    assert "East ordered up hearts: 4 tricks, 1 to the makers." in text
    assert "?? North, lone call, partner: alone was better" in text
    assert "cannot be valued" in text
    assert text.endswith("Final score: 2-4, North & South against East & West\n")


def test_annotations_join_the_players_own_and_replace_an_earlier_reviews(tmp_path):
    path = saved(tmp_path, game(deal("Order", "", hands=LAY_DOWN, callAnnotations={"0": ["mine"]})))
    euchre("review", path, *QUICK, "--egn", copy := tmp_path / "copy.egn")
    mine, ours = records.read(copy).deals[0].bidding.call_annotations["0"]
    assert (mine, ours[:4]) == ("mine", "[??]")
    before = copy.read_bytes()
    assert "already exists" in mistake("review", copy, *QUICK, "--egn", copy)
    euchre("review", copy, *QUICK, "--egn", copy, "--overwrite")
    assert copy.read_bytes() == before


def test_a_private_record_stays_private_when_it_is_annotated(tmp_path):
    (path := saved(tmp_path, game(deal("Order", "", hands=LAY_DOWN)))).chmod(0o600)
    euchre("review", path, *QUICK, "--egn", path, "--overwrite")
    assert (b"[??]" in path.read_bytes(), path.stat().st_mode & 0o777) == (True, 0o600)


def test_markup_in_a_name_stays_text(tmp_path):
    names = ["<script>alert(1)</script>", "[bold]x[/] {{ 7*7 }}", "\x1b[2Jwipe", '"><img src=x onerror=y>']
    value = game(deal(), players=names)
    value["metadata"]["title"] = "</title><script>"
    text = euchre("review", saved(tmp_path, value), *QUICK, "--all", "--html", page := tmp_path / "page.html")
    assert "\x1b" not in text
    assert names[1] in text
    parser, tags, words = HTMLParser(), set(), []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), words.append
    parser.feed(page.read_text(encoding="utf-8"))
    assert not tags & {"script", "img"}
    assert set(names) <= set(words)


def test_mistakes_in_the_request_are_one_message(tmp_path):
    path = saved(tmp_path, game(deal(tricks="As Ts Kc", hands=HANDS)))
    assert "trick 1, seat 2: Kc" in mistake("review", path)
    assert "cannot read" in mistake("review", tmp_path / "none.egn")
    assert "sees all hands" in mistake("review", saved(tmp_path, game(deal())), "--agent=oracle")
    assert "would replace the record" in mistake("review", path, "--html", path, "--overwrite")


@pytest.mark.slow
def test_random_play_is_charged_far_more_than_good_play(tmp_path):
    agents.match("heuristic", "random", deals=15, record=tmp_path)
    review = experiments.review(tmp_path / "deals-01-15-a.egn", agent="heuristic")
    good, bad = (sum(player.cost.points for player in review.players[side::2]) for side in (0, 1))
    assert bad > 2 * good
    assert json.dumps(review.to_dict(), allow_nan=False)


@pytest.mark.slow
@pytest.mark.parametrize("ruleset", [{}, {"winning_score": 11}, {"joker": True}])
def test_every_default_judge_values_a_whole_deal(ruleset):
    moves = reviewed(game(deal(hands=HANDS), **ruleset), agent=None).deals[0].moves
    assert {move.status for move in moves} == {"valued", "forced"}
