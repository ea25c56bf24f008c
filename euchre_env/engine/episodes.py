"""The compiled code behind the environments: starting, stepping and observing episodes of one hand or a whole match.

Kernels take the `Game` and the `Mode` as arrays of one record, ``games`` and ``modes``. Most of their other arrays
have a row for each table. ``ended`` holds a copy of the last hand that finished at each table, because the table
itself may be dealt its next hand in the same step.
"""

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
    """A record of the options that say how an environment runs its episodes."""

    key: Word  # the random key for the deals, made from the seed and the purpose
    stride: Word  # added to a table's episode number to give its next one
    whole_match: Flag  # an episode is a match, not a single hand
    autoreset: Flag  # start the next episode as soon as one ends
    skip_forced: Flag  # when only one move is legal, make it without asking
    relative_suits: Flag  # observations and action ids are in relative suits
    forfeits: Flag  # an illegal action forfeits the hand, instead of being refused


MODE = record_dtype(Mode)

# `advance` returns a "report": the episode's status in the low two bits, plus HAND_OVER if a hand has just ended.
HAND_OVER = 4
_STATUS_BITS = 3
_PREFETCH_DISTANCE = 6  # while one table is stepped, the table this many rows later is loaded into the CPU's cache


@rule
def start_episode(game: Game, mode: Mode, table: Table, episode: int) -> None:
    """Reset a table's score, and deal the first hand of the episode with this number."""
    table.episode = episode
    table.hand_number = table.winners = 0
    table.status = RUNNING
    for side in range(MAX_SEATS):
        table.score[side] = table.games[side] = 0
    start_hand(game, table, shuffle(game, table, mode.key))


@inlined
def legal_move(game: Game, mode: Mode, table: Table, action: int) -> int:
    """Return the true id of ``action``, which may be in relative suits, or NONE if it is illegal."""
    return _legal_move(game, mode.relative_suits, table, action)


@inlined
def _legal_move(game: Game, relative_suits: bool, table: Table, action: int) -> int:
    """Do the work of `legal_move`. ``relative_suits`` is an argument so that a caller can pass a constant."""
    if not 0 <= action < game.actions:
        return NONE
    if relative_suits:
        action = true_action(game, action, frame_of(game, table, table.player))
    return action if has(table.legal, action) else NONE


@inlined
def advance(game: Game, mode: Mode, table: Table, ended: Table, move: int, rewards: Array) -> int:
    """Make a legal move, or forfeit the hand if ``move`` is NONE, and write each seat's reward to ``rewards``.

    Return the episode's status, plus HAND_OVER if a hand ended. After an autoreset, it is the status of the episode
    that ended. A table whose episode was already over is left as it is.
    """
    for seat in range(game.seats):
        rewards[seat] = 0
    return _advance_without_zeroing(game, mode, table, ended, move, rewards)


@inlined
def _advance_without_zeroing(game: Game, mode: Mode, table: Table, ended: Table, move: int, rewards: Array) -> int:
    """Do the work of `advance`, for a caller that has already set ``rewards`` to zero."""
    if table.status != RUNNING:
        return table.status
    if move == NONE:
        forfeit(game, table)
    while move != NONE:
        make_move(game, table, move)
        # `x & (x - 1)` clears the lowest set bit, so it is 0 when only one action is legal.
        forced = mode.skip_forced and table.legal != 0 and table.legal & (table.legal - 1) == 0
        move = lowest(table.legal) if forced else NONE
    return _finish_hand(game, mode, table, ended, rewards) | HAND_OVER if table.phase == OVER else RUNNING


@rule
def _finish_hand(game: Game, mode: Mode, table: Table, ended: Table, rewards: Array) -> int:
    """Copy a finished hand to ``ended``, score it, and deal the next if one is due. Return the episode's status."""
    copy_record(ended, table)  # before scoring, so that the copy has the score at which the hand was played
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
def _observe(
    layout_game: Game, game: Game, relative: bool, table: Table, seat: int, observation: Array, mask: Array
) -> None:
    """Write a seat's observation, unless that array is empty, and its action mask, which is all 0 off its turn.

    ``relative`` asks for relative suits. `write_features` explains ``layout_game``.
    """
    frame = frame_of(layout_game, table, seat) if relative else 0
    if len(observation):
        write_features(layout_game, game, table, seat, frame, observation)
    write_mask(layout_game, either(seat == table.player, table.legal, 0), frame, mask)


@kernel
def start_episodes(games: Array, modes: Array, tables: Array, episodes: Array) -> None:
    """Start episode number ``episodes[row]`` at each table."""
    for row in range(len(tables)):
        start_episode(games[0], modes[0], tables[row], episodes[row])


