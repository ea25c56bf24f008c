"""`solve` and `solve_actions`: the exact rewards of a hand when every seat sees every card."""

import threading

import numpy as np

from euchre_env.agents.solver.minimax import solve_rows, workspace
from euchre_env.agents.solver.supported_rules import require_solvable
from euchre_env.engine.encode.view_kernels import true_actions
from euchre_env.envs.batch import BatchEnv
from euchre_env.errors import EuchreError
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.threads import run_rows, thread_count
from euchre_env.util.types import Array


def solve(batch: BatchEnv | View, threads: int | None = None) -> Array:
    """Compute each seat's reward for the hand in progress, if both sides see every card and play perfectly.

    Parameters
    ----------
    batch
        A `BatchEnv` that has been reset, or a view from ``batch.view(reveal=True)``. It is left unchanged.
    threads
        The number of threads, which changes no result. It defaults to the batch's own, or to one for a view.

    Returns
    -------
    Array
        ``(n, seats)`` float32. A table whose hand is over gives that hand's rewards.

    Raises
    ------
    EuchreError
        If the batch has not been reset, the view is concealed, ``threads`` is invalid, or the solver does not support
        the rules. It needs two fixed sides.
    """
    return solve_tables(*_checked(batch, threads), by_action=False)


def solve_actions(batch: BatchEnv | View, threads: int | None = None) -> Array:
    """Compute the mover's reward after each action, if both sides then see every card and play perfectly.

    Parameters
    ----------
    batch
        A `BatchEnv` that has been reset, or a view from ``batch.view(reveal=True)``. It is left unchanged.
    threads
        The number of threads, which changes no result. It defaults to the batch's own, or to one for a view.

    Returns
    -------
    Array
        ``(n, actions)`` float32, with NaN for an illegal action. The columns are the ids that the batch's `step` takes,
        so they are in relative suits if the batch is. For a view they are true ids.

    Raises
    ------
    EuchreError
        If the batch has not been reset, the view is concealed, ``threads`` is invalid, or the solver does not support
        the rules. It needs two fixed sides.
    """
    rewards = solve_tables(*_checked(batch, threads), by_action=True)
    if isinstance(batch, BatchEnv) and batch.modes["relative_suits"][0]:
        true_ids = np.repeat(np.arange(rewards.shape[1], dtype=np.int64)[:, None], len(batch), axis=1)
        for actions in true_ids:
            true_actions(batch.games, batch.tables, actions)
        return np.take_along_axis(rewards, true_ids.T, axis=1)
    return rewards


def solve_tables(rules: Rules, tables: Array, threads: int, *, by_action: bool) -> Array:
    """The same as `solve` or `solve_actions`, for unconcealed `Table` records.

    The columns are true action ids. Nothing is checked, so call `require_solvable` first.
    """
    rewards = np.empty((len(tables), len(layout_of(rules).action_names) if by_action else rules.seats), np.float32)
    thread_local = threading.local()

    def solve_some(tables: Array, rewards: Array) -> int:
        if not hasattr(thread_local, "workspace"):
            thread_local.workspace = workspace(rules)
        return solve_rows(thread_local.workspace, by_action, tables, rewards)

    run_rows(solve_some, (), (tables, rewards), threads, grain=1, uneven=True)  # one solve can cost 1,000 times another
    return rewards


def _checked(batch: BatchEnv | View, threads: int | None) -> tuple[Rules, Array, int]:
    if isinstance(batch, BatchEnv):
        batch.require_dealt()
    elif not isinstance(batch, View):
        raise EuchreError(f"the solver takes a BatchEnv or a revealed View, not a {type(batch).__name__}")
    elif not batch.revealed:
        raise EuchreError("the solver needs every card: give it the batch, or batch.view(reveal=True)")
    require_solvable(batch.rules, "the solver")
    own_threads = batch.threads if isinstance(batch, BatchEnv) else 1
    return batch.rules, batch.tables, own_threads if threads is None else thread_count(threads)
