"""The `review` function, which reviews a game or a match from a record or a file."""

from collections.abc import Sequence
from functools import partial

from euchre_env.agents.specs import AgentLike
from euchre_env.errors import EuchreError, unknown, whole_number
from euchre_env.experiments.reviews.appraisals import FEWEST_WORLDS, MOST_WORLDS
from euchre_env.experiments.reviews.game_review import Review, Seated, review_game
from euchre_env.experiments.reviews.match_review import MatchReview
from euchre_env.records import MatchRecord, Record, Replay, read, replay, replay_match
from euchre_env.records.files import errors_in
from euchre_env.rules.definition import RulesLike
from euchre_env.util.files import PathLike, printable
from euchre_env.util.types import Progress


def review(
    source: Record | MatchRecord | PathLike,
    *,
    agent: AgentLike | None = None,
    partner: AgentLike | None = None,
    opponents: AgentLike | None = None,
    player: str | int | None = None,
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
    partner, opponents
        The agent or population that stands for the partner of ``player``, and for the opponents; ``agent`` by default.
        Every move in the record is valued at that one table.
    player
        Whose partner and opponents those are: a name in the record, a seat from 0 to 3 of a game, or an id in a match.
        By default it is the first player that the record lists.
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
        If the file cannot be read, the record has an illegal move, ``worlds`` is out of range, an agent sees all
        hands, or ``player`` is not exactly one of the record's players or has no table to place.
    """
    if worlds is not None:
        worlds = whole_number("worlds", worlds, FEWEST_WORLDS, MOST_WORLDS)
    record = source if isinstance(source, Record | MatchRecord) else read(source)
    with errors_in(None if source is record else source):
        games = replay_match(record, rules) if isinstance(record, MatchRecord) else (replay(record, rules),)
    if player is not None and partner is None and opponents is None:
        raise EuchreError("player says whose partner and opponents are meant, so give one of those too")
    tables = [Seated(agent, partner, opponents, seat) for seat in _seats_of(player, record)]
    reviews = tuple(
        review_game(game, table, worlds, seed, threads, progress and partial(_report, progress, games, number))
        for number, (game, table) in enumerate(zip(games, tables, strict=True))
    )
    return MatchReview(record, reviews) if isinstance(record, MatchRecord) else reviews[0]


def _seats_of(player: str | int | None, record: Record | MatchRecord) -> list[int | None]:
    """Return the player's seat in each game, or None where he sat out."""
    if isinstance(record, Record):
        return [int(_find(player, {str(seat): name for seat, name in enumerate(record.names)}))]
    found = _find(player, {each.id: each.shown_name for each in record.metadata.players})
    seatings = (game.players_override for game in record.games_in_order)
    return [ids.index(found) if found in ids else None for ids in seatings]


def _find(player: str | int | None, names: dict[str, str]) -> str:
    """Return the key, a seat or an id, of the player who was asked for by that key or by name."""
    if player is None:
        return next(iter(names), "")
    if str(player) in names:
        return str(player)
    keys = [key for key, name in names.items() if name.casefold() == str(player).strip().casefold()]
    if not keys:
        raise unknown("player", player, map(printable, names.values()))
    if len(keys) > 1:
        raise EuchreError(f"several players are called {player!r}: name one of them as {printable(' or '.join(keys))}")
    return keys[0]


def _report(progress: Progress, games: Sequence[Replay], number: int, done: float) -> None:
    progress((number + done) / len(games))
