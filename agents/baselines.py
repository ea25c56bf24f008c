"""The `random` and `passer` baselines, which look only at which actions are legal."""

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.moves import random_action
from euchre_env.engine.rng import decision_key
from euchre_env.state.situation import member_mask
from euchre_env.state.view import View
from euchre_env.util.types import Array


@kernel
def _choose_at_random(key: int, tables: Array, choices: Array, actions: Array) -> None:
    for row in range(len(tables)):
        actions[row] = random_action(choices[row], decision_key(key, tables[row]))


class Random(Agent):
    """An agent that chooses uniformly among the legal actions."""

    sampled = True

    def choices(self, view: View) -> Array:
        """Return the bit set of actions to draw from, for each row."""
        return np.array(view.tables["legal"])

    def choose(self, view: View) -> Array:
        """Draw one of `choices` for each row."""
        actions = np.empty(len(view), np.int64)
        _choose_at_random(self.key, view.tables, self.choices(view), actions)
        return actions

    def probabilities(self, view: View, memory: Array | None = None) -> Array:
        """Return the uniform distribution over `choices`, with shape ``(n, actions)``."""
        self._check(view, memory)
        drawn = member_mask(self.choices(view), len(view.action_names)).astype(np.float32)
        return np.asarray(drawn / np.maximum(drawn.sum(axis=1, keepdims=True), 1))


class Passer(Random):
    """The weakest baseline: it passes whenever it may, never goes alone, and plays random cards."""

    def choices(self, view: View) -> Array:
        """Return passing or keeping the partner where that is legal, and otherwise every legal action."""
        game, legal = self.games[0], view.tables["legal"]
        passive = legal & (1 << int(game["pass_action"]) | 1 << int(game["partner_action"]))
        return np.where(passive != 0, passive, legal)
