"""The ``euchre play`` command, which plays a match against agents in the terminal."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Threads
from euchre_env.experiments.cli.output import print_json

_PAUSE = 0.5


def play(
    *specs: str,
    partner: str | None = None,
    hints: str | None = None,
    blind: bool = False,
    record: Path | None = None,
    pause: float | None = None,
    rules: RulesOption = "standard",
    seed: int | None = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Play a match in the terminal. Type ? for a hint.

    Parameters
    ----------
    specs
        One agent for all of the other seats, or one for each, from your left. By default champion, or ismcts where
        champion cannot play the rules.
    partner
        The agent for your partner, if it differs from your opponents'.
    hints
        The agent that gives hints, or none. By default champion, or ismcts where champion cannot play the rules.
    blind
        Keep the agents' names and the seed off the screen. The record and --json still have them.
    record
        Save the finished hands to this .egn file, with the time of each move and any hint taken. A crash leaves them in
        NAME.unfinished-1.egn.
    pause
        Seconds before each move that is not yours; 0.5 in a terminal.
    seed
        Chooses the deals; new ones each time by default.
    """
    if pause is None:
        pause = _PAUSE if sys.stdin.isatty() else 0
    with redirect_stdout(sys.stderr if json else sys.stdout):
        result = experiments.play(
            *specs,
            partner=partner,
            hints=hints,
            blind=blind,
            rules=rules,
            seed=seed,
            record=record,
            pause=pause,
            threads=threads,
        )
    if json:
        print_json(result.to_dict())
