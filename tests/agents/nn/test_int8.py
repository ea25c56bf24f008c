"""Networks in 8-bit integers, against numpy's integer products and the same networks in floats."""

import numpy as np
import pytest
import torch

from euchre_env import BatchEnv, EuchreError, Rules, agents
from euchre_env.agents.nn import agent as network_agent
from euchre_env.agents.nn.int8 import Int8Mlp, has_fast_int8
from euchre_env.agents.nn.mlp import seeded
from euchre_env.agents.nn.policy import Architecture, Policy
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.dot_products import COLUMNS, ROWS, multiply_tile, packed

pytestmark = pytest.mark.skipif(not has_fast_int8(), reason="this processor has no dot products of bytes")
WORDS = [np.int32, *([np.int64] if torch.cpu.get_capabilities().get("i8mm") else [])]


@kernel
def multiply(inputs, weights, sums):
    for tile in range(len(weights)):
        multiply_tile(inputs, weights, tile, sums)


@pytest.mark.parametrize("word", WORDS)
@pytest.mark.parametrize(("neurons", "width"), [(1, 1), (16, 8), (37, 316), (160, 4096)])
def test_products_of_bytes_are_exact(word, neurons, width):
    rng = np.random.default_rng(neurons)
    inputs = rng.integers(0, 128, (ROWS, width + 8), np.int8)  # what lies beyond the width must not count
    weights = rng.integers(-127, 128, (neurons, width), np.int8)
    inputs[0], weights[0], weights[-1] = 127, 127, -127
    sums = np.empty((ROWS, neurons + COLUMNS), np.int32)
    multiply(inputs, packed(weights, word), sums)
    assert (sums[:, :neurons] == inputs[:, :width].astype(int) @ weights.T.astype(int)).all()


def positions(rules="standard", tables=256):
    batch, heuristic, views = BatchEnv(tables, rules, skip_forced=True), agents.load("heuristic", rules), []
    batch.deal()
    for _ in range(12):
        views.append(view := batch.view())
        batch.step(heuristic.act(view))
    return views


@pytest.mark.parametrize(
    ("rules", "hidden", "features"),
    [
        ("standard", (160, 160), ("ranked", "cards", "table")),
        ("call-ace-6", (7, 50, 33), ("cards", "score")),
        ("two-hand-bid", (600,), ("cards", "table", "order")),
    ],
)
def test_outputs_are_near_the_floats_and_the_same_in_any_batch(rules, hidden, features):
    with seeded(0):
        policy = Policy(Rules.of(rules), Architecture(hidden=hidden, features=features))
        for layer in policy.network.layers:
            torch.nn.init.normal_(layer.bias, std=0.1)
    inputs = torch.cat([policy.encode(view).inputs[0] for view in positions(rules, 50)])
    rounded, exact = Int8Mlp(policy.network.double()), policy(inputs)[0].detach()
    outputs = rounded(inputs, threads=2)
    assert (outputs - exact).square().mean().sqrt() < 0.05 * exact.square().mean().sqrt()
    for rows in ([5], [599, 3, 200], range(7, 400, 3)):
        assert torch.equal(rounded(inputs[list(rows)]), outputs[list(rows)])


def test_a_score_too_large_for_a_signed_byte_is_read_rightly():
    rules = Rules.of("standard:target=200")
    with seeded(0):
        policy = Policy(rules, Architecture(features=("cards", "score")))
    inputs = policy.encode(positions(rules, 8)[0]).inputs[0]
    assert inputs.max() == 200
    assert torch.allclose(Int8Mlp(policy.network)(inputs), policy(inputs)[0], atol=1e-5)


def test_the_champion_in_int8_nearly_always_takes_the_same_action_and_says_what_it_is():
    exact, rounded = agents.load("champion"), agents.load("champion:int8=true")
    same = np.concatenate([exact.act(view) == rounded.act(view) for view in positions()])
    assert 0.98 < same.mean() < 1
    view = positions()[5]
    assert (rounded.outputs(view).argmax(axis=1) == rounded.act(view)).all()
    assert [rounded.act(view[[row]])[0] for row in range(20)] == rounded.act(view)[:20].tolist()
    assert (rounded.describe()["options"]["int8"], "int8" in exact.describe()["options"]) == (True, False)


@pytest.mark.parametrize("spec", ["champion-v1", "champion-v2"])
def test_a_first_pass_in_int8_changes_no_action(monkeypatch, spec):
    monkeypatch.setattr(network_agent, "has_fast_bfloat16", lambda _: False)
    agent = agents.load(spec)
    for view in positions():
        assert (agent.act(view) == agent.outputs(view).argmax(axis=1)).all()
    assert "_int8_network" in vars(agent)


def test_int8_is_refused_where_the_processor_lacks_it(monkeypatch):
    monkeypatch.setattr(network_agent, "has_fast_int8", lambda: False)
    with pytest.raises(EuchreError, match="int8 needs a processor with AVX2"):
        agents.load("champion:int8=true")
