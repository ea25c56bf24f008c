"""The asker's plans. A plan is a run of consecutive actions, such as a suit, going alone and a discard."""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from euchre_env.agents.evaluation.playout import bidding_is_over
from euchre_env.cards import SUITS
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.placeholders import legal_actions
from euchre_env.experiments.common.positions import ME, skip_hidden_discard
from euchre_env.experiments.hand_classes.features import GREENS, NEXT, strongest_suit
from euchre_env.experiments.hand_classes.members import Members
from euchre_env.util.types import Array

NO_ACTION = -1
PASS = ("pass",)  # the plan of not bidding
_RELATIVE_SUITS = ("order", "green", "green", "next")  # by a suit XOR the upcard's


class Plans(NamedTuple):
    """Some plans, and the actions that carry them out in each world."""

    names: list[tuple[str, ...]]
    actions: Array  # (plans, worlds, steps), padded with `NO_ACTION`. If the worlds agree, that axis has length 1.

    @classmethod
    def of(cls, plans: list[tuple[int, ...]], batch: BatchEnv) -> "Plans":
        """Name plans that are the same in every world."""
        padded = np.array(list(zip_longest(*plans, fillvalue=NO_ACTION))).T
        return cls([tuple(batch.action_names[action] for action in plan) for plan in plans], padded[:, None])


def plans_at(batch: BatchEnv, with_discards: bool = True) -> list[tuple[int, ...]]:
    """List the asker's plans at a batch of one table. Without discards, the choice of one is left to the agent.

    A plan ends where the asker would learn something new, from another seat's visible move or from taking up unseen
    cards, or where the card play begins.
    """
    takes_up_cards = batch.rules.bidding == "forced" or not batch.hands[0, ME]
    in_play = batch.in_phase("play")[0]
    found: list[tuple[int, ...]] = []
    for action in legal_actions(batch):
        after = batch[0]
        after.step([action])
        skip_hidden_discard(after)
        if not with_discards and after.in_phase("discard")[0]:
            after.step(legal_actions(after)[:1])
        goes_on = after.player[0] == ME and not bidding_is_over(after)[0]
        goes_on &= with_discards or after.in_phase("alone")[0]
        if goes_on and not in_play and not takes_up_cards and batch.action_names[action] != "under":
            found += [(action, *rest) for rest in plans_at(after, with_discards)]
        else:
            found.append((action,))
    return found


def class_plans(worlds: BatchEnv, by_upcard: bool) -> list[tuple[str, ...]]:
    """Name the plans that any of a class's worlds allows. ``by_upcard`` calls the suits order, next and green."""
    found = []
    for row in np.unique(worlds.view().action_mask, axis=0, return_index=True)[1].tolist():
        for plan in plans_at(worlds[row], with_discards=False):
            first, *rest = (worlds.action_names[action] for action in plan)
            if by_upcard and first in SUITS:
                first = _RELATIVE_SUITS[SUITS.index(first) ^ worlds.upcard[row] & 3]
            found.append((first, *rest))
    return list(dict.fromkeys(found))


def plans_for(names: list[tuple[str, ...]], worlds: BatchEnv, held: Members) -> Plans:
    """Work out the actions of `class_plans` in each world. Green is the stronger of the hand's two green suits."""
    ids: dict[str, Array | int] = {name: action for action, name in enumerate(worlds.action_names)}
    if any(plan[0] in _RELATIVE_SUITS for plan in names):
        turned = worlds.upcard & 3
        green = strongest_suit(worlds.rules, held.hands, turned[:, None] ^ np.array(GREENS))
        first_suit = worlds.action_names.index(SUITS[0])
        ids |= {"order": first_suit + turned, "next": first_suit + (turned ^ NEXT), "green": first_suit + green}
    actions = np.full((len(names), len(worlds), max(map(len, names))), NO_ACTION)
    for plan, steps in enumerate(names):
        for step, name in enumerate(steps):
            actions[plan, :, step] = ids[name]
    return Plans(names, actions)
