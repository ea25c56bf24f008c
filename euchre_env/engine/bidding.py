"""Every decision but playing a card: making trump, going under, going alone, the discard, calling a partner."""

from euchre_env.engine.bitsets import add_cards, bit, has, next_in_play, remove_card, seat_after, seats_from
from euchre_env.engine.deck import dealt_cards
from euchre_env.engine.game import AGAINST_LONER, ALWAYS, BY_CALL, BY_FORCE, BY_UPCARD, CALL_ACE, LONER_LEFT, Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count
from euchre_env.engine.table import (
    ALONE,
    AUCTION,
    CALL_PARTNER,
    DEFEND,
    DISCARD,
    GIVE,
    NAME,
    NO_TRUMP,
    NONE,
    ORDER,
    OVER,
    PLAY,
    Table,
)
from euchre_env.layout import SWAPPED

SECOND_SEAT, THIRD_SEAT = 2, 3  # places to the dealer's left


@rule
def legal_calls(game: Game, table: Table) -> int:
    """The set of legal actions, in any phase but the card play."""
    phase, seat = table.phase, table.player
    may_pass = 1 << game.pass_action
    if phase == ORDER:
        return may_pass | _may_order(game, table) | _may_go_under(game, table)
    if phase == NAME:
        if is_blind_call(game, table) or game.bidding not in (BY_UPCARD, BY_CALL):
            return game.trump_actions
        turned_down = 1 << game.trump_action[table.upcard & 3] if game.bidding == BY_UPCARD else 0
        stuck = game.stick_the_dealer and seat == table.dealer
        return game.trump_actions & ~turned_down | (0 if stuck else may_pass)
    if phase == DISCARD:
        hand = table.hand[seat]
        return (hand if game.may_discard_upcard else remove_card(game, hand, table.upcard)) & game.all_faces
    if phase == AUCTION:
        bids = (1 << game.hand_size) - (1 << max(table.bid, game.min_bid - 1))
        stuck = game.stick_the_dealer and seat == table.dealer and table.bid == 0
        return bids << game.first_bid_action | (0 if stuck else may_pass)
    if phase == CALL_PARTNER:
        return game.suit_actions & ~(1 << game.trump_action[table.trump] if table.trump < NO_TRUMP else 0)
    if phase == GIVE:
        return _may_give(game, table)
    if phase == OVER:
        return 0
    second_seat_ordered = table.picked_up and seats_from(game, table.dealer, seat) == SECOND_SEAT
    if phase == ALONE and game.canadian_loner and second_seat_ordered and not is_blind_call(game, table):
        return 1 << game.alone_action
    return 1 << game.alone_action | 1 << game.partner_action


@inlined
def is_blind_call(game: Game, table: Table) -> bool:
    """Whether the upcard is the joker, so that the dealer names trump before looking at any cards."""
    return table.upcard == game.joker_card and table.upcard != NONE


@inlined
def _may_order(game: Game, table: Table) -> int:
    """The action that orders up the upcard, as a set. It is empty if Michigan's rule bars the dealer from it."""
    suit = table.upcard & 3
    if game.dealer_needs_trump and table.player == table.dealer:
        printed_suit = game.suit_cards[NO_TRUMP, suit] & game.suited
        if not table.hand[table.dealer] & printed_suit:
            return 0
    return 1 << game.trump_action[suit]


@inlined
def _may_go_under(game: Game, table: Table) -> int:
    if not game.going_under or (has(table.went_under, table.player) if game.under_repeated else table.went_under):
        return 0
    return 1 << game.under_action if _may_give(game, table) else 0


@rule
def _may_give(game: Game, table: Table) -> int:
    """The cards that can be part of a swap: three nines and tens, or three queens."""
    given = given_cards(table, table.player)
    hand, cards = table.hand[table.player], 0
    for kind in (game.under_low, game.under_high):
        if given & ~kind == 0 and count((hand | given) & kind) >= SWAPPED:
            cards |= hand & kind
    return cards


@inlined
def given_cards(table: Table, seat: int) -> int:
    """The set of cards that a seat gave up in going under. Call it only in a game that allows going under."""
    return bit(table.given[seat, 0]) | bit(table.given[seat, 1]) | bit(table.given[seat, 2])


@rule
def make_call(game: Game, table: Table, action: int) -> None:
    """Carry out a legal action in any phase but the card play."""
    phase, seat = table.phase, table.player
    if action == game.pass_action:
        _pass(game, table)
    elif phase == AUCTION:
        table.bid = action - game.first_bid_action + 1
        table.bids[seat] |= 1 << (table.bid - 1)
        if table.passed:  # the opponent has passed, so this bid wins
            table.phase = NAME
        else:
            table.player = seat_after(game, seat, 1)
    elif action == game.under_action:
        table.went_under |= 1 << seat
        table.phase = GIVE
    elif phase == GIVE:
        _give(table, action)
    else:
        if phase in (ORDER, NAME):
            _make_trump(game, table, game.trump_named[action])
        elif phase == ALONE:
            _choose_alone(game, table, action == game.alone_action)
        elif phase == DEFEND:
            _choose_defence(game, table, action == game.alone_action)
        elif phase == DISCARD:
            table.discard, table.discard_move = action, table.moves - 1
            table.hand[seat] = remove_card(game, table.hand[seat], action)
            table.pending &= ~(1 << DISCARD)
        else:
            table.called_suit = game.trump_named[action]
            table.pending &= ~(1 << CALL_PARTNER)
        _next_phase(game, table)


