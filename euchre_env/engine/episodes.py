"""Episodes of one hand or a whole match: the kernels behind the environments."""

from euchre_env.engine.bitsets import has, seat_after
from euchre_env.engine.dealing import shuffle, start_hand
from euchre_env.engine.encode.observation import STANDARD, write_features, write_mask
from euchre_env.engine.encode.relative_suits import frame_of, true_action
from euchre_env.engine.game import Game
from euchre_env.engine.jit.decorators import Flag, Word, inlined, kernel, record_dtype, rule
from euchre_env.engine.jit.intrinsics import copy_record, either, lowest, prefetch, zero_array
from euchre_env.engine.moves import forfeit, make_move, play_out
from euchre_env.engine.scoring import hand_reward, score_match
from euchre_env.engine.table import MAX_SEATS, NONE, OVER, RUNNING, TERMINATED, TRUNCATED, Table
from euchre_env.util.types import Array


class Mode:
    """How an environment runs its episodes."""

    key: Word  # from the seed and the purpose
    stride: Word  # from the number of a table's episode to that of its next
    whole_match: Flag
    autoreset: Flag
    skip_forced: Flag
    relative_suits: Flag
    forfeits: Flag


MODE = record_dtype(Mode)

HAND_OVER = 4  # with a table's status, what `advance` reports
_STATUS = 3
_AHEAD = 6  # tables between the one being stepped and the one being fetched


@rule
def start_episode(game: Game, mode: Mode, table: Table, episode: int) -> None:
    table.episode = episode
    table.hand_number = table.winners = 0
    table.status = RUNNING
    for side in range(MAX_SEATS):
        table.score[side] = table.games[side] = 0
    start_hand(game, table, shuffle(game, table, mode.key))


@inlined
def legal_move(game: Game, mode: Mode, table: Table, action: int) -> int:
    """The move that the caller means by ``action``, or NONE if it is illegal."""
    return _legal_move(game, mode.relative_suits, table, action)


@inlined
def _legal_move(game: Game, relative_suits: bool, table: Table, action: int) -> int:
    if not 0 <= action < game.actions:
        return NONE
    if relative_suits:
        action = true_action(game, action, frame_of(game, table, table.player))
    return action if has(table.legal, action) else NONE


@inlined
def advance(game: Game, mode: Mode, table: Table, ended: Table, move: int, rewards: Array) -> int:
    """Make a move, or forfeit for NONE. Returns the episode's status, plus HAND_OVER if a hand ended."""
    for seat in range(game.seats):
        rewards[seat] = 0
    return _advance_unpaid(game, mode, table, ended, move, rewards)


@inlined
def _advance_unpaid(game: Game, mode: Mode, table: Table, ended: Table, move: int, rewards: Array) -> int:
    """`advance`, for ``rewards`` that are zero already."""
    if table.status != RUNNING:
        return table.status
    if move == NONE:
        forfeit(game, table)
    while move != NONE:
        make_move(game, table, move)
        forced = mode.skip_forced and table.legal != 0 and table.legal & (table.legal - 1) == 0
        move = lowest(table.legal) if forced else NONE
    return _close_hand(game, mode, table, ended, rewards) | HAND_OVER if table.phase == OVER else RUNNING


@rule
def _close_hand(game: Game, mode: Mode, table: Table, ended: Table, rewards: Array) -> int:
    copy_record(ended, table)  # with the score that the hand was played at
    if mode.whole_match:
        score_match(game, table, rewards)
    else:
        table.status = TERMINATED
        for seat in range(game.seats):
            rewards[seat] = hand_reward(game, table, seat)
    status = ended.status = table.status
    ended.winners = table.winners
    if status == RUNNING:
        table.hand_number += 1
        shuffle(game, table, mode.key)
        start_hand(game, table, seat_after(game, table.dealer, 1))
    elif mode.autoreset:
        start_episode(game, mode, table, table.episode + mode.stride)
    return status


@inlined
def _show(like: Game, game: Game, relative: bool, table: Table, seat: int, observation: Array, mask: Array) -> None:
    """``like`` is any game with the layout of ``game``."""
    frame = frame_of(like, table, seat) if relative else 0
    if len(observation):
        write_features(like, game, table, seat, frame, observation)
    write_mask(like, either(seat == table.player, table.legal, 0), frame, mask)


@kernel
def start_episodes(games: Array, modes: Array, tables: Array, episodes: Array) -> None:
    for row in range(len(tables)):
        start_episode(games[0], modes[0], tables[row], episodes[row])


