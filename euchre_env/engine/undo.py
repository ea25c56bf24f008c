"""Undoing a step that was interrupted, as by Ctrl-C, so that a step that raises leaves every table as it was.

Each table is restored by replaying its hand from the deal, without the last step's moves. So stepping, which must be
fast, does not have to keep a backup.
"""

from euchre_env.engine.dealing import start_hand
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import kernel, rule
from euchre_env.engine.jit.intrinsics import copy_record, count
from euchre_env.engine.moves import make_move
from euchre_env.engine.table import NONE, RUNNING, Table
from euchre_env.util.types import Array


@kernel
def take_back_step(games: Array, modes: Array, spare: Array, tables: Array, ended: Array, hand_over: Array) -> None:
    """Undo `step_tables` at the tables that it reached.

    ``hand_over`` is that step's array of the same name as int8, with NONE at the tables that the step did not reach.
    Each row is set to NONE once it is undone, so if this call is interrupted too, it can safely be repeated.
    ``spare`` is an array of one table, used as scratch space.
    """
    game, played = games[0], spare[0]
    for row in range(len(tables)):
        table = tables[row]
        if hand_over[row] == 1:  # the table may have been dealt a new hand, so first bring back the finished one
            copy_record(table, ended[row])
            table.status, ended[row].phase = RUNNING, NONE
        if hand_over[row] != NONE and table.status == RUNNING:  # if its episode was over already, it did not move
            copy_record(played, table)
            if played.forfeiter != NONE:  # the step was a forfeit, which adds no move to the history
                kept = played.moves
            elif modes[0].skip_forced:  # the step was the last real choice and the forced moves after it
                kept = replay_moves(game, played, played.moves, table)
            else:
                kept = played.moves - 1
            replay_moves(game, played, kept, table)
        hand_over[row] = NONE


@rule
def replay_moves(game: Game, played: Table, moves: int, table: Table) -> int:
    """Set ``table`` to the hand in ``played`` as it was after its first ``moves`` moves.

    Return the index of the last of those moves that had an alternative, or 0 if none had.
    """
    copy_record(table, played)
    table.status, table.winners = RUNNING, 0
    start_hand(game, table, played.dealer)
    last_choice = 0
    for move in range(moves):
        if count(table.legal) > 1:
            last_choice = move
        make_move(game, table, int(played.action[move]))
    return last_choice
