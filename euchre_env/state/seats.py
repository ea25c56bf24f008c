"""The names that players give the seats: first, second, and so on round to the dealer."""

from euchre_env.rules.definition import Rules

_ORDINALS = ("first", "second", "third", "fourth", "fifth")


def seat_names(rules: Rules) -> tuple[str, ...]:
    """Return the names in the order of bidding, clockwise from the dealer's left."""
    return (*_ORDINALS[: rules.seats - 1], "dealer")


def seat_phrase(name: str) -> str:
    """Return one of `seat_names` as it reads in a sentence: "second seat", or "the dealer"."""
    return "the dealer" if name == "dealer" else f"{name} seat"


def seat_in_words(rules: Rules, dealer: int, seat: int) -> str:
    """Return the `seat_phrase` for a seat's number."""
    return seat_phrase(seat_names(rules)[(seat - dealer - 1) % rules.seats])
