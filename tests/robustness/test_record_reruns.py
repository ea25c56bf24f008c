"""`match --record`, `export`, `review` and `play`, killed or out of room at each write, and then run again."""

import contextlib
import errno
import io
import itertools
import multiprocessing
import os
import signal
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from rich.console import Console

from euchre_env import EuchreError, agents, experiments, records

from support.commands import euchre, mistake
from support.notation import deal, game, match, saved

QUICK = ("--agent=heuristic", "--worlds=8", "--threads=1")
COMMANDS = {
    "deals": ("match", "heuristic", "random", "--deals=4", "--record=games", "--threads=1"),
    "matches": ("match", "heuristic", "random", "--matches=2", "--record=games", "--threads=1"),
    "export": ("export", "heuristic", "--deals=20", "--out=play.npz", "--threads=1"),
    "review": ("review", "game.egn", *QUICK, "--html=page.html", "--egn=copy.egn"),
    "review in place": ("review", "club.emn", *QUICK, "--html=page.html", "--egn=club.emn", "--overwrite"),
}


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def no_room():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextlib.contextmanager
def failing(fault, moment):
    """``fault`` strikes from that moment on. Moments come before and after each file is flushed or takes its name."""
    clock = itertools.count()

    def watched(function):
        def call(*arguments):
            if next(clock) >= moment:
                fault()
            function(*arguments)
            if next(clock) >= moment and fault is die:
                fault()

        return call

    with mock.patch("os.fsync", watched(os.fsync)), mock.patch.object(Path, "replace", watched(Path.replace)):
        yield


def exit_code(work):
    (child := multiprocessing.get_context("fork").Process(target=work)).start()
    child.join()
    return child.exitcode


@pytest.mark.parametrize(("fault", "code"), [(die, -signal.SIGKILL), (no_room, 2)])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_cut_short_at_any_write_can_be_run_again(tmp_path, monkeypatch, name, fault, code):
    def enter(folder):
        folder.mkdir()
        saved(folder, game(deal(), score=(3, 9)))
        saved(folder, match((game(deal()), "abcd")), name="club.emn")
        monkeypatch.chdir(folder)
        return contents(folder)

    def cut_short():
        with failing(fault, moment):
            euchre(*COMMANDS[name])

    before = enter(tmp_path / "whole")
    euchre(*COMMANDS[name])
    whole = contents(Path())
    for moment in itertools.count():
        enter(tmp_path / str(moment))
        if not (ended := exit_code(cut_short)):
            break
        assert ended == code
        left = {path: content for path, content in contents(Path()).items() if not Path(path).name.startswith(".")}
        assert before.keys() <= left.keys()
        assert left.items() <= before.items() | whole.items()
        euchre(*COMMANDS[name])
        assert contents(Path()) == whole
    assert moment >= 3


def test_a_rerun_replaces_no_file_that_the_user_has_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, game(deal()))
    for name, output in (("matches", "games/match-2-a.egn"), ("export", "play.npz"), ("review", "copy.egn")):
        euchre(*COMMANDS[name])
        with Path(output).open("ab") as file:
            file.write(b" ")
        before = contents(tmp_path)
        assert "already" in mistake(*COMMANDS[name])
        assert contents(tmp_path) == before


def test_a_folder_with_more_games_than_are_asked_for_is_refused(tmp_path):
    agents.match("passer", "random", matches=3, record=tmp_path)
    with pytest.raises(EuchreError, match=r"other games, such as match-3-a\.egn"):
        agents.match("passer", "random", matches=2, record=tmp_path)


def test_an_export_that_runs_out_of_room_in_mid_play_keeps_the_older_file(tmp_path, capfd):
    resource = pytest.importorskip("resource")
    agents.export("passer", path := tmp_path / "play.npz", deals=1, threads=1)
    before = contents(tmp_path)

    def cramped():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        assert "could not write" in mistake("export", "passer", "--out", path, "--overwrite", "--threads=1")

    assert exit_code(cramped) == 0
    assert contents(tmp_path) == before
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("unit", "few"), [("deals", 4500), ("matches", 400)])
def test_an_exports_memory_does_not_grow_with_its_length(tmp_path, unit, few):
    def peak(count):
        tracemalloc.start()
        try:
            agents.export("random", tmp_path / f"{count}.npz", rules="two-hand:hand_size=2", **{unit: count})
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    agents.export("random", rules="two-hand:hand_size=2", deals=1)  # compiles
    assert peak(3 * few) < 1.3 * peak(few)


def test_an_export_to_a_file_has_the_arrays_of_one_in_memory(tmp_path):
    options = {"deals": 2100, "rules": "two-hand:hand_size=2"}
    kept, streamed = agents.export("random", **options), agents.export("random", path := tmp_path / "a.npz", **options)
    assert streamed.header == kept.header
    with np.load(path) as file:
        for name, array in kept.arrays.items():
            np.testing.assert_array_equal(file[name], array, strict=True)
    np.testing.assert_array_equal(streamed["action"], kept["action"], strict=True)
    agents.export("passer", path, deals=1, overwrite=True)
    with pytest.raises(EuchreError, match="no longer holds this export"):
        streamed["mask"]


def sit(path, ask):
    screen = io.StringIO()
    sitting = experiments.play(
        "passer", hints="passer", seed=1, threads=1, record=path, ask=ask, console=Console(file=screen, width=300)
    )
    return sitting, screen.getvalue()


def test_a_sitting_that_is_killed_keeps_its_hands_and_can_be_started_again(tmp_path):
    whole, _ = sit(tmp_path / "whole.egn", lambda: "1")
    turns = itertools.count()
    assert exit_code(lambda: sit(tmp_path / "mine.egn", lambda: die() if next(turns) == 15 else "1")) == -signal.SIGKILL

    _, screen = sit(tmp_path / "mine.egn", lambda: "1")
    assert "mine.unfinished-1.egn" in screen
    assert sorted(contents(tmp_path)) == ["mine.egn", "mine.unfinished-1.egn", "whole.egn"]
    deals, kept = records.read(tmp_path / "mine.egn").deals, records.read(tmp_path / "mine.unfinished-1.egn").deals
    assert 2 <= len(kept) < len(deals) == len(whole.hands)
    untimed = {"phases": {"__all__": {"call_annotations", "play_annotations"}}}
    assert [each.model_dump(exclude=untimed) for each in kept] == [
        each.model_dump(exclude=untimed) for each in deals[: len(kept)]
    ]


def test_a_sitting_on_a_full_disk_plays_on_and_saves_once_there_is_room(tmp_path):
    screen = io.StringIO()
    with contextlib.ExitStack() as full_disk:
        full_disk.enter_context(failing(no_room, 0))

        def ask():
            if "Press Enter to try again" not in screen.getvalue():
                return "1"
            full_disk.close()
            return ""

        console = Console(file=screen, width=300)
        sitting = experiments.play(
            "passer", hints="passer", record=tmp_path / "mine.egn", ask=ask, console=console, seed=1
        )
    assert sitting.result != "left"
    assert list(records.replay(tmp_path / "mine.egn").final_score) == sitting.score
    assert list(contents(tmp_path)) == ["mine.egn"]


def test_a_sitting_whose_file_is_taken_meanwhile_loses_neither(tmp_path):
    def ask():
        (tmp_path / "mine.egn").write_text("another")
        return "1"

    with pytest.raises(EuchreError, match=r"already exists.*mine\.unfinished-1\.egn"):
        sit(tmp_path / "mine.egn", ask)
    assert (tmp_path / "mine.egn").read_text() == "another"
    assert max(records.replay(tmp_path / "mine.unfinished-1.egn").final_score) >= 10
