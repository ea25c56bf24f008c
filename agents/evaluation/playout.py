"""Seating agents at tables and playing their episodes out."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.batch import BatchEnv, Step
from euchre_env.engine.compiled import Array

Progress = Callable[[float], None]  # told the share of the work that is done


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
