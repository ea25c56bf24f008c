"""`oracle`: perfect play with every card visible."""

from typing import Any

from euchre_env.agents.base import Agent
from euchre_env.agents.search_agents.tie_breaks import best_actions
from euchre_env.agents.solver.solve import solve_actions
from euchre_env.agents.solver.supported_rules import require_solvable
from euchre_env.rules.definition import Rules
from euchre_env.state.view import View
from euchre_env.util.types import Array


class Oracle(Agent):
    """Takes the solver's best action. Against any opponent, it scores at least the deal's double-dummy value."""

    sees_all = True

    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        require_solvable(rules, name)
        super().__init__(name, rules, seed, threads, options)

    def choose(self, view: View) -> Array:
        """Solve each row, and return an action with the best value."""
        return best_actions(view, solve_actions(view, self.threads))
