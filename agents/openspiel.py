"""Our agents as OpenSpiel bots, and its bots as our agents. Under the `openspiel` rules, action ids are the same."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from euchre_env.agents.base import Agent
from euchre_env.agents.search.worlds import sample_worlds
from euchre_env.agents.specs import AgentLike, load
from euchre_env.agents.user_code.agent import run_user_code
from euchre_env.engine.jit.decorators import kernel
from euchre_env.engine.rng import decision_key, seed_key
from euchre_env.envs.batch import BatchEnv
from euchre_env.envs.replay import make_moves
from euchre_env.errors import EuchreError, IllegalActionError
from euchre_env.render import render_text
from euchre_env.rules.definition import Rules, RulesLike
from euchre_env.state.deal import Deal
from euchre_env.state.view import View
from euchre_env.util.types import Array

BotMaker = Callable[[Any, int, int], Any]  # from the game, the player and a seed

_SEATS, _HAND = 4, 5
_UPCARD = _SEATS * _HAND  # its place in the deck; a history starts with the dealer, then the deck up to here


class OpenSpielBot(pyspiel.Bot):  # type: ignore[misc]
    """An agent as a bot for OpenSpiel's ``euchre``. It is shown only the mover's view, and can take any seat."""

    def __init__(self, spec: AgentLike, game: Any, seed: int = 0) -> None:
        super().__init__()
        if not isinstance(game, pyspiel.Game) or game.get_type().short_name != "euchre":
            raise EuchreError(f'our agents play only pyspiel.load_game("euchre"), not {game}')
        rules = Rules.preset("openspiel", **game.get_parameters())
        self.agent = load(spec, rules, seed, threads=1)
        self._batch = BatchEnv(1, rules, seed=seed, autoreset=False, observations=False)
        self._rng = np.random.default_rng(seed)

    def step(self, state: Any) -> int:
        return self.step_with_policy(state)[1]

    def provides_policy(self) -> bool:
        return True

    def get_policy(self, state: Any) -> list[tuple[int, float]]:
        view = self._view(state)
        legal = np.flatnonzero(view.action_mask[0])
        chances = self.agent.probabilities(view)[0, legal].astype(np.float64)  # OpenSpiel checks the sum closely
        return list(zip(legal.tolist(), (chances / chances.sum()).tolist(), strict=True))

    def step_with_policy(self, state: Any) -> tuple[list[tuple[int, float]], int]:
        policy = self.get_policy(state)
        actions, chances = zip(*policy, strict=True)
        return policy, int(self._rng.choice(actions, p=chances))

    def restart_at(self, state: Any) -> None:
        """It remembers nothing."""

    def _view(self, state: Any) -> View:
        if state.current_player() < 0:
            raise EuchreError("no player is to move in this state")
        batch, (dealer, *history) = self._batch, state.history()
        cards = [batch.action_names[card] for card in history[: _UPCARD + 1]]
        hands = [cards[(seat - dealer) % _SEATS : _UPCARD : _SEATS] for seat in range(_SEATS)]
        batch.deal([Deal(dealer, hands, cards[_UPCARD])])
        make_moves(batch, history[_UPCARD + 1 :])
        # A search draws on the nonce. Taken from what the mover knows, it gives a state the same policy each time.
        batch.tables["nonce"] = zlib.crc32(batch.view().observation().tobytes())
        return batch.view(self.agent.sees_all)


@kernel
def _draw_seeds(key: int, tables: Array, seeds: Array) -> None:
    for row in range(len(tables)):
        seeds[row] = decision_key(key, tables[row]) & 0x7FFF_FFFF


class OpenSpielAgent(Agent):
    """An OpenSpiel bot as an agent. ``make_bot(game, player, seed)`` builds it afresh for each decision.

    A state holds every card, so the bot is given a random world that agrees with the mover's view. With
    ``sees_all`` it is given the true state, as in OpenSpiel, and is labelled so.
    """

    sampled = True

    def __init__(
        self,
        make_bot: BotMaker,
        rules: RulesLike = "openspiel",
        seed: int = 0,
        *,
        sees_all: bool = False,
        name: str | None = None,
    ) -> None:
        if not callable(make_bot):
            raise EuchreError(f"make_bot must be a function of (game, player, seed), not a {type(make_bot).__name__}")
        ours = Rules.of(rules)
        parameters = {"stick_the_dealer": ours.stick_the_dealer, "allow_lone_defender": ours.defend_alone == "always"}
        if ours != Rules.preset("openspiel", **parameters):
            raise EuchreError(f"OpenSpiel plays the rules openspiel, with {' and '.join(parameters)}, not {ours}")
        super().__init__(name or getattr(make_bot, "__name__", "OpenSpiel bot"), ours, seed, threads=1)
        self.make_bot, self.sees_all = make_bot, bool(sees_all)
        self.game = pyspiel.load_game("euchre", parameters)

    def choose(self, view: View) -> Array:
        worlds = view.tables if self.sees_all else sample_worlds(view, 1, seed_key(self.seed, "worlds"))[:, 0]
        seeds, actions = np.empty(len(view), np.int64), np.empty(len(view), np.int64)
        _draw_seeds(self.key, view.tables, seeds)
        for row, world in enumerate(worlds):
            action = run_user_code(self.name, "as an OpenSpiel bot", self._ask, world, int(seeds[row]))
            if action not in np.flatnonzero(view.action_mask[row]).tolist():
                where = render_text(view.concealed().situation(row))
                raise IllegalActionError(f"{self.name} chose {action!r}, which is illegal here:\n{where}")
            actions[row] = action
        return actions

    def _ask(self, world: np.void, seed: int) -> Any:
        """Tell a new bot the hand from its start, since not every bot can restart in mid-hand."""
        player, dealer, deck = int(world["player"]), int(world["dealer"]), world["deck"].tolist()
        dealt = [deck[(dealer + turn) % _SEATS * _HAND + turn // _SEATS] for turn in range(_UPCARD)]
        bot, state = self.make_bot(self.game, player, seed), self.game.new_initial_state()
        bot.restart()
        for action in [dealer, *dealt, deck[_UPCARD], *world["action"][: world["moves"]].tolist()]:
            if state.current_player() == player and bot.provides_force_action():
                bot.force_action(state, action)
            else:
                bot.inform_action(state, state.current_player(), action)
            state.apply_action(action)
        return bot.step(state)
