"""The Columbus book's ploys for leading and following.

Each ploy returns the bit set of the actions that it allows, or NOT_APPLICABLE if it does not apply. Its docstring has
the form "trigger: action", and `euchre study` reports it as the ploy's summary. "First seat" is a position from the
dealer's left, while "second hand" is the second player to a trick. docs/ploys.md defines next, master and tenace.
"""

from euchre_env.agents.rulebased.heuristic.inference import maker_was_stuck
from euchre_env.agents.rulebased.ploys.moment import NOT_APPLICABLE, Moment, side_suits_of_length, when
from euchre_env.engine.bitsets import bit, has, tricks_of
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count
from euchre_env.engine.table import Table
from euchre_env.tactics import (
    ACE,
    DEALER,
    FIRST_SEAT,
    KING,
    NINE,
    SECOND_SEAT,
    THIRD_SEAT,
    bottom_card,
    higher_in_suit,
    is_bower,
    masters,
    of_rank,
    play_at,
    rank_of,
    suit_mates,
    top_card,
    trump_cards,
)


@inlined
def _opening_lead(table: Table, now: Moment) -> bool:
    return now.leading and table.trick == 0


@inlined
def _can_ruff(game: Game, table: Table, now: Moment) -> bool:
    return now.following and now.trumps != 0 and not now.hand & game.suit_cards[now.trump, table.led_suit]


@inlined
def _partner_is_winning(game: Game, table: Table) -> bool:
    return has(game.side_seats[table.player], table.winner)


@inlined
def _on_partners_ace(game: Game, table: Table, now: Moment) -> bool:
    """Whether the partner is winning the trick with a side ace."""
    side_ace = has(of_rank(game, ACE) & ~trump_cards(game, now.trump), table.best_card)
    return side_ace and _partner_is_winning(game, table)


@rule
def _has_tenace(game: Game, now: Moment) -> bool:
    """Whether the hand has exactly two trumps, of which only the higher is a master."""
    return count(now.trumps) == 2 and count(masters(game, now.trump, now.trumps, now.against)) == 1


@rule
def _should_draw_trump(game: Game, table: Table, now: Moment) -> bool:
    """Whether the making side is on lead with trump not yet led, opponents may hold some, and partner called freely."""
    trumps = trump_cards(game, now.trump)
    partner_was_stuck = now.seat != now.maker and maker_was_stuck(game, table)
    undrawn = now.trumps != 0 and now.against & trumps != 0 and not now.led_before & trumps
    return now.leading and not now.defending and undrawn and not partner_was_stuck


@rule
def _suit_just_won(game: Game, table: Table, now: Moment) -> int:
    """The side suit in which the player on lead has just taken a trick without ruffing, if any."""
    if not now.leading or table.trick == 0:
        return 0
    card = top_card(game, now.trump, table.trick_cards[table.trick - 1] & table.played[table.player])
    return suit_mates(game, now.trump, card) & ~trump_cards(game, now.trump)


@rule
def _guarded_kings(game: Game, now: Moment) -> int:
    """The side kings that are held with a lower card of their suit, and without its ace."""
    kings = now.side & of_rank(game, KING) & ~side_suits_of_length(game, now.trump, now.side, 1)
    return kings & ~(now.side >> 4)  # an ace's id is its king's plus 4


@inlined
def next_against_third_seat(game: Game, table: Table, now: Moment) -> int:
    """Second seat, opening against a third-seat loner: lead next."""
    trigger = _opening_lead(table, now) and table.alone and now.maker == THIRD_SEAT and now.seat == SECOND_SEAT
    return when(trigger, now.side & game.suit_cards[now.trump, now.next])


@inlined
def lead_against_loner(game: Game, table: Table, now: Moment) -> int:
    """Opening against a loner: lead an ace with two, or with a guarded king; else the longest suit or next."""
    if not (_opening_lead(table, now) and table.alone and now.defending):
        return NOT_APPLICABLE
    aces = now.side & of_rank(game, ACE)
    if count(aces) > 1 or (aces and _guarded_kings(game, now)):
        return aces
    longest = 0
    for length in range(1, game.hand_size + 1):
        longest = side_suits_of_length(game, now.trump, now.side, length) & ~aces or longest
    next_suit: int = now.side & game.suit_cards[now.trump, now.next]
    return longest | next_suit & ~aces


@inlined
def low_trump_after_next(game: Game, table: Table, now: Moment) -> int:
    """First seat, having named next with partner and without the best trump: open with the lowest trump."""
    called_next = now.seat == now.maker == FIRST_SEAT and now.trump == now.next and not table.alone
    if _opening_lead(table, now) and called_next and not masters(game, now.trump, now.trumps, now.against):
        return bit(bottom_card(game, now.trump, now.trumps))
    return NOT_APPLICABLE


