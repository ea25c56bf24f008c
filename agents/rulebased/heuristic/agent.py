"""`heuristic`: a sound club player, and the yardstick for everything else."""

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
    """For each table, the heuristic's pick from a non-empty set of legal actions."""
    for row in range(len(tables)):
        if count(choices[row]) == 1:
            actions[row] = lowest(choices[row])
        elif tables[row].phase == PLAY:
            actions[row] = choose_card(games[0], tables[row], choices[row])
        else:
            actions[row] = choose_call(games[0], tables[row], choices[row])


class Heuristic(Agent):
    """Counts its tricks to bid, and remembers the cards to play. docs/ploys.md says how it decides."""

    def choose(self, view: View) -> Array:
        actions = np.empty(len(view), np.int64)
        choose_among(self.games, view.concealed().tables, np.array(view.tables["legal"]), actions)
        return actions
