"""Playing many pairings of agents on the same deals, and keeping each deal's result."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from euchre_env.agents.evaluation.duplicate import Side, line_up
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.errors import EuchreError, whole_number
from euchre_env.experiments.common.jobs import Failure, run_jobs
from euchre_env.util.threads import MAX_THREADS
from euchre_env.util.types import Array, Progress

_MOST_RESULTS = 10**8  # pairings times deals: 0.8 GB


def play_pairings(
    schedule: Schedule,
    pairings: Sequence[tuple[Side, Side]],
    progress: Progress | None = None,
    workers: int = 1,
    address: str | None = None,
) -> list[Array]:
    """Return, for each pairing (A, B), an array of A's points on each duplicate deal or its win share of each match.

    The pairings run in other processes if ``workers`` is over 1, or on the Ray cluster at ``address``.
    """
    if len(pairings) * schedule.units > _MOST_RESULTS:
        raise EuchreError(f"pairings x {schedule.unit_name} may be at most {_MOST_RESULTS:,}")
    results: dict[int, Array] = {}

    def report(share: float) -> None:
        if progress:
            progress((len(results) + share) / len(pairings))

    if whole_number("workers", workers, 1, MAX_THREADS) == 1 and not address:
        for index, (a, b) in enumerate(pairings):
            results[index] = _play(schedule, a, b, report)
    else:
        each = replace(schedule, threads=1 if address else max(schedule.threads // workers, 1))
        jobs = [partial(_play, each, *pair) for pair in pairings]
        with closing(run_jobs(jobs, workers, each.threads, address)) as ended:
            for index, result in ended:
                if isinstance(result, Failure):
                    raise EuchreError(f"a pairing failed: {result.message}")
                results[index] = result
                report(0)
    return [results[index] for index in range(len(pairings))]


def _play(schedule: Schedule, a: Side, b: Side, progress: Progress | None = None) -> Array:
    rewards, shares = zip(*line_up(schedule, a, b).play(progress), strict=True)
    return np.concatenate(rewards if schedule.episode == "hand" else shares)
