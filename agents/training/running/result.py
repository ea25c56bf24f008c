"""`TrainResult`: what a training run reports."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from euchre_env.agents.evaluation.matches import MatchResult
from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.run_status import Budget, Clock
from euchre_env.agents.training.config import TrainConfig
from euchre_env.agents.user_code.agent import Code
from euchre_env.agents.user_code.trust import names_code


@dataclass
class TrainResult:
    """The state of a training run. `train` returns it, and passes it to the progress callback along the way.

    Attributes
    ----------
    folder
        The run folder.
    config
        The run's complete config.
    clock
        The iterations, decisions, hands and seconds trained so far.
    strength
        The latest match against each baseline, by the baseline's spec.
    measured_at
        How many decisions the run had trained on when ``strength`` was measured.
    exploitability
        The exact exploitability at that time, by way of playing, if ``evaluation.exploitability`` asks for it.
    algorithm
        For a user's own algorithm, its class and the files that it has loaded.
    rank
        Under ``torchrun``, the process that has this result. Only rank 0's has ``strength`` and ``exploitability``.
    """

    folder: Path
    config: TrainConfig
    clock: Clock
    strength: dict[str, MatchResult] = field(default_factory=dict)
    measured_at: int = 0
    exploitability: dict[str, float] = field(default_factory=dict)
    algorithm: Code | None = None
    rank: int = 0

    @property
    def decisions(self) -> int:
        """The number of decisions trained on so far."""
        return self.clock.decisions

    @property
    def seconds(self) -> float:
        """The training time so far."""
        return self.clock.seconds

    @property
    def done(self) -> float:
        """The fraction of the budget that is spent, from 0 to 1."""
        return Budget(self.config.minutes, self.config.decisions).spent(self.clock)

    @property
    def agent(self) -> str:
        """A spec for the trained agent. It names any user's code explicitly, so that it also loads for another user."""
        spec, frozen = str(self.folder.resolve()), self.config.frozen
        if self.config.network.code:
            spec = f"{self.config.network.code}:weights={spec}"
        bidder, player = (
            each if each and names_code(each) and "+" not in each else None for each in (frozen.bidder, frozen.player)
        )
        return "+".join(filter(None, (bidder, spec, player)))

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON values, as ``euchre train --json`` prints it.

        Returns
        -------
        dict
            The agent's spec, the folder, the clock, the matches against the baselines, the rules, seed and versions.
        """
        return {
            "agent": self.agent,
            "folder": str(self.folder),
            **asdict(self.clock),
            "strength": {name: result.to_dict() for name, result in self.strength.items()},
            **({"exploitability": self.exploitability} if self.exploitability else {}),
            "measured_at": self.measured_at,
            **({"algorithm_code": self.algorithm.files.describe()} if self.algorithm else {}),
            **provenance(self.config.rules, self.config.seed),
        }
