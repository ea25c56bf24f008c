"""Relative suits: a relabelling under which positions that differ only in their suits look alike.

Trump (before that, the upcard's suit) is shown as clubs and next as spades. Of the other two, the
one in which the seat holds the higher card is shown as diamonds. A frame is that first suit, plus
`_SWAP` if the other two change places; frame 0 changes nothing.
"""

from euchre_env.engine.bitsets import index
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined
from euchre_env.engine.table import NO_TRUMP, NONE, Table

FRAMES = 8
_SWAP = 4
_CLUBS = 0x1111_1111_1111_1111
EVERY_BIT = -1


@inlined
def frame_of(game: Game, table: Table, seat: int) -> int:
    anchor = table.trump if table.trump < NO_TRUMP else max(table.upcard, 0) & 3
    hand, gone = table.hand[index(seat)] & game.suited, table.gone & game.suited
    first, second = (hand >> (anchor ^ 1)) & _CLUBS, (hand >> (anchor ^ 2)) & _CLUBS
    if first == second:
        first, second = (gone >> (anchor ^ 1)) & _CLUBS, (gone >> (anchor ^ 2)) & _CLUBS
    return anchor | _SWAP * (second > first)


@inlined
def _exchange(bits: int, lower: int, distance: int) -> int:
    """Exchange each bit in ``lower`` with the bit ``distance`` above it."""
    differing = (bits ^ bits >> distance) & lower
    return bits ^ (differing | differing << distance)


@inlined
def framed(bits: int, frame: int, span: int) -> int:
    """Relabel a set that has one bit a suit in each group of four. Bits outside ``span`` stay."""
    if frame == 0:
        return bits
    clubs = _CLUBS & span
    bits = _exchange(bits, clubs * 0b0101 * (frame & 1), 1)
    bits = _exchange(bits, clubs * 0b0011 * (frame >> 1 & 1), 2)
    return _exchange(bits, clubs * 0b0010 * (frame >> 2), 1)


@inlined
def framed_actions(game: Game, actions: int, frame: int) -> int:
    if frame == 0:
        return actions
    clubs = game.trump_action[0]
    suits = framed(actions >> clubs & 15, frame, EVERY_BIT)
    return framed(actions & ~game.suit_actions, frame, game.suited & game.all_faces) | suits << clubs


@inlined
def true_action(game: Game, action: int, frame: int) -> int:
    """The action that is shown as ``action`` in a frame."""
    is_card = action < game.faces and action != game.joker_card
    if not is_card and not NONE < game.trump_named[action] < NO_TRUMP:
        return action
    shown = action & 3 if is_card else game.trump_named[action]
    unswapped = shown ^ 3 if frame & _SWAP and shown in (1, 2) else shown
    return action - shown + (unswapped ^ frame & 3)
