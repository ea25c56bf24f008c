"""Adapters between our agents and OpenSpiel's bots. Under the `openspiel` rules, both use the same action ids."""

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

BotMaker = Callable[[Any, int, int], Any]  # (game, player, seed) -> bot

_SEATS, _HAND = 4, 5
# The upcard's index in the deck. An OpenSpiel history starts with the dealer, then the cards dealt, then the upcard.
_UPCARD = _SEATS * _HAND


class OpenSpielBot(pyspiel.Bot):  # type: ignore[misc]
    """One of our agents as a bot for OpenSpiel's ``euchre``. It can take any seat.

    The agent is shown only what the player to move knows, unless it is one that sees all hands.

    Parameters
    ----------
    spec
        The agent, in any form that `load` accepts.
    game
        The result of ``pyspiel.load_game("euchre")``, with any parameters.
    seed
        The seed of the random choices.

    Raises
    ------
    EuchreError
        If ``game`` is another game, or the agent cannot be loaded for it.
    """

    def __init__(self, spec: AgentLike, game: Any, seed: int = 0) -> None:
        super().__init__()
        if not isinstance(game, pyspiel.Game) or game.get_type().short_name != "euchre":
            raise EuchreError(f'our agents play only pyspiel.load_game("euchre"), not {game}')
        rules = Rules.preset("openspiel", **game.get_parameters())
        self.agent = load(spec, rules, seed, threads=1)
        self._batch = BatchEnv(1, rules, seed=seed, autoreset=False, observations=False)
        self._rng = np.random.default_rng(seed)

    def step(self, state: Any) -> int:
        """Choose an action.

        Parameters
        ----------
        state
            An OpenSpiel state in which a player is to move.

        Returns
        -------
        int
            An action id, sampled from `get_policy`.
        """
        return self.step_with_policy(state)[1]

    def provides_policy(self) -> bool:
        """Tell OpenSpiel that `get_policy` is implemented.

        Returns
        -------
        bool
            Always True.
        """
        return True

    def get_policy(self, state: Any) -> list[tuple[int, float]]:
        """Return the agent's action probabilities.

        Parameters
        ----------
        state
            An OpenSpiel state in which a player is to move.

        Returns
        -------
        list of tuple
            An ``(action, probability)`` pair for each legal action.

        Raises
        ------
        EuchreError
            If the state is terminal or a chance node.
        """
        view = self._view(state)
        legal = np.flatnonzero(view.action_mask[0])
        chances = self.agent.probabilities(view)[0, legal].astype(np.float64)  # OpenSpiel needs a precise sum of 1
        return list(zip(legal.tolist(), (chances / chances.sum()).tolist(), strict=True))

    def step_with_policy(self, state: Any) -> tuple[list[tuple[int, float]], int]:
        """Choose an action, and also return the probabilities that it was sampled from.

        Parameters
        ----------
        state
            An OpenSpiel state in which a player is to move.

        Returns
        -------
        policy : list of tuple
            The result of `get_policy`.
        action : int
            The id of the chosen action.
        """
        policy = self.get_policy(state)
        actions, chances = zip(*policy, strict=True)
        return policy, int(self._rng.choice(actions, p=chances))

    def restart_at(self, state: Any) -> None:
        """Do nothing, since the bot keeps no record of the hand between moves.

        Parameters
        ----------
        state
            The OpenSpiel state from which play continues.
        """

    def _view(self, state: Any) -> View:
        """Replay an OpenSpiel state in our engine, and return the view to give to the agent."""
        if state.current_player() < 0:
            raise EuchreError("no player is to move in this state")
        batch, (dealer, *history) = self._batch, state.history()
        cards = [batch.action_names[card] for card in history[: _UPCARD + 1]]
        hands = [cards[(seat - dealer) % _SEATS : _UPCARD : _SEATS] for seat in range(_SEATS)]
        batch.deal([Deal(dealer, hands, cards[_UPCARD])])
        make_moves(batch, history[_UPCARD + 1 :])
        # The nonce seeds a search agent. Hash the observation for it, so that a state always gets the same policy.
        batch.tables["nonce"] = zlib.crc32(batch.view().observation().tobytes())
        return batch.view(self.agent.sees_all)


@kernel
def _draw_seeds(key: int, tables: Array, seeds: Array) -> None:
    """Fill ``seeds`` with a 31-bit seed for the decision at each table."""
    for row in range(len(tables)):
        seeds[row] = decision_key(key, tables[row]) & 0x7FFF_FFFF


class OpenSpielAgent(Agent):
    """An OpenSpiel bot as one of our agents.

    An OpenSpiel state contains every card. So that the bot cannot cheat, it is given a state in which the hidden cards
    are sampled at random from those consistent with the mover's view.

    Parameters
    ----------
    make_bot
        A function ``make_bot(game, player, seed)`` that returns a bot. It is called again for each decision.
    rules
        The ``openspiel`` preset, with any values of OpenSpiel's ``stick_the_dealer`` and ``allow_lone_defender``.
    seed
        The seed for sampling the hidden cards and for the bots' own seeds.
    sees_all
        Whether to give the bot the true state, as OpenSpiel does. Results then label it as seeing all hands.
    name
        What to call it in results. The default is the name of ``make_bot``.

    Raises
    ------
    EuchreError
        If ``make_bot`` is not callable, or OpenSpiel does not implement the rules.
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
        """Build a new bot for each row, and ask it for an action.

        Parameters
        ----------
        view
            Positions in which every row has a move to make.

        Returns
        -------
        numpy.ndarray
            ``(n,)`` action ids.

        Raises
        ------
        IllegalActionError
            If a bot chooses an illegal action.
        """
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
        """Return a new bot's action, after replaying the hand to it: not every bot can start in mid-hand."""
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
