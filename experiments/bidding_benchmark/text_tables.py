"""A benchmark's headings and tables as text, for both the terminal and the HTML report."""

from typing import Any

from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.experiments.bidding_benchmark.results import Benchmark, PolicyResult
from euchre_env.experiments.report.rows import TextTable
from euchre_env.util.files import printable

KINDS_SHOWN = 5
COSTLIEST_KEY = (
    "Each kind of decision has the points a hand that it loses, and in brackets the 95% interval. Only kinds "
    "whose interval excludes zero are listed. Next is the other suit of the upcard's colour, and green a suit of the "
    "other colour."
)
_RATES_KEY = (
    "calls: how often it made trump, of its turns to bid from that seat in that round. called: the same in %. alone, "
    "marched (took every trick) and euchred (failed) are shares of those calls. [ ] is the 95% interval, and - means "
    "that there was no case."
)


def setting(benchmark: Benchmark) -> str:
    """Return a sentence that names any partner, the opponents, the card player and the sample sizes."""
    against, play = (printable(agent.label) for agent in (benchmark.against, benchmark.play))
    matches = f", and {benchmark.matches:,} duplicate matches" * bool(benchmark.matches)
    partner = f"with {printable(benchmark.partner.label)} as partner " if benchmark.partner else ""
    return f"Bidding {partner}against {against}, with {play} playing every card: {benchmark.schedule}{matches}."


def standings(benchmark: Benchmark) -> TextTable:
    """Return the table of the policies' results, best first."""
    header = ["policy", "points a hand", "matches won", _checked(benchmark), "points lost"]
    rows = [
        [
            each.name,
            _points(each.points),
            _share(each.wins),
            _points(each.checked),
            f"{each.losses.total:.3f}" if each.losses else "",
        ]
        for each in benchmark.ranking
    ]
    key = [
        "points a hand: what the policy's side scores less what the opponents score, at 0-0.",
        *_other_columns(benchmark),
    ]
    if benchmark.policies[0].losses:
        key.append("points lost: what its decisions cost a hand, against the best that rollouts found.")
    return _without_empty_columns(TextTable(header, rows, 1, [" ".join([*key, "+/- and [ ] are 95% intervals."])]))


def differences(benchmark: Benchmark) -> TextTable:
    """Return the table of paired differences between policies."""
    rows = [
        [pair.policy, pair.other, _points(pair.points), _share(pair.wins, "+.1%"), _points(pair.checked)]
        for pair in benchmark.pairs
    ]
    key = (
        "Each figure is that of the policy minus that of the other, taken deal by deal so that the luck of the cards "
        "cancels, +/- its 95% interval. Compare two policies by these, and not by whether their own intervals overlap."
    )
    return _without_empty_columns(
        TextTable(["policy", "minus", "points a hand", "matches won", _checked(benchmark)], rows, 2, [key])
    )


def rates(policy: PolicyResult) -> TextTable:
    """Return the table of one policy's call, loner, march and euchre rates by seat and round."""
    rows = [
        [row["seat"], str(row["round"]), f"{row['calls']:,} of {row['turns']:,}"]
        + [_rate(row[key], row[f"{key}_ci95"]) for key in ("call", "loner", "march", "euchre")]
        for row in policy.rates.rows()
    ]
    return TextTable(
        ["seat", "round", "calls", "called, %", "alone, %", "marched, %", "euchred, %"], rows, 1, [_RATES_KEY]
    )


def lost(kind: dict[str, Any]) -> str:
    """Format the points lost per hand, with the interval, for one record of `Losses.costliest`."""
    return f"{Estimate(kind['points_per_hand'], *kind['ci95']):.3f}"


def _rate(share: float | None, interval: list[float]) -> str:
    return "-" if share is None else f"{100 * share:.1f} [{100 * interval[0]:.0f}, {100 * interval[1]:.0f}]"


def _other_columns(benchmark: Benchmark) -> list[str]:
    wins = [f"matches won: of whole matches, where even is {1 / benchmark.schedule.rules.sides:.0%}."]
    checked = f"{_checked(benchmark)}: points a hand when that agent plays the cards after the same bids."
    return [*wins, checked] if benchmark.matches else [checked]


def _checked(benchmark: Benchmark) -> str:
    return f"with {printable(benchmark.check_play.label)}'s play"


def _points(estimate: Estimate | None) -> str:
    return f"{estimate.mean:+.3f} +/-{estimate.margin:.3f}" if estimate else ""


def _share(estimate: Estimate | None, style: str = ".1%") -> str:
    return f"{estimate.mean:{style}} +/-{estimate.margin:.1%}" if estimate else ""


def _without_empty_columns(table: TextTable) -> TextTable:
    kept = [column for column in range(len(table.header)) if any(row[column] for row in table.rows)]
    header, *rows = ([row[column] for column in kept] for row in (table.header, *table.rows))
    return TextTable(header, rows, table.text_columns, table.key)
