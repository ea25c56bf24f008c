"""The book's ploys in the order that they are tried, and the kernel that tries them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from euchre_env.agents.rulebased.ploys.bidding import (
    alone_for_stakes,
    bloomington,
    brownstown_discard,
    bubinski,
    call_next,
    columbus_coup,
    cross,
    dealer_cannot_pass,
    discard_next,
    discard_singleton,
    keep_partner_off_lead,
    never_order_a_bower,
    never_turn_down_a_bower,
    no_gnawbone_gaffe,
    not_alone_at_eight,
    older_bloomington,
    order_at_the_bridge,
    second_seat_quiet,
    second_seat_speaks,
    strict_coup,
    third_seat_needs_more,
    third_seat_response,
    three_sure_tricks,
    two_sure_tricks,
    wait_for_next,
)
from euchre_env.agents.rulebased.ploys.card_play import (
    away_from_king,
    b_there,
    defenders_trump_lead,
    end_play_duck,
    end_play_lead,
    finesse,
    high_low,
    lead_against_loner,
    lead_trump,
    low_trump_after_next,
    mirror_b_there,
    next_against_third_seat,
    not_a_suit_twice,
    not_the_suit_turned_down,
    save_the_only_trump,
    second_hand_low,
    shufelt,
    spare_partners_ace,
    squeeze,
    trump_to_third_seat,
    woods,
)
from euchre_env.agents.rulebased.ploys.moment import NOT_APPLICABLE, Moment, moment_of
from euchre_env.engine.game import Game, game_of
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.jit.intrinsics import call_each
from euchre_env.engine.table import Table
from euchre_env.state.view import View
from euchre_env.util.types import Array

Stage = Literal["call", "discard", "play"]  # a call is making trump or going alone
PloyRule = Callable[[Game, Table, Moment], int]


class Ploy(NamedTuple):
    """One of the book's maxims: its name, its compiled rule, and whether it is enabled by default."""

    name: str
    rule: PloyRule  # returns the set of actions that it allows, or NOT_APPLICABLE
    default: bool
    stage: Stage = "play"

    @property
    def summary(self) -> str:
        """The rule's docstring, which has the form "trigger: action"."""
        return self.rule.__doc__ or ""


def _on(rule: PloyRule, name: str = "") -> Ploy:
    return Ploy(name or rule.__name__, rule, True)


def _off(rule: PloyRule) -> Ploy:
    """A ploy that is disabled by default, because the book reports it without adopting it, or later replaced it."""
    return Ploy(rule.__name__, rule, False)


def _in_stage(stage: Stage, *ploys: Ploy) -> tuple[Ploy, ...]:
    return tuple(ploy._replace(stage=stage) for ploy in ploys)


_CALLS = _in_stage(
    "call",
    _on(keep_partner_off_lead),
    _on(alone_for_stakes),
    _on(not_alone_at_eight),
    _on(order_at_the_bridge),
    _off(strict_coup),
    _on(columbus_coup),
    _on(bubinski),
    _on(third_seat_response),
    _on(no_gnawbone_gaffe),
    _on(never_order_a_bower),
    _on(three_sure_tricks),
    _on(wait_for_next),
    _on(two_sure_tricks),
    _on(dealer_cannot_pass),
    _on(never_turn_down_a_bower),
    _off(older_bloomington),
    _on(bloomington),
    _on(second_seat_quiet),
    _on(third_seat_needs_more),
    _on(call_next, "next"),
    _on(second_seat_speaks),
    _on(cross),
)
_DISCARDS = _in_stage(
    "discard",
    _on(brownstown_discard),
    _on(discard_next),
    _on(discard_singleton),
)
_CARD_PLAY = _in_stage(
    "play",
    # Following, and the leads that go with it
    _off(shufelt),
    _off(woods),
    _on(spare_partners_ace),
    _on(save_the_only_trump),
    _on(second_hand_low),
    _on(high_low),
    _on(end_play_duck),
    _on(finesse),
    # Leading
    _on(next_against_third_seat),
    _on(lead_against_loner),
    _on(low_trump_after_next),
    _on(trump_to_third_seat),
    _on(defenders_trump_lead),
    _on(b_there),
    _on(mirror_b_there),
    _on(end_play_lead),
    _on(squeeze),
    _on(away_from_king),
    _on(lead_trump),
    _on(not_the_suit_turned_down),
    _on(not_a_suit_twice),
)
PLOYS = _CALLS + _DISCARDS + _CARD_PLAY

_ask_each = call_each([ploy.rule for ploy in PLOYS])


@kernel
def _consult_rows(games: Array, tables: Array, allowed: Array) -> None:
    """Fill ``allowed[row, ploy]`` with the legal actions that a ploy allows, or NOT_APPLICABLE if it allows all."""
    for row in range(len(tables)):
        table = tables[row]
        answers = _ask_each(games[0], table, moment_of(games[0], table))
        for ploy in range(len(answers)):
            allowed[row, ploy] = answers[ploy] & table.legal if table.legal & ~answers[ploy] else NOT_APPLICABLE


def consult_ploys(view: View) -> Array:
    """Return the bit set of actions that each ploy allows, or NOT_APPLICABLE, with shape ``(n, len(PLOYS))``."""
    allowed = np.empty((len(view), len(PLOYS)), np.int64)
    _consult_rows(game_of(view.rules), view.tables, allowed)
    return allowed
