"""An equilibrium's folder as an agent."""

import hashlib
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from euchre_env.agents.game_tree.records import Seating
from euchre_env.agents.game_tree.strategy_file import StoredStrategy, read_strategy
from euchre_env.agents.game_tree.tabular import TabularAgent, TabularOptions
from euchre_env.agents.game_tree.tree import tree_of
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules
from euchre_env.util.types import Array


@dataclass
class _CheckedWeights:
    """A `Strategy` that checks each subgame's stored weights against its tree, when they are first needed."""

    stored: StoredStrategy
    rules: Rules
    checked: set[int] = field(default_factory=set)

    def __call__(self, number: int, seating: Seating) -> Array:
        if number not in self.checked:
            self.stored.require_fit(number, tree_of(self.rules).subgame(number))
            self.checked.add(number)
        return self.stored.arrays["average"][number][seating.role]


def stored_agent(folder: Path, name: str, rules: Rules, seed: int, options: TabularOptions) -> TabularAgent:
    """Load the strategy in a folder, or raise `EuchreError` if it is damaged or is for other rules."""
    stored, digest = read_strategy(folder, "average"), hashlib.sha256()
    solved = Rules.of(stored.header.rules)
    if rules != solved and not options.transfer:
        raise EuchreError(
            f"{name} is an equilibrium of {solved}, not {rules}: give --rules {solved}, "
            "or to play it under other house rules add :transfer=true"
        )
    for weights in chain(*stored.arrays["average"]):
        digest.update(weights.data)
    details = {"sha256": digest.hexdigest(), "iterations": stored.header.iterations}
    return TabularAgent(_CheckedWeights(stored, solved), details, name, solved, seed, options).under(rules)
