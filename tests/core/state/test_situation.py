"""`Situation.hand` and `Situation.dealt`."""

from collections import Counter

import numpy as np
import pytest

from euchre_env import PRESETS, BatchEnv

from support.playing import RARE_GAMES, play, varied_actions
from support.worked import DEAL


def test_at_the_lone_call_the_dealer_holds_six_cards_and_was_dealt_five():
    seen = play("standard", DEAL, "pass pass pass hearts")[0].view().situation()
    assert (seen.phase, seen.seat) == ("alone", DEAL.dealer)
    assert sorted(seen.dealt) == sorted(DEAL.hands[DEAL.dealer])
    assert sorted(seen.hand) == sorted([*seen.dealt, "Kh"])


@pytest.mark.parametrize("rules", [*PRESETS, *RARE_GAMES])
def test_the_cards_as_dealt_are_the_decks_so_far_as_the_seat_has_seen_them(rules):
    batch, rng = BatchEnv(8, rules), np.random.default_rng(0)
    step, size = batch.reset(), batch.rules.hand_size
    for move in range(60):
        seat = move % batch.rules.seats
        view = batch.view(seat=seat)
        for row, deck in enumerate(batch.tables["deck"]):
            seen, cards = view.situation(row), [batch.action_names[card] for card in deck[seat * size :][:size]]
            if batch.rules.covered:
                played = [card for trick in (*seen.tricks, seen.trick) for mover, card in trick if mover == seat]
                cards = [card for card in cards if card in (*seen.hand, *played)]
            elif seen.trump is None and batch.rules.bidding == "forced":
                cards = cards[: batch.rules.first_packet]
            elif seen.trump is None and seen.upcard == "Jk" and seat == seen.dealer:
                cards = []
            assert Counter(seen.dealt) == Counter(cards)
        step = batch.step(varied_actions(batch, step.action_mask, rng))
