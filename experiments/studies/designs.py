"""The design of the experiment that tests each of the book's ploys, or a user's own maxim."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from euchre_env.agents.rulebased.ploys.catalogue import PLOYS, Ploy, consult_ploys
from euchre_env.agents.rulebased.ploys.moment import NOT_APPLICABLE
from euchre_env.agents.user_code.agent import run_user_code
from euchre_env.errors import EuchreError
from euchre_env.render import render_text
from euchre_env.rules.definition import Rules
from euchre_env.state.situation import Situation
from euchre_env.state.view import View
from euchre_env.util.types import Array

Maxim = Callable[[Situation], str | Iterable[str] | None]
Measure = Literal["win_probability", "money", "points"]
Needs = tuple[tuple[str, bool], ...]  # options of the rules, and the value that each must have

LONERS: Needs = (("loners", True),)
DONATIONS = ("order_at_the_bridge", "strict_coup", "columbus_coup", "bubinski")  # ordering up to stop a loner


class Setting(NamedTuple):
    """The conditions under which a trial's hands are played, both when the ploy is followed and when it is broken."""

    agreed: tuple[str, ...] = ()  # ploys that are always followed, such as partner's half of a convention
    brownstown: bool = True  # False turns that house rule off
    stakes: bool = False  # every point is paid for, so the agent plays each hand as it would at 0-0


_AS_USUAL = Setting()


@dataclass(frozen=True)
class PloyQuery:
    """The current decision at some tables, about which each design is asked for its advice."""

    view: View
    score: Array  # the real score by side, which a view under `Setting.stakes` shows as 0-0
    stakes: bool

    @cached_property
    def book(self) -> Array:
        """The bit set of actions that each of the book's ploys allows, with shape ``(n, ploys)``.

        An entry is NOT_APPLICABLE where the ploy does not apply, or where an earlier ploy that is on by default does.
        """
        view = self.view
        if self.stakes:
            view = view.replace(rules=view.rules.replace(money=True), score=self.score)
        allowed = consult_ploys(view)
        applies = (allowed != NOT_APPLICABLE) & [ploy.default for ploy in PLOYS]
        first = np.where(applies.any(axis=1), applies.argmax(axis=1), len(PLOYS))
        return np.where(np.arange(len(PLOYS)) <= first[:, None], allowed, NOT_APPLICABLE)


@dataclass(frozen=True)
class Design:
    """How one ploy or maxim is tested.

    Attributes
    ----------
    name, summary
        The ploy's name, and what it says.
    advice
        Returns for each row the bit set of actions that the ploy allows, which is some but not all of the legal ones,
        or NOT_APPLICABLE where the ploy does not apply.
    measure
        The unit in which the ploy is judged.
    bidding_only
        Whether the ploy never applies once the card play has begun.
    setting
        The conditions under which the hands are played.
    follow_up
        Ploys that are followed for the rest of the hand, in the arm that follows this one.
    partner_knew
        For a convention, whether partner knows it. None for any other ploy.
    needs
        The values that some options of the rules must have for the ploy ever to apply.
    is_maxim
        Whether it is a user's, and not the book's.
    """

    name: str
    summary: str
    advice: Callable[[PloyQuery], Array]
    measure: Measure = "points"
    bidding_only: bool = False
    setting: Setting = _AS_USUAL
    follow_up: tuple[str, ...] = ()
    partner_knew: bool | None = None
    needs: Needs = ()
    is_maxim: bool = False

    @property
    def is_donation(self) -> bool:
        """Whether it is one of the `DONATIONS`."""
        return self.name in DONATIONS and not self.is_maxim


def unmet(needs: Needs, rules: Rules) -> str | None:
    """Return the ``needs`` that the rules do not meet, written as options, or None if they meet all."""
    return ",".join(f"{option}={value}".lower() for option, value in needs if getattr(rules, option) != value) or None


