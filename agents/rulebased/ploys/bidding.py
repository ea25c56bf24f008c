"""The Columbus book's ploys for making trump, going alone and discarding.

Each ploy returns the bit set of the actions that it allows, or NOT_APPLICABLE if it does not apply. Its docstring has
the form "trigger: action", and `euchre study` reports it as the ploy's summary. "We have 8" and "they have 6" are
scores in a game to 10. docs/ploys.md defines next, sure trick, likely trick, coup hand and lone hand.
"""

from euchre_env.agents.rulebased.heuristic.bidding import upcard_stops_march
from euchre_env.agents.rulebased.heuristic.inference import surplus_pays
from euchre_env.agents.rulebased.ploys.moment import NOT_APPLICABLE, Moment, likely_tricks, side_suits_of_length, when
from euchre_env.engine.bitsets import has
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count
from euchre_env.engine.table import ALONE, NO_TRUMP, Table
from euchre_env.tactics import (
    ACE,
    DEALER,
    FIRST_SEAT,
    JACK,
    SECOND_SEAT,
    THIRD_SEAT,
    masters,
    of_rank,
    rank_of,
    sure_tricks,
    trump_cards,
)


@inlined
def _call(game: Game, suit: int) -> int:
    return 1 << game.trump_action[suit]


@inlined
def _fears_loner(game: Game, now: Moment) -> bool:
    """Whether the opponents have 6 or 7, so that a lone march would win them the game and a euchre would not."""
    return game.loners and game.euchre_points < now.they_need <= game.lone_march_points


@inlined
def _at_eight(game: Game, now: Moment) -> bool:
    """Whether we have 8 or 9, so that a march wins the game without going alone."""
    return now.we_need <= game.march_points


@inlined
def _jack_is_up(game: Game, table: Table) -> bool:
    return rank_of(game, table.upcard) == JACK


@rule
def _calls_with(game: Game, table: Table, now: Moment, sure: int, likely: int) -> int:
    """The legal calls with which the hand has at least ``sure`` sure tricks and ``likely`` likely ones."""
    calls = 0
    for suit in range(4):
        if (
            table.legal & _call(game, suit)
            and sure_tricks(game, suit, now.hand, now.unseen) >= sure
            and likely_tricks(game, suit, now.hand, now.unseen) >= likely
        ):
            calls |= _call(game, suit)
    return calls


@rule
def _right_and_two(game: Game, now: Moment) -> int:
    """The calls that would have the right bower and at least two more trumps."""
    calls = 0
    for suit in range(4):
        right_bower = of_rank(game, JACK) & game.suit_cards[NO_TRUMP, suit]
        if now.hand & right_bower and count(now.hand & trump_cards(game, suit)) >= 3:
            calls |= _call(game, suit)
    return calls


@rule
def _suits_stopped(game: Game, table: Table, now: Moment) -> int:
    """Count the suits, other than the upcard's, in which the dealer would have a sure trick if they were trump."""
    stopped = 0
    for suit in range(4):
        stopped += suit != now.trump and sure_tricks(game, suit, table.hand[table.player], now.unseen) > 0
    return stopped


@inlined
def strict_coup(game: Game, table: Table, now: Moment) -> int:
    """First seat, they have 6 or 7, no sure trick: order up, whatever the card."""
    trigger = now.ordering and now.seat == FIRST_SEAT and _fears_loner(game, now)
    return when(trigger and sure_tricks(game, now.trump, now.hand, now.unseen) == 0, _call(game, now.trump))


@inlined
def order_at_the_bridge(game: Game, table: Table, now: Moment) -> int:
    """First seat, we have 9 and they 6 or 7, no sure trick: order up."""
    return when(now.we_need <= game.made_points, strict_coup(game, table, now))


@inlined
def columbus_coup(game: Game, table: Table, now: Moment) -> int:
    """First seat, they have 6 or 7, a jack is up, a coup hand: order up."""
    return when(now.coup_hand and _jack_is_up(game, table), strict_coup(game, table, now))


@inlined
def bubinski(game: Game, table: Table, now: Moment) -> int:
    """First seat, we have 6 or more and they under 4, a jack is up, a coup hand with no ace: order up."""
    far_ahead = now.we_need <= game.lone_march_points < now.they_need - game.euchre_points
    hopeless_hand = game.loners and now.coup_hand and _jack_is_up(game, table) and not now.hand & of_rank(game, ACE)
    return when(now.seat == FIRST_SEAT and far_ahead and hopeless_hand, _call(game, now.trump))


