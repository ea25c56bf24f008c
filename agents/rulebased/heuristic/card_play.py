"""The heuristic's card play.

A master is a card that no opponent can beat in its own suit. To ruff is to trump a lead of another suit. Throughout,
``opponents`` is a bit set of seats, and ``against`` is the bit set of the cards that they could hold.
"""

from euchre_env.agents.rulebased.heuristic.hand_value import least_useful
from euchre_env.agents.rulebased.heuristic.inference import (
    could_hold,
    in_play,
    maker_was_stuck,
    rivals,
    still_to_play,
    suits_led,
)
from euchre_env.engine.bitsets import has, tricks_of
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.table import NO_TRUMP, NONE, Table
from euchre_env.tactics import (
    bottom_card,
    copies,
    higher_in_suit,
    is_bower,
    masters,
    suit_mates,
    top_card,
    trump_cards,
)

# Scores for choosing which side-suit card to lead. The units are arbitrary, and the highest total is led.
LEAD_MASTER = 12.0
LEAD_SINGLETON = 4.0  # if the hand has a trump to ruff the suit's next lead
LEAD_TO_VOID = 4.0  # added for each partner who may ruff it, and subtracted for each opponent who may
LEAD_LOW = 0.5  # for each higher card that an opponent could hold: keep high cards, which may become masters
LEAD_LONG = 3.0  # for each card of the suit, when there are no trumps


@rule
def choose_card(game: Game, table: Table, choices: int) -> int:
    """Choose a card from ``choices``, a bit set of legal cards."""
    opponents = rivals(game, table)
    against = could_hold(game, table, opponents)
    if table.in_trick:
        return _follow(game, table, choices, opponents, against)
    trumps = choices & trump_cards(game, table.trump)
    if trumps == choices or (trumps and _should_lead_trump(game, table, opponents, against)):
        return _trump_lead(game, table, trumps, against)
    best, most, choices = NONE, 0.0, choices & ~trumps
    while choices:
        merit = _side_lead_merit(game, table, lowest(choices), opponents, against)
        if best == NONE or merit > most:
            best, most = lowest(choices), merit
        choices &= choices - 1
    return best


@inlined
def _should_lead_trump(game: Game, table: Table, opponents: int, against: int) -> bool:
    hand, trumps = table.hand[table.player], trump_cards(game, table.trump)
    length, best = copies(game, hand, trumps), masters(game, table.trump, hand, against)
    losers = copies(game, hand, game.all_faces & ~best)
    partners = in_play(game, table) & ~opponents & ~(1 << table.player)
    march_alive = tricks_of(game, table, opponents) == 0
    if not against & trumps:
        # The opponents have no trumps. Leading ours forces them to discard, but must not use up a partner's trumps.
        point_is_safe = 2 * (table.trick + length) > game.hand_size
        worth_running = losers == 0 or (march_alive and (losers == 1 or point_is_safe))
        return worth_running and not could_hold(game, table, partners) & trumps
    if best & trumps and (losers == 0 or count(hand) <= 2):
        return True
    if has(opponents, table.maker):
        return False
    first_round = not suits_led(game, table) & trumps
    if table.player != table.maker:
        return first_round and not maker_was_stuck(game, table)
    if table.alone and march_alive and (best & trumps or length >= 2 or count(hand) == 2):
        return True
    if best & trumps:
        return first_round or length > 1 or best & ~trumps != 0
    return length > 2 or (first_round and length == 2 and best != 0)


@inlined
def _trump_lead(game: Game, table: Table, trumps: int, against: int) -> int:
    """Lead a master if there is one; else the highest, to force out the best or save a lone march; else the lowest."""
    trump = table.trump
    best, top = masters(game, trump, trumps, against), top_card(game, trump, trumps)
    if best:
        return bottom_card(game, trump, best)
    higher = against & higher_in_suit(game, trump, top)
    touching = count(masters(game, trump, trumps, against & ~higher)) > 1
    forces_out_best = count(higher) == 1 and (table.alone or table.player != table.maker or touching)
    if forces_out_best or (table.alone and table.tricks[table.player] == table.trick > 0):
        return top
    return bottom_card(game, trump, trumps)


@inlined
def _side_lead_merit(game: Game, table: Table, card: int, opponents: int, against: int) -> float:
    """Score a side-suit card as a lead, by the ``LEAD_`` constants."""
    trump, hand = table.trump, table.hand[table.player]
    suit, trumps = suit_mates(game, trump, card), trump_cards(game, trump)
    length, above = copies(game, hand, suit), count(against & higher_in_suit(game, trump, card))
    merit = 0.0
    for seat in range(game.seats):
        if seat != table.player and has(in_play(game, table), seat):
            cards = could_hold(game, table, 1 << seat)
            if cards & trumps and not cards & suit:
                merit += -LEAD_TO_VOID if has(opponents, seat) else LEAD_TO_VOID
    if above == 0:  # among masters, prefer the one least likely to be ruffed
        lone_stopper = table.alone and table.trick == 0 and not masters(game, trump, hand & ~suit, against)
        if lone_stopper and has(opponents, table.maker):  # keep the only card that can stop the loner
            return -LEAD_MASTER
        return merit + LEAD_MASTER + (length if trump >= NO_TRUMP else count(against & suit))
    if table.alone and table.player == table.maker:
        return merit - above
    merit += LEAD_LOW * above + LEAD_SINGLETON * (length == 1 and hand & trumps != 0)
    return merit + (LEAD_LONG * length if trump >= NO_TRUMP else -length)


@inlined
def _follow(game: Game, table: Table, choices: int, opponents: int, against: int) -> int:
    """Win the trick as cheaply as is safe, unless a partner is likely to win it; else play the least useful card."""
    trump = table.trump
    winners = choices & game.beaten_by[trump, table.best_card]
    if winners:
        behind, led = still_to_play(game, table), game.suit_cards[trump, table.led_suit]
        threats = could_hold(game, table, behind & opponents)
        overtakers = threats & led & game.beaten_by[trump, table.best_card]
        ours = not has(opponents, table.winner)
        if not choices & led:
            if not ours or count(overtakers) > 1:
                return _ruff(game, table, winners, against)
        elif overtakers or not ours:
            unbeatable = threats & higher_in_suit(game, trump, top_card(game, trump, winners))
            leave_to_partner = table.led_suit == trump and (ours or behind & ~opponents != 0)
            if not unbeatable or not (leave_to_partner or (ours and overtakers == unbeatable)):
                return bottom_card(game, trump, masters(game, trump, winners, threats & ~unbeatable))
    return least_useful(game, trump, table.hand[table.player], choices, against)


@inlined
def _ruff(game: Game, table: Table, winners: int, against: int) -> int:
    """Ruff with the lowest winner, unless that leaves a bower unguarded against a higher trump: then use the bower."""
    trump = table.trump
    top = top_card(game, trump, winners)
    guarded_once = copies(game, table.hand[table.player], trump_cards(game, trump)) == 2
    if guarded_once and is_bower(game, trump, top) and against & higher_in_suit(game, trump, top):
        return top
    return bottom_card(game, trump, winners)
