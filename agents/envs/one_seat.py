"""`OneSeatEnv`: the Gymnasium environment in which the learner takes one seat and fixed agents take the others."""

from typing import Any

import gymnasium

from euchre_env.agents.envs.learner_seat import METADATA, Info, LearnerSeat, row_of
from euchre_env.envs.spaces import (
    RenderMode,
    as_action,
    checked_render_mode,
    deals_in,
    rendered,
)
from euchre_env.errors import EuchreError
from euchre_env.rules.definition import RulesLike
from euchre_env.state.view import View
from euchre_env.util.types import Array


class OneSeatEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium environment in which the learner takes one seat at one table, and fixed agents take the others.

    A step is the learner's move and everyone else's up to the learner's next turn. docs/gymnasium.md has examples.

    Parameters
    ----------
    rules
        The game: a `Rules`, or a preset with any options.
    render_mode
        ``"ansi"``, ``"human"``, ``"rgb_array"`` or None.
    **options
        Any of the keywords under Other Parameters.

    Other Parameters
    ----------------
    episode
        ``"hand"`` (the default) or ``"match"``.
    seat
        The learner's seat; 0 by default.
    partner, opponents
        An agent, or a list with one for each such seat, clockwise from the learner; ``"heuristic"`` by default.
    bidder
        An agent that makes every seat's decisions before the card play, including the learner's.
    player
        An agent, or ``"solver"``, that plays every seat's cards, including the learner's.
    illegal
        ``"forfeit"`` (the default) ends the hand at the worst score on an illegal action; ``"raise"`` refuses it.
    skip_forced
        Whether to move for the learner when only one action is legal.
    relative_suits
        Whether observations and action ids number the suits relative to trump.
    mask_in_observation
        Whether an observation is the dict ``{"observation", "action_mask"}`` instead of the features alone.
    purpose
        Which stream of deals to use: ``"training"`` (the default), ``"tuning"`` or ``"reporting"``.
    threads
        The number of threads for the agents; 1 by default.

    Raises
    ------
    EuchreError
        If an option's value is invalid, or an agent cannot be loaded for this game.
    """

    metadata = METADATA

    def __init__(self, rules: RulesLike = "standard", render_mode: RenderMode = None, **options: Any) -> None:
        self.render_mode: RenderMode = checked_render_mode(render_mode)
        self._seat = LearnerSeat(1, rules, **options)
        self.batch = self._seat.batch
        self.rules, self.action_names = self.batch.rules, self.batch.action_names
        self.observation_space = self._seat.space
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))
        self._over = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """Start an episode, and play up to the learner's first turn.

        Parameters
        ----------
        seed
            Fixes the deals and the agents' random choices. With None, a seeded environment deals its next episode.
        options
            ``{"deal": deal}`` sets the first hand to a `Deal`.

        Returns
        -------
        tuple
            The observation, and an info dict with ``"action_mask"`` and ``"illegal_action"``.

        Raises
        ------
        EuchreError
            If the seed or the deal is invalid.
        """
        self._seat.hosted.reset(deals_in(options), self._seat.seed_for(self, seed))
        super().reset(seed=None if seed is None else int(seed))
        self._over = False
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Make the learner's move, and the other seats' moves up to its next turn.

        Parameters
        ----------
        action
            An index into ``action_names``.

        Returns
        -------
        tuple
            ``(observation, reward, terminated, truncated, info)``. The reward is 0 until the episode terminates.

        Raises
        ------
        IllegalActionError
            If the action is outside the action space, or is illegal and ``illegal="raise"``.
        EuchreError
            If no episode is in progress, or the action is not an integer.
        """
        if self._over:
            raise EuchreError("no episode is in progress: call reset() first")
        rewards, terminated, truncated, illegal = self._seat.step([as_action(action)])
        self._over = terminated[0] or truncated[0]
        observation, info = self._observe(illegal)
        return observation, float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> Array:
        """Return the legal actions, in the form that MaskablePPO expects.

        Returns
        -------
        ndarray
            ``(actions,)`` bool.

        Raises
        ------
        EuchreError
            Before the first `reset`.
        """
        return self._seat.action_masks().ravel()

    def view(self, reveal: bool = False) -> View:
        """Return what the learner knows, so that an agent can take its seat: ``env.step(agent.act(env.view())[0])``.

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
        return self._seat.view(reveal)

    def render(self) -> Any:
        """Show the table as the learner sees it.

        Returns
        -------
        str, ndarray or None
            Text in ``"ansi"`` mode, an image in ``"rgb_array"`` mode, and otherwise None. ``"human"`` mode prints.
        """
        return rendered(self.view(), self.render_mode) if self.render_mode else None

    def _observe(self, illegal: Array | None = None) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._seat.observe(illegal)
        return row_of(observations, 0), row_of(infos, 0) | {"illegal_action": bool(infos["illegal_action"][0])}
