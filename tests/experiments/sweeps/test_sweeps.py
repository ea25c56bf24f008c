"""Sweeps, comparisons and best responses."""

import csv
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np
import pytest

from euchre_env import EuchreError, agents, experiments
from euchre_env.agents.evaluation.intervals import Bounds
from euchre_env.experiments.common.jobs import Failure, run_jobs
from euchre_env.experiments.contests.comparisons import between_groups
from euchre_env.experiments.sweeps.trials import SweepConfig, trials_of

from support.commands import euchre, euchre_json, mistake
from support.manual import PAGES, blocks
from support.paths import ROOT
from support.tiny import TINY, train, weights

BASE = TINY | {"decisions": 1500, "checkpoint_seconds": 0}

# Kills its process in mid-run, once.
DIES_ONCE = """
import os, pathlib
calls = []
def reward(hands, rewards):
    calls.append(1)
    died = pathlib.Path(__file__).with_name("died")
    if len(calls) == 3 and not died.exists():
        died.touch()
        os.kill(os.getpid(), 9)
    return rewards
def honest(hands, rewards):
    return rewards
"""


@pytest.fixture
def risky(tmp_path):
    (tmp_path / "risk.py").write_text(DIES_ONCE)
    return {
        "seeds": 0,
        "base": BASE,
        "grid": {"reward": [f"{tmp_path}/risk.py:{name}" for name in ("reward", "honest")]},
    }


def test_a_grid_is_crossed_with_draws_and_seeds():
    random = {"optimizer": {"learning_rate": {"log_uniform": [1e-4, 1e-2]}}, "tables": {"choice": [8, 16]}}
    plan = SweepConfig(seeds=[3, 4], grid={"ppo": {"clip": [0.1, 0.3]}}, random=random, samples=50)
    configs = [trial.config for trial in trials_of(plan)]
    assert len({each.model_dump_json() for each in configs}) == 200
    assert {(each.seed, each.ppo.clip) for each in configs} == {(3, 0.1), (4, 0.1), (3, 0.3), (4, 0.3)}
    assert {each.tables for each in configs} == {8, 16}
    assert 0.35 < np.mean([each.optimizer.learning_rate < 1e-3 for each in configs]) < 0.65
    assert configs == [trial.config for trial in trials_of(plan)]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"gird": {}}, "did you mean 'grid'"),
        ({"grid": {"ppo.clpi": [1]}}, "did you mean 'ppo.clip'"),
        ({"grid": {"ppo.clip": 0.1}}, "must be a list"),
        ({"grid": {"seed": [1]}}, "go in `seeds`"),
        ({"random": {"ppo.clip": [0.1, 0.2]}}, "uniform or log_uniform"),
        ({"random": {"ppo.clip": {"log_uniform": [0, 1]}}}, "both over 0"),
        ({"grid": {"tables": list(range(1, 5000))}}, "at most 10,000 trials"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, fields, message):
    with pytest.raises(EuchreError, match=message):
        experiments.sweep(fields, out=tmp_path / "sweep")
    assert not (tmp_path / "sweep").exists()


def test_a_failed_job_loses_no_other():
    results = dict(
        run_jobs([partial(int, "x"), partial(os._exit, 3), partial(print, "noise"), partial(int, "7")], 2, 1, None)
    )
    assert "ValueError" in results[0].message
    assert [results[1], results[2], results[3]] == [Failure("its process ended with status 3"), None, 7]


