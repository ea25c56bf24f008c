"""Habits of laptops and notebooks: other processes, threads, old consoles, odd paths and Ctrl-C."""

import contextlib
import io
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from euchre_env import BatchEnv, agents, records
from euchre_env.experiments.cli.app import COMMANDS, INTERRUPTED, main

from support.notation import HANDS, deal, game, saved
from support.paths import ROOT
from support.tiny import TINY, TINY_FLAGS, train, weights

BOT = "my bots ♥ 名/a bot.py:bot"
TRAINING = "|".join(flag for flag in TINY_FLAGS if not flag.startswith(("--threads", "--evaluation.against")))
# Commands with `|` between their words, each with what makes it short and what makes it long.
RUNS = {
    "train": (f"{TRAINING}|--evaluation.against={BOT}|--out=OUT", "--decisions=1", "--minutes=9"),
    "match": (f"{BOT}|heuristic|--record=OUT", "--deals=2", "--deals=100000"),
    "league": (f"{BOT}|passer|heuristic|--logdir=OUT", "--deals=2", "--deals=1000000"),
    "compare": (f"{BOT}|passer|--csv=OUT", "--deals=2", "--deals=1000000"),
    "bidding": (f"{BOT}|balanced|--against=heuristic|--play=heuristic|--out=OUT", "--deals=20", "--deals=100000"),
    "tune": (
        f"cautious|--against={BOT}|--play=heuristic|--deals=20|--out=OUT.toml",
        "--tuning-deals=20",
        "--minutes=9",
    ),
    "study": ("next|--agent=heuristic|--out=OUT", "--hands=500", "--hands=10000000|--situations=1000000"),
    "exploit": (f"{BOT}|--tables=16|--evaluation.deals=2|--deals=2|--out=OUT", "--decisions=1", "--minutes=9"),
    "equilibrium": ("--out=OUT", "--iterations=2", "--target=0"),
    "sweep": ("a sweep.toml|--out=OUT", "--workers=1", None),
    "advise": ("--hand=J♥ A♥ A♦ 9♣ 10♣|--up=K♥", "--precision=0.5", "--precision=0.02"),
    "chart": ("--out=OUT", "--agent=heuristic|--deals=200", "--deals=1000000"),
    "equity": ("--agent=champion", "--hands=10", "--hands=100000"),
    "review": ("game.egn|--all|--html=OUT", "--agent=heuristic|--worlds=8", "--worlds=4096"),
    "play": (f"{BOT}|--hints=heuristic|--seed=0|--record=OUT", "--pause=0", None),
    "export": (f"{BOT}|--out=OUT", "--deals=2", "--deals=100000"),
    "rules": ("british", "--json", None),
}


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A working folder with a user's files, all under names with spaces and letters that cp1252 lacks."""
    (folder := tmp_path / "My Documents 名" / "my bots ♥ 名").mkdir(parents=True)
    monkeypatch.chdir(folder.parent)
    monkeypatch.setattr("sys.stdin", io.StringIO("?\n" + "1\n" * 12))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    (folder / "a bot.py").write_text("# ♥\ndef bot(situation):\n    return situation.legal[0]\n", encoding="utf-8")
    base = "\n".join(f"{key} = {value!r}" for key, value in (TINY | {"decisions": 1}).items())
    Path("a sweep.toml").write_text(f"seeds = 0\n[base]\n{base}", encoding="utf-8")
    saved(Path(), game(*[deal(hands=HANDS, discard="Kd")] * 8, players=("北", "Éast ♥", "South", "West")))


def in_cp1252(command, size, out="résultats ♥"):
    words = f"{RUNS[command][0]}|{size}".replace("OUT", out).split("|")
    consoles = [io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True) for _ in range(2)]
    with contextlib.redirect_stdout(consoles[0]), contextlib.redirect_stderr(consoles[1]):
        main([command, *words])
    return consoles[0].buffer.getvalue().decode("cp1252")


def test_every_command_is_tried():
    assert set(RUNS) == set(COMMANDS) - {"bench"}


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name not in ("match", "review", "play", "rules")))
        for name in RUNS
    ],
)
def test_a_command_works_on_a_cp1252_console_with_spaces_in_its_paths(desk, command):
    printed = in_cp1252(command, RUNS[command][1])
    assert printed
    assert set(re.findall(r"\\u[0-9a-f]{4}", printed)) <= {r"\u2665", r"\u540d", r"\u5317"}, "only the user's own"


def longest_deafness(work, seconds):
    """Press Ctrl-C after so much processor time. Returns the longest that a press would have had to wait."""
    ticks = [time.process_time()]

    def tick(*_):
        if ticks[-1] < ticks[0] + seconds:
            ticks.append(time.process_time())
        if ticks[-1] >= ticks[0] + seconds:
            signal.setitimer(signal.ITIMER_PROF, 0.5, 0.5)  # Python itself loses a press that lands in a finalizer
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGPROF, tick), signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, 0.02, 0.02)
    try:
        with pytest.raises((KeyboardInterrupt, SystemExit)) as stopped:
            work()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before[0])
        signal.signal(signal.SIGINT, before[1])
    assert getattr(stopped.value, "code", INTERRUPTED) == INTERRUPTED
    return max(later - earlier for earlier, later in pairwise([*ticks, time.process_time()]))


