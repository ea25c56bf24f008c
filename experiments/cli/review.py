"""``euchre review``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from euchre_env import experiments, records
from euchre_env.errors import EuchreError
from euchre_env.experiments.cli.options import Json, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.experiments.reviewing.review_reports import MARKS, label_names, outcome, sides, verdict, when
from euchre_env.experiments.reviewing.reviews import Review
from euchre_env.outputs import new_file, printable, require_free


def review(
    file: Path,
    /,
    *,
    html: Path | None = None,
    egn: Path | None = None,
    overwrite: bool = False,
    every_move: Annotated[bool, Parameter(name="--all")] = False,
    agent: str | None = None,
    worlds: int | None = None,
    rules: str | None = None,
    seed: int = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Replay an EGN record, value each bid and card from what that player could know, and mark the mistakes.

    Parameters
    ----------
    file
        The .egn file.
    html
        Also write the review to this file as a page.
    egn
        Also write a copy of the record to this file, with the review as its annotations.
    overwrite
        Replace those files if they exist.
    every_move
        List every move, not only the mistakes.
    agent
        Who plays the alternatives out: champion by default, or ismcts where champion cannot play the rules.
    worlds
        Deals of the unseen cards for a first look at each choice. More find smaller mistakes.
    rules
        Play by these rules instead of the record's: a preset, with any options.
    seed
        Chooses the worlds.
    """
    if html and egn and html.resolve() == egn.resolve():
        raise EuchreError("--html and --egn name the same file")
    if html and html.resolve() == file.resolve():
        raise EuchreError(f"the page would replace the record {file}: choose another name")
    for path in filter(None, (html, egn)):
        require_free(path, overwrite)
    with working("reviewing") as progress:
        reviewed = experiments.review(
            file, agent=agent, worlds=worlds, rules=rules, seed=seed, threads=threads, progress=progress
        )
    if html:
        with new_file(html, overwrite) as page:
            page.write(reviewed.html().encode())
    if egn:
        records.write(reviewed.annotated(), egn, overwrite)
    if json:
        print_json(reviewed.to_dict())
        return
    _print_summary(reviewed, every_move)
    for path in filter(None, (html, egn)):
        print(f"wrote {path}")


def _print_summary(reviewed: Review, every_move: bool) -> None:
    names = [printable(name) for name in reviewed.names]
    if title := reviewed.replay.record.metadata.title:
        print(printable(title))
    print(f"{' against '.join(sides(names))}; rules {reviewed.replay.rules}; valued by {reviewed.agent.label}")
    for each in reviewed.deals:
        deal = each.deal
        print(
            f"\nDeal {deal.number}, at {deal.score[0]}-{deal.score[1]}. {names[deal.dealer]} turned up {deal.upcard}."
        )
        print(f"  {outcome(each, names)}{f' ({label_names(each)})' * bool(each.labels)}")
        for move in each.moves if every_move else each.mistakes:
            made, mark = move.decision, MARKS.get(move.grade or "", "")
            print(f"  {mark:<2} {names[made.seat]}, {when(made)}, {made.action or 'not recorded'}: {verdict(move)}")
    print()
    chances = reviewed.equity is not None
    print_table(
        ["", "valued", "not valued", "?!", "?", "??", "cost in points", *["in chances"] * chances],
        (
            [
                name,
                *map(str, (player.valued, player.unknown, *reversed(player.grades.values()))),
                f"{player.cost.points:.2f}",
                *[f"{player.cost.win_probability or 0:.1%}"] * chances,
            ]
            for name, player in zip(names, reviewed.players, strict=True)
        ),
    )
    print("\n?! dubious, ? mistake, ?? blunder" + "; chances are those of winning the game" * chances)
    for note in reviewed.notes:
        print(f"Note: {printable(note)}.")
    print(f"Final score: {reviewed.final_score[0]}-{reviewed.final_score[1]}, {' against '.join(sides(names))}")
