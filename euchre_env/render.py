"""Rendering a position and its cards as text."""

from collections.abc import Iterable

from euchre_env.cards import SUIT_LETTERS
from euchre_env.state.prompt import in_display_order
from euchre_env.state.situation import Move, Situation

SUIT_SIGNS = "♣♦♥♠"


def card_face(card: str, signs: str = SUIT_SIGNS) -> str:
    """Return a card other than the joker as it is printed: ``Tc`` becomes ``10♣``."""
    return card[0].replace("T", "10") + signs[SUIT_LETTERS.index(card[1])]


def render_text(seen: Situation) -> str:
    """Render what one seat sees as plain ASCII.

    Parameters
    ----------
    seen
        The seat's position, such as ``view.situation(row)``.

    Returns
    -------
    str
        Lines for the score, the bids, the tricks, the seat's hand and its legal actions.
    """
    lines = [f"{seen.rules} | score {'-'.join(map(str, seen.score))} | seat {seen.dealer} deals"]
    if seen.upcard:
        lines[0] += f" | upcard {seen.upcard}"
    if seen.bids:
        lines.append(f"bids     {_moves(seen.bids)}")
    if seen.trump:
        lines.append(f"trump    {seen.trump}, made by seat {seen.maker}{' alone' if seen.alone else ''}")
    for number, trick in enumerate(filter(None, (*seen.tricks, seen.trick)), 1):
        lines.append(f"trick {number:<2} {_moves(trick)}")
    if seen.tricks:
        lines.append(f"won      {_moves(Move(seat, str(won)) for seat, won in enumerate(seen.tricks_won))}")
    lines += [f"face up  {seat}:{' '.join(cards)}" for seat, cards in enumerate(seen.face_up) if cards]
    if seen.phase == "over":
        return "\n".join([*lines, "the hand is over"])
    hand = in_display_order(seen, seen.hand)
    lines.append(f"seat {seen.seat}   {' '.join(hand) or '(cards not yet seen)'}")
    if seen.legal:
        lines.append(f"{seen.phase + '?':<8} {' '.join(seen.legal)}")
    return "\n".join(lines)


def _moves(moves: Iterable[Move]) -> str:
    return "  ".join(f"{seat}:{action}" for seat, action in moves)
