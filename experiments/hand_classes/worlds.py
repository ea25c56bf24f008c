"""Dealing worlds in which the asker holds given hands, and the other seats would have made the moves that they made."""

from typing import NamedTuple

import numpy as np

from euchre_env.agents.base import Agent
from euchre_env.agents.search.weighted_worlds import MoveChances, WeightedWorlds
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.replay import rewind
from euchre_env.errors import EuchreError
from euchre_env.experiments.common.positions import ME
from euchre_env.experiments.hand_classes.members import Members
from euchre_env.util.types import Array

_WORLDS_AT_ONCE = 32_768
_TRIES_PER_HAND = 32  # the limit, on average over the hands


class HeldWorlds(NamedTuple):
    """One world for each of some hands."""

    pool: WeightedWorlds
    rows: Array  # the hand of each world, in increasing order. A hand for which none was found is left out.


def dealt_with(start: BatchEnv, held: Members, random: np.random.Generator) -> BatchEnv:
    """Deal ``start``'s table again for each member, with the other cards shuffled. No move has been made."""
    rules, (count, size) = start.rules, held.hands.shape
    keys = random.random((count, rules.cards))
    np.put_along_axis(keys, held.hands, np.arange(-size, 0), axis=1)  # the asker is dealt the first cards
    if rules.bidding == "upcard":
        keys[np.arange(count), held.upcards] = 1
        decks = np.insert(keys.argsort(axis=1)[:, :-1], rules.seats * rules.hand_size, held.upcards, axis=1)
    else:
        decks = keys.argsort(axis=1)
    return rewind(start[np.zeros(count, np.int64)], decks=decks % int(start.games[0]["faces"]))


def worlds_holding(start: BatchEnv, held: Members, model: Agent, random: np.random.Generator) -> HeldWorlds:
    """Draw a world for each member, at the position that ``start``'s history reaches, by rejection sampling.

    A try is accepted with the probability that ``model`` makes the other seats' moves in it. So each world follows its
    own hand's posterior, and a hand that makes the history less likely still counts as much as any other. If the
    tries run out, the hands that were slowest to get a world take on the weight of those that got none.
    """
    chances, waiting = MoveChances(start.view()), np.arange(len(held.hands))
    found, found_rows, copies, tries_left = [], [], 1, max(_TRIES_PER_HAND * len(waiting), 2 * _WORLDS_AT_ONCE)
    rounds = np.zeros(len(waiting), np.int64)  # in how many rounds each hand was tried
    while len(waiting) and (copies := min(copies, tries_left // len(waiting))):
        rounds[waiting] += 1
        at_once = max(_WORLDS_AT_ONCE // copies, 1)
        for hands in np.split(waiting, range(at_once, len(waiting), at_once)):
            rows = hands.repeat(copies)
            worlds, legal = _repeat_history(dealt_with(start, held.at(rows), random), start, random)
            if len(legal):
                # Later rounds try only the hands that fit the history worst, which would skew the moves' chances.
                likelihoods = (MoveChances(start.view()) if copies > 1 else chances).weigh(worlds, model)
                accepted = np.flatnonzero(random.random(len(legal)) < likelihoods)
                new_rows, firsts = np.unique(rows[legal[accepted]], return_index=True)
                found.append(worlds[accepted[firsts]])
                found_rows.append(new_rows)
        tries_left, copies = tries_left - copies * len(waiting), 2 * copies
        waiting = np.setdiff1d(waiting, np.concatenate([waiting[:0], *found_rows]))
    if len(waiting) == len(held.hands):
        raise EuchreError("no deal was found in which these players make this history")
    rows = np.concatenate(found_rows)
    worlds = BatchEnv.concatenate(found)[rows.argsort()]
    worlds.threads = model.threads
    rows.sort()
    return HeldWorlds(WeightedWorlds(worlds, _weights(rounds[rows], len(waiting)), chances.of_moves), rows)


def _weights(rounds: Array, missing: int) -> Array:
    """Weigh the worlds, given the round in which each was found and the number of hands that got none.

    The missing hands' weight is shared among the last rounds, taking as many as keep each weight from more than
    doubling, or else all of them.
    """
    slowest = rounds >= np.sort(rounds)[-np.clip(missing, 1, len(rounds))]
    return np.asarray((1 + slowest * missing / slowest.sum()) / (len(rounds) + missing))


def _repeat_history(worlds: BatchEnv, start: BatchEnv, random: np.random.Generator) -> tuple[BatchEnv, Array]:
    """Make ``start``'s moves, with a random card for a hidden one. Return the worlds that allow it, and their rows."""
    worlds.vary_randomness(random.integers(2**32, size=len(worlds)))
    rows, hidden = np.arange(len(worlds)), len(start.action_names)
    for action in start.view().history().actions[0, : start.moves_made[0]]:
        mask = worlds.view().action_mask
        if action == hidden:
            worlds.step((mask * (1 + random.random(mask.shape))).argmax(axis=1))
            continue
        if not (legal := mask[:, action]).all():
            worlds, rows = worlds[legal], rows[legal]
        if not len(rows):
            break
        worlds.step(np.full(len(rows), action))
    same = (worlds.player == ME) & (worlds.phase == start.phase)
    return (worlds, rows) if same.all() else (worlds[same], rows[same])
