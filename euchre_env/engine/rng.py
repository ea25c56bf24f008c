"""Counter-based random numbers: every draw is a pure function of a key and an index (SplitMix64).

A "word" here is a random 64-bit integer.
"""

import hashlib

import numpy as np

from euchre_env.engine.jit.decorators import inlined
from euchre_env.engine.table import Table
from euchre_env.errors import whole_number

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


def seed_key(seed: int, purpose: str) -> int:
    """The key for a user's seed. Different purposes give unrelated keys."""
    text = f"{purpose}:{whole_number('seed', seed, 0, 2**64 - 1)}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little", signed=True)


@inlined
def derive(key: int, number: int) -> int:
    """The word at index ``number`` of a key's stream. It can be used as the key of another stream."""
    word = np.uint64(key) + (np.uint64(number) + np.uint64(1)) * _GOLDEN
    word = (word ^ (word >> np.uint64(30))) * _FIRST
    word = (word ^ (word >> np.uint64(27))) * _SECOND
    return np.int64(word ^ (word >> np.uint64(31)))  # type: ignore[return-value]


@inlined
def below(word: int, limit: int) -> int:
    """Turn a word into an integer from 0 to ``limit - 1``, with a bias under ``limit / 2**48``.

    ``limit`` is at most 2**15.
    """
    return ((word & 0xFFFF_FFFF_FFFF) * limit) >> 48


@inlined
def uniform(word: int) -> float:
    """Turn a word into a uniform number strictly between 0 and 1."""
    return ((word & 0xF_FFFF_FFFF_FFFF) + 0.5) / 2.0**52


@inlined
def gumbel(word: int) -> float:
    """Turn a word into Gumbel noise. Adding it to logits and taking the argmax samples from their softmax."""
    return float(-np.log(-np.log(uniform(word))))


@inlined
def decision_key(agent_key: int, table: Table) -> int:
    """The key for an agent's random choices at this decision.

    It is the same in any batch, and in both playings of a duplicate deal.
    """
    return derive(derive(agent_key, table.nonce), table.moves)
