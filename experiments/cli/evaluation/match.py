"""The ``euchre match`` command, which plays one agent against another."""

from pathlib import Path

from euchre_env import agents
from euchre_env.errors import EuchreError
from euchre_env.experiments.cli.options import (
    BatchSize,
    Deals,
    Json,
    Logdir,
    Matches,
    PurposeOption,
    RulesOption,
    Seed,
    Threads,
)
from euchre_env.experiments.cli.output import print_json, print_table, working
from euchre_env.rules.definition import Rules

_KEY = (
    "calls: the share of hands in which that side made trump, and how many. The other columns are shares of those "
    "calls: made in the first round, played without a partner, and failed."
)


def match(
    *specs: str,
    deals: Deals = None,
    matches: Matches = None,
    rules: RulesOption = "standard",
    seed: Seed = 0,
    purpose: PurposeOption = "reporting",
    batch_size: BatchSize = 4096,
    threads: Threads = None,
    logdir: Logdir = None,
    record: Path | None = None,
    json: Json = False,
) -> None:
    """Play A against B on duplicate deals, and report A's result with its 95% interval.

    After an error or Ctrl-C, it reports and records the games that were finished.

    Parameters
    ----------
    specs
        The two agents, A and B. Or an agent for each seat, clockwise, in which case A is the first seat's side.
    record
        Write the games to this folder as EGN files: one for each seating of each match, or of each 100 deals.
    """
    game = Rules.of(rules)
    if len(specs) not in (2, game.seats):
        counts = " or ".join(map(str, sorted({2, game.seats})))
        raise EuchreError(f"give {counts} agents, one for each side or for each seat, not {len(specs)}")
    a = specs[:: game.sides]
    b = [spec for seat, spec in enumerate(specs) if seat % game.sides]
    try:
        with working("playing") as progress:
            result = agents.match(
                a,
                b,
                deals=deals,
                matches=matches,
                rules=game,
                seed=seed,
                purpose=purpose,
                batch_size=batch_size,
                threads=threads,
                logdir=logdir,
                record=record,
                progress=progress,
            )
    except BaseException as error:
        if partial := getattr(error, "partial", None):
            _print(partial, json)
        raise
    _print(result, json)


def _print(result: agents.MatchResult, json: bool) -> None:
    if json:
        print_json(result.to_dict())
        return
    contest, game = result.contest, result.contest.schedule.rules
    stopped = f"stopped after {result.played:,} of " if result.played < contest.schedule.units else ""
    print(f"{result.names[0]} against {result.names[1]}: {stopped}{contest.schedule}")
    if result.wins:
        print(f"matches won: {result.wins:.1%} (95% interval; even is {1 / game.sides:.1%})")
        if game.money:
            print(f"money a match: {result.reward:+.2f}")
        if contest.truncated:
            print(f"{contest.truncated:,} games reached the cap of {game.max_hands} hands, and count as draws")
    else:
        print(f"points a hand: {result.reward} (95% interval)")
    for name, counts in result.replies.items():
        print(f"{name}: {counts}; the fallback is {result.text_agents[name].fallback.label}")
    if contest.recorder:
        print(f"{len(contest.recorder.files):,} records written to {contest.recorder.folder}")
    print()
    rows = []
    for name, totals in zip(result.names, contest.call_counts, strict=True):
        call, *of_calls = (f"{rate:.1%}" for rate in totals.rates().values())
        rows.append([name, f"{call} ({totals.calls:,})", *(rate if totals.calls else "-" for rate in of_calls)])
    print_table(["", "calls", "of which on the upcard", "alone", "euchred"], rows, key=[_KEY])
