"""Converting between `Rules` and the ``ruleset`` of a record in Euchre Game Notation (EGN)."""

import re
from typing import Any

from euchre_env.errors import EuchreError, unknown
from euchre_env.records.egn import Metadata, Ruleset
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.rules.options import changed_options, setting

_UNSUPPORTED = ("farmers", "partners_best", "go_under", "fast_break", "four_trick_tokens")
_DECKS = {9: 24, 8: 28, 7: 32}  # by the lowest rank
_LONER_LEADS = {"LEFT_OF_DEALER": "dealer_left", "LEFT_OF_LONER": "loner_left"}
# EGN's name for an option, and ours.
_SAME_MEANING = {
    "std": "stick_the_dealer",
    "canadian": "canadian_loner",
    "loner_march_score": "lone_march_points",
    "joker": "joker",
    "allow_no_trump": "no_trump",
}
# The options of which a ruleset can hold any value.
_WRITTEN = (*_SAME_MEANING.values(), "loner_lead", "euchred_loner_points", "target", "deals")

# EGN has no field for these, so they are noted in the record's description. A reader that ignores the note still sees
# a legal game with the same score. Any option that is listed nowhere here must be at its default.
_NOTED = (
    "loners",
    "brownstown",
    "dealer_needs_trump",
    "may_discard_upcard",
    "discard_before_alone",
    "money",
    "stake_per_game",
    "stake_per_point",
    "max_hands",
)
_NOTE = re.compile(r"euchre-env rules: (\S+)")


def rules_of(metadata: Metadata) -> Rules:
    """The game that a record's ruleset describes, with any options that `note_of` put in its description."""
    ruleset = metadata.ruleset or Ruleset()
    for name in ruleset.model_extra or ():  # an unknown rule could change the game, so it cannot be ignored
        raise unknown("rule", name, Ruleset.model_fields)
    refused = [name for name in _UNSUPPORTED if getattr(ruleset, name)]
    if ruleset.num_players != 4:
        refused.append(f"num_players={ruleset.num_players}")
    if ruleset.min_rank not in _DECKS:
        refused.append(f"min_rank={ruleset.min_rank}")
    if refused:
        raise EuchreError(f"the ruleset has {' and '.join(refused)}, which is not supported")
    if ruleset.joker and ruleset.allow_no_trump:
        raise EuchreError("the ruleset has joker together with allow_no_trump, which is not supported")
    options: dict[str, Any] = {ours: getattr(ruleset, theirs) for theirs, ours in _SAME_MEANING.items()} | {
        "deck": _DECKS[ruleset.min_rank],
        "loner_lead": _LONER_LEADS[ruleset.loner_lead],
        "defend_alone": "vs_loner" if ruleset.defend_alone else "off",
        "euchred_loner_points": None if ruleset.loner_euchred_score == 2 else ruleset.loner_euchred_score,
        "deals": ruleset.num_deals or None,
        "target": None if ruleset.num_deals else ruleset.winning_score,
    }
    try:
        note = _NOTE.search(metadata.description or "")
        options |= require_recordable(note[1] if note else "standard").model_dump(include=set(_NOTED))
        return Rules(**options | {"max_hands": max(options["max_hands"], ruleset.num_deals)})
    except EuchreError as error:
        raise EuchreError(f"the ruleset is not supported: {error}") from None


def require_recordable(rules: RulesLike) -> Rules:
    """Check that a record can hold a game played under some rules.

    Parameters
    ----------
    rules
        Anything that `Rules.of` accepts.

    Returns
    -------
    Rules
        The same rules.

    Raises
    ------
    EuchreError
        If the rules are invalid, or use an option that a record cannot hold. The message names the options.
    """
    rules = Rules.of(rules)
    allowed = {"deck": tuple(_DECKS.values()), "defend_alone": ("off", "vs_loner")}
    unrecordable = [
        setting(rules, name)
        for name in changed_options(rules)
        if name not in _WRITTEN + _NOTED and getattr(rules, name) not in allowed.get(name, ())
    ]
    if unrecordable:
        raise EuchreError(f"an EGN record cannot hold {rules}, because of {', '.join(unrecordable)}")
    return rules


def ruleset_of(rules: Rules) -> dict[str, Any]:
    """A record's ``ruleset``. Defaults are left out, except ``std``, ``canadian`` and ``loner_lead``."""
    entries = {theirs: getattr(rules, ours) for theirs, ours in _SAME_MEANING.items()} | {
        "min_rank": next(rank for rank, deck in _DECKS.items() if deck == rules.deck),
        "loner_lead": next(theirs for theirs, ours in _LONER_LEADS.items() if ours == rules.loner_lead),
        "defend_alone": rules.defend_alone != "off",
        "loner_euchred_score": rules.euchred_loner_points,
        "num_deals": rules.deals,
        "winning_score": rules.target,
    }
    return {
        key: value
        for key, value in entries.items()
        if key in ("std", "canadian", "loner_lead") or value not in (None, Ruleset.model_fields[key].default)
    }


def note_of(rules: Rules) -> str:
    """The note for a record's description, from which `rules_of` recovers the options that EGN has no field for."""
    return f"euchre-env rules: {rules}"
