"""`Agent`: the base class of every agent."""

import copy
from typing import Any, ClassVar, Self, overload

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


class Agent:
    """A policy for one set of rules. A subclass implements `choose`, and callers use `act`.

    An agent keeps no state between decisions, so partners cannot share information through it. One that needs to
    remember defines `initial_memory` and ``act(view, memory)``, and the caller keeps a memory for each table and seat.

    A subclass may have a constructor of its own, which need not call this one. `load` gives it its rules, seed and
    threads.

    Parameters
    ----------
    name
        What to call it in results and messages.
    rules
        The game that it plays, or None to leave that to `load`.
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
    is_slow
        Whether its decisions take long however many are batched. If so, `match` plays a few games at a time.
    spec
        The text that `load` made it from, or None if it did not come from text.
    has_fixed_rules
        Whether it was built or loaded for one game. If not, each `load` makes a copy of it for the game at hand.
    """

    Options: ClassVar[type[Settings]] = Settings
    sees_all = False
    sampled = False
    repeatable = False
    is_network = False
    is_slow = False
    spec: str | None = None
    has_fixed_rules = False

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        """Set the default name here, since a subclass's constructor may not call `Agent`'s."""
        agent = super().__new__(cls)
        if not hasattr(cls, "name"):
            agent.name = cls.__name__
        return agent

    def __init__(
        self, name: str | None = None, rules: Rules | None = None, seed: int = 0, threads: int = 1, options: Any = None
    ) -> None:
        self.name: str = name or self.name
        if options is not None or not hasattr(self, "options"):
            self.options = self.Options() if options is None else options
        if rules is not None:
            self.bind(rules, seed, threads)

    def bind(self, rules: Rules, seed: int, threads: int) -> None:
        """Give the agent its game. `load` calls this.

        Parameters
        ----------
        rules, seed, threads
            As for the constructor.
        """
        self.rules, self.seed, self.threads, self.has_fixed_rules = rules, seed, threads, True
        self.games = game_of(rules)
        self.action_names = layout_of(rules).action_names
        self.key = seed_key(seed, "agent")
        if not hasattr(self, "options"):
            self.options = self.Options()

    def for_game(self, rules: Rules, seed: int, threads: int) -> Self:
        """Make a copy, ready to play, of an agent that has no fixed rules. `load` calls this.

        Parameters
        ----------
        rules, seed, threads
            As for the constructor.

        Returns
        -------
        Agent
            A shallow copy, on which `bind` and `prepare` have been called.
        """
        agent = copy.copy(self)
        agent.bind(rules, seed, threads)
        agent.prepare()
        return agent

    def prepare(self) -> None:
        """Do any setting up that needs the rules, seed or threads. `load` calls this last, on a user's agent."""

    @overload
    def act(self, view: View) -> Array: ...
    @overload
    def act(self, view: View, memory: Array) -> tuple[Array, Array]: ...
    def act(self, view: View, memory: Array | None = None) -> Array | tuple[Array, Array]:
        """Choose an action for each row of a view.

        Parameters
        ----------
        view
            The positions, from `BatchEnv.view`.
        memory
            For an agent that `has_memory`: what each row's seat remembers.

        Returns
        -------
        actions : numpy.ndarray
            ``(n,)`` action ids. A row whose seat has no move gets 0, which the environment ignores.
        memory : numpy.ndarray
            Only if ``memory`` was given: what each row's seat remembers after the move.

        Raises
        ------
        EuchreError
            If ``view`` is not a `View` under this agent's rules, or is concealed when the agent needs the hidden cards;
            or if ``memory`` is missing, or given to an agent that has none.
        """
        self._check(view, memory)
        actions = np.zeros(len(view), np.int64)
        movers = np.flatnonzero(view.tables["legal"])
        if memory is not None:
            if len(movers) == len(view) > 0:
                return self.choose_with_memory(view, memory)
            memory = memory.copy()
            if len(movers):
                actions[movers], memory[movers] = self.choose_with_memory(view[movers], memory[movers])
            return actions, memory
        for start in range(0, len(movers), _ROWS_PER_CALL):
            rows = movers[start : start + _ROWS_PER_CALL]
            actions[rows] = self.choose(view if len(rows) == len(view) else view[rows])
        return actions

    def choose(self, view: View) -> Array:
        """Choose the actions for `act`. A subclass implements this, or else `act` itself.

        Parameters
        ----------
        view
            Positions under this agent's rules, in which every row has a move to make.

        Returns
        -------
        numpy.ndarray
            ``(n,)``: the id of a legal action for each row.

        Raises
        ------
        EuchreError
            If the subclass implements neither.
        """
        raise EuchreError(f"{self.name} must define choose(view) or act(view)")

    @property
    def has_memory(self) -> bool:
        """Whether the caller must keep a memory for it. That is so if it defines `initial_memory`."""
        return type(self).initial_memory is not Agent.initial_memory

    def initial_memory(self, n: int) -> Array:
        """Return the memory with which seats start an episode.

        Parameters
        ----------
        n
            The number of seats.

        Returns
        -------
        numpy.ndarray
            An array with ``n`` rows, of any shape and type.
        """
        return np.empty((n, 0))

    def choose_with_memory(self, view: View, memory: Array) -> tuple[Array, Array]:
        """Do as `choose`, for an agent that `has_memory`. A subclass implements this, or else `act` itself.

        Parameters
        ----------
        view
            Positions under this agent's rules, in which every row has a move to make.
        memory
            What each row's seat remembers.

        Returns
        -------
        actions : numpy.ndarray
            ``(n,)``: the id of a legal action for each row.
        memory : numpy.ndarray
            What each row's seat remembers after the move.

        Raises
        ------
        EuchreError
            If the subclass implements neither.
        """
        raise EuchreError(f"{self.name} has initial_memory(n), so it must define act(view, memory)")

    def follow(self, view: View, memory: Array) -> Array:
        """Update the memory for moves that were made without asking the agent, such as forced ones.

        Parameters
        ----------
        view, memory
            As for `choose_with_memory`.

        Returns
        -------
        numpy.ndarray
            The memory that `act` returns.
        """
        return self.act(view, memory)[1]

    def hand_over(self, view: View, memory: Array) -> Array:
        """Update the memory at the end of a hand. By default it stays as it is.

        Parameters
        ----------
        view
            Finished hands, as each row's seat saw them.
        memory
            What each row's seat remembers.

        Returns
        -------
        numpy.ndarray
            The memory with which each row's seat starts its next hand.
        """
        return memory

    def probabilities(self, view: View, memory: Array | None = None) -> Array:
        """Return the probability that the agent takes each action. `beliefs` uses this to weight worlds.

        The default gives probability 1 to the action that `act` chooses.

        Parameters
        ----------
        view, memory
            As for `act`.

        Returns
        -------
        numpy.ndarray
            ``(n, actions)`` probabilities, which are 0 for illegal actions.
        """
        actions = self.act(view) if memory is None else self.act(view, memory)[0]
        return np.eye(len(view.action_names), dtype=np.float32)[actions] * view.action_mask

    def delegates(self) -> list["Agent"]:
        """List the agents that this one holds.

        Returns
        -------
        list of Agent
            Those among its attributes, alone or in a tuple.
        """
        held = (each for value in vars(self).values() for each in (value if isinstance(value, tuple) else [value]))
        return [each for each in held if isinstance(each, Agent)]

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
        for key, held in vars(self).items():
            if isinstance(held, Agent):
                vars(clone)[key] = held.under(rules)
            elif type(held) is tuple:
                vars(clone)[key] = tuple(each.under(rules) if isinstance(each, Agent) else each for each in held)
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

    def _check(self, view: View, memory: Array | None = None) -> None:
        self._check_game(view)
        if self.sees_all and not view.revealed:
            raise EuchreError(f"{self.name} sees all hands: give it batch.view(reveal=True)")
        if memory is None:
            if self.has_memory:
                raise EuchreError(f"{self.name} has memory, and was asked to act without it")
        elif not self.has_memory:
            raise EuchreError(f"{self.name} has no memory: call act(view)")
        elif not isinstance(memory, np.ndarray) or memory.shape[:1] != (len(view),):
            raise EuchreError(f"{self.name} needs its memory as an array with a row for each of the view's {len(view)}")

    def _check_game(self, view: View) -> None:
        if not isinstance(view, View):
            raise EuchreError(f"{self.name} acts on a View, such as batch.view(), not a {type(view).__name__}")
        if not self.has_fixed_rules and getattr(self, "rules", None) != view.rules:  # it is used without `load`
            self.bind(view.rules, seed=0, threads=1)
            self.has_fixed_rules = False
            self.prepare()
        if view.rules is not self.rules and view.rules != self.rules:
            raise EuchreError(f"{self.name} was loaded for {self.rules}, and this view is of {view.rules}")
