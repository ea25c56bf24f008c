"""The command line."""

import os

import pytest

from euchre_env import PRESETS, agents

from support.commands import euchre, euchre_json, mistake
from support.tiny import TINY_FLAGS


def test_match_prints_what_the_function_returns():
    hands, matches = (agents.match("heuristic", "passer", seed=2, **each) for each in ({"deals": 50}, {"matches": 9}))
    assert euchre_json("match", "heuristic", "passer", "--deals", 50, "--seed", 2)["ci95"] == list(hands.ci95)
    assert euchre_json("match", "heuristic", "passer", "--matches", 9, "--seed", 2)["win_rate"] == matches.win_rate
    assert f"{hands.points_per_hand:+.3f}" in euchre("match", "heuristic", "passer", "--deals", 50, "--seed", 2)


def test_match_takes_an_agent_for_each_seat():
    printed = euchre_json("match", "heuristic", "passer", "random", "columbus", "--deals", 20)
    assert printed["ci95"] == list(agents.match(["heuristic", "random"], ["passer", "columbus"], deals=20).ci95)


def test_a_bot_that_prints_spoils_no_json_and_its_name_stays_text(tmp_path):
    bot = tmp_path / "[bold]:smile:.py"
    bot.write_text("print('loading')\ndef bot(s):\n    print('thinking')\n    return s.legal[0]\n")
    assert euchre_json("match", f"{bot}:bot", "passer", "--deals", 2)["deals"] == 2
    assert f"{bot}:bot" in euchre("league", f"{bot}:bot", "passer", "--deals", 2)


def test_train_prints_a_spec_that_plays(tmp_path):
    printed = euchre_json("train", "--decisions", 500, "--out", tmp_path, "--rules", "two-hand", *TINY_FLAGS)
    assert printed["decisions"] >= 500
    again = euchre_json("match", printed["agent"], "passer", "--deals", 4, "--rules", "two-hand")
    assert again["ci95"] == printed["strength"]["passer"]["ci95"]
    assert "95% interval" in euchre("train", "--resume", "--out", tmp_path)


def test_league_and_rules():
    assert len(euchre_json("league", "passer", "random", "--cross-play", "--deals", 4)["results"]) == 4
    assert all(preset in euchre("rules") for preset in PRESETS)
    assert euchre_json("rules", "british:target=7")["options"]["target"] == 7
    assert "joker" in euchre("rules", "--rules", "british")


@pytest.mark.parametrize(("words", "expected"), [(["--threads", "3"], "3"), (["--threads=2"], "2"), ([], "1")])
def test_threads_reaches_the_matrix_library(words, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    euchre("match", "random", "passer", "--deals", 2, *words)
    assert os.environ["OMP_NUM_THREADS"] == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("match passer", "give 2 or 4 agents"),
        ("match passer random --deals many", "many"),
        ("match passer random --deal 5", "--deals"),
        ("match passer random --rules standrd", "did you mean 'standard'"),
        ("match pimc random --rules cutthroat-3", "two fixed sides"),
        ("match passer random --logdir pyproject.toml", "pyproject.toml"),
        ("league passer", "two agents or more"),
        ("train --ppo.clpi 0.1", "did you mean 'ppo.clip'"),
        ("train --minutes 0", "minutes=0"),
        ("train --device abacus", "abacus"),
        ("train missing.toml", "no such config file"),
        ("train --resume", "--out"),
        ("rules standard:brownstown=true,loner_lead=loner_left", "clashes"),
        ("bench stpe", "did you mean 'step'"),
    ],
)
def test_a_mistake_exits_with_one_message(words, message):
    printed = mistake(*words.split())
    assert message in printed
    assert printed.count("error:") == 1
