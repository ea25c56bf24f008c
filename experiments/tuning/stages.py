"""Tuning within a budget: play some deals, search, and repeat with more, so that there is always a best so far."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from euchre_env.agents.evaluation.pacing import batches
from euchre_env.agents.rulebased.pointcount import System
from euchre_env.agents.tuning.search import SystemSearch
from euchre_env.experiments.tuning.book_keeper import BookKeeper

_FIRST_STAGE = 4000  # deals
_GROWTH = 4  # each stage has this many times the deals of the last
_SEARCH_SHARES = 0.05, 0.35  # the least and the most of the time that is left for the last search
_SEARCH_ALLOWANCE = 1.5  # within those, it is given this many times as long for each deal as the search before took
_DEALS_PER_BATCH = 1000  # each deal is played out a dozen times or more


class TuningSoFar(NamedTuple):
    """How far the tuning has come."""

    system: System  # the best so far
    deals: int = 0  # the tuning deals that chose it
    is_settled: bool = False  # whether the search on those deals ran to its end
    done: float = 0  # the fraction of the budget that is spent


def tune_in_stages(
    start: System, keeper: BookKeeper, step: float, deals: int, seconds: float | None
) -> Iterator[TuningSoFar]:
    """Improve a system on up to ``deals`` deals, and yield often on the way.

    With ``seconds``, it also stops in that time, though not before one batch is played and the thresholds are fitted.
    """
    began, so_far, stage_end = time.monotonic(), TuningSoFar(start), _FIRST_STAGE
    least_share, most_share = _SEARCH_SHARES
    share_per_deal = most_share  # of the time that a search takes

    def time_spent() -> float:
        return 0 if seconds is None else (time.monotonic() - began) / seconds

    def done() -> float:
        return min(max(time_spent(), (1 - least_share) * keeper.deals / deals), 1)

    for batch in batches(deals, _DEALS_PER_BATCH, keeper.agents):
        keeper.add(len(batch))
        yield so_far._replace(done=done())
        search_share = min(max(_SEARCH_ALLOWANCE * share_per_deal * keeper.deals, least_share), most_share)
        is_last = keeper.deals == deals or time_spent() + search_share >= 1
        if is_last or keeper.deals >= stage_end:
            stage_end, search_began = stage_end * _GROWTH, time_spent()
            for system in SystemSearch(so_far.system, keeper.book(), keeper.rules, step, keeper.schedule.threads):
                yield (so_far := TuningSoFar(system, keeper.deals, False, done()))
                if time_spent() >= 1:
                    return
            share_per_deal = (time_spent() - search_began) / keeper.deals
            yield (so_far := TuningSoFar(so_far.system, keeper.deals, True, done()))
        if is_last:
            return
