"""The `heuristic` agent: a rule-based player of club strength, and the usual baseline for other agents."""

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.rulebased.heuristic.bidding import choose_call
from euchre_env.agents.rulebased.heuristic.card_play import choose_card
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.table import PLAY
from euchre_env.state.view import View
from euchre_env.util.types import Array


@kernel
def choose_among(games: Array, tables: Array, choices: Array, actions: Array) -> None:
    """Fill ``actions`` with the heuristic's choice from each table's ``choices``, a non-empty bit set."""
    for row in range(len(tables)):
        if count(choices[row]) == 1:
            actions[row] = lowest(choices[row])
        elif tables[row].phase == PLAY:
            actions[row] = choose_card(games[0], tables[row], choices[row])
        else:
            actions[row] = choose_call(games[0], tables[row], choices[row])


class Heuristic(Agent):
    """An agent that bids on its expected tricks, and tracks the cards played. docs/ploys.md says how it decides."""

    def choose(self, view: View) -> Array:
        """Return the heuristic's action for each row."""
        actions = np.empty(len(view), np.int64)
        choose_among(self.games, view.concealed().tables, np.array(view.tables["legal"]), actions)
        return actions
