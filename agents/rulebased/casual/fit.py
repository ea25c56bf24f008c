"""Fitting `casual`'s caution in each seat to how often people make trump from it. Run this module to print the fit."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq

from euchre_env.agents.rulebased.casual.agent import Casual
from euchre_env.envs.batch import BatchEnv
from euchre_env.state.view import View
from euchre_env.util.types import Array

# The share of hands on which trump is made at each turn to bid, at tables with people, as published by World of Card
# Games: https://worldofcardgames.com/euchre-card-game-consider-statistics.html. The last two turns have the other 14%.
PEOPLE = (0.05, 0.17, 0.05, 0.30, 0.18, 0.11)
DEALS = 200_000
_WIDEST = 5.0  # tricks: no hand is this far from the heuristic's margin


def fit_caution(shares: Sequence[float] = PEOPLE, deals: int = DEALS) -> Array:
    """Return the `Casual.seat_caution` with which four of it make trump at the first turns on these shares of hands.

    A turn's share depends only on the caution at that turn and the earlier ones, so each is found in order, on
    tuning deals of `standard` at 0-0. The turns after the last of ``shares`` take the last caution found.
    """
    batch = BatchEnv(deals, autoreset=False, purpose="tuning", observations=False)
    batch.deal()
    agent, passing = Casual("casual", batch.rules), batch.action_names.index("pass")
    found, all_passed = np.zeros((2, batch.rules.seats)), np.ones(deals)

    def chance_of_pass(caution: float, view: View) -> Array:
        agent.seat_caution = np.full(found.shape, caution)
        return agent.probabilities(view)[:, passing]

    def excess(caution: float, view: View, share: float) -> float:
        return float(np.mean(all_passed * (1 - chance_of_pass(caution, view)))) - share

    for turn, share in enumerate(shares):
        view = batch.view()
        found.flat[turn:] = caution = round(brentq(excess, -_WIDEST, _WIDEST, (view, share), xtol=1e-4), 2)
        all_passed *= chance_of_pass(caution, view)
        batch.step(np.full(deals, passing))
    return found


if __name__ == "__main__":
    print(f"FITTED_CAUTION = {tuple(map(tuple, fit_caution().tolist()))}")
