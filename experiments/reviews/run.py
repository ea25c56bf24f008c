"""`review`: of a game or of a match, from a record or a file."""

from collections.abc import Sequence
from functools import partial

from euchre_env.agents.specs import AgentLike
from euchre_env.errors import whole_number
from euchre_env.experiments.reviews.appraisals import FEWEST_WORLDS, MOST_WORLDS
from euchre_env.experiments.reviews.game_review import Review, review_game
from euchre_env.experiments.reviews.match_review import MatchReview
from euchre_env.records import MatchRecord, Record, Replay, read, replay, replay_match
from euchre_env.records.files import errors_in
from euchre_env.rules.definition import RulesLike
from euchre_env.util.files import PathLike
from euchre_env.util.types import Progress


def review(
    source: Record | MatchRecord | PathLike,
    *,
    agent: AgentLike | None = None,
    worlds: int | None = None,
    rules: RulesLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Review | MatchReview:
    """Replay a game or a match, and value each choice by having ``agent`` play the alternatives out.

    ``agent`` defaults to the best that can play the record's rules, and ``rules`` takes the place of those.
    """
    if worlds is not None:
        worlds = whole_number("worlds", worlds, FEWEST_WORLDS, MOST_WORLDS)
    record = source if isinstance(source, Record | MatchRecord) else read(source)
    with errors_in(None if source is record else source):
        games = replay_match(record, rules) if isinstance(record, MatchRecord) else (replay(record, rules),)
    reviews = tuple(
        review_game(game, agent, worlds, seed, threads, progress and partial(_report, progress, games, number))
        for number, game in enumerate(games)
    )
    return MatchReview(record, reviews) if isinstance(record, MatchRecord) else reviews[0]


def _report(progress: Progress, games: Sequence[Replay], number: int, done: float) -> None:
    progress((number + done) / len(games))
