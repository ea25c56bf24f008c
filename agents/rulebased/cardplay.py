"""The heuristic's card play."""

from euchre_env.agents.rulebased.reading import could_hold, in_play, rivals, still_to_play
from euchre_env.agents.rulebased.valuing import least_useful
from euchre_env.engine.compiled import inlined, rule
from euchre_env.engine.game import Game
from euchre_env.engine.machine import count, lowest
from euchre_env.engine.sets import has, tricks_of
from euchre_env.engine.table import NO_TRUMP, NONE, Table
from euchre_env.tactics import bottom_card, copies, higher_in_suit, masters, play_at, suit_mates, top_card, trump_cards

X_DRAW_LEN = 3
X_DRAW_BOSS = 2
X_PARTNER = 1
X_ACE_DRAW = 1
X_STOP = 1
X_SINGLE = 4.0
X_LONG = 1.0
X_RANK = 0.5
X_OUT = 0.0
X_RUFFED = 4.0
X_PRUFF = 4.0
X_MASTER = 20.0
X_MOUT = 1.0
X_LONEACE = 1
X_SECOND = 1
X_COVER = 1
X_OVER = 0
X_HIGHRUFF = 1
X_DEFDRAW = 1
X_TRUMPHIGH = 1
X_DUCK = 0
X_UPSUIT = 0.0


@rule
def choose_card(game: Game, table: Table, choices: int) -> int:
    """One of ``choices``, which are legal cards."""
    opponents = rivals(game, table)
    against = could_hold(game, table, opponents)
    if table.in_trick == 0:
        return _lead(game, table, choices, opponents, against)
    return _follow(game, table, choices, opponents, against)


@inlined
def _lead(game: Game, table: Table, choices: int, opponents: int, against: int) -> int:
    trump = table.trump
    trumps = choices & trump_cards(game, trump)
    if trumps == choices or (trumps and _should_lead_trump(game, table, opponents, against)):
        best = masters(game, trump, trumps, against)
        if best:
            return bottom_card(game, trump, best)
        top = top_card(game, trump, trumps)
        if count(against & higher_in_suit(game, trump, top)) <= X_TRUMPHIGH and (
            table.player != table.maker
            or count(trumps) > 2
            or count(masters(game, trump, trumps, against & ~(1 << top_card(game, trump, against)))) > 1
        ):
            return top
        return bottom_card(game, trump, trumps)
    best, most, choices = NONE, 0.0, choices & ~trumps
    while choices:
        merit = _side_lead_merit(game, table, lowest(choices), opponents, against)
        if best == NONE or merit > most:
            best, most = lowest(choices), merit
        choices &= choices - 1
    return best


@inlined
def _should_lead_trump(game: Game, table: Table, opponents: int, against: int) -> bool:
    trump, hand = table.trump, table.hand[table.player]
    all_trumps = trump_cards(game, trump)
    length, best = copies(game, hand, all_trumps), masters(game, trump, hand, against)
    losers = copies(game, hand, game.all_faces & ~best)
    partners = in_play(game, table) & ~opponents & ~(1 << table.player)
    if not against & all_trumps:
        # Running trumps makes the opponents guess what to keep, but must not drain a partner.
        return (
            losers <= 1
            and not could_hold(game, table, partners) & all_trumps
            and (losers == 0 or tricks_of(game, table, opponents) == 0)
        )
    if (
        best & all_trumps
        and losers <= X_DEFDRAW
        and (losers == 0 or not has(opponents, table.maker))
        and (length > 1 or losers == 0)
    ):
        return True
    if has(opponents, table.maker):
        return False
    drawn = _trump_was_led(game, table)
    if table.player != table.maker:
        return not drawn and not maker_was_stuck(game, table) and (X_PARTNER >= 1 or best & all_trumps != 0)
    if (
        partners == 0
        and tricks_of(game, table, opponents) == 0
        and (best & all_trumps and (table.alone or length > 1) or (table.alone and count(hand) == 2))
    ):
        return True
    if best & all_trumps:
        return length >= X_DRAW_BOSS + (drawn and X_STOP >= 1 and not best & ~all_trumps) or (
            X_STOP >= 2 and best & ~all_trumps != 0
        )
    return length >= X_DRAW_LEN or (not drawn and length >= 2 and count(best) >= X_ACE_DRAW)


