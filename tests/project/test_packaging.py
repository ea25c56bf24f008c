"""The lock file, the compile cache, and the package as users install it."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.paths import ROOT
from support.tiny import TINY_FLAGS

FOLDERS = {
    "euchre_env": "euchre_env",
    "agents": "euchre_env/agents",
    "configs": "euchre_env/configs",
    "experiments": "euchre_env/experiments",
}


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_baselines_play_without_torch():
    script = (
        "import sys, euchre_env; euchre_env.agents.match('heuristic', 'passer', deals=2); print('torch' in sys.modules)"
    )
    assert run(sys.executable, "-c", script) == "False\n"


def test_the_lock_file_is_plain_pins():
    lines = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if not line.startswith("#")]
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []


def test_the_compile_cache_notices_a_change_in_a_callee(tmp_path):
    package = shutil.copytree(
        ROOT / "euchre_env", tmp_path / "euchre_env", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "caller.py").write_text(
        "from euchre_env.callee import answer\nfrom euchre_env.engine.jit.decorators import kernel\n"
        "@kernel\ndef ask():\n    return answer()\nprint(ask())\n"
    )
    for answer in (1, 22):
        callee = f"from euchre_env.engine.jit.decorators import rule\n@rule\ndef answer():\n    return {answer}\n"
        (package / "callee.py").write_text(callee)
        assert run(sys.executable, "-c", "import euchre_env.caller", cwd=tmp_path) == f"{answer}\n"


@pytest.mark.slow
def test_installed_from_git_it_trains_beside_a_users_own_folders(tmp_path):
    clone, site, work = tmp_path / "clone", tmp_path / "site", tmp_path / "my work"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, clone / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    sources = {
        f"{target}/{path.relative_to(clone / folder).as_posix()}"
        for folder, target in FOLDERS.items()
        for path in (clone / folder).rglob("*.*")
    }
    for words in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test"):
        run("git", *words.split(), cwd=clone)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, f"git+{clone.as_uri()}")
    (wheel,) = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name} == sources

    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel)
    for theirs in ("agents", "experiments", "configs"):
        (work / theirs).mkdir(parents=True)
        (work / theirs / "__init__.py").write_text("raise RuntimeError('this belongs to the user')")
    where = run(
        sys.executable, "-c", "from euchre_env import agents; print(agents.__file__)", cwd=work, PYTHONPATH=str(site)
    )
    assert where.startswith(str(site))
    command = (sys.executable, "-m", "euchre_env", "train", "default", "--decisions=500", "--json", *TINY_FLAGS)
    assert Path(json.loads(run(*command, cwd=work, PYTHONPATH=str(site)))["agent"]).parent == work / "runs"
