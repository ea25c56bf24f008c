"""Finding duplicate rows by hashing. In a search, many sampled worlds give a seat the same observation."""

import numpy as np

from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.rng import derive
from euchre_env.util.types import Array


@kernel
def _number_rows(words: Array, buckets: Array, firsts: Array, numbers: Array) -> int:
    """Number the distinct rows with a hash table and linear probing, and return how many there are."""
    found = 0
    for row in range(len(words)):
        key = 0
        for word in range(words.shape[1]):
            key = (key ^ key >> 29) * 0x2545_F491_4F6C_DD1D + words[row, word]
        bucket = derive(key, 0) & len(buckets) - 1
        while buckets[bucket] >= 0:
            differences = 0
            for word in range(words.shape[1]):
                differences |= words[row, word] ^ words[firsts[buckets[bucket]], word]
            if not differences:
                break
            bucket = bucket + 1 & len(buckets) - 1
        if buckets[bucket] < 0:
            buckets[bucket], firsts[found] = found, row
            found += 1
        numbers[row] = buckets[bucket]
    return found


def distinct_rows(*parts: Array) -> tuple[Array, Array]:
    """Group the equal rows of byte arrays, taken side by side. `np.unique` does this by sorting, which is far slower.

    Returns the index of each group's first row, and the group number of each row.
    """
    rows, width = len(parts[0]), sum(part.shape[1] for part in parts)
    padded = np.concatenate([*(part.view(np.uint8) for part in parts), np.zeros((rows, -width % 8), np.uint8)], axis=1)
    firsts, numbers = np.empty((2, rows), np.int64)
    found = _number_rows(padded.view(np.int64), np.full(2 << rows.bit_length(), -1), firsts, numbers)
    return firsts[:found], numbers
