"""How often a side calls, goes alone and is euchred."""

from dataclasses import dataclass

import numpy as np

from euchre_env.state.finished import Finished
from euchre_env.util.types import Array


@dataclass
class Habits:
    hands: int = 0
    calls: int = 0
    first_round_calls: int = 0
    loners: int = 0
    euchres: int = 0

    def add(self, hands: Finished, counted: Array | bool = True) -> None:
        """Count these hands, and the calls made in those that are ``counted``."""
        called = (hands.maker >= 0) & counted
        self.hands += len(hands)
        self.calls += int(np.sum(called))
        self.first_round_calls += int(np.sum(called & hands.picked_up))
        self.loners += int(np.sum(called & hands.alone))
        self.euchres += int(np.sum(called & hands.euchred))

    def rates(self) -> dict[str, float]:
        """``call`` is a share of the hands; the others are shares of the calls."""
        calls = max(self.calls, 1)
        return {
            "call": self.calls / max(self.hands, 1),
            "first_round": self.first_round_calls / calls,
            "loner": self.loners / calls,
            "euchre": self.euchres / calls,
        }
