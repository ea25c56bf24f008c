"""Large batches: their threads, their memory, their rows, and stopping them."""

import copy
import pickle
import resource
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from euchre_env import BatchEnv, EuchreError, IllegalActionError, agents
from euchre_env.util import allocation as memory
from euchre_env.util import threads


def same(step, other):
    return all(map(np.array_equal, step, other))


def last_step(size, steps=30, **options):
    batch = BatchEnv(size, **options)
    step = batch.reset()
    for _ in range(steps):
        step = batch.step(step.action_mask.argmax(axis=1))
    return step


@pytest.mark.parametrize("options", [{"threads": 3}, {"threads": 2, "relative_suits": True}])
@pytest.mark.parametrize("largest_piece", [1, 256])
def test_threads_and_parts_change_nothing_and_nor_does_an_illegal_action(options, largest_piece, monkeypatch):
    expected = last_step(4500, **options | {"threads": 1})
    monkeypatch.setattr(threads, "_LARGEST_PIECE", largest_piece)
    assert same(last_step(4500, **options), expected)
    batch = BatchEnv(4500, **options)
    actions, before = batch.reset().action_mask.argmax(axis=1), pickle.dumps(batch)
    actions[[4400, 4499]] = 0
    for _ in range(20):
        with pytest.raises(IllegalActionError, match="table 4400: "):
            batch.step(actions)
    assert pickle.dumps(batch) == before


def test_an_illegal_action_leaves_a_reused_step_as_it_was():
    batch = BatchEnv(8)
    step = batch.reset()
    with pytest.raises(IllegalActionError):
        batch.step([0] * 8, out=step)
    assert same(step, batch.observe())


def test_python_threads_step_their_own_batches_with_the_same_helpers():
    with ThreadPoolExecutor(2) as pool:
        steps = list(pool.map(lambda seed: last_step(2048, 60, seed=seed, threads=2), range(4)))
    assert all(same(step, last_step(2048, 60, seed=seed)) for seed, step in enumerate(steps))


@pytest.mark.parametrize("keep", [lambda array: array, lambda array: array[5:, ::2].T, memoryview])
def test_an_observation_that_is_held_in_any_way_is_never_overwritten(keep, monkeypatch):
    monkeypatch.setattr("euchre_env.envs.batch._RECYCLED_BYTES", 0)
    batch, kept = BatchEnv(2048, threads=2), []
    step = batch.reset()
    for move in range(24):
        if move % 3 == 0:
            kept.append((keep(step.observation), np.array(keep(step.observation))))
        step = batch.step(step.action_mask.argmax(axis=1))
    assert all(np.array_equal(held, original) for held, original in kept)


def test_memory_that_is_let_go_is_used_again():
    recycler = memory.Recycler()
    recycler.empty((4, 4))[:] = 7
    others = [np.zeros((4, 4), np.uint8) for _ in range(9)]  # these would take it, had it been freed
    assert (recycler.empty((4, 4)) == 7).all()
    assert not np.any(others)


def test_a_batch_that_cannot_fit_is_refused_with_an_estimate(monkeypatch):
    with pytest.raises(EuchreError, match=r"1,000,000,000 tables need about 2,1\d\d\.\d GB"):
        BatchEnv(10**9)
    one = BatchEnv(1)
    monkeypatch.setattr(memory, "memory_limit", lambda: 10**9)
    for make in (lambda: BatchEnv(10**6), lambda: one[np.zeros(10**6, int)]):
        with pytest.raises(EuchreError, match=r"need about 2\.2 GB of memory, and there is 1\.0 GB"):
            make()


def test_so_is_one_that_the_system_refuses():
    limits = resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + 2 * 10**8, limits[1]))
    try:
        with pytest.raises(EuchreError, match=r"need about 2\.2 GB"):
            BatchEnv(10**6)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.mark.parametrize("rows", [9, [-10], np.array([2**64 - 1], np.uint64), 10**30, slice("a"), (0, 1), [[0], []]])
