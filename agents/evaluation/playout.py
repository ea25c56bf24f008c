"""Dealing numbered episodes, and having agents play them out."""

from collections.abc import Iterator, Sequence

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.envs.batch import BatchEnv, Episode, Purpose, Step
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array


def deal_episodes(
    rules: Rules, episodes: Array, seed: int, purpose: Purpose, threads: int, episode: Episode = "hand"
) -> BatchEnv:
    """A table for each episode's number. It makes the forced moves, makes no observations, and idles at the end."""
    batch = BatchEnv(
        len(episodes),
        rules,
        episode,
        seed,
        threads,
        autoreset=False,
        purpose=purpose,
        skip_forced=True,
        observations=False,
    )
    batch.deal(episodes=episodes)
    return batch


def play_out(batch: BatchEnv, players: Sequence[Agent], seating: Array) -> Iterator[Step]:
    """Step a batch without autoreset until every table is idle.

    ``seating[table, seat]`` is an index into ``players``.
    """
    step, rows = batch.observe(), np.arange(len(batch))
    while (running := ~(step.terminated | step.truncated)).any():
        to_move = np.where(running, seating[rows, step.player], -1)
        actions = np.zeros(len(batch), np.int64)
        for index, agent in enumerate(players):
            if len(turn := np.flatnonzero(to_move == index)):
                actions[turn] = agent.act(batch.view(agent.sees_all, rows=turn))
        step = batch.step(actions)
        yield step