@inlined
def trump_to_third_seat(game: Game, table: Table, now: Moment) -> int:
    """First seat, partner made trump: open with a trump."""
    return when(_opening_lead(table, now) and now.seat == FIRST_SEAT and now.maker == THIRD_SEAT, now.trumps)


@inlined
def defenders_trump_lead(game: Game, table: Table, now: Moment) -> int:
    """First seat, defending with three trumps or more: open with one."""
    trigger = _opening_lead(table, now) and now.seat == FIRST_SEAT and now.defending
    return when(trigger and count(now.trumps) >= 3, now.trumps)


@inlined
def b_there(game: Game, table: Table, now: Moment) -> int:
    """Third seat against the dealer's call, having won in a side suit at once or after a trump lead: return it."""
    in_time = table.trick == 1 or now.led_before & trump_cards(game, now.trump) != 0
    return (
        _suit_just_won(game, table, now)
        if now.seat == THIRD_SEAT and now.maker == DEALER and in_time
        else NOT_APPLICABLE
    )


@inlined
def mirror_b_there(game: Game, table: Table, now: Moment) -> int:
    """First seat against the second seat's call, his side-suit opening lead having held: lead that suit again."""
    trigger = now.seat == FIRST_SEAT and now.maker == SECOND_SEAT and table.trick == 1
    return _suit_just_won(game, table, now) if trigger else NOT_APPLICABLE


@inlined
def woods(game: Game, table: Table, now: Moment) -> int:
    """Defending, the first seat's side-suit opening lead having held: he leads it again, and partner ruffs low."""
    if not (now.defending and table.trick == 1):
        return NOT_APPLICABLE
    if now.seat == FIRST_SEAT:
        return _suit_just_won(game, table, now)
    if now.seat == THIRD_SEAT and _can_ruff(game, table, now) and has(game.side_seats[table.player], table.leader):
        repeated = now.led_before & game.suit_cards[now.trump, table.led_suit] != 0
        return when(
            repeated, bit(bottom_card(game, now.trump, now.trumps & game.beaten_by[now.trump, table.best_card]))
        )
    return NOT_APPLICABLE


@inlined
def shufelt(game: Game, table: Table, now: Moment) -> int:
    """Able to ruff at second hand, or above the nine at third hand on partner's ace: ruff."""
    if not _can_ruff(game, table, now) or table.in_trick == table.active - 1:
        return NOT_APPLICABLE
    if table.in_trick == 1:
        return now.trumps
    return when(_on_partners_ace(game, table, now), now.trumps & ~of_rank(game, NINE))


@inlined
def spare_partners_ace(game: Game, table: Table, now: Moment) -> int:
    """Partner's side ace is winning, and nobody is alone: do not ruff."""
    return when(_can_ruff(game, table, now) and _on_partners_ace(game, table, now) and not table.alone, now.side)


@rule
def _weak_lead_to_ruff(game: Game, table: Table, now: Moment) -> bool:
    """Whether the mover plays second to an opening lead below the king and can ruff, but not with a bare left bower."""
    if not (_can_ruff(game, table, now) and table.trick == 0 and table.in_trick == 1 and table.active == game.seats):
        return False
    top = top_card(game, now.trump, now.trumps)
    bare_left = count(now.trumps) == 1 and is_bower(game, now.trump, top) and top & 3 == now.trump ^ 3
    return rank_of(game, table.best_card) < KING and not bare_left


@inlined
def save_the_only_trump(game: Game, table: Table, now: Moment) -> int:
    """Second seat with one trump, the dealer made it, the opening lead is below a king: do not ruff."""
    trigger = now.seat == SECOND_SEAT and now.maker == DEALER and count(now.trumps) == 1
    return when(trigger and _weak_lead_to_ruff(game, table, now), now.side)


@inlined
def second_hand_low(game: Game, table: Table, now: Moment) -> int:
    """Second hand, able to ruff an opening lead below a king: discard instead, for choice to make a void."""
    if not _weak_lead_to_ruff(game, table, now):
        return NOT_APPLICABLE
    spare = now.side & ~of_rank(game, ACE)
    return side_suits_of_length(game, now.trump, now.side, 1) & spare or spare


@inlined
def high_low(game: Game, table: Table, now: Moment) -> int:
    """Partner made trump; two trumps; second or third to the first trick: ruff with the higher, then lead the lower."""
    if now.defending or now.seat == now.maker:
        return NOT_APPLICABLE
    if table.trick == 0 and _can_ruff(game, table, now) and table.in_trick < table.active - 1:
        ruff: int = bit(top_card(game, now.trump, now.trumps)) & game.beaten_by[now.trump, table.best_card]
        return when(count(now.trumps) == 2 and not _on_partners_ace(game, table, now), ruff)
    if table.trick == 1 and count(now.trumps) == 1 and _should_draw_trump(game, table, now):
        higher = higher_in_suit(game, now.trump, top_card(game, now.trump, now.trumps))
        ruffed_high = table.played[table.player] & higher != 0
        return when(ruffed_high and play_at(table, 0, table.active - 1)[0] != table.player, now.trumps)
    return NOT_APPLICABLE


