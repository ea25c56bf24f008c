"""`GameTree`: the whole of a small two-hand game, as a `Subgame` for each upcard."""

from functools import lru_cache

import numpy as np

from euchre_env.agents.game_tree.building import build_subgame
from euchre_env.agents.game_tree.records import Subgame
from euchre_env.agents.game_tree.size import require_small
from euchre_env.engine.game import game_of
from euchre_env.engine.table import NONE
from euchre_env.rules.definition import Rules
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array


class GameTree:
    """The subgames of some rules, each built when it is first needed.

    The rules treat the suits alike, so only the upcards of clubs are built. The game of any other upcard is the same
    with every suit ``s`` renamed ``s ^ frame``, where the *frame* is the upcard's suit. This says nothing about how an
    agent treats the suits: it is asked about every frame.

    Attributes
    ----------
    upcards
        The upcard of each subgame. A game without an upcard has one subgame, and NONE here.
    frames
        For each subgame, how many upcards it stands for: 4, or 1 for the joker and for NONE.
    chances
        For each subgame, the probability that one of those upcards is turned.
    """

    def __init__(self, rules: Rules) -> None:
        require_small(rules)
        game = game_of(rules)[0]
        self.rules, self._pack = rules, game["pack"][: rules.cards].tolist()
        if rules.bidding == "upcard":
            self.upcards = list(range(0, int(game["faces"]), 4))  # the joker's id is a multiple of 4 too
            self.frames = [1 if upcard == game["joker_card"] else 4 for upcard in self.upcards]
            self.chances = [
                frames * self._pack.count(upcard) / rules.cards
                for upcard, frames in zip(self.upcards, self.frames, strict=True)
            ]
        else:
            self.upcards, self.frames, self.chances = [NONE], [1], [1.0]
        self._built: dict[int, Subgame] = {}

    def subgame(self, number: int) -> Subgame:
        """Return the subgame of ``upcards[number]``."""
        if number not in self._built:
            upcard, pack = self.upcards[number], self._pack.copy()
            if upcard != NONE:
                pack.remove(upcard)
            self._built[number] = build_subgame(self.rules, upcard, pack)
        return self._built[number]

    def subgames(self, threads: int) -> list[Subgame]:
        """Return all the subgames, building any that are missing side by side."""

        def build_first(numbers: Array) -> int:
            self.subgame(int(numbers[0]))
            return 1

        run_rows(build_first, (), (np.arange(len(self.upcards)),), threads, grain=1, uneven=True)
        return [self.subgame(number) for number in range(len(self.upcards))]


@lru_cache(maxsize=2)
def tree_of(rules: Rules) -> GameTree:
    """Return the tree of some rules, or raise `EuchreError` if it is too large. The two latest are kept."""
    return GameTree(rules)
