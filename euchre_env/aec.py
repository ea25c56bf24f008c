"""The PettingZoo environment: one table of a `BatchEnv`, a move at a time."""

import operator
import secrets
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from euchre_env.batch import BatchEnv, Episode, Illegal
from euchre_env.deal import Deal
from euchre_env.engine.compiled import Array
from euchre_env.engine.episodes import HAND_OVER, observe_one, step_one
from euchre_env.engine.table import NONE, TERMINATED, TRUNCATED
from euchre_env.errors import EuchreError, unknown
from euchre_env.render import render_text
from euchre_env.rules import RulesLike
from euchre_env.view import View

RenderMode = Literal["ansi", "human"] | None


class EuchreEnv(AECEnv):  # type: ignore[misc]
    """Seats are ``player_0``, ``player_1`` and so on. A seat that sits out is skipped, and still paid."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "euchre_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: RulesLike = "standard",
        episode: Episode = "hand",
        render_mode: RenderMode = None,
        illegal: Illegal = "raise",
    ) -> None:
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            raise unknown("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        # As in Gymnasium, an environment that is never seeded deals differently each time.
        self.batch = BatchEnv(1, rules, episode, secrets.randbits(64), autoreset=False, illegal=illegal)
        self.rules, self.action_names = self.batch.rules, self.batch.action_names
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.seats)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._payout = np.zeros(self.rules.seats, np.float32)

        layout = self.batch.layout
        self._features, self._actions = layout.size, len(self.action_names)
        high = np.concatenate([np.full(feature.width, feature.high, np.uint8) for feature in layout.features])
        self.action_spaces = {agent: spaces.Discrete(self._actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, high, dtype=np.uint8),
                action_mask=spaces.Box(0, 1, (self._actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.state_space = spaces.Box(0, np.append(high, np.ones(layout.hidden_size, np.uint8)), dtype=np.uint8)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """``options={"deal": deal}`` sets the first hand. PettingZoo requires other keys to be ignored."""
        if not isinstance(options, Mapping | None):
            raise EuchreError(f"options must be a dict such as {{'deal': deal}}, not {type(options).__name__}")
        deal = (options or {}).get("deal")
        if not isinstance(deal, Deal | None):
            raise EuchreError(f"options['deal'] must be a Deal, not {deal!r}")
        self.batch.deal(None if deal is None else [deal], seed=seed)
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
        """A seat that is not on turn gets an empty mask."""
        self.batch.require_dealt()
        if agent not in self._seats:
            raise unknown("agent", agent, self.possible_agents)
        observation, mask = np.empty(self._features, np.uint8), np.empty(self._actions, np.int8)
        observe_one(self.batch.games, self.batch.tables, self._seats[agent], observation, mask)
        return {"observation": observation, "action_mask": mask}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise EuchreError("no episode is in progress: call reset() first")
        if self._over:
            self._was_dead_step(action)
            return
        try:
            chosen = operator.index(action)
        except TypeError:
            raise EuchreError(f"an action is an integer, an index into action_names; got {action!r}") from None
        batch, in_range = self.batch, chosen if 0 <= chosen < self._actions else NONE
        result = step_one(batch.games, batch.modes, batch.tables, batch.ended, in_range, self._payout)
        if result == NONE:
            raise batch.illegal_action(0, chosen)
        report, player = divmod(result, 8)
        self.agent_selection = self.possible_agents[player]
        if report > HAND_OVER:  # rewards come only with the end of the episode
            self._over = True
            self.rewards = dict(zip(self.agents, self._payout.tolist(), strict=True))
            self._cumulative_rewards = self.rewards.copy()
            self.terminations = dict.fromkeys(self.agents, report == HAND_OVER + TERMINATED)
            self.truncations = dict.fromkeys(self.agents, report == HAND_OVER + TRUNCATED)
        if self.render_mode == "human":
            self.render()

    def view(self, reveal: bool = False) -> View:
        """The mover's `View`, for an agent: ``env.step(agent.act(env.view())[0])``."""
        return self.batch.view(reveal)

    def state(self) -> Array:
        """For centralised critics: seat 0's observation, then where every card is."""
        view = self.batch.view(reveal=True, seat=0)
        return np.append(view.observation(), view.hidden_cards())

    def render(self) -> str | None:
        """The table as the mover sees it: returned in ``ansi`` mode and printed in ``human`` mode."""
        if self.render_mode is None:
            return None
        text = render_text(self.view().situation())
        if self.render_mode == "ansi":
            return text
        print(text, end="\n\n")
        return None

    def close(self) -> None:
        """Nothing is held open."""


env = EuchreEnv
