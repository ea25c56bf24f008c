"""`equilibrium`: solving a small two-hand game, and keeping the solution in a folder."""

import json
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from euchre_env.agents.evaluation.provenance import provenance
from euchre_env.agents.exact.cfr import Cfr, CfrState
from euchre_env.agents.game_tree.strategy_file import StoredStrategy, StrategyHeader, read_strategy, write_strategy
from euchre_env.agents.game_tree.tree import tree_of
from euchre_env.agents.run_status import STRATEGY_NAME
from euchre_env.errors import EuchreError, real_number, require_switches, whole_number
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.util.files import PathLike, draft_of, user_path, write_atomically
from euchre_env.util.folder_lock import LOCK_NAMES, locked
from euchre_env.util.threads import thread_count

_RECORD_NAME = "equilibrium.json"
_DEFAULT_TARGET, _MOST_ITERATIONS = 1e-4, 100_000
_MEASURE_EVERY = 10  # iterations; measuring costs about as much as three
_SAVE_SECONDS = 30.0


@dataclass(frozen=True)
class EquilibriumResult:
    """The result of `equilibrium`, or its state so far. Values are exact expectations, in points a hand.

    Attributes
    ----------
    folder
        Where the strategy is kept, or None if it is not.
    rules
        The game.
    dealer_value
        What the dealer wins when both seats play the strategy.
    dealer_value_bounds
        What the strategy is sure of as the dealer, and the most that a dealer can win against it. The value of the game
        lies between them.
    iterations
        How many iterations have been run, including any before it was resumed.
    target, most_iterations
        It stops at this exploitability, or after this many iterations.
    """

    folder: Path | None
    rules: Rules
    dealer_value: float
    dealer_value_bounds: tuple[float, float]
    iterations: int
    target: float
    most_iterations: int

    @property
    def exploitability(self) -> float:
        """The mean over both seats of a best response's reward against the strategy."""
        low, high = self.dealer_value_bounds
        return (high - low) / 2

    @property
    def agent(self) -> str | None:
        """The spec that loads the strategy as an agent, or None if it has no folder."""
        return None if self.folder is None else str(self.folder.absolute())

    @property
    def done(self) -> float:
        """An estimate of the fraction of the work that is done, which is 1 only when it has all been."""
        if self.exploitability <= self.target:
            return 1.0
        # The exploitability falls about as fast as 1 / iterations.
        return min(max(self.target / self.exploitability, self.iterations / self.most_iterations), 1.0)

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to JSON values, as ``euchre equilibrium --json`` prints it.

        Returns
        -------
        dict
            ``dealer_value``, its bounds, ``exploitability``, ``iterations``, ``target``, ``agent`` and the provenance.
        """
        return {
            "dealer_value": self.dealer_value,
            "dealer_value_bounds": list(self.dealer_value_bounds),
            "exploitability": self.exploitability,
            "iterations": self.iterations,
            "target": self.target,
            "agent": self.agent,
            **provenance(self.rules),
        }


def equilibrium(
    rules: RulesLike | None = None,
    *,
    out: PathLike | None = None,
    target: float | None = None,
    iterations: int | None = None,
    resume: bool = False,
    threads: int | None = None,
    progress: Callable[[EquilibriumResult], None] | None = None,
) -> EquilibriumResult:
    """Find a Nash equilibrium of one hand of a small two-hand game, by discounted counterfactual regret minimization.

    Nothing in it is random. Neither the number of threads nor an interruption changes the result.

    Parameters
    ----------
    rules
        A two-hand game whose tree fits in memory; ``tiny`` by default.
    out
        A folder for the strategy, which is then an agent. If it has one for the same settings, the work goes on from
        there. Without a folder, only the values are returned.
    target
        Stop once the exploitability is this low, in points a hand; 0.0001 by default.
    iterations
        Stop after this many iterations in all, even short of the target; 100,000 by default.
    resume
        Continue in ``out`` with its stored settings, of which ``target`` and ``iterations`` may be changed.
    threads
        How many threads to use; every core by default.
    progress
        Called with the result so far, every ten iterations.

    Returns
    -------
    EquilibriumResult
        The game's value, and how near the strategy is to an equilibrium.

    Raises
    ------
    EuchreError
        If the game is too large or an argument is invalid; or if ``out`` is in use, or holds anything else.
    """
    require_switches(resume=resume)
    folder, threads = None if out is None else user_path(out), thread_count(threads)
    if resume:
        if folder is None or not (folder / STRATEGY_NAME).is_file():
            raise EuchreError(f"there is no equilibrium to resume{f' in {folder}' if folder else ': name its folder'}")
        header = read_strategy(folder).header
        defaults = header.rules, header.target, header.most_iterations
    else:
        defaults = "tiny", _DEFAULT_TARGET, _MOST_ITERATIONS
    game = Rules.of(defaults[0] if rules is None else rules)
    target = real_number("target", defaults[1] if target is None else target, 0, 10)
    most = whole_number("iterations", defaults[2] if iterations is None else iterations, 1, _MOST_ITERATIONS)
    tree = tree_of(game)  # it refuses a large game, before any folder is made
    if folder:
        _require_own(folder)

    with locked(folder) if folder else nullcontext():
        stored = _stored_work(folder, game, None if resume else (target, most)) if folder else None
        solver = Cfr(tree.subgames(threads), tree.chances, threads)
        if stored:
            _restore(solver, stored)
        saved_at = float("-inf")
        while True:
            value, bounds = solver.dealer_values()
            result = EquilibriumResult(folder, game, value, bounds, solver.iterations, target, most)
            finished = result.done == 1
            if folder and (finished or (solver.iterations and time.monotonic() >= saved_at + _SAVE_SECONDS)):
                _save(folder, solver, result)
                saved_at = time.monotonic()
            if progress:
                progress(result)
            if finished:
                return result
            solver.run_to(min(_MEASURE_EVERY * (solver.iterations // _MEASURE_EVERY + 1), most))


def _require_own(folder: Path) -> None:
    """Raise unless the folder is missing, is empty, or holds an equilibrium."""
    if folder.exists() and not (folder / STRATEGY_NAME).is_file():
        leftovers = {*LOCK_NAMES, draft_of(folder / STRATEGY_NAME).name}  # from a run that stopped before it saved
        if folder.is_file() or {file.name for file in folder.iterdir()} - leftovers:
            raise EuchreError(f"{folder} is not an empty folder: name a new one for the equilibrium")


def _stored_work(folder: Path, rules: Rules, stop: tuple[float, int] | None) -> StoredStrategy | None:
    """Read any strategy in the folder, which must be for these rules, and for this target and limit if given."""
    if not (folder / STRATEGY_NAME).is_file():
        return None
    stored = read_strategy(folder, "average", "regrets")
    header = stored.header
    if Rules.of(header.rules) != rules:
        raise EuchreError(f"{folder} holds an equilibrium of {header.rules}: name a new folder for {rules}")
    if stop not in (None, (header.target, header.most_iterations)):
        raise EuchreError(f"{folder} has another target or limit: add --resume to go on with these, or name a new one")
    return stored


def _restore(solver: Cfr, stored: StoredStrategy) -> None:
    for number, subgame in enumerate(solver.subgames):
        stored.require_fit(number, subgame)
        solver.states[number] = CfrState(stored.arrays["regrets"][number], stored.arrays["average"][number])
    solver.iterations = stored.header.iterations


def _save(folder: Path, solver: Cfr, result: EquilibriumResult) -> None:
    header = StrategyHeader(
        rules=str(result.rules),
        trees=[subgame.fingerprint() for subgame in solver.subgames],
        iterations=result.iterations,
        exploitability=result.exploitability,
        target=result.target,
        most_iterations=result.most_iterations,
    )
    write_strategy(folder, header, {kind: [getattr(each, kind) for each in solver.states] for kind in CfrState._fields})
    record = {key: value for key, value in result.to_dict().items() if key != "agent"}  # the folder may be moved
    write_atomically(folder / _RECORD_NAME, json.dumps(record, indent=2).encode())
