"""``euchre sweep``."""

import sys
from collections import defaultdict
from pathlib import Path

from euchre_env import experiments
from euchre_env.experiments.cli.options import Address, Json
from euchre_env.experiments.cli.output import print_json, print_table, working

_KEY = (
    "setting: the config values that were tried, best first. seeds: how many runs of it are counted. mean: the mean "
    "of their results. The interval says how much it might differ with other seeds."
)


def sweep(
    config: str,
    /,
    *,
    out: Path | None = None,
    resume: bool = False,
    rules: str | None = None,
    workers: int | None = None,
    address: Address = None,
    json: Json = False,
) -> None:
    """Train a grid or a random search over several seeds, and rank the settings. Exits with 1 if a trial failed.

    Parameters
    ----------
    config
        A sweep's TOML file, or the name of one that ships with the package.
    out
        The sweep's folder; by default a new one under runs/. An unfinished sweep of this config there is resumed.
    resume
        Also accept a folder whose sweep is finished, and rank it again.
    rules
        Replaces the rules of the file's base config.
    workers
        How many trials run at once on this machine; by default enough to fill its cores.
    """
    # Imported here, since loky and PyTorch would slow --help.
    from euchre_env.experiments.common.jobs import Failure
    from euchre_env.experiments.sweeps.results import label_of

    with working("sweeping") as progress:
        result = experiments.sweep(
            config, out=out, resume=resume, rules=rules, workers=workers, address=address, progress=progress
        )
    if json:
        print_json(result.to_dict())
    else:
        measure, ci95, number = f"Points a hand against {result.baseline}, on tuning deals", "ci95", "+.3f"
        if result.rank_by == "exploitability":
            measure, ci95, number = "Exact exploitability, in points a hand", "exploitability_ci95", ".4f"
        print(f"{measure}. The runs are in {result.folder}\n")
        rows = []
        for each in result.settings():
            interval = f"[{each[ci95][0]:{number}}, {each[ci95][1]:{number}}]" if each[ci95] else ""
            rows.append([label_of(each), str(len(each["runs"])), f"{each[result.rank_by]:{number}}", interval])
        print_table(["setting", "seeds", "mean", "95% interval over seeds"], rows, key=[_KEY])
    failed = defaultdict(list)  # the trials, by cause
    for trial, outcome in zip(result.trials, result.outcomes, strict=True):
        if isinstance(outcome, Failure):
            failed[outcome.message].append(trial.folder)
    if failed:
        sys.exit("\n".join(f"{', '.join(runs)} failed: {message}" for message, runs in failed.items()))
