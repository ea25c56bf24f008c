"""Sampling worlds. A world, or determinisation, is a complete table that is consistent with what one seat knows."""

import numpy as np

from euchre_env.agents.search.world_sampler import SAMPLER, draw_world, prepare_worlds
from euchre_env.engine.game import game_of
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.rng import decision_key, derive, seed_key
from euchre_env.engine.table import OVER, TABLE
from euchre_env.envs.batch import MAX_TABLES, BatchEnv
from euchre_env.errors import EuchreError, whole_number
from euchre_env.state.view import View
from euchre_env.util.threads import run_rows, thread_count
from euchre_env.util.types import Array

MAX_WORLDS = MAX_TABLES  # in one call, over all the rows
_WORLDS_PER_THREAD = 512  # the fewest that are worth waking a thread for
_NONCE_BITS = 2**63 - 1


@kernel
def _draw_rows(games: Array, key: int, samplers: Array, views: Array, seats: Array, drawn: Array) -> bool:
    """Fill ``drawn`` with worlds for each view. Return False if no world is found for one of them."""
    game, sampler = games[0], samplers[0]
    for row in range(len(views)):
        view = views[row]
        if not prepare_worlds(game, view, seats[row], sampler):
            return False
        for world in range(drawn.shape[1]):
            if not draw_world(game, view, sampler, derive(decision_key(key, view), world), drawn[row, world]):
                return False
    return True


def _draw_on_thread(games: Array, key: int, views: Array, seats: Array, drawn: Array) -> None:
    if not _draw_rows(games, key, np.empty(1, SAMPLER), views, seats, drawn):
        raise no_world()


def no_world() -> EuchreError:
    """Return the error for a view that no deal is consistent with."""
    return EuchreError("found no deal that agrees with this view: were its tables changed by hand?")


def sample_worlds(view: View, worlds: int, key: int, threads: int = 1) -> Array:
    """Sample worlds uniformly for each row of a view, as raw table records.

    A row's worlds depend only on its concealed view and on ``key``. Asking for more worlds does not change the first
    ones.

    Parameters
    ----------
    view
        The positions, from `BatchEnv.view`. Any revealed cards are ignored.
    worlds
        The number of worlds for each row.
    key
        The key of the random stream: an integer that fits in 64 signed bits.
    threads
        The most threads to use.

    Returns
    -------
    numpy.ndarray
        ``(len(view), worlds)`` records of complete tables, each of which looks the same to its row's seat as the real
        table. `BatchEnv.from_tables` can play them on.

    Raises
    ------
    EuchreError
        If ``view`` is not a `View`, there are too many worlds for one call, or no deal is consistent with a row.
    """
    if not isinstance(view, View):
        raise EuchreError(f"worlds are drawn for a View, such as batch.view(), not a {type(view).__name__}")
    worlds = whole_number("the number of worlds", worlds, 1, MAX_WORLDS)
    if len(view) * worlds > MAX_WORLDS:
        raise EuchreError(
            f"{worlds:,} worlds for each of {len(view):,} rows is over the limit of {MAX_WORLDS:,} in one call"
        )
    view, drawn = view.concealed(), np.empty((len(view), worlds), TABLE)
    grain = -(-_WORLDS_PER_THREAD // worlds)
    run_rows(_draw_on_thread, (game_of(view.rules), key), (view.tables, view.seat, drawn), threads, grain)
    return drawn


@kernel
def _renew_nonces(key: int, drawn: Array) -> None:
    """Give each world its own nonces, or an agent would make the same random choices in all of a row's worlds."""
    for row in range(len(drawn)):
        for world in range(drawn.shape[1]):
            table = drawn[row, world]
            table.nonce = derive(decision_key(key, table), world) & _NONCE_BITS
            table.episode_nonce = derive(table.nonce, 0) & 0xFFFF_FFFF


def worlds(view: View, count: int, seed: int = 0, threads: int | None = None) -> BatchEnv:
    """Sample worlds uniformly for each row of a view, as a batch that can be played on.

    A world is a complete table, with the hidden cards filled in consistently with everything that the row's seat knows.

    Parameters
    ----------
    view
        The positions, from `BatchEnv.view`.
    count
        The number of worlds for each row.
    seed
        The seed of the sample.
    threads
        The most threads to use; None is every core.

    Returns
    -------
    BatchEnv
        A batch in which world ``j`` of row ``i`` is table ``i * count + j``. Each table stops at the end of its hand.

    Raises
    ------
    EuchreError
        If ``view`` is not a `View` or is empty, there are too many worlds for one call, or no deal is consistent with a
        row.
    """
    threads = thread_count(threads)
    drawn = sample_worlds(view, count, seed_key(seed, "worlds"), threads)
    if not drawn.size:
        raise EuchreError("this view has no rows, so there are no worlds to draw")
    _renew_nonces(seed_key(seed, "nonces"), drawn)
    batch, tables = BatchEnv(drawn.size, view.rules, seed=seed, threads=threads, autoreset=False), drawn.reshape(-1)
    batch.deal()
    tables["episode"] = batch.tables["episode"]
    batch.tables = tables
    over = tables["phase"] == OVER
    batch.ended[over] = tables[over]
    return batch