@kernel
def start_hands(games: Array, tables: Array, dealers: Array) -> None:
    """Start a hand at each table from the cards that are already in its ``deck``, without shuffling."""
    for row in range(len(tables)):
        start_hand(games[0], tables[row], dealers[row])


@rule
def _first_refused(game: Game, mode: Mode, tables: Array, actions: Array) -> int:
    """Do the work of `first_refused`, in a form that `step_tables` can call too."""
    if mode.forfeits:
        # Illegal actions forfeit, and so does NONE. Any other id out of range is a bug in the caller, and is refused.
        for row in range(len(tables)):
            if not NONE <= actions[row] < game.actions and tables[row].legal != 0:
                return row
        return NONE
    # Passing constants compiles the loop twice. Without relative suits it is then so short that the processor can wait
    # for the memory of many tables at once.
    if mode.relative_suits:
        return _find_illegal(game, True, tables, actions)
    return _find_illegal(game, False, tables, actions)


@inlined
def _find_illegal(game: Game, relative_suits: bool, tables: Array, actions: Array) -> int:
    """Return the first row whose action is illegal, or NONE. Tables with no move to make are skipped."""
    for row in range(len(tables)):
        if _legal_move(game, relative_suits, tables[row], actions[row]) == NONE and tables[row].legal != 0:
            return row
    return NONE


@kernel
def first_refused(games: Array, modes: Array, tables: Array, actions: Array) -> int:
    """Return the first row whose action must be refused, or NONE. A table whose episode is over accepts any action."""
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
    """Make a move at each table, and fill in the arrays of a `Step`, from ``observations`` to ``hand_over``.

    If ``observations`` has no columns, no observations are written. ``checked`` says that the actions have already
    passed `first_refused`. Otherwise they are checked here, and if one is refused, its row is returned and no table
    moves. A step that is made returns NONE.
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
def _step_rows(layout_game: Game, game: Game, mode: Mode, arrays: tuple[Array, ...]) -> None:
    """Run the loop of `step_tables`. It is inlined twice, once with a constant ``layout_game``: see `STANDARD`."""
    tables, ended, actions, observations, masks, players, rewards, terminated, truncated, hand_over = arrays
    relative_suits = mode.relative_suits
    zero_array(rewards)
    for flags in (terminated, truncated, hand_over):
        zero_array(flags)
    for row in range(len(tables)):
        table = tables[row]
        prefetch(table, _PREFETCH_DISTANCE)
        move = _legal_move(layout_game, relative_suits, table, actions[row])
        report = _advance_without_zeroing(game, mode, table, ended[row], move, rewards[row])
        if report != RUNNING:
            terminated[row] = report & _STATUS_BITS == TERMINATED
            truncated[row] = report & _STATUS_BITS == TRUNCATED
            hand_over[row] = report >= HAND_OVER
        players[row] = table.player
        _observe(layout_game, game, relative_suits, table, table.player, observations[row], masks[row])


@kernel
def observe_tables(
    games: Array, relative_suits: bool, tables: Array, seats: Array, observations: Array, masks: Array
) -> None:
    """Write the observation and the action mask of ``seats[row]`` at each table."""
    game = games[0]
    if game.standard_layout:
        for row in range(len(tables)):
            _observe(STANDARD[0], game, relative_suits, tables[row], seats[row], observations[row], masks[row])
    else:
        for row in range(len(tables)):
            _observe(game, game, relative_suits, tables[row], seats[row], observations[row], masks[row])


@kernel
def step_one(games: Array, modes: Array, tables: Array, ended: Array, action: int, rewards: Array) -> int:
    """Make one move in a batch of one table, and return ``8 * report + player``.

    ``report`` is the result of `advance`, and ``player`` is the next seat to move. If the action is refused, return
    NONE and change nothing. Unlike in `step_tables`, an ``action`` of NONE is refused even when illegal actions
    forfeit.
    """
    game, mode, table = games[0], modes[0], tables[0]
    move = legal_move(game, mode, table, action)
    if move == NONE and (action == NONE or not mode.forfeits):
        return NONE
    result: int = 8 * advance(game, mode, table, ended[0], move, rewards) + table.player
    return result


@kernel
def observe_one(games: Array, tables: Array, seat: int, observation: Array, mask: Array) -> None:
    """Write a seat's observation and action mask, in true suits, for a batch of one table."""
    _observe(games[0], games[0], False, tables[0], seat, observation, mask)


@kernel
def play_random_hands(games: Array, modes: Array, tables: Array, hands: int) -> int:
    """Play ``hands`` hands with random moves at one table, for benchmarks. Return the number of decisions made."""
    game, mode, table, decisions = games[0], modes[0], tables[0], 0
    for episode in range(hands):
        start_episode(game, mode, table, episode)
        play_out(game, table, table.nonce)
        decisions += table.moves
    return decisions
