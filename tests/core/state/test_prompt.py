"""`Situation.text`."""

import re

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv
from euchre_env.layout import PHASES

from support.playing import RARE_GAMES, reshuffled, scattered, varied_actions
from support.staging import stage

GAMES = [*PRESETS, *RARE_GAMES]


def texts(view):
    return [view.situation(row).text() for row in range(len(view))]


def test_a_position_that_was_written_out_by_hand():
    batch = stage(
        "9h",
        "pass hearts partner 9c Ac Kc Qc Th Jh Jd",
        score=(3, 7),
        first="Ac Jd As Ks 9d",
        second="Kc Ah Kh Td Ts",
        third="Qc Jc Qs Js Ad",
        dealer="9c Th Jh Qd Kd",
    )
    rules, position, question = batch.view().situation().text().split("\n\n")
    assert "The first to 10 points wins" in rules
    assert position.splitlines() == [
        "You are seat 1. Clockwise from your left: seat 2 (opponent), seat 3 (partner), seat 0 (opponent).",
        "Score: 7 for your team, 3 for the opponents.",
        "Seat 3 (partner) dealt, and turned up the nine of hearts (9h).",
        "Bidding: seat 0 (opponent) passed; you ordered up hearts, so the dealer took the upcard; "
        "you chose not to go alone; seat 3 (partner) discarded a card.",
        "Trump is hearts. Among the diamonds, the jack (the left bower) counts as a trump instead.",
        "You made trump.",
        "Trick 1: seat 0 (opponent) led the ace of clubs (Ac); you played the king of clubs (Kc); seat 2 (opponent) "
        "played the queen of clubs (Qc); seat 3 (partner) played the ten of hearts (Th). Won by seat 3 (partner).",
        "Tricks won: 1 for your team, 0 for the opponents.",
        "Trick 2, in progress: seat 3 (partner) led the jack of hearts (Jh); "
        "seat 0 (opponent) played the jack of diamonds (Jd). Winning so far: seat 3 (partner).",
        "Your hand: ace of hearts (Ah), king of hearts (Kh), ten of diamonds (Td), ten of spades (Ts).",
    ]
    assert question.splitlines() == [
        "Play a card. The suit led is hearts, and you must follow suit. Your legal moves:",
        "- Ah: the ace of hearts",
        "- Kh: the king of hearts",
        "Reply with exactly one of these moves, and nothing else: Ah, Kh",
    ]


@pytest.mark.parametrize("rules", GAMES)
def test_moving_the_unseen_cards_changes_no_text(rules):
    batch = scattered(rules, tables=24)
    twin = reshuffled(batch, np.random.default_rng(0))
    assert (twin.tables["deck"] != batch.tables["deck"]).any()
    assert texts(twin.view()) == texts(batch.view())
    assert texts(batch.view(reveal=True)) == texts(batch.view())


def test_every_phase_of_every_game_offers_the_legal_moves_and_names_the_engines_winners():
    phases = set()
    for rules in GAMES:
        batch, rng = BatchEnv(6, rules, autoreset=False), np.random.default_rng(0)
        step = batch.reset()
        while batch.running.any():
            for row in np.flatnonzero(batch.running).tolist():
                text = (seen := batch.view().situation(row)).text()
                legal = np.array(batch.action_names)[step.action_mask[row]]
                assert sorted(text.rpartition(": ")[2].split(", ")) == sorted(legal)
                assert sorted(re.findall(r"^- (\S+):", text, re.MULTILINE)) == sorted(legal)
                assert text.isascii()
                phases.add(seen.phase)
            step = batch.step(varied_actions(batch, step.action_mask, rng))
        for text, tricks in zip(texts(batch.finished().view(0)), batch.finished().tricks, strict=True):
            winners = [int(seat or 0) for seat in re.findall(r"Won by (?:you|seat (\d))", text)]
            assert np.bincount(winners, minlength=len(tricks)).tolist() == tricks.tolist()
            assert text.endswith("The hand is over.")
    assert phases == set(PHASES) - {"over"}


def test_a_seat_that_is_not_to_move_is_asked_nothing():
    assert stage("9h").view(seat=2).situation().text().endswith("It is not your turn.")
