"""The range of a side's reward in a game, which the confidence intervals need."""

from euchre_env.agents.evaluation.intervals import Bounds
from euchre_env.engine.game import game_of
from euchre_env.rules.definition import Rules


def hand_bounds(rules: Rules) -> Bounds:
    """Return the bounds of a hand's reward: a side's points minus the mean of the other sides' points."""
    game = game_of(rules)[0]
    return Bounds(int(game["fewest_points"]), int(game["most_points"])).of_difference


def match_bounds(rules: Rules) -> Bounds:
    """Return the bounds of a match's reward: -1 and +1, or the most money that a side can lose and win."""
    if not rules.money:
        return Bounds(-1, 1)
    game, hands = game_of(rules)[0], rules.deals or rules.max_hands
    most, fewest = int(game["most_points"]), int(game["fewest_points"])
    top_score = most * hands if rules.deals or not rules.target else rules.target - 1 + most
    owed = rules.stake_per_game + rules.stake_per_point * (top_score - fewest * hands)
    return Bounds(-owed, owed * (rules.sides - 1))
