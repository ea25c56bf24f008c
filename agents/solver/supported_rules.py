"""Which games the solver accepts.

For speed the solver plays the cards itself instead of through the engine, so it would ignore a new rule of play. It
therefore refuses any option that could bear on the play or its score until that option is listed here.
"""

from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.rules.options import Topic, changed_options, declarations, setting

# The engine itself makes every move of the bidding, and the solver values one hand and never the match.
_SAFE_TOPICS: tuple[Topic, ...] = ("Making trump", "The match")

# List an option only when tests/agents/solver/test_solver.py checks a game that uses it against minimax.
KNOWN_OPTIONS = {
    "seats",
    "deck",
    "joker",
    "hand_size",
    "covered",
    "discard_before_alone",
    "loners",
    "loner_lead",
    "canadian_loner",
    "brownstown",
    "defend_alone",
    "trump_lead",
    "duplicate_wins",
    "made_points",
    "march_points",
    "march_tricks",
    "lone_march_points",
    "euchre_points",
    "euchred_loner_points",
    "alone_must_march",
    "lone_defender_points",
    "countdown",
}


def require_solvable(rules: Rules, who: str) -> None:
    """Raise `EuchreError` unless the solver is exact under these rules. ``who`` names the caller in the message."""
    if rules.teams != "fixed":
        raise EuchreError(f"{who} needs a game with two fixed sides, and {rules} has teams={rules.teams}")
    declared = declarations(type(rules))
    unknown = [
        setting(rules, name)
        for name in changed_options(rules)
        if declared[name].topic not in _SAFE_TOPICS and name not in KNOWN_OPTIONS
    ]
    if unknown:
        raise EuchreError(f"{who} cannot play {rules}: the solver's card play does not support {', '.join(unknown)}")
