"""The suites of `euchre bench` that time training to a given strength, each beside a slower way to get there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from euchre_env.agents.toml_files import read_toml
from euchre_env.experiments.speed.peers import MASKABLE_PPO
from euchre_env.experiments.speed.time_to_strength import Goal, TimeToStrength, reporting_score, time_to_strength

# The default recipe of release 0.2. A key that was added since belongs here, with the value that turns it off.
RELEASE_0_2: dict[str, Any] = {
    "algorithm": "vine",
    "tables": 2048,
    "network.hidden": (160, 160, 160, 160),
    "network.features": ("ranked", "cards", "table"),
    "optimizer.learning_rate": 0.002,
    "optimizer.matrix_rate": 0.025,
    "optimizer.decay_decisions": 4e6,
    "optimizer.minibatch": 4096,
    "optimizer.epochs": 1,
    "optimizer.averaging": 12.0,
    "vine.temperature": 0.1,
    "vine.reach": 0.5,
    "vine.floor": 0.01,
    "vine.bid_weight": 1.0,
    "vine.endgame": 0.0,
    "vine.int8": False,
    "bidding_warm_up": 0,
    "processes": 1,
}

# About what that recipe scores after five minutes on two cores.
_NEAR_CHAMPION = Goal(-0.023, "champion-v2", "standard", deals=100_000, snapshot_deals=20_000)
# MaskablePPO's score replaces the points. It plays one decision at a time, so there are fewer deals.
_AGAINST_HEURISTIC = Goal(0.0, "heuristic", "openspiel", deals=10_000, snapshot_deals=5_000)


@dataclass(frozen=True)
class Race:
    """One of our recipes, and the recipe that it is compared with, each trained to the same goal.

    Attributes
    ----------
    name
        The suite that the race belongs to.
    ours, peer
        The time that each took.
    """

    name: str
    ours: TimeToStrength
    peer: TimeToStrength

    @property
    def ratio(self) -> float | None:
        """The peer's time divided by ours, or None if either did not reach the goal."""
        return self.peer.seconds / self.ours.seconds if self.peer.seconds and self.ours.seconds else None


@dataclass(frozen=True)
class TrainingSuite:
    """A suite of races. ``run`` is given the seed and the time limit in seconds, and yields ours and the peer's."""

    run: Callable[[int, float], Iterator[tuple[TimeToStrength, TimeToStrength]]]
    races: int
    minutes: float  # the default time limit of each run
    needs: tuple[str, ...] = ()  # the packages without which it is skipped


def _against_release(seed: int, limit: float) -> Iterator[tuple[TimeToStrength, TimeToStrength]]:
    def timed(recipe: str, keys: dict[str, Any], precision: str) -> TimeToStrength:
        label, config = f"{recipe}, precision {precision}", keys | {"precision": precision}
        return time_to_strength(label, config, _NEAR_CHAMPION, seed, first_leg=30, limit=limit)

    for precision in ("auto", "float32"):
        yield timed("default", {}, precision), timed("release 0.2", RELEASE_0_2, precision)


def _against_maskable_ppo(seed: int, limit: float) -> Iterator[tuple[TimeToStrength, TimeToStrength]]:
    from euchre_env.experiments.speed import maskable_ppo  # imports the peer's packages

    model, seconds = maskable_ppo.train_maskable_ppo(limit, seed)
    score = reporting_score(maskable_ppo.as_agent(model), _AGAINST_HEURISTIC, seed)
    goal = replace(_AGAINST_HEURISTIC, points=score.mean)
    peer = TimeToStrength("MaskablePPO on OpenSpiel", goal, seconds, seconds, score, [])
    for recipe, keys in (("default", {}), ("ppo", read_toml("ppo", "config"))):
        yield time_to_strength(recipe, keys, goal, seed, first_leg=4, limit=limit), peer


TRAINING_SUITES = {
    "training": TrainingSuite(_against_release, races=2, minutes=20),
    "maskable-ppo": TrainingSuite(_against_maskable_ppo, races=2, minutes=10, needs=MASKABLE_PPO),
}
