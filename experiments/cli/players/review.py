"""The ``euchre review`` command, which marks the mistakes in a recorded game or match."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from euchre_env import experiments
from euchre_env.errors import EuchreError
from euchre_env.experiments.cli.options import Json, Opponents, Partner, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working, wrapped
from euchre_env.experiments.reviews.game_review import Review
from euchre_env.experiments.reviews.match_review import MatchReview
from euchre_env.experiments.reviews.reports import MARKS, MATCH_KEY, label_meanings, outcome, totals, verdict, when
from euchre_env.records.files import encode
from euchre_env.util.files import printable, require_free, user_path, write_together


def review(
    file: Path,
    /,
    *,
    html: Path | None = None,
    egn: Path | None = None,
    overwrite: bool = False,
    every_move: Annotated[bool, Parameter(name="--all")] = False,
    agent: str | None = None,
    partner: Partner = None,
    opponents: Opponents = None,
    player: str | None = None,
    worlds: int | None = None,
    rules: str | None = None,
    seed: int = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Replay a game or a match, value each bid and card from what that player could know, and mark the mistakes.

    Parameters
    ----------
    file
        A game's .egn file, or a match's .emn file.
    html
        Also write the review to this file as an HTML page.
    egn
        Also write a copy of the record to this file, with the review as its annotations. A match's copy is EMN.
    overwrite
        Replace those files if they exist.
    every_move
        List every move, not only the mistakes.
    agent
        The agent that plays out the alternatives: champion by default, or ismcts where champion cannot play the rules.
    player
        With --partner or --opponents, which player you are: a name, or in a game a seat from 0 to 3. By default the
        first in the record.
    worlds
        How many deals of the unseen cards to sample in the first pass over each decision. More find smaller mistakes.
    rules
        Play by these rules instead of the record's: a preset, with any options.
    seed
        Chooses the sampled deals.
    """
    source, page, copy = (path and user_path(path).resolve() for path in (file, html, egn))
    if page and page == copy:
        raise EuchreError("--html and --egn name the same file")
    if page == source:
        raise EuchreError(f"the page would replace the record {file}: choose another name")
    for path, place in ((html, page), (egn, copy)):
        if path:  # an existing file is accepted if it is identical to the output, which is checked when writing
            require_free(path, overwrite or place != source)
    with working("reviewing") as progress:
        reviewed = experiments.review(
            file,
            agent=agent,
            partner=partner,
            opponents=opponents,
            player=player,
            worlds=worlds,
            rules=rules,
            seed=seed,
            threads=threads,
            progress=progress,
        )
    contents = {html: reviewed.html().encode()} if html else {}
    if egn:
        contents[egn] = encode(reviewed.annotated())
    write_together(contents, overwrite)
    if json:
        print_json(reviewed.to_dict())
        return
    if isinstance(reviewed, MatchReview):
        _print_match(reviewed, every_move)
    else:
        _print_game(reviewed, every_move)
    for path in contents:
        print(f"wrote {path}")


def _print_match(reviewed: MatchReview, every_move: bool) -> None:
    for number, game in enumerate(reviewed.games, 1):
        print(f"Game {number} of {len(reviewed.games)}")
        _print_game(game, every_move)
        print()
    print(printable(reviewed.record.metadata.title or "The match"))
    print_table(
        ["", "games", "wins", "points"],
        ([printable(each.name), *map(str, (each.games, each.wins, each.points))] for each in reviewed.players),
        key=[MATCH_KEY],
    )
    print()
    print_table(*totals(reviewed.players))


def _print_game(reviewed: Review, every_move: bool) -> None:
    names, sides = [printable(name) for name in reviewed.shown_names], printable(" against ".join(reviewed.sides))
    if title := reviewed.replay.record.metadata.title:
        print(printable(title))
    print(f"{sides}; rules {reviewed.replay.rules}; valued by {printable(reviewed.valued_by)}")
    for each in reviewed.deals:
        deal = each.deal
        print(
            f"\nDeal {deal.number}, at {deal.score[0]}-{deal.score[1]}. {names[deal.dealer]} turned up {deal.upcard}."
        )
        print(f"  {outcome(each, names)}")
        if each.labels:
            print(wrapped(f"  The Columbus book's terms: {label_meanings(each)}.", hanging=4))
        for move in each.moves if every_move else each.mistakes:
            made, mark = move.decision, MARKS.get(move.grade or "", "")
            print(f"  {mark:<2} {names[made.seat]}, {when(made)}, {made.action or 'not recorded'}: {verdict(move)}")
    print()
    print_table(*totals(reviewed.players, names))
    print()
    for note in reviewed.notes:
        print(f"Note: {printable(note)}.")
    print(f"Final score: {reviewed.final_score[0]}-{reviewed.final_score[1]}, {sides}")
