"""The same deal in OpenSpiel and in our engine."""

import itertools

from euchre_env import Deal

SETTINGS = list(itertools.product([False, True], repeat=2))


def dealt(game, names, rng):
    state, dealer, cards = game.new_initial_state(), rng.randrange(4), rng.sample(range(24), 21)
    for outcome in [dealer, *cards]:
        state.apply_action(outcome)
    hands = [[names[card] for card in cards[(seat - dealer) % 4 : 20 : 4]] for seat in range(4)]
    return state, Deal(dealer, hands, names[cards[20]])
