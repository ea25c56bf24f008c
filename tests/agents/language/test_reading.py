"""Reading a move from a reply."""

from functools import cache

import pytest

from euchre_env import PRESETS, EuchreError
from euchre_env.agents.language.reading import read_move

from support.playing import RARE_GAMES, scattered
from support.staging import stage

HANDS = {"first": "Jh Jd As Tc 9c"}
MOVES = {"order": "", "name": "pass pass pass pass", "alone": "hearts", "lead": "hearts partner Qs"}


@cache
def at(point):
    return stage("Kh", MOVES[point], dealer="Qs", **HANDS).view().situation()


@pytest.mark.parametrize(
    ("point", "reply", "move"),
    [
        *(("lead", reply, "Jh") for reply in ("Jh", " jh.\n", "**JH**", "J♥", "`Jh`", "- Jh: the jack of hearts")),
        *(("lead", reply, "Tc") for reply in ("10c", "10 of clubs", "I'll play the ten of clubs.", "Move: Tc")),
        ("lead", "As", "As"),
        ("lead", "I lead the left bower", "Jd"),
        ("lead", "I play Jh as it is the top trump.", "Jh"),
        ("lead", '```json\n{"reason": "As is weak", "move": "9c"}\n```', "9c"),
        ("lead", "<think>Jh? I play Jd.</think>As", "As"),
        ("lead", "I could lead Jh or Jd.\nFinal answer: As", "As"),
        ("lead", "Jh would draw trumps, but they may hold none.\n\n9c", "9c"),
        ("lead", "I won't play Jh. I'll play Jd.", "Jd"),
        ("lead", "<answer>Jd</answer>", "Jd"),
        *(("order", reply, "hearts") for reply in ("Hearts!", "Order it up.", "yes", "I order up the king of hearts")),
        *(("order", reply, "pass") for reply in ("PASS", "No.", "I pass, since hearts is too weak.")),
        ("order", "No, I do not order up the upcard.", "pass"),
        ("order", "Options:\n- pass: safe\n- hearts: both bowers\nI choose hearts.", "hearts"),
        ("name", "I'll call spades", "spades"),
        *(("alone", reply, "alone") for reply in ("I'm going alone!", "yes")),
        *(("alone", reply, "partner") for reply in ("I will not go alone.", "With my partner")),
    ],
)
def test_a_stated_move_is_read(point, reply, move):
    assert read_move(reply, at(point)) == move


@pytest.mark.parametrize(
    ("point", "reply", "why"),
    [
        *(("lead", reply, "no answer") for reply in ("", " \n", None, 7, "<think>I play Jh, unless")),
        *(
            ("lead", reply, "not state")
            for reply in ("As an AI, I cannot play cards.", "Jh or Jd", "Should I play Jh?")
        ),
        ("lead", "Don't play Jh", "not state"),
        ("lead", "Jh, Jd, As, Tc, 9c", "more than one"),
        ("lead", "Ah", "do not hold Ah"),
        ("order", "hearts is too weak", "not state"),
        ("order", "pass, hearts", "more than one"),
        ("order", "Your legal moves:\n- pass: do not bid\n- hearts: order", "not state"),
        ("order", "Your legal moves:\n- pass:", "not state"),
        ("name", "hearts", "may not choose hearts"),
    ],
)
def test_any_other_reply_is_refused_with_the_reason(point, reply, why):
    with pytest.raises(EuchreError, match=why):
        read_move(reply, at(point))


@pytest.mark.parametrize("rules", [*PRESETS, *RARE_GAMES])
def test_each_move_is_read_as_the_prompt_writes_it_and_the_whole_menu_is_refused(rules):
    view = scattered(rules, tables=24).view()
    for seen in map(view.situation, range(len(view))):
        menu = [line for line in seen.text().splitlines() if line.startswith("- ")]
        for line in menu:
            move = line[2:].partition(":")[0]
            assert [read_move(reply, seen) for reply in (move, f"I choose {move}.", line)] == [move] * 3
        if len(menu) > 1:
            with pytest.raises(EuchreError):
                read_move("\n".join(menu), seen)
