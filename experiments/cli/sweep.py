"""``euchre sweep``."""

import sys
from pathlib import Path

from euchre_env import experiments
from euchre_env.experiments.cli.options import Address, Json
from euchre_env.experiments.cli.output import print_json, print_table, working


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
        The sweep's folder; by default a new one under runs/.
    resume
        Finish the trials in that folder that are unfinished or failed.
    rules
        Replaces the rules of the file's base config.
    workers
        Trials at a time on this machine; by default enough to fill its cores.
    """
    from euchre_env.experiments.sweeping.sweeps import label_of  # imports torch

    with working("sweeping") as progress:
        result = experiments.sweep(
            config, out=out, resume=resume, rules=rules, workers=workers, address=address, progress=progress
        )
    if json:
        print_json(result.to_dict())
    else:
        print(f"Points a hand against {result.baseline}, on tuning deals. The runs are in {result.folder}\n")
        rows = []
        for each in result.settings():
            interval = "[{:+.3f}, {:+.3f}]".format(*each["ci95"]) if each["ci95"] else ""
            rows.append([label_of(each), str(len(each["runs"])), f"{each['points_per_hand']:+.3f}", interval])
        print_table(["setting", "seeds", "mean", "95% interval over seeds"], rows)
    if failed := [f"{row['run']} failed: {row['error']}" for row in result.rows() if row["error"]]:
        sys.exit("\n".join(failed))
