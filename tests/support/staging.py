"""Four-hand positions in which only the cards that matter are written out."""

import numpy as np

from euchre_env import Deal, Rules, agents
from euchre_env.cards import card_names
from euchre_env.errors import IllegalActionError

from support.playing import play

SEATS = ("first", "second", "third", "dealer")


def stage(upcard, moves="", rules="standard", score=None, **hands):
    """One table after ``moves``. Hands go by seat name, and are filled up so that the moves are legal.

    ``score`` gives the first seat's side first.
    """
    rules, rng = Rules.of(rules), np.random.default_rng(0)
    named = [hands.pop(seat, "").split() for seat in SEATS]
    assert not hands, f"no such seat: {hands}"
    placed = {upcard}.union(*named)
    spare = [card for card in card_names(rules.deck, rules.joker) if card not in placed]
    for _ in range(500):
        pile = list(rng.permutation(spare))
        full = [hand + [pile.pop() for _ in range(5 - len(hand))] for hand in named]
        try:
            return play(rules, Deal(3, full, upcard, score), moves)[0]
        except IllegalActionError:
            continue
    raise AssertionError(f"no deal allows {moves}")


def decision(spec, batch):
    return batch.action_names[agents.load(spec, batch.rules).act(batch.view())[0]]
