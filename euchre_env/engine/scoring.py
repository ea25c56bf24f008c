"""The points for a hand, and the end of a game and a match."""

from euchre_env.engine.bitsets import has, side_of, tricks_of
from euchre_env.engine.game import BY_AUCTION, CALL_ACE, Game
from euchre_env.engine.jit.decorators import inlined, kernel, rule
from euchre_env.engine.jit.intrinsics import count, lowest
from euchre_env.engine.table import NONE, TERMINATED, TRUNCATED, Table
from euchre_env.util.types import Array


@inlined
def tricks_needed(game: Game, table: Table, alone: bool) -> int:
    """The fewest tricks with which the makers avoid a euchre."""
    if game.bidding == BY_AUCTION:
        return table.bid
    # In a two-hand game, going alone is always a promise to take every trick.
    if alone and (game.alone_must_march or game.seats == 2):
        return game.hand_size
    return game.hand_size // 2 + 1


@rule
def contract_points(game: Game, table: Table, tricks: int, alone: bool) -> tuple[int, int]:
    """The points of the makers and of the defenders, when the makers take ``tricks``.

    The engine, the solver and training all score a contract here, so a scoring rule is written only once.
    """
    made = tricks >= tricks_needed(game, table, alone)
    if game.bidding == BY_AUCTION:
        return tricks if made else -table.bid, game.hand_size - tricks
    if alone and tricks == game.hand_size:
        return game.lone_march_points, 0
    if made:
        return game.march_points if tricks >= game.march_tricks and not alone else game.made_points, 0
    setback = -1 if game.countdown else 0
    if table.lone_defender != NONE:
        return setback, game.lone_defender_points
    return setback, game.euchred_loner_points if alone else game.euchre_points


@rule
def making_seats(game: Game, table: Table) -> int:
    """The set of seats on the maker's side. In call-ace it reads hidden cards, so it needs an unconcealed table."""
    makers = game.side_seats[table.maker]
    if table.called_suit == NONE:
        return makers
    called = game.suit_cards[table.trump, table.called_suit]
    best_power = count(called) - 2 if game.ace_only else -1
    partner = table.maker
    for seat in range(game.seats):
        cards = (table.hand[seat] | table.played[seat]) & called
        while cards:
            if game.power[table.trump, lowest(cards)] > best_power:
                best_power, partner = game.power[table.trump, lowest(cards)], seat
            cards &= cards - 1
    return makers | 1 << partner


@inlined
def _scores_as_loner(game: Game, table: Table) -> bool:
    """Whether the maker of a finished hand went alone or, in call-ace, found no partner."""
    return table.alone or (game.teams == CALL_ACE and count(table.makers) == 1)


@rule
def score_hand(game: Game, table: Table) -> None:
    """Fill in ``table.points`` for a hand that is over."""
    if table.forfeiter != NONE:
        for side in range(game.sides):
            table.points[side] = game.fewest_points if side == side_of(game, table.forfeiter) else game.most_points
    elif table.maker != NONE:
        table.makers = makers = making_seats(game, table)
        made, defended = contract_points(game, table, tricks_of(game, table, makers), _scores_as_loner(game, table))
        for side in range(game.sides):
            table.points[side] = made if has(makers, side) else defended


@kernel
def mark_euchres(games: Array, tables: Array, euchred: Array) -> None:
    """Set ``euchred[row]`` to whether that table's hand was played out and its makers took too few tricks."""
    game = games[0]
    for row in range(len(tables)):
        table = tables[row]
        needed = tricks_needed(game, table, _scores_as_loner(game, table))
        euchred[row] = table.makers != 0 and tricks_of(game, table, table.makers) < needed


@inlined
def hand_reward(game: Game, table: Table, seat: int) -> float:
    """The points of a seat's side, less the mean of the other sides'."""
    total = 0
    for side in range(game.sides):
        total += table.points[side]
    own = table.points[side_of(game, seat)]
    return own - (total - own) / (game.sides - 1)


@inlined
def best_score(game: Game, table: Table) -> int:
    """The highest score of any side in the current game."""
    best = table.score[0]
    for side in range(1, game.sides):
        best = max(best, table.score[side])
    return best


@inlined
def winning_score(game: Game, table: Table) -> int:
    """The score that wins the game. In a match of fixed length, one more than the leader's score."""
    return game.target or best_score(game, table) + 1


@inlined
def points_needed(game: Game, table: Table, side: int) -> int:
    """How far a side is from `winning_score`."""
    return winning_score(game, table) - table.score[side]


@rule
def score_match(game: Game, table: Table, rewards: Array) -> None:
    """Add a finished hand to the match score. If that ends the match, set its status and each seat's ``rewards``."""
    for side in range(game.sides):
        table.score[side] += table.points[side]
    winners = _game_winners(game, table)
    if winners:
        for side in range(game.sides):
            table.games[side] += has(winners, side)
            table.winners |= (table.games[side] == game.games_to_win) << side
    if table.winners:
        table.status = TERMINATED
        _pay(game, table, rewards)
    elif table.hand_number + 1 >= game.max_hands:
        table.status = TRUNCATED
    elif winners:
        for side in range(game.sides):
            surplus = min(max(table.score[side] - game.target, 0), game.target - 1)
            table.score[side] = surplus if game.lapping and has(winners, side) else 0


@inlined
def _game_winners(game: Game, table: Table) -> int:
    """The set of sides that won the game with this hand. It is empty if the game goes on."""
    if game.bidding == BY_AUCTION:
        if table.forfeiter != NONE:  # a forfeit counts as if the opponent had shot the moon
            return 1 << (1 - table.forfeiter)
        if table.bid == game.hand_size and table.tricks[table.maker] == game.hand_size:
            return 1 << table.maker
    best = best_score(game, table)
    if table.hand_number + 1 < game.deals or (game.target and best < game.target):
        return 0
    leaders = 0
    for side in range(game.sides):
        leaders |= (table.score[side] == best) << side
    bidder_wins_tie = game.bidding == BY_AUCTION and game.target != 0 and count(leaders) == 2
    return 1 << table.maker if bidder_wins_tie else leaders


@inlined
def _pay(game: Game, table: Table, rewards: Array) -> None:
    """Set each seat's reward for a finished match: +1 or -1, or the money won or lost."""
    winners = count(table.winners)
    if winners == game.sides:  # a draw
        return
    top_score, pot = table.score[lowest(table.winners)], 0.0
    for side in range(game.sides):
        if not has(table.winners, side):
            margin = max(top_score - table.score[side], 0)
            owed = game.stake_per_game + game.stake_per_point * margin if game.money else 1.0
            pot += owed
            for seat in range(side, game.seats, game.sides):
                rewards[seat] = -owed
    for seat in range(game.seats):
        if has(table.winners, side_of(game, seat)):
            rewards[seat] = pot / winners if game.money else 1.0
