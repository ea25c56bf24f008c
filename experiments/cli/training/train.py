"""``euchre train``."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from euchre_env import agents
from euchre_env.errors import EuchreError
from euchre_env.experiments.cli.options import Json, Words, split_overrides
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.util.torchrun import torchrun_rank

if TYPE_CHECKING:
    from euchre_env.agents.training.running.result import TrainResult


def train(
    *config: Words,
    algorithm: str | None = None,
    minutes: float | None = None,
    decisions: int | None = None,
    out: Path | None = None,
    resume: bool = False,
    rules: list[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    json: Json = False,
) -> None:
    """Train an agent by self-play, and measure it against the baselines.

    Parameters
    ----------
    config
        A TOML file, or the name of a config that ships with the package. Any of its keys can be
        overridden, as in --ppo.clip 0.1 or --network.hidden 512,512
    algorithm
        vine, ppo, dmc or nfsp; or your own, as file.py:Name, with its options as --options.name value
    minutes
        The training time for the whole run, including any part before it was resumed; 5 by default.
    decisions
        Train for this many decisions instead, which makes the run repeatable.
    out
        The run's folder; by default a new one under runs/. An interrupted run of this config there is resumed.
    resume
        Continue the run in that folder with its stored config. The budget may be raised.
    rules
        A preset, with any options; standard by default. Repeat it to train on a mix.
    seed
        Seeds the deals and the initial weights; 0 by default.
    threads
        How many threads to use on this machine, over all of the run's processes; every core by default.
    """
    files, overrides = split_overrides(config)
    if len(files) > 1:
        raise EuchreError(f"expected one config, not {' and '.join(files)}")
    named = {"minutes": minutes, "decisions": decisions, "rules": rules, "seed": seed, "threads": threads}
    overrides |= {key: value for key, value in (named | {"algorithm": algorithm}).items() if value is not None}
    if torchrun_rank() and str(overrides.get("processes")) != "1":  # rank 0 does the printing
        agents.train(*files, out=out, resume=resume, **overrides)
        return
    with training() as show:
        result = agents.train(*files, out=out, resume=resume, progress=show, **overrides)
    if json:
        print_json(result.to_dict())
        return
    print(f"{result.decisions:,} decisions in {result.seconds:.0f} s. The agent is {result.agent}\n")
    for play, value in result.exploitability.items():
        print(f"Exact exploitability of its {play} play: {value:.4f} points a hand\n")
    if partner := result.config.frozen.partner:
        print(f"With {partner} as its partner:")
    print_table(
        ["against", "points a hand [95% interval]", "duplicate deals"],
        ([each.names[1], f"{each.reward}", f"{each.contest.schedule.units:,}"] for each in result.strength.values()),
        key=[
            "points a hand: what the trained agent's side scores less what that baseline scores, so 0 is even. "
            "A duplicate deal is played once from each side, so that the luck of the cards cancels."
        ],
    )


@contextmanager
def training() -> Iterator[Callable[["TrainResult"], None]]:
    """Yield a callback that shows a run's progress. After Ctrl-C, print how to resume the run."""
    folder = None

    def show(run: "TrainResult") -> None:
        nonlocal folder
        if folder is None:
            folder = run.folder
            print(f"training in {folder}, which TensorBoard can watch", file=sys.stderr)
        progress(run.done, _note(run))

    try:
        with working("training") as progress:
            yield show
    except KeyboardInterrupt:
        if folder is not None:
            print(f"to continue from the last checkpoint, add --resume and give {folder} as --out", file=sys.stderr)
        raise


def _note(run: "TrainResult") -> str:
    """Return the progress bar's text: the decisions so far, and the latest scores unless they predate any training."""
    note = f"{run.decisions / 1e6:.2f}M decisions"
    scores = [f"{result.reward} on {name}" for name, result in run.strength.items()]
    scores += [f"{play} exploitability {value:.4f}" for play, value in run.exploitability.items()]
    if not (run.measured_at and scores):
        return note
    when = "" if run.measured_at == run.decisions else f" at {run.measured_at / 1e6:.2f}M:"
    return f"{note};{when} " + ", ".join(scores)
