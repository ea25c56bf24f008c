"""Relative suits: renaming the suits so that positions that differ only in their suits look alike.

Trump is shown as clubs, and next (the other suit of trump's colour) as spades. While no suit is trump, the upcard's
suit stands in for it, or clubs if there is no such suit. Of the other two suits, the one in which the seat holds the
higher cards is shown as diamonds.

A *frame* is one such renaming, as a number from 0 to 7. Its low two bits are the *anchor*: the true suit that is
shown as clubs. Suits are numbered clubs 0, diamonds 1, hearts 2 and spades 3, so showing each suit as ``suit ^
anchor`` makes the anchor clubs and next spades. If the frame has the `_SWAP` bit, the two suits that this makes
diamonds and hearts then change places. Frame 0 changes nothing.

A card's id is ``4 * rank + suit``, so in a bit set of cards each rank is a group of four bits, one for each suit.
"""

from euchre_env.engine.bitsets import index
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined
from euchre_env.engine.table import NO_TRUMP, NONE, Table

FRAMES = 8
_SWAP = 4
_CLUBS = 0x1111_1111_1111_1111  # the lowest bit of each group of four: the club of every rank
EVERY_BIT = -1  # a mask with all 64 bits set


@inlined
def frame_of(game: Game, table: Table, seat: int) -> int:
    """Return the frame in which ``seat`` sees the table."""
    anchor = table.trump if table.trump < NO_TRUMP else max(table.upcard, 0) & 3
    hand, gone = table.hand[index(seat)] & game.suited, table.gone & game.suited
    # Shift each of the other two suits onto the clubs' bits. The one with the higher cards is then the larger number.
    first, second = (hand >> (anchor ^ 1)) & _CLUBS, (hand >> (anchor ^ 2)) & _CLUBS
    if first == second:  # break the tie by the cards that have been played
        first, second = (gone >> (anchor ^ 1)) & _CLUBS, (gone >> (anchor ^ 2)) & _CLUBS
    return anchor | _SWAP * (second > first)


@inlined
def _swap_bits(bits: int, lower: int, distance: int) -> int:
    """Return ``bits`` with each position in the mask ``lower`` swapped with the position ``distance`` above it."""
    differing = (bits ^ bits >> distance) & lower
    return bits ^ (differing | differing << distance)  # to swap two bits that differ, flip both


@inlined
def relabel_suits(bits: int, frame: int, span: int) -> int:
    """Return a bit set of cards or of suits as it is shown in ``frame``.

    Only the bits in the mask ``span`` move, which lets the caller leave the joker where it is.
    """
    if frame == 0:
        return bits
    clubs = _CLUBS & span
    # Each bit of the frame turns on one swap, made in every group of four bits at once: suits 0 with 1 and 2 with 3;
    # suits 0 with 2 and 1 with 3; and suit 1 with 2. Multiplying by `clubs` repeats a pattern in every group.
    bits = _swap_bits(bits, clubs * 0b0101 * (frame & 1), 1)
    bits = _swap_bits(bits, clubs * 0b0011 * (frame >> 1 & 1), 2)
    return _swap_bits(bits, clubs * 0b0010 * (frame >> 2), 1)


@inlined
def relabel_actions(game: Game, actions: int, frame: int) -> int:
    """Return a bit set of actions as it is shown in ``frame``. Cards and the four calls that name a suit move."""
    if frame == 0:
        return actions
    clubs = game.trump_action[0]  # the action that names clubs; those of the other suits follow it
    suits = relabel_suits(actions >> clubs & 15, frame, EVERY_BIT)
    return relabel_suits(actions & ~game.suit_actions, frame, game.suited & game.all_faces) | suits << clubs


@inlined
def true_action(game: Game, action: int, frame: int) -> int:
    """Return the true id of the action that is shown as ``action`` in ``frame``: `relabel_actions` in reverse."""
    is_card = action < game.faces and action != game.joker_card
    if not is_card and not NONE < game.trump_named[action] < NO_TRUMP:
        return action  # it has no suit
    # Find the suit that is shown, undo the swap and then the XOR with the anchor, and put the true suit in its place.
    shown = action & 3 if is_card else game.trump_named[action]
    unswapped = shown ^ 3 if frame & _SWAP and shown in (1, 2) else shown
    return action - shown + (unswapped ^ frame & 3)
