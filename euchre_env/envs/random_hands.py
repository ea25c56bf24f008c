"""Whole hands of random play inside compiled code, which measure the speed of the rules alone."""

from euchre_env.engine.episodes import play_random_hands
from euchre_env.envs.batch import BatchEnv


def random_hands(batch: BatchEnv, hands: int) -> int:
    """Shuffle and play out ``hands`` hands at a batch's first table, and return the number of decisions made."""
    return play_random_hands(batch.games, batch.modes, batch.tables, hands)
