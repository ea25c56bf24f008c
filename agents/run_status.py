"""How much of its budget a training run has spent, read from its folder without importing PyTorch."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from euchre_env.agents.toml_files import read_toml
from euchre_env.errors import EuchreError

CONFIG_NAME, RECORD_NAME, WEIGHTS_NAME = "config.toml", "run.json", "weights.safetensors"
STRATEGY_NAME = "strategy.npz"  # in the folder of an equilibrium
CHECKPOINT_NAME = "checkpoint.safetensors"


@dataclass
class Clock:
    """A run's progress counters. Each iteration's random numbers are derived from the seed and ``iteration``."""

    iteration: int = 0
    decisions: int = 0
    hands: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Budget:
    """The limits on a run's length. It ends when it reaches either."""

    minutes: float | None = None
    decisions: int | None = None

    def spent(self, clock: Clock) -> float:
        """Return the fraction of the budget that is spent, at most 1."""
        by_time = clock.seconds / (60 * self.minutes) if self.minutes else 0
        return min(max(by_time, clock.decisions / self.decisions if self.decisions else 0), 1)


def runs_in(folder: Path) -> list[Path]:
    """Return the runs in a folder of runs, or else its weights files. A path that is itself a run has none."""
    if any((folder / name).exists() for name in (WEIGHTS_NAME, RECORD_NAME)):
        return []
    runs = {file.parent for name in (WEIGHTS_NAME, CONFIG_NAME) for file in folder.glob(f"*/{name}")}
    return sorted(runs or (file for file in folder.glob("*.safetensors") if file.name != CHECKPOINT_NAME))


def unfinished(folder: Path) -> str | None:
    """Return a phrase saying why the run in ``folder`` is unfinished, or None if it has spent its budget.

    Weights with no config beside them count as finished, and so does an equilibrium.
    """
    if (folder / STRATEGY_NAME).is_file():
        return None
    if not (folder / WEIGHTS_NAME).is_file():
        return "it stopped before it saved any weights"
    if not (folder / CONFIG_NAME).is_file():
        return None
    try:
        budget = TypeAdapter(Budget).validate_python(read_toml(folder / CONFIG_NAME, "config"))
        # The record is written after the weights, so it never claims more than they hold.
        clock = TypeAdapter(Clock).validate_json((folder / RECORD_NAME).read_bytes())
    except (OSError, EuchreError, ValidationError):
        return f"its {CONFIG_NAME} and {RECORD_NAME} do not say how far it got"
    if budget.spent(clock) == 1:
        return None
    reached = [f"{clock.decisions:,} of {budget.decisions:,} decisions"] if budget.decisions else []
    if budget.minutes:
        reached.append(f"{clock.seconds / 60:.3g} of {budget.minutes:g} minutes")
    return f"it has trained for only {' and '.join(reached)}"
