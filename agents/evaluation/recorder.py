"""Writing the games of a duplicate contest as EGN (Euchre Game Notation) files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np

from euchre_env import records
from euchre_env.engine.table import TABLE
from euchre_env.envs.batch import Episode
from euchre_env.errors import EuchreError
from euchre_env.records.egn import MAX_DEALS
from euchre_env.records.files import encode
from euchre_env.rules.definition import Rules
from euchre_env.state.finished import Finished
from euchre_env.util.files import PathLike, user_path, writing
from euchre_env.util.types import Array

MAX_RECORDED = 100_000  # deals or matches
_UNFINISHED = ".unfinished-"
_SEATINGS = "ab"  # in file names: which side's agents, A's or B's, sit in seats 0 and 2


class Recorder:
    """Writes a file for each seating of each match, or of each 100 deals. The files do not depend on the batch size.

    The folder may already hold files identical to the ones that this contest writes, as after an interrupted run. Any
    other record of the same kind there raises `EuchreError`, unless it is an unfinished file that `keep` left.
    """

    def __init__(
        self, folder: PathLike, rules: Rules, episode: Episode, units: int, names: Sequence[Sequence[str]]
    ) -> None:
        """``units`` is the number of deals or matches, and ``names[seating][seat]`` is a player's name."""
        if units > MAX_RECORDED:
            raise EuchreError(f"at most {MAX_RECORDED:,} deals or matches can be recorded, not {units:,}")
        self.folder = user_path(folder)
        self.rules, self.episode, self.units, self.names = rules, episode, units, names
        if self.folder.exists() and not self.folder.is_dir():
            raise EuchreError(f"{folder} is a file: records go in a folder")
        self._units_per_file = MAX_DEALS if episode == "hand" else 1
        self._existing: defaultdict[str, set[str]] = defaultdict(set)  # file stems, keyed without "-partN"
        for path in self.folder.glob("deals-*.egn" if episode == "hand" else "match-*.egn"):
            if _UNFINISHED not in path.stem:
                self._existing[re.sub(r"-part\d+$", "", path.stem)].add(path.stem)
        groups = (self._name(first, seating) for first in range(0, units, self._units_per_file) for seating in (0, 1))
        for unexpected in sorted(self._existing.keys() - groups):
            raise self._conflict_error(min(self._existing[unexpected]))
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
        self.files: list[Path] = []
        self._waiting = [[np.empty(0, TABLE)] for _ in _SEATINGS]
        self._ended = np.zeros((len(_SEATINGS), units), np.bool_)  # by seating and unit
        self._written = np.zeros_like(self._ended)
        self._failed = False

    def add(self, hands: Finished, seatings: Array, ends_game: Array) -> None:
        """Buffer finished hands, given the seating (0 or 1) of each, and whether it was the last of its game."""
        for seating, waiting in enumerate(self._waiting):
            waiting.append(hands[seatings == seating].tables)
        self._ended[seatings[ends_game], hands.tables["episode"][ends_game]] = True

    def write(self) -> None:
        """Write every file whose games have all ended."""
        try:
            for seating, first, hands in self._groups():
                games = slice(first, first + self._units_per_file)
                if self._ended[seating, games].all():
                    self._write_group(hands, first, seating)
                    self._written[seating, games] = True
        except EuchreError:
            self._failed = True
            raise

    def keep(self) -> None:
        """Save the games that have ended, after play was cut short. Do nothing if it was a failed `write` that cut it.

        Deals too few to fill their file go in ``NAME.unfinished-1.egn``, or the first such name that is free.
        """
        if self._failed:
            return
        self.write()
        for seating, first, hands in self._groups() if self.episode == "hand" else ():
            name = self._name(first, seating)
            record = records.record_of(hands, self.names[seating], title=name, separate=True)
            paths = (self.folder / f"{name}{_UNFINISHED}{number}.egn" for number in count(1))
            records.write(record, path := next(path for path in paths if not path.exists() or _holds(path, record)))
            self.files.append(path)

    def _groups(self) -> Iterator[tuple[int, int, Finished]]:
        """Yield the hands that are waiting for each file, with its seating and its first unit."""
        span = self._units_per_file
        for seating, waiting in enumerate(self._waiting):
            tables = np.concatenate(waiting, dtype=TABLE)
            hands = Finished(self.rules, tables)[np.lexsort((tables["hand_number"], tables["episode"]))]
            hands = hands[~self._written[seating, hands.tables["episode"]]]
            waiting[:] = [hands.tables]
            firsts = hands.tables["episode"] // span * span
            for first in np.unique(firsts).tolist():
                yield seating, first, hands[firsts == first]

    def _name(self, first: int, seating: int) -> str:
        letter, width = _SEATINGS[seating], len(str(self.units))
        if self.episode == "match":
            return f"match-{first + 1:0{width}}-{letter}"
        return f"deals-{first + 1:0{width}}-{min(first + MAX_DEALS, self.units):0{width}}-{letter}"

    def _write_group(self, hands: Finished, first: int, seating: int) -> None:
        name, starts = self._name(first, seating), range(0, len(hands), MAX_DEALS)
        parts = [f"{name}-part{part + 1}" for part in range(len(starts))] if len(starts) > 1 else [name]
        for unexpected in sorted(self._existing[name] - set(parts)):
            raise self._conflict_error(unexpected)
        for part, start in zip(parts, starts, strict=True):  # a match of over 100 hands needs several files
            piece, path = hands[start : start + MAX_DEALS], self.folder / f"{part}.egn"
            separate = self.episode == "hand"
            record = records.record_of(piece, self.names[seating], title=part, separate=separate, first=start)
            if part not in self._existing[name]:
                records.write(record, path)
            elif not _holds(path, record):
                raise self._conflict_error(part)
            self.files.append(path)

    def _conflict_error(self, name: str) -> EuchreError:
        return EuchreError(
            f"{self.folder} already holds records of other games, such as {name}.egn: choose another folder"
        )


def _holds(path: Path, record: records.Record) -> bool:
    return path.is_file() and path.read_bytes() == encode(record)
