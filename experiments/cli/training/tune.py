"""``euchre tune``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from euchre_env import experiments
from euchre_env.experiments.cli.options import Json, RulesOption, Seed, Threads
from euchre_env.experiments.cli.output import print_json, print_paragraphs, print_table, working, wrapped
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.util.files import keep_result, printable

if TYPE_CHECKING:
    from euchre_env.agents.rulebased.pointcount import System
    from euchre_env.experiments.tuning.results import TuningResult

_FIGURES_KEY = (
    "Points a hand: the system's side's points less the opponents', with the 95% interval, on deals that the tuning "
    "never saw. 0 is as good as the opponents' own bidding. gain: tuned less start, compared deal by deal."
)
_VALUES_KEY = (
    "Each row is a value that changed: the points for a trump, a side card or a bonus. right and left are the bowers."
)
_THRESHOLDS_KEY = (
    "The count that each seat needs to make trump or to go alone, with the old one in brackets if it changed. order: "
    "the upcard's suit. next: the other suit of its colour. green: a suit of the other colour."
)


def tune(
    system: str,
    /,
    *,
    out: Path | None = None,
    minutes: float | None = None,
    tuning_deals: int | None = None,
    step: float | None = None,
    partner: str | None = None,
    opponents: str | None = None,
    against: str | None = None,
    play: str = DEFAULT_AGENT,
    deals: int = 20_000,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Improve a point-count system's values and thresholds by play, and measure it on deals that chose nothing.

    Parameters
    ----------
    system
        The system to start from: balanced, cautious, three-trumps, or a TOML file. It is not changed.
    out
        A new .toml file for the tuned system. Ctrl-C saves the best so far. Without it, the system is printed.
    minutes
        The most time to tune for, not counting the report; 5 by default.
    tuning_deals
        Tune on this many deals instead, so that the result does not depend on the clock.
    step
        Keep the numbers to multiples of this. By default a half if the best card is worth 4, and 1 if it is worth 10.
    partner
        The agent or population that bids in the partner's seat. By default the system is its own partner.
    opponents
        The agent or population that bids for the opponents; champion by default.
    against
        Another name for --opponents.
    play
        The agent that plays the cards in every seat.
    deals
        Duplicate deals on which both systems are measured afterwards.
    """
    try:
        with working("tuning") as progress:
            result = experiments.tune(
                system,
                out=out,
                minutes=minutes,
                tuning_deals=tuning_deals,
                step=step,
                partner=partner,
                opponents=opponents,
                against=against,
                play=play,
                deals=deals,
                rules=rules,
                seed=seed,
                threads=threads,
                progress=progress,
            )
    except BaseException as error:
        if partial := getattr(error, "partial", None):
            where = f"is in {out}. Tune that file to go on." if out else f"is:\n\n{partial.to_toml()}"
            print(f"The best system so far, which has not been measured, {where}", file=sys.stderr)
            keep_result()
        raise
    if json:
        print_json(result.to_dict())
        return
    print(f"{wrapped(printable(result.system.description))}\nMeasured on {result.schedule}.\n")
    rows = [("start", result.start_points), ("tuned", result.points), ("gain", result.gain)]
    print_table(["", "points a hand"], [[name, f"{points}"] for name, points in rows], key=[_FIGURES_KEY])
    _print_values(result.start, result.system)
    _print_thresholds(result.start, result.system)
    _print_ending(result)


def _print_values(start: "System", tuned: "System") -> None:
    from euchre_env.agents.rulebased.pointcount_terms import TERMS  # imported late to keep --help fast

    values = zip(TERMS, start.weights, tuned.weights, strict=True)
    if changed := [[".".join(term), f"{old:g}", f"{new:g}"] for term, old, new in values if old != new]:
        print()
        print_table(["value", "start", "tuned"], changed, key=[_VALUES_KEY])


def _print_thresholds(start: "System", tuned: "System") -> None:
    from euchre_env.agents.rulebased.pointcount_terms import CALLS, SEATS

    def cell(aim: str, call: str, seat: str) -> str:
        old, new = (getattr(system, aim) for system in (start, tuned))
        was, now = (f"{getattr(getattr(each, call), seat):g}" if each else "never" for each in (old, new))
        return now if now == was else f"{now} ({was})"

    aims = {"call": "call", "alone": "go alone"} if tuned.alone else {"call": "call"}
    rows = [[aims[aim], call, *(cell(aim, call, seat) for seat in SEATS)] for aim in aims for call in CALLS]
    print()
    print_table(["to", "trump", *SEATS], rows, text_columns=2, key=[_THRESHOLDS_KEY])


def _print_ending(result: "TuningResult") -> None:
    if result.repeatable:
        print_paragraphs(f"To get this system again, whatever the clock, give --tuning-deals {result.tuning_deals}.")
    else:
        print_paragraphs("The time ran out during the last search, so more time may give a better system.")
    print(
        f"The system is {result.out}"
        if result.out
        else f"To use it, save this as a .toml file:\n\n{result.system.to_toml()}"
    )
