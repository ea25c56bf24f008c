"""The hands that studies use: fresh deals, at scores drawn as often as they occur in the agent's own matches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.lineups import Lineup
from euchre_env.agents.evaluation.playout import deal_episodes, play_out
from euchre_env.envs.batch import BatchEnv
from euchre_env.util.types import Array

HANDS_AT_ONCE = 8192  # not an option: a trial stops at the end of a batch, so the size affects the results


@dataclass(frozen=True)
class Dealing:
    """A repeatable source of deals, each at a score drawn from a sample of scores."""

    seed: int
    scores: Array  # (n, 2): the score before each hand of some matches, with the dealer's side first
    dealers: Array | None = None  # who dealt each of those hands, if the seats' agents differ

    @classmethod
    def as_in_matches_of(cls, agent: Agent, matches: int, seed: int) -> "Dealing":
        """Collect the sample of scores by having the agent play ``matches`` matches in every seat."""
        batch = deal_episodes(agent.rules, np.arange(matches), seed, "tuning", agent.threads, "match")
        scores, dealers = [], []
        for turn in play_out(batch, agent):
            hands = batch.finished(turn.play().hand_over)
            scores.append(_own_side_first(hands.dealer, hands.score))
            dealers.append(hands.dealer)
        return cls(seed, np.concatenate(scores), np.concatenate(dealers) if isinstance(agent, Lineup) else None)

    def batches(self, agent: Agent, hands: int) -> Iterator[BatchEnv]:
        """Yield ``hands`` dealt hands, in batches. Every call yields the same deals and scores."""
        for first in range(0, hands, HANDS_AT_ONCE):
            episodes = np.arange(first, min(first + HANDS_AT_ONCE, hands))
            batch = deal_episodes(agent.rules, episodes, self.seed, "reporting", agent.threads)
            drawn = self._scores_for(batch.dealer, np.random.default_rng([self.seed, first]))
            batch.set_score(_own_side_first(batch.dealer, drawn))
            yield batch

    def _scores_for(self, dealers: Array, rng: np.random.Generator) -> Array:
        """Draw a score for each hand. With unequal teams it is one at which that seat dealt, as the stronger leads."""
        if self.dealers is None:
            return rng.choice(self.scores, len(dealers))
        drawn = np.empty((len(dealers), 2), self.scores.dtype)
        for seat in np.unique(dealers):
            alike = self.dealers == seat if seat in self.dealers else slice(None)
            drawn[dealers == seat] = rng.choice(self.scores[alike], np.count_nonzero(dealers == seat))
        return drawn


def _own_side_first(seats: Array, by_side: Array) -> Array:
    """Reorder each pair of scores so that the side of that row's seat comes first. A second call undoes it."""
    return np.where(seats[:, None] % 2 == 1, by_side[:, ::-1], by_side)


def with_brownstown(agent: Agent, brownstown: bool) -> Agent:
    """Return the same agent, set to play with or without the Brownstown house rule."""
    return agent.under(agent.rules.replace(brownstown=brownstown))
