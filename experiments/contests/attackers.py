"""Choosing between a trained best response and local best response, and measuring the better one on fresh deals."""

import math
import time
from dataclasses import replace
from typing import Any, NamedTuple

from euchre_env.agents.evaluation.duplicate import Duplicate, line_up
from euchre_env.agents.evaluation.intervals import Estimate, Tally
from euchre_env.agents.evaluation.matches import MatchResult, match
from euchre_env.agents.search_agents.local_response import LocalBestResponse
from euchre_env.agents.training.running.result import TrainResult
from euchre_env.util.types import Progress

_REPORTING_FACTOR = 3  # reporting deals for each tuning deal
_DECISIONS_PER_DEAL = 20_000  # training on so many takes about as long as a deal of local best response, in `standard`
_BATCHES = 16  # about how many the tuning deals are played in. Between them it looks at the clock and the score.
_LARGEST_BATCH = 256  # deals


class Attack(NamedTuple):
    """An attacker's gain in points a hand, on so many duplicate tuning deals."""

    gain: Estimate
    deals: int

    def to_dict(self) -> dict[str, Any]:
        """Convert it to JSON values."""
        return {"points_per_hand": self.gain.mean, "ci95": list(self.gain.ci95), "deals": self.deals}


def best_attack(
    run: TrainResult, trained: MatchResult, rollout_deals: int | None, progress: Progress | None
) -> tuple[MatchResult, str, dict[str, Attack]]:
    """Return the better attacker's match on reporting deals, its name, and both attackers' gains on tuning deals.

    ``trained`` is the run's final match against its target. The better attacker is the one whose interval has the
    higher lower end, so that local best response cannot win by luck on a few deals.
    """
    reporting, target, report = trained.contest.schedule, trained.contest.b[0], progress or (lambda done: None)
    tuning = replace(reporting, purpose="tuning", units=max(reporting.units // _REPORTING_FACTOR, 2))
    affordable, seconds = min(run.decisions // _DECISIONS_PER_DEAL, tuning.units), math.inf
    if rollout_deals is not None:
        deals = affordable = rollout_deals and max(rollout_deals // _REPORTING_FACTOR, 2)
    elif run.config.decisions is None:  # a budget in minutes; one in decisions must not depend on the clock
        deals, seconds = tuning.units, run.seconds
    else:
        deals = affordable
    if affordable < 2:
        return trained, "trained", {}

    report(0)
    attacks = {"trained": _attack(line_up(tuning, trained.contest.a, target))}
    # Local best response plays its policy's moves on what one view shows, so such a target cannot be that policy.
    policy = trained.contest.a[0] if target.sees_all or target.has_memory else target
    if policy.sees_all or policy.has_memory:
        return trained, "trained", {}
    local = LocalBestResponse("local best response", policy, target)
    batch_size = min(math.ceil(affordable / _BATCHES), _LARGEST_BATCH) * tuning.rules.sides
    contest = line_up(replace(tuning, units=deals, batch_size=batch_size), local, target)
    share, to_beat = 1 / (1 + _REPORTING_FACTOR), attacks["trained"].gain.low
    attacks["rollouts"] = _attack(contest, to_beat, seconds, lambda done: report(share * done))
    if attacks["rollouts"].gain.low <= to_beat:
        return trained, "trained", attacks
    result = match(
        local,
        target,
        deals=rollout_deals or min(_REPORTING_FACTOR * attacks["rollouts"].deals, reporting.units),
        rules=reporting.rules,
        seed=reporting.seed,
        batch_size=batch_size,
        threads=reporting.threads,
        progress=lambda done: report(share + (1 - share) * done),
    )
    return result, "rollouts", attacks


def _attack(
    contest: Duplicate, to_beat: float = -math.inf, seconds: float = math.inf, progress: Progress | None = None
) -> Attack:
    """Play the contest, but stop after so many seconds, or once its gain is clearly below ``to_beat``."""
    rewards, deals, started = Tally(), 0, time.perf_counter()
    for batch, _ in contest.play():
        rewards.add(batch)
        deals += len(batch)
        if deals < 2:  # too few for an interval
            continue
        gain, time_spent = rewards.estimate(contest.schedule.bounds), (time.perf_counter() - started) / seconds
        if progress:
            progress(min(max(deals / contest.schedule.units, time_spent), 1))
        if time_spent >= 1 or gain.high < to_beat:
            break
    return Attack(gain, deals)
