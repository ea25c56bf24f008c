"""The ``euchre compare`` command, which plays groups of training runs against each other."""

from pathlib import Path

from euchre_env import experiments
from euchre_env.errors import EuchreError
from euchre_env.experiments.cli.options import Deals, Json, Matches, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.experiments.report.csv import csv_text
from euchre_env.util.files import require_all_free, user_path, write_together


def compare(
    *groups: str,
    deals: Deals = None,
    matches: Matches = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    csv: Path | None = None,
    latex: Path | None = None,
    json: Json = False,
) -> None:
    """Play groups of runs against each other, with intervals that allow for seeds as well as deals.

    Parameters
    ----------
    groups
        Two or more. Each is a folder that holds a run for each seed, or a single agent's spec.
    csv
        Also write the table to this new file.
    latex
        Also write the table to this new file, as a LaTeX tabular.
    """
    require_all_free([path for path in (csv, latex) if path])
    if csv and latex and user_path(csv).resolve() == user_path(latex).resolve():
        raise EuchreError("--csv and --latex need a file each")
    with working("playing") as progress:
        result = experiments.compare(
            groups, deals=deals, matches=matches, rules=rules, seed=seed, threads=threads, progress=progress
        )
    tables = {csv: csv_text(result.rows()), latex: result.latex()}
    write_together({path: text.encode() for path, text in tables.items() if path})
    if json:
        print_json(result.to_dict())
        return
    print(f"{result.schedule}\n")
    print_table(
        ["group", "against", "runs", f"{result.schedule.metric.replace('_', ' ')} [95% interval]"],
        (
            [a, b, f"{len(result.groups[a])} x {len(result.groups[b])}", f"{estimate}"]
            for (a, b), estimate in result.results.items()
        ),
        text_columns=2,
        key=[
            "runs: how many are in the group, and in the one that it played against. The result is the mean over "
            f"every pair of them, and even is {result.schedule.even:g}. Its interval allows for the luck of the deals, "
            "and for that of the training seeds in a group of several runs."
        ],
    )
    for run in result.unfinished:
        print(f"\n{run}")
