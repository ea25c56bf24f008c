"""The `tune` function: improve a point count on tuning deals, save it, and report on deals that chose nothing."""

import os
from pathlib import Path

from euchre_env.agents.base import Agent
from euchre_env.agents.evaluation.identity import same_player
from euchre_env.agents.evaluation.intervals import Estimate, Tally
from euchre_env.agents.evaluation.lineups import require_partners
from euchre_env.agents.evaluation.pacing import batches
from euchre_env.agents.evaluation.schedule import Schedule
from euchre_env.agents.rulebased.pointcount import PointCount, System
from euchre_env.agents.search.rollouts import rewards_of
from euchre_env.agents.specs import AgentLike
from euchre_env.agents.tuning.search import best_card, usual_step
from euchre_env.errors import EuchreError, real_number, whole_number
from euchre_env.experiments.bidding_benchmark.auctions import dealt, opponents_named, places_taken, play_deals
from euchre_env.experiments.common.defaults import DEFAULT_AGENT
from euchre_env.experiments.report.rows import Stages
from euchre_env.experiments.tuning.book_keeper import BookKeeper
from euchre_env.experiments.tuning.results import TuningResult
from euchre_env.experiments.tuning.stages import TuningSoFar, tune_in_stages
from euchre_env.rules.definition import RulesLike
from euchre_env.util.files import PathLike, require_all_free, user_path, write_together
from euchre_env.util.types import Progress

DEFAULT_MINUTES = 5.0
MOST_TUNING_DEALS = 1_000_000
_MOST_MINUTES = 10_000
_FINEST_STEP = 0.01  # as a fraction of the best card's value
_REPORT_COST = 0.05  # for the progress bar: about how long the report takes, as a fraction of the tuning