@pytest.mark.slow
def test_a_killed_trial_resumes_to_the_same_weights(tmp_path, risky):
    out = tmp_path / "sweep"
    assert [row["error"] for row in experiments.sweep(risky, out=out).rows()] == [
        "its process ended with status -9",
        None,
    ]
    with pytest.raises(EuchreError, match="no sweep of this config"):
        experiments.sweep(risky | {"seeds": 1}, out=out, resume=True)
    result = experiments.sweep(risky, out=out)
    with pytest.raises(EuchreError, match="add --resume"):
        experiments.sweep(risky, out=out)
    assert weights(out / "setting-000" / "seed-0") == weights(out / "setting-001" / "seed-0")
    tuning = agents.match(out / "setting-000" / "seed-0", "passer", deals=4, purpose="tuning").points_per_hand
    table = list(csv.DictReader((out / "results.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [float(row["points_per_hand"]) for row in table] == [tuning, tuning]
    assert len(result.settings()) == 2
    assert (out / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert len(list((out / "hparams").glob("setting-*/seed-0/events.*"))) == 2


@pytest.fixture
def cluster(monkeypatch, tmp_path_factory):
    """A real one-node Ray cluster on loopback."""
    monkeypatch.chdir(tmp_path_factory.mktemp("ray"))
    (keep_ray_here,) = (block for block in blocks(PAGES[ROOT / "docs" / "libraries.md"]) if "ray_bootstrap" in block)
    with mock.patch.dict(os.environ):
        exec(keep_ray_here, {})
        variables = dict(os.environ)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--head --block --node-ip-address=127.0.0.1 --port={port} --num-cpus=2 --include-dashboard=false"
    command = [Path(sys.executable).with_name("ray"), "start", *options.split(), "--disable-usage-stats"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"PYTHONUNBUFFERED": "1"}
    ) as head:
        try:
            assert any("Ray runtime started" in line for line in head.stdout)
            yield f"127.0.0.1:{port}"
        finally:
            head.terminate()
            head.communicate()


# Ray reads the variables that keep it on loopback when it is imported. Another test may have imported it already,
# through TorchRL, so the client runs in a new process.
ON_THE_CLUSTER = """
import json, pathlib, sys
from euchre_env import experiments
config, out, address = json.loads(sys.argv[1])
trials = experiments.sweep(config, out=out, address=address).rows()
league = experiments.league(["heuristic", "passer"], deals=50, address=address).rows()
pathlib.Path("rows.json").write_text(json.dumps([trials, league]))
"""


@pytest.mark.slow
def test_on_ray_a_killed_worker_is_replaced(tmp_path, risky, cluster):
    arguments = json.dumps([risky, str(tmp_path / "sweep"), cluster])
    subprocess.run([sys.executable, "-c", ON_THE_CLUSTER, arguments], check=True, timeout=300)
    trials, league = json.loads(Path("rows.json").read_text())
    assert (tmp_path / "died").exists()
    assert [row["error"] for row in trials] == [None, None]
    assert len({weights(tmp_path / "sweep" / row["run"]) for row in trials}) == 1
    assert league == experiments.league(["heuristic", "passer"], deals=50).rows()


def test_a_league_is_the_same_in_other_processes():
    field = ["random", "passer"]
    assert experiments.league(field, deals=50, workers=2).rows() == experiments.league(field, deals=50).rows()


def test_a_job_that_calls_exit_fails_alone_and_the_environment_is_left_as_it_was():
    before = dict(os.environ)
    results = dict(run_jobs([partial(sys.exit, 3), partial(int, "7")], 1, 1, None))
    assert results == {0: Failure("it called sys.exit(3)"), 1: 7}
    assert dict(os.environ) == before


def test_a_function_from_a_notebook_plays_in_other_processes(monkeypatch):
    exec("def from_a_cell(situation): return situation.legal[0]", cell := {"__name__": "__main__"})
    monkeypatch.setattr("__main__.from_a_cell", cell["from_a_cell"], raising=False)
    field = [cell["from_a_cell"], "passer"]
    assert experiments.league(field, deals=20, workers=2).rows() == experiments.league(field, deals=20).rows()


def test_an_agent_that_no_other_process_can_load_is_refused_with_the_remedy(monkeypatch, capfd):
    monkeypatch.setitem(sys.modules, "only_here", module := ModuleType("only_here"))
    exec("def bot(situation): return situation.legal[0]", vars(module))
    lock = threading.Lock()
    for bot in (lambda situation: lock and situation.legal[0], module.bot):
        with pytest.raises(EuchreError, match="put your function in a file"):
            experiments.league([bot, "passer"], deals=2, workers=2)
    assert "Traceback" not in capfd.readouterr().err


def test_a_script_without_a_main_guard_runs_once_and_imports_nothing_from_the_working_folder(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import functools\nfrom euchre_env.experiments.common.jobs import run_jobs\n"
        "print(list(run_jobs([functools.partial(print, 'noise')], 1, 1, None)))"
    )
    (folder := tmp_path / "elsewhere").mkdir()
    for name in ("pickle", "signal", "loky", "multiprocessing"):
        (folder / f"{name}.py").write_text("open('ran', 'w').close()")
    done = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr, (folder / "ran").exists()) == ("[(0, None)]\n", "noise\n", False)


def test_a_comparison_sees_the_spread_of_the_seeds_and_of_the_deals():
    rng = np.random.default_rng(0)
    seeds, deals = rng.normal(size=(30, 1, 1)), rng.normal(size=(1, 1, 2500)).clip(-4, 4)
    for results, error in [(seeds + 0 * deals, seeds.std(ddof=1) / 30**0.5), (deals + 0 * seeds, deals.std() / 50)]:
        assert between_groups(results, Bounds(-4, 4)).margin == pytest.approx(1.96 * error, rel=0.15)


def test_compare_plays_every_run_and_keeps_names_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [train(Path("=a_b&c", str(seed)), seed=seed).agent for seed in range(2)]
    (row,) = euchre_json("compare", "=a_b&c", "passer", "--deals", 50, "--csv", "t.csv", "--latex", "t.tex")["results"]
    expected = np.mean([agents.match(run, "passer", deals=50).points_per_hand for run in runs])
    assert (row["runs"], row["points_per_hand"]) == (2, pytest.approx(expected))
    assert "\n'=a_b&c," in Path("t.csv").read_text()
    assert r"=a\_b\&c & passer" in Path("t.tex").read_text()
    assert "already exists" in mistake("compare", "random", "passer", "--csv", "t.csv")


def test_compare_leaves_out_unfinished_runs_and_says_so(tmp_path):
    def die(result):
        raise RuntimeError

    finished = train(tmp_path / "0").agent
    with pytest.raises(RuntimeError):
        agents.train(TINY, out=tmp_path / "1", decisions=10**6, seed=1, progress=die)
    shutil.copytree(tmp_path / "1", tmp_path / "2", ignore=shutil.ignore_patterns("*.safetensors"))
    words = ("compare", tmp_path, "passer", "--deals", 50)
    printed = euchre_json(*words)
    assert printed["results"][0]["runs"] == 1
    assert printed["results"][0]["points_per_hand"] == agents.match(finished, "passer", deals=50).points_per_hand
    assert [(Path(run["run"]).name, run["left_out"]) for run in printed["unfinished"]] == [("1", True), ("2", True)]
    assert "1 is left out as unfinished" in euchre(*words)
    assert "1 is unfinished" in euchre("compare", tmp_path / "1", "passer", "--deals", 50)
    shutil.rmtree(tmp_path / "0")
    assert "every run of" in mistake(*words)


def test_a_best_response_starts_from_the_champion_and_faces_the_target(tmp_path):
    words = ["--decisions", 1, "--tables", 16, "--evaluation.deals", 4, "--deals", 300, "--out", tmp_path]
    printed = euchre_json("exploit", "passer", *words)
    assert printed["ci95"][0] > 0.5
    assert printed["ci95"] == list(agents.match(printed["agent"], "passer", deals=300).ci95)
    assert "lower bound" in euchre("exploit", "passer", *words, "--resume")
    assert "cannot play classic" in mistake("exploit", "passer", "--rules", "classic", "--init", "champion")


def test_a_sweep_of_the_first_format_resumes_with_its_own_defaults(tmp_path):
    base = {"decisions": 1, "tables": 4, "network.hidden": 4, "evaluation": {"against": "passer", "final_deals": 2}}
    experiments.sweep({"format": 1, "seeds": 0, "base": base}, out=tmp_path)
    (tmp_path / "setting-000" / "seed-0" / "trial.json").unlink()
    resumed = experiments.sweep({"seeds": 0, "base": base}, out=tmp_path, resume=True)
    assert (resumed.trials[0].config.algorithm, resumed.rows()[0]["error"]) == ("ppo", None)


def test_an_exploit_of_the_first_format_resumes_against_the_first_champion(tmp_path):
    small = {"tables": 4, "evaluation": {"against": "passer", "deals": 2, "final_deals": 2}}
    agents.train({"format": 1}, out=tmp_path, decisions=1, init="champion", frozen={"opponents": "champion"}, **small)
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace("champion-v1", "champion").replace("format = 2", "format = 1"))
    resumed = experiments.exploit("champion", out=tmp_path, resume=True, decisions=100, deals=2)
    assert (resumed.run.config.algorithm, resumed.gain.names[1]) == ("ppo", "champion-v1")