@inlined
def _trump_was_led(game: Game, table: Table) -> bool:
    for trick in range(table.trick):
        if game.suit_of[table.trump, play_at(table, trick, 0)[1]] == table.trump:
            return True
    return False


@inlined
def maker_was_stuck(game: Game, table: Table) -> bool:
    return game.stick_the_dealer and table.maker == table.dealer and count(table.passed) == game.seats - 1


@inlined
def _side_lead_merit(game: Game, table: Table, card: int, opponents: int, against: int) -> float:
    trump, hand = table.trump, table.hand[table.player]
    suit, all_trumps = suit_mates(game, trump, card), trump_cards(game, trump)
    length, above = copies(game, hand, suit), count(against & higher_in_suit(game, trump, card))
    merit = 0.0
    for seat in range(game.seats):
        if seat != table.player and has(in_play(game, table), seat):
            cards = could_hold(game, table, 1 << seat)
            if cards & all_trumps and not cards & suit:
                merit += -X_RUFFED if has(opponents, seat) else X_PRUFF
    if above == 0:
        if (
            table.alone
            and has(opponents, table.maker)
            and table.trick == 0
            and X_LONEACE >= 1
            and count(masters(game, trump, hand & ~suit, against)) == 0
        ):
            return -10.0
        return merit + X_MASTER + X_MOUT * (length if trump >= NO_TRUMP else count(against & suit))
    merit += X_RANK * above + X_OUT * count(against & suit)
    if table.upcard != NONE and not table.picked_up and has(suit, table.upcard):
        merit += X_UPSUIT
    return merit + (X_SINGLE if length == 1 and hand & all_trumps else X_LONG * length)


@inlined
def _follow(game: Game, table: Table, choices: int, opponents: int, against: int) -> int:
    trump, hand = table.trump, table.hand[table.player]
    winners = choices & game.beaten_by[trump, table.best_card]
    throw = least_useful(game, trump, hand, choices, against)
    if not winners:
        return throw
    behind = still_to_play(game, table)
    threats = could_hold(game, table, behind & opponents)
    led = game.suit_cards[trump, table.led_suit]
    threatened = count(threats & led & game.beaten_by[trump, table.best_card])
    ours = not has(opponents, table.winner)
    if choices & led:
        if ours and threatened == 0:
            return throw
        best = masters(game, trump, winners, threats)
        if best:
            return bottom_card(game, trump, best)
        top = top_card(game, trump, winners)
        if ours and threatened - count(threats & higher_in_suit(game, trump, top)) < X_COVER:
            return throw
        if table.led_suit == trump and (ours or behind & ~opponents):
            return throw if ours or X_SECOND >= 2 else bottom_card(game, trump, winners) if X_SECOND >= 1 else top
        return bottom_card(game, trump, masters(game, trump, winners, threats & ~higher_in_suit(game, trump, top)))
    if ours and threatened <= X_OVER:
        return throw
    if (
        X_DUCK >= 1
        and behind & ~opponents
        and threatened >= X_DUCK
        and not has(opponents, table.maker)
        and table.player != table.maker
        and table.trick == 0
    ):
        return throw
    return _ruff(game, table, winners, threats, against)


@inlined
def _ruff(game: Game, table: Table, winners: int, threats: int, against: int) -> int:
    trump = table.trump
    top = top_card(game, trump, winners)
    trumps = copies(game, table.hand[table.player], trump_cards(game, trump))
    if trumps == 2 and count(against & higher_in_suit(game, trump, top)) == 1:
        return top  # left bare, it would fall to the best trump
    if X_HIGHRUFF >= 1 and threats and not threats & game.suit_cards[trump, table.led_suit]:
        safe = masters(game, trump, winners, threats)
        if safe and (X_HIGHRUFF >= 2 or count(safe) > 1):
            return bottom_card(game, trump, safe)
    return bottom_card(game, trump, winners)