@pytest.mark.slow
@pytest.mark.parametrize("command", [name for name in RUNS if RUNS[name][2]])
def test_ctrl_c_stops_a_command_within_a_second(desk, command):
    in_cp1252(command, f"{RUNS[command][1]}|--threads=1")  # compiles
    assert longest_deafness(lambda: in_cp1252(command, f"{RUNS[command][2]}|--threads=1", "long"), 1.5) < 1


@pytest.mark.parametrize(
    ("spec", "rules"),
    [
        ("pimc", "standard"),
        ("ismcts", "standard"),
        ("oracle", "standard"),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in [
                ("pimc:worlds=10000", "six-hand"),
                ("ismcts:iterations=100000", "six-hand"),
                ("oracle", "six-hand"),
                ("search", "standard"),
            ]
        ),
    ],
)
def test_ctrl_c_stops_a_search_within_a_second(spec, rules):
    small, large = BatchEnv(1), BatchEnv(20_000, rules)
    small.reset(), large.reset()
    agents.load(spec.partition(":")[0]).act(small.view(reveal=True))  # compiles
    agent, view = agents.load(spec, rules, threads=1), large.view(reveal=True)
    assert longest_deafness(lambda: agent.act(view), 0.2) < 1


def test_two_threads_get_what_one_does():
    def work(seed):
        batch, shared_moves = BatchEnv(64, seed=seed), []
        batch.reset()
        for _ in range(20):
            shared_moves.append(shared.act(batch.view()))
            batch.step(shared_moves[-1])
        return np.array(shared_moves).tolist(), agents.match("champion", "pimc:worlds=2", deals=20, seed=seed).ci95

    shared = agents.load("champion")
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, range(2))) == list(map(work, range(2)))


def test_two_threads_train_as_one_does(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        runs = [*pool.map(train, [tmp_path / "a", tmp_path / "b"]), train(tmp_path / "alone")]
    assert len({weights(run.folder) for run in runs}) == 1


IN_SUBPROCESSES = """
import functools, sys
import torch
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
from euchre_env import agents

def rewards(envs):
    envs.seed(0)
    envs.reset()
    paid = [envs.step([mask.argmax() for mask in envs.env_method("action_masks")])[1].tolist() for _ in range(30)]
    envs.close()
    return paid

if __name__ == "__main__":
    torch.set_num_threads(2)
    agents.match("champion", "pimc:worlds=2", deals=500, threads=2)  # starts PyTorch's threads and ours
    make = functools.partial(agents.OneSeatEnv, partner="champion", opponents="pimc:worlds=2", threads=2)
    assert rewards(SubprocVecEnv([make], sys.argv[1])) == rewards(DummyVecEnv([make]))
"""


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_subprocvecenv_works_after_the_parent_has_used_threads(tmp_path, method):
    (tmp_path / "script.py").write_text(IN_SUBPROCESSES)
    command, variables = (
        [sys.executable, tmp_path / "script.py", method],
        os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "PASSIVE"},
    )
    with subprocess.Popen(command, env=variables, start_new_session=True) as script:
        try:
            assert script.wait(120) == 0
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(script.pid, signal.SIGKILL)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    agents.match("heuristic", "passer", deals=2, record="~/games", logdir="~/logs")
    records.write(records.read("~/games/deals-1-2-a.egn"), "~/copy.egn")
    assert {path.name for path in tmp_path.iterdir()} == {"work", "games", "logs", "copy.egn"}
    assert not list(Path().iterdir())


UNIX_ONLY = re.compile(
    r"\b(import|from) (fcntl|resource|pwd|grp|termios|tty|pty|curses|readline)\b|preexec_fn|pass_fds|/(tmp|dev|proc)/"
    r"|\bos\.(fork|killpg|setsid|getuid|uname|sysconf|sched_\w+|register_at_fork|getloadavg|mkfifo|nice|O_NOFOLLOW)\b"
    r"|\bsignal\.(SIG(KILL|HUP|ALRM|PIPE|CHLD|QUIT|USR.)|alarm|setitimer|pthread_\w+)\b"
)
DEFAULT_ENCODING = re.compile(
    r"(?<!archive)(?<!gzip)\.(read_text|write_text|open)\((?!.*(encoding=|\"[rwxa]b\"|os\.devnull))"
)


def test_the_source_needs_no_unix_and_no_particular_locale():
    sources = [path for folder in ("euchre_env", "agents", "experiments") for path in (ROOT / folder).rglob("*.py")]
    for path in sources:
        text = path.read_text(encoding="utf-8")
        asks_first = 'hasattr(os, "' in text or "os.path.exists(status)" in text
        assert asks_first or not UNIX_ONLY.search(text), path
        assert not DEFAULT_ENCODING.search(text), path