def test_a_bad_row_is_a_euchre_error_and_an_index_error(rows):
    batch = BatchEnv(9)
    batch.reset()
    for select in (batch.__getitem__, batch.view().__getitem__, batch.finished, lambda rows: batch.view(rows=rows)):
        with pytest.raises(EuchreError, match=r"\b9\b") as error:
            select(rows)
        assert isinstance(error.value, IndexError)


@pytest.mark.parametrize(
    "rows",
    [-1, [8, -9, 8], np.int8([-2]), slice(None, None, -2), slice(5, 99), ..., np.arange(9) > 6, ([1, 2],), [[1], [3]]],
)
def test_rows_are_chosen_as_numpy_chooses_them(rows):
    batch = BatchEnv(9)
    batch.reset()
    expected = np.arange(9)[rows].reshape(-1)
    assert batch[rows].tables["episode"].tolist() == expected.tolist()
    assert np.array_equal(batch.view(rows=rows).observation(), batch.observe().observation[expected])


def test_a_few_rows_of_a_large_batch_cost_no_more_than_those_rows():
    batch = BatchEnv(50_000)
    batch.deal()
    batch.view(rows=[0])
    tracemalloc.start()
    batch[[3, -1]], batch[7:9], batch.view(rows=[-3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000


def test_a_deep_copy_shares_nothing_that_changes():
    batch = BatchEnv(3)
    actions, batch.notes = batch.reset().action_mask.argmax(axis=1), []
    before, twin = pickle.dumps(batch), copy.deepcopy(batch)
    step = twin.step(actions)
    twin.reset(seed=5)
    twin.notes.append(1)
    assert pickle.dumps(batch) == before
    assert same(batch.step(actions), step)


def test_long_work_returns_to_python_between_short_calls():
    rows, sizes = np.zeros(5000, int), []

    def kernel(piece):
        piece += 1
        sizes.append(len(piece))

    threads.run_rows(kernel, (), (rows,), threads=2, grain=2)
    assert (rows == 1).all()
    assert max(sizes) <= 512


@pytest.mark.parametrize("count", [1, 3])
def test_a_kernel_that_stops_early_is_called_again_for_the_rest(count):
    rows = np.zeros(100, int)

    def kernel(piece):
        piece[:3] += 1
        return len(piece[:3])

    threads.run_rows(kernel, (), (rows,), count, grain=1, uneven=True)
    assert (rows == 1).all()


def test_when_one_thread_fails_the_others_stop_before_the_error_is_raised():
    rows, at_work = np.arange(64), []

    def kernel(piece):
        at_work.append(piece[0])
        time.sleep(0.02 if piece[0] else 0.005)
        at_work.remove(piece[0])
        return len(piece) // int(piece[0])

    with pytest.raises(ZeroDivisionError):
        threads.run_rows(kernel, (), (rows,), 4, grain=1, uneven=True)
    assert not at_work


def test_an_agent_takes_a_huge_view_in_parts(monkeypatch):
    batch, agent = BatchEnv(50), agents.load("random")
    batch.reset()
    whole, choose, sizes = agent.act(batch.view()), agent.choose, []
    monkeypatch.setattr("euchre_env.agents.base._ROWS_PER_CALL", 16)
    monkeypatch.setattr(agent, "choose", lambda view: sizes.append(len(view)) or choose(view))
    assert np.array_equal(agent.act(batch.view()), whole)
    assert sizes == [16, 16, 16, 2]


def test_a_huge_copy_is_made_in_parts(monkeypatch):
    batch, rows = BatchEnv(9), [8, 0, 3, 3, 7]
    batch.reset()
    monkeypatch.setattr("euchre_env.engine.table._ROWS_PER_COPY", 2)
    assert same(batch[rows].observe(), [array[rows] for array in batch.observe()])
