"""Running code in a process that has the stand-in device."""

import json
import os
import subprocess
import sys
import traceback
from pathlib import Path
from typing import NamedTuple

from support import second_device
from support.paths import ROOT

_OUTCOMES = "outcomes.json"


class Outcome(NamedTuple):
    error: str  # a traceback, or empty
    synchronisations: dict[str, int]  # by "file:line operation"


def run_with_device(snippets, folder):
    """Run named pieces of code in order, in one new process in the folder, and return the `Outcome` of each."""
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT / "tests"), *sys.path])}
    command = [sys.executable, "-m", __name__]
    subprocess.run(command, input=json.dumps(snippets), text=True, cwd=folder, env=variables, check=True, timeout=900)
    return {name: Outcome(*fields) for name, fields in json.loads((folder / _OUTCOMES).read_text()).items()}


def _attempt(code):
    second_device.synchronisations.clear()
    error = ""
    try:
        exec(code, {})
    except Exception:
        error = traceback.format_exc()
    return Outcome(error, dict(second_device.synchronisations))


if __name__ == "__main__":
    second_device.register()
    Path(_OUTCOMES).write_text(json.dumps({name: _attempt(code) for name, code in json.load(sys.stdin).items()}))
