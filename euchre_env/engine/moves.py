"""One move in a hand. Environments, searches and playouts all go through `make_move`."""

from euchre_env.engine.bidding import legal_calls, make_call
from euchre_env.engine.bitsets import index, nth
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import inlined, rule
from euchre_env.engine.jit.intrinsics import count
from euchre_env.engine.play import legal_cards, play_card
from euchre_env.engine.rng import below, derive
from euchre_env.engine.scoring import score_hand
from euchre_env.engine.table import OVER, PLAY, Table


@inlined
def make_move(game: Game, table: Table, action: int) -> None:
    """Take an action from ``table.legal``. After the hand's last move the phase is OVER and the points are set."""
    move = index(table.moves)
    table.mover[move], table.action[move], table.moves = table.player, action, move + 1
    if table.phase == PLAY:
        play_card(game, table, action)
    else:
        make_call(game, table, action)
    if table.phase == PLAY:
        table.legal = legal_cards(game, table)
    else:
        table.legal = legal_calls(game, table)
        if table.phase == OVER:
            score_hand(game, table)


@rule
def forfeit(game: Game, table: Table) -> None:
    """End the hand with the worst possible score for the player to move."""
    table.forfeiter = table.player
    table.phase = OVER
    table.legal = 0
    score_hand(game, table)


@inlined
def random_action(actions: int, word: int) -> int:
    """Choose uniformly from a non-empty set of actions, using the random 64-bit ``word``."""
    return nth(actions, below(word, count(actions)))


@rule
def play_out(game: Game, table: Table, key: int) -> None:
    """Finish the hand with uniformly random moves."""
    while table.phase != OVER:
        make_move(game, table, random_action(table.legal, derive(key, table.moves)))