@inlined
def third_seat_response(game: Game, table: Table, now: Moment) -> int:
    """Third seat, they have 6 or 7, two likely tricks with a trump among them: order up."""
    if now.ordering and now.seat == THIRD_SEAT and _fears_loner(game, now) and now.trumps:
        return _calls_with(game, table, now, 0, 2)
    return NOT_APPLICABLE


@inlined
def no_gnawbone_gaffe(game: Game, table: Table, now: Moment) -> int:
    """Second seat, a coup hand: do not order up."""
    return when(now.seat == SECOND_SEAT and now.coup_hand, ~game.trump_actions)


@inlined
def never_order_a_bower(game: Game, table: Table, now: Moment) -> int:
    """Second seat, a jack is up, no lone hand, we have under 8: do not order up."""
    trigger = now.ordering and now.seat == SECOND_SEAT and _jack_is_up(game, table)
    return when(trigger and not now.lone_hand and not _at_eight(game, now), ~game.trump_actions)


@inlined
def dealer_cannot_pass(game: Game, table: Table, now: Moment) -> int:
    """Dealer, the upcard would be his only trump, it is a jack or he has two aces, they do not have 8: pick up."""
    lone_trump = now.ordering and now.seat == DEALER and count(now.trumps) == 1
    strong_enough = _jack_is_up(game, table) or count(now.side & of_rank(game, ACE)) >= 2
    return when(lone_trump and strong_enough and now.they_need != game.euchre_points, _call(game, now.trump))


@inlined
def never_turn_down_a_bower(game: Game, table: Table, now: Moment) -> int:
    """Dealer, a jack is up, some other suit is unstopped, they do not have 8: pick up."""
    trigger = now.ordering and now.seat == DEALER and _jack_is_up(game, table) and now.they_need != game.euchre_points
    return when(trigger and _suits_stopped(game, table, now) < 3, _call(game, now.trump))


@inlined
def bloomington(game: Game, table: Table, now: Moment) -> int:
    """Dealer, they have 6 or 7, some other suit is unstopped: pick up."""
    trigger = now.ordering and now.seat == DEALER and _fears_loner(game, now)
    return when(trigger and _suits_stopped(game, table, now) < 3, _call(game, now.trump))


@inlined
def older_bloomington(game: Game, table: Table, now: Moment) -> int:
    """Dealer, they have 6 or 7, no other suit is stopped: pick up."""
    trigger = now.ordering and now.seat == DEALER and _fears_loner(game, now)
    return when(trigger and _suits_stopped(game, table, now) == 0, _call(game, now.trump))


@inlined
def keep_partner_off_lead(game: Game, table: Table, now: Moment) -> int:
    """We have 8; first seat or dealer with five tricks nearly sure, but not certain: go alone."""
    if not (now.choosing_alone and now.we_need == game.march_points and now.seat in (FIRST_SEAT, DEALER)):
        return NOT_APPLICABLE
    sure, winners = sure_tricks(game, now.trump, now.hand, now.unseen), masters(game, now.trump, now.hand, now.unseen)
    nearly_sure = count(now.trumps) >= 3 and sure >= 2 and not now.side & ~winners
    draws_all = now.seat == FIRST_SEAT and count(now.trumps) >= count(now.unseen & trump_cards(game, now.trump))
    certain = winners == now.hand and (draws_all or not now.side)
    stopped = table.picked_up and upcard_stops_march(game, table, now.trump)
    return when(nearly_sure and not certain and not stopped, 1 << game.alone_action)


@inlined
def alone_for_stakes(game: Game, table: Table, now: Moment) -> int:
    """We have 8 or 9, points lap or are paid for, a lone hand: go alone."""
    trigger = now.choosing_alone and _at_eight(game, now) and surplus_pays(game)
    return when(trigger and now.lone_hand, 1 << game.alone_action)


@inlined
def not_alone_at_eight(game: Game, table: Table, now: Moment) -> int:
    """We have 8 or 9, and points neither lap nor are paid for: keep partner."""
    return when(now.choosing_alone and _at_eight(game, now) and not surplus_pays(game), 1 << game.partner_action)


