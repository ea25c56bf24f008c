"""`search`: plays as the champion does, except where rollouts of the champion's policy show a clearly better action."""

from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from euchre_env.agents.base import Agent
from euchre_env.agents.built_ins import CHAMPION
from euchre_env.agents.match_equity.measure import equity_of, precise
from euchre_env.agents.match_equity.table import Equity, why_no_equity
from euchre_env.agents.nn.agent import NetworkOptions
from euchre_env.agents.nn.champion import Champion
from euchre_env.agents.search.rollouts import rollouts
from euchre_env.engine.table import PLAY
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

_FEWEST_WORLDS = 8  # the smallest effective sample size at which the standard errors are trusted
_WORLDS_AT_ONCE = 65_536
_EQUITY_PRECISION = 0.02  # the 95% margin to which an equity table is measured, if none ships for the rules
# An action is tried only if the champion's output for it is within this distance of its highest output. Cards and
# bids have separate thresholds, since more points depend on a bid.
_CLOSE_CARD, _CLOSE_BID = 1.0, 0.3


class SearchOptions(Settings):
    """The options of `search`."""

    worlds: int = Field(256, ge=16, le=8192)  # played out for each action
    pool: int = Field(32, ge=1, le=32)  # the most worlds sampled and weighted for each one played out
    evidence: float = Field(1.5, ge=0, le=100)  # standard errors by which an action must beat the champion's
    transfer: bool = False  # whether to allow rules that the champion was not trained for


class RolloutSearch(Agent):
    """Improves on the champion's actions by rollouts.

    At 0-0, the score at which single hands are dealt, it maximises points. At any other score it maximises match
    equity, if the game has an equity table.
    """

    Options = SearchOptions
    options: SearchOptions
    sampled = True
    is_slow = True

    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        super().__init__(name, rules, seed, threads, options)
        self.champion = Champion(name, rules, seed, threads, NetworkOptions(transfer=self.options.transfer))
        self.champion.spec = CHAMPION  # the shipped equity tables are looked up by spec
        self.policy: Agent = self.champion

    def choose(self, view: View) -> Array:
        """Take the champion's action, after testing it by rollouts wherever the champion rates another as close."""
        view = view.concealed()
        actions, outputs = self.policy.act(view), self.champion.outputs(view)
        close = np.where(view.phase == PLAY, _CLOSE_CARD, _CLOSE_BID)
        tried = outputs > (outputs.max(axis=1) - close)[:, None]
        tried[np.arange(len(view)), actions] = True
        undecided, at_once = tried.sum(axis=1) > 1, _WORLDS_AT_ONCE // self.options.worlds
        for trick in np.unique(view.tables["trick"][undecided]).tolist():
            waiting = np.flatnonzero(undecided & (view.tables["trick"] == trick))
            for rows in np.split(waiting, range(at_once, len(waiting), at_once)):
                actions[rows] = self._improve(view[rows], actions[rows], tried[rows], trick)
        return actions

    def describe(self) -> dict[str, Any]:
        """Return the champion's description, with this agent's own name and options."""
        return self.policy.describe() | super().describe()

    def _improve(self, view: View, usual: Array, tried: Array, trick: int) -> Array:
        """Roll out the ``tried`` actions, and replace the ``usual`` one wherever another is significantly better."""
        # The champion makes fewest mistakes early in a hand, when there are few moves to infer the cards from. So ask
        # for twice the evidence until the first trick is complete, and let the pool grow with each trick.
        count, evidence = self.options.worlds, self.options.evidence * (1 if trick else 2)
        pool = count * min(self.options.pool, 2 * 4**trick)
        played = rollouts(view, self.policy, count, actions=tried, pool=pool, seed=self.seed, threads=self.threads)
        gain, error = played.gains(usual)
        in_match = np.count_nonzero(view.score, axis=1) > 0
        if in_match.any() and not why_no_equity(self.rules):
            gain[in_match], error[in_match] = (each[in_match] for each in self._equity.gains(played, usual))
        with np.errstate(invalid="ignore"):  # an `evidence` of 0 times an infinite error is NaN
            lower_bound = np.nan_to_num(gain - evidence * error, nan=-np.inf)
        significant = (lower_bound.max(axis=1) > 0) & (played.effective_size >= _FEWEST_WORLDS)
        return np.where(significant, lower_bound.argmax(axis=1), usual)

    @cached_property
    def _equity(self) -> Equity:
        return precise(equity_of(self.policy), _EQUITY_PRECISION).objective