def tune(
    system: System | AgentLike,
    *,
    out: PathLike | None = None,
    minutes: float | None = None,
    tuning_deals: int | None = None,
    step: float | None = None,
    partner: AgentLike | None = None,
    opponents: AgentLike | None = None,
    against: AgentLike | None = None,
    play: AgentLike = DEFAULT_AGENT,
    deals: int = 20_000,
    rules: RulesLike = "standard",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> TuningResult:
    """Improve a point-count system's values and thresholds by play, for the most points a hand as a game begins.

    docs/point-counts.md explains the method.

    Parameters
    ----------
    system
        A `System`, or the spec of one, such as ``"cautious"`` or the path of a TOML file. It is not changed.
    out
        A new ``.toml`` file for the tuned system.
    minutes
        The most time to tune for, not counting the report. The default is 5, unless ``tuning_deals`` is given.
    tuning_deals
        The number of deals to tune on instead. The result then depends on neither the clock nor the machine's speed.
    step
        Every number that is tuned becomes a multiple of this. By default it suits the system's scale: a half if the
        best card is worth 4, and 1 if it is worth 10.
    partner
        The agent or population that bids in the partner's seat. By default the system is its own partner.
    opponents, against
        Two names for the agent or population that bids for the opponents, which is `champion` by default.
    play
        The agent that plays the cards in every seat.
    deals
        The number of duplicate reporting deals on which both systems are measured afterwards.
    rules
        Any game with an upcard.
    seed
        Seeds the deals and the agents.
    threads
        The number of threads; by default one for each core. It changes no result but that of a timed run.
    progress
        Called with the fraction of the work that is done.

    Returns
    -------
    TuningResult
        The tuned system, its points a hand, those of the starting system, and the paired gain.

    Raises
    ------
    EuchreError
        If ``system`` is not a point count, a number is out of range, both budgets are given, an agent cannot be loaded
        for these rules, or ``out`` exists or cannot be written.

    Notes
    -----
    If Ctrl-C or an error stops the work, the best system so far is written to ``out``. The exception has it as its
    attribute ``partial``, which is None if nothing had been improved yet.
    """
    schedule = Schedule.of(rules, deals, None, seed, "reporting", threads=threads)
    most_deals, seconds = _budget(minutes, tuning_deals)
    path = None if out is None else _free_path(out)
    start = system.agent(schedule.rules) if isinstance(system, System) else schedule.load(system)
    if not isinstance(start, PointCount):
        raise EuchreError(f"{start.name} is not a point-count system: start from one, such as balanced or a TOML file")
    step = _step_for(start.system, step)
    if partner is not None:
        require_partners(schedule.rules)
    specs = [opponents_named(opponents, against), play, *([] if partner is None else [partner])]
    theirs, player, *partners = schedule.load_each(specs)
    beside = next(iter(partners), None)

    def described(so_far: TuningSoFar) -> System:
        with_partner = f" with {beside.label}" if beside else ""
        origin = (
            f"Tuned from {start.name} on {so_far.deals:,} deals of {schedule.rules}{with_partner} against "
            f"{theirs.label}, with {player.label} playing the cards."
        )
        return so_far.system.model_copy(update={"description": origin.encode(errors="replace").decode()})

    best, stages = TuningSoFar(start.system), Stages(progress, 1 + _REPORT_COST)
    try:
        report = stages.next(1)
        for so_far in tune_in_stages(
            start.system, BookKeeper(schedule, theirs, player, beside), step, most_deals, seconds
        ):
            best = so_far
            report(best.done)
        tuned = start if best.system == start.system else best.system.agent(schedule.rules)
        measured = _measure(schedule, tuned, start, theirs, player, beside, stages.next(_REPORT_COST))
    except BaseException as error:
        vars(error)["partial"] = kept = None if best.system == start.system else described(best)
        if kept:
            _save(kept, path)
            error.add_note(
                "This exception's .partial is the best system so far" + (f", also in {path}." if path else ".")
            )
        raise
    _save(described(best), path)
    return TuningResult(
        described(best),
        start.system,
        *measured,
        step,
        best.deals,
        best.is_settled,
        path,
        schedule,
        theirs,
        player,
        beside,
    )


def _budget(minutes: float | None, tuning_deals: int | None) -> tuple[int, float | None]:
    """Return the most tuning deals, and the most seconds if there is such a limit."""
    if tuning_deals is None:
        minutes = real_number("minutes", DEFAULT_MINUTES if minutes is None else minutes, 0.001, _MOST_MINUTES)
        return MOST_TUNING_DEALS, 60 * minutes
    if minutes is not None:
        raise EuchreError("give a number of minutes or a number of tuning deals, not both")
    return whole_number("tuning_deals", tuning_deals, 1, MOST_TUNING_DEALS), None


def _step_for(system: System, step: float | None) -> float:
    if step is None:
        return usual_step(system)
    scale = best_card(system) or 1
    return real_number(f"with a best card of {scale:g}, the step", step, _FINEST_STEP * scale, scale)


def _free_path(out: PathLike) -> Path:
    require_all_free([path := user_path(out)])
    if path.suffix.lower() != ".toml":
        raise EuchreError(f"{path} must end in .toml, or it could not be named as an agent")
    if not os.access(path.parent, os.W_OK):
        raise EuchreError(f"cannot write {path}: the folder is read-only")
    return path


def _save(system: System, path: Path | None) -> None:
    """Write the system, if there is a path. If that fails, the error has its text, so that the work is not lost."""
    if path is not None:
        try:
            write_together({path: system.to_toml().encode()})
        except EuchreError as error:
            raise EuchreError(f"{error}. This is the tuned system:\n\n{system.to_toml()}") from None


def _measure(
    schedule: Schedule,
    tuned: Agent,
    start: Agent,
    opponents: Agent,
    play: Agent,
    partner: Agent | None,
    progress: Progress,
) -> tuple[Estimate, Estimate, Estimate]:
    """Return the points a hand of the tuned and the starting systems on the schedule's deals, and their difference."""
    places, others = places_taken(schedule.rules, partner), [opponents, *([] if partner is None else [partner])]
    after, before, gain = Tally(), Tally(), Tally()
    for deals in batches(schedule.units, schedule.batch_size // places, [*others, play]):
        batch, place = dealt(schedule, deals, partner)
        (ended,) = play_deals(batch, place, [tuned, start], opponents, [play], partner)
        new, old = (rewards_of(hands.points[:, None], place).reshape(-1, places).mean(axis=1) for hands in ended)
        for tally, points in ((after, new), (before, old), (gain, new - old)):
            tally.add(points.round(9) + 0.0)  # rounded, since rewards such as 1/3 must cancel exactly
        progress((deals[-1] + 1) / schedule.units)
    return (
        after.estimate(schedule.bounds, same_player(tuned, *others)),
        before.estimate(schedule.bounds, same_player(start, *others)),
        gain.estimate(schedule.bounds.of_difference, tuned is start),
    )
