"""The PettingZoo environments: one table of a `BatchEnv`, a move at a time."""

import secrets
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import turn_based_aec_to_parallel

from euchre_env.engine.episodes import HAND_OVER, observe_one, step_one
from euchre_env.engine.table import NONE, RUNNING, TERMINATED, TRUNCATED
from euchre_env.envs.batch import BatchEnv, Episode, Illegal
from euchre_env.envs.spaces import (
    RENDER_FPS,
    RENDER_MODES,
    RenderMode,
    as_action,
    batch_seed,
    checked_render_mode,
    deals_in,
    feature_space,
    masked_space,
    rendered,
)
from euchre_env.errors import EuchreError, unknown
from euchre_env.rules.definition import RulesLike
from euchre_env.state.deal import Deal
from euchre_env.state.view import View
from euchre_env.util.types import Array


class EuchreEnv(AECEnv):  # type: ignore[misc]
    """Euchre as a PettingZoo AEC environment. ``euchre_env.env`` is this class.

    The agents are ``player_0``, ``player_1`` and so on, by seat. Rewards come at the end of the episode. A seat that
    sits out while its partner plays alone gets no turns, but still gets its side's reward.

    Parameters
    ----------
    rules
        The game: a `Rules`, or a preset with any options.
    episode
        ``"hand"`` or ``"match"``.
    render_mode
        ``"ansi"``, ``"human"``, ``"rgb_array"`` or None.
    illegal
        ``"raise"`` refuses an illegal action and changes nothing; ``"forfeit"`` ends the hand at the worst score.

    Raises
    ------
    EuchreError
        If an argument is invalid.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "euchre_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: RulesLike = "standard",
        episode: Episode = "hand",
        render_mode: RenderMode = None,
        illegal: Illegal = "raise",
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self.batch = BatchEnv(1, rules, episode, autoreset=False, illegal=illegal)
        self._seeded = False
        self.rules, self.action_names = self.batch.rules, self.batch.action_names
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.seats)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._payout = np.zeros(self.rules.seats, np.float32)

        layout = self.batch.layout
        self._features, self._actions = layout.size, len(self.action_names)
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(self._actions) for agent in self.possible_agents
        }
        self.observation_spaces = {agent: masked_space(layout) for agent in self.possible_agents}
        high = np.append(feature_space(layout).high, np.ones(layout.hidden_size, np.uint8))
        self.state_space = spaces.Box(0, high, dtype=np.uint8)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's observation space.

        Parameters
        ----------
        agent
            One of ``possible_agents``.

        Returns
        -------
        gymnasium.spaces.Dict
            The spaces of ``"observation"`` and ``"action_mask"``.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's action space.

        Parameters
        ----------
        agent
            One of ``possible_agents``.

        Returns
        -------
        gymnasium.spaces.Discrete
            The indices into ``action_names``.
        """
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode.

        Parameters
        ----------
        seed
            Fixes the deals of this episode and the following ones. Until a seed is given, the deals are random.
        options
            ``{"deal": deal}`` sets the first hand to a `Deal`. Other keys are ignored.

        Raises
        ------
        EuchreError
            If the seed or the deal is invalid.
        """
        if seed is not None:
            self._deal(deals_in(options), batch_seed(seed))
            self._seeded = True
        else:  # until it is seeded, each episode gets a random seed, so that copies deal different cards
            self._deal(deals_in(options), None if self._seeded else secrets.randbits(64))
        self.agents = agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}
        self.agent_selection: str = agents[self.batch.tables["player"][0]]
        self._skip_agent_selection = None
        self._over = False
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        """Return what one seat sees.

        Parameters
        ----------
        agent
            One of ``possible_agents``.

        Returns
        -------
        dict
            ``"observation"``, the uint8 features, and ``"action_mask"``, which is all zeros unless it is the seat's
            turn.

        Raises
        ------
        EuchreError
            If the agent is unknown, or before the first `reset`.
        """
        batch = self.batch
        batch.require_dealt()
        if (seat := self._seats.get(agent)) is None:
            raise unknown("agent", agent, self.possible_agents)
        observation, mask = np.empty(self._features, np.uint8), np.empty(self._actions, np.int8)
        observe_one(batch.games, batch.tables, seat, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def step(self, action: Any) -> None:
        """Make the move of ``agent_selection``.

        Parameters
        ----------
        action
            An index into ``action_names``, or None once that agent is terminated or truncated.

        Raises
        ------
        IllegalActionError
            If the action is illegal and ``illegal="raise"``.
        EuchreError
            If no episode is in progress, or the action is not an integer.
        """
        if not self.agents:
            raise EuchreError("no episode is in progress: call reset() first")
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            if not self._over and action is None:  # a wrapper stopped this seat, and the rest cannot play without it
                self._over = True
                self.truncations.update({agent: True for agent in self.agents if not self.terminations[agent]})
            self._was_dead_step(action)
            return
        status, player = self._move(action if type(action) is int else as_action(action))
        self.agent_selection = self.possible_agents[player]
        if status != RUNNING:  # rewards come only with the end of the episode
            self._over = True
            self.rewards = dict(zip(self.agents, self._payout.tolist(), strict=True))
            self._cumulative_rewards = self.rewards.copy()
            self.terminations = dict.fromkeys(self.agents, status == TERMINATED)
            self.truncations = dict.fromkeys(self.agents, status == TRUNCATED)
        if self.render_mode == "human":
            self.render()

    def view(self, reveal: bool = False) -> View:
        """Return what the player to move knows, for an agent: ``env.step(agent.act(env.view())[0])``.

        Parameters
        ----------
        reveal
            Whether to include the hidden cards.

        Returns
        -------
        View
            One row.

        Raises
        ------
        EuchreError
            Before the first `reset`.
        """
        return self.batch.view(reveal)

    def state(self) -> Array:
        """Return the global state, for centralised critics.

        Returns
        -------
        ndarray
            Seat 0's observation followed by the location of every card, as uint8 in ``state_space``.

        Raises
        ------
        EuchreError
            Before the first `reset`.
        """
        view = self.batch.view(reveal=True, seat=0)
        return np.append(view.observation(), view.hidden_cards())

    def render(self) -> str | Array | None:
        """Show the table as the player to move sees it.

        Returns
        -------
        str, ndarray or None
            Text in ``"ansi"`` mode, an image in ``"rgb_array"`` mode, and otherwise None. ``"human"`` mode prints.
        """
        return rendered(self.view(), self.render_mode) if self.render_mode else None

    def close(self) -> None:
        """Do nothing, since the environment holds no resources."""

    def _deal(self, deals: list[Deal] | None, seed: int | None) -> None:
        """Start an episode. The half games override this and `_move`, to let their fixed agent move too."""
        self.batch.deal(deals, seed=seed)

    def _move(self, action: int) -> tuple[int, int]:
        """Take an action and fill in the payout. Returns the episode's status and the seat to move."""
        batch, in_range = self.batch, action if 0 <= action < self._actions else NONE
        result = step_one(batch.games, batch.modes, batch.tables, batch.ended, in_range, self._payout)
        if result == NONE:
            raise batch.illegal_action(0, action)
        return result // 8 % HAND_OVER, result % 8


env = EuchreEnv


def parallel_env(*arguments: Any, **options: Any) -> ParallelEnv:
    """Build `env` in PettingZoo's parallel API. Every seat gets an observation, but only the mover's action counts.

    Parameters
    ----------
    *arguments
        The positional arguments of `env`.
    **options
        The keyword arguments of `env`.

    Returns
    -------
    pettingzoo.ParallelEnv
        The wrapped environment.

    Raises
    ------
    EuchreError
        If an argument is invalid.
    """
    return turn_based_aec_to_parallel(EuchreEnv(*arguments, **options))
