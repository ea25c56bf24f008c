"""What is imported and compiled at the start, and where compiled code is kept."""

import ctypes
import os
import shutil
import subprocess
import sys

import pytest

from support.paths import ROOT

PACKAGE = ROOT / "euchre_env"
PROBE = "from euchre_env.engine.jit.decorators import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"
ASK = "from euchre_env.probe import twice; print(twice(21), twice(0.5), len(twice.stats.cache_misses))"
FIRST_STEP = """
import euchre_env
from euchre_env.engine.episodes import step_tables
batch = euchre_env.BatchEnv(2)
print(batch.step(batch.reset().action_mask.argmax(axis=1)).observation.tobytes().hex())
print(len(step_tables.stats.cache_misses))
"""
_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1


def heed_permissions():
    """Root writes anywhere, unless it gives that up."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0)


def start(code, site=None, **variables):
    inherited = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=site,
        env=inherited | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_permissions if site else None,
    )


def finish(process):
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    return printed.split(), errors.splitlines()


@pytest.fixture
def site(tmp_path):
    """A folder with a copy of the package that has nothing compiled."""
    shutil.copytree(PACKAGE, tmp_path / "site" / "euchre_env", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "site" / "euchre_env" / "probe.py").write_text(PROBE)
    return tmp_path / "site"


@pytest.fixture
def read_only_site(site):
    paths = [site, *site.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    attempt = start("open('euchre_env/new', 'w')", site)
    assert "PermissionError" in attempt.communicate()[1]
    yield site
    for path in paths:
        path.chmod(0o755)


def test_with_numbas_jit_disabled_the_engine_is_compiled_and_the_users_function_is_not():
    mine = "import numba; print(type(numba.njit(lambda: 0)).__name__)"
    printed = finish(start(FIRST_STEP + mine, NUMBA_DISABLE_JIT=1))[0]
    assert (printed[0], printed[-1]) == (finish(start(FIRST_STEP))[0][0], "function")


def test_with_numbas_jit_disabled_a_kernel_is_compiled_afresh_with_its_callees(site):
    (site / "euchre_env" / "probe.py").write_text(
        "from euchre_env.engine.jit.decorators import kernel\nfrom euchre_env.engine.bitsets import nth\n"
        "@kernel\ndef second(bits):\n    return nth(bits, 1)\n"
    )
    ask = "from euchre_env.probe import second; print(second(0b10100))"
    assert finish(start(ask, site, NUMBA_DISABLE_JIT=1))[0] == ["4"]


def test_help_imports_no_heavy_library():
    code = "import sys; from euchre_env.experiments.cli.app import main; main(['--help']); print(*sys.modules)"
    printed = set(finish(start(code))[0])
    assert "bench" in printed
    assert not printed & {"numba", "pydantic", "scipy", "torch"}


@pytest.mark.parametrize(
    "imports",
    [
        "import euchre_env, pettingzoo, gymnasium",
        "import gymnasium, euchre_env, pettingzoo",
        "import pettingzoo, euchre_env, gymnasium",
    ],
)
def test_the_ids_are_registered_once_whatever_is_imported_first(imports):
    code = "print(gymnasium.spec('euchre_env/play-v0').entry_point, pettingzoo.spec('aec', 'euchre_env/euchre-v0').id)"
    expected = ["euchre_env.agents.envs.one_seat:OneSeatEnv", "euchre_env/euchre-v0"]
    assert finish(start(f"{imports}; {code}")) == (expected, [])


def test_importing_the_package_leaves_the_import_system_alone():
    code = "import sys, gymnasium, pettingzoo; old = sys.meta_path[:]; import euchre_env; print(sys.meta_path == old)"
    assert finish(start(code))[0] == ["True"]


def test_only_the_first_run_compiles_and_one_line_says_so_and_a_damaged_cache_is_replaced(site):
    printed, (line,) = finish(start(ASK, site))
    assert printed == ["42", "1.0", "2"]
    assert "compiling" in line
    assert finish(start(ASK, site)) == (["42", "1.0", "0"], [])
    (index,) = site.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert finish(start(ASK, site))[0] == ["42", "1.0", "2"]


def test_a_read_only_install_keeps_its_code_in_the_users_cache(read_only_site, tmp_path):
    assert [finish(start(ASK, read_only_site, HOME=tmp_path))[0][2] for _ in range(2)] == ["2", "0"]
    assert list((tmp_path / ".cache").rglob("*.nbi"))


@pytest.mark.parametrize("code", [ASK, pytest.param(FIRST_STEP, marks=pytest.mark.slow)], ids=["probe", "engine"])
def test_with_nowhere_to_write_it_runs_and_names_the_remedy(read_only_site, code):
    printed, (line,) = finish(start(code, read_only_site, HOME=read_only_site))
    assert printed[0] == ("42" if code == ASK else finish(start(code))[0][0])
    assert "NUMBA_CACHE_DIR" in line


@pytest.mark.slow
def test_of_eight_processes_that_start_on_an_empty_cache_one_compiles_and_all_agree(site):
    results = [finish(process)[0] for process in [start(FIRST_STEP, site) for _ in range(8)]]
    assert {observation for observation, _ in results} == {finish(start(FIRST_STEP))[0][0]}
    assert sum(int(compiled) for _, compiled in results) == 1
