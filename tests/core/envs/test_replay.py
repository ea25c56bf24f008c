"""Playing hands again from their deals."""

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv, EuchreError, Rules
from euchre_env.envs.replay import decks_of, replay_hands, rewind


def played(rules):
    """Some random hands to their ends, and the observations before each move."""
    batch, rng, seen = BatchEnv(40, rules, autoreset=False), np.random.default_rng(0), []
    step = batch.reset()
    while batch.running.any():
        seen.append(step.observation)
        step = batch.step((rng.random(step.action_mask.shape) + step.action_mask).argmax(axis=1))
    return batch.finished(), seen


@pytest.mark.parametrize("rules", PRESETS)
def test_a_replay_passes_through_every_position_of_the_hand(rules):
    (hands, seen), moves = played(rules), np.zeros(40, np.int64)
    for move in replay_hands(hands):
        assert np.array_equal(move.batch.view().observation(), seen[move.number][move.rows])
        moves[move.rows] += 1
    assert np.array_equal(moves, hands.moves_made)


def test_rewinding_can_deal_other_cards_but_only_a_whole_pack():
    hands, _ = played("standard")
    decks = decks_of(hands)[:, ::-1]
    again = rewind(hands, decks=decks)
    assert np.array_equal(again.upcard, decks[:, 20])
    assert np.array_equal(again.dealer, hands.dealer)
    with pytest.raises(EuchreError, match="whole pack"):
        rewind(hands, decks=decks // 2)
    with pytest.raises(EuchreError, match="cannot replace"):
        rewind(hands, rules=Rules.of("six-hand"))
    with pytest.raises(EuchreError, match="concealed"):
        rewind(again.view())
