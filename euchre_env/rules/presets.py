"""The named games, each as its differences from `standard`."""

from typing import Any

_THROWN_IN = {"stick_the_dealer": False}
_THROWN_IN_NO_LONERS = {**_THROWN_IN, "loners": False}
_SMALL = {**_THROWN_IN_NO_LONERS, "seats": 2, "deck": 20}
_TWELVE_CARD = {**_THROWN_IN_NO_LONERS, "seats": 2, "hand_size": 12, "covered": True}
_CUTTHROAT = {**_THROWN_IN_NO_LONERS, "teams": "cutthroat"}
_CALL_ACE = {**_THROWN_IN, "teams": "call-ace"}
_BAUERN = {**_THROWN_IN_NO_LONERS, "countdown": True, "march_points": 1, "euchre_points": 1}
_SAARLAND = {**_BAUERN, "bidding": "forced", "trump_lead": True, "target": 8}

PRESET_OPTIONS: dict[str, dict[str, Any]] = {
    "standard": {},
    "columbus": {**_THROWN_IN, "brownstown": True},
    "classic": {**_THROWN_IN_NO_LONERS, "deck": 32, "target": 5},
    "michigan": {"dealer_needs_trump": True},
    "canadian": {"canadian_loner": True},
    "british": {**_THROWN_IN, "joker": True, "target": 11, "defend_alone": "vs_loner"},
    "openspiel": {"discard_before_alone": True},
    "two-hand": {**_THROWN_IN_NO_LONERS, "seats": 2},
    "two-hand-bid": {**_TWELVE_CARD, "bidding": "auction", "no_trump": True, "target": 24},
    "two-hand-call": {**_TWELVE_CARD, "bidding": "call", "loners": True, "march_tricks": 10},
    "cutthroat-3": {**_CUTTHROAT, "seats": 3, "march_points": 3},
    "cutthroat-5": {**_CUTTHROAT, "seats": 5, "deck": 32, "march_points": 5},
    "six-hand": {**_THROWN_IN, "seats": 6, "deck": 48, "lone_march_points": 5},
    "call-ace-4": _CALL_ACE,
    "call-ace-5": {**_CALL_ACE, "seats": 5, "deck": 28, "march_points": 3, "lone_march_points": 5},
    "call-ace-6": {**_CALL_ACE, "seats": 6, "deck": 32, "march_points": 3, "lone_march_points": 6},
    "saarland-32": {**_SAARLAND, "deck": 32, "hand_size": 8, "first_packet": 4},
    "saarland-20": {**_SAARLAND, "deck": 20, "first_packet": 3},
    "hunsrueck": {**_BAUERN, "seats": 6, "deck": 32, "target": 5},
    "tiny": {**_SMALL, "hand_size": 2},
    "mini": {**_SMALL, "hand_size": 3},
}

PRESETS = tuple(PRESET_OPTIONS)

# The options that define each preset. `str(rules)` never uses a preset's name for rules that differ from it in one of
# these: a game without the joker is not written as `british`.
DEFINING_OPTIONS: dict[str, tuple[str, ...]] = {
    "standard": (),
    "columbus": ("brownstown",),
    "classic": ("seats", "teams", "deck", "bidding", "countdown"),
    "michigan": ("dealer_needs_trump",),
    "canadian": ("canadian_loner",),
    "british": ("joker",),
    "openspiel": ("discard_before_alone",),
    "two-hand": ("seats",),
    **dict.fromkeys(("two-hand-bid", "two-hand-call"), ("seats", "bidding")),
    **dict.fromkeys(
        ("cutthroat-3", "cutthroat-5", "six-hand", "call-ace-4", "call-ace-5", "call-ace-6"), ("seats", "teams")
    ),
    **dict.fromkeys(("saarland-32", "saarland-20"), ("deck", "bidding", "countdown")),
    "hunsrueck": ("seats", "countdown"),
    **dict.fromkeys(("tiny", "mini"), ("seats", "deck", "hand_size")),
}
