"""Where measured hands are kept: the tables that ship with the package, and the user's cache."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from euchre_env.agents.base import Agent
from euchre_env.agents.built_ins import pinned
from euchre_env.agents.evaluation.lineups import Lineup
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.util.files import new_file
from euchre_env.util.types import Array

TABLES_FORMAT = 1
_CACHE_FORMAT = 1
SHIPPED = Path(__file__).with_name("tables")  # a file for each agent or line-up, written by `build_tables.py`


def shipped_counts(agent: Agent) -> Array | None:
    """Return the `Equity.counts` that ship for a built-in agent or line-up under its rules, or None if none do."""
    roles = (agent.own, agent.partner, agent.opponents) if isinstance(agent, Lineup) else (agent,)
    name = ",".join(pinned(role.spec or "").strip().lower().removesuffix(":transfer=true") for role in roles)
    files = {file.stem: file for file in SHIPPED.glob("*.json")}
    if file := files.get("heuristic-v1" if name == "heuristic" else name):
        for rules, counts in json.loads(file.read_bytes())["counts"].items():
            if Rules.of(rules) == agent.rules:
                return np.array(counts)
    return None


class HandCache:
    """A cache of an agent's play: for each episode number, the net points of the dealer's side.

    It is kept on disk only if the agent, or each agent of a line-up, came from a spec, since its description then
    includes the hashes of its files. For a function or an object, there would be no way to notice an edit.
    """

    def __init__(self, agent: Agent, seed: int) -> None:
        key = [_CACHE_FORMAT, agent.describe(), agent.rules.model_dump(), seed, agent.seed if agent.sampled else None]
        digest = hashlib.sha256(json.dumps(key, sort_keys=True, default=str).encode()).hexdigest()
        has_spec = all(part.spec for part in agent.parts) if isinstance(agent, Lineup) else agent.spec
        self._file = user_cache_path("euchre-env") / "equity" / f"{digest[:32]}.npz" if has_spec else None
        self.clear()
        if self._file:
            with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(self._file) as stored:
                self.episodes, self._margins = stored["steps"].cumsum(), stored["margins"]

    def clear(self) -> None:
        """Empty the cache in memory. The file is replaced when new hands are saved."""
        self.episodes, self._margins = np.empty(0, np.int64), np.empty(0, np.int8)  # both sorted by episode
        self._added: list[tuple[Array, Array]] = []

    def add(self, episodes: Array, margins: Array) -> None:
        """Add the results of some hands. `find` sees them only after `save`."""
        self._added.append((episodes, margins))

    def find(self, episodes: Array) -> Array:
        """Return the net points of some episodes, all of which must be in the cache."""
        return np.asarray(self._margins[np.searchsorted(self.episodes, episodes)])

    def save(self) -> None:
        """Merge in the added hands, and write the cache's file if it has one."""
        if not self._added:
            return
        episodes, margins = map(np.concatenate, zip((self.episodes, self._margins), *self._added, strict=True))
        order = np.argsort(episodes)
        self.episodes, self._margins, self._added = episodes[order], margins[order], []
        if self._file:
            with suppress(OSError, EuchreError):  # a cache that cannot be written costs only time
                self._file.parent.mkdir(parents=True, exist_ok=True)
                with new_file(self._file, overwrite=True) as file:
                    np.savez_compressed(file, steps=np.diff(self.episodes, prepend=0), margins=self._margins)
