"""Counter-based randomness: every draw is a pure function of a key and a number (SplitMix64)."""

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
    """The ``number``-th word of a key's stream. It serves as a key in turn."""
    word = np.uint64(key) + (np.uint64(number) + np.uint64(1)) * _GOLDEN
    word = (word ^ (word >> np.uint64(30))) * _FIRST
    word = (word ^ (word >> np.uint64(27))) * _SECOND
    return np.int64(word ^ (word >> np.uint64(31)))  # type: ignore[return-value]


@inlined
def below(word: int, limit: int) -> int:
    """A random word as a number under ``limit`` (at most 2**15), with a bias under ``limit / 2**48``."""
    return ((word & 0xFFFF_FFFF_FFFF) * limit) >> 48


@inlined
def uniform(word: int) -> float:
    """A random word as a number strictly between 0 and 1."""
    return ((word & 0xF_FFFF_FFFF_FFFF) + 0.5) / 2.0**52


@inlined
def gumbel(word: int) -> float:
    """A random word as Gumbel noise: the largest of some logits plus this is a draw from their softmax."""
    return float(-np.log(-np.log(uniform(word))))


@inlined
def decision_key(agent_key: int, table: Table) -> int:
    """An agent's randomness for this decision: the same in any batch, and in both halves of a duplicate."""
    return derive(derive(agent_key, table.nonce), table.moves)