_SETTINGS = {
    "alone_for_stakes": Setting(stakes=True),
    "third_seat_response": Setting(agreed=("strict_coup",)),
    # Under the Brownstown rule the dealer sees the lead before he discards, and needs no convention.
    "discard_next": Setting(agreed=("next_against_third_seat",), brownstown=False),
}
_FOLLOW_UPS = {
    "three_sure_tricks": ("not_alone_at_eight", "three_sure_tricks"),
    "woods": ("woods",),
    "high_low": ("high_low",),
    "squeeze": ("squeeze",),
}
_PARTNER_KNEW = dict.fromkeys(("third_seat_response", "discard_next", "woods"), True) | dict.fromkeys(
    (
        "order_at_the_bridge",
        "strict_coup",
        "columbus_coup",
        "bubinski",
        "next",
        "cross",
        "high_low",
        "next_against_third_seat",
        "low_trump_after_next",
        "b_there",
        "mirror_b_there",
    ),
    False,
)
_ABOUT_LONERS = (
    *DONATIONS,
    "keep_partner_off_lead",
    "alone_for_stakes",
    "not_alone_at_eight",
    "third_seat_response",
    "older_bloomington",
    "bloomington",
    "second_seat_quiet",
    "discard_next",
    "next_against_third_seat",
    "lead_against_loner",
)
_NEEDS: dict[str, Needs] = dict.fromkeys(_ABOUT_LONERS, LONERS) | {"brownstown_discard": (("brownstown", True),)}


def _from_the_book(index: int, query: PloyQuery) -> Array:
    return query.book[:, index]


def _design(index: int, ploy: Ploy) -> Design:
    name = ploy.name
    return Design(
        name,
        ploy.summary,
        partial(_from_the_book, index),
        measure="win_probability" if ploy.stage == "call" and name != "alone_for_stakes" else "points",
        bidding_only=ploy.stage != "play" and name != "brownstown_discard",  # that discard follows the opening lead
        setting=_SETTINGS.get(name, _AS_USUAL),
        follow_up=_FOLLOW_UPS.get(name, ()),
        partner_knew=_PARTNER_KNEW.get(name),
        needs=_NEEDS.get(name, ()),
    )


BOOK = {ploy.name: _design(index, ploy) for index, ploy in enumerate(PLOYS)}


def lone_aces(view: View) -> Array:
    """Return a defender's only side ace, as a bit set, where he is to open against a loner. Else NOT_APPLICABLE."""
    side_aces = np.array([15 & ~(1 << suit) for suit in range(4)]) << view.action_names.index("Ac")
    held = view.hands[np.arange(len(view)), view.player] & side_aces[view.trump & 3]
    opening = view.in_phase("play") & (view.cards_played == 0) & view.alone & (view.player != view.maker)
    return np.where(opening & (np.bitwise_count(held) == 1), held, NOT_APPLICABLE)


LONE_ACE = Design(
    "lone_ace", "Opening against a loner with one side ace: lead it.", lambda query: lone_aces(query.view), needs=LONERS
)


def maxim_design(maxim: Maxim, name: str, bidding_only: bool) -> Design:
    """Return the design that tests a user's maxim.

    A maxim is a function of one `Situation`. It returns the actions that it allows, or None where it does not apply.
    """

    def advice(query: PloyQuery) -> Array:
        return np.array([_ask(maxim, name, query.view.situation(row), query.view) for row in range(len(query.view))])

    summary = (getattr(maxim, "__doc__", None) or "").strip().partition("\n")[0]
    return Design(name, summary, advice, "win_probability" if bidding_only else "points", bidding_only, is_maxim=True)


def _ask(maxim: Maxim, name: str, seen: Situation, view: View) -> int:
    """Call a maxim on a situation. Return the set of actions that it allows, or NOT_APPLICABLE if it allows all."""
    try:
        answer = run_user_code(name, "at this hand:", maxim, seen)
    except EuchreError as error:
        raise EuchreError(f"{error}\n{render_text(seen)}") from error.__cause__
    if answer is None:
        return NOT_APPLICABLE
    actions = list(answer) if isinstance(answer, Iterable) and not isinstance(answer, str) else [answer]
    if illegal := [action for action in actions if action not in seen.legal]:
        raise EuchreError(f"{name} chose {illegal[0]!r}, which is illegal here:\n{render_text(seen)}")
    if set(actions) == set(seen.legal):
        return NOT_APPLICABLE
    return sum(1 << view.action_names.index(action) for action in set(actions))
