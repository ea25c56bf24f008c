"""`oracle`: perfect play with every card in sight."""

from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.search.choosing import best_actions
from euchre_env.agents.search.solver import require_two_sides, solve_actions
from euchre_env.engine.compiled import Array
from euchre_env.rules import Rules
from euchre_env.view import View


class Oracle(Agent):
    """Takes the solver's best action. No opponent can hold it below the open-hand value of a deal."""

    sees_all = True

    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        require_two_sides(rules, name)
        super().__init__(name, rules, seed, threads, options)

    def choose(self, view: View) -> Array:
        return best_actions(view, solve_actions(view, self.threads))
