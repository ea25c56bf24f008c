"""A command that was killed, or whose disk filled, runs again as it was typed, and harms no file of the user's."""

import errno
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import count
from pathlib import Path

import pytest
import tomli_w
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from euchre_env.experiments.cli.app import main

from support.commands import euchre, mistake
from support.crashes import fill_the_disk, in_a_child
from support.tiny import SWEEP

OUT = Path("out")
slow = partial(pytest.param, marks=pytest.mark.slow)
COMMANDS = {
    "bidding": "balanced --against heuristic --play heuristic --deals 20 --matches 0 --lost-deals 0 --out out",
    "chart": "--agent heuristic --deals 200 --out out",
    "tune": "cautious --against heuristic --play heuristic --tuning-deals 100 --deals 20 --out out/tuned.toml",
    "study": "next --agent heuristic --hands 500 --out out",
    "compare": "heuristic passer --deals 20 --csv out/table.csv --latex out/table.tex",
    "league": "heuristic passer --deals 20 --logdir out/logs",
    "match": "heuristic passer --deals 20 --logdir out/logs",
    "sweep": "sweep.toml --out out/sweep",
}


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch, no_workers):
    monkeypatch.chdir(tmp_path)
    one_trial = {"seeds": 0, "base": SWEEP["base"] | {"decisions": 1, "checkpoint_seconds": 60}}
    Path("sweep.toml").write_text(tomli_w.dumps(one_trial))
    start_afresh()


def start_afresh(files=None):
    shutil.rmtree(OUT, ignore_errors=True)
    for path, content in (files or {OUT / "notes.txt": b"my own"}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def words(command):
    return [command, *COMMANDS[command].split()]


def on_disk():
    return {path: path.read_bytes() for path in OUT.rglob("*") if path.is_file()}


def results():
    """Every file, by its content where that holds no times; and each log's last values, as TensorBoard reads them."""
    found = {}
    for path, content in on_disk().items():
        if "tfevents" in path.name and not path.name.startswith("."):
            log = EventAccumulator(str(path.parent)).Reload()
            tags = [tag for tag in log.Tags()["scalars"] if tag.startswith(("bidding", "league", "match", "points"))]
            found[path.parent] = {tag: log.Scalars(tag)[-1].value for tag in tags}
        else:
            found[path] = content if "sweep" not in path.parts or path.name == "weights.safetensors" else bool(content)
    return found


def opens_to_write(event, arguments):
    return event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)


def states_along(command):
    """What ``kill -9`` would leave before and after each call that changes a file, and while the result is printed."""
    states = []

    def note():
        if (state := on_disk()) not in states:
            states.append(state)

    def audit(event, arguments):
        if event in ("os.rename", "os.remove") or opens_to_write(event, arguments):
            note()

    class Screen(io.StringIO):
        def write(self, text):
            note()
            return super().write(text)

    sys.addaudithook(audit)  # it cannot be removed, so this runs in a child
    with redirect_stdout(Screen()):
        main(words(command))
    return states


@pytest.mark.parametrize(
    "command", ["compare", "league", "match", *map(slow, ["bidding", "chart", "study", "sweep", "tune"])]
)
def test_a_command_killed_at_any_write_runs_again_to_the_same_files(command):
    euchre(*words(command))
    whole = results()
    start_afresh()
    states = in_a_child(partial(states_along, command))
    assert isinstance(states, list), states
    assert len(states) > 1
    for state in states:
        start_afresh(state)
        euchre(*words(command))
        assert results() == whole, sorted(state)


def with_room_for(files, command):
    """What the command says when the disk fills a few bytes into the next file after so many. None if it finishes."""
    opened = count()

    def audit(event, arguments):
        if opens_to_write(event, arguments) and next(opened) == files:
            fill_the_disk(60)

    sys.addaudithook(audit)
    try:
        with redirect_stderr(io.StringIO()) as printed:
            euchre(*words(command))
    except SystemExit as exited:
        return f"{printed.getvalue()}{exited.code}"


