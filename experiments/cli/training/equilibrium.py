"""``euchre equilibrium``."""

from pathlib import Path

from euchre_env import agents
from euchre_env.experiments.cli.options import Json, Threads
from euchre_env.experiments.cli.output import print_json, working


def equilibrium(
    *,
    rules: str | None = None,
    out: Path | None = None,
    target: float | None = None,
    iterations: int | None = None,
    resume: bool = False,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Solve a small two-hand game by counterfactual regret minimization.

    Parameters
    ----------
    rules
        A two-hand game whose tree fits in memory, such as mini; tiny by default.
    out
        A folder for the strategy, which is then an agent. An interrupted run there is resumed.
    target
        Stop at this exploitability, in points a hand; 0.0001 by default.
    iterations
        Stop after this many iterations in all, even short of the target.
    resume
        Continue in that folder with its stored settings. The target and the iterations may be changed.
    """

    def show(so_far: agents.EquilibriumResult) -> None:
        progress(so_far.done, f"exploitability {so_far.exploitability:.6f} after {so_far.iterations:,} iterations")

    with working("solving") as progress:
        result = agents.equilibrium(
            rules, out=out, target=target, iterations=iterations, resume=resume, threads=threads, progress=show
        )
    if json:
        print_json(result.to_dict())
        return
    low, high = result.dealer_value_bounds
    short = f", short of the target of {result.target:g}" if result.exploitability > result.target else ""
    print(f"{result.rules} after {result.iterations:,} iterations, in points a hand")
    print(f"dealer's value: {result.dealer_value:+.6f}; the game's own is from {low:+.6f} to {high:+.6f}")
    print(f"exploitability: {result.exploitability:.6f}{short}")
    print(f"The agent is {result.agent}" if result.agent else "To keep the strategy as an agent, give --out.")
