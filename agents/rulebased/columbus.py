"""The `columbus` agent, which applies the ploys (bidding and play maxims) of The Columbus Book of Euchre."""

from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import create_model

from euchre_env.agents.base import Agent
from euchre_env.agents.rulebased.heuristic.agent import choose_among
from euchre_env.agents.rulebased.ploys.catalogue import PLOYS, consult_ploys
from euchre_env.agents.rulebased.ploys.moment import NOT_APPLICABLE
from euchre_env.agents.specs import AgentLike, load
from euchre_env.engine.table import NONE
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.situation import member_mask
from euchre_env.state.view import View
from euchre_env.util.options import Settings
from euchre_env.util.types import Array

_REQUIRED_RULES = {"seats": 4, "teams": "fixed", "deck": 24, "hand_size": 5, "bidding": "upcard", "countdown": False}
_SWITCHES: dict[str, Any] = {ploy.name: (bool | None, None) for ploy in PLOYS}


class _BaseOptions(Settings):
    over: str = "heuristic"  # the spec of the base agent, with `;` in place of its commas
    ploys: bool = True  # false turns off every ploy that is not switched on by name


class PloyAdvice(NamedTuple):
    """The book's advice for each row of a view.

    Attributes
    ----------
    ploy
        ``(n,)`` str. The name of the first enabled ploy that applies, or ``""`` if none does.
    allowed
        ``(n, actions)`` bool. The actions that the ploy allows, or every legal action if none applies.
    action
        ``(n,)`` int. The fallback action, which is played unless the base agent picks another allowed one. The built-in
        `heuristic` chooses it, whatever the base agent is. It is -1 if no ploy applies.
    """

    ploy: Array
    allowed: Array
    action: Array


