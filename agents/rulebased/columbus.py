"""`columbus`: the ploys of The Columbus Book of Euchre, laid over another agent."""

from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import create_model

from euchre_env.agents.base import Agent
from euchre_env.agents.rulebased.heuristic.agent import choose_among
from euchre_env.agents.rulebased.ploys.catalogue import PLOYS, consult_ploys
from euchre_env.agents.rulebased.ploys.moment import SILENT
from euchre_env.agents.specs import AgentLike, load
from euchre_env.engine.table import NONE
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

_BOOKS_GAME = {"seats": 4, "teams": "fixed", "deck": 24, "hand_size": 5, "bidding": "upcard", "countdown": False}
_SWITCHES: dict[str, Any] = {ploy.name: (bool | None, None) for ploy in PLOYS}


class _Overlay(Settings):
    over: str = "heuristic"  # a spec, with `;` for its commas
    ploys: bool = True  # false turns off every ploy that is not switched on by name


class Advice(NamedTuple):
    """What the book says on each row of a view."""

    ploy: Array  # the name of the first ploy that fires, or ""
    allowed: Array  # (n, actions) bool: what it leaves open; every legal action where none fires
    action: Array  # what it plays unless the agent beneath picks another allowed action; -1 where none fires


class Columbus(Agent):
    """The first ploy that fires narrows the choice, and the agent beneath chooses within that.

    Where the agent beneath wants an action that the ploy rules out, the heuristic chooses within it instead.
    """

    options: Any
    Options = create_model("ColumbusOptions", __base__=_Overlay, __module__=__name__, **_SWITCHES)

    def __init__(
        self, name: str, rules: Rules, seed: int, threads: int, options: Any = None, beneath: AgentLike | None = None
    ) -> None:
        super().__init__(name, rules, seed, threads, options)
        if faults := [f"{key}={value}".lower() for key, value in _BOOKS_GAME.items() if getattr(rules, key) != value]:
            raise EuchreError(f"the Columbus book does not cover {rules}: columbus needs {', '.join(faults)}")
        self.beneath = load(self.options.over.replace(";", ",") if beneath is None else beneath, rules, seed, threads)
        self.sees_all, self.sampled = self.beneath.sees_all, self.beneath.sampled
        switches = [getattr(self.options, ploy.name) for ploy in PLOYS]
        self._on = np.array(
            [
                self.options.ploys and ploy.default if on is None else on
                for ploy, on in zip(PLOYS, switches, strict=True)
            ]
        )

    @classmethod
    def over(cls, agent: AgentLike, rules: RulesLike = "standard", seed: int = 0, **switches: bool) -> Self:
        """``columbus:over=...`` for agents and functions as well as specs."""
        beneath = load(agent, rules, seed)
        name = ",".join([*(f"{key}={on}".lower() for key, on in switches.items()), f"over={beneath.name}"])
        options = cls.Options(over=beneath.name, **switches)
        return cls(f"columbus:{name}", beneath.rules, seed, beneath.threads, options, beneath)

    @property
    def ploys(self) -> list[str]:
        """The names of those that are on, in the order that they are tried."""
        return [ploy.name for ploy, on in zip(PLOYS, self._on, strict=True) if on]

    def triggers(self, view: View) -> dict[str, Array]:
        """For every ploy, on or off and whatever comes before it, the rows where it would narrow the choice."""
        met = self._consult(self._own_view(view)) != SILENT
        return {ploy.name: met[:, index] for index, ploy in enumerate(PLOYS)}

    def advise(self, view: View) -> Advice:
        """Which ploy fires on each row, and what it would play. It needs no hidden cards."""
        ploy, allowed, action = self._first_match(self._own_view(view))
        names = np.array([*(ploy.name for ploy in PLOYS), ""])
        return Advice(names[ploy], _as_mask(allowed, len(self.action_names)), action)

    def choose(self, view: View) -> Array:
        _, allowed, actions = self._first_match(view.concealed())
        rows = np.flatnonzero(np.bitwise_count(allowed) + (actions == NONE) > 1)
        if len(rows):
            wanted = self.beneath.act(self.shown(view[rows]))
            # An illegal wish that no ploy overrules goes on to the environment, which names the fault.
            stands = (actions[rows] == NONE) | (allowed[rows] >> wanted & 1 == 1)
            actions[rows[stands]] = wanted[stands]
        return actions

    def probabilities(self, view: View) -> Array:
        self._check(view)
        _, allowed, actions = self._first_match(view.concealed())
        chances = self.beneath.probabilities(self.shown(view))
        kept, fired = chances * _as_mask(allowed, len(self.action_names)), np.flatnonzero(actions != NONE)
        kept[fired, actions[fired]] += (chances - kept)[fired].sum(axis=1)
        return kept

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"options": {"ploys": self.ploys}, "over": self.beneath.describe()}

    def _own_view(self, view: View) -> View:
        """The book needs no revealed view, even when the agent beneath does."""
        if not (isinstance(view, View) and view.rules == self.rules):
            self._check(view)
        return view.concealed()

    def _consult(self, view: View) -> Array:
        allowed = np.empty((len(view), len(PLOYS)), np.int64)
        consult_ploys(self.games, view.tables, allowed)
        return allowed

    def _first_match(self, view: View) -> tuple[Array, Array, Array]:
        """For each row the ploy or NONE, the set of actions left open, and the ploy's own choice or NONE."""
        answers = self._consult(view)
        fires = (answers != SILENT) & self._on
        ploy = np.where(fires.any(axis=1), fires.argmax(axis=1), NONE)
        rows = np.flatnonzero(ploy != NONE)
        allowed, actions, chosen = np.array(view.tables["legal"]), np.full(len(view), NONE), np.empty_like(rows)
        allowed[rows] = answers[rows, ploy[rows]]
        choose_among(self.games, view[rows].tables, allowed[rows], chosen)
        actions[rows] = chosen
        return ploy, allowed, actions


def _as_mask(sets: Array, actions: int) -> Array:
    return np.asarray(sets[:, None] >> np.arange(actions) & 1 == 1)
