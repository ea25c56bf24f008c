"""How much a side can win or lose, which is what an interval needs to know of a game."""

from euchre_env.agents.evaluation.intervals import Bounds
from euchre_env.engine.game import game_of
from euchre_env.rules.definition import Rules


def hand_bounds(rules: Rules) -> Bounds:
    """Of a hand's reward: a side's points, less the mean of the other sides'."""
    game = game_of(rules)[0]
    return Bounds(int(game["fewest_points"]), int(game["most_points"])).of_difference


def match_bounds(rules: Rules) -> Bounds:
    """Of a match's reward: +1 and -1, or the money that changes hands."""
    if not rules.money:
        return Bounds(-1, 1)
    game, hands = game_of(rules)[0], rules.deals or rules.max_hands
    most, fewest = int(game["most_points"]), int(game["fewest_points"])
    top_score = most * hands if rules.deals or not rules.target else rules.target - 1 + most
    owed = rules.stake_per_game + rules.stake_per_point * (top_score - fewest * hands)
    return Bounds(-owed, owed * (rules.sides - 1))
