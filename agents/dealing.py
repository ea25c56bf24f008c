"""Numbered deals, as a batch for agents to play out."""

from euchre_env.batch import BatchEnv, Episode, Purpose
from euchre_env.engine.compiled import Array
from euchre_env.rules import Rules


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
