"""Building an EGN record from hands that the engine has played."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from euchre_env.cards import JOKER
from euchre_env.engine.table import NONE
from euchre_env.errors import EuchreError, whole_number
from euchre_env.layout import layout_of
from euchre_env.records.egn import FILE_TYPE, MAX_DEALS, VERSION, Record
from euchre_env.records.files import validated
from euchre_env.records.json_object import LONGEST_NAME
from euchre_env.records.parsed_deal import CALL_NAMES, SEATS
from euchre_env.records.rulesets import note_of, require_recordable, ruleset_of
from euchre_env.rules.definition import Rules
from euchre_env.state.finished import Finished
from euchre_env.state.situation import split_moves

_CALLS = {name: call for call, name in CALL_NAMES.items()}


def record_of(
    hands: Finished, players: Sequence[str], *, title: str | None = None, separate: bool = False, first: int = 0
) -> Record:
    """Build the record of some finished hands, with every player's cards shown.

    Parameters
    ----------
    hands
        From 1 to 100 hands. They must be successive hands of one game, unless ``separate``.
    players
        The four players' names, by seat. A name of over 64 characters loses its beginning.
    title
        The record's title.
    separate
        Whether the hands are independent deals. They are then recorded as one game of that many deals, from 0-0.
    first
        The ``dealNumber`` of the first hand.

    Returns
    -------
    Record
        The record, ready for `write`.

    Raises
    ------
    EuchreError
        If EGN cannot express the rules, a hand was forfeited, the hands are not successive, or the number of hands or
        of names is wrong.
    """
    rules = require_recordable(hands.rules)
    whole_number("the number of deals in a record", len(hands), 1, MAX_DEALS)
    if isinstance(players, str) or len(players) != SEATS:
        raise EuchreError(f"a record needs the names of {SEATS} players, not {players!r}")
    start = np.zeros(rules.sides, np.int64) if separate else hands.score[0]
    scores = start + hands.points.cumsum(axis=0)
    if not separate and (scores[:-1] != hands.score[1:]).any():
        raise EuchreError("these are not successive hands of one game: record them with separate=True")
    written = rules.replace(deals=len(hands), max_hands=MAX_DEALS) if separate else rules
    metadata = {
        "title": title,
        "description": note_of(rules),
        "players": [name if len(name) <= LONGEST_NAME else "..." + name[3 - LONGEST_NAME :] for name in players],
        "initialScore": start.tolist(),
        "finalScore": scores[-1].tolist(),
        "ruleset": ruleset_of(written),
    }
    deals = [_deal(rules, table, number) for number, table in enumerate(hands.tables, first)]
    return validated(Record, {"fileType": FILE_TYPE, "version": VERSION, "metadata": metadata, "deals": deals})


def _deal(rules: Rules, table: np.void, number: int) -> dict[str, Any]:
    if table["forfeiter"] != NONE:
        raise EuchreError("an EGN record cannot hold a forfeited hand")
    names, size = layout_of(rules).action_names, rules.hand_size
    bids, tricks = split_moves(rules, table)
    calls = [_CALLS[action] for _, action in bids if action in _CALLS]
    if names[table["upcard"]] == JOKER:  # the dealer names trump; other programs find the maker by counting calls
        calls = ["Pass"] * (SEATS - 1) + calls
    elif table["picked_up"]:
        calls[-1] = "Order"
    bidding = {
        "phaseNumber": 0,
        "type": "EUCHRE_BIDDING",
        "calls": calls,
        "isAlone": bool(table["alone"]),
        "aloneDefender": None if table["lone_defender"] == NONE else int(table["lone_defender"]),
        "discard": None if table["discard"] == NONE else names[table["discard"]],
    }
    play = {"phaseNumber": 1, "type": "TRICK_PLAY", "tricks": [[card for _, card in trick] for trick in tricks]}
    dealt = [names[card] for card in table["deck"][: SEATS * size].tolist()]
    return {
        "dealNumber": number,
        "initialState": {
            "dealer": int(table["dealer"]),
            "upCard": names[table["upcard"]],
            "playerCards": [dealt[seat * size :][:size] for seat in range(SEATS)],
        },
        "phases": [bidding, play] if tricks else [bidding],
    }
