"""What `oracle` and `pimc` share: choosing among actions that the solver values equally."""

import numpy as np

from euchre_env.engine.compiled import Array
from euchre_env.engine.game import game_of
from euchre_env.view import View


def best_actions(view: View, rewards: Array) -> Array:
    """For each row, the cheapest of the actions with the best reward. Illegal ones are NaN."""
    best = rewards == np.nanmax(rewards, axis=1, keepdims=True)
    return np.asarray(np.where(best, _costs(view), np.inf).argmin(axis=1))


def _costs(view: View) -> Array:
    """A card costs its power. Passing and keeping a partner cost less than the other calls."""
    game = game_of(view.rules)[0]
    costs = np.ones((len(view), game["actions"]))
    costs[:, : game["faces"]] = game["power"][view.tables["trump"], : game["faces"]]
    costs[:, [game["pass_action"], game["partner_action"]]] = 0
    return costs
