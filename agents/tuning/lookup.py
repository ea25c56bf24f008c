"""Scoring a point count by looking its calls up in a `CallBook`, and what moving each threshold would gain."""

from typing import NamedTuple

import numpy as np

from euchre_env.agents.tuning.call_book import BookedCall, BookedTable, CallBook
from euchre_env.engine.jit.decorators import inlined, kernel, rule
from euchre_env.engine.table import NONE
from euchre_env.util.threads import run_rows
from euchre_env.util.types import Array

TO_CALL, TO_GO_ALONE = 0, 1  # the first index of an array of thresholds; the second is the cell
_PIECES = 16  # the tables are cut into this many pieces for the threads
_TABLES_PER_THREAD = 20_000  # the fewest that are worth waking a thread for
_SLACK = 1e-6  # of a step, so that rounding cannot put a count on the wrong level


class Lookup(NamedTuple):
    """How a system does on the deals of a book.

    ``gains[aim, cell, level]`` is for the decisions at which a count clears the threshold by ``level - reach`` steps,
    where ``reach`` is half of the number of levels. It is the total that calling, or going alone, gains over not doing
    so. The first and last levels also have those beyond them. ``squares`` has the sums of the squares of those gains.
    """

    rewards: Array  # for each table
    gains: Array
    squares: Array


@inlined
def _reward(call: BookedCall, counts: Array, needed: Array) -> int:
    return call.lone_reward if counts[call.lone_hand] >= needed[TO_GO_ALONE, call.cell] else call.reward


@inlined
def _surplus(call: BookedCall, counts: Array, needed: Array) -> float:
    surplus: float = counts[call.hand] - needed[TO_CALL, call.cell]
    return surplus


@inlined
def _turn_stop(calls: Array, start: int) -> int:
    """Return the index after the last call of the turn that begins at ``start``."""
    stop = start + 1
    while not calls[stop - 1].ends_turn:
        stop += 1
    return stop


@inlined
def _choice(calls: Array, start: int, stop: int, counts: Array, needed: Array, barred_cell: int) -> int:
    """Return the call that is made at one turn, or NONE for a pass. Those in ``barred_cell`` are left out."""
    best, most = NONE, -np.inf
    for index in range(start, stop):
        if calls[index].cell != barred_cell and _surplus(calls[index], counts, needed) > most:
            best, most = index, _surplus(calls[index], counts, needed)
    return best if most >= 0 or calls[start].is_forced else NONE


@rule
def _first_call(calls: Array, start: int, table: BookedTable, counts: Array, needed: Array) -> int:
    """Return the first call that is made from the turn at ``start`` on, or NONE."""
    chosen = NONE
    while chosen == NONE and start < table.stop:
        stop = _turn_stop(calls, start)
        chosen = _choice(calls, start, stop, counts, needed, NONE)
        start = stop
    return chosen


@inlined
def _result(calls: Array, chosen: int, table: BookedTable, counts: Array, needed: Array) -> int:
    return table.reward if chosen == NONE else _reward(calls[chosen], counts, needed)


@inlined
def _note(sums: Array, aim: int, cell: int, steps_clear: float, gain: int) -> None:
    reach = sums.shape[2] // 2
    level = int(min(max(steps_clear + reach, 0.0), 2 * reach - 1.0))
    sums[aim, cell, level, 0] += gain
    sums[aim, cell, level, 1] += gain * gain


@rule
def _note_turn(
    calls: Array, start: int, stop: int, counts: Array, needed: Array, step: float, if_passed: int, sums: Array
) -> None:
    """For each threshold of one turn, note what its best suit gains over the seat's best choice without it."""
    for index in range(start, stop):
        call, surplus = calls[index], _surplus(calls[index], counts, needed)
        is_best_of_cell = True
        for other in range(start, stop):
            if calls[other].cell == call.cell:
                theirs = _surplus(calls[other], counts, needed)
                is_best_of_cell &= surplus > theirs or (surplus == theirs and index <= other)
        if not is_best_of_cell:
            continue
        rival, reward = _choice(calls, start, stop, counts, needed, call.cell), _reward(call, counts, needed)
        if rival != NONE:  # a tie goes to the earlier suit
            steps_clear = (surplus - _surplus(calls[rival], counts, needed)) / step
            steps_clear += _SLACK if index < rival else -_SLACK
            _note(sums, TO_CALL, call.cell, steps_clear, reward - _reward(calls[rival], counts, needed))
        elif not call.is_forced:
            _note(sums, TO_CALL, call.cell, surplus / step + _SLACK, reward - if_passed)


@rule
def _look_up_table(calls: Array, table: BookedTable, counts: Array, needed: Array, step: float, sums: Array) -> int:
    """Return the system's reward at one table, and note each decision that it comes to."""
    start, chosen = table.start, _first_call(calls, table.start, table, counts, needed)
    reward = _result(calls, chosen, table, counts, needed)
    while start < (table.stop if chosen == NONE else chosen + 1):
        stop, if_passed = _turn_stop(calls, start), reward
        if start <= chosen < stop:
            if_passed = _result(calls, _first_call(calls, stop, table, counts, needed), table, counts, needed)
        _note_turn(calls, start, stop, counts, needed, step, if_passed, sums)
        start = stop
    if chosen != NONE:
        call = calls[chosen]
        steps_clear = (counts[call.lone_hand] - needed[TO_GO_ALONE, call.cell]) / step + _SLACK
        _note(sums, TO_GO_ALONE, call.cell, steps_clear, call.lone_reward - call.reward)
    return reward


@kernel
def _look_up_pieces(
    calls: Array, tables: Array, counts: Array, needed: Array, step: float, rewards: Array, ends: Array, sums: Array
) -> None:
    for piece in range(len(ends)):
        for row in range(ends[piece, 0], ends[piece, 1]):
            rewards[row] = _look_up_table(calls, tables[row], counts, needed, step, sums[piece])


def look_up(book: CallBook, counts: Array, needed: Array, step: float, reach: int, threads: int) -> Lookup:
    """Score a system on a book's deals.

    ``counts`` is from `CallBook.counts`, and ``needed`` is ``(2, cells)``: the counts needed to call and to go alone.
    The gains are told apart up to ``reach`` steps on each side of a threshold. They are whole numbers, so no sum
    depends on the threads.
    """
    rewards, cuts = np.empty(len(book.tables), np.int16), np.arange(_PIECES + 1) * len(book.tables) // _PIECES
    sums = np.zeros((_PIECES, *needed.shape, 2 * reach, 2), np.int64)
    shared = (book.calls, book.tables, counts, needed, step, rewards)
    threads = min(threads, 1 + len(book.tables) // _TABLES_PER_THREAD)
    run_rows(_look_up_pieces, shared, (np.column_stack([cuts[:-1], cuts[1:]]), sums), threads, grain=1)
    total = sums.sum(axis=0)
    return Lookup(rewards, total[..., 0], total[..., 1])
