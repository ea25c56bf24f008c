"""What every agent offers."""

import copy
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from euchre_env.engine.game import game_of
from euchre_env.engine.rng import seed_key
from euchre_env.errors import EuchreError
from euchre_env.layout import layout_of
from euchre_env.rules.definition import Rules
from euchre_env.state.tables import require_interchangeable
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

_ROWS_A_CALL = 2**18  # Python sees Ctrl-C only between calls to compiled code


class Agent(ABC):
    """A policy for one set of rules. It keeps no state between decisions, so partners share no memory."""

    Options: ClassVar[type[Settings]] = Settings  # what may follow the colon in its spec
    sees_all = False  # if so, it is given `batch.view(reveal=True)`
    sampled = False  # whether its choices depend on its seed
    repeatable = False  # whether `probabilities` is known to be the same for views that differ only in their nonce
    is_network = False  # whether one network makes all its choices, and so ranks the actions that it does not take
    spec: str | None = None  # the text that `load` made it from, if it came from text

    def __init__(self, name: str, rules: Rules, seed: int, threads: int, options: Any = None) -> None:
        self.name = name
        self.rules = rules
        self.seed = seed
        self.threads = threads
        self.options = self.Options() if options is None else options
        self.games = game_of(rules)
        self.action_names = layout_of(rules).action_names
        self.key = seed_key(seed, "agent")

    def act(self, view: View) -> Array:
        """One action for each row. A row whose seat has no move gets 0, which the environment ignores."""
        self._check(view)
        actions = np.zeros(len(view), np.int64)
        movers = np.flatnonzero(view.tables["legal"])
        for start in range(0, len(movers), _ROWS_A_CALL):
            rows = movers[start : start + _ROWS_A_CALL]
            actions[rows] = self.choose(view if len(rows) == len(view) else view[rows])
        return actions

    @abstractmethod
    def choose(self, view: View) -> Array:
        """`act`, for a view under this agent's rules in which every row has a move to make."""

    def probabilities(self, view: View) -> Array:
        """``(n, actions)``: how likely it is to take each action. Beliefs weigh worlds by this."""
        return np.eye(len(view.action_names), dtype=np.float32)[self.act(view)] * view.action_mask

    def shown(self, view: View) -> View:
        """``view``, with only as much as this agent may see."""
        return view if self.sees_all else view.concealed()

    def under(self, rules: Rules) -> Self:
        """Seat the same player under other house rules, without checking that it was trained for them.

        Parameters
        ----------
        rules
            Rules with the same cards, seats and actions as its own.

        Returns
        -------
        Agent
            A shallow copy, in which any agents that it delegates to have the new rules too.

        Raises
        ------
        EuchreError
            If the rules have other cards, seats or actions.
        """
        require_interchangeable(self.rules, rules)
        twin = copy.copy(self)
        twin.rules, twin.games = rules, game_of(rules)
        vars(twin).update({key: inner.under(rules) for key, inner in vars(self).items() if isinstance(inner, Agent)})
        return twin

    @property
    def label(self) -> str:
        """The name to show wherever it is listed."""
        return f"{self.name} (sees all hands)" if self.sees_all else self.name

    def describe(self) -> dict[str, Any]:
        """What a result records about it."""
        play = "sampled" if self.sampled else "greedy"
        return {
            "name": self.label,
            "play": play,
            "sees_all": self.sees_all,
            "options": self.options.model_dump(),
        }

    def _check(self, view: View) -> None:
        if not isinstance(view, View):
            raise EuchreError(f"{self.name} acts on a View, such as batch.view(), not a {type(view).__name__}")
        if view.rules is not self.rules and view.rules != self.rules:
            raise EuchreError(f"{self.name} was loaded for {self.rules}, and this view is of {view.rules}")
        if self.sees_all and not view.revealed:
            raise EuchreError(f"{self.name} sees all hands: give it batch.view(reveal=True)")
