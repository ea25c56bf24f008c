"""Taking back a step that was interrupted. Each table is replayed from its deal, so stepping keeps no backup."""

from euchre_env.engine.dealing import start_hand
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import kernel, rule
from euchre_env.engine.jit.intrinsics import copy_record, count
from euchre_env.engine.moves import make_move
from euchre_env.engine.table import NONE, RUNNING, Table
from euchre_env.util.types import Array


@kernel
def take_back_step(games: Array, modes: Array, spare: Array, tables: Array, ended: Array, hand_over: Array) -> None:
    """Undo `step_tables`, given its ``hand_over`` as int8. Rows are marked NONE there, so none is undone twice."""
    game, played = games[0], spare[0]
    for row in range(len(tables)):
        table = tables[row]
        if hand_over[row] == 1:
            copy_record(table, ended[row])
            table.status, table.winners, ended[row].phase = RUNNING, 0, NONE
        if hand_over[row] != NONE and table.status == RUNNING:  # an idle table did not move
            copy_record(played, table)
            if played.forfeiter != NONE:  # a forfeit is not in the history
                kept = played.moves
            elif modes[0].skip_forced:
                kept = _replay(game, played, played.moves, table)
            else:
                kept = played.moves - 1
            _replay(game, played, kept, table)
        hand_over[row] = NONE


@rule
def _replay(game: Game, played: Table, moves: int, table: Table) -> int:
    """Deal again and make the first ``moves`` of a hand. Returns the place of the last that was not forced, or 0."""
    start_hand(game, table, played.dealer)
    last_choice = 0
    for move in range(moves):
        if count(table.legal) > 1:
            last_choice = move
        make_move(game, table, int(played.action[move]))
    return last_choice
