"""Workloads that time a whole process: start-up, and commands from start to finish."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from euchre_env.errors import EuchreError
from euchre_env.experiments.speed.measures import Slice, Workload

FIRST_STEP = "import euchre_env; batch = euchre_env.BatchEnv(1); batch.step(batch.reset().action_mask.argmax(axis=1))"
_COMMAND = "from euchre_env.__main__ import main; main()"
_SWEEP = "seeds = [0, 1]\n[base]\ndecisions = 20_000\nevaluation.against = ['passer']\nevaluation.final_deals = 100\n"
_ANSWERS = "1\n" * 1000  # for `euchre play`: always the first option

# The peak memory that the system reports for a child process includes its parent's. So this code runs in the child,
# and writes the child's own peak to a file as it exits. Only Linux provides the figure.
_NOTE_PEAK = """
import atexit, os
def note_peak(status="/proc/self/status"):
    if os.path.exists(status):
        with open(status) as lines, open("peak", "w") as peak:
            peak.writelines(line.split()[1] for line in lines if line.startswith("VmHWM"))
atexit.register(note_peak)
"""


def script(code: str, *words: str, done: int = 1, cold: bool = False, first: tuple[str, ...] = ()) -> Workload:
    """Time Python ``code`` in a new process and a temporary folder, and measure its peak memory.

    ``words`` are its arguments, and ``done`` is the units of work in one run. A ``cold`` process starts with an empty
    Numba cache. ``first`` is the arguments of an untimed ``euchre`` command that runs before it, to make its input.
    """
    while True:
        with TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "sweep.toml").write_text(_SWEEP, encoding="utf-8")
            if first:
                _run(folder, _COMMAND, first, {})
            records = sorted(map(str, folder.rglob("*.egn")))
            arguments = tuple(records[0] if word == "RECORD" else word for word in words)
            started = perf_counter()
            _run(folder, code, arguments, {"NUMBA_CACHE_DIR": name} if cold else {})
            seconds, peak = perf_counter() - started, folder / "peak"
            memory = 1024 * int(peak.read_bytes()) if peak.exists() else None
        yield Slice(done, seconds, memory)


def command(*words: str, done: int = 1, first: tuple[str, ...] = ()) -> Workload:
    """Time ``euchre`` with these arguments. The word ``RECORD`` is replaced by a game file that ``first`` wrote."""
    return script(_COMMAND, *words, done=done, first=first)


def _run(folder: Path, code: str, words: tuple[str, ...], variables: dict[str, str]) -> None:
    paths = [str(Path(path).absolute()) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    ended = subprocess.run(
        [sys.executable, "-c", _NOTE_PEAK + code, *words],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | variables,
        input=_ANSWERS.encode(),
        capture_output=True,
    )
    if ended.returncode:
        last_line = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EuchreError(f"{' '.join(words) or code!r} failed: {last_line.removeprefix('error: ')}")
