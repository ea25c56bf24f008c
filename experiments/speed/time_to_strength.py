"""Measuring how long a config must train to reach a given score against an opponent."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from euchre_env import agents
from euchre_env.agents.evaluation.intervals import Estimate
from euchre_env.agents.run_status import RECORD_NAME, WEIGHTS_NAME
from euchre_env.agents.specs import AgentLike
from euchre_env.experiments.speed.learning_curve import CurvePoint, seconds_to_reach

_SNAPSHOTS = 16  # over a run's whole length so far, so each leg after the first adds half as many
_OVERRUN = 1.25  # a run goes on to this multiple of its estimate, so that the fit has scores on both sides


@dataclass(frozen=True)
class Goal:
    """A score to reach, in points a hand on duplicate deals."""

    points: float
    opponent: str
    rules: str
    deals: int  # the reporting deals that check the result
    snapshot_deals: int  # the tuning deals for each point of the learning curve


@dataclass(frozen=True)
class TimeToStrength:
    """How long one recipe trained to reach a goal.

    Attributes
    ----------
    recipe
        What was trained.
    goal
        The score to reach, and how it is measured.
    seconds
        The training time to reach it, or None if it was not reached within the time limit.
    checked_at
        The training time of the first snapshot from ``seconds`` on, or of the last one if the goal was not reached.
    checked
        That snapshot's score on the reporting deals, which play no part in finding ``seconds``.
    curve
        The ``(seconds, points)`` of each snapshot, on tuning deals.
    """

    recipe: str
    goal: Goal
    seconds: float | None
    checked_at: float
    checked: Estimate
    curve: list[CurvePoint]


def time_to_strength(
    recipe: str, keys: Mapping[str, Any], goal: Goal, seed: int, first_leg: float, limit: float
) -> TimeToStrength:
    """Train with these config ``keys`` until the run is past the goal, or for ``limit`` seconds.

    The run goes in legs, each of which doubles its length, and a leg's snapshots are scored once it has stopped. Each
    snapshot has deals of its own, so that their luck averages out.
    """
    config = {**keys, "rules": goal.rules, "seed": seed, "device": "cpu", "evaluation.against": ()}
    with TemporaryDirectory() as name:
        agents.train(config, out=Path(name, "warm-up"), decisions=1)  # compiles
        folder, until = Path(name, "run"), min(first_leg, limit)
        snapshots, curve = dict[float, Path](), list[CurvePoint]()
        while True:
            for seconds, file in _train_leg(config, folder, until).items():
                if seconds not in snapshots:
                    snapshots[seconds] = file
                    curve.append(CurvePoint(seconds, _tuning_score(file, goal, seed + len(curve))))
            reached = seconds_to_reach(curve, goal.points)
            if until >= limit or (reached and reached * _OVERRUN <= until):
                break
            until = min(2 * until, limit)
        checked_at = next((each for each in snapshots if reached and each >= reached), max(snapshots))
        checked = reporting_score(str(snapshots[checked_at]), goal, seed)
    return TimeToStrength(recipe, goal, reached, checked_at, checked, curve)


def reporting_score(agent: AgentLike, goal: Goal, seed: int) -> Estimate:
    """Play the goal's opponent on the reporting deals."""
    return agents.match(agent, goal.opponent, deals=goal.deals, rules=goal.rules, seed=seed).reward


def _tuning_score(weights: Path, goal: Goal, seed: int) -> float:
    deals, rules = goal.snapshot_deals, goal.rules
    return agents.match(str(weights), goal.opponent, deals=deals, rules=rules, seed=seed, purpose="tuning").reward.mean


def _train_leg(config: Mapping[str, Any], folder: Path, until: float) -> dict[float, Path]:
    """Start or resume a run, up to ``until`` seconds. Return a copy of each checkpoint's weights, by training time."""
    snapshots: dict[float, Path] = {}

    def keep_weights(_: object) -> None:
        seconds = json.loads((folder / RECORD_NAME).read_bytes())["seconds"]
        if seconds and seconds not in snapshots:
            snapshots[seconds] = folder.with_name(f"{seconds}.safetensors")
            shutil.copyfile(folder / WEIGHTS_NAME, snapshots[seconds])

    leg = {**config, "minutes": until / 60, "checkpoint_seconds": until / _SNAPSHOTS}
    agents.train(leg, out=folder, resume=folder.exists(), progress=keep_weights)
    return snapshots