@inlined
def end_play_duck(game: Game, table: Table, now: Moment) -> int:
    """A trick each; a trump tenace; third hand, partner's side-suit lead winning so far: do not ruff."""
    if not (_can_ruff(game, table, now) and table.trick == 2 and table.in_trick == 2 and table.active == game.seats):
        return NOT_APPLICABLE
    level = tricks_of(game, table, game.side_seats[table.player]) == 1
    return when(level and _partner_is_winning(game, table) and _has_tenace(game, now), now.side)


@inlined
def finesse(game: Game, table: Table, now: Moment) -> int:
    """An opponent is winning a trump lead, with another to play; a tenace around one card: play the lower."""
    if not (now.following and table.led_suit == now.trump and table.in_trick == 2 and table.active == game.seats):
        return NOT_APPLICABLE
    lower = bottom_card(game, now.trump, now.trumps)
    if _partner_is_winning(game, table) or not _has_tenace(game, now):
        return NOT_APPLICABLE
    one_missing = count(now.against & higher_in_suit(game, now.trump, lower)) == 1
    return when(one_missing, bit(lower) & game.beaten_by[now.trump, table.best_card])


@inlined
def end_play_lead(game: Game, table: Table, now: Moment) -> int:
    """Our side has one trick; a trump tenace, no side master, nobody alone: lead the highest side card."""
    if not (now.leading and not table.alone and tricks_of(game, table, game.side_seats[table.player]) == 1):
        return NOT_APPLICABLE
    weak = _has_tenace(game, now) and not masters(game, now.trump, now.side, now.against)
    return when(weak, bit(top_card(game, now.trump, now.side)))


@inlined
def squeeze(game: Game, table: Table, now: Moment) -> int:
    """Every trick so far is ours, and every card held but one is a master: run them, trumps first."""
    if not now.leading or now.defending or tricks_of(game, table, game.side_seats[table.player]) < table.trick:
        return NOT_APPLICABLE
    winners, trumps = masters(game, now.trump, now.hand, now.against), trump_cards(game, now.trump)
    if count(now.hand & ~winners) != 1:
        return NOT_APPLICABLE
    if now.against & trumps:
        return when(now.seat == now.maker, winners & trumps)
    return winners & ~trumps if now.with_partner & trumps else winners & trumps or winners


@inlined
def away_from_king(game: Game, table: Table, now: Moment) -> int:
    """A king and one lower card, in trump when drawing it, else in a side suit with no master to lead: lead low."""
    if not now.leading or table.alone:
        return NOT_APPLICABLE
    if _should_draw_trump(game, table, now):
        king_high = rank_of(game, top_card(game, now.trump, now.trumps)) == KING
        return when(king_high and count(now.trumps) == 2, now.trumps & ~of_rank(game, KING))
    if masters(game, now.trump, now.hand, now.against):
        return NOT_APPLICABLE
    low = side_suits_of_length(game, now.trump, now.side, 2) & ~of_rank(game, KING) & ~now.led_before
    for suit in range(4):
        turned_down = suit == now.next ^ 3 and table.trick == 0
        if turned_down or not _guarded_kings(game, now) & game.suit_cards[now.trump, suit]:
            low &= ~game.suit_cards[now.trump, suit]
    return low


@inlined
def lead_trump(game: Game, table: Table, now: Moment) -> int:
    """On the making side, with trumps not yet led and a side ace or a partner who may have one: lead trump."""
    aces = (now.side | now.with_partner) & of_rank(game, ACE) & ~trump_cards(game, now.trump)
    return when(aces != 0 and _should_draw_trump(game, table, now), now.trumps)


@inlined
def not_the_suit_turned_down(game: Game, table: Table, now: Moment) -> int:
    """Opening after a second-round call, with another side suit to lead: do not lead the upcard's suit."""
    others: int = ~game.suit_cards[now.trump, now.next ^ 3]
    return when(_opening_lead(table, now) and not table.picked_up and now.side & others != 0, others)


@inlined
def not_a_suit_twice(game: Game, table: Table, now: Moment) -> int:
    """Not a loner, with a fresh side suit to lead and opponents who may ruff: do not lead a side suit again."""
    may_ruff = now.against & trump_cards(game, now.trump) != 0
    loner = table.alone and not now.defending
    fresh = now.side & ~now.led_before
    return when(now.leading and may_ruff and not loner and fresh != 0, fresh | now.trumps)
