"""`Agent`: the base class of every agent."""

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

_ROWS_PER_CALL = 2**18  # the maximum for one call of `choose`, since Python cannot notice Ctrl-C in compiled code


class Agent(ABC):
    """A policy for one set of rules. A subclass implements `choose`, and callers use `act`.

    An agent keeps no state between decisions, so partners cannot share information through it.

    Parameters
    ----------
    name
        What to call it in results and messages.
    rules
        The game that it plays.
    seed
        The seed of its random choices.
    threads
        The most threads that it may use.
    options
        An instance of `Options`, or None for the defaults.

    Attributes
    ----------
    Options
        The class of its options, which follow the colon in a spec such as ``pimc:worlds=20``.
    sees_all
        Whether it must be given the hidden cards, as by ``batch.view(reveal=True)``.
    sampled
        Whether its choices depend on its seed.
    repeatable
        Whether `probabilities` is known not to depend on a table's nonce, the number that seeds random choices at that
        table. If so, one result can be reused for views that are otherwise equal.
    is_network
        Whether a single network makes all its choices, and therefore also ranks the actions that it does not take.
    spec
        The text that `load` made it from, or None if it did not come from text.
    """

    Options: ClassVar[type[Settings]] = Settings
    sees_all = False
    sampled = False
    repeatable = False
    is_network = False
    spec: str | None = None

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
        """Choose an action for each row of a view.

        Parameters
        ----------
        view
            The positions, from `BatchEnv.view`.

        Returns
        -------
        numpy.ndarray
            ``(n,)`` action ids. A row whose seat has no move gets 0, which the environment ignores.

        Raises
        ------
        EuchreError
            If ``view`` is not a `View` under this agent's rules, or is concealed when the agent needs the hidden cards.
        """
        self._check(view)
        actions = np.zeros(len(view), np.int64)
        movers = np.flatnonzero(view.tables["legal"])
        for start in range(0, len(movers), _ROWS_PER_CALL):
            rows = movers[start : start + _ROWS_PER_CALL]
            actions[rows] = self.choose(view if len(rows) == len(view) else view[rows])
        return actions

    @abstractmethod
    def choose(self, view: View) -> Array:
        """Choose the actions for `act`. A subclass must implement this.

        Parameters
        ----------
        view
            Positions under this agent's rules, in which every row has a move to make.

        Returns
        -------
        numpy.ndarray
            ``(n,)``: the id of a legal action for each row.
        """

    def probabilities(self, view: View) -> Array:
        """Return the probability that the agent takes each action. `beliefs` uses this to weight worlds.

        The default gives probability 1 to the action that `act` chooses.

        Parameters
        ----------
        view
            The positions, as for `act`.

        Returns
        -------
        numpy.ndarray
            ``(n, actions)`` probabilities, which are 0 for illegal actions.
        """
        return np.eye(len(view.action_names), dtype=np.float32)[self.act(view)] * view.action_mask

    def visible_part(self, view: View) -> View:
        """Remove from a view whatever this agent may not see.

        Parameters
        ----------
        view
            A view, which may be revealed.

        Returns
        -------
        View
            The same view if the agent `sees_all`, and otherwise a concealed one.
        """
        return view if self.sees_all else view.concealed()

    def under(self, rules: Rules) -> Self:
        """Make a copy that plays under other house rules, without checking that it was trained for them.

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
        clone = copy.copy(self)
        clone.rules, clone.games = rules, game_of(rules)
        vars(clone).update({key: inner.under(rules) for key, inner in vars(self).items() if isinstance(inner, Agent)})
        return clone

    @property
    def label(self) -> str:
        """The name to show in results, with a warning added if the agent sees all hands."""
        return f"{self.name} (sees all hands)" if self.sees_all else self.name

    def describe(self) -> dict[str, Any]:
        """Describe the agent, for the record that a result keeps of it.

        Returns
        -------
        dict
            Its ``name``, its ``play`` (sampled or greedy), ``sees_all`` and its ``options``. A subclass may add more.
        """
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
