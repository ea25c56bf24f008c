"""`solve` and `solve_actions`: the exact rewards of a hand when every seat sees every card."""

import threading

import numpy as np

from euchre_env.agents.solver.minimax import solve_rows, workspace
from euchre_env.engine.encode.view_kernels import true_actions
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.threads import run_rows, thread_count
from euchre_env.util.types import Array


def solve(batch: BatchEnv | View, threads: int | None = None) -> Array:
    """``(n, seats)`` float32: each seat's reward for the hand in progress, if both sides play it perfectly.

    ``threads`` defaults to the batch's own, or to one for a view.
    """
    return solve_tables(*_checked(batch, threads), by_action=False)


def solve_actions(batch: BatchEnv | View, threads: int | None = None) -> Array:
    """``(n, actions)`` float32: the mover's reward after each action and perfect play, or NaN if it is illegal.

    The columns are the ids that the batch's `step` takes.
    """
    rewards = solve_tables(*_checked(batch, threads), by_action=True)
    if isinstance(batch, BatchEnv) and batch.modes["relative_suits"][0]:
        meant = np.repeat(np.arange(rewards.shape[1], dtype=np.int64)[:, None], len(batch), axis=1)
        for actions in meant:
            true_actions(batch.games, batch.tables, actions)
        return np.take_along_axis(rewards, meant.T, axis=1)
    return rewards


def require_two_sides(rules: Rules, who: str) -> None:
    if rules.teams != "fixed":
        raise EuchreError(f"{who} needs a game with two fixed sides, and {rules} has teams={rules.teams}")


def solve_tables(rules: Rules, tables: Array, threads: int, *, by_action: bool) -> Array:
    """`solve` or `solve_actions` for complete `Table` records, in true ids and with nothing checked."""
    rewards = np.empty((len(tables), len(layout_of(rules).action_names) if by_action else rules.seats), np.float32)
    of_thread = threading.local()

    def solve_some(tables: Array, rewards: Array) -> int:
        if not hasattr(of_thread, "workspace"):
            of_thread.workspace = workspace(rules)
        return solve_rows(of_thread.workspace, by_action, tables, rewards)

    run_rows(solve_some, (), (tables, rewards), threads, grain=1, uneven=True)  # one solve can cost 1,000 times another
    return rewards


def _checked(batch: BatchEnv | View, threads: int | None) -> tuple[Rules, Array, int]:
    if isinstance(batch, BatchEnv):
        batch.require_dealt()
    elif not isinstance(batch, View):
        raise EuchreError(f"the solver takes a BatchEnv or a revealed View, not a {type(batch).__name__}")
    elif not batch.revealed:
        raise EuchreError("the solver needs every card: give it the batch, or batch.view(reveal=True)")
    require_two_sides(batch.rules, "the solver")
    own_threads = batch.threads if isinstance(batch, BatchEnv) else 1
    return batch.rules, batch.tables, own_threads if threads is None else thread_count(threads)
