"""Describing a position in words, to the player who asked about it."""

from euchre_env.cards import JOKER, card_names
from euchre_env.state.seats import seat_in_words
from euchre_env.state.situation import FACE_DOWN, Move, Situation

_TASKS = {"discard": "discard", "play": "play", "alone": "choose whether to go alone"}


def who(seen: Situation, seat: int) -> str:
    """Name a seat as the player who sees the position would: "you", or such as "third seat (your partner)"."""
    if seat == seen.seat:
        return "you"
    partner = seat % seen.rules.sides == seen.seat % seen.rules.sides
    return seat_in_words(seen.rules, seen.dealer, seat) + " (your partner)" * partner


def in_words(seen: Situation, *, hand: str | None = None, up: str | None = None, with_score: bool = True) -> str:
    """Restate the position in full sentences, so that the player can spot a typing mistake.

    For a question about many positions, ``hand`` and ``up`` replace the cards of this one.
    """
    hand, up = hand or " ".join(seen.hand) or "cards not yet seen", up or seen.upcard
    place = seat_in_words(seen.rules, seen.dealer, seen.seat)
    theirs = " and ".join(map(str, seen.score[1:]))
    sentences = [
        f"you are {'in ' * (seen.seat != seen.dealer)}{place}, holding {hand}",
        f"the upcard {'is' if seen.phase == 'order' else 'was'} {up}" if seen.upcard else "",
        f"your side has {seen.our_score} against {theirs}" if with_score else "",
        ", ".join(_bid_in_words(seen, number, move) for number, move in enumerate(seen.bids)),
    ]
    for number, trick in enumerate(filter(None, (*seen.tricks, seen.trick)), 1):
        sentences.append(f"trick {number}: " + ", ".join(f"{who(seen, seat)} {card}" for seat, card in trick))
    task = "lead" if seen.phase == "play" and not seen.trick else _TASKS.get(seen.phase, "bid")
    if seen.upcard and seen.phase in ("order", "name"):
        task = f"bid in the {'first' if seen.phase == 'order' or not seen.bids else 'second'} round"
    sentences.append(f"it is your turn to {task}")
    return " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences if sentence)


def _bid_in_words(seen: Situation, number: int, move: Move) -> str:
    on_upcard = seen.upcard is not None and number < seen.rules.seats
    phrases = {"pass": "passed", "alone": "went alone", "partner": "did not go alone", FACE_DOWN: "discarded"}
    if move.action in phrases:
        turned_down = move.action == "pass" and on_upcard and move.seat == seen.dealer
        phrase = "turned it down" if turned_down else phrases[move.action]
    elif move.action in card_names(seen.rules.deck, seen.rules.joker):
        phrase = f"discarded {move.action}"
    elif on_upcard and seen.upcard != JOKER and all(earlier.action == "pass" for earlier in seen.bids[:number]):
        phrase = f"{'took' if move.seat == seen.dealer else 'ordered'} it up, making {move.action} trump"
    else:
        phrase = f"called {move.action}"
    return f"{who(seen, move.seat)} {phrase}"
