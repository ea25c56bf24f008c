"""``BIDDER+PLAYER``: one agent bids and another plays the cards."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.engine.table import PLAY
from euchre_env.state.view import View
from euchre_env.util.types import Array

Role = Literal["bidder", "player"]
ROLES: tuple[Role, ...] = ("bidder", "player")


class Composed(Agent):
    """Two agents acting as one. ``player`` plays cards to tricks; ``bidder`` does the rest, including the discard."""

    def __init__(self, bidder: Agent, player: Agent) -> None:
        super().__init__(f"{bidder.name}+{player.name}", bidder.rules, bidder.seed, bidder.threads)
        self.bidder, self.player = bidder, player
        self.sees_all = bidder.sees_all or player.sees_all
        self.sampled = bidder.sampled or player.sampled  # whether any action is drawn at random
        self.repeatable = bidder.repeatable and player.repeatable

    def choose(self, view: View) -> Array:
        """Return the bidder's or the player's action for each row, according to its phase."""
        actions = np.empty(len(view), np.int64)
        for agent, rows, visible in self._split(view):
            actions[rows] = agent.act(visible)
        return actions

    def probabilities(self, view: View) -> Array:
        """Return the bidder's or the player's action probabilities for each row, according to its phase."""
        chances = np.empty((len(view), len(view.action_names)), np.float32)
        for agent, rows, visible in self._split(view):
            chances[rows] = agent.probabilities(visible)
        return chances

    def describe(self) -> dict[str, Any]:
        """Return the usual description, plus those of the bidder and the player."""
        return super().describe() | {"bidder": self.bidder.describe(), "player": self.player.describe()}

    def _is_for_bidder(self, view: View) -> Array:
        return np.asarray(view.phase != PLAY)

    def _split(self, view: View) -> Iterator[tuple[Agent, Array, View]]:
        """Yield each agent that has rows to decide, with the mask of those rows and its view of them."""
        bidding = self._is_for_bidder(view)
        for agent, rows in ((self.bidder, bidding), (self.player, ~bidding)):
            if rows.any():
                yield agent, rows, agent.visible_part(view[rows])