@kernel
def start_hands(games: Array, tables: Array, dealers: Array) -> None:
    """Deal each table's deck as it lies."""
    for row in range(len(tables)):
        start_hand(games[0], tables[row], dealers[row])


@rule
def _first_refused(game: Game, mode: Mode, tables: Array, actions: Array) -> int:
    if mode.forfeits:  # an id that is no action at all is the caller's bug, but NONE asks for the forfeit
        for row in range(len(tables)):
            if not NONE <= actions[row] < game.actions and tables[row].legal != 0:
                return row
        return NONE
    if mode.relative_suits:
        return _find_illegal(game, True, tables, actions)
    return _find_illegal(game, False, tables, actions)  # a loop so short that many of its cache misses overlap


@inlined
def _find_illegal(game: Game, relative_suits: bool, tables: Array, actions: Array) -> int:
    for row in range(len(tables)):
        if _legal_move(game, relative_suits, tables[row], actions[row]) == NONE and tables[row].legal != 0:
            return row
    return NONE


@kernel
def first_refused(games: Array, modes: Array, tables: Array, actions: Array) -> int:
    return _first_refused(games[0], modes[0], tables, actions)


@kernel
def step_tables(
    games: Array,
    modes: Array,
    checked: bool,
    tables: Array,
    ended: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    players: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    hand_over: Array,
) -> int:
    """Make a move at each table. With no columns in ``observations``, none are made.

    Returns NONE; or, unless the actions are already ``checked``, the first table whose action is refused, in which
    case no table has moved.
    """
    game, mode = games[0], modes[0]
    refused = NONE if checked else _first_refused(game, mode, tables, actions)
    if refused == NONE:
        arrays = (tables, ended, actions, observations, masks, players, rewards, terminated, truncated, hand_over)
        if game.standard_layout:
            _step_rows(STANDARD[0], game, mode, arrays)
        else:
            _step_rows(game, game, mode, arrays)
    return refused


@inlined
def _step_rows(like: Game, game: Game, mode: Mode, arrays: tuple[Array, ...]) -> None:
    tables, ended, actions, observations, masks, players, rewards, terminated, truncated, hand_over = arrays
    relative_suits = mode.relative_suits
    zero_array(rewards)
    for flags in (terminated, truncated, hand_over):
        zero_array(flags)
    for row in range(len(tables)):
        table = tables[row]
        prefetch(table, _AHEAD)
        move = _legal_move(like, relative_suits, table, actions[row])
        report = _advance_unpaid(game, mode, table, ended[row], move, rewards[row])
        if report != RUNNING:
            terminated[row] = report & _STATUS == TERMINATED
            truncated[row] = report & _STATUS == TRUNCATED
            hand_over[row] = report >= HAND_OVER
        players[row] = table.player
        _show(like, game, relative_suits, table, table.player, observations[row], masks[row])


@kernel
def observe_tables(
    games: Array, relative_suits: bool, tables: Array, seats: Array, observations: Array, masks: Array
) -> None:
    game = games[0]
    if game.standard_layout:
        for row in range(len(tables)):
            _show(STANDARD[0], game, relative_suits, tables[row], seats[row], observations[row], masks[row])
    else:
        for row in range(len(tables)):
            _show(game, game, relative_suits, tables[row], seats[row], observations[row], masks[row])


@kernel
def step_one(games: Array, modes: Array, tables: Array, ended: Array, action: int, rewards: Array) -> int:
    """One move at a lone table. Returns ``8 * report + player``, or NONE for a refused action, as NONE is."""
    game, mode, table = games[0], modes[0], tables[0]
    move = legal_move(game, mode, table, action)
    if move == NONE and (action == NONE or not mode.forfeits):
        return NONE
    result: int = 8 * advance(game, mode, table, ended[0], move, rewards) + table.player
    return result


@kernel
def observe_one(games: Array, tables: Array, seat: int, observation: Array, mask: Array) -> None:
    _show(games[0], games[0], False, tables[0], seat, observation, mask)


@kernel
def play_random_hands(games: Array, modes: Array, tables: Array, hands: int) -> int:
    """Deal and play out ``hands`` hands at one table. Returns the number of decisions."""
    game, mode, table, decisions = games[0], modes[0], tables[0], 0
    for episode in range(hands):
        start_episode(game, mode, table, episode)
        play_out(game, table, table.nonce)
        decisions += table.moves
    return decisions
