"""`oracle`: perfect play with every card in sight."""

from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.search_agents.tie_breaks import best_actions
from euchre_env.agents.solver.solve import solve_actions
from euchre_env.agents.solver.supported_rules import require_solvable
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Array


class Oracle(Agent):
    """Takes the solver's best action. No opponent can hold it below the open-hand value of a deal."""

    sees_all = True

    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        require_solvable(rules, name)
        super().__init__(name, rules, seed, threads, options)

    def choose(self, view: View) -> Array:
        return best_actions(view, solve_actions(view, self.threads))
