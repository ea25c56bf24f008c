"""Telling a finished run's folder from an unfinished one."""

import shutil
import subprocess
import sys

import pytest

from euchre_env import agents
from euchre_env.agents.run_status import unfinished

from support.paths import STORED
from support.tiny import TINY


@pytest.fixture(params=["format-1", "format-2"])
def stored(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "run")


def test_a_stored_run_is_finished_until_its_budget_is_raised(stored):
    assert unfinished(stored) is None
    config = stored / "config.toml"
    config.write_text(config.read_text().replace("decisions = 600", "decisions = 6000\nminutes = 2"))
    reached = {"649 of 6,000 decisions and 0.028 of 2 minutes", "665 of 6,000 decisions and 0.319 of 2 minutes"}
    assert unfinished(stored).removeprefix("it has trained for only ") in reached


def test_a_run_that_died_as_it_started_is_unfinished(stored):
    (stored / "run.json").unlink()
    assert "do not say how far it got" in unfinished(stored)
    (stored / "weights.safetensors").unlink()
    assert unfinished(stored) == "it stopped before it saved any weights"


def test_a_run_that_died_at_no_decisions_is_unfinished(tmp_path):
    with pytest.raises(ZeroDivisionError):
        agents.train(TINY, out=tmp_path, decisions=5000, progress=lambda _: 1 / 0)
    assert unfinished(tmp_path) == "it has trained for only 0 of 5,000 decisions"


def test_asking_imports_no_torch():
    code = "import sys, euchre_env.agents.run_status; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
