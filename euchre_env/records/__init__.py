"""Euchre Game Notation: reading, replaying and writing ``.egn`` files. docs/records.md is the manual."""

from euchre_env.records.files import read, write
from euchre_env.records.recording import record_of
from euchre_env.records.replaying import Decision, Replay, ReplayedDeal, replay
from euchre_env.records.rulesets import require_recordable
from euchre_env.records.schema import Record

__all__ = ["Decision", "Record", "Replay", "ReplayedDeal", "read", "record_of", "replay", "require_recordable", "write"]
