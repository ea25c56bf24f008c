"""Parsing what a person types into a legal move."""

from euchre_env.cards import JOKER, SUIT_LETTERS, SUITS, is_card, parse_card
from euchre_env.errors import EuchreError
from euchre_env.state.prompt import in_display_order, why_illegal
from euchre_env.state.situation import Situation


def menu(seen: Situation) -> dict[str, str]:
    """Return the legal moves, keyed by what to type for each. In an auction, a bid's key is its number of tricks."""
    if seen.phase == "auction":
        return {"p" if action == "pass" else action.removeprefix("bid-"): action for action in seen.legal}
    actions = in_display_order(seen, seen.legal) if is_card(seen.legal[0]) else seen.legal
    return {str(number): action for number, action in enumerate(actions, 1)}


def understand(typed: str, seen: Situation) -> str:
    """Return the legal move that the typed text names, or raise an `EuchreError` that says why it names none.

    The text may be a key of the `menu`, a card, or the unambiguous start of a move's name or of a synonym.
    """
    text = "-".join(typed.lower().split())
    if text in menu(seen):
        return menu(seen)[text]
    if is_card(seen.legal[0]) and (card := _card_in(typed)):
        if card not in seen.legal:
            raise EuchreError(why_illegal(seen, card))
        return card
    if text in seen.legal:
        return text
    meant = {action for word, action in _move_words(seen).items() if word.startswith(text) and action in seen.legal}
    if len(meant) == 1:
        return meant.pop()
    raise EuchreError(f"{typed.strip()[:40]!r} is not one of your choices.")


def _card_in(typed: str) -> str | None:
    try:
        return parse_card("".join(typed.split()))
    except EuchreError:
        return None


def _move_words(seen: Situation) -> dict[str, str]:
    """Map each word that can name a move here, including synonyms such as "yes", to that move."""
    words = {action: action for action in seen.legal if not is_card(action)}
    if seen.phase == "order" and seen.upcard and seen.upcard != JOKER:
        suit = SUITS[SUIT_LETTERS.index(seen.upcard[1])]
        words |= {"order-up": suit, "yes": suit, "no": "pass"}
    if seen.phase in ("alone", "defend"):
        words |= {"yes": "alone", "no": "partner"}
    return words
