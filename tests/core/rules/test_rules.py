"""Building `Rules`, writing them down and explaining them."""

import re

import numpy as np
import pytest

from euchre_env import PRESETS, EuchreError, Rules
from euchre_env.rules.explain import explain, summary
from euchre_env.rules.options import declarations, option
from euchre_env.rules.rule_book import with_current_tables

from support.paths import ROOT
from support.playing import random_rules

RULE_BOOK = ROOT / "docs" / "rules.md"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("british:no_trump=true", "joker no_trump"),
        ("british:low_trump=true", "joker low_trump"),
        ("six-hand:joker=true", "joker deck"),
        ("two-hand-call:joker=true", "covered joker"),
        ("columbus:loner_lead=loner_left", "brownstown loner_lead"),
        ("columbus:discard_before_alone=true", "brownstown discard_before_alone"),
        ("classic:brownstown=true", "brownstown loners"),
        ("canadian:loners=false", "canadian_loner loners"),
        ("six-hand:canadian_loner=true", "canadian_loner seats"),
        ("classic:defend_alone=vs_loner", "defend_alone loners"),
        ("call-ace-4:defend_alone=always", "defend_alone teams"),
        ("classic:euchred_loner_points=4", "euchred_loner_points loners"),
        ("classic:alone_must_march=true", "alone_must_march loners"),
        ("cutthroat-3:lone_march_points=5", "lone_march_points loners"),
        ("standard:lone_defender_points=3", "lone_defender_points defend_alone"),
        ("classic:going_under=true", "going_under deck"),
        ("british:going_under=true", "going_under joker"),
        ("saarland-20:going_under=true", "going_under bidding"),
        ("standard:under_queens=true", "under_queens going_under"),
        ("standard:under_repeated=true", "under_repeated going_under"),
        ("standard:show_cards=true", "show_cards going_under"),
        ("standard:money=true,lapping=true,games_to_win=2", "money lapping"),
        ("standard:lapping=true", "lapping games_to_win"),
        ("standard:stake_per_point=1", "stake_per_point money"),
        ("standard:deals=8,target=10", "deals target"),
        ("standard:target=none", "target deals"),
        ("standard:deals=500", "deals max_hands"),
        ("standard:games_to_win=5,max_hands=4", "games_to_win max_hands"),
        ("hunsrueck:deals=8", "deals countdown"),
        ("standard:seats=3", "teams seats"),
        ("standard:seats=6", "deck seats"),
        ("standard:deck=20", "deck hand_size"),
        ("standard:covered=true", "covered seats"),
        ("cutthroat-3:loners=true", "teams loners"),
        ("call-ace-4:deck=48", "teams deck"),
        ("standard:ace_only=true", "ace_only teams"),
        ("standard:duplicate_wins=second", "duplicate_wins deck"),
        ("standard:min_bid=3", "min_bid bidding"),
        ("classic:bidding=auction", "bidding seats"),
        ("two-hand-bid:euchre_points=3", "euchre_points bidding"),
        ("standard:first_packet=3", "first_packet bidding"),
        ("saarland-20:first_packet=6", "first_packet hand_size"),
        ("saarland-20:stick_the_dealer=true", "bidding stick_the_dealer"),
        ("two-hand-call:dealer_needs_trump=true", "dealer_needs_trump bidding"),
        ("standard:march_tricks=2", "march_tricks hand_size"),
    ],
)
def test_a_clash_is_refused_naming_both_options(text, options):
    with pytest.raises(EuchreError, match="clash") as error:
        Rules.preset(text)
    assert set(options.split()) <= set(re.findall(r"(\w+)=", str(error.value)))


