"""`pimc`: standard perfect-information Monte Carlo search."""

from typing import Any

import numpy as np
from pydantic import Field

from euchre_env.agents.base import Agent
from euchre_env.agents.search.worlds import sample_worlds
from euchre_env.agents.search_agents.tie_breaks import best_actions
from euchre_env.agents.solver.card_numbers import distinct_actions, rankings_of
from euchre_env.agents.solver.solve import solve_tables
from euchre_env.agents.solver.supported_rules import require_solvable
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.table import NONE
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

MAX_WORLDS = 10_000
_WORLDS_AT_ONCE = 16_384  # about 15 MB


class PimcOptions(Settings):
    """The options of `pimc`: the number of worlds to solve for each decision."""

    worlds: int = Field(50, ge=1, le=MAX_WORLDS)


@kernel
def _trivial_moves(games: Array, rankings: Array, tables: Array, actions: Array) -> None:
    """Fill ``actions`` with the move at each table that needs no search, and with NONE at the others.

    No search is needed if the move is forced, or if all the legal cards are equivalent in every world.
    """
    for row in range(len(tables)):
        different = distinct_actions(games[0], rankings, tables[row])
        actions[row] = lowest(different) if count(different) == 1 else NONE


class Pimc(Agent):
    """Samples uniform worlds, solves each double dummy, and takes the action with the best mean value."""

    Options = PimcOptions
    options: PimcOptions
    sampled = True
    is_slow = True

    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        require_solvable(rules, name)
        super().__init__(name, rules, seed, threads, options)

    def choose(self, view: View) -> Array:
        """Search each row in which the choice can matter."""
        view, actions = view.concealed(), np.empty(len(view), np.int64)
        _trivial_moves(self.games, rankings_of(self.rules), view.tables, actions)
        undecided, at_once = np.flatnonzero(actions == NONE), _WORLDS_AT_ONCE // self.options.worlds
        for first in range(0, len(undecided), at_once):
            rows = undecided[first : first + at_once]
            actions[rows] = self._search(view[rows])
        return actions

    def _search(self, view: View) -> Array:
        worlds = sample_worlds(view, self.options.worlds, self.key, self.threads)
        rewards = solve_tables(self.rules, worlds.reshape(-1), self.threads, by_action=True)
        # Compare sums and not means: sums of small integers are exact, so equally good actions tie.
        return best_actions(view, rewards.reshape(*worlds.shape, -1).sum(axis=1))
