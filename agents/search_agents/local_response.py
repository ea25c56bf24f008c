"""`LocalBestResponse`: plays as a policy does, except where rollouts show a clearly better action."""

import numpy as np
from pydantic import Field

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.intervals import Means
from euchre_env.agents.nn.agent import NetworkAgent
from euchre_env.agents.search.rollouts import Rollouts, rollouts
from euchre_env.engine.table import PLAY
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

_FEWEST_WORLDS = 8  # the smallest effective sample size at which the standard errors are trusted
_WORLDS_AT_ONCE = 65_536
# An action is tried only if a network's output for it is within this distance of its highest output. Cards and bids
# have separate thresholds, since more points depend on a bid.
_CLOSE_CARD, _CLOSE_BID = 1.0, 0.3
_SHORT_HAND = 3  # with hands this small, it is cheap to try even the actions that a network is sure are wrong


class RolloutOptions(Settings):
    """How much a `LocalBestResponse` searches, and how readily it leaves its policy."""

    worlds: int = Field(default=256, ge=16, le=8192)  # played out for each action
    pool: int = Field(default=32, ge=1, le=32)  # the most worlds sampled and weighted for each one played out
    evidence: float = Field(default=1.5, ge=0, le=100)  # standard errors by which an action must beat the policy's


class LocalBestResponse(Agent):
    """Improves on a policy's action at each decision, supposing that its side then goes on by that policy.

    It knows how the other sides play: as ``opponents`` do, or by default by the same policy. It infers their cards from
    their moves, and maximises the points of the hand.
    """

    Options = RolloutOptions
    options: RolloutOptions
    sampled = True
    is_slow = True

    def __init__(
        self, name: str, policy: Agent, opponents: Agent | None = None, options: RolloutOptions | None = None
    ) -> None:
        super().__init__(name, policy.rules, policy.seed, policy.threads, options)
        self.policy, self.opponents = policy, opponents
        self.network = policy if isinstance(policy, NetworkAgent) else None

    def choose(self, view: View) -> Array:
        """Take the policy's action, after testing it by rollouts against the other `candidates`."""
        view = view.concealed()
        actions, tried = self.policy.act(view), self.candidates(view)
        tried[np.arange(len(view)), actions] = True
        undecided, at_once = tried.sum(axis=1) > 1, _WORLDS_AT_ONCE // self.options.worlds
        for trick in np.unique(view.tables["trick"][undecided]).tolist():
            waiting = np.flatnonzero(undecided & (view.tables["trick"] == trick))
            for rows in np.split(waiting, range(at_once, len(waiting), at_once)):
                actions[rows] = self._improve(view[rows], actions[rows], tried[rows], trick)
        return actions

    def candidates(self, view: View) -> Array:
        """Return a mask of the actions to try: those that a network rates close to its best, or else all."""
        if self.network is None or self.rules.hand_size <= _SHORT_HAND:
            return view.action_mask.copy()
        outputs, close = self.network.outputs(view), np.where(view.phase == PLAY, _CLOSE_CARD, _CLOSE_BID)
        return np.asarray(outputs > (outputs.max(axis=1) - close)[:, None])

    def gains(self, played: Rollouts, usual: Array) -> Means:
        """Return each action's gain over the ``usual`` one, in points."""
        return played.gains(usual)

    def _improve(self, view: View, usual: Array, tried: Array, trick: int) -> Array:
        """Roll out the ``tried`` actions, and replace the ``usual`` one wherever another is significantly better."""
        # A good policy makes fewest mistakes early in a hand, when there are few moves to infer the cards from. So ask
        # for twice the evidence until the first trick is complete, and let the pool grow with each trick.
        count, evidence = self.options.worlds, self.options.evidence * (1 if trick else 2)
        pool = count * min(self.options.pool, 2 * 4**trick)
        played = rollouts(
            view,
            self.policy,
            count,
            actions=tried,
            opponents=self.opponents,
            pool=pool,
            seed=self.seed,
            threads=self.threads,
        )
        gain, error = self.gains(played, usual)
        with np.errstate(invalid="ignore"):  # an `evidence` of 0 times an infinite error is NaN
            lower_bound = np.nan_to_num(gain - evidence * error, nan=-np.inf)
        significant = (lower_bound.max(axis=1) > 0) & (played.effective_size >= _FEWEST_WORLDS)
        return np.where(significant, lower_bound.argmax(axis=1), usual)
