"""Ways for tests to reach positions."""

import numpy as np

from euchre_env import BatchEnv


def random_actions(mask, rng):
    return (rng.random(mask.shape) + mask).argmax(axis=1)


def positions(rules, tables=64, steps=60, seed=0, **options):
    """Yield ``(batch, step)`` before each of ``steps`` random moves. The batch is the same one throughout."""
    rng = np.random.default_rng(seed)
    batch = BatchEnv(tables, rules, seed=seed, **options)
    step = batch.reset()
    for _ in range(steps):
        yield batch, step
        step = batch.step(random_actions(step.action_mask, rng))


def play(rules, deal, moves="", **options):
    """One table, set up from ``deal``, after the named moves. Returns the batch and its last step."""
    batch = BatchEnv(1, rules, autoreset=False, **options)
    step = batch.reset([deal])
    for move in moves.split():
        step = batch.step([batch.action_names.index(move)])
    return batch, step
