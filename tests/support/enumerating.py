"""Every world of a position, by brute force through the engine."""

from collections import Counter
from itertools import combinations
from math import factorial, prod

import numpy as np

from euchre_env.engine.episodes import start_hands
from euchre_env.engine.table import HIDDEN, NONE


def piles(rules):
    """The deck's slots in groups, inside which the order means nothing."""
    size, dealt = rules.hand_size, rules.seats * rules.hand_size
    groups = []
    for first in range(0, dealt, size):
        held = 4 if rules.covered else size
        groups += [list(range(first, first + held))] + [[slot] for slot in range(first + held, first + size)]
    return [*groups, *filter(None, [list(range(dealt, rules.cards))[:1], list(range(dealt + 1, rules.cards))])]


def identities(rules, tables):
    """One hashable value for each different (deal, history)."""
    columns = [np.sort(tables["deck"][:, group]) for group in piles(rules)]
    return [row.tobytes() for row in np.hstack([*columns, tables["action"]])]


def certain_cards(rules, table, view, seat, group):
    """Cards that any deal has in a pile. This only shortens the enumeration, and leaves the rest to the engine."""
    owner, dealt = group[0] // rules.hand_size, table["deck"][group].tolist()
    if group[0] == rules.seats * rules.hand_size or view["deck"][group[0]] != NONE:
        return dealt
    if owner >= rules.seats or len(group) == 1:
        return []
    if owner == seat:
        return dealt
    if table["went_under"] >> owner & 1:
        return []
    faces = min(rules.cards, 24) if rules.deck == 48 else rules.cards
    played = Counter(card % faces for card in range(rules.cards) if table["played"][owner] >> card & 1)
    if owner == table["dealer"] and table["picked_up"]:
        played -= Counter([table["upcard"]])
    return list((played & Counter(dealt)).elements())


def share_out(cards, room):
    if not room:
        yield []
        return
    for chosen in sorted(set(combinations(cards, room[0]))):
        rest = list(cards)
        for card in chosen:
            rest.remove(card)
        for others in share_out(rest, room[1:]):
            yield [list(chosen), *others]


def every_world(batch, seat):
    """Each world of a one-table batch, with the number of orders of the pack that deal it."""
    rules, table, view = batch.rules, batch.tables[0], batch.view(seat=seat).tables[0]
    groups = piles(rules)
    certain = [certain_cards(rules, table, view, seat, group) for group in groups]
    free = Counter(table["deck"][: rules.cards].tolist()) - Counter(card for pile in certain for card in pile)
    room = [len(group) - len(pile) for group, pile in zip(groups, certain, strict=True)]
    deals = [[a + b for a, b in zip(certain, more, strict=True)] for more in share_out(sorted(free.elements()), room)]
    orders = np.array([prod(factorial(len(p)) >> (len(p) - len(set(p))) for p in deal) for deal in deals], float)

    trial = batch[np.zeros(len(deals), int)]
    trial.tables["deck"][:, : rules.cards] = [[card for pile in deal for card in pile] for deal in deals]
    start_hands(trial.games, trial.tables, trial.tables["dealer"].astype(np.int64))
    for action in view["action"][: view["moves"]]:
        mask = trial.observe().action_mask
        rows, actions = np.nonzero(mask if action == HIDDEN else mask & (np.arange(mask.shape[1]) == action))
        trial, orders = trial[rows], orders[rows]
        trial.step(actions)
    alike = trial.view(seat=seat).tables == view
    return dict(zip(identities(rules, trial[alike].tables), orders[alike], strict=True))
