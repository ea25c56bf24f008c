"""`is_settled`: whether a hand scores the same points, however its remaining cards are played."""

from euchre_env.engine.bitsets import has, tricks_of
from euchre_env.engine.game import CALL_ACE, Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import copy_record, count, lowest
from euchre_env.engine.moves import make_move
from euchre_env.engine.scoring import contract_points
from euchre_env.engine.table import MAX_SEATS, NO_TRUMP, NONE, PLAY, Table
from euchre_env.util.types import Array

_SEARCHED_TRICKS = 2  # a deeper search costs as much as the passes through a network that it saves
DEPTH = MAX_SEATS * _SEARCHED_TRICKS + 1  # the tables of working space that `is_settled` needs
_OPEN = 1 << 20


@rule
def is_settled(game: Game, table: Table, stack: Array) -> bool:
    """Return True only if every way to finish the hand scores the same. It may miss some such hands.

    It counts sure tricks, and near the end of the hand it searches every line. ``stack`` is `DEPTH` spare tables.
    """
    if table.phase != PLAY or table.pending or game.teams == CALL_ACE:
        return False
    if _certain_score(game, table) != _OPEN:
        return True
    if game.hand_size - table.trick > _SEARCHED_TRICKS:
        return False
    copy_record(stack[0], table)
    depth, first_score = 0, _OPEN
    while depth >= 0:
        # A table on the stack keeps in `legal` only the cards that are still to be tried, and the last needs no copy.
        cards = stack[depth].legal
        if count(cards) > 1:
            stack[depth].legal = cards & cards - 1
            copy_record(stack[depth + 1], stack[depth])
            depth += 1
        score = _score_after(game, stack[depth], lowest(cards))
        if score != _OPEN:
            if first_score != _OPEN and first_score != score:
                return False
            first_score, depth = score, depth - 1
    return True


@rule
def _score_after(game: Game, table: Table, card: int) -> int:
    """Play a card and any forced ones after it, and return the `_certain_score`."""
    while card != NONE:
        make_move(game, table, card)
        card = lowest(table.legal) if count(table.legal) == 1 else NONE
    return _certain_score(game, table)


@rule
def _certain_score(game: Game, table: Table) -> int:
    """Return a number that stands for both sides' points if the sure tricks decide them, and otherwise `_OPEN`."""
    makers = game.side_seats[table.maker]
    fewest = tricks_of(game, table, makers)
    most = fewest + game.hand_size - table.trick
    if most > fewest and table.trump < NO_TRUMP and not game.covered:
        fewest += _sure_tricks(game, table, makers)
        most -= _sure_tricks(game, table, ~makers)
    made, defended = contract_points(game, table, fewest, table.alone)
    return 256 * made + defended if (made, defended) == contract_points(game, table, most, table.alone) else _OPEN


@inlined
def _sure_tricks(game: Game, table: Table, seats: int) -> int:
    """Count the most trumps that one of ``seats`` holds above all of the others'. Each of them must win a trick."""
    top = game.suit_cards[table.trump, table.trump] & game.all_faces
    rivals = 1 << table.best_card if table.in_trick else 0
    for seat in range(game.seats):
        rivals |= table.hand[seat] * has(~seats & ~table.sitting_out, seat)
    rivals &= top
    while rivals:
        top &= game.beaten_by[table.trump, lowest(rivals)] & ~(rivals & -rivals)  # a card's twin may lose to it
        rivals &= top
    sure = 0
    for seat in range(game.seats):
        sure = max(sure, count(table.hand[seat] & top) * has(seats & ~table.sitting_out, seat))
    return sure
