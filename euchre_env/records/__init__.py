"""Reading, replaying and writing games in Euchre Game Notation (``.egn``) and matches in Euchre Match Notation.

Match files end in ``.emn``. docs/records.md is the manual.
"""

from euchre_env.records.egn import Record
from euchre_env.records.emn import MatchRecord
from euchre_env.records.files import read, write
from euchre_env.records.from_hands import record_of
from euchre_env.records.playback import Decision, Replay, ReplayedDeal, replay, replay_match
from euchre_env.records.rulesets import require_recordable

__all__ = [
    "Decision",
    "MatchRecord",
    "Record",
    "Replay",
    "ReplayedDeal",
    "read",
    "record_of",
    "replay",
    "replay_match",
    "require_recordable",
    "write",
]
