"""`search`: plays as the champion does, except where rollouts of the champion's policy show a clearly better action."""

from functools import cached_property
from typing import Any

import numpy as np

from euchre_env.agents.built_ins import CHAMPION
from euchre_env.agents.evaluation.intervals import Means
from euchre_env.agents.match_equity.measure import equity_of, precise
from euchre_env.agents.match_equity.table import Equity, why_no_equity
from euchre_env.agents.nn.agent import Int8Switch, NetworkOptions
from euchre_env.agents.nn.champion import Champion
from euchre_env.agents.search.rollouts import Rollouts
from euchre_env.agents.search_agents.local_response import LocalBestResponse, RolloutOptions
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array

_EQUITY_PRECISION = 0.02  # the 95% margin to which an equity table is measured, if none ships for the rules


class SearchOptions(RolloutOptions):
    """The options of `search`."""

    transfer: bool = False  # whether to allow rules that the champion was not trained for
    int8: Int8Switch = False


class RolloutSearch(LocalBestResponse):
    """Improves on the champion's actions by rollouts.

    At 0-0, the score at which single hands are dealt, it maximises points. At any other score it maximises match
    equity, if the game has an equity table.
    """

    Options = SearchOptions
    options: SearchOptions

    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        options = options or SearchOptions()
        champion = Champion(name, rules, seed, threads, NetworkOptions(transfer=options.transfer, int8=options.int8))
        champion.spec = CHAMPION  # the shipped equity tables are looked up by spec
        super().__init__(name, champion, options=options)

    def describe(self) -> dict[str, Any]:
        """Return the champion's description, with this agent's own name and options."""
        return self.policy.describe() | super().describe()

    def gains(self, played: Rollouts, usual: Array) -> Means:
        """Return each action's gain over the ``usual`` one: in points at 0-0, and otherwise in match equity."""
        gain, error = super().gains(played, usual)
        in_match = np.count_nonzero(played.view.score, axis=1) > 0
        if in_match.any() and not why_no_equity(self.rules):
            gain[in_match], error[in_match] = (each[in_match] for each in self._equity.gains(played, usual))
        return Means(gain, error)

    @cached_property
    def _equity(self) -> Equity:
        return precise(equity_of(self.policy), _EQUITY_PRECISION).objective
