"""The `review` function, which reviews a game or a match from a record or a file."""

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
    """Replay a game or a match, value each choice from what its player could know, and mark the mistakes.

    Parameters
    ----------
    source
        A record, or the path of an EGN or EMN file.
    agent
        The agent that plays out the alternatives. By default `champion`, or ``ismcts`` where `champion` cannot play the
        rules.
    worlds
        The number of worlds for the first look at each move, from 8 to 4,096. By default 64, or 32 where ``ismcts``
        replaces `champion`. More worlds find smaller mistakes.
    rules
        Replay under these rules instead of the record's.
    seed
        Seeds the worlds and the agent.
    threads
        The number of threads; by default one for each core.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    Review or MatchReview
        A `Review` for a game, and a `MatchReview` for a match.

    Raises
    ------
    EuchreError
        If the file cannot be read, the record has an illegal move, ``worlds`` is out of range, or the agent sees all
        hands.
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
