"""The combinations of options that make no sense."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from euchre_env.rules.definition import Rules

_UPCARD = {"bidding": ["upcard"]}
_LONERS = {"loners": [True]}
_FOUR_HAND_LONERS: dict[str, list[Any]] = {**_UPCARD, **_LONERS, "seats": [4], "teams": ["fixed"]}
_UNDER = {"going_under": [True]}
_NOT_AUCTION = {"bidding": ["upcard", "call", "forced"]}

# An option away from its default needs these other options to have one of these values.
_NEEDS: dict[str, dict[str, list[Any]]] = {
    "joker": {"no_trump": [False], "low_trump": [False], "deck": [20, 24, 28, 32]},
    "covered": {"seats": [2], "deck": [24], "hand_size": [12], "bidding": ["call", "auction"]},
    "first_packet": {"bidding": ["forced"]},
    "min_bid": {"bidding": ["auction"]},
    "dealer_needs_trump": _UPCARD,
    "may_discard_upcard": _UPCARD,
    "discard_before_alone": {**_UPCARD, **_LONERS, "brownstown": [False]},
    "going_under": _UPCARD,
    "under_queens": _UNDER,
    "under_repeated": _UNDER,
    "show_cards": _UNDER,
    "ace_only": {"teams": ["call-ace"], "low_trump": [False]},
    "loner_lead": {**_LONERS, "seats": [4, 5, 6]},
    "canadian_loner": _FOUR_HAND_LONERS,
    "brownstown": {**_FOUR_HAND_LONERS, "loner_lead": ["dealer_left"]},
    "defend_alone": {"teams": ["fixed"], "seats": [4, 6]},
    "duplicate_wins": {"deck": [48]},
    "made_points": _NOT_AUCTION,
    "march_points": _NOT_AUCTION,
    "march_tricks": _NOT_AUCTION,
    "euchre_points": _NOT_AUCTION,
    "euchred_loner_points": _NOT_AUCTION,
    "lone_defender_points": {"defend_alone": ["vs_loner", "always"]},
    "deals": {"target": [None], "countdown": [False], "games_to_win": [1]},
    "countdown": _NOT_AUCTION,
    "money": {"lapping": [False], "games_to_win": [1]},
    "stake_per_game": {"money": [True]},
    "stake_per_point": {"money": [True]},
}

# The same for one value of an option.
_VALUE_NEEDS: dict[tuple[str, Any], dict[str, list[Any]]] = {
    ("teams", "fixed"): {"seats": [2, 4, 6]},
    ("teams", "cutthroat"): {"seats": [3, 4, 5, 6], "loners": [False]},
    ("teams", "call-ace"): {"seats": [4, 5, 6], "deck": [20, 24, 28, 32]},
    ("bidding", "auction"): {"seats": [2], "loners": [False]},
    ("bidding", "forced"): {"stick_the_dealer": [False]},
    ("defend_alone", "vs_loner"): _LONERS,
}


def find_clashes(rules: "Rules") -> list[str]:
    """One sentence for each clash, naming the options in it."""
    fields = type(rules).model_fields
    demands = [(key, needs) for key, needs in _NEEDS.items() if getattr(rules, key) != fields[key].default]
    demands += [(key, needs) for (key, value), needs in _VALUE_NEEDS.items() if getattr(rules, key) == value]
    return [
        f"{_shown(rules, key)} clashes with {_shown(rules, other)}: "
        f"it needs {other}={' or '.join(map(str, allowed)).lower()}"
        for key, needs in demands
        for other, allowed in needs.items()
        if getattr(rules, other) not in allowed
    ] + [
        f"{', '.join(_shown(rules, key) for key in keys.split())} clash: {reason}"
        for broken, keys, reason in _counting_clashes(rules)
        if broken
    ]


def _counting_clashes(rules: "Rules") -> list[tuple[bool, str, str]]:
    size = rules.hand_size
    nobody_alone = not rules.loners and rules.teams != "call-ace"
    # `six-hand` has a lone march score of its own, which must not stand in the way of loners=false.
    six_hand = rules.teams == "fixed" and rules.seats == 6
    lone_march_changed = rules.lone_march_points != type(rules).model_fields["lone_march_points"].default
    return [
        (rules.stock < 0, "deck seats hand_size bidding", f"the deal is {-rules.stock} short of cards"),
        (
            rules.going_under and rules.stock != 3,
            "going_under deck joker seats hand_size",
            f"going under needs exactly 3 unseen cards, and this deal leaves {rules.stock}",
        ),
        (rules.going_under and size < 3, "going_under hand_size", "going under swaps three cards"),
        (rules.going_under and rules.deck == 48, "going_under deck", "going under needs a single pack"),
        (rules.covered and rules.joker, "covered joker", "the twelve-card layout has no place for a joker"),
        (
            rules.bidding == "forced" and not 1 <= (rules.first_packet or 0) <= size,
            "bidding first_packet hand_size",
            "trump is named from a first packet of one card up to the whole hand",
        ),
        (rules.min_bid > size, "min_bid hand_size", "there are not that many tricks"),
        (
            rules.march_tricks is not None and not size // 2 < rules.march_tricks <= size,
            "march_tricks hand_size",
            "a march is more than half of the tricks, and at most all of them",
        ),
        (nobody_alone and rules.euchred_loner_points is not None, "euchred_loner_points loners", "nobody goes alone"),
        (nobody_alone and lone_march_changed and not six_hand, "lone_march_points loners", "nobody goes alone"),
        (rules.target is None and rules.deals is None, "target deals", "a match needs one of them"),
        ((rules.deals or 0) > rules.max_hands, "deals max_hands", "the match would be cut short"),
        (rules.games_to_win > rules.max_hands, "games_to_win max_hands", "the match would be cut short"),
        (
            rules.lapping and rules.games_to_win == 1,
            "lapping games_to_win",
            "points lap into the next game, so there must be one",
        ),
    ]


def _shown(rules: "Rules", key: str) -> str:
    return f"{key}={getattr(rules, key)}".lower()
