"""The messages between a run's processes. Threads stand in for them here, each with its own end of a gloo group."""

import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from euchre_env import EuchreError
from euchre_env.agents.nn.mlp import Mlp, seeded
from euchre_env.agents.training.common_keys import OptimizerConfig
from euchre_env.agents.training.components.optimizer import Optimizer
from euchre_env.agents.training.distributed import launch
from euchre_env.agents.training.resolve import resolve


@pytest.fixture
def in_each(tmp_path):
    def run(count, work):
        def one(rank):
            processes = launch.loopback_processes(str(tmp_path / "store"), rank, count)
            try:
                with processes.sharing_failure():
                    answer = work(processes)
                    processes.meet("end")
                    return answer
            except Exception as error:
                return error

        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(one, range(count)))

    return run


@pytest.mark.parametrize("count", [2, 3])
def test_steps_on_shares_of_a_batch_equal_steps_on_the_whole(in_each, count):
    with seeded(0):
        start, inputs = Mlp([], (8, 8, 8), 3, extra=5), torch.randn(12, 5)

    def trained(processes=None):
        network = copy.deepcopy(start)
        optimizer = Optimizer([network], OptimizerConfig(), torch.float32)
        optimizer.processes = processes or optimizer.processes
        rows = inputs[list(optimizer.processes.share(len(inputs)))]
        for _ in range(3):
            optimizer.descend((network(rows, rows) - 1).square().mean(), max_norm=0.5)
        return torch.nn.utils.parameters_to_vector(network.parameters()).detach()

    whole, (first, *others) = trained(), in_each(count, trained)
    assert (whole - torch.nn.utils.parameters_to_vector(start.parameters())).abs().max() > 0.01
    assert torch.allclose(first, whole, atol=1e-5)
    assert all(torch.equal(first, other) for other in others)


def test_a_process_that_takes_more_steps_takes_them_alone(in_each):
    def work(processes):
        tensors = [torch.tensor([10.0 * processes.rank]) for _ in range(1 + 2 * processes.rank)]
        return [(processes.average([None, tensor]), tensor.item()) for tensor in tensors]

    assert in_each(2, work) == [[(True, 5)], [(True, 5), (False, 10), (False, 10)]]


def test_bytes_of_any_length_arrive_whole(in_each):
    def work(processes):
        return processes.broadcast(b"from %d" % processes.rank), processes.gather(b"x " * processes.rank)

    assert in_each(3, work) == [(b"from 0", [b"", b"x ", b"x x "]), (b"from 0", []), (b"from 0", [])]


def test_an_error_in_one_process_reaches_the_others(in_each):
    def work(processes):
        if processes.rank == 1:
            raise EuchreError("the disk is full")
        processes.average([torch.ones(1)])

    told = "rank 1 stopped the run: the disk is full"
    assert list(map(str, in_each(3, work))) == [told, "the disk is full", told]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"threads": 1}, 1),
        ({"threads": 2}, 2),
        ({"threads": 6}, 3),
        ({"threads": 64}, 4),
        ({"threads": 2, "tables": 256}, 1),
        ({"threads": 2, "processes": 1}, 1),
        ({"threads": 2, "frozen.opponents": "heuristic"}, 2),
        ({"threads": 2, "frozen.opponents": "bot.py:Bot"}, 1),
        ({"threads": 2, "algorithm": "mine.py:Mine"}, 1),
        ({"threads": 2, "algorithm": "mine.py:Mine", "processes": 3}, 3),
    ],
    ids=str,
)
def test_how_many_processes_a_run_starts_by_itself(keys, expected):
    assert launch.processes_to_start(resolve({"device": "cpu", "tables": 2048}, keys)) == expected
