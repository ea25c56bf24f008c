"""Self-play as arrays, for offline learning."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.datasets.npz import write_npz
from euchre_env.agents.evaluation.playout import play_out
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.specs import AgentLike, load
from euchre_env.envs.batch import BatchEnv, Episode, Purpose
from euchre_env.errors import EuchreError, whole_number
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.files import PathLike, new_file, require_free, user_path
from euchre_env.util.types import Array, Progress

EXPORT_FORMAT = 1
DEFAULT_DEALS = 10_000
MAX_DEALS = 10**7  # in a file
MAX_BYTES = 2**31  # of observations in memory
ARRAYS = ("observation", "mask", "action", "player", "episode", "return")
_HANDS_A_POINT = 1.2  # roughly, for each point of the target
_HANDS_AT_ONCE = 2048


@dataclass(frozen=True)
class Export:
    """A row for each decision, ordered by episode and then by time. docs/records.md lists the arrays."""

    arrays: Mapping[str, Array] = field(repr=False)
    header: dict[str, Any]

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """As a ``.npz`` file that `numpy.load` reads without pickles."""
        entries = {**_labels(self.header), **self.arrays}
        with new_file(path, overwrite) as file:
            np.savez_compressed(file, **entries)


class _SavedArrays(Mapping[str, Array]):
    """The arrays of an export's file, each read when it is first asked for."""

    def __init__(self, path: Path, header: dict[str, Any]) -> None:
        self._path, self._header, self._read = path.absolute(), json.dumps(header), dict[str, Array]()

    def __getitem__(self, name: str) -> Array:
        if name in ARRAYS and name not in self._read:
            if _saved_header(self._path) != json.loads(self._header):
                raise EuchreError(f"{self._path} no longer holds this export: it was moved or replaced")
            with np.load(self._path) as saved:
                self._read[name] = saved[name]
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(ARRAYS)

    def __len__(self) -> int:
        return len(ARRAYS)


def export(
    agent: AgentLike,
    out: PathLike | None = None,
    *,
    deals: int | None = None,
    matches: int | None = None,
    rules: RulesLike = "standard",
    seed: int = 0,
    purpose: Purpose = "training",
    skip_forced: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Export:
    """Play single deals or whole matches with one agent in every seat, and keep each decision.

    With ``out`` they go to that file as they are made, and the result reads an array from it when first asked.
    """
    if deals is not None and matches is not None:
        raise EuchreError("give a number of deals or a number of matches, not both")
    rules = Rules.of(rules)
    episode: Episode = "hand" if matches is None else "match"
    unit, wanted = ("deals", DEFAULT_DEALS if deals is None else deals) if matches is None else ("matches", matches)
    hand_bytes = rules.seats * (rules.hand_size + 2) * layout_of(rules).size
    most_deals = MAX_BYTES // hand_bytes if out is None else MAX_DEALS
    hands = 1 if matches is None else _hands_a_match(rules)
    units, tables = whole_number(unit, wanted, 1, most_deals // hands), max(_HANDS_AT_ONCE // hands, 1)
    if out is not None:
        require_free(out, overwrite=True)
    player = load(agent, rules, seed, threads)
    settings = {
        unit: units,
        "skip_forced": skip_forced,
        "action_names": list(player.action_names),
        "agent": player.describe(),
        "purpose": purpose,
        **provenance(rules, seed, format=EXPORT_FORMAT),
    }

    def header(decisions: int) -> dict[str, Any]:
        return {"decisions": decisions, **settings}

    def pieces() -> Iterator[dict[str, Array]]:
        room = MAX_BYTES
        for first in range(0, units, tables):
            episodes = np.arange(first, min(first + tables, units))
            batch = BatchEnv(len(episodes), rules, episode, seed, autoreset=False, purpose=purpose)
            batch.deal(episodes=episodes)
            yield (piece := _play(batch, player, skip_forced, room))
            if out is None:
                room -= piece["observation"].nbytes
            if progress:
                progress((episodes[-1] + 1) / units)

    if out is None:
        arrays = _joined(list(pieces()))
        return Export(arrays, header(len(arrays["action"])))
    path = user_path(out)
    # Only this very export, from a run that was cut short, is worth playing out to compare.
    require_free(path, overwrite or json.loads(json.dumps(settings)).items() <= _saved_header(path).items())
    decisions = write_npz(path, pieces(), lambda rows: _labels(header(rows)), overwrite)
    return Export(_SavedArrays(path, header(decisions)), header(decisions))


def _hands_a_match(rules: Rules) -> int:
    """Roughly."""
    a_game = rules.deals or round(_HANDS_A_POINT * (rules.target or 1))
    return min(a_game * rules.games_to_win, rules.max_hands)


def _labels(header: dict[str, Any]) -> dict[str, Any]:
    """A file's entries beside the arrays."""
    return {"format": EXPORT_FORMAT, "header": json.dumps(header)}


def _saved_header(path: Path) -> dict[str, Any]:
    """Empty unless the file is an export."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("header.npy") as entry:
            return dict(json.loads(str(np.load(entry))))
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
        return {}


def _play(batch: BatchEnv, agent: Agent, skip_forced: bool, room: int) -> dict[str, Array]:
    returns, steps = np.zeros((len(batch), batch.rules.seats), np.float32), []
    for decisions in _decisions(batch, agent, skip_forced, returns):
        steps.append(decisions)
        if (room := room - decisions["observation"].nbytes) < 0:
            raise EuchreError(f"these matches need over {MAX_BYTES // 2**30} GiB of memory: export fewer at a time")
    arrays = _joined(steps)
    arrays["return"] = returns[arrays["episode"] - batch.episode_numbers[0], arrays["player"]]
    order = np.argsort(arrays["episode"], kind="stable")
    return {name: array[order] for name, array in arrays.items()}


def _decisions(batch: BatchEnv, agent: Agent, skip_forced: bool, returns: Array) -> Iterator[dict[str, Array]]:
    """Step by step, what the running tables saw and did. Their rewards are added to ``returns``."""
    step = batch.observe()
    for turn in play_out(batch, agent):
        kept = step.action_mask.sum(axis=1) > skip_forced  # an idle table's mask is empty
        yield {
            "observation": step.observation[kept],
            "mask": step.action_mask[kept],
            "action": turn.actions[kept],
            "player": step.player[kept],
            "episode": batch.episode_numbers[kept],
        }
        step = turn.play()
        returns += step.rewards


def _joined(pieces: list[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
