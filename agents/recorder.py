"""Writing the games of a duplicate contest as EGN files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from euchre_env import records
from euchre_env.batch import Episode
from euchre_env.engine.compiled import Array
from euchre_env.engine.table import TABLE
from euchre_env.errors import EuchreError
from euchre_env.finished import Finished
from euchre_env.outputs import PathLike, user_path
from euchre_env.records.schema import MAX_DEALS
from euchre_env.rules import Rules

MAX_RECORDED = 100_000  # deals or matches
_SEATINGS = "ab"  # whose agents are in seats 0 and 2


class Recorder:
    """A file for each seating of each match, or of each 100 deals. The batch size changes none of them."""

    def __init__(
        self, folder: PathLike, rules: Rules, episode: Episode, units: int, names: Sequence[Sequence[str]]
    ) -> None:
        """``names`` go by seating, then by seat."""
        if units > MAX_RECORDED:
            raise EuchreError(f"at most {MAX_RECORDED:,} deals or matches can be recorded, not {units:,}")
        self.folder = user_path(folder)
        self.rules, self.episode, self.units, self.names = rules, episode, units, names
        if self.folder.exists() and not self.folder.is_dir():
            raise EuchreError(f"{folder} is a file: records go in a folder")
        for earlier in self.folder.glob("deals-*.egn" if episode == "hand" else "match-*.egn"):
            raise EuchreError(f"{folder} already holds records, such as {earlier.name}: choose another folder")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.files: list[Path] = []
        self._waiting = [[np.empty(0, TABLE)] for _ in _SEATINGS]

    def add(self, hands: Finished, seatings: Array) -> None:
        for seating, waiting in enumerate(self._waiting):
            waiting.append(hands[seatings == seating].tables)

    def write(self, played: int) -> None:
        """Write every file that is complete once the first ``played`` deals or matches have been added."""
        span = MAX_DEALS if self.episode == "hand" else 1
        ready = played if played == self.units else played - played % span
        for seating, waiting in enumerate(self._waiting):
            tables = np.concatenate(waiting, dtype=TABLE)
            hands = Finished(self.rules, tables)[np.lexsort((tables["hand_number"], tables["episode"]))]
            episodes = hands.tables["episode"]
            waiting[:] = [hands[episodes >= ready].tables]
            for first in np.unique(episodes[episodes < ready] // span * span).tolist():
                self._write_group(hands[(episodes >= first) & (episodes < first + span)], first, seating)

    def _write_group(self, hands: Finished, first: int, seating: int) -> None:
        letter, width, separate = _SEATINGS[seating], len(str(self.units)), self.episode == "hand"
        name = f"{'deals' if separate else 'match'}-{first + 1:0{width}}"
        name += f"-{first + len(hands):0{width}}" * separate + f"-{letter}"
        for start in range(0, len(hands), MAX_DEALS):  # a very long match goes on in a second file
            part = name + f"-part{start // MAX_DEALS + 1}" * (len(hands) > MAX_DEALS)
            piece = hands[start : start + MAX_DEALS]
            record = records.record_of(piece, self.names[seating], title=part, separate=separate, first=start)
            records.write(record, path := self.folder / f"{part}.egn")
            self.files.append(path)
