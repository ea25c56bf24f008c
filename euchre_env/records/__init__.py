"""Reading, replaying and writing games (``.egn``) and matches (``.emn``). docs/records.md is the manual."""

from euchre_env.records.files import read, write
from euchre_env.records.matches import MatchRecord
from euchre_env.records.recording import record_of
from euchre_env.records.replaying import Decision, Replay, ReplayedDeal, replay, replay_match
from euchre_env.records.rulesets import require_recordable
from euchre_env.records.schema import Record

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
