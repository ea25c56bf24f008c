"""Skipping repeated rows changes no result."""

import numpy as np
import pytest

from euchre_env import agents
from euchre_env.agents.nn.repeated_rows import distinct_rows

from support.playing import positions


@pytest.mark.parametrize("widths", [(1,), (8,), (13, 4)])
def test_the_kinds_are_those_that_numpy_finds(widths):
    parts = [np.random.default_rng(width).random((3000, width)) < 0.1 for width in widths]
    firsts, kinds = distinct_rows(*parts)
    rows = np.hstack(parts)
    assert firsts.tolist() == sorted(np.unique(rows, axis=0, return_index=True)[1])
    assert (rows[firsts][kinds] == rows).all()


@pytest.mark.parametrize("moves", [3, 17])
def test_beliefs_are_the_same_when_every_world_is_asked_about(moves):
    view, champion = list(positions("standard", 3, moves + 1))[-1][0].view(), agents.load("champion:sample=true")
    quick = agents.beliefs(view, champion, 500).weights
    champion.repeatable = False
    assert quick == pytest.approx(agents.beliefs(view, champion, 500).weights)
    assert quick.max() > 2 * quick.min()
