"""The hands that studies draw on: fresh deals, each at a score as likely as it is in real matches."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.playout import deal_episodes, play_out
from euchre_env.envs.batch import BatchEnv
from euchre_env.util.types import Array

HANDS_AT_ONCE = 8192  # fixed, since a study stops at the end of a batch


@dataclass(frozen=True)
class Dealing:
    seed: int
    scores: Array  # (n, 2): of the dealer's side and the other, at every hand of some matches

    @classmethod
    def as_in_matches_of(cls, agent: Agent, matches: int, seed: int) -> "Dealing":
        batch = deal_episodes(agent.rules, np.arange(matches), seed, "tuning", agent.threads, "match")
        scores = []
        for turn in play_out(batch, agent):
            hands = batch.finished(turn.play().hand_over)
            scores.append(_swapped_for(hands.dealer, hands.score))
        return cls(seed, np.concatenate(scores))

    def batches(self, agent: Agent, hands: int) -> Iterator[BatchEnv]:
        """The same deals and scores each time."""
        for first in range(0, hands, HANDS_AT_ONCE):
            episodes = np.arange(first, min(first + HANDS_AT_ONCE, hands))
            batch = deal_episodes(agent.rules, episodes, self.seed, "reporting", agent.threads)
            drawn = np.random.default_rng([self.seed, first]).choice(self.scores, len(episodes))
            batch.set_score(_swapped_for(batch.dealer, drawn))
            yield batch


def _swapped_for(seats: Array, by_side: Array) -> Array:
    """Pairs with each seat's side first. It is its own inverse."""
    return np.where(seats[:, None] % 2 == 1, by_side[:, ::-1], by_side)


def with_brownstown(agent: Agent, brownstown: bool) -> Agent:
    """The same player, at a table with or without that house rule."""
    return agent.under(agent.rules.replace(brownstown=brownstown))
