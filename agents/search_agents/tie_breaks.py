"""What `oracle` and `pimc` share: choosing among actions that the solver values equally."""

import numpy as np

from euchre_env.engine.game import TRUMP_POWER, game_of
from euchre_env.engine.table import PLAY
from euchre_env.state.view import View
from euchre_env.util.types import Array


def best_actions(view: View, rewards: Array) -> Array:
    """For each row, an action with the best reward. Illegal ones are NaN."""
    best = rewards == np.nanmax(rewards, axis=1, keepdims=True)
    return np.asarray(np.where(best, _costs(view), np.inf).argmin(axis=1))


def _costs(view: View) -> Array:
    """Ties go to the weakest card, but on lead to the highest plain one; and to passing or keeping a partner."""
    game, tables = game_of(view.rules)[0], view.tables
    power = game["power"][tables["trump"], : game["faces"]]
    on_lead = (tables["phase"] == PLAY) & (tables["in_trick"] == 0)
    costs = np.ones((len(view), game["actions"]))
    costs[:, : game["faces"]] = np.where(on_lead[:, None] & (power < TRUMP_POWER), -power, power)
    costs[:, [game["pass_action"], game["partner_action"]]] = 0
    return costs
