"""Choosing among the actions that the solver values equally, for `oracle` and `pimc`."""

import numpy as np

from euchre_env.engine.game import TRUMP_POWER, game_of
from euchre_env.engine.table import PLAY
from euchre_env.state.view import View
from euchre_env.util.types import Array


def best_actions(view: View, rewards: Array) -> Array:
    """Return an action with the highest reward for each row. ``rewards`` is ``(n, actions)``, with NaN if illegal."""
    best = rewards == np.nanmax(rewards, axis=1, keepdims=True)
    return np.asarray(np.where(best, _costs(view), np.inf).argmin(axis=1))


def _costs(view: View) -> Array:
    """Return ``(n, actions)`` costs for breaking ties, of which the lowest wins.

    The weakest card is preferred, except on lead, where the highest non-trump is. In the bidding, passing is preferred
    to calling, and keeping a partner to going alone.
    """
    game, tables = game_of(view.rules)[0], view.tables
    power = game["power"][tables["trump"], : game["faces"]]
    on_lead = (tables["phase"] == PLAY) & (tables["in_trick"] == 0)
    costs = np.ones((len(view), game["actions"]))
    costs[:, : game["faces"]] = np.where(on_lead[:, None] & (power < TRUMP_POWER), -power, power)
    costs[:, [game["pass_action"], game["partner_action"]]] = 0
    return costs
