"""A GPU runs ahead of the program until the program waits for it, so the minibatch loop must never wait."""

from collections import Counter

import pytest

from euchre_env.agents.training.config import ALGORITHMS

from support.second_device import DEVICE
from support.second_device.runs import run_with_device
from support.tiny import OWN, TINY

# A first iteration collects the same decisions whatever the size of its minibatches.
ITERATE = """
from unittest import mock
from euchre_env.agents.training.components.optimizer import Optimizer
from euchre_env.agents.training.resolve import resolve
from euchre_env.agents.training.trainer import Trainer
from support.second_device import synchronisations
trainer = Trainer(resolve({config!r}))
synchronisations.clear()
with mock.patch.object(Optimizer, "descend", autospec=True, side_effect=Optimizer.descend) as descend:
    trainer.iterate()
assert descend.call_count in {steps!r}, descend.call_count
"""
SIZES = {"one": (2**20, range(1, 2)), "many": (16, range(3, 1000))}  # a minibatch's rows, and the steps to expect


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    snippets = {}
    for algorithm in ALGORITHMS:
        for name, (rows, steps) in SIZES.items():
            keys = {"algorithm": algorithm, "device": DEVICE, "optimizer.minibatch": rows}
            snippets[f"{algorithm} {name}"] = ITERATE.format(config=TINY | OWN.get(algorithm, {}) | keys, steps=steps)
    return run_with_device(snippets, tmp_path_factory.mktemp("synchronisations"))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_more_minibatches_wait_for_the_device_no_more_often(outcomes, algorithm):
    one, many = (outcomes[f"{algorithm} {name}"] for name in SIZES)
    assert not (errors := one.error + many.error), errors
    assert one.synchronisations  # collecting has to read the actions back
    assert dict(Counter(many.synchronisations) - Counter(one.synchronisations)) == {}