@pytest.mark.parametrize(
    "text",
    [
        "two-hand:deck=32,target=5",
        "two-hand-bid:min_bid=7,low_trump=true,deals=6",
        "two-hand-call:no_trump=true,low_trump=true,loners=false",
        "cutthroat-3:deck=32,no_trump=true,low_trump=true",
        "cutthroat-5:stick_the_dealer=true",
        "six-hand:loners=false",
        "six-hand:defend_alone=vs_loner,loner_lead=loner_left",
        "call-ace-5:loners=false,march_points=2,ace_only=true",
        "saarland-32:trump_lead=false",
        "classic:loners=true,target=7,joker=true",
        "michigan:canadian_loner=true,going_under=true",
        "british:target=10,money=true,stake_per_point=0.05",
        "standard:deals=500,max_hands=500",
    ],
)
def test_a_sensible_override_is_accepted_and_reads_back(text):
    rules = Rules.preset(text)
    assert rules != Rules.preset(text.partition(":")[0])
    assert Rules.preset(str(rules)) == eval(repr(rules)) == rules


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_written_as_its_name_and_takes_any_form_of_match(preset):
    assert str(Rules.preset(preset)) == preset
    assert str(Rules.preset(preset, money=True)) == f"{preset}:money=true"
    assert Rules.preset(preset, target=7, games_to_win=3, lapping=True).lapping


@pytest.mark.parametrize(
    "text",
    [
        "standard:stick_the_dealer=false,defend_alone=vs_loner,target=11",
        "standard:stick_the_dealer=false,loners=false,target=5",
        "standard:deck=48,stick_the_dealer=false,lone_march_points=5",
        "call-ace-5:deck=32,lone_march_points=6",
        "call-ace-6:deck=28,hand_size=4,lone_march_points=5",
        "cutthroat-3:deck=32,march_points=5",
        "british:target=10",
        "two-hand:deck=32,target=5",
    ],
)
def test_rules_are_written_with_a_name_that_is_true_of_them(text):
    assert str(Rules.preset(text)) == text


def test_any_rules_read_back_and_so_does_a_text_with_a_misleading_name():
    rng = np.random.default_rng(0)
    for rules in (random_rules(rng) for _ in range(100)):
        assert Rules.preset(str(rules)) == rules
        assert not re.search(r"^british.*joker=|^(two-hand|six-hand|call-ace|cutthroat).*seats=", str(rules))
    assert Rules.preset("british:joker=false") == Rules(stick_the_dealer=False, defend_alone="vs_loner", target=11)


def test_ways_to_write_the_same_rules():
    rules = Rules(stick_the_dealer=False, defend_alone="always")
    assert rules == Rules.preset(" Standard: stick-the-dealer = False, allow_lone_defender=true,")
    assert rules == Rules.preset("columbus:brownstown=true", brownstown=False, allow_lone_defender=True)
    assert rules == Rules().model_copy(update={"stick_the_dealer": False}).replace(defend_alone="always")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Rules.preset("sixhand"), "did you mean 'six-hand'"),
        (lambda: Rules.preset(None), "unknown preset"),
        (lambda: Rules.preset("standard:stick_dealer=false"), "did you mean 'stick_the_dealer'"),
        (lambda: Rules.preset("standard:joker"), "expected key=value"),
        (lambda: Rules.preset("standard:target=5,target=7"), "given twice"),
        (lambda: Rules.preset("standard:joker=maybe"), "joker='maybe'"),
        (lambda: Rules.preset("standard:target=-1"), "target='-1'"),
        (lambda: Rules.preset("standard:deck=52"), "20, 24, 28, 32 or 48"),
        (lambda: Rules(money=True, stake_per_game=float("nan")), "stake_per_game=nan"),
        (lambda: Rules(allow_lone_defender=True, defend_alone="off"), "give only one"),
        (lambda: Rules.of({1: 2}), "unknown option"),
        (lambda: Rules().replace(hand_size=13), "hand_size=13"),
        (lambda: Rules().model_copy(update={"seats": 9}), "seats=9"),
    ],
)
def test_a_bad_option_is_refused_by_name(mistake, cause):
    with pytest.raises(EuchreError, match=cause):
        mistake()


