"""The entry point of the `euchre` command. A subcommand's module is imported only when that subcommand runs."""

import io
import os
import re
import sys
from importlib.metadata import version
from itertools import pairwise

from cyclopts import App, CycloptsError, Parameter

from euchre_env.errors import EuchreError, user_traceback
from euchre_env.util.files import one_command
from euchre_env.util.torchrun import torchrun_rank

# Each command's folder and its line in `euchre --help`. The command `name` is the function `name` in `folder/name.py`.
COMMANDS = {
    "train": ("training", "Train an agent by self-play."),
    "match": ("evaluation", "Play one agent against another on duplicate deals."),
    "league": ("evaluation", "Play a round robin, and rate the agents."),
    "bidding": ("evaluation", "Benchmark bidding policies."),
    "tune": ("training", "Improve a point-count bidding system by play."),
    "study": ("evaluation", "Test the Columbus book's maxims, or your own."),
    "exploit": ("training", "Measure how exploitable an agent is."),
    "equilibrium": ("training", "Solve a small two-hand game."),
    "sweep": ("training", "Train many settings over several seeds."),
    "compare": ("evaluation", "Play groups of runs against each other."),
    "advise": ("players", "Value every option in a position."),
    "chart": ("players", "Chart the call for every hand, and fit a point count."),
    "equity": ("players", "Tabulate the chance of winning from every score."),
    "review": ("players", "Value every bid and card of a recorded game."),
    "play": ("players", "Play a match in the terminal."),
    "export": ("training", "Save agents' play for offline learning."),
    "rules": ("players", "List the games, or explain one."),
    "bench": ("evaluation", "Benchmark this package's speed against other libraries."),
}
USER_MISTAKE, INTERRUPTED = 2, 130  # exit codes


def build() -> App:
    """Build the cyclopts app, with every command registered for lazy import."""
    app = App(
        name="euchre",
        help="Train, play and benchmark euchre agents.",
        version=lambda: version("euchre-env"),
        default_parameter=Parameter(negative=()),
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    for order, (name, (folder, summary)) in enumerate(COMMANDS.items()):
        app.command(f"euchre_env.experiments.cli.{folder}.{name}:{name}", name=name, help=summary, sort_key=order)
    return app


def _threads_in(arguments: list[str]) -> str | None:
    """Find the value of ``--threads`` without parsing, which would import the command's module and maybe PyTorch."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--threads=") else [word])]
    values = [
        value for word, value in pairwise(words) if word == "--threads" and re.fullmatch(r"[1-9][0-9]{0,2}", value)
    ]
    return values[-1] if values else None


def _run(arguments: list[str] | None) -> None:
    command = next(iter(sys.argv[1:] if arguments is None else arguments), "train")
    if command in COMMANDS and command != "train" and torchrun_rank() is not None:
        raise EuchreError(f"only train can run under torchrun: every process would repeat all of {command}")
    try:
        build()(arguments, print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        sys.exit(1)
    finally:
        try:
            sys.stdout.flush()
        except OSError:  # discard the unwritten output, or Python's flush at exit would fail again
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. A user's mistake prints one message and exits with 2, and Ctrl-C exits with 130."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the console may be unable to encode a name
    # PyTorch's threads otherwise spin while they wait, which on a busy machine makes training several times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if threads := _threads_in(sys.argv[1:] if arguments is None else arguments):
        os.environ["OMP_NUM_THREADS"] = threads  # on Arm, PyTorch's matrix library reads only this, as it loads
    try:
        with one_command():
            _run(arguments)
    except (EuchreError, CycloptsError, OSError) as error:
        print(f"error: {error}\n{user_traceback(error)}", end="", file=sys.stderr)
        sys.exit(USER_MISTAKE)
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(INTERRUPTED)