@inlined
def _pass(game: Game, table: Table) -> None:
    seat = table.player
    table.player = seat_after(game, seat, 1)
    if table.phase == ORDER:
        table.passed_upcard |= 1 << seat
        if seat == table.dealer:
            table.phase = NAME
        return
    table.passed |= 1 << seat
    if table.bid:  # the auction is won, and its winner names trump
        table.phase = NAME
    elif seat == table.dealer:
        table.phase = OVER


@inlined
def _give(table: Table, card: int) -> None:
    """Give up one card in going under. With the third, the player takes the stock and goes back to bidding."""
    seat = table.player
    earlier = given_cards(table, seat)
    table.given[seat, count(earlier)] = card
    table.hand[seat] ^= 1 << card
    if count(earlier) == SWAPPED - 1:
        table.packet[seat] = table.stock
        table.hand[seat] |= table.stock
        table.stock = earlier | 1 << card
        table.phase = ORDER


@inlined
def _make_trump(game: Game, table: Table, trump: int) -> None:
    table.maker = table.player
    table.trump = trump
    table.picked_up = table.phase == ORDER or is_blind_call(game, table)
    if game.bidding == BY_FORCE or is_blind_call(game, table):  # everyone picks up the rest of their cards
        for seat in range(game.seats):
            table.hand[seat] = dealt_cards(game, table, seat, 0, game.hand_size)
    if table.picked_up:
        table.hand[table.dealer] = add_cards(game, table.hand[table.dealer], 1 << table.upcard)
    table.pending = (
        table.picked_up << DISCARD
        | game.loners << ALONE
        | (game.teams == CALL_ACE) << CALL_PARTNER
        | (game.defend_alone == ALWAYS) << DEFEND
    )


@inlined
def _choose_alone(game: Game, table: Table, alone: bool) -> None:
    table.pending &= ~(1 << ALONE)
    if alone:
        table.alone = True
        table.pending = table.pending & ~(1 << CALL_PARTNER) | (game.defend_alone == AGAINST_LONER) << DEFEND
        _send_partners_out(game, table)


@inlined
def _choose_defence(game: Game, table: Table, alone: bool) -> None:
    if alone:
        table.lone_defender = table.player
        _send_partners_out(game, table)
    else:
        table.declined |= 1 << table.player
    if alone or table.declined == game.side_seats[table.player]:
        table.pending &= ~(1 << DEFEND)


@inlined
def _send_partners_out(game: Game, table: Table) -> None:
    table.sitting_out |= game.side_seats[table.player] & ~(1 << table.player)
    table.active = game.seats - count(table.sitting_out)
    if has(table.sitting_out, table.dealer):
        table.pending &= ~(1 << DISCARD)


@inlined
def _next_phase(game: Game, table: Table) -> None:
    """Go on to the first decision that is still pending, or to the play."""
    pending = table.pending
    if has(pending, ALONE) and not (game.discard_before_alone and has(pending, DISCARD)):
        table.phase, table.player = ALONE, table.maker
    elif has(pending, DISCARD) and not _discard_awaits_lead(game, table):
        table.phase, table.player = DISCARD, table.dealer
    elif has(pending, DEFEND):
        seat = seat_after(game, table.dealer, 1)
        while has(game.side_seats[table.maker] | table.declined, seat):
            seat = seat_after(game, seat, 1)
        table.phase, table.player = DEFEND, seat
    elif has(pending, CALL_PARTNER):
        table.phase, table.player = CALL_PARTNER, table.maker
    else:
        table.phase, table.player = PLAY, next_in_play(game, table, _before_next_card(game, table))


@inlined
def _discard_awaits_lead(game: Game, table: Table) -> bool:
    """Whether the dealer's discard waits until after the opening lead (the Brownstown maneuver)."""
    third_seat_alone = table.alone and seats_from(game, table.dealer, table.maker) == THIRD_SEAT
    return game.brownstown and third_seat_alone and table.lone_defender == NONE and table.in_trick == 0


@inlined
def _before_next_card(game: Game, table: Table) -> int:
    """The seat from whose left the card play starts or resumes."""
    if table.in_trick:  # the discard came after the opening lead
        return table.leader
    return table.maker if table.alone and game.loner_lead == LONER_LEFT else table.dealer