def test_rules_are_frozen():
    with pytest.raises(ValueError, match="frozen"):
        Rules().seats = 6


def test_each_preset_has_a_summary_of_its_own():
    assert len({summary(preset) for preset in PRESETS}) == len(PRESETS)
    assert summary("classic") == "4 players in two teams, 32 cards, no loners, to 5"


def test_any_rules_are_explained_in_seven_plain_paragraphs():
    rng = np.random.default_rng(0)
    for rules in [*PRESETS, *(random_rules(rng) for _ in range(50))]:
        text = explain(rules)
        assert text.isascii()
        assert len(text.split("\n\n")) == 7
        assert not re.search(r"None|True|False|_|  ", text + summary(rules))


def test_the_rule_book_has_every_preset_and_every_option_with_its_default():
    table = [line[2:].split(" | ") for line in RULE_BOOK.read_text("utf-8").splitlines()]
    rows = {cells[0]: cells for cells in table if len(cells) >= 4}
    for preset in PRESETS:
        assert f"`{preset}`" in rows
    for name, field in Rules.model_fields.items():
        assert rows[f"`{name}`"][2] == f"`{field.default}`".lower()


def test_the_rule_books_tables_are_current():
    page = RULE_BOOK.read_text("utf-8")
    assert with_current_tables(page) == page, "run: python -m euchre_env.rules.rule_book docs/rules.md"
    stale = re.sub(r"\| `joker` \|.*\n", "", page)
    assert stale != page == with_current_tables(stale)
    with pytest.raises(EuchreError, match="no table headed"):
        with_current_tables("# Another page")


def test_one_declaration_gives_an_option_its_text_explanation_and_clashes():
    class WithHouseRule(Rules):
        lead_low: bool = option(False, "Play", "A loner leads low", label="low lead", needs={"loners": [True]})

    rules = WithHouseRule(lead_low=True)
    assert (str(WithHouseRule()), str(rules)) == ("standard", "standard:lead_low=true")
    assert explain(rules) == explain("standard").replace("leads next.", "leads next. A loner leads low.")
    assert "low lead" in summary(rules)
    with pytest.raises(EuchreError, match="lead_low=true clashes with loners=false: it needs loners=true"):
        rules.replace(loners=False)


def test_an_option_without_a_declaration_is_a_mistake():
    class Undeclared(Rules):
        lead_low: bool = False

    with pytest.raises(TypeError, match="lead_low must be declared"):
        declarations(Undeclared)


@pytest.mark.parametrize(
    ("rule", "mark"),
    [
        ("is a trump for leading and following too", ""),
        ("which may not be the one turned down", " (C)"),
        ("or the next who is not sitting out", ""),
        ("becomes playable", ""),
        ("a successful bidder's overtricks", ""),
        ("and only on the upcard", ""),
        ("discards a card other than the upcard", " (D)"),
        ("Nothing is announced until the hand is scored", " (D)"),
    ],
)
def test_the_rule_book_marks_only_what_the_texts_do_not_settle(rule, mark):
    assert f"{rule}{mark}." in " ".join(RULE_BOOK.read_text("utf-8").split())


@pytest.mark.parametrize(
    ("preset", "options"),
    [
        ("columbus", ["may-discard-upcard=true", "defend-alone=always"]),
        ("classic", ["may-discard-upcard=true"]),
        ("call-ace-5", ["ace-only=true"]),
    ],
)
def test_a_departure_from_the_texts_names_the_option_that_follows_them(preset, options):
    assert re.findall(r"[\w-]+=\w+", explain(preset)) == options
    assert "our choice" not in explain(f"{preset}:{','.join(options)}") + explain("standard")
    departures = RULE_BOOK.read_text("utf-8").partition("## Departures from the texts")[2].partition("##")[0]
    for setting in options:
        assert re.search(rf"`{preset}`.*`{setting.partition('=')[0].replace('-', '_')}=", departures)
