"""The `openspiel` preset against OpenSpiel itself. The two number their actions alike."""

import random

import numpy as np
import pyspiel
import pytest

from euchre_env import BatchEnv, Rules

from support.openspiel import SETTINGS, dealt


def compare(hands, stick_the_dealer, allow_lone_defender):
    options = {"stick_the_dealer": stick_the_dealer, "allow_lone_defender": allow_lone_defender}
    game, rng = pyspiel.load_game("euchre", options), random.Random(str(options))
    batch = BatchEnv(hands, Rules.preset("openspiel", **options), autoreset=False)
    states, deals = zip(*[dealt(game, batch.action_names, rng) for _ in range(hands)], strict=True)
    step = batch.reset(deals)
    returns = np.zeros((hands, 4))
    while True:
        returns += step.rewards
        assert returns.tolist() == [state.returns() for state in states]
        assert step.terminated.tolist() == [state.is_terminal() for state in states]
        if step.terminated.all():
            return batch.finished()
        actions = np.zeros(hands, int)
        for row in np.flatnonzero(~step.terminated):
            state, legal = states[row], np.flatnonzero(step.action_mask[row]).tolist()
            assert (step.player[row], legal) == (state.current_player(), sorted(state.legal_actions())), state
            # Uniform bidding would almost never reach the end of the second round.
            actions[row] = 24 if row % 2 and 24 in legal and rng.random() < 0.8 else rng.choice(legal)
            state.apply_action(actions[row])
        step = batch.step(actions)


@pytest.mark.parametrize("hands", [1000, pytest.param(25_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("stick_the_dealer", "allow_lone_defender"), SETTINGS)
def test_agrees_at_every_step(hands, stick_the_dealer, allow_lone_defender):
    finished = compare(hands, stick_the_dealer, allow_lone_defender)
    assert (finished.maker < 0).any() != stick_the_dealer
    assert (finished.euchred & (finished.points.max(axis=1) == 4)).any() == allow_lone_defender
