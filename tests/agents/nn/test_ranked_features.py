"""The `ranked` features: what they say, what they hide, and what they treat alike."""

import numpy as np
import pytest

from euchre_env import PRESETS, Deal, Rules, agents
from euchre_env.agents.nn.ranked_features import encode_ranked, ranked_layout

from support.playing import RARE_GAMES, play, reshuffled, scattered

GROUPS = ("ranked", "cards", "table", "order", "options", "score")
HANDS = ["Jh Ac Kd Qd 9s", "Ad 9h Th 9c Tc", "Td Qh Kh Jc Qc", "9d Ah Ts Js Qs"]
every_game = pytest.mark.parametrize("rules", [*PRESETS, *RARE_GAMES], ids=str)


def test_a_worked_position():
    """Hearts are trump, and the ace of diamonds has fallen. Seat 0 holds Jh, Kd, Ac and 9s, and must follow a club."""
    view = play("standard", Deal(3, HANDS, "Jd"), "pass pass pass pass hearts partner Qd Ad Td 9d 9c Qc Ah")[0].view()
    (row,), (mask,), (meaning,) = encode_ranked(view, GROUPS)
    shown = {each.name: np.flatnonzero(row[each.columns]).tolist() for each in ranked_layout(Rules(), GROUPS).features}
    # The lanes start at 0, 7, 13 and 19: hearts, the clubs led, then diamonds, whose king is now the highest.
    assert shown["hand by_place"] == [0, 7, 13, 24]
    assert shown["outstanding by_place"] == [1, 2, 3, 4, 8, 9, 10, 19, 20, 21, 22, 23]
    assert shown["upcard by_rank"] == [1]  # the left bower, turned down
    assert shown["beaters"] == [0]
    assert shown["leads"] == [2, 4 + 1]
    assert shown["voids by_suit"] == [3 * 4 + 1]
    assert [view.action_names[action] for action in meaning[mask]] == ["Ac"]


@every_game
def test_unseen_cards_change_nothing(rules):
    batch = scattered(rules, 24, episode="match")
    twin = reshuffled(batch, np.random.default_rng(0), tries=8)
    assert all(map(np.array_equal, encode_ranked(batch.view(), GROUPS), encode_ranked(twin.view(True), GROUPS)))


@every_game
def test_the_outputs_are_legal_actions_and_leave_out_only_equals(rules):
    batch = scattered(rules, 48)
    _, mask, meaning = encode_ranked(batch.view(), GROUPS)
    offered = np.zeros_like(legal := batch.view().action_mask)
    offered[np.nonzero(mask)[0], meaning[mask]] = True
    assert (offered.sum(axis=1) == mask.sum(axis=1)).all()
    assert offered.any(axis=1).all()
    assert not (offered & ~legal).any()
    left_out = np.flatnonzero((legal & ~offered).any(axis=1))
    if batch.rules.teams == "fixed" and batch.rules.hand_size <= 5:
        for row, values in zip(left_out, agents.solve_actions(batch[left_out]), strict=True):
            assert set(values[legal[row]]) == set(values[offered[row]])
