import os
from contextvars import Context

import pytest

# Tests run side by side, so each keeps to one thread unless it asks for more.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_folders(tmp_path_factory):
    """Equity tables and the record of trusted code go to temporary folders, in subprocesses too."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name)))
        yield


@pytest.fixture
def no_workers(monkeypatch):
    """Trials in the sweep's own process. They die with it, as test_crashes.py shows that workers do."""
    from euchre_env.experiments.common import jobs

    def here(listed, *_):
        # Each in an empty context, since a worker does not inherit the context variables of the command.
        yield from ((index, Context().run(jobs._attempt, job, ".")) for index, job in enumerate(listed))

    monkeypatch.setattr(jobs, "_on_this_machine", here)