@inlined
def three_sure_tricks(game: Game, table: Table, now: Moment) -> int:
    """Three sure tricks: make that suit trump, and go alone unless an opponent picks up the right bower."""
    if now.choosing_alone:
        return when(now.lone_hand and sure_tricks(game, now.trump, now.hand, now.unseen) >= 3, 1 << game.alone_action)
    return _calls_with(game, table, now, 3, 0) if now.ordering or now.naming else NOT_APPLICABLE


@inlined
def wait_for_next(game: Game, table: Table, now: Moment) -> int:
    """First seat, a sure trick in the upcard's suit, and in next a sure trick and two more likely: do not order up."""
    if not (now.ordering and now.seat == FIRST_SEAT and sure_tricks(game, now.trump, now.hand, now.unseen)):
        return NOT_APPLICABLE
    unseen = now.unseen & ~(1 << table.upcard)
    fallback = sure_tricks(game, now.next, now.hand, unseen) and likely_tricks(game, now.next, now.hand, unseen) >= 3
    return when(bool(fallback), ~game.trump_actions)


@inlined
def two_sure_tricks(game: Game, table: Table, now: Moment) -> int:
    """Two sure tricks: make that suit trump, unless that compels a loner."""
    compelled = now.ordering and now.seat == SECOND_SEAT and game.canadian_loner
    return _calls_with(game, table, now, 2, 0) if (now.ordering or now.naming) and not compelled else NOT_APPLICABLE


@inlined
def second_seat_quiet(game: Game, table: Table, now: Moment) -> int:
    """Second seat, under three trumps, no lone hand, we have under 8 and they under 9: do not order up."""
    dealer_may_have_loner = game.loners and count(now.trumps) < 3 and not _at_eight(game, now)
    trigger = now.ordering and now.seat == SECOND_SEAT and dealer_may_have_loner and not now.lone_hand
    return when(trigger and now.they_need > game.made_points, ~game.trump_actions)


@inlined
def third_seat_needs_more(game: Game, table: Table, now: Moment) -> int:
    """Third seat, they have under 9: call only on two sure tricks, three likely, or the right bower and two more."""
    if not ((now.ordering or now.naming) and now.seat == THIRD_SEAT and now.they_need > game.made_points):
        return NOT_APPLICABLE
    calls = _calls_with(game, table, now, 2, 0) | _calls_with(game, table, now, 0, 3) | _right_and_two(game, now)
    return when(calls & table.legal == 0, ~game.suit_actions)


@inlined
def call_next(game: Game, table: Table, now: Moment) -> int:
    """First seat, second round, a trump in next: name next."""
    trigger = now.naming and now.seat == FIRST_SEAT
    return when(trigger and now.hand & trump_cards(game, now.next) != 0, _call(game, now.next))


@inlined
def second_seat_speaks(game: Game, table: Table, now: Moment) -> int:
    """Second seat, second round, a sure trick and another likely, or the right bower and two more: name that suit."""
    if now.naming and now.seat == SECOND_SEAT:
        return _calls_with(game, table, now, 1, 2) | _right_and_two(game, now)
    return NOT_APPLICABLE


@inlined
def cross(game: Game, table: Table, now: Moment) -> int:
    """Second seat, second round: name a suit of the other colour, even with nothing in it."""
    return when(now.naming and now.seat == SECOND_SEAT, game.suit_actions & ~_call(game, now.next))


@inlined
def brownstown_discard(game: Game, table: Table, now: Moment) -> int:
    """Dealer, discarding after partner has led a side suit in which he has one card: throw it."""
    if not (now.discarding and table.in_trick):
        return NOT_APPLICABLE
    led: int = now.side & game.suit_cards[now.trump, table.led_suit]
    return when(count(led) == 1, led)


@inlined
def discard_next(game: Game, table: Table, now: Moment) -> int:
    """Dealer, ordered up by a third-seat loner, with one card of next that is not the ace: throw it."""
    loner = now.maker == THIRD_SEAT and (table.alone or has(table.pending, ALONE))
    cards: int = now.side & game.suit_cards[now.trump, now.next]
    return when(now.discarding and loner and table.in_trick == 0 and count(cards) == 1, cards & ~of_rank(game, ACE))


@inlined
def discard_singleton(game: Game, table: Table, now: Moment) -> int:
    """Dealer, having picked up by choice: throw a side singleton that is not an ace."""
    if not (now.discarding and now.maker == DEALER):
        return NOT_APPLICABLE
    return side_suits_of_length(game, now.trump, now.side, 1) & ~of_rank(game, ACE)
