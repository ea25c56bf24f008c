"""Exporting an agent's self-play as arrays, for offline learning."""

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
MAX_DEALS = 10**7  # the limit when writing to a file
MAX_BYTES = 2**31  # the limit on the observations held in memory
ARRAYS = ("observation", "mask", "action", "player", "episode", "return")
_HANDS_PER_POINT = 1.2  # a game lasts roughly this many hands for each point of its target
_HANDS_AT_ONCE = 2048


@dataclass(frozen=True)
class Export:
    """A self-play dataset. `export` returns this, and ``dataset[name]`` is one of its arrays.

    Attributes
    ----------
    arrays
        The arrays ``observation``, ``mask``, ``action``, ``player``, ``episode`` and ``return``. Each has a row for
        each decision, ordered by episode and then by time. docs/records.md describes them.
    header
        The number of decisions, and how they were made: the rules, seed, agent, action names and versions.
    """

    arrays: Mapping[str, Array] = field(repr=False)
    header: dict[str, Any]

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        """Save the dataset as a ``.npz`` file, which `numpy.load` reads without pickle.

        Parameters
        ----------
        path
            The file to write.
        overwrite
            Whether to replace an existing file.

        Raises
        ------
        EuchreError
            If the file cannot be written, or it exists with other contents and ``overwrite`` is false.
        """
        entries = {**_metadata(self.header), **self.arrays}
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
    """Play one agent against itself, and keep every decision as a dataset.

    Parameters
    ----------
    agent
        The agent in every seat, in any form that `load` accepts.
    out
        A ``.npz`` file to stream the decisions to. The result then reads each array from that file when it is first
        used. Without ``out`` the arrays are held in memory, up to 2 GiB of observations.
    deals
        The number of single deals. The default is 10,000, unless ``matches`` is given.
    matches
        The number of whole matches to play instead.
    rules
        A `Rules`, or the name of a preset with any options.
    seed
        The seed of the deals and of the agent's random choices.
    purpose
        ``"training"``, ``"tuning"`` or ``"reporting"``. For the same seed, each purpose has independent deals.
    skip_forced
        Whether to leave out the decisions that have only one legal action.
    overwrite
        Whether to replace an existing file.
    threads
        The most threads for the agent to use; None is every core.
    progress
        A function that is called with the fraction of the work done.

    Returns
    -------
    Export
        The arrays, and a header that says how they were made.

    Raises
    ------
    EuchreError
        If both ``deals`` and ``matches`` are given, an argument is invalid, the dataset is too large, or ``out`` cannot
        be written or already holds something else.
    """
    if deals is not None and matches is not None:
        raise EuchreError("give a number of deals or a number of matches, not both")
    rules = Rules.of(rules)
    episode: Episode = "hand" if matches is None else "match"
    unit, wanted = ("deals", DEFAULT_DEALS if deals is None else deals) if matches is None else ("matches", matches)
    hand_bytes = rules.seats * (rules.hand_size + 2) * layout_of(rules).size
    most_deals = MAX_BYTES // hand_bytes if out is None else MAX_DEALS
    hands = 1 if matches is None else _hands_per_match(rules)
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
    # An existing file with the same settings may be from an interrupted run of this export, and is accepted later if
    # its bytes turn out the same. Refuse any other file now, before playing the hands.
    require_free(path, overwrite or json.loads(json.dumps(settings)).items() <= _saved_header(path).items())
    decisions = write_npz(path, pieces(), lambda rows: _metadata(header(rows)), overwrite)
    return Export(_SavedArrays(path, header(decisions)), header(decisions))


def _hands_per_match(rules: Rules) -> int:
    """Estimate the number of hands in a match."""
    per_game = rules.deals or round(_HANDS_PER_POINT * (rules.target or 1))
    return min(per_game * rules.games_to_win, rules.max_hands)


def _metadata(header: dict[str, Any]) -> dict[str, Any]:
    """Return the entries that an export's file has besides the arrays."""
    return {"format": EXPORT_FORMAT, "header": json.dumps(header)}


def _saved_header(path: Path) -> dict[str, Any]:
    """Return the header of an export's file, or an empty dict if the file is missing or is not an export."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("header.npy") as entry:
            return dict(json.loads(str(np.load(entry))))
    except (OSError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
        return {}


def _play(batch: BatchEnv, agent: Agent, skip_forced: bool, room: int) -> dict[str, Array]:
    """Play a batch out, and return its decisions in order. Raise if their observations exceed ``room`` bytes."""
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
    """Yield the decisions of the running tables at each step, and add the rewards to ``returns``."""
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