@pytest.mark.parametrize("command", ["compare", "league", *map(slow, ["bidding", "chart", "study", "sweep", "tune"])])
def test_a_command_whose_disk_fills_at_any_write_names_the_file_and_runs_again(command):
    euchre(*words(command))
    whole = results()
    for files in count():
        start_afresh()
        if (message := in_a_child(partial(with_room_for, files, command))) is None:
            break
        assert re.search(r"could not write \S*out/", message)
        euchre(*words(command))
        assert results() == whole
    assert files > 0


def test_a_command_whose_printed_result_finds_no_room_says_so_once_and_runs_again():
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "euchre_env", *words("compare"), "--json"]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ended.returncode, ended.stderr.count(os.strerror(errno.ENOSPC))) == (2, 1)
    assert "heuristic" in euchre(*words("compare"))


def test_a_reader_that_has_had_enough_leaves_a_finished_result():
    class Closed(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    with redirect_stdout(Closed()), pytest.raises(SystemExit, match="1"):
        main(words("compare"))
    assert "already exists" in mistake(*words("compare"), "--seed", 1)


@pytest.mark.slow
def test_bidding_runs_again_after_a_real_kill():
    euchre(*words("bidding"))
    whole = results()
    start_afresh()
    unread, full = os.pipe()
    os.set_blocking(full, False)
    os.write(full, bytes(2**22))  # so that the command cannot finish, however late the kill comes
    os.set_blocking(full, True)
    with subprocess.Popen([sys.executable, "-m", "euchre_env", *words("bidding")], stdout=full) as run:
        while run.poll() is None and not any(OUT.glob("*result.json*")):
            time.sleep(0.0005)
        run.kill()
    os.close(unread), os.close(full)
    assert run.returncode == -signal.SIGKILL
    euchre(*words("bidding"))
    assert results() == whole


@pytest.fixture
def half_written():
    """What a killed ``compare`` leaves: one of its two files."""
    states = in_a_child(partial(states_along, "compare"))
    start_afresh(next(state for state in states if OUT / "table.csv" in state))
    assert not (OUT / "table.tex").exists()


def test_what_a_killed_command_left_gives_way_to_other_options(half_written):
    before = (OUT / "table.csv").read_bytes()
    euchre(*words("compare"), "--seed", 1)
    assert (OUT / "table.csv").read_bytes() != before
    assert {path.name for path in on_disk()} == {"notes.txt", "table.csv", "table.tex"}


@pytest.mark.parametrize("name", ["table.csv", "table.tex"])
def test_a_file_that_the_user_has_since_edited_or_added_is_kept(half_written, name):
    with (OUT / name).open("ab") as file:
        file.write(b"my remark")
    before = on_disk()
    assert f"{name} already exists" in mistake(*words("compare"))
    assert on_disk() == before


def test_a_file_that_appears_during_the_work_is_kept():
    Path("bot.py").write_text("open('out/table.tex', 'w').write('mine')\nbot = lambda situation: situation.legal[0]")
    assert "already exists" in mistake(*words("compare"), "bot.py:bot")
    assert on_disk() == {OUT / "notes.txt": b"my own", OUT / "table.tex": b"mine"}


def test_a_sweep_goes_on_only_in_its_own_unfinished_folder():
    Path("other.toml").write_text(Path("sweep.toml").read_text().replace("seeds = 0", "seeds = 1"))

    def cramped():
        fill_the_disk(20_000)  # too little for a checkpoint
        euchre(*words("sweep"))

    assert "could not write" in in_a_child(cramped)
    assert "another config" in mistake("sweep", "other.toml", "--out", "out/sweep")
    assert "not an empty folder" in mistake("sweep", "sweep.toml", "--out", "out")
    euchre(*words("sweep"))
    finished = on_disk()
    assert "add --resume" in mistake(*words("sweep"))
    assert on_disk() == finished
