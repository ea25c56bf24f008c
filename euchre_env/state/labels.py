"""Computing `Finished.labels`: the Columbus book's names for outcomes, which docs/ploys.md defines."""

import numpy as np

from euchre_env.engine.bitsets import add_cards, bit, has
from euchre_env.engine.game import Game, game_of
from euchre_env.engine.jit.decorators import inlined, kernel, rule
from euchre_env.engine.table import NO_TRUMP, NONE, Table
from euchre_env.state.tables import Tables
from euchre_env.tactics import (
    FIRST_SEAT,
    SECOND_SEAT,
    THIRD_SEAT,
    is_bower,
    is_coup_hand,
    play_at,
    trump_cards,
    winning_play,
)
from euchre_env.util.types import Array

# The columns that `_scan_play` fills. The first three are about the maker, and the last about the maker's side.
_HAD_BOWER, _COUP_HAND, _WASTED_HELP, _TOOK_LAST_TRICK = range(4)


def label_hands(finished: Tables, cards: Array, euchred: Array) -> dict[str, Array]:
    """Return, for each label, whether it applies to each hand. ``cards`` and ``euchred`` are as in `Finished`."""
    rules, tables, games = finished.rules, finished.tables, game_of(finished.rules)
    facts = np.zeros((len(finished), 4), np.bool_)
    _scan_play(games, tables, facts)

    rows, maker, size = np.arange(len(finished)), finished.maker, rules.hand_size
    played, made = tables["makers"] != 0, ~euchred
    taken, own = (finished.tricks * finished.makers).sum(axis=1), finished.tricks[rows, maker]
    loner = played & finished.alone & (rules.seats > 2)
    partnered = ~finished.alone & (finished.makers.sum(axis=1) > 1)
    hoosier = partnered & (taken == own)

    # The labels that depend on the maker's seat apply only to the four-player partnership game.
    seat = np.where(played & (rules.seats == 4) & (rules.sides == 2), (maker - finished.dealer) % 4, NONE)
    coup_order = finished.picked_up & facts[:, _COUP_HAND]
    our_score, their_score = (tables["score"][rows, side % rules.sides] for side in (maker, maker + 1))
    # A coup gives up a euchre to stop a loner, so there must be loners, and the euchre must not lose the game.
    can_donate = rules.loners & ~finished.alone & (their_score + rules.euchre_points < (rules.target or np.inf))
    coup = coup_order & can_donate & ((seat == FIRST_SEAT) | (seat == THIRD_SEAT))
    march_is_enough = our_score + rules.march_points >= (rules.target or np.inf)
    loner_pays = rules.loners & (~march_is_enough | rules.money | rules.lapping)
    named_suit = ~finished.picked_up & (finished.upcard != NONE) & (finished.trump < NO_TRUMP)
    named_next = finished.trump == (finished.upcard & 3) ^ 3
    brownstown = rules.brownstown & (tables["lone_defender"] == NONE)
    taken_of_first_four = taken - facts[:, _TOOK_LAST_TRICK]
    must_march = finished.alone & (rules.alone_must_march or rules.seats == 2)
    three_tricks_settle = ~must_march & (rules.bidding != "auction" and rules.march_tricks in (None, size))
    low_cards = (games["under_low"][0] >> cards & 1).astype(np.bool_)
    return {
        "pass_hand": (maker == NONE) & (tables["forfeiter"] == NONE),
        "march": played & (taken == size),
        "euchre": euchred,
        "ohio_loner": loner & ~made,
        "missouri_loner": loner & (finished.trump < NO_TRUMP) & ~facts[:, _HAD_BOWER],
        "hoosier_loner": hoosier,
        "louisiana_loner": hoosier & ~made,
        "kentucky_loner": hoosier & facts[:, _WASTED_HELP],
        "pennsylvania_loner": partnered & (own == size) & loner_pays,
        "coup": coup,
        "bubinski": coup & (their_score < (rules.target or 0) - rules.lone_march_points),
        "rushville_stroke": coup & made,
        "gnawbone_gaffe": coup_order & (seat == SECOND_SEAT),
        "going_green": named_suit & np.where(named_next, seat == SECOND_SEAT, seat == FIRST_SEAT),
        "brownstown_maneuver": loner & finished.picked_up & (seat == THIRD_SEAT) & brownstown,
        "chris_trick": played
        & (size == 5)
        & three_tricks_settle
        & ((taken_of_first_four == 1) | (taken_of_first_four == 3)),
        "at_the_bridge": (tables["score"][:, : rules.sides] + 1 == rules.target).any(axis=1),
        "farmers_hand": low_cards.all(axis=2).any(axis=1) & (size == 5),
        "shoot_the_moon": played & (tables["bid"] == size) & made,
    }


@kernel
def _scan_play(games: Array, tables: Array, facts: Array) -> None:
    """Fill ``facts`` with what can be learned only by going through each hand's tricks."""
    game = games[0]
    for row in range(len(tables)):
        table = tables[row]
        if table.makers == 0:  # thrown in or forfeited
            continue
        hand = 0
        for trick in range(game.hand_size):
            card = _card_of(table, trick, table.maker)
            hand = add_cards(game, hand, 1 << card)
            facts[row, _HAD_BOWER] |= is_bower(game, table.trump, card)
            facts[row, _WASTED_HELP] |= _wasted_help(game, table, trick)
        facts[row, _COUP_HAND] = is_coup_hand(game, table.trump, hand)
        facts[row, _TOOK_LAST_TRICK] = has(table.makers, winning_play(game, table, game.hand_size - 1, NONE)[0])


@rule
def _card_of(table: Table, trick: int, seat: int) -> int:
    """Return the card that a seat played to a completed trick, or NONE if the seat sat out."""
    for turn in range(table.active):
        player, card = play_at(table, trick, turn)
        if player == seat:
            return card
    return NONE


@inlined
def _wasted_help(game: Game, table: Table, trick: int) -> bool:
    """Return whether the maker wasted a partner's winner in this trick.

    That happens when the maker leads a bower and a partner's last trump, also a bower, falls under it. It also happens
    when the maker ruffs a trick that a partner would have won.
    """
    trump, maker = table.trump, table.maker
    trumps, partners = trump_cards(game, trump), table.makers & ~table.sitting_out & ~bit(maker)
    leader, lead = play_at(table, trick, 0)
    if not has(trumps, lead):
        ruffed = has(trumps, _card_of(table, trick, maker))
        return ruffed and has(partners, winning_play(game, table, trick, maker)[0])
    if leader != maker or not is_bower(game, trump, lead):
        return False
    for seat in range(game.seats):
        if has(partners, seat) and is_bower(game, trump, _card_of(table, trick, seat)):
            later = 0
            for later_trick in range(trick + 1, game.hand_size):
                later |= 1 << _card_of(table, later_trick, seat)
            if not later & trumps:
                return True
    return False