class Columbus(Agent):
    """An agent that restricts a base agent's choices by the ploys of The Columbus Book of Euchre.

    The first enabled ploy that applies rules out some actions. The base agent's action is played if the ploy allows it,
    and otherwise the heuristic chooses among the allowed ones. Build one with ``agents.load("columbus")`` or
    `Columbus.over`. docs/ploys.md lists the ploys.

    Parameters
    ----------
    name
        The agent's name in results.
    rules
        The game.
    seed
        The seed of the base agent's random choices.
    threads
        The number of threads that the base agent may use.
    options
        A ``Columbus.Options``, with ``over``, ``ploys`` and a switch for each ploy. None gives the defaults.
    beneath
        The base agent, which lies beneath the ploys as they are laid over it. By default it is loaded from
        ``options.over``.

    Raises
    ------
    EuchreError
        If the book does not cover the game, or the base agent cannot be loaded.
    """

    options: Any
    Options = create_model("ColumbusOptions", __base__=_BaseOptions, __module__=__name__, **_SWITCHES)

    def __init__(
        self, name: str, rules: Rules, seed: int, threads: int, options: Any = None, beneath: AgentLike | None = None
    ) -> None:
        super().__init__(name, rules, seed, threads, options)
        if unmet := [
            f"{key}={value}".lower() for key, value in _REQUIRED_RULES.items() if getattr(rules, key) != value
        ]:
            raise EuchreError(f"the Columbus book does not cover {rules}: columbus needs {', '.join(unmet)}")
        self.beneath = load(self.options.over.replace(";", ",") if beneath is None else beneath, rules, seed, threads)
        if self.beneath.has_memory:
            raise EuchreError(f"columbus cannot overrule {self.beneath.name}, which has memory")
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
        """Apply the ploys over any agent, as the spec ``columbus:over=...`` does over another spec.

        Parameters
        ----------
        agent
            The base agent: a spec, an agent or a function.
        rules
            The game: a `Rules`, or a preset with any options.
        seed
            The seed of the base agent's random choices.
        **switches
            Ploys to turn on or off by name. ``ploys=False`` turns off all that are not named.

        Returns
        -------
        Columbus
            The combined agent.

        Raises
        ------
        EuchreError
            If a switch is unknown, the book does not cover the game, or the agent cannot be loaded.
        """
        beneath = load(agent, rules, seed)
        name = ",".join([*(f"{key}={on}".lower() for key, on in switches.items()), f"over={beneath.name}"])
        options = cls.Options(over=beneath.name, **switches)
        return cls(f"columbus:{name}", beneath.rules, seed, beneath.threads, options, beneath)

    @property
    def ploys(self) -> list[str]:
        """The names of the enabled ploys, in the order that they are tried."""
        return [ploy.name for ploy, on in zip(PLOYS, self._on, strict=True) if on]

    def triggers(self, view: View) -> dict[str, Array]:
        """Find where each ploy applies, even if it is disabled or an earlier ploy applies too.

        Parameters
        ----------
        view
            The positions. No hidden card is read.

        Returns
        -------
        dict of str to ndarray
            For each ploy's name, ``(n,)`` bool: whether it would rule out a legal action.

        Raises
        ------
        EuchreError
            If ``view`` is not a `View` of this agent's game.
        """
        applies = consult_ploys(self._concealed_view(view)) != NOT_APPLICABLE
        return {ploy.name: applies[:, index] for index, ploy in enumerate(PLOYS)}

    def advise(self, view: View) -> PloyAdvice:
        """Find the ploy that decides each position, and what it recommends.

        Parameters
        ----------
        view
            The positions. No hidden card is read.

        Returns
        -------
        PloyAdvice
            The ploy, the actions that it allows, and its fallback action, for each row.

        Raises
        ------
        EuchreError
            If ``view`` is not a `View` of this agent's game.
        """
        ploy, allowed, action = self._first_match(self._concealed_view(view))
        names = np.array([*(ploy.name for ploy in PLOYS), ""])
        return PloyAdvice(names[ploy], member_mask(allowed, len(self.action_names)), action)

    def choose(self, view: View) -> Array:
        """Choose an action for each row. Call `act` instead, which validates the view first.

        Parameters
        ----------
        view
            Positions that all have a move to make.

        Returns
        -------
        ndarray
            ``(n,)`` action ids.
        """
        _, allowed, actions = self._first_match(view.concealed())
        # The base agent is asked where no ploy applies, or where the ploy allows more than one action.
        rows = np.flatnonzero(np.bitwise_count(allowed) + (actions == NONE) > 1)
        if len(rows):
            wanted = self.beneath.act(self.visible_part(view[rows]))
            # Where no ploy applies, even an illegal action is passed on, so that the environment reports it.
            accepted = (actions[rows] == NONE) | (allowed[rows] >> wanted & 1 == 1)
            actions[rows[accepted]] = wanted[accepted]
        return actions

    def probabilities(self, view: View, memory: Array | None = None) -> Array:
        """Return the base agent's policy, with the probability of ruled-out actions moved to the fallback action.

        Parameters
        ----------
        view
            The positions.
        memory
            None, since this agent has no memory.

        Returns
        -------
        ndarray
            ``(n, actions)``: the probability of each action.

        Raises
        ------
        EuchreError
            If ``view`` is not a `View` of this agent's game, or is concealed and the base agent sees all hands.
        """
        self._check(view, memory)
        _, allowed, actions = self._first_match(view.concealed())
        chances = self.beneath.probabilities(self.visible_part(view))
        kept, fired = chances * member_mask(allowed, len(self.action_names)), np.flatnonzero(actions != NONE)
        kept[fired, actions[fired]] += (chances - kept)[fired].sum(axis=1)
        return kept

    def describe(self) -> dict[str, Any]:
        """Describe the agent for a result's record.

        Returns
        -------
        dict
            The fields of `Agent.describe`, with the enabled ploys, and the base agent's description under ``"over"``.
        """
        return super().describe() | {"options": {"ploys": self.ploys}, "over": self.beneath.describe()}

    def _concealed_view(self, view: View) -> View:
        """Check that a view is of this game, and hide its unseen cards.

        Unlike `_check`, this accepts a view that is already concealed when the base agent sees all hands.
        """
        if not (isinstance(view, View) and view.rules == self.rules):
            self._check(view)
        return view.concealed()

    def _first_match(self, view: View) -> tuple[Array, Array, Array]:
        """Return each row's first applicable ploy (or NONE), its allowed actions as bits, and its fallback action."""
        answers = consult_ploys(view)
        fires = (answers != NOT_APPLICABLE) & self._on
        ploy = np.where(fires.any(axis=1), fires.argmax(axis=1), NONE)
        rows = np.flatnonzero(ploy != NONE)
        allowed, actions, chosen = np.array(view.tables["legal"]), np.full(len(view), NONE), np.empty_like(rows)
        allowed[rows] = answers[rows, ploy[rows]]
        choose_among(self.games, view[rows].tables, allowed[rows], chosen)
        actions[rows] = chosen
        return ploy, allowed, actions
