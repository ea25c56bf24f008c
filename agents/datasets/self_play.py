"""Exporting agents' play as arrays or as a Minari dataset, for offline learning."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from euchre_env.agents.datasets.decisions import MAX_BYTES, SeatedAgents, joined, play_batch
from euchre_env.agents.datasets.minari_folder import Played, require_minari, saved_minari_header, write_minari
from euchre_env.agents.datasets.npz import write_npz
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.specs import AgentLike
from euchre_env.envs.batch import BatchEnv, Episode, Purpose
from euchre_env.errors import EuchreError, require_switches, whole_number
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.files import PathLike, new_file, require_free, user_path
from euchre_env.util.types import Array, Progress

EXPORT_FORMAT = 1
DEFAULT_DEALS = 10_000
MAX_DEALS = 10**7  # the limit when writing to a file
ARRAYS = ("observation", "mask", "action", "player", "episode", "agent", "return")
_HANDS_PER_POINT = 1.2  # a game lasts roughly this many hands for each point of its target
_HANDS_AT_ONCE = 2048


@dataclass(frozen=True)
class Export:
    """A dataset of decisions. `export` returns this, and ``dataset[name]`` is one of its arrays.

    Attributes
    ----------
    arrays
        The arrays ``observation``, ``mask``, ``action``, ``player``, ``episode``, ``agent`` and ``return``. Each has
        a row for each decision, ordered by episode and then by time. docs/records.md describes them. A Minari dataset
        has none here: read it with that library.
    header
        The number of decisions, and how they were made: the rules, seed, agents, action names and versions.
    """

    arrays: Mapping[str, Array] = field(repr=False)
    header: dict[str, Any]

    def __getitem__(self, name: str) -> Array:
        self._require_arrays()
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
            If the file cannot be written, or it exists with other contents and ``overwrite`` is false, or this is a
            Minari dataset.
        """
        self._require_arrays()
        entries = {**_metadata(self.header), **self.arrays}
        with new_file(path, overwrite) as file:
            np.savez_compressed(file, **entries)

    def _require_arrays(self) -> None:
        if not self.arrays:
            raise EuchreError("this export is a Minari dataset: read its folder with the minari library")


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
    minari: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Export:
    """Have one agent play itself, or several play each other, and keep every decision as a dataset.

    Parameters
    ----------
    agent
        The agent in every seat; or a list with one for each side, or for each seat. Each may have any form that `load`
        accepts, so a population inside the list is a list too.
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
        The seed of the deals and of the agents' random choices.
    purpose
        ``"training"``, ``"tuning"`` or ``"reporting"``. For the same seed, each purpose has independent deals.
    skip_forced
        Whether to leave out the decisions that have only one legal action.
    minari
        Whether to write a Minari dataset instead, with an episode for each seat. ``out`` is then its folder, whose name
        ends with a version, as in ``play-v0``. It needs the `minari` library.
    overwrite
        Whether to replace an existing file or dataset.
    threads
        The most threads for the agents to use; None is every core.
    progress
        A function that is called with the fraction of the work done.

    Returns
    -------
    Export
        The arrays, and a header that says how they were made.

    Raises
    ------
    EuchreError
        If both ``deals`` and ``matches`` are given, an argument is invalid, the dataset is too large, ``out`` cannot
        be written or already holds something else, or ``minari`` is asked for without that library.
    """
    if deals is not None and matches is not None:
        raise EuchreError("give a number of deals or a number of matches, not both")
    require_switches(minari=minari)
    if minari and out is None:
        raise EuchreError("a Minari dataset is written to a folder: give out")
    rules = Rules.of(rules)
    episode: Episode = "hand" if matches is None else "match"
    unit, wanted = ("deals", DEFAULT_DEALS if deals is None else deals) if matches is None else ("matches", matches)
    hand_bytes = rules.seats * (rules.hand_size + 2) * layout_of(rules).size
    most_deals = MAX_BYTES // hand_bytes if out is None else MAX_DEALS
    hands = 1 if matches is None else _hands_per_match(rules)
    units, tables = whole_number(unit, wanted, 1, most_deals // hands), max(_HANDS_AT_ONCE // hands, 1)
    path = None if out is None else user_path(out)
    if path and minari:
        require_minari(path)
    elif path:
        require_free(path, overwrite=True)
    seating = SeatedAgents(agent, rules, seed, threads)
    settings = {
        unit: units,
        "skip_forced": skip_forced,
        "action_names": list(layout_of(rules).action_names),
        **seating.describe(),
        "purpose": purpose,
        **provenance(rules, seed, format=EXPORT_FORMAT),
    }

    def header(decisions: int) -> dict[str, Any]:
        return {"decisions": decisions, **settings}

    def batches() -> Iterator[Played]:
        room = MAX_BYTES
        for first in range(0, units, tables):
            episodes = np.arange(first, min(first + tables, units))
            batch = BatchEnv(len(episodes), rules, episode, seed, autoreset=False, purpose=purpose)
            batch.deal(episodes=episodes)
            decisions, by_seat = play_batch(batch, seating, skip_forced, room)
            yield batch, decisions, by_seat
            if path is None:
                room -= decisions["observation"].nbytes
            if progress:
                progress((episodes[-1] + 1) / units)

    pieces = (decisions for _, decisions, _ in batches())
    if path is None:
        arrays = joined(list(pieces))
        return Export(arrays, header(len(arrays["action"])))
    # An existing file with the same settings may be from an interrupted run of this export, and is accepted later if
    # its bytes turn out the same. Any other file is refused before the hands are played.
    saved = saved_minari_header(path) if minari else _saved_header(path)
    is_rerun = json.loads(json.dumps(settings)).items() <= saved.items()
    if minari:
        return Export({}, header(write_minari(path, batches(), rules, episode, header, overwrite, is_rerun)))
    require_free(path, overwrite or is_rerun)
    count = write_npz(path, pieces, lambda rows: _metadata(header(rows)), overwrite)
    return Export(_SavedArrays(path, header(count)), header(count))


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
